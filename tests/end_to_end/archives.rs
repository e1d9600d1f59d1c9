//! Compressed files, and zip and tar archives. Python makes them, and reads what comes out.

use crate::sandbox::{Sandbox, encoded, gzip};
use serde_json::Value;
use std::io::{Read, Write};

/// Several blocks.
fn long_text() -> String {
    (0..60_000).map(|number| format!("第{number}个用户登录成功\n")).collect()
}

fn lz4(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Has `in.bz2`, `in.xz` and `in.lz4`, each of them two streams with `long_text` in GBK.
fn compressed() -> Sandbox {
    let sandbox = Sandbox::new();
    let gbk = encoded("gbk", &long_text());
    sandbox.write("in.lz4", lz4(&gbk).repeat(2)).write("plain", gbk).python(
        "import bz2, lzma
text = open('plain', 'rb').read()
open('in.bz2', 'wb').write(bz2.compress(text) * 2)
open('in.xz', 'wb').write(lzma.compress(text, preset=1) * 2)",
    );
    sandbox
}

#[test]
fn bzip2_xz_and_lz4_are_read_by_content_and_refused_when_cut() {
    let sandbox = compressed();
    for (file, name) in [("in.bz2", "bzip2"), ("in.xz", "xz"), ("in.lz4", "lz4")] {
        assert!(sandbox.run(&format!("cat {file} | hanpipe convert")).text() == long_text().repeat(2), "{name}");
        let whole = sandbox.read(file);
        for len in [12, whole.len() / 3, whole.len() - 1] {
            let ran = sandbox.write("cut", &whole[..len]).run("hanpipe convert cut -o out");
            ran.ends(1, &[&format!("cannot read cut: the {name} data is truncated")]);
            assert!(!sandbox.path("out").exists());
        }
    }
}

#[test]
fn an_output_is_compressed_as_its_name_says() {
    let sandbox = Sandbox::new();
    sandbox.write("in", long_text()).write("empty", "");
    sandbox
        .run("for kind in bz2 xz lz4; do hanpipe convert in -o out.$kind; hanpipe convert empty -o empty.$kind; done")
        .ends(0, &[]);
    let unpacked = sandbox.python(
        "import bz2, lzma
for file in bz2.open('out.bz2'), lzma.open('out.xz'), bz2.open('empty.bz2'), lzma.open('empty.xz'):
    print(file.read().decode(), end='')",
    );
    assert!(unpacked == long_text().repeat(2));
    let frames = sandbox.read("out.lz4");
    let mut decoder = lz4_flex::frame::FrameDecoder::new(&frames[..]);
    let mut text = Vec::new();
    while decoder.read_to_end(&mut text).unwrap() > 0 {}
    assert!(text == long_text().as_bytes());
    sandbox.run("hanpipe convert in -o out.zip").ends(2, &["would be no archive"]);
}

#[test]
fn gzip_may_end_in_zeros_but_in_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write("padded.gz", [gzip("one\n"), vec![0; 100_000], gzip("two\n"), vec![0; 3]].concat());
    assert_eq!(sandbox.run("hanpipe convert padded.gz").text(), "one\ntwo\n");
    sandbox.write("more.gz", [gzip("one\n"), b"\0\0a line that would be lost\n".into()].concat());
    sandbox.run("hanpipe convert more.gz").ends(1, &["gzip data is corrupt"]);
}

#[test]
fn a_mirror_keeps_a_compression_that_the_name_does_not_tell() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/app.log.1", gzip(encoded("gbk", "用户登录成功\n")))
        .write("in/weights.gz", gzip(b"\0\x04\x11\xff"));
    assert_eq!(sandbox.run("hanpipe convert in -o out/ && gzip -dc < out/app.log.1").text(), "用户登录成功\n");
    assert_eq!(sandbox.read("out/weights.gz"), sandbox.read("in/weights.gz"));
}

/// Python for the members of an archive from a Chinese Windows, and for writing and listing archives.
const ARCHIVES: &str = r#"import gzip, io, tarfile, zipfile
MEMBERS = [
    ('订单数据/', b''),
    ('订单数据/客户名单.csv', '姓名,城市\n张伟,"哈尔滨，黑龙江省"\n'.encode('gbk')),
    ('订单数据/' + '很长的文件名称' * 9 + '.log', '訂單已經出貨，請查收。'.encode('big5')),
    ('订单数据/图片.png', b'\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xd6\xd0'),
    ('../app.log.gz', gzip.compress('用户登录成功\n'.encode('gbk'))),
    ('empty', b''),
]

class LegacyInfo(zipfile.ZipInfo):
    def _encodeFilenameFlags(self):
        return self.filename.encode('gbk'), self.flag_bits

def write(path, members=MEMBERS):
    if path.endswith('.zip'):
        with zipfile.ZipFile(path, 'w') as archive:
            for name, data in members:
                info = LegacyInfo(name, (2001, 2, 3, 4, 5, 6))
                info.external_attr = 0o100751 << 16
                archive.writestr(info, data, zipfile.ZIP_DEFLATED)
        return
    mode = {'tar': 'w', 'tgz': 'w:gz', 'gz': 'w:gz', 'bz2': 'w:bz2', 'xz': 'w:xz'}[path.split('.')[-1]]
    with tarfile.open(path, mode, format=tarfile.GNU_FORMAT, encoding='gbk') as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size, info.mode, info.mtime = len(data), 0o751, 981173106
            info.type = tarfile.DIRTYPE if name.endswith('/') else tarfile.REGTYPE
            archive.addfile(info, io.BytesIO(data))

def read(path):
    if path.endswith('.zip'):
        archive = zipfile.ZipFile(path)
        infos = archive.infolist()
        assert {(info.date_time, info.external_attr >> 16 & 0o777) for info in infos} == {((2001, 2, 3, 4, 5, 6), 0o751)}
        return [(info.filename, archive.read(info)) for info in infos]
    archive = tarfile.open(path, {'tar': 'r:', 'tgz': 'r:gz'}.get(path[-3:]) or 'r:' + path.split('.')[-1])
    assert {(info.mtime, info.mode) for info in archive} == {(981173106, 0o751)}
    return [(info.name + '/', b'') if info.isdir() else (info.name, archive.extractfile(info).read()) for info in archive]

def show(path):
    for name, data in read(path):
        data = gzip.decompress(data) if name.endswith('.gz') else data
        print(name.replace('很长的文件名称' * 9, '长'), ascii(data) if name.endswith('.png') else repr(data.decode()))
"#;

const KINDS: [&str; 5] = ["a.zip", "a.tar", "a.tgz", "a.tar.bz2", "a.tar.xz"];

fn with_archives() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.python(&format!("{ARCHIVES}\nimport os\nos.mkdir('in')\nfor name in {KINDS:?}: write('in/' + name)"));
    sandbox
}

#[test]
fn an_archive_is_read_as_a_folder() {
    let sandbox = with_archives();
    let expected = "姓名,城市\n张伟,\"哈尔滨，黑龙江省\"\n訂單已經出貨，請查收。\n用户登录成功\n";
    for kind in KINDS {
        let ran = sandbox.run(&format!("hanpipe convert -q in/{kind} --report r.json"));
        assert_eq!(ran.ends(0, &[&format!("skipped in/{kind}/订单数据/图片.png: not text")]).text(), expected);
        let report: Value = serde_json::from_slice(&sandbox.read("r.json")).unwrap();
        assert_eq!(report["inputs"][0]["name"], format!("in/{kind}/订单数据/客户名单.csv"));
        assert_eq!(report["inputs"][1]["encodings"]["big5"]["count"], 1);
        assert_eq!(sandbox.run(&format!("cat in/{kind} | hanpipe convert")).text(), expected);
    }
    let lines = sandbox.run("hanpipe detect --lines in/a.zip --include '*.gz'").text();
    assert!(lines.starts_with("in/a.zip/../app.log.gz:1\tgb18030\t") && lines.ends_with("用户登录成功\n"), "{lines}");
}

#[test]
fn an_archive_comes_out_as_an_archive_of_its_kind() {
    let sandbox = with_archives();
    sandbox.run("hanpipe convert in -o out/").ends(0, &[]);
    assert_eq!(sandbox.files().len(), 2 * KINDS.len(), "nothing is unpacked");
    let expected = r#"订单数据/ ''
订单数据/客户名单.csv '姓名,城市\n张伟,"哈尔滨，黑龙江省"\n'
订单数据/长.log '訂單已經出貨，請查收。'
订单数据/图片.png b'\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\xd6\xd0'
../app.log.gz '用户登录成功\n'
empty ''
"#;
    let shown = sandbox.python(&format!("{ARCHIVES}\nfor name in {KINDS:?}: show('out/' + name)"));
    assert_eq!(shown, expected.repeat(KINDS.len()));

    sandbox.run("echo other > out/a.zip; hanpipe convert in -o out/ --skip-existing").ends(0, &["skipped 5 inputs"]);
    assert_eq!(sandbox.text("out/a.zip"), "other\n");
}

#[test]
fn a_large_tar_comes_out_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let text = long_text().repeat(9);
    sandbox.write("a.log", &text).run("tar -cf a.tar a.log").ends(0, &[]);
    sandbox.write("a.tgz", gzip(sandbox.read("a.tar")));
    let script = "for n in 1 3; do hanpipe convert a.tgz -o $n/ --threads $n; done; cmp 1/a.tgz 3/a.tgz";
    sandbox.run(script).ends(0, &[]);
    assert!(sandbox.run("tar -xzOf 3/a.tgz a.log").text() == text);
}

#[test]
fn each_member_has_its_own_format_and_may_be_excluded() {
    let sandbox = with_archives();
    sandbox.write("p.toml", "stage = [{ type = 'halfwidth' }]");
    let members =
        "[('a.csv', '1,a，b\\n'.encode()), ('b.log', '1,a，b\\n'.encode()), ('old/', b''), ('old/c.log', b'c')]";
    sandbox.python(&format!("{ARCHIVES}\nwrite('b.zip', {members}); write('b.tar', {members})"));
    sandbox.run("hanpipe run p.toml b.zip b.tar --exclude old -o out/").ends(0, &[]);
    let shown = sandbox.python(&format!("{ARCHIVES}\nshow('out/b.zip'); show('out/b.tar')"));
    assert_eq!(shown, "a.csv '1,\"a,b\"\\n'\nb.log '1,a,b\\n'\n".repeat(2));
}

#[test]
fn names_keep_their_bytes_unless_the_output_is_utf8() {
    let sandbox = with_archives();
    sandbox.run("hanpipe convert in/a.zip in/a.tar -t gb18030 -o out/").ends(0, &[]);
    let names = sandbox.python(
        "import tarfile, zipfile
print(zipfile.ZipFile('out/a.zip').namelist()[1].encode('cp437').decode('gbk'))
print(tarfile.open('out/a.tar', encoding='gbk').getnames()[1])",
    );
    assert_eq!(names, "订单数据/客户名单.csv\n".repeat(2));
}

#[test]
fn links_in_a_tar_follow_their_targets_to_the_new_names_and_a_clash_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.python(
        "import io, tarfile
with tarfile.open('a.tar', 'w', format=tarfile.GNU_FORMAT, encoding='gbk') as archive:
    archive.addfile(tarfile.TarInfo('客户名单.txt'))
    for name, kind in ('soft', tarfile.SYMTYPE), ('hard', tarfile.LNKTYPE):
        link = tarfile.TarInfo(name)
        link.type, link.linkname = kind, '客户名单.txt'
        archive.addfile(link)
with tarfile.open('clash.tar', 'w', format=tarfile.GNU_FORMAT) as archive:
    for codec in 'gbk', 'utf-8':
        archive.addfile(tarfile.TarInfo('客户名单.txt'.encode(codec).decode(errors='surrogateescape')))",
    );
    sandbox.run("hanpipe convert a.tar clash.tar -o out/").ends(1, &["would both be named 客户名单.txt"]);
    let shown = sandbox.python("import tarfile\nfor m in tarfile.open('out/a.tar'): print(m.name, m.type, m.linkname)");
    assert_eq!(shown, "客户名单.txt b'0' \nsoft b'2' 客户名单.txt\nhard b'1' 客户名单.txt\n");
    assert!(!sandbox.path("out/clash.tar").exists());
}

#[test]
fn a_folder_in_a_tar_has_no_data_whatever_its_size() {
    let sandbox = Sandbox::new();
    sandbox.python(
        "import io, tarfile
with tarfile.open('a.tar', 'w') as archive:
    folder, file = tarfile.TarInfo('logs'), tarfile.TarInfo('logs/a')
    folder.type, folder.size, file.size = tarfile.DIRTYPE, 255, 5
    archive.addfile(folder)
    archive.addfile(file, io.BytesIO(b'text\\n'))",
    );
    assert_eq!(sandbox.run("hanpipe convert a.tar -o out/; tar -xOf out/a.tar logs/a").text(), "text\n");
}

#[test]
fn a_cut_archive_fails_and_has_no_output() {
    let sandbox = with_archives();
    let tar = sandbox.read("in/a.tar");
    let mut cuts = vec![("a.tar", &tar[..512]), ("a.tar", &tar[..1030]), ("a.tar", &tar[..1536]), ("a.tar", &[][..])];
    let wholes = ["a.zip", "a.tgz", "a.tar.xz"].map(|kind| (kind, sandbox.read(format!("in/{kind}"))));
    for (kind, whole) in &wholes {
        cuts.extend([(*kind, &whole[..whole.len() / 2]), (*kind, &whole[..whole.len() - 3])]);
    }
    for (kind, cut) in cuts {
        let ran = sandbox.write(kind, cut).run(&format!("hanpipe convert -q {kind} -o out/"));
        ran.ends(1, &[&format!("cannot read {kind}"), "truncated"]);
        assert!(!sandbox.path("out").join(kind).exists());
    }
}

#[test]
fn a_member_that_fails_is_named_and_its_archive_has_no_output() {
    let sandbox = with_archives();
    sandbox.run("hanpipe convert in/a.zip -t big5 -o out/").ends(1, &["in/a.zip/订单数据/客户名单.csv:2: encode"]);
    assert!(!sandbox.path("out/a.zip").exists());
}

#[test]
fn what_cannot_be_opened_is_copied_and_fails_the_run() {
    let sandbox = with_archives();
    sandbox.write("odd/a.7z", b"7z\xbc\xaf\x27\x1c\0\x04").write("odd/twice.gz.gz", gzip(gzip("text\n")));
    let members = "[('inner.tgz', open('in/a.tgz', 'rb').read()), ('a.log', '用户登录成功'.encode('gbk'))]";
    sandbox.python(&format!("{ARCHIVES}\nwrite('odd/outer.zip', {members})"));
    let errors = [
        "odd/a.7z: a 7z archive cannot be opened",
        "odd/outer.zip/inner.tgz: an archive inside an archive is not opened",
        "odd/twice.gz.gz: a file that is compressed twice cannot be opened",
    ];
    sandbox.run("hanpipe convert -q odd -o joined").ends(1, &errors);
    assert!(!sandbox.path("joined").exists());
    sandbox.run("hanpipe convert -q odd -o out/").ends(1, &errors);
    sandbox.run("cmp odd/a.7z out/a.7z && cmp odd/twice.gz.gz out/twice.gz.gz").ends(0, &[]);
    let check = "inner, log = read('out/outer.zip')\nprint(inner[1] == open('in/a.tgz', 'rb').read(), log[1].decode())";
    assert_eq!(sandbox.python(&format!("{ARCHIVES}\n{check}")), "True 用户登录成功\n");
}

#[test]
fn a_document_that_is_a_zip_is_not_opened() {
    let sandbox = with_archives();
    let script = "mkdir docs; cp in/a.zip docs/a.docx; hanpipe convert docs -o out/; cmp in/a.zip out/a.docx";
    sandbox.run(script).ends(0, &["copied docs/a.docx: not text"]);
}
