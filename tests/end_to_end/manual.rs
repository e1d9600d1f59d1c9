//! The examples, and the commands that the README and docs/ show.

use crate::sandbox::{Sandbox, cargo_build, in_project};
use std::fs;
use std::path::PathBuf;

/// With the features of the whole workspace, `cargo test --workspace` has built it already.
fn example(name: &str) -> PathBuf {
    cargo_build(&["--workspace", "--example", name])
}

fn with_examples() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in
        fs::read_dir(in_project("examples")).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file())
    {
        sandbox.write(sandbox.path("examples").join(entry.file_name()), fs::read(entry.path()).unwrap());
    }
    sandbox
}

#[test]
fn the_etl_example_gives_the_text_of_the_command_line() {
    let sandbox = with_examples();
    let etl = example("etl");
    let ran = sandbox.run(&format!("'{}' examples/orders.csv", etl.display()));
    let expected = sandbox.run("hanpipe run examples/pipeline.toml examples/orders.csv").text().replace('\r', "");
    assert_eq!(ran.ends(0, &[r#"{"台北市": 4380, "哈尔滨": 334}, 0 damaged"#]).text(), expected);
}

#[test]
fn the_custom_stage_example_is_used_from_toml() {
    let sandbox = Sandbox::new();
    let custom = example("custom_stage");
    sandbox.write("pipeline.toml", "stage = [{ type = 'simplify' }, { type = 'redact', word = '机密' }]");
    assert_eq!(sandbox.run(&format!("echo 機密文件 | '{}' run", custom.display())).text(), "███文件\n");
}

#[test]
fn the_stage_reference_is_current() {
    let generated = Sandbox::new().run("hanpipe stages --markdown").text();
    let is_current = fs::read_to_string(in_project("docs/stages.md")).unwrap() == generated;
    assert!(is_current, "run `cargo run -- stages --markdown > docs/stages.md`");
}

/// A `toml` block that starts with `# NAME.toml` is saved under that name, and checked. In a `console` block,
/// each `$` line is run, and must print the lines below it.
#[test]
fn the_commands_in_the_manual_print_what_it_shows() {
    let pages = fs::read_dir(in_project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut commands = 0;
    for path in pages.chain([in_project("README.md")]).filter(|path| path.extension().is_some_and(|kind| kind == "md"))
    {
        let sandbox = with_examples();
        let page = fs::read_to_string(&path).unwrap();
        for block in page.split("```").skip(1).step_by(2) {
            if let Some(toml) = block.strip_prefix("toml\n")
                && let Some(name) =
                    toml.lines().next().unwrap().strip_prefix("# ").filter(|name| name.ends_with(".toml"))
            {
                sandbox.write(name, toml).run(&format!("hanpipe check {name}")).ends(0, &[]);
            }
            for step in block.strip_prefix("console").into_iter().flat_map(|session| session.split("\n$ ").skip(1)) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let printed = sandbox.run(&command.replace("cargo run -q --release --", "hanpipe")).bytes();
                assert_eq!(
                    String::from_utf8_lossy(&printed).trim_end(),
                    shown.trim_end(),
                    "{}: {command}",
                    path.display()
                );
                commands += 1;
            }
        }
    }
    assert!(commands > 10);
}
