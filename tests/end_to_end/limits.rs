//! Input past each limit, under a memory cap of 1 GB.

use crate::sandbox::{Ran, Sandbox, encoded, gzip, wine_folder};

/// macOS has no such limit, and Wine reserves more than that for itself.
fn can_cap() -> bool {
    cfg!(target_os = "linux") && wine_folder().is_none()
}

fn capped(sandbox: &Sandbox, args: &str) -> Ran {
    let cap = if can_cap() { "ulimit -v 1000000" } else { ":" };
    sandbox.run(&format!("{cap}; hanpipe {args} --threads 2"))
}

#[test]
fn a_small_archive_of_one_endless_line_is_refused() {
    let sandbox = Sandbox::new();
    let part = vec![b'a'; 16 << 20];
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
    let sandbox = Sandbox::new();
    let nested = |text| "[{\"a\":".repeat(1_000_000) + text + &"}]".repeat(1_000_000);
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
    let sandbox = Sandbox::new();
    let rows = |cell| format!("1,\"open\n{}", format!("2,{cell}\n").repeat(400_000));
    sandbox.write("in.csv", rows("Ａ"));
    assert!(
        capped(&sandbox, "run gbi in.csv").ends(0, &["1 record did not parse, first at in.csv:1"]).text() == rows("A")
    );
}

/// Runs `preset` on a GBK line of 200 MB with a cut character, among ordinary lines, on many threads.
fn check_long_line(preset: &str, [open, close]: [&str; 2], expected_sentence: &[u8], expected_cut: &str) {
    let sentence = encoded("gbk", "ＧＰＵ顯卡已經出貨，乾隆年間。");
    let times = 100_000_000 / sentence.len();
    let ordinary = "ordinary line\n".repeat(300_000);
    let file = |sentence: &[u8], cut: &[u8]| {
        let half = sentence.repeat(times);
        [
            ordinary.as_bytes(),
            open.as_bytes(),
            &half,
            b" ",
            cut,
            b" ",
            &half,
            close.as_bytes(),
            b"\n",
            ordinary.as_bytes(),
        ]
        .concat()
    };
    let sandbox = Sandbox::new();
    sandbox.write("in", file(&sentence, b"\xb6"));
    let cap = if can_cap() { "ulimit -v 1048576" } else { ":" };
    sandbox.run(&format!("{cap}; hanpipe run {preset} in -o out --threads 16")).ends(0, &["1 byte did not decode"]);
    assert!(sandbox.read("out") == file(expected_sentence, expected_cut.as_bytes()));
}

#[test]
fn a_plain_line_of_200_megabytes_fits() {
    check_long_line("gbi", ["", ""], &encoded("gbk", "GPU显卡已经出货,乾隆年间。"), r"\xb6");
}

#[test]
fn a_json_string_of_200_megabytes_fits() {
    check_long_line("to-utf8", [r#"{"text": ""#, r#""}"#], "ＧＰＵ顯卡已經出貨，乾隆年間。".as_bytes(), r"\\xb6");
}

#[test]
fn a_long_json_string_is_never_cut_inside_an_escape() {
    let sandbox = Sandbox::new();
    sandbox.write("in.jsonl", format!(r#"["{}"]"#, r"\uff21\ud842\udfb7\\".repeat(1_000_000)));
    sandbox.write("p.toml", "stage = [{ type = 'halfwidth' }]");
    assert!(capped(&sandbox, "run p.toml in.jsonl").text() == format!(r#"["{}"]"#, r"A𠮷\\".repeat(1_000_000)));
}

#[test]
fn a_stage_that_grows_a_record_past_the_limit_fails_it() {
    let sandbox = Sandbox::new();
    let tenfold = "{ type = 'map', entries = { a = 'aaaaaaaaaa' } }, ";
    sandbox.write("in", "fine\n".repeat(20_000) + "a\n").write("p.toml", format!("stage = [{}]", tenfold.repeat(40)));
    capped(&sandbox, "run p.toml in").ends(1, &["in:20001: map: it makes the record longer than 268435456 bytes"]);

    // A kernel could do this one, and must not.
    sandbox.write("p.toml", format!("input.max_record = 1000\nstage = [{tenfold}]"));
    sandbox.write("in", "a\n".repeat(20_000) + &"a".repeat(100));
    assert_eq!(capped(&sandbox, "run p.toml in").text().len(), 11 * 20_000 + 1000);
    sandbox.write("in", "a\n".repeat(20_000) + &"a".repeat(101));
    capped(&sandbox, "run p.toml in").ends(1, &["in:20001: map: it makes the record longer than 1000 bytes"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_hundred_thousand_files_fit_in_128_megabytes() {
    let sandbox = Sandbox::in_memory();
    for number in 0..100_000 {
        sandbox.write(format!("in/{}/{number}.log", number / 1000), "start\nＧＰＵ顯卡\n");
    }
    // This limit counts the heap and the stacks, and not what the allocator has only reserved.
    let script = "ulimit -d 125000; hanpipe run gbi in -o out/ --report report.json --threads 2";
    sandbox.run(script).ends(0, &["200,000 records from 100,000 inputs"]);
    assert_eq!(sandbox.run(r#"grep -c '"name"' report.json; find out -type f | wc -l"#).text(), "100000\n100000\n");
}

#[test]
fn no_input_is_lost_to_a_low_limit_on_open_files() {
    let sandbox = Sandbox::new();
    // Pipes that stay open for a while let the workers start many inputs before any ends.
    let script = "mkdir in; for n in $(seq 100); do mkfifo in/$n; { echo $n; sleep 0.2; } > in/$n & done
        ulimit -n 64; hanpipe run to-utf8 in/* -o out/ --threads 100; cat out/* | sort -n";
    assert_eq!(sandbox.run(script).text(), (1..=100).map(|number| format!("{number}\n")).collect::<String>());
}

#[test]
fn archives_that_would_expand_without_end_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.python(
        "import gzip, lzma, struct, tarfile, zipfile, zlib
with zipfile.ZipFile('overlap.zip', 'w', zipfile.ZIP_DEFLATED) as archive:
    archive.writestr('a', b'line\\n' * 1000)
    archive.writestr('b', b'')
    first, second = archive.infolist()
    for field in 'header_offset', 'compress_size', 'file_size', 'CRC':
        setattr(second, field, getattr(first, field))
letters = gzip.compress(b'a' * (16 << 20)) * 128
for name, kind in ('name', tarfile.GNUTYPE_LONGNAME), ('line', tarfile.REGTYPE):
    header = tarfile.TarInfo(name)
    header.type, header.size = kind, 2 << 30
    open(name + '.tgz', 'wb').write(gzip.compress(header.tobuf()) + letters)
open('names.tgz', 'wb').write(gzip.compress(tarfile.TarInfo('a' * 3_000_000).tobuf()) * 1000)
xz = bytearray(lzma.compress(b'line\\n'))
xz[16] = 38
xz[20:24] = struct.pack('<I', zlib.crc32(xz[12:20]))
open('dictionary.xz', 'wb').write(xz)",
    );
    for (name, error) in [
        ("overlap.zip", "its members overlap"),
        ("name.tgz", "headers take over 4 MiB"),
        ("names.tgz", "the names of its members take over 64 MiB"),
        ("line.tgz", "line.tgz/line:1: the record is longer than"),
        ("dictionary.xz", "a dictionary over 128 MiB"),
    ] {
        capped(&sandbox, &format!("convert {name} -o out/")).ends(1, &[error]);
        assert!(!sandbox.path("out").join(name).exists());
    }
}

#[test]
fn a_small_tar_of_endless_members_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.python(
        "import gzip, tarfile
open('in.tgz', 'wb').write(gzip.compress(tarfile.TarInfo('empty').tobuf() * 10_000) * 1000)",
    );
    capped(&sandbox, "convert in.tgz -o out/").ends(1, &["cannot read in.tgz: it has over 500,000 members"]);
    assert_eq!(sandbox.files(), ["in.tgz"]);
}
