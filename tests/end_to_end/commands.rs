//! Each command, and its messages.

use crate::sandbox::{Ran, Sandbox, encoded};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};

fn mixed_log() -> Sandbox {
    let sandbox = Sandbox::new();
    let lines = [
        b"start\n".into(),
        encoded("gbk", "用户登录成功\n"),
        encoded("big5", "訂單已經出貨\n"),
        b"\xd6\xdc\xc4\xa9\xbb\xee\xb6\n".into(),
    ];
    sandbox.write("app.log", lines.concat());
    sandbox
}

const AS_UTF8: &str = "start\n用户登录成功\n訂單已經出貨\n周末活\\xb6\n";

#[test]
fn run_mentions_damage_unless_quiet() {
    let sandbox = mixed_log();
    let ran = sandbox.run("hanpipe run to-utf8 app.log");
    assert_eq!(ran.ends(0, &["4 records", "1 byte did not decode, first at app.log:4"]).text(), AS_UTF8);
    let ran = sandbox.run("cat app.log | hanpipe run to-utf8 --quiet");
    assert_eq!(ran.stderr, "");
    assert_eq!(ran.text(), AS_UTF8);
}

#[test]
fn convert_changes_only_the_encoding() {
    assert_eq!(mixed_log().run("hanpipe convert app.log -t UTF_16BE").bytes(), encoded("utf-16be", AS_UTF8));
    assert_eq!(Sandbox::new().run(r"printf '\xb1\xa6' | hanpipe convert -f cp950").text(), "惘");
}

#[test]
fn detect_gives_shares_and_lines() {
    let sandbox = mixed_log();
    let table = sandbox.run("hanpipe detect app.log").text();
    assert!(table.contains("4 lines, 1 damaged") && table.contains("50.0%"), "{table}");
    let shares: Value = serde_json::from_slice(&sandbox.run("hanpipe detect --json app.log").bytes()).unwrap();
    assert_eq!(shares["inputs"][0]["encodings"]["big5"], json!({ "lines": 1, "share": 0.25, "first_line": 3 }));
    let line: Value =
        serde_json::from_slice(&sandbox.run("hanpipe detect --lines --json app.log | sed -n 2p").bytes()).unwrap();
    assert_eq!((&line["encoding"], &line["text"]), (&json!("gb18030"), &json!("用户登录成功")));
    assert!(line["confidence"].as_f64().unwrap() > 0.9);
}

#[test]
fn explain_tells_what_is_gone_and_what_each_stage_did() {
    let sandbox = mixed_log();
    for (args, parts) in [
        ("锟斤拷锟斤拷一锟轿诧拷锟斤拷锟侥憋拷", &["GBK was read as UTF-8", "EF BF BD", "D2 BB", "gone for good"][..]),
        ("娴嬭瘯鎶ュ憡", &["UTF-8 was read as GB", "测试报告"]),
        ("--hex 'cd bc c6 ac'", &["Read as gb18030", "  图     片\n  CD BC  C6 AC\n", "big5"]),
        (
            "-p gbi --file app.log --line 3",
            &["Read as big5", "halfwidth      (no change)", "simplify       订单已经出货"],
        ),
    ] {
        let text = sandbox.run(&format!("hanpipe explain {args}")).text();
        assert!(parts.iter().all(|part| text.contains(part)), "{text}");
    }
}

#[test]
fn a_bad_pipeline_is_refused_at_its_line() {
    let sandbox = Sandbox::new();
    for (last_lines, parts) in [
        ("type = 'simplfy'", &["p.toml:4:", "did you mean `simplify`?"][..]),
        ("type = 'halfwidth'\nflod = []", &["p.toml:5:", "did you mean `fold`?"]),
        ("type = 'encode'\nto = 'gkb'", &["p.toml:5:", "did you mean \"gbk\"?"]),
        ("type = 'decode'", &["p.toml:4:", "cannot come after `case`"]),
        ("type = 'map'\ndictionary = ['no.txt']", &["p.toml:4:", "cannot read no.txt"]),
        ("type = ", &["p.toml:4:"]),
    ] {
        sandbox.write("p.toml", format!("[[stage]]\ntype = 'case'\n[[stage]]\n{last_lines}\n"));
        sandbox.run("hanpipe check p.toml").ends(2, parts);
        sandbox.run("hanpipe run p.toml missing.log").ends(2, parts);
    }
    sandbox.run("hanpipe run to-utf").ends(2, &["did you mean `to-utf8`?"]);
    mixed_log().run("hanpipe run app.log").ends(2, &["hanpipe run to-utf8 app.log"]);
}

#[test]
fn check_runs_the_tests_of_a_pipeline() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "pipeline.toml",
        "stage = [{ type = 'case' }]\n[[test]]\ninput = 'A'\noutput = 'a'\n[[test]]\ninput = 'B'\noutput = 'B'",
    );
    sandbox.run("hanpipe check").ends(1, &["pipeline.toml:5: the test failed", "actual: b", "1 of 2"]);
}

#[test]
fn init_writes_a_pipeline_that_runs_and_overwrites_none() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.run("hanpipe init gbi && hanpipe check && echo 顯卡 | hanpipe run").bytes(),
        encoded("gbk", "显卡\n")
    );
    sandbox.run("hanpipe init").ends(2, &["exists already"]);
}

#[test]
fn stages_completions_and_help_describe_the_tool() {
    for (args, part) in [
        ("stages", "traditionalize"),
        ("stages case", "`upper`"),
        ("completions bash", "--skip-existing"),
        ("--help", "Examples:"),
    ] {
        assert!(Sandbox::new().run(&format!("hanpipe {args}")).text().contains(part), "{args}");
    }
}

#[test]
fn a_slow_pipe_gets_each_line_before_it_ends() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.spawn("hanpipe run to-utf8");
    let mut stdin = child.stdin.take().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    for (label, line) in [("gbk", "用户登录成功"), ("big5", "訂單已經出貨"), ("utf-8", "done")] {
        stdin.write_all(&encoded(label, &format!("{line}\n"))).unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), line);
    }
    drop(stdin);
    Ran::from(child).ends(0, &["3 records"]);
}

#[test]
fn convert_takes_the_flags_of_iconv() {
    let sandbox = Sandbox::new();
    sandbox.write("in", [&b"a\xffb "[..], "한中\n".as_bytes()].concat());
    for flags in
        ["-cs -f utf-8 -t gbk", "--from-code=UTF-8 --to-code=GBK//IGNORE --silent", "-sf UTF8//IGNORE -t CP936//"]
    {
        let ran = sandbox.run(&format!("hanpipe convert {flags} in"));
        assert_eq!(ran.stderr, "");
        assert_eq!(ran.bytes(), b"ab \xd6\xd0\n");
    }
    sandbox.run("hanpipe convert -c -f utf-8 -t gbk in").ends(0, &["1 byte did not decode", "1 character did not fit"]);
    assert_eq!(sandbox.run("hanpipe convert -f utf-8 --invalid replace in").text(), "a\u{fffd}b 한中\n");
    sandbox.run("hanpipe convert -f utf-8 --invalid fail in").ends(1, &["in:1: decode"]);
    sandbox.run("hanpipe convert -t ascii//TRANSLIT in").ends(2, &["//TRANSLIT is not supported"]);
    let list = sandbox.run("hanpipe convert -l").text();
    assert!(["big5-hkscs", "gb18030", "utf-8"].iter().all(|name| list.lines().any(|line| line == *name)), "{list}");
}

#[test]
fn detect_sums_up_a_folder() {
    let sandbox = mixed_log();
    sandbox.write("other.log", encoded("gbk", "用户登录成功\n")).write("image.png", b"\x89PNG\r\n\x1a\n\0\0\0\r");
    let text = sandbox.run("hanpipe detect .").text();
    let summary = text.split("\n\n").last().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    let expected = "In all: 5 lines in 2 inputs, of which 1 with damage and 1 with several encodings; 1 skipped, 0 failed \
        encoding lines share inputs gb18030 3 60.0% 2 ascii 1 20.0% 1 big5 1 20.0% 1 1 byte did not decode";
    assert!(summary.starts_with(expected), "{summary}");
    let shares: Value = serde_json::from_slice(&sandbox.run("hanpipe detect --json .").bytes()).unwrap();
    assert_eq!(shares["totals"]["encodings"]["gb18030"], json!({ "lines": 3, "share": 0.6 }));
}
