//! The six promises in the README.

use super::random::{self, chain, clean_text, toml};
use super::{FAST, RECORD_PATH, Way, config};
use crate::record::BLOCK;
use crate::{Context, Job, Outcome, Pipeline, Reject, Stage};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use std::fs;

const FROM_UTF8: &str = "from = 'utf-8',";

/// Turns output back into the bytes that it came from in `codec`, `\xhh` included.
fn undo(output: &str, codec: &'static encoding_rs::Encoding) -> Vec<u8> {
    let mut parts = output.split(r"\x");
    let mut bytes = codec.encode(parts.next().unwrap()).0.into_owned();
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend_from_slice(&codec.encode(&part[2..]).0);
    }
    bytes
}

fn csv_widths(bytes: &[u8]) -> Vec<usize> {
    let rows = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(bytes).into_byte_records();
    rows.map(|row| row.unwrap().len()).collect()
}

/// The value with each string emptied.
pub fn skeleton(value: serde_json::Value) -> serde_json::Value {
    match value {
        serde_json::Value::String(_) => "".into(),
        serde_json::Value::Array(items) => items.into_iter().map(skeleton).collect(),
        serde_json::Value::Object(members) => members.into_iter().map(|(key, value)| (key, skeleton(value))).collect(),
        other => other,
    }
}

proptest! {
    #![proptest_config(config(200))]

    // These are the encodings in which each character has one code, so that the input can be made again.
    #[test]
    fn no_byte_is_lost(
        codec in select(vec![encoding_rs::UTF_8, encoding_rs::EUC_KR, encoding_rs::WINDOWS_1253]),
        parts in vec((clean_text(), vec(prop_oneof![Just(b'\n'), 0x80..=0xEC_u8], 0..4)), 0..10),
    ) {
        let input: Vec<u8> = parts.into_iter().flat_map(|(text, bytes)| [random::encode(codec.name(), &text), bytes].concat()).collect();
        let (output, report) = FAST.run(&toml("", &format!("from = '{}',", codec.name()), &[], ""), &input);
        let output = String::from_utf8(output).unwrap();
        prop_assert_eq!(report.invalid_bytes.count, output.matches(r"\x").count() as u64);
        prop_assert_eq!(undo(&output, codec), input);
    }

    #[test]
    fn no_character_is_lost(text in random::text(), to in select(&["gbk", "big5", "shift_jis", "ascii"][..])) {
        let lines = "format = 'lines'";
        let text = text.replace(['\u{85}', '\u{2028}', '\u{10ff41}'], "");
        let (encoded, report) = FAST.run(&toml(lines, FROM_UTF8, &["'entity-escape'"], &format!("to = '{to}',")), text.as_bytes());
        let back = toml(lines, &format!("from = '{to}',"), &["'entity-decode', named = false"], "");
        prop_assert_eq!(report.damaged_records.count, 0);
        prop_assert_eq!(String::from_utf8(FAST.run(&back, &encoded).0).unwrap(), text);
    }

    #[test]
    fn good_text_is_left_alone(
        lines in vec((prop_oneof![clean_text(), random::csv_row(clean_text()), random::json_object(clean_text())], select(&["\n", "\r\n", "\r", ""][..])), 0..20),
        format in select(&["auto", "lines", "csv", "tsv", "jsonl"][..]),
        idle in vec(select(&["'repair'", "'url-decode'", "'unescape'", "'entity-decode'", "'entity-escape'", "'strip'", "'unicode'"][..]), 0..4),
    ) {
        let input: String = lines.into_iter().map(|(line, end)| line + end).collect();
        let (output, _) = FAST.run(&toml(&format!("format = '{format}'"), "", &idle, ""), input.as_bytes());
        prop_assert_eq!(String::from_utf8(output).unwrap(), input);
    }

    #[test]
    fn damage_stays_in_its_record(
        label in select(&["utf-8", "gb18030", "big5", "shift_jis", "euc-jp"][..]),
        [before, after] in [random::text(), random::text()],
        junk in vec(11..=0xFF_u8, 1..40),
        chain in chain(),
    ) {
        let toml = toml("", &format!("from = '{label}',"), &chain, "");
        let around = |middle: &[u8]| {
            let input = [&random::encode(label, &before), middle, &random::encode(label, &after), b""].join(&b'\n');
            let output = String::from_utf8(FAST.run(&toml, &input).0).unwrap();
            output.split('\n').enumerate().filter(|line| line.0 != 1).map(|line| line.1.to_owned()).collect::<Vec<_>>()
        };
        prop_assert_eq!(around(&junk), around(b"fine"));
    }

    #[test]
    fn lines_keep_their_count(input in random::mixed_lines(), chain in chain()) {
        // In UTF-16, which NULs may suggest, the byte 0A is not always a line feed.
        prop_assume!(hanpipe_charset::utf16_32::recognise(&input).is_none());
        let feeds = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
        prop_assert_eq!(feeds(&FAST.run(&toml("", "", &chain, ""), &input).0), feeds(&input));
    }

    #[test]
    fn csv_keeps_its_columns(rows in vec(random::csv_row(random::text()), 1..10), chain in chain()) {
        let (output, _) = FAST.run(&toml("format = 'csv', delimiter = ','", FROM_UTF8, &chain, ""), rows.join("\r\n").as_bytes());
        prop_assert_eq!(csv_widths(&output), vec![3; rows.len()]);
    }

    #[test]
    fn json_keeps_its_syntax_and_keys(object in random::json_object(random::text()), chain in chain()) {
        let (output, _) = FAST.run(&toml("", FROM_UTF8, &chain, ""), object.as_bytes());
        prop_assert_eq!(skeleton(serde_json::from_slice(&output).unwrap()), skeleton(serde_json::from_str(&object).unwrap()));
    }

    #[test]
    fn an_output_is_whole_or_absent((toml, input) in random::job(), existed: bool) {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("in");
        let target = folder.path().join("out");
        fs::write(&source, &input).unwrap();
        if existed {
            fs::write(&target, "earlier").unwrap();
        }
        let job = Job { inputs: vec![source.clone()], output: Some(target.clone()), ..Job::default() };
        let expected = match Pipeline::from_toml(&toml).unwrap().run(&job) {
            Ok(_) => Some(RECORD_PATH.run(&toml, &input).0),
            Err(_) => existed.then(|| b"earlier".into()),
        };
        prop_assert_eq!(fs::read_dir(&folder).unwrap().count(), 1 + usize::from(expected.is_some()));
        prop_assert_eq!(fs::read(&target).ok(), expected);
        prop_assert_eq!(fs::read(&source).unwrap(), input);
    }
}

proptest! {
    #![proptest_config(config(16))]

    // The input spans several blocks, and its halves differ, so that evidence crosses between workers.
    #[test]
    fn threads_and_read_sizes_change_nothing(
        (toml, first) in random::job(),
        second in random::mixed_lines(),
        threads in 2..6_usize,
        read_size in prop_oneof![1..20_usize, 20..BLOCK * 2],
    ) {
        let input = [first, second].map(|half| half.repeat(2 * BLOCK / half.len().max(1))).concat();
        let pipeline = Pipeline::from_toml(&toml).unwrap();
        let way = Way { is_eager: false, threads, read_size, ..FAST };
        prop_assert!(way.outcome(&pipeline, &input) == RECORD_PATH.outcome(&pipeline, &input));
    }
}

#[test]
fn a_real_character_is_not_taken_for_a_byte_that_a_stage_gives_up_on() {
    struct GivesUp;

    impl Stage for GivesUp {
        fn apply(&self, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
            out.extend(text.chars().map(|ch| if ch == '?' { cx.carry_raw_byte(0xB6) } else { ch }));
            Ok(Outcome::Changed)
        }
    }

    let pipeline = Pipeline::builder().stage(GivesUp).build().unwrap();
    assert_eq!(pipeline.process("\u{10ff41}?").unwrap(), "\u{10ff41}\\xb6");
    let mut output = Vec::new();
    pipeline.stream("好\u{10ff41}?\n".as_bytes(), &mut output).unwrap();
    assert_eq!(output, "好\u{10ff41}\\xb6\n".as_bytes());
}
