//! Random inputs and pipelines. They are made of parts that stages act on, since uniform bytes would reach none.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "用户登录成功", "头发很干", "以后", "订单", "訂單已經出貨", "乾隆", "乾", "隆", "軟體", "著", "名著", "功蓋許", "東", "倲", "喺",
    "ファイルを表示", "ｶﾞｲﾄﾞ", "ﾞ", "時間", "の", "파일을 저장", "한", "ошибка", "Renée", "e", "\u{301}", "İ", "Σ", "ß", "ﬁ", "㈱", "ﷺ",
    "ＧＰＵ", "，", "＂", "＼", "＝", "｛", "－１", "　", "。", "《", "「", "…", "€", "¥", "★", "😀", "𠮷", "👩\u{200d}💻", "\u{200b}",
    "娴嬭瘯鎶ュ憡", "²ÆÎñÈí¼þ", "Ã©", "锟斤拷", "\u{85}", "%E8%8C%B6", "%D6%D0%B9%FA", "%", "%0A", "%u4E2D", r"\xE9\x9B\xA8", r"\u4e2d",
    "&#54620;", "&amp;", "&", "#", "&#x", "&#44;", "&quot;", "\x1b[31m", "\x07", " ", ",", ";", "|", "\"", "\\", "\t", "{", "=", "a", "B", "7",
    "\0", "\x01", "\x02", "\x1b$", "\x1b$B", "-", "＠", "；", "｜", "\u{2028}", "·", "\u{10ff41}",
    "2026-03-01 08:15:42 INFO request completed status=200 path=/api/v1/orders took=17ms",
];

/// The encodings of lines, by their labels.
const ENCODINGS: &[&str] = &["utf-8", "gb18030", "big5", "shift_jis", "euc-jp", "euc-kr", "windows-1251"];

/// Stages that never refuse a record.
pub const STAGES: &[&str] = &[
    "'halfwidth'",
    "'halfwidth', fold = ['alnum', 'symbols', 'punctuation', 'brackets', 'kana']",
    "'simplify'",
    "'simplify', profile = 'tw2sp'",
    "'simplify', phrases = false, japanese = 'convert'",
    "'simplify', entries = { B = '乙', aB = '丙' }",
    "'simplify', profile = 'key', converted = 'convert'",
    "'traditionalize', converted = 'convert'",
    "'simplify', entries = { '·' = '', a = '乾', '隆東' = '著' }",
    "'traditionalize', entries = { '·' = '', '7' = '头', '发很' = '' }",
    "'traditionalize', profile = 's2tw'",
    "'traditionalize', profile = 's2twp'",
    "'entity-escape'",
    "'entity-escape', charset = 'ascii', style = 'named'",
    "'entity-decode'",
    "'repair'",
    "'repair', destroyed = 'mark'",
    "'url-decode', rounds = 2",
    "'url-decode', ascii = 'decode', plus = true",
    "'unescape', ascii = 'decode'",
    "'unicode', form = 'nfc'",
    "'unicode', form = 'nfkc'",
    "'unicode', form = 'nfd'",
    "'case'",
    "'case', to = 'upper'",
    "'strip', remove = ['ansi', 'controls', 'zero-width']",
    "'truncate', bytes = 20",
    "'truncate', bytes = 9, pad = true",
    "'allow', classes = ['han', 'ascii'], otherwise = 'drop'",
    r#"'map', entries = { a = '', B = "\n", "7" = '一二三四五六七', "乾隆" = '",', "の" = '乾' }"#,
    "'map', entries = { aB = '東', '東a' = '=' }",
    "'replace', pattern = '[0-9]+', with = '#'",
    "'replace', pattern = '^a|東$', with = ''",
];

pub fn text() -> impl Strategy<Value = String> {
    vec(select(WORDS), 0..12).prop_map(|words| words.concat())
}

/// Text that is neither broken nor looks it, with no line end.
pub fn clean_text() -> impl Strategy<Value = String> {
    vec(select(&WORDS[..21]), 0..8).prop_map(|words| words.join(" "))
}

pub fn json_object(string: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    vec(string, 3).prop_map(|texts| serde_json::json!({ &texts[0]: texts[1], "~": [1.5, null, texts[2]] }).to_string())
}

/// A CSV row of three cells.
pub fn csv_row(cell: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let write = |(text, style): (String, u8)| match style {
        0 => format!("\"{}\nmore\"", text.replace('"', "\"\"")),
        _ if style == 1 || text.contains([',', '"']) => format!("\"{}\"", text.replace('"', "\"\"")),
        _ => text,
    };
    vec((cell, 0..6_u8).prop_map(write), 3).prop_map(|cells| cells.join(","))
}

/// Leaves out what the encoding lacks.
pub fn encode(label: &str, text: &str) -> Vec<u8> {
    let encoding: crate::Encoding = label.parse().unwrap();
    let mut bytes = Vec::new();
    text.chars().for_each(|ch| _ = encoding.encode_held(ch.encode_utf8(&mut [0; 4]), &mut bytes));
    bytes
}

/// Lines of any shape in `encodings`, some with a byte missing or added, and some of random bytes.
pub fn dirty_lines(encodings: &'static [&'static str]) -> impl Strategy<Value = Vec<u8>> {
    let shape = prop_oneof![4 => text(), 1 => json_object(text()), 2 => csv_row(text())];
    let line =
        (shape, select(encodings), 0..12_u8, any::<usize>(), any::<u8>()).prop_map(|(text, label, harm, at, byte)| {
            let mut bytes = encode(label, &text);
            match harm {
                0 if !bytes.is_empty() => _ = bytes.remove(at % bytes.len()),
                1 => bytes.insert(at % (bytes.len() + 1), byte),
                2 => bytes = [encode(label, "\u{feff}"), bytes, encode(label, "\u{fffd}")].concat(),
                _ => {}
            }
            bytes
        });
    let line_end = select(&["\n", "\n", "\n", "\r\n", "\r", ""][..]);
    let lines = vec((prop_oneof![12 => line, 1 => vec(any::<u8>(), 0..30)], line_end), 0..40);
    lines.prop_map(|lines| lines.into_iter().flat_map(|(line, end)| [line, end.into()].concat()).collect())
}

pub fn mixed_lines() -> impl Strategy<Value = Vec<u8>> {
    dirty_lines(ENCODINGS)
}

pub fn chain() -> impl Strategy<Value = Vec<&'static str>> {
    vec(select(STAGES), 0..5)
}

const REJECTING_STAGES: &[&str] = &[
    "'allow', classes = ['han', 'ascii'], otherwise = 'reject'",
    "'allow', classes = ['han', 'ascii'], otherwise = 'fail'",
    "'repair', destroyed = 'reject'",
];

/// Also with stages that refuse records, and with more than a kernel can tell apart.
fn any_chain() -> impl Strategy<Value = Vec<&'static str>> {
    let stage = || prop_oneof![12 => select(STAGES), 1 => select(REJECTING_STAGES)];
    let simple_stage = prop_oneof![6 => select(TABLE_STAGES), 1 => stage()];
    prop_oneof![6 => vec(stage(), 0..5), 1 => vec(simple_stage, 7..14)]
}

/// A pipeline file, from the inside of each of its tables.
pub fn toml(input: &str, decode: &str, chain: &[&str], encode: &str) -> String {
    let chain: String = chain.iter().map(|stage| format!("{{ type = {stage} }}, ")).collect();
    format!("input = {{ {input} }}\nstage = [{{ {decode} type = 'decode' }}, {chain}{{ {encode} type = 'encode' }}]")
}

/// Stages that map one character at a time, as far as these texts go.
const TABLE_STAGES: &[&str] = &[
    "'halfwidth'",
    "'simplify'",
    "'entity-escape'",
    "'strip', remove = ['controls', 'zero-width']",
    "'unicode', form = 'nfkc'",
    "'case'",
    r#"'map', entries = { "\n訂" = 'x' }"#,
    r#"'map', entries = { "\t" = 'x', "訂" = '', "東" = ' -', "乾" = '1,2;3|4' }"#,
];

/// A pipeline for CSV or JSON that kernels can do, and undamaged records of short texts, to which most of it applies.
pub fn structured_job() -> impl Strategy<Value = (String, Vec<u8>)> {
    #[rustfmt::skip]
    const PARTS: &[&str] = &[
        "訂單", "東", "乾", "功", "한", "a", "B", "5", "-", "-5", "=", " ", "\t", "，", "；", "｜", "＝", "－", "５", "　", "＂", "＼", "\u{200b}",
        ",", ";", "|", "\"", "\"\"", "\\", "\x01", "\u{85}", "\n", "\r",
    ];
    const ESCAPES: &[&str] = &[r"\n", r"\n", r"\t", r#"\""#, r#"\":"#, r"\\", r"\/", r"\u8a02"];
    let text = || {
        vec(prop_oneof![3 => select(&PARTS[..23]), 1 => select(PARTS), 1 => select(ESCAPES)], 0..3)
            .prop_map(|parts| parts.concat())
    };
    let formats = select(
        &[("csv", ","), ("csv", ";"), ("csv", "|"), ("tsv", "\t"), ("jsonl", ""), ("auto", ""), ("json", "")][..],
    );
    let records = vec((vec((text(), 0..4_u8), 3), select(&["\n", "\n", "\r\n"][..])), 0..30);
    let labels = || select(&["utf-8", "gbk", "gb18030", "big5"][..]);
    (formats, records, vec(select(TABLE_STAGES), 0..4), labels(), labels(), newline(), 0..6_u8).prop_map(
        |((format, delimiter), records, mut chain, from, to, newline, selection)| {
            let write = |(cells, end): (Vec<(String, u8)>, &str)| {
                let quoted =
                    |(text, style): &(String, u8)| if *style == 0 { format!("\"{text}\"") } else { text.clone() };
                let key = if cells[0].1 == 0 { &cells[0].0 } else { "key" };
                match delimiter {
                    "" if format == "json" && cells[1].1 < 2 => {
                        format!(r#"{{"{key}"{end}: "{}",{end}"n": ["{}"{end}]}}{end}"#, cells[1].0, cells[2].0)
                    }
                    "" => format!(r#"{{"{key}": "{}", "n": [true, "{}"]}}{end}"#, cells[1].0, cells[2].0),
                    _ => cells.iter().map(quoted).collect::<Vec<_>>().join(delimiter) + end,
                }
            };
            let delimiter_key = if format == "csv" { format!(", delimiter = '{delimiter}'") } else { String::new() };
            let mut input = format!("format = '{format}'{delimiter_key}");
            match selection {
                0 if !delimiter.is_empty() => input += ", fields = [1, 3]",
                1 if !delimiter.is_empty() => chain.push("'halfwidth', fields = [2]"),
                _ => {}
            }
            let encode_keys = format!("to = '{to}', unmappable = 'replace', newline = '{newline}',");
            (
                toml(&input, &format!("from = '{from}',"), &chain, &encode_keys),
                encode(from, &records.into_iter().map(write).collect::<String>()),
            )
        },
    )
}

fn newline() -> impl Strategy<Value = &'static str> {
    select(&["keep", "keep", "keep", "lf", "crlf"][..])
}

/// Any stages, and undamaged plain lines that span several of a kernel's batches.
pub fn lines_job() -> impl Strategy<Value = (String, Vec<u8>)> {
    let lines = vec((prop_oneof![4 => clean_text(), 1 => text()], select(&["\n", "\n", "\r\n"][..])), 0..150);
    let labels = || select(&["utf-8", "utf-8", "gb18030", "gbk", "big5", "euc-jp"][..]);
    (lines, any_chain(), labels(), labels(), newline()).prop_map(|(lines, chain, from, to, newline)| {
        let encode_keys = format!("to = '{to}', unmappable = 'replace', newline = '{newline}',");
        let text: String = lines.into_iter().map(|(line, end)| line + end).collect();
        (toml("", &format!("from = '{from}',"), &chain, &encode_keys), encode(from, &text))
    })
}

/// Dirty lines in UTF-16 with a BOM. What is not text becomes a lone surrogate.
fn dirty_utf16() -> impl Strategy<Value = Vec<u8>> {
    (dirty_lines(&["utf-8"]), any::<bool>()).prop_map(|(bytes, is_big_endian)| {
        let text = format!("\u{feff}{}", String::from_utf8_lossy(&bytes));
        let units = text.encode_utf16().map(|unit| if unit == 0xFFFD { 0xD800 } else { unit });
        units.flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect()
    })
}

/// The `from` key of `decode`, if any, and a dirty input to go with it.
fn source() -> impl Strategy<Value = (String, Vec<u8>)> {
    let named = (0..ENCODINGS.len()).prop_flat_map(|index| {
        (Just(format!("from = '{}',", ENCODINGS[index])), dirty_lines(&ENCODINGS[index..=index]))
    });
    let wide = (select(&["", "from = 'utf-16',"][..]).prop_map(String::from), dirty_utf16());
    prop_oneof![7 => named, 3 => (Just(String::new()), mixed_lines()), 1 => wide]
}

/// Any pipeline, and a dirty input in the encoding that it expects.
pub fn job() -> impl Strategy<Value = (String, Vec<u8>)> {
    const INPUTS: &[&str] = &[
        "",
        "",
        "",
        "max_record = 300",
        "max_record = 3000",
        "format = 'lines'",
        "format = 'csv'",
        "format = 'tsv'",
        "format = 'jsonl'",
        "format = 'csv', fields = [2]",
        "fields = ['~']",
    ];
    let invalid = select(&["escape", "escape", "escape", "replace", "drop", "reject"][..]);
    let to = select(&["utf-8", "utf-8", "gbk", "gbk", "gb18030", "big5", "shift_jis", "utf-16", "iso-2022-jp"][..]);
    let unmappable = select(&["replace", "replace", "drop", "fail", "reject"][..]);
    (source(), select(INPUTS), invalid, any_chain(), to, unmappable, newline()).prop_map(
        |((from, bytes), input, invalid, chain, to, unmappable, newline)| {
            let decode = format!("{from} invalid = '{invalid}',");
            let encode = format!("to = '{to}', unmappable = '{unmappable}', newline = '{newline}',");
            (toml(input, &decode, &chain, &encode), bytes)
        },
    )
}
