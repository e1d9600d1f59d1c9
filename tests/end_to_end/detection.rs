//! Detection over whole files, made from the sample text.

use crate::sandbox::{Sandbox, encoded, in_project};

const LANGUAGES: [(&str, &[&str]); 6] = [
    ("zh-Hans", &["gbk", "utf-8", "utf-16le"]),
    ("zh-Hant", &["big5", "gbk", "utf-16be"]),
    ("ja", &["shift_jis", "euc-jp", "iso-2022-jp"]),
    ("ko", &["euc-kr", "utf-8"]),
    ("ru", &["windows-1251", "koi8-r", "ibm866"]),
    ("western", &["windows-1252", "utf-8"]),
];

fn sentences(language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(in_project(&format!("benches/text/{language}/sample.txt"))).unwrap();
    text.lines().map(Into::into).collect()
}

fn convert(input: impl AsRef<[u8]>) -> String {
    Sandbox::new().write("in", input).run("hanpipe convert in").text()
}

#[test]
fn a_file_in_one_encoding_comes_out_wholly_right() {
    let shapes: [fn(&str, char) -> String; 4] = [
        |line, _| format!("{line}\n"),
        |line, first| format!("<li><a href=\"/p/1\">{first}</a> {line}</li>\n"),
        |line, _| format!("17,{line:.4},0.25\r\n"),
        |line, first| format!("{first}\n°\n{line}\n"),
    ];
    for (language, labels) in LANGUAGES {
        for (label, shape) in labels.iter().flat_map(|label| shapes.map(|shape| (label, shape))) {
            let text: String =
                sentences(language).iter().map(|line| shape(line, line.chars().next().unwrap())).collect();
            assert_eq!(convert(encoded(label, &text)), text, "{label}");
        }
    }
}

#[test]
fn the_encoding_may_change_on_every_line() {
    let (mut input, mut expected) = (Vec::new(), String::new());
    for number in 0..24 {
        for (language, labels) in LANGUAGES {
            let line = format!("{}\n", sentences(language)[number]);
            let label = Some(labels[number % 2]).filter(|_| language != "ru").unwrap_or(labels[0]);
            input.extend(encoded(label, &line));
            expected += &line;
        }
    }
    assert_eq!(convert(input), expected);
}

#[test]
fn the_first_foreign_byte_may_come_late() {
    let text = "plain line\n".repeat(100_000) + "訂單已經出貨\n";
    assert!(convert(encoded("big5", &text)) == text);
}

#[test]
fn a_line_may_mix_encodings() {
    assert_eq!(
        convert([encoded("utf-8", "GET /文档/测试报告?q="), encoded("gbk", "天气预报 200")].concat()),
        "GET /文档/测试报告?q=天气预报 200"
    );
}

#[test]
fn a_long_line_keeps_its_few_runs_in_other_encodings() {
    let (mut input, mut expected) = (Vec::new(), String::new());
    for (number, sentence) in sentences("zh-Hans").iter().cycle().take(600).enumerate() {
        let (label, field) = match number % 100 {
            40 => ("big5", "訂單已經出貨，請在三天內到門市領取"),
            70 => ("utf-8", "東京"),
            _ if number % 3 == 0 => ("gbk", "北京"),
            _ => ("gbk", sentence.as_str()),
        };
        let field = format!("field{number}={field} ; ");
        input.extend(encoded(label, &field));
        expected += &field;
    }
    assert!(convert(input) == expected);
}

#[test]
fn text_after_a_half_character_is_realigned() {
    let mut line = encoded("gbk", "连接数据库时超时，系统将在十秒后重试。");
    line.remove(9);
    assert_eq!(convert(line), r"连接数据\xbf时超时，系统将在十秒后重试。");
}

#[test]
fn a_line_that_has_lost_its_first_byte_keeps_its_encoding() {
    for (language, label) in [("zh-Hans", "gbk"), ("zh-Hant", "big5")] {
        let lines = sentences(language);
        let cut = lines.iter().flat_map(|line| encoded(label, &format!("{line}\n")).split_off(1));
        let output = convert([encoded(label, &format!("{}\n", lines[0])), cut.collect()].concat());
        for (line, read) in lines.iter().zip(output.lines().skip(1)) {
            // A Big5 line may still decode, and then is never realigned; it falls into step by itself.
            assert!(read.ends_with(&line[if label == "gbk" { 3 } else { line.len() - 9 }..]), "{read}");
        }
    }
}

#[test]
fn nul_padding_is_not_utf16_and_cesu8_pairs_are_joined() {
    let padded = format!("{}用户登录成功\n", "\0".repeat(500));
    assert_eq!(convert(encoded("gbk", &padded)), padded);
    assert_eq!(convert(b"ok \xed\xa0\xbd\xed\xb8\x80\n"), "ok 😀\n");
}
