//! Input past each limit, under a memory cap of 1 GB.

use crate::sandbox::{Ran, Sandbox, gzip};

fn capped(sandbox: &Sandbox, args: &str) -> Ran {
    let cap = if cfg!(target_os = "linux") { "ulimit -v 1000000" } else { ":" };
    sandbox.run(&format!("{cap}; hanpipe {args} --threads 2"))
}

#[test]
fn a_small_archive_of_one_endless_line_is_refused() {
    let (sandbox, part) = (Sandbox::new(), vec![b'a'; 16 << 20]);
    sandbox
        .write("in.gz", gzip(&part).repeat(128))
        .write("in.csv.zst", zstd::encode_all(&part[..], 1).unwrap().repeat(1024));
    for name in ["in.gz", "in.csv.zst"] {
        capped(&sandbox, &format!("run gbi {name}"))
            .ends(1, &[&format!("{name}:1: the record is longer than 268435456 bytes")]);
    }
}

#[test]
fn a_zstd_window_of_a_gigabyte_is_refused() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(30).unwrap();
    std::io::Write::write_all(&mut encoder, b"line\n").unwrap();
    capped(Sandbox::new().write("in", encoder.finish().unwrap()), "convert in").ends(1, &["window over 128 MiB"]);
}

#[test]
fn json_may_nest_as_deep_as_its_record_is_long() {
    let (sandbox, nested) = (Sandbox::new(), |text| "[{\"a\":".repeat(1_000_000) + text + &"}]".repeat(1_000_000));
    sandbox.write("in.jsonl", nested("\"＂\""));
    assert!(capped(&sandbox, "run gbi in.jsonl").text() == nested(r#""\"""#));
}

#[test]
fn a_huge_regex_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", r"stage = [{ type = 'replace', pattern = '((\w{100}){100}){100}', with = '' }]");
    capped(&sandbox, "run p.toml").ends(2, &["p.toml:1:", "size limit"]);
}

#[test]
fn deeply_nested_toml_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", format!("stage = {}", "[".repeat(100_000)));
    capped(&sandbox, "run p.toml").ends(2, &["p.toml:1:"]);
}

#[test]
fn a_quote_that_never_closes_spoils_one_line() {
    let (sandbox, rows) = (Sandbox::new(), |cell| format!("1,\"open\n{}", format!("2,{cell}\n").repeat(400_000)));
    sandbox.write("in.csv", rows("Ａ"));
    assert!(
        capped(&sandbox, "run gbi in.csv").ends(0, &["1 record did not parse, first at in.csv:1"]).text() == rows("A")
    );
}
