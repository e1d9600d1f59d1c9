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
    let mut input = Vec::new();
    let mut expected = String::new();
    for number in 0..24 {
        for (language, labels) in LANGUAGES {
            let line = format!("{}\n", sentences(language)[number]);
            let label = if language == "ru" { labels[0] } else { labels[number % 2] };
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
    let mut input = Vec::new();
    let mut expected = String::new();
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

#[test]
fn valid_utf8_is_believed() {
    for line in ["total ¥37\n", "took 5 μs\n", "10Ω\n", "/ʃɪp/\n"] {
        for count in [1, 100_000] {
            let text = line.repeat(count);
            assert!(convert(&text) == text, "{line}");
        }
    }
    // A BOM holds beyond the first block, even for text that nobody would write.
    let text = "plain line\n".repeat(50_000) + "tag=ͼƬ\n";
    assert!(convert(format!("\u{feff}{text}")) == text);
    assert_eq!(convert("tag=ͼƬ\n"), "tag=图片\n");
}

#[test]
fn repeats_do_not_outweigh_the_other_lines() {
    let text = "total ¥37\n".repeat(30_000);
    let input = [encoded("gbk", "用户登录成功，订单已经提交\n"), text.clone().into()].concat();
    assert!(convert([sentences("zh-Hans")[0].as_bytes(), b"\n", &input].concat()).ends_with(&text));
}

#[test]
fn single_byte_pages_are_told_apart() {
    for (label, text) in [
        ("windows-1252", "No se puede enviar la señal\nEl tamaño no es válido\n"),
        ("windows-1252", "1,probe,25°C,ok\n"),
        ("windows-1252", "order 7 total £505\n"),
        ("windows-1250", "Nie można wysłać sygnału\n"),
        ("iso-8859-7", "Άγνωστο σφάλμα\nΤο αρχείο δεν υπάρχει\n"),
        ("cp437", "╔══════╗\r\n║ Disk ║\r\n╚══════╝\r\n"),
        ("cp850", "Größe der Einträge wird geprüft.\r\n"),
        ("macintosh", "Renée,Montréal\rJürgen,Köln\r"),
    ] {
        let mut bytes = Vec::new();
        label.parse::<hanpipe::Encoding>().unwrap().encode_held(text, &mut bytes);
        assert_eq!(convert(bytes), text, "{label}");
    }
}

#[test]
fn junk_at_the_start_spoils_no_line_after_it() {
    let junk: Vec<u8> =
        (1..=1024_u32).map(|number| (number.wrapping_mul(number).wrapping_mul(2_654_435_761) >> 19) as u8).collect();
    let text = sentences("zh-Hans").join("\n");
    assert!(convert([junk, b"\n".into(), encoded("gbk", &text)].concat()).ends_with(&text));
}

#[test]
fn utf16_may_start_and_end_anywhere() {
    for (lines_before, wide_lines) in [(1, 1), (9000, 3), (3, 9000), (9000, 20_000)] {
        for form in ["utf-16le", "utf-16be"] {
            let narrow = "09:00 部署开始 step one\r\n".repeat(lines_before);
            let wide = "09:02 上传完成\r\n".repeat(wide_lines);
            let stretches = [encoded("gbk", &narrow), encoded(form, &wide)].concat();
            let sandbox = Sandbox::new();
            sandbox.write("in", [&stretches[..], &stretches, b"done\n"].concat());
            let expected = format!("{narrow}{wide}{narrow}{wide}done\n");
            assert!(sandbox.run("hanpipe convert in").text() == expected, "{form} {lines_before} {wide_lines}");
            let report: serde_json::Value =
                serde_json::from_str(&sandbox.run("hanpipe detect --json in").text()).unwrap();
            assert_eq!(report["inputs"][0]["encodings"][form]["lines"], 2 * wide_lines);
        }
    }
}

#[test]
fn a_character_that_is_split_over_lines_is_damage() {
    let input = ["P status: 已完".as_bytes(), b"\xe6\nF \x88\x90\n"].concat();
    assert_eq!(convert(input), "P status: 已完\\xe6\nF \\x88\\x90\n");
}

#[test]
fn a_half_character_does_not_swallow_a_delimiter() {
    let input =
        [encoded("gbk", "1|西湖区|31\n2|南京市玄武"), vec![0xC7], encoded("gbk", "|21\n3|姑苏区|億\n")].concat();
    for from in ["", "-f gbk"] {
        let output = Sandbox::new().write("in.csv", &input).run(&format!("hanpipe convert {from} in.csv")).text();
        assert_eq!(output, "1|西湖区|31\n2|南京市玄武\\xc7|21\n3|姑苏区|億\n");
    }
    // A row may also just be short.
    let text = "1|台北|31\n2|明天開會討論\n3|台南|70\n";
    assert_eq!(Sandbox::new().write("in.csv", encoded("big5", text)).run("hanpipe convert in.csv").text(), text);
}

#[test]
fn a_hole_is_not_a_record_past_the_limit() {
    let hole = "\0".repeat(3_000_000);
    let text = format!("{hole}日志轮转以后的第一行\nnext\n{hole}最后一行\n");
    let sandbox = Sandbox::new();
    sandbox.write("in", encoded("gbk", &text)).write("p.toml", "input.max_record = 600000");
    assert!(sandbox.run("hanpipe run p.toml in --report report.json").text() == text);
    let report: serde_json::Value = serde_json::from_str(&sandbox.run("cat report.json").text()).unwrap();
    assert_eq!(report["inputs"][0]["records"], 3);
}

#[test]
fn a_line_of_a_code_page_that_is_valid_utf8_keeps_its_encoding() {
    let text = "1,Не удалось подключиться к базе данных\n2,уже совсем\n3,Заказ отправлен\n";
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.write("in", encoded("ibm866", text)).run("hanpipe run to-utf8 in").text(), text);
}

#[test]
fn two_short_lines_may_have_two_encodings() {
    let sandbox = Sandbox::new();
    sandbox.write("in", [encoded("gbk", "用户登录\n"), encoded("big5", "訂單出貨\n")].concat());
    assert_eq!(sandbox.run("hanpipe run to-utf8 in").text(), "用户登录\n訂單出貨\n");
}
