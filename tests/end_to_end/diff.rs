//! `hanpipe diff`.

use crate::sandbox::{Sandbox, encoded};

#[test]
fn it_shows_each_kind_of_change_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let lines = [
        "\u{feff}start\nplain 没有变化\nＧＰＵ ok\n".into(),
        encoded("big5", "訂單已經出貨\n"),
        encoded("gbk", "id=用户登录成功\n"),
        [encoded("gbk", "本周末的活动已经取消"), b"\xb6\n".into()].concat(),
    ];
    sandbox.write("app.log", lines.concat());
    sandbox.write("pipeline.toml", "output.path = 'out'\nstage = [{ type = 'halfwidth' }, { type = 'simplify' }]");
    let summary = ["5 of 6 records would change, in 1 of 1 input\n", "  halfwidth: 1 record\n  simplify: 1 record\n"];
    let expected = r"app.log:1: rewritten
- \u{feff}start
  ^^^^^^^^
+ start
app.log:3: halfwidth
- ＧＰＵ ok
  ^^^^^^
+ GPU ok
  ^^^
app.log:4: simplify, big5 to utf-8
- 訂單已經出貨
  ^^^^  ^^  ^^
+ 订单已经出货
  ^^^^  ^^  ^^
app.log:5: gb18030 to utf-8
- id=\xd3\xc3\xbb\xa7\xb5\xc7\xc2\xbc\xb3\xc9\xb9\xa6
     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
+ id=用户登录成功
     ^^^^^^^^^^^^
app.log:6: gb18030 to utf-8, damaged
- 本周末的活动已经取消\xb6
                      ^^^^
+ 本周末的活动已经取消\xb6
                      ^^^^
";
    assert_eq!(sandbox.run("hanpipe diff pipeline.toml app.log").ends(0, &summary).text(), expected);
    assert_eq!(sandbox.files(), ["app.log", "pipeline.toml"]);
}

#[test]
fn it_shows_a_few_for_each_stage_or_all() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a", "Ａ wide letter on a line of its own\n".repeat(20_000)).write("in/b", "same\n顯卡\n");
    sandbox.write("p.toml", "stage = [{ type = 'halfwidth' }, { type = 'simplify' }]");
    let few = sandbox.run("hanpipe diff p.toml in | grep '^in'").ends(0, &["20,001 of 20,002", "--all shows each"]);
    assert_eq!(few.text(), "in/a:1: halfwidth\nin/a:2: halfwidth\nin/a:3: halfwidth\nin/b:2: simplify\n");
    let all = sandbox.run("hanpipe diff p.toml in --all | grep '^in' | sed -n '20000,$p'").text();
    assert_eq!(all, "in/a:20000: halfwidth\nin/b:2: simplify\n");
}

#[test]
fn it_shows_rows_declarations_and_rejects_as_a_run_would_write_them() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "1,\"x\ny\",a，b\n2,\u{fffd}\n3,".bytes().chain(*b"\xff\n").collect::<Vec<_>>());
    sandbox
        .write("p.toml", "stage = [{ type = 'decode', from = 'utf-8', invalid = 'reject' }, { type = 'halfwidth' }]");
    let shown = sandbox.run("hanpipe diff p.toml a.csv | grep -v '\\^'").text();
    assert_eq!(shown, "a.csv:1: halfwidth\n- 1,\"x\\ny\",a，b\n+ 1,\"x\\ny\",\"a,b\"\na.csv:4: rejected\n- 3,\\xff\n");

    sandbox.write("a.py", encoded("gbk", "# coding: gbk\n# 用户登录成功\n"));
    let shown = sandbox.run("hanpipe diff to-utf8 a.py | grep coding").text();
    assert_eq!(shown, "- # coding: gbk\n+ # coding: utf-8\n");
}

#[test]
fn a_long_record_is_shown_around_its_change() {
    let sandbox = Sandbox::new();
    sandbox.write("in", format!("{}Ａ{}\n", "a".repeat(99_999), "z".repeat(99_999)));
    let shown = sandbox.run("hanpipe diff gbi in | grep '^+'").text();
    assert_eq!(shown, format!("+ …{}A{}…\n", "a".repeat(60), "z".repeat(339)));
}
