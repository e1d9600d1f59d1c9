//! What only Unix has: owners, modes, links, names of any bytes, and system calls to watch.

use crate::sandbox::Sandbox;
#[cfg(target_os = "linux")]
use crate::sandbox::encoded;
use std::os::unix::fs::MetadataExt;

fn mode(sandbox: &Sandbox, path: &str) -> u32 {
    sandbox.path(path).metadata().unwrap().mode() & 0o7777
}

#[test]
fn a_private_input_has_no_public_copy() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "secret\n");
    sandbox.run("chmod 600 in; umask 022; hanpipe convert in -o out --report report --rejects rejects").ends(0, &[]);
    assert_eq!(["out", "report", "rejects"].map(|path| mode(&sandbox, path)), [0o600; 3]);
}

#[test]
fn a_mirror_keeps_modes_and_links() {
    let sandbox = Sandbox::new();
    sandbox.write("in/bin/run.sh", "ls\n").write("in/private/key", b"\0\x04\x10").write("outside", "text\n");
    let script =
        "chmod 755 in/bin/run.sh; chmod 400 in/private/key; chmod 700 in/private; chmod 2750 in/bin; chmod 711 in
        ln -s bin in/folder; ln -s ../outside in/file; ln -s nowhere in/dangling; mkfifo in/fifo
        umask 077; hanpipe convert -q in -o out/; readlink out/folder out/file out/dangling";
    let ran = sandbox.run(script).ends(0, &["skipped in/fifo: not a regular file"]);
    assert_eq!(ran.text(), "bin\n../outside\nnowhere\n");
    for path in ["", "bin", "bin/run.sh", "private", "private/key"] {
        assert_eq!(mode(&sandbox, &format!("out/{path}")), mode(&sandbox, &format!("in/{path}")), "{path}");
    }
}

#[test]
fn nothing_is_written_through_a_link_of_an_earlier_mirror() {
    let sandbox = Sandbox::new();
    sandbox.write("other/a", "precious").write("in/x", "");
    sandbox.run("ln -s ../other/a in/file; ln -s ../other in/folder; hanpipe convert in -o out/").ends(0, &[]);
    sandbox.run("rm in/file; echo new > in/file; hanpipe convert in -o out/").ends(0, &[]);
    assert_eq!(sandbox.text("out/file"), "new\n");
    let script = "rm in/folder; mkdir in/folder; echo new > in/folder/a; hanpipe convert in -o out/";
    sandbox.run(script).ends(2, &["out/folder is a link"]);
    assert_eq!(sandbox.text("other/a"), "precious");
}

#[test]
#[cfg(target_os = "linux")]
fn names_become_utf8_with_the_text_and_a_clash_is_refused() {
    let gbk = |path| <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(encoded("gbk", path));
    let sandbox = Sandbox::new();
    sandbox
        .write(gbk("in/订单数据/客户名单.txt"), "a\n")
        .write(gbk("in/订单数据/图片/b"), "b\n")
        .write("in/說明.txt", "");
    std::os::unix::fs::symlink(gbk("订单数据/客户名单.txt"), sandbox.path("in/link")).unwrap();
    let names = sandbox.run("hanpipe convert in -o out/; cat out/link; find out -type f | LC_ALL=C sort").text();
    assert_eq!(names, "a\nout/說明.txt\nout/订单数据/图片/b\nout/订单数据/客户名单.txt\n");

    sandbox.run("hanpipe convert in -t gbk -o kept/").ends(0, &[]);
    assert_eq!(sandbox.text(gbk("kept/订单数据/客户名单.txt")), "a\n");

    sandbox
        .write("in/订单数据/c", "")
        .run("hanpipe convert in -o clash/")
        .ends(2, &["both be written to clash/订单数据"]);
    assert!(!sandbox.path("clash").exists());
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root"]
fn root_keeps_owner_and_group_and_a_user_lets_nobody_gain_access() {
    let sandbox = Sandbox::new();
    sandbox.write("in/auth.log", "secret\n");
    let script = "chmod 777 .; chown 1234:4 in/auth.log; chmod 640 in/auth.log; cp \"$(command -v hanpipe)\" .
        hanpipe convert in -o root/
        for job in 'member/ --groups=4 --reuid=99' 'joined --groups=4 --reuid=99' 'owner/ --clear-groups --reuid=1234'; do
            read output ids <<< $job
            setpriv --regid=99 $ids ./hanpipe convert in -o $output
        done
        stat -c '%u:%g %a' root/auth.log member/auth.log joined owner/auth.log";
    assert_eq!(sandbox.run(script).text(), "1234:4 640\n99:4 640\n99:4 640\n1234:99 600\n");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace"]
fn strace_shows_a_sync_before_each_name_and_few_in_all() {
    let sandbox = Sandbox::new();
    for number in 0..100 {
        sandbox.write(format!("in/{number}"), "text\n");
    }
    let calls = |output: &str| {
        let trace = "strace -f -o trace -e trace=fsync,syncfs,linkat,rename,renameat,renameat2";
        sandbox.run(&format!("{trace} hanpipe convert in -o {output} --threads 1")).ends(0, &[]);
        let trace = sandbox.text("trace");
        let calls = trace.lines().filter_map(|line| line.split_once('('));
        let mut kinds: Vec<_> = calls.map(|(call, _)| if call.contains("sync") { "sync" } else { "name" }).collect();
        kinds.dedup();
        kinds
    };
    assert_eq!(calls("joined"), ["sync", "name", "sync"]);
    assert_eq!(calls("out/"), ["sync", "name", "sync"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace"]
fn strace_refuses_linkat_and_the_output_is_whole_all_the_same() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a", encoded("gbk", "用户登录成功\n"));
    let script = "chmod 751 in/a; touch -t 200102030405 in/a
        strace -f -o trace -e trace=linkat -e inject=linkat:error=EPERM hanpipe convert in -o out/
        grep -c INJECTED trace; cat out/a; stat -c %a out/a; date -r out/a +%F";
    assert_eq!(sandbox.run(script).text(), "1\n用户登录成功\n751\n2001-02-03\n");
    assert_eq!(sandbox.files(), ["in/a", "out/a", "trace"]);
}

#[test]
fn standard_streams_may_be_non_blocking() {
    let sandbox = Sandbox::new();
    let counts = sandbox.write("in", "a line of text\n".repeat(100_000)).python(
        "import os, subprocess, time
for command in 'convert in', 'convert in -o /dev/stdout', 'detect --lines in', 'convert':
    out, into_out = os.pipe()
    from_in, into_in = os.pipe()
    os.set_blocking(into_out, False)
    os.set_blocking(from_in, False)
    child = subprocess.Popen(['hanpipe', *command.split()], stdin=from_in, stdout=into_out)
    os.close(into_out)
    time.sleep(0.2)
    os.write(into_in, b'late\\n')
    os.close(into_in)
    print(open(out, 'rb').read().count(b'\\n'), child.wait())",
    );
    assert_eq!(counts, "100000 0\n100000 0\n100000 0\n1 0\n");
}
