//! JSON documents, markup, SQL, and the files that declare their encoding.

use crate::sandbox::{Ran, Sandbox, encoded};

const FOLD: &str = "{ type = 'halfwidth' }, { type = 'simplify' }";
const TO_GBK: &str = "{ type = 'entity-escape' }, { type = 'encode', to = 'gbk' }";

fn run(stages: &str, name: &str, bytes: impl AsRef<[u8]>) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", format!("stage = [{stages}]")).write(name, bytes);
    sandbox.run(&format!("hanpipe run p.toml {name}"))
}

#[test]
fn a_json_document_keeps_its_keys_in_any_layout() {
    let document = |value: &str| format!("[\n {{\n  \"顯\"\n  : [\n   \"{value}\"\n  ], \"Ｎ\": 1.50\n }}\n]\n");
    for label in ["utf-8", "gbk", "utf-16le"] {
        let ran = run(FOLD, "t.json", encoded(label, &document("他說＂顯卡＂")));
        assert_eq!(ran.text(), document(r#"他说\"显卡\""#), "{label}");
    }
}

#[test]
fn a_json_path_holds_from_block_to_block() {
    let document = |value: &str| {
        let item = format!("  {{\"名稱\":\n   \"{value}\", \"b\": \"顯卡\"}},\n");
        format!("{{\"items\": [\n{}  null\n ],\n \"名稱\": \"顯卡\"}}\n", item.repeat(20_000))
    };
    let ran = run("{ type = 'simplify', fields = ['items.名稱'] }", "t.json", encoded("big5", &document("顯卡")));
    assert!(ran.text() == document("显卡"));
}

#[test]
fn a_line_of_a_json_document_that_does_not_parse_is_only_reencoded() {
    let ran = run(FOLD, "t.json", "{\n // 顯\n \"a\": \"顯\"\n}\n");
    assert_eq!(ran.ends(0, &["1 record did not parse, first at t.json:2"]).text(), "{\n // 顯\n \"a\": \"显\"\n}\n");
}

#[test]
fn text_does_not_become_markup() {
    for (given, expected) in [
        (
            "<p title=\"２＂\" alt='＇'>＜ｂ＞ &amp; ＆</p>",
            "<p title=\"2&quot;\" alt='&#39;'>&lt;b&gt; &amp; &amp;</p>",
        ),
        (
            "<a\n href=\"?a=1&b=２\"\n t=ａ　ｂ>顯 > ＆＃６０；</a>",
            "<a\n href=\"?a=1&b=2\"\n t=a&#32;b>显 > &amp;#60;</a>",
        ),
        ("<顯 顯='顯'><!-- 顯\n－－＞ --></顯>", "<顯 顯='显'><!-- 顯\n－－＞ --></顯>"),
        ("<SCRIPT>\nf('＇<b>顯')\n</script>顯<script/>顯", "<SCRIPT>\nf('＇<b>顯')\n</script>显<script/>显"),
        ("<a><![CDATA[＜\n］］＞]]></a>", "<a><![CDATA[<\n]]]]><![CDATA[>]]></a>"),
        ("<a b=\"<%= f(\"顯\") %>顯\">${顯}＄｛x｝", "<a b=\"<%= f(\"顯\") %>显\">${顯}$&#123;x}"),
        ("<!DOCTYPE a [\n<!ENTITY b \"顯>\">\n]><a>顯</a>", "<!DOCTYPE a [\n<!ENTITY b \"顯>\">\n]><a>显</a>"),
    ] {
        assert_eq!(run(FOLD, "t.html", given).text(), expected);
    }
}

#[test]
fn references_are_for_the_entity_stages_alone() {
    let page = "<p>a&nbsp;&#20013;&lt;한</p>";
    assert_eq!(run("{ type = 'case', to = 'upper' }", "t.xml", page).text(), "<p>A&nbsp;&#20013;&lt;한</p>");
    assert_eq!(run("{ type = 'entity-decode' }", "t.xml", page).text(), "<p>a\u{a0}中&lt;한</p>");
    assert_eq!(run(TO_GBK, "t.xml", page).text(), "<p>a&nbsp;&#20013;&lt;&#54620;</p>");
    assert_eq!(run(TO_GBK, "t.xml", "<![CDATA[a한]]>").text(), "<![CDATA[a]]>&#54620;<![CDATA[]]>");
    let named = "{ type = 'entity-escape', charset = 'ascii', style = 'named' }";
    assert_eq!(run(named, "t.html", "<html>©").text(), "<html>&copy;");
    assert_eq!(run(named, "t.xml", "<a>©</a>").text(), "<a>&#169;</a>");
}

#[test]
fn a_declaration_follows_the_bytes() {
    for (name, declaration) in [
        ("t.xml", "<?xml version=\"1.0\" encoding=\"LABEL\"?>"),
        ("t.htm", "<head>\n<META\n charset=LABEL>"),
        ("t.html", "<meta content='text/html; charset=LABEL' http-equiv='Content-Type'>"),
        ("t.jsp", "<%@ page contentType=\"text/html; charset=LABEL\" pageEncoding=\"LABEL\" %>"),
        ("t.css", "@charset \"LABEL\";"),
        ("t.py", "#!/usr/bin/python\n# -*- coding: LABEL -*-"),
    ] {
        let file = |label| declaration.replace("LABEL", label) + "\n生成已经完成\n";
        let ran = run("", name, encoded("gbk", &file("GB2312")));
        assert_eq!(ran.ends(0, &["of the encoding got rewritten"]).text(), file("utf-8"));
        assert_eq!(run(TO_GBK, name, file("UTF-8")).bytes(), encoded("gbk", &file("gbk")));
    }
    let xml = run(TO_GBK, "t.xml", "<?xml version='1.0' standalone='yes'?><a/>").text();
    assert_eq!(xml, "<?xml version='1.0' encoding=\"gbk\" standalone='yes'?><a/>");
}

#[test]
fn what_only_looks_like_a_declaration_stays() {
    for (name, text) in [
        ("t.log", "<meta charset=\"gbk\">"),
        ("t.html", "<!-- <meta charset=gbk> --><meta name=a content=\"set charset=gbk\"><script charset=gbk></script>"),
        ("t.py", "import os\n# coding: gbk"),
        ("t.sql", "-- SET NAMES gbk;\nINSERT INTO t VALUES ('\nSET NAMES gbk;');"),
    ] {
        let text = format!("{text}\n生成已经完成\n");
        assert_eq!(run("", name, encoded("gbk", &text)).text(), text);
    }
}

#[test]
fn a_file_that_is_not_reencoded_keeps_its_declaration() {
    for (name, text) in
        [("t.sql", "SET NAMES latin1;\nSELECT '生成';\n"), ("t.xml", "<?xml version='1.0' encoding='latin1'?><a/>")]
    {
        assert_eq!(run("", name, text).text(), text);
    }
}

#[test]
fn only_the_literals_of_sql_are_text() {
    for (given, expected) in [
        (
            "INSERT INTO `顯` VALUES ('＇＼顯\\n\\%\\'',\"＂\"); # 顯's",
            "INSERT INTO `顯` VALUES ('''\\\\显\\n\\%\\'',\"\"\"\"); # 顯's",
        ),
        ("/* it's\n顯 */ SELECT \"顯\", '顯\n顯''';", "/* it's\n顯 */ SELECT \"顯\", '显\n显''';"),
        ("SELECT 'C:\\', '顯';\nSELECT '＼';", "SELECT 'C:\\', '显';\nSELECT '\\';"),
        (
            "SET standard_conforming_strings = on;\nSELECT '＼', E'＼', $a$\n'顯$$ $a$, '顯';",
            "SET standard_conforming_strings = on;\nSELECT '\\', E'\\\\', $a$\n'顯$$ $a$, '显';",
        ),
        (
            "COPY t FROM stdin;\n\\N\t＼Ｎ\t顯's\n\\.\nSELECT 顯;",
            "COPY t FROM stdin;\n\\N\t\\\\N\t显's\n\\.\nSELECT 顯;",
        ),
    ] {
        assert_eq!(run(FOLD, "t.sql", given).text(), expected);
    }
    let ran = run(FOLD, "t.sql", "SELECT 'it's', '顯;\nSELECT '顯';");
    assert_eq!(ran.ends(0, &["1 record did not parse"]).text(), "SELECT 'it's', '顯;\nSELECT '显';");
}

#[test]
fn the_charset_of_a_script_is_rewritten() {
    for (given, expected) in [
        ("/*!40101 SET NAMES gbk */;", "/*!40101 SET NAMES utf8mb4 */;"),
        ("set names 'gbk' collate 'gbk_bin';", "set names 'utf8mb4' ;"),
        (
            "SET character_set_client = gbk, character_set_client = @a;",
            "SET character_set_client = utf8mb4, character_set_client = @a;",
        ),
        ("SET client_encoding TO 'GBK';", "SET client_encoding TO 'UTF8';"),
        ("SELECT _gbk'生成';", "SELECT _utf8mb4'生成';"),
    ] {
        let script = |first| format!("{first}\nSELECT '生成已经完成';\n");
        assert_eq!(run("", "t.sql", encoded("gbk", &script(given))).text(), script(expected));
    }
}

#[test]
fn a_second_byte_in_sql_may_be_doubled_or_not() {
    for (names, doubled) in [("SET NAMES gbk;", ""), ("SET NAMES latin1;", "\\"), ("", ""), ("", "\\")] {
        let row = |doubled| format!("INSERT INTO t VALUES ('張誠{doubled}','張誠{doubled}\\'s 登录成功');\n");
        let text = run("", "t.sql", encoded("gbk", &format!("{names}\n{}", row(doubled).repeat(3000)))).text();
        assert!(text.split_once('\n').unwrap().1 == row("").repeat(3000), "{names} {text:.200}");
    }
}

#[test]
fn a_binary_literal_becomes_hex_and_a_bad_byte_stays_visible() {
    let script = [
        &b"CREATE TABLE `t` (`a` decimal(4,2), `b` text, `c` blob);\nINSERT INTO `t` (`c`, `b`) VALUES\n('\xb0\xa1\\'','"[..],
        &encoded("gbk", "周末活"),
        b"\xb6');\nINSERT INTO `u` VALUES (_binary '\xb0\xa1','\\0\xff',_binary 'a');\n",
    ];
    let text =
        run("{ type = 'decode', from = 'gbk' }, { type = 'case', to = 'upper' }", "t.sql", script.concat()).text();
    let expected = "(0xB0A127,'周末活\\\\xb6');\nINSERT INTO `u` VALUES (0xB0A1,0x00FF,_binary 'a');\n";
    assert!(text.ends_with(expected), "{text}");
}

#[test]
fn a_line_longer_than_any_record_is_streamed() {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", format!("input.max_record = 2_000_000\nstage = [{FOLD}]"));
    for (name, start, item, end) in [
        ("t.json", "\n[", r#"{"顯":"張誠,\",VALUE"},"#, "0]\n"),
        ("t.sql", "--\nINSERT INTO `t` VALUES ", r"(1,'張誠),\'VALUE'),", "(0,'');\n"),
    ] {
        let file = |item: String| format!("{start}{}{end}", item.repeat(200_000));
        let expected = file(item.replace("VALUE", "显卡").replace("張誠", "张诚").replace(r"\'", "''"));
        for label in ["utf-8", "gbk"] {
            sandbox.write(name, encoded(label, &file(item.replace("VALUE", "顯卡"))));
            let ran = sandbox.run(&format!("hanpipe run p.toml {name} --max-damaged 0 -o out && cat out"));
            assert!(ran.ends(0, &["2 records from"]).text() == expected, "{name} in {label}");
        }
    }
}

#[test]
fn a_declaration_is_evidence_for_detection_but_no_proof() {
    let sandbox = Sandbox::new();
    let files = [
        ("a.html", "<meta charset=LABEL>\nTEXT\n"),
        ("a.xml", "<?xml version='1.0' encoding='LABEL'?>\n<a>TEXT</a>\n"),
        ("a.css", "@charset \"LABEL\";\n/* TEXT */\n"),
        ("a.py", "# coding: LABEL\n'TEXT'\n"),
        ("a.sql", "SET NAMES 'LABEL';\nSELECT 'TEXT';\n"),
    ];
    // The first three are the same two bytes.
    let cases =
        [("gbk", "gbk", "宝"), ("big5", "big5", "惘"), ("euc-jp", "euc-jp", "右"), ("latin1", "gbk", "生成已完成")];
    for (name, template) in files {
        for (label, actual, text) in cases {
            sandbox.write(name, encoded(actual, &template.replace("LABEL", label).replace("TEXT", text)));
            let output = sandbox.run(&format!("hanpipe run to-utf8 {name}")).text();
            assert!(output.contains(text), "{output}");
        }
    }
}
