//! Inputs, outputs, rejects and reports.

use crate::sandbox::{Sandbox, encoded, gzip, wine_folder};
use serde_json::{Value, json};
use std::io::Read;

#[test]
fn a_folder_is_mirrored_with_what_is_not_text() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/a.log", encoded("gbk", "用户登录成功\n"))
        .write("in/old/b.log.gz", [gzip("one\n"), gzip("two\n")].concat())
        .write("in/old/c.log.zst", zstd::encode_all(&encoded("big5", "訂單已經出貨\n")[..], 1).unwrap())
        .write("in/empty.log", "")
        .write("in/logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01");
    sandbox.run("hanpipe run to-utf8 in -o out/").ends(0, &["copied in/logo.png: not text (image/png)"]);
    assert_eq!(
        sandbox.files()[5..],
        ["out/a.log", "out/empty.log", "out/logo.png", "out/old/b.log.gz", "out/old/c.log.zst"]
    );
    assert_eq!(sandbox.read("out/logo.png"), sandbox.read("in/logo.png"));
    assert_eq!(sandbox.text("out/a.log"), "用户登录成功\n");
    assert_eq!(sandbox.run("gzip -dc out/old/b.log.gz").text(), "one\ntwo\n");
    assert_eq!(zstd::decode_all(&sandbox.read("out/old/c.log.zst")[..]).unwrap(), "訂單已經出貨\n".as_bytes());
}

#[test]
fn what_is_left_out_is_named_even_under_quiet() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.log", "one\n").write("in/logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01");
    let ran = sandbox.run("hanpipe convert in -q");
    assert_eq!(ran.stderr, "skipped in/logo.png: not text (image/png)\n");
    assert_eq!(ran.text(), "one\n");
    assert_eq!(sandbox.run("hanpipe convert in -q -o out/").ends(0, &[]).stderr, "");
}

#[test]
fn rotated_logs_come_in_the_order_of_their_numbers() {
    let sandbox = Sandbox::new();
    for suffix in [".10", ".2.gz", "", ".1", ".09"] {
        sandbox.write(format!("in/app.log{suffix}"), format!("log{suffix}\n"));
    }
    assert_eq!(sandbox.run("hanpipe convert in").text(), "log\nlog.1\nlog.2.gz\nlog.09\nlog.10\n");
}

#[test]
fn include_and_exclude_choose_among_the_files_of_a_folder() {
    let sandbox = Sandbox::new();
    for name in ["a.log", "b.txt", "old/c.log", "src/old/d.log", "src/e.txt"] {
        sandbox.write(format!("in/{name}"), format!("{name}\n"));
    }
    for (options, expected) in [
        ("--include '*.log'", "a.log old/c.log src/old/d.log"),
        ("--include '*.log' --exclude old", "a.log"),
        ("--exclude src/old/ --exclude '*.txt'", "a.log old/c.log"),
        ("--include src --include 'b.*'", "b.txt src/e.txt src/old/d.log"),
    ] {
        let text = sandbox.run(&format!("hanpipe convert in {options}")).text();
        assert_eq!(text.lines().collect::<Vec<_>>().join(" "), expected, "{options}");
    }
    if wine_folder().is_some() {
        assert_eq!(sandbox.run(r"hanpipe convert 'in\s*' --include 'src\old'").text(), "src/old/d.log\n");
    }
    let mirror = sandbox.run("hanpipe convert in --include 'd.*' -o out/ && find out").text();
    assert_eq!(mirror, "out\nout/src\nout/src/old\nout/src/old/d.log\n");
    sandbox.run("hanpipe convert in --include '*.csv'").ends(2, &["no files in the input folder that are included"]);
    sandbox.run("hanpipe convert in --exclude '[a'").ends(2, &["error parsing glob"]);
}

#[test]
fn a_read_only_output_is_not_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a", "new").write("out/a", "old").run("chmod 444 out/a").ends(0, &[]);
    for options in ["-o out/a", "-o out/", "--report out/a", "--rejects out/a"] {
        sandbox.run(&format!("hanpipe convert in {options}")).ends(1, &["cannot write out/a: it is read-only"]);
        assert_eq!(sandbox.text("out/a"), "old");
    }
}

#[test]
fn a_mirror_keeps_times_and_empty_folders() {
    let sandbox = Sandbox::new();
    sandbox.write("in/sub/a.log", encoded("gbk", "用户登录成功\n")).write("in/b.bin", b"\0\x04\x10\xff");
    let script = "mkdir in/empty; touch -t 200102030405 in/sub/a.log in/b.bin in/sub in/empty in
        hanpipe convert in -o out/";
    sandbox.run(script).ends(0, &[]);
    for path in ["", "sub", "sub/a.log", "b.bin", "empty"] {
        let modified = |root: &str| sandbox.path(root).join(path).metadata().unwrap().modified().unwrap();
        assert_eq!(modified("out"), modified("in"), "{path}");
    }
}

#[test]
fn joined_inputs_keep_their_order_and_their_records_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("d/1.log", "one").write("d/x/2.log", gzip("two\n")).write("d/x/skip.txt", "no").write("3", "three");
    assert_eq!(sandbox.run("echo four | hanpipe convert 'd/**/*.log' 3 -").text(), "one\ntwo\nthree\nfour\n");
}

#[test]
fn a_compressed_output_of_many_blocks_is_one_valid_file() {
    let sandbox = Sandbox::new();
    let text = (0..200_000).map(|number| format!("第{number}行\n")).collect::<String>();
    sandbox.write("in", &text).run("hanpipe convert in -o out.gz --threads 3").ends(0, &[]);
    let mut unpacked = String::new();
    flate2::read::MultiGzDecoder::new(&sandbox.read("out.gz")[..]).read_to_string(&mut unpacked).unwrap();
    assert!(unpacked == text);
}

#[test]
fn an_input_is_never_written_to_under_any_name() {
    let sandbox = Sandbox::new();
    sandbox.write("d/a.log", "Ａ\n").run("ln d/a.log hard && ln -s d/a.log soft").ends(0, &[]);
    for output in ["-o d/a.log", "-o hard", "-o soft", "-o d/", "-o new/../d/a.log", "--report hard", "--rejects soft"]
    {
        sandbox.run(&format!("hanpipe run gbi d/a.log {output}")).ends(2, &["is the input d/a.log"]);
    }
    // To a Windows program, a file that a Unix shell has opened for it is no file.
    let shell = if wine_folder().is_some() { "wine cmd /c" } else { "bash -c" };
    for redirected in ["d/a.log >> hard", "-o hard < soft"] {
        sandbox.run(&format!("{shell} 'hanpipe run gbi {redirected}'")).ends(2, &["is the input"]);
    }
    assert_eq!(sandbox.text("d/a.log"), "Ａ\n");
}

#[test]
fn the_null_device_is_written_directly() {
    let sandbox = Sandbox::new();
    let null = if wine_folder().is_some() { "NUL" } else { "/dev/null" };
    let script = format!("hanpipe convert in -o {null} --report {null} --rejects {null}");
    sandbox.write("in", "text\n").run(&script).ends(0, &["1 record"]);
    assert_eq!(sandbox.files(), ["in"]);
}

#[test]
fn two_inputs_cannot_share_an_output() {
    let sandbox = Sandbox::new();
    sandbox.write("a/x.log", "1").write("b/x.log", "2");
    sandbox.run("hanpipe convert a b -o out/").ends(2, &["a/x.log and b/x.log would both be written to out/x.log"]);
    assert_eq!(sandbox.files().len(), 2);
}

#[test]
fn an_output_folder_inside_the_input_is_not_read_back() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "1\n").run("hanpipe convert . -o out/ && hanpipe convert . -o out/").ends(0, &[]);
    assert_eq!(sandbox.files(), ["a.log", "out/a.log"]);
}

#[test]
fn skip_existing_resumes_a_run() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a", "new a").write("in/b", "new b").write("out/a", "old a");
    sandbox.run("hanpipe convert in -o out/ --skip-existing").ends(0, &["skipped 1 input"]);
    assert_eq!([sandbox.text("out/a"), sandbox.text("out/b")], ["old a", "new b"]);
}

#[test]
fn paths_in_a_pipeline_file_start_from_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("job/logs/a.log", "甲\n").write("job/words.txt", "\u{feff}甲\t乙\r\n");
    sandbox.write(
        "job/p.toml",
        "input.paths = ['logs/*.log']\noutput.path = 'clean/'\nstage = [{ type = 'map', dictionary = ['words.txt'] }]",
    );
    sandbox.run("hanpipe run job/p.toml").ends(0, &[]);
    assert_eq!(sandbox.text("job/clean/a.log"), "乙\n");
}

#[test]
fn rejected_records_are_kept_with_their_bytes() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in", b"good\nbad \xff\r\nlast\n")
        .write("p.toml", "stage = [{ type = 'decode', from = 'utf-8', invalid = 'reject' }]");
    sandbox.run("hanpipe run p.toml in").ends(2, &["needs a rejects file"]);
    assert_eq!(
        sandbox.run("hanpipe run p.toml in --rejects r.jsonl").ends(0, &["1 record went to the rejects"]).text(),
        "good\nlast\n"
    );
    let expected = json!({ "input": "in", "line": 2, "stage": "decode", "reason": r"in utf-8, \xff does not decode", "hex": "62616420ff0d0a" });
    assert_eq!(serde_json::from_slice::<Value>(&sandbox.read("r.jsonl")).unwrap(), expected);
}

#[test]
fn the_report_counts_encodings_changes_and_damage() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in",
        [
            encoded("big5", "訂單已經出貨\nＡ級訂單\n"),
            "한 \u{fffd}\n".into(),
            encoded("gbk", "本周末的活动已经取消"),
            vec![0xb6],
        ]
        .concat(),
    );
    sandbox.run("hanpipe run gbi in --report r.json").ends(0, &[]);
    let report = &serde_json::from_slice::<Value>(&sandbox.read("r.json")).unwrap()["inputs"][0];
    assert_eq!(report["records"], 4);
    assert_eq!(report["encodings"]["big5"], json!({ "count": 2, "first_lines": [1] }));
    assert_eq!(report["changes"][1], json!({ "stage": "simplify", "records": 2 }));
    assert_eq!(report["damaged_records"], json!({ "count": 2, "first_lines": [3, 4] }));
    assert_eq!(
        [&report["invalid_bytes"]["count"], &report["destroyed_characters"]["count"], &report["entities"]["count"]],
        [1, 1, 2]
    );
}

#[test]
fn too_much_damage_fails_the_run() {
    let sandbox = Sandbox::new();
    sandbox.write("in", b"\xff\nok\nok\nok\n");
    for limit in ["0", "24%"] {
        sandbox
            .run(&format!("hanpipe convert -f utf-8 in -o out --max-damaged {limit}"))
            .ends(1, &["1 of 4 records are damaged"]);
        assert_eq!(sandbox.files(), ["in"]);
    }
    sandbox.run("hanpipe convert -f utf-8 in -o out --max-damaged 25%").ends(0, &[]);
}
