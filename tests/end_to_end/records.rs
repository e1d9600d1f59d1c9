//! CSV, TSV and JSON lines, as people save them.

use crate::sandbox::{Ran, Sandbox, encoded};

const FOLD: &str = "stage = [{ type = 'halfwidth' }, { type = 'simplify' }]";

fn fold(input_table: &str, name: &str, bytes: impl AsRef<[u8]>) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", format!("input = {{ {input_table} }}\n{FOLD}")).write(name, bytes);
    sandbox.run(&format!("hanpipe run p.toml {name}"))
}

#[test]
fn csv_gives_the_same_cells_however_it_was_saved() {
    let table = |name: &str| format!("編號,名稱,備註\n1,{name},\"許功蓋\n兩行\"\n2,,會議\n");
    for (delimiter, line_end, title) in [
        (",", "\n", ""),
        (";", "\r\n", ""),
        ("\t", "\r", ""),
        ("|", "\n", ""),
        (";", "\r\n", "三月訂單\n\n"),
        (";", "\n", "sep=;\n"),
    ] {
        let saved = |name| (title.to_owned() + &table(name)).replace(',', delimiter).replace('\n', line_end);
        for (label, bom) in [
            ("utf-8", ""),
            ("utf-8", "\u{feff}"),
            ("big5", ""),
            ("gbk", ""),
            ("utf-16le", "\u{feff}"),
            ("utf-16be", ""),
        ] {
            let input = encoded(label, &(bom.to_owned() + &saved("ＧＰＵ顯卡")));
            assert_eq!(fold("fields = [' 名稱']", "T.CSV", input).text(), saved("GPU显卡"), "{label}");
        }
    }
}

#[test]
fn a_folded_cell_cannot_break_its_row_or_become_a_formula() {
    assert_eq!(
        fold("", "t.csv", "甲，乙,＂丙＂,＝１＋１,－５,\"a\"\n").text(),
        "\"甲,乙\",\"\"\"丙\"\"\",＝1+1,-5,\"a\"\n"
    );
}

#[test]
fn a_malformed_record_is_counted_and_only_reencoded() {
    for (name, text) in [("t.csv", "\"顯\n顯\",\"顯，＝１\n"), ("t.jsonl", "{\"a\":\"顯＂｝\n")] {
        assert_eq!(fold("", name, encoded("gbk", text)).ends(0, &["1 record did not parse"]).text(), text);
    }
}

#[test]
fn tsv_has_no_quoting() {
    assert_eq!(fold("fields = [2]", "t.tsv", "\"顯\t顯＂\t顯\r\n").text(), "\"顯\t显\"\t顯\r\n");
}

#[test]
fn a_tsv_header_may_be_quoted() {
    assert_eq!(fold("fields = ['b']", "t.tsv", "\"a\"\t\"b\"\n顯\t顯\n").text(), "\"a\"\t\"b\"\n顯\t显\n");
}

#[test]
fn a_missing_column_is_named() {
    fold("fields = ['titel']", "t.csv", "id,title\n1,x\n")
        .ends(1, &["t.csv", "no column `titel`", "did you mean `title`?"]);
}

#[test]
fn json_keeps_its_keys_spacing_and_escapes() {
    let line = |value: &str| format!(r#"{{ "顯": 1.50, "a": {{"b": ["{value}"]}}, "c": "\u0041\/" }}"#) + "\r\n";
    for (label, bom) in [("utf-8", "\u{feff}"), ("big5", ""), ("utf-16le", "\u{feff}")] {
        for name in ["t.jsonl", "t.log"] {
            let input = encoded(label, &(bom.to_owned() + &line(r"＂許功\u986f卡＂")));
            assert_eq!(fold("", name, input).text(), line(r#"\"许功显卡\""#), "{label}");
        }
    }
}

#[test]
fn json_fields_are_dotted_paths_and_a_malformed_line_is_counted() {
    let ran = fold("fields = ['a.b']", "t.ndjson", "{\"a\":[{\"b\":\"顯\",\"c\":\"顯\"}]}\n{\"a\":\"顯\n");
    assert_eq!(
        ran.ends(0, &["did not parse, first at t.ndjson:2"]).text(),
        "{\"a\":[{\"b\":\"显\",\"c\":\"顯\"}]}\n{\"a\":\"顯\n"
    );
}

#[test]
fn a_byte_that_does_not_decode_keeps_json_valid() {
    assert_eq!(fold("", "t.jsonl", b"{\"a\":\"\xd6\xdc\xc4\xa9\xbb\xee\xb6\"}").text(), r#"{"a":"周末活\\xb6"}"#);
}

#[test]
fn a_pipeline_file_may_have_a_bom_and_crlf() {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", "\u{feff}[[stage]]\r\ntype = 'simplify'\r\n");
    assert_eq!(sandbox.run("echo 顯卡 | hanpipe run p.toml").text(), "显卡\n");
    sandbox.write("p.toml", encoded("utf-16le", "\u{feff}[[stage]]")).run("hanpipe check p.toml").ends(2, &["UTF-8"]);
}

#[test]
fn a_character_that_could_stand_for_a_byte_stays_itself_beside_damage() {
    let sandbox = Sandbox::new();
    let real = "\u{10ff41}".as_bytes();
    let cases: [(&str, &[&[u8]], &str); 4] = [
        ("later.csv", &[b"1,\"", real, b"\ncut \xff\"\n"], "1,\"\u{10ff41}\ncut \\xff\"\n"),
        ("earlier.csv", &[b"1,\"cut \xff\n", real, b"\"\n"], "1,\"cut \\xff\n\u{10ff41}\"\n"),
        ("same.log", &[real, b"\xff"], "\u{10ff41}\\xff"),
        ("same.jsonl", &[b"[\"", real, b"\xff\"]"], "[\"\u{10ff41}\\\\xff\"]"),
    ];
    sandbox.write("p.toml", "stage = [{ type = 'decode', from = 'utf-8' }, { type = 'halfwidth' }]");
    for (name, input, expected) in cases {
        assert_eq!(sandbox.write(name, input.concat()).run(&format!("hanpipe run p.toml {name}")).text(), expected);
    }
}

#[test]
fn a_quote_after_spaces_opens_a_cell() {
    assert_eq!(fold("", "t.csv", "1, \"ａ，ｂ\", \"c,\"\n2, \"ａ,b\n").text(), "1, \"a,b\", \"c,\"\n2,\" \"\"a\",b\n");
}

#[test]
fn a_second_byte_before_a_quote_opens_no_cell() {
    let input = encoded("big5", "1|這是今天的開會\"紀錄\n2|這是我們的開車\"\n3|\"訂單\"\n");
    let expected = "1|\"这是今天的开会\"\"纪录\"\n2|\"这是我们的开车\"\"\"\n3|\"订单\"\n";
    assert_eq!(fold("delimiter = '|'", "t.csv", input).text(), expected);
}

#[test]
fn tsv_keeps_its_nulls_and_escapes() {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", "stage = [{ type = 'decode', from = 'gbk' }, { type = 'halfwidth' }, { type = 'case' }]");
    sandbox.write("t.tsv", [encoded("gbk", "\\N\tA\\nB\\\\\\Z\t＼Ｎ\tC:\\Users\t周末活"), b"\xb6\n".into()].concat());
    let expected = "\\N\ta\\nb\\\\\\Z\t\\\\n\tc:\\users\t周末活\\\\xb6\n";
    assert_eq!(sandbox.run("hanpipe run p.toml t.tsv").text(), expected);
}

#[test]
fn tsv_refuses_another_delimiter() {
    fold("format = 'tsv', delimiter = '|'", "t.txt", "a|b\n").ends(2, &["set the format to csv"]);
    fold("delimiter = '|'", "t.tsv", "a|b\n").ends(1, &["set the format to csv"]);
}

#[test]
fn a_doubled_second_byte_is_undone_where_json_needs_that() {
    let sandbox = Sandbox::new();
    let lines =
        |doubled: &str| format!("{{\"user\":\"張誠{doubled}\",\"msg\":\"登录成功\"}}\n{{\"a\":\"張誠\\\"好\"}}\n");
    // So many lines are worth a kernel.
    sandbox.write("a.log", encoded("gbk", &lines("\\").repeat(3000)));
    assert!(sandbox.run("hanpipe run to-utf8 a.log").text() == lines("").repeat(3000));
}

#[test]
fn the_hex_escapes_of_nginx_become_those_of_json() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", r#"{"ua":"\x22v2\x22 \\x22","q":"\xE9\x9B\xA8\xE8\xA1\xA3","cut":"\xE9"}"#);
    let expected = r#"{"ua":"\"v2\" \\x22","q":"雨衣","cut":"\\xE9"}"#;
    assert_eq!(sandbox.run("hanpipe run access-log a.log").text(), expected);
}

#[test]
fn each_stage_may_have_fields_of_its_own() {
    let sandbox = Sandbox::new();
    let stages = "{ type = 'halfwidth', fields = ['memo'] }, { type = 'simplify' },
        { type = 'truncate', bytes = 7, pad = true, fields = ['Name'] }";
    sandbox.write("p.toml", format!("stage = [{stages}]"));
    // So many rows are worth a kernel.
    sandbox.write("t.csv", "name,memo,標\n".to_owned() + &"歐陽小明,Ａ顯,Ｂ顯\n,Ｃ,\n\n".repeat(3000));
    let ran = sandbox.run("hanpipe run p.toml t.csv --max-damaged 0");
    let text = ran.ends(0, &["3,000 texts got cut by `truncate`, first at t.csv:2"]).text();
    assert!(text == "name,memo,標\n".to_owned() + &"欧阳 ,A显,Ｂ显\n       ,C,\n\n".repeat(3000), "{text:.60}");

    sandbox.write("t.log", "{\"memo\":[\"Ａ顯\"],\"Name\":\"\",\"b\":\"Ａ顯\"}\nＡ顯\n");
    let expected = "{\"memo\":[\"A显\"],\"Name\":\"       \",\"b\":\"Ａ显\"}\nＡ显\n";
    assert_eq!(sandbox.run("hanpipe run p.toml t.log").text(), expected);
}

#[test]
fn the_fields_of_a_stage_are_checked() {
    let sandbox = Sandbox::new();
    let check = |toml: &str| sandbox.write("p.toml", toml).run("hanpipe check p.toml");
    check("stage = [{ type = 'encode', fields = [1] }]").ends(2, &["only a text stage"]);
    check("stage = [{ type = 'case', fields = [0] }]").ends(2, &["a column number from 1"]);
    check("input.format = 'lines'\nstage = [{ type = 'case', fields = [1] }]").ends(2, &["no `fields`"]);
    sandbox.write("p.toml", "stage = [{ type = 'case', fields = ['titel'] }]").write("t.csv", "id,title\n");
    sandbox.run("hanpipe run p.toml t.csv").ends(1, &["no column `titel`"]);
}

#[test]
fn a_stage_can_learn_which_field_it_is_given() {
    use hanpipe::{Context, FieldInfo, Hint, Outcome, Pipeline, PipelineSource, Registry, Reject, Stage};

    #[derive(serde::Deserialize)]
    struct Label {}

    impl Stage for Label {
        fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
            *out = format!("line:{text}");
            Ok(Outcome::Changed)
        }

        fn needs_field(&self) -> bool {
            true
        }

        fn apply_to_field(
            &self,
            field: &FieldInfo,
            text: &str,
            out: &mut String,
            _: &mut Context,
        ) -> Result<Outcome, Reject> {
            *out = format!("{}:{}:{text}", field.column.unwrap_or(0), field.name.as_deref().unwrap_or("?"));
            Ok(Outcome::Changed)
        }

        fn hint(&self, _: char) -> Hint {
            Hint::Alone
        }
    }

    let pipeline = |input: &str| -> Pipeline {
        let mut registry = Registry::default();
        registry.add::<Label>("label", "Names the field.");
        PipelineSource::new(&format!("input = {{ {input} }}\nstage = [{{ type = 'label' }}]")).build(&registry).unwrap()
    };
    let cases = [
        ("format = 'csv'", "", "ab,好\n", "1:?:ab,2:?:好\n"),
        ("format = 'csv', fields = ['memo']", "id, Memo\n", "ab,好\n", "ab,2:Memo:好\n"),
        ("", "", "{\"a\":{\"b\":[\"xy\"]}}\nxy\n", "{\"a\":{\"b\":[\"0:a.b:xy\"]}}\nline:xy\n"),
        ("format = 'json'", "", "{\"a\":\n\"xy\"}\n", "{\"a\":\n\"0:a:xy\"}\n"),
    ];
    for (input, header, record, expected) in cases {
        // So many records are worth a kernel.
        let mut output = Vec::new();
        pipeline(input).stream((header.to_owned() + &record.repeat(9000)).as_bytes(), &mut output).unwrap();
        let output = String::from_utf8(output).unwrap();
        assert!(output == header.to_owned() + &expected.repeat(9000), "{output:.60}");
    }
    assert_eq!(pipeline("").process(r#"{"a":"xy"}"#).unwrap(), r#"{"a":"0:a:xy"}"#);
}
