//! Text or not: a binary is never converted, and a log with junk in it is never skipped.

use crate::sandbox::{Sandbox, encoded, in_project};

#[test]
fn the_files_of_real_programs_are_copied_byte_for_byte() {
    let sandbox = Sandbox::new();
    sandbox.write("in/module.py", format!("'''{}'''\n", "A line of the manual, 用户手册。\n".repeat(500))).python(
        "import array, marshal, os, pickle, py_compile, shutil, sqlite3, sys, wave, zipapp
os.chdir('in')
page = '用户登录成功，訂單已經出貨。\\n' * 20000
values = {'numbers': list(range(9000)), 'rows': [{'名': str(n)} for n in range(99)], 'page': page, 'tiny': 'é'}
for name, value in values.items():
    for protocol in 2, 4:
        pickle.dump(value, open(f'{name}.{protocol}.pkl', 'wb'), protocol)
marshal.dump(values, open('values.marshal', 'wb'))
py_compile.compile('module.py', 'module.pyc')
os.remove('module.py')
with sqlite3.connect('notes.db') as database:
    database.execute('create table notes as select ? as body', [page])
for code in 'hiqfd':
    array.array(code, range(200, 30000)).tofile(open(f'numbers.{code}', 'wb'))
array.array('f', [0, 1] * 999).tofile(open('mask', 'wb'))
with wave.open('silence.wav', 'wb') as sound:
    sound.setparams((1, 1, 8000, 0, 'NONE', ''))
    sound.writeframes(b'\\x80' * 999)
shutil.copy(sys.executable, 'python')
open('image.pgm', 'wb').write(b'P5\\n16 16\\n255\\n' + bytes(range(256)))
os.mkdir('../app')
open('../app/__main__.py', 'w').write(page)
zipapp.create_archive('../app', 'app.pyz', '/usr/bin/env python3')",
    );
    let script = format!(
        "cp '{}'/orders.* in; hanpipe convert -t utf-16 in -o out/; diff -r in out",
        in_project("tests/binaries").display()
    );
    sandbox.run(&script).ends(0, &["0 records from 0 inputs"]);
    sandbox.run("hanpipe convert in/orders.parquet").ends(1, &["not text, but application/vnd.apache.parquet"]);
    sandbox.run("hanpipe convert in/numbers.i").ends(1, &["this is not text; to convert it anyway"]);
}

#[test]
fn a_source_tree_comes_out_whole_loose_and_in_archives() {
    let sandbox = Sandbox::new();
    let parts = ["docs", "src", "stages/charset/data", "tests/binaries"];
    let parts = parts.map(|part| format!("'{}'", in_project(part).display())).join(" ");
    sandbox.run(&format!("mkdir -p in/loose; cp -R {parts} in/loose; cp -R in/loose expected")).ends(0, &[]);
    let note = "// 用户登录成功，订单已经提交\n";
    sandbox.write("in/loose/src/note.c", encoded("gbk", note)).write("expected/src/note.c", note);
    sandbox.python("import shutil\nfor kind in 'zip', 'gztar': shutil.make_archive('in/tree', kind, 'in/loose')");
    sandbox.run("hanpipe convert in -o out/").ends(0, &[]);
    sandbox.python("import shutil\nfor kind in 'zip', 'tar.gz': shutil.unpack_archive(f'out/tree.{kind}', kind)");
    sandbox.run("for tree in out/loose zip tar.gz; do diff -r expected $tree >&2; done").ends(0, &[]);
}

#[test]
fn a_log_with_junk_in_it_is_converted() {
    let sandbox = Sandbox::new();
    // Compressed data is as random as a payload gets. This has no header.
    let numbers: String = (0..300_000_u64).map(|number| (number * number).to_string()).collect();
    let noise = &crate::sandbox::gzip(numbers)[10..];
    let line = encoded("gbk", "2024-05-01 08:15:02 INFO 用户登录成功，订单已经提交\n");
    let array: Vec<u8> = (0..900_u32).flat_map(u32::to_le_bytes).collect();
    let logs = [
        [&line, &b"recv "[..], &noise[..3000], b"\n", &line.repeat(2)].concat(),
        [&b"08:15:01 recv "[..], &noise[..300], b"\n", &line.repeat(2)].concat(),
        [&line.repeat(3), &noise[..600_000], b"\n", &line.repeat(9000)].concat(),
        [&noise[..200], b"\n", &line.repeat(50)].concat(),
        [&array, &b"\n"[..], &line.repeat(200)].concat(),
        [&line.repeat(50), &noise[..200]].concat(),
        [&line, &noise[..20], b"\n", &line].concat().repeat(500),
        [vec![0; 300_000], line.repeat(2)].concat(),
        line.iter().map(|&byte| if byte == b' ' { 1 } else { byte }).collect::<Vec<_>>().repeat(2),
    ];
    for (number, log) in logs.iter().enumerate() {
        sandbox.write(format!("in/{number}.log"), log);
    }
    let ran = sandbox.run("hanpipe convert in -o out/").ends(0, &[&format!("from {} inputs", logs.len())]);
    for number in 0..logs.len() {
        assert!(sandbox.text(format!("out/{number}.log")).contains("用户登录成功"), "{number}: {}", ran.stderr);
    }
}
