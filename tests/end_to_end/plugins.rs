//! Building and loading plugins, good and bad.

use crate::sandbox::{Sandbox, cargo_build, encoded, in_project};

/// A sandbox with the library of a Rust plugin as `plugin.so`.
fn with_rust_plugin(package: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let library = cargo_build(&["--package", package]);
    std::fs::copy(library, sandbox.path("plugin.so")).unwrap();
    with_pipeline(sandbox, "")
}

fn with_c_plugin(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let include = in_project("stages/api/include");
    let compile = format!("cc -shared -fPIC -Wall -Werror -I '{}' plugin.c -o plugin.so", include.display());
    sandbox.write("plugin.c", source).run(&compile).ends(0, &[]);
    with_pipeline(sandbox, "")
}

fn with_pipeline(sandbox: Sandbox, options: &str) -> Sandbox {
    sandbox
        .write("pipeline.toml", format!("[[stage]]\ntype = 'plugin'\npath = 'plugin.so'\noptions = {{ {options} }}"));
    sandbox
}

/// A C plugin of this ABI version, whose `apply` has this body.
fn c_source(version: u32, body: &str) -> String {
    format!(
        "#include \"hanpipe_plugin.h\"
        static int32_t apply(const void *stage, hanpipe_text text, hanpipe_sink out, hanpipe_context *cx) {{ {body} }}
        static const hanpipe_plugin plugin = {{ .abi_version = {version}, .apply = apply }};
        const hanpipe_plugin *hanpipe_plugin_entry(void) {{ return &plugin; }}"
    )
}

/// Runs the tests of an example's pipeline on the library in the sandbox.
#[track_caller]
fn check_example(sandbox: &Sandbox, example: &str) {
    let toml = in_project(&format!("examples/{example}/pipeline.toml"));
    let script = format!(
        "sed 's/^path = .*/path = \"plugin.so\"/' '{}' > example.toml; hanpipe check example.toml",
        toml.display()
    );
    assert!(!sandbox.run(&script).ends(0, &["passed"]).stderr.contains(" 0 of"));
}

#[test]
fn the_rust_example_masks_numbers() {
    let sandbox = with_pipeline(with_rust_plugin("mask-plugin"), "with = '〇'");
    check_example(&sandbox, "mask-plugin");
    sandbox.write("in", encoded("gbk", &"联系电话１３８１２３４５６７８\n没有号码\n".repeat(20_000)));
    assert!(
        sandbox.run("hanpipe run pipeline.toml in").text()
            == "联系电话１３８〇〇〇〇５６７８\n没有号码\n".repeat(20_000)
    );
    with_pipeline(sandbox, "wiht = '#'").run("hanpipe check").ends(2, &["pipeline.toml:2:", "plugin.so", "wiht"]);
}

#[test]
fn the_c_example_squeezes_spaces() {
    let sandbox = with_c_plugin(&std::fs::read_to_string(in_project("examples/squeeze-plugin/squeeze.c")).unwrap());
    check_example(&sandbox, "squeeze-plugin");
    sandbox.write("in", "a b\n好   的\n".repeat(20_000));
    assert!(sandbox.run("hanpipe run pipeline.toml in").text() == "a b\n好 的\n".repeat(20_000));
    with_pipeline(sandbox, "x = 1").run("hanpipe check").ends(2, &["plugin.so: it takes no options"]);
}

#[test]
fn a_library_that_cannot_be_used_is_named() {
    with_pipeline(Sandbox::new(), "").run("hanpipe check").ends(2, &["plugin.so: cannot find"]);
    with_pipeline(Sandbox::new(), "").write("plugin.so", "text").run("hanpipe check").ends(2, &["plugin plugin.so: "]);
    with_c_plugin("int other;").run("hanpipe check").ends(2, &["plugin.so: not a hanpipe plugin"]);
    with_c_plugin(&c_source(99, "return 0;"))
        .run("hanpipe check")
        .ends(2, &["plugin.so: built for plugin ABI version 99"]);
}

#[test]
fn a_library_is_never_looked_for_on_the_search_path() {
    let sandbox = with_c_plugin(&c_source(1, "return 0;"));
    sandbox.run("mkdir lib; mv plugin.so lib; LD_LIBRARY_PATH=lib hanpipe check").ends(2, &["cannot find"]);
}

#[test]
fn a_plugin_that_misbehaves_fails_the_record() {
    let invalid = c_source(1, r#"out.write(out.buffer, (hanpipe_text){"\xff", 1}); return HANPIPE_CHANGED;"#);
    with_c_plugin(&invalid).run("echo a | hanpipe run").ends(1, &["<stdin>:1:", "plugin.so wrote invalid UTF-8"]);
    with_c_plugin(&c_source(1, "return 7;"))
        .run("echo a | hanpipe run")
        .ends(1, &["plugin.so returned the unknown status 7"]);
    with_rust_plugin("panicking-plugin")
        .run(r"printf 'a\nb!' | hanpipe run")
        .ends(1, &["<stdin>:2:", "plugin.so: panicked: too loud"]);
}

#[test]
fn each_field_of_the_c_context_is_the_count_of_its_name() {
    let body = "cx->invalid_bytes += 1; cx->unmappable += 2; cx->entities += 3; cx->destroyed += 4; cx->malformed += 5;
        cx->rejected += 6 + cx->has_raw_bytes; cx->has_raw_bytes = 0; return HANPIPE_UNCHANGED;";
    let sandbox = with_c_plugin(&c_source(1, body));
    sandbox.write(
        "pipeline.toml",
        "stage = [{ type = 'decode', from = 'utf-8' }, { type = 'plugin', path = 'plugin.so' }]",
    );
    sandbox.write("in", b"\xe5\xa5\xbd\n\xe5\xa5\xbd \xff\n");
    assert_eq!(sandbox.run("hanpipe run pipeline.toml in --report report.json").text(), "好\n好 \\xff\n");
    let report: serde_json::Value = serde_json::from_slice(&sandbox.read("report.json")).unwrap();
    let names = [
        "invalid_bytes",
        "unmappable_characters",
        "entities",
        "destroyed_characters",
        "malformed_records",
        "rejected_records",
    ];
    assert_eq!(names.map(|name| report["inputs"][0][name]["count"].as_u64().unwrap()), [3, 4, 6, 8, 10, 13]);
}

#[test]
fn a_wrong_hint_gives_the_same_output_for_any_length_of_input() {
    let keep_one = "out.write(out.buffer, (hanpipe_text){text.bytes, 1}); return HANPIPE_CHANGED;";
    let never = "static int32_t never(const void *stage, uint32_t code_point) { return 0; }\n static const";
    let source =
        c_source(1, keep_one).replace("static const", never).replace(".apply =", ".triggers = never, .apply =");
    let sandbox = with_c_plugin(&source);
    for lines in [1, 100_000] {
        sandbox.write("in", "abc\n".repeat(lines));
        assert!(sandbox.run("hanpipe run pipeline.toml in").text() == "abc\n".repeat(lines));
    }
}

#[test]
fn a_registry_without_plugins_loads_none() {
    let source = hanpipe::PipelineSource::new("stage = [{ type = 'case' }, { type = 'plugin', path = 'plugin.so' }]");
    let error = source.build(&hanpipe::Registry::default().without("plugin")).unwrap_err();
    assert!(error.to_string().contains("unknown stage type `plugin`"), "{error}");
}
