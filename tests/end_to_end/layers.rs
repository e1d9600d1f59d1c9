//! The order of modules that ARCHITECTURE.md gives.

use crate::sandbox::in_project;
use std::fs;

/// The modules in the table under "Modules", from the top.
fn layers() -> Vec<String> {
    let page = fs::read_to_string(in_project("ARCHITECTURE.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Modules")).unwrap();
    let names = section.lines().filter_map(|row| row.strip_prefix("| `")?.split(['/', '.']).next());
    names.map(String::from).collect()
}

#[test]
fn each_module_imports_only_those_above_it() {
    let layers = layers();
    let mut imports = 0;
    for entry in walkdir::WalkDir::new(in_project("src")).into_iter().map(Result::unwrap) {
        let relative = entry.path().strip_prefix(in_project("src")).unwrap().with_extension("");
        let module = relative.iter().next().unwrap_or_default().to_str().unwrap();
        // These are on top of all, and use the crate as its users do.
        if entry.file_type().is_dir() || ["lib", "main", "cli", "testing", "properties"].contains(&module) {
            continue;
        }
        let rank = layers.iter().position(|layer| layer == module).unwrap_or_else(|| panic!("{module} is not listed"));
        let source = fs::read_to_string(entry.path()).unwrap();
        let source = source.split("#[cfg(test)]").next().unwrap();
        for path in source.split("crate::").skip(1) {
            let name = path.split(|ch: char| !ch.is_alphanumeric()).next().unwrap();
            assert!(layers[..=rank].iter().any(|layer| layer == name), "{} uses crate::{name}", relative.display());
            imports += 1;
        }
        assert!(module != "kernel" || !source.contains("crate::"), "a kernel knows no plan and no format");
    }
    assert!(imports > 50);
}
