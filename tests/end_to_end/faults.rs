//! Whatever goes wrong, there is a message, an earlier output stays as it was, and no temporary file is left.

use crate::sandbox::{Ran, Sandbox, gzip, wine_folder};
use std::io::{Read, Write};
use std::process::Child;

/// Several blocks.
fn long_text() -> String {
    (0..100_000).map(|number| format!("line {number} 好\n")).collect()
}

fn with_earlier_output(input: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in", input).write("out", "earlier");
    sandbox
}

#[track_caller]
fn assert_untouched(sandbox: &Sandbox) {
    assert_eq!(sandbox.files(), ["in", "out"]);
    assert_eq!(sandbox.text("out"), "earlier");
}

#[track_caller]
fn check_fails(input: impl AsRef<[u8]>, script: &str, parts: &[&str]) {
    let sandbox = with_earlier_output(input);
    sandbox.run(script).ends(1, parts);
    assert_untouched(&sandbox);
}

#[test]
fn an_unmappable_character() {
    check_fails(long_text() + "한\n", "hanpipe convert in -t gbk -o out", &["in:100001:", "U+D55C", "entity-escape"]);
}

#[test]
fn a_truncated_or_corrupt_archive() {
    for (name, whole) in [("gzip", gzip(long_text())), ("zstd", zstd::encode_all(long_text().as_bytes(), 1).unwrap())] {
        for len in [5, whole.len() / 2, whole.len() - 1] {
            check_fails(
                &whole[..len],
                "hanpipe convert in -o out",
                &["cannot read in", &format!("{name} data is truncated")],
            );
        }
        let corrupt = [&whole[..whole.len() / 2], &[0xFF; 70_000], &whole[whole.len() / 2..]].concat();
        check_fails(corrupt, "hanpipe convert in -o out", &["cannot read in", &format!("{name} data is corrupt")]);
    }
}

#[test]
fn an_unreadable_file() {
    check_fails("", "hanpipe convert in missing.log -o out", &["cannot read missing.log"]);
    check_fails("", "hanpipe convert '*.gz' -o out", &["no file matches"]);
    // Even root gets an error from reading this.
    #[cfg(target_os = "linux")]
    check_fails("", "hanpipe convert /proc/self/mem -o out", &["cannot read /proc/self/mem"]);
}

#[test]
fn a_full_disk() {
    // A size limit makes a write fail halfway, as a full disk does.
    check_fails(long_text(), "ulimit -f 500; hanpipe convert in -o out", &["cannot write out"]);
    #[cfg(target_os = "linux")]
    check_fails(long_text(), "hanpipe convert in -o /dev/full", &["No space left"]);
}

#[test]
fn a_record_past_the_limit() {
    let script = "echo 'input.max_record = 100' > p; trap 'rm p' EXIT; hanpipe run p in -o out";
    check_fails(long_text() + &"x".repeat(101), script, &["in:100001:", "longer than 100 bytes", "max_record"]);
}

/// Sends `signal` while the output is half written. The pipe holds little, so most of the text has been read by then.
fn stopped_by(signal: &str) -> Ran {
    let sandbox = with_earlier_output("");
    let mut child: Child = sandbox.spawn("exec hanpipe convert -o out");
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(long_text().repeat(3).as_bytes()).unwrap();
    sandbox.run(&format!("kill -{signal} {}", child.id())).ends(0, &[]);
    let ran = Ran::from(child);
    assert_eq!(sandbox.text("out"), "earlier");
    // Only Linux has files without a name.
    if signal != "KILL" || (cfg!(target_os = "linux") && wine_folder().is_none()) {
        assert_untouched(&sandbox);
    }
    ran
}

#[test]
fn ctrl_c() {
    stopped_by("INT").ends(130, &["interrupted"]);
}

#[test]
fn sigterm() {
    stopped_by("TERM").ends(130, &["interrupted"]);
}

#[test]
fn sigterm_still_writes_the_report() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.spawn("exec hanpipe convert --report report.json");
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"one\ntwo\n").unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 8]).unwrap();
    sandbox.run(&format!("kill -TERM {}", child.id())).ends(0, &[]);
    Ran::from(child).ends(130, &["interrupted"]);
    let report: serde_json::Value = serde_json::from_slice(&sandbox.read("report.json")).unwrap();
    assert_eq!(report["inputs"][0]["records"], 2);
    assert_eq!(report["error"], "interrupted; no unfinished output file was kept");
}

#[test]
fn kill_9() {
    assert_eq!(stopped_by("KILL").status, None);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let ran = with_earlier_output(long_text()).run("hanpipe convert in | head -n 1");
    assert_eq!(ran.stderr, "");
    assert_eq!(ran.text(), "line 0 好\n");
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a", "a").write("in/b.gz", &gzip(long_text())[..500]).write("in/c", "c");
    sandbox.run("hanpipe convert in -o out/").ends(1, &["cannot read in/b.gz", "1 failed"]);
    assert_eq!(sandbox.files()[3..], ["out/a", "out/c"]);
}

#[test]
fn controls_from_the_data_never_reach_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("in/\x1b[2J\u{202e}.csv", "\x1b]0;x\x07,b\n\u{9b}\n").write("p.toml", "input.fields = ['name']");
    for script in [
        "run p.toml in",
        "convert -f utf-8 -t gbk in -o out",
        "detect in",
        "detect --lines in",
        "explain --hex 1b5b324a07",
        "diff gbi in",
        "detect --json in",
        "detect --lines --json in",
        "convert in/*.csv --report r.json -o out; cat r.json",
        "convert 'in/[z-'$'\\e]'",
        "stages a $'\\e[2J\\u202e'",
    ] {
        let Ran { stdout, stderr, .. } = sandbox.run(&format!("hanpipe {script}"));
        let shown = String::from_utf8(stdout).unwrap() + &stderr;
        assert!(
            [r"\u{1b}", r"\u001b", r"\u{202e}"].iter().any(|escaped| shown.contains(escaped))
                && !shown.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
            "{script}: {shown:?}"
        );
    }
}
