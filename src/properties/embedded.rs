//! Values, columns, readers and splits give what a run gives, whatever the threads.

use super::random::toml;
use crate::column::{Cell, Conversion, Results};
use crate::record::BLOCK;
use crate::{Control, Error, InputReport, Pipeline, Processor};
use std::io::{self, Cursor, Read, Write};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

const MOJIBAKE: [&str; 2] = ["鏂囨。宸茬粡涓婁紶", "鐢ㄦ埛鐧诲綍鎴愬姛"];
/// On its own, this could be meant as it is.
const DOUBTFUL: &str = "Jos茅";
const CLEAN: &str = "用户登录成功 user=alice";

#[derive(Debug, Default, PartialEq)]
struct Rows(Vec<Option<String>>);

impl Results for Rows {
    fn with_capacity(_: usize, rows: usize) -> Self {
        Self(Vec::with_capacity(rows))
    }

    fn push(&mut self, cell: Cell) {
        self.0.push(match cell {
            Cell::Null => None,
            Cell::Text(text) => Some(text.into()),
            Cell::Bytes(bytes) => Some(bytes.escape_ascii().to_string()),
        });
    }

    fn append(&mut self, later: Self) {
        self.0.extend(later.0);
    }
}

fn column(processor: &mut Processor, values: &[&str], threads: usize) -> Result<Vec<String>, Error> {
    let rows = values.iter().map(|value| Some(value.as_bytes()));
    let results: Rows = processor.column(rows, Conversion::TextToText, threads, &Control::default())?;
    Ok(results.0.into_iter().flatten().collect())
}

fn json(report: &InputReport) -> serde_json::Value {
    serde_json::to_value(report).unwrap()
}

fn gbk(text: &str) -> Vec<u8> {
    encoding_rs::GBK.encode(text).0.into()
}

#[test]
fn single_values_are_evidence_for_later_ones() {
    let pipeline = Pipeline::preset("repair").unwrap();
    assert_eq!(pipeline.processor().text(DOUBTFUL).unwrap(), DOUBTFUL);
    let mut processor = pipeline.processor();
    for value in MOJIBAKE.repeat(3) {
        processor.text(value).unwrap();
    }
    assert_eq!(processor.text(DOUBTFUL).unwrap(), "José");
    assert_eq!(processor.report().repairs[0].records.count, 7);

    // As in a file, what is more than a block ago no longer counts.
    for _ in 0..2 * BLOCK / CLEAN.len() {
        processor.text(CLEAN).unwrap();
    }
    assert_eq!(processor.text(DOUBTFUL).unwrap(), DOUBTFUL);
}

#[test]
fn a_batch_is_evidence_for_itself_and_for_the_next() {
    let pipeline = Pipeline::preset("repair").unwrap();
    let mut processor = pipeline.processor();
    column(&mut processor, &vec![CLEAN; BLOCK / CLEAN.len()], 1).unwrap();
    let batch = [&[DOUBTFUL][..], &MOJIBAKE.repeat(1000)].concat();
    assert_eq!(column(&mut processor, &batch, 1).unwrap()[0], "José");
    assert_eq!(column(&mut processor, &[DOUBTFUL], 1).unwrap(), ["José"]);
}

#[test]
fn a_column_does_not_depend_on_the_threads() {
    let clean = vec![CLEAN; 20_000];
    let values = [&clean[..], &[DOUBTFUL], &clean, &MOJIBAKE.repeat(3000), &[DOUBTFUL]].concat().repeat(2);
    let pipeline = Pipeline::preset("repair").unwrap();
    let run = |threads| {
        let mut processor = pipeline.processor();
        let results = column(&mut processor, &values, threads).unwrap();
        (results, json(&processor.report()), processor.text(DOUBTFUL).unwrap().to_owned())
    };
    let alone = run(1);
    let doubtful: Vec<_> = alone.0.iter().filter(|value| value.starts_with("Jos")).collect();
    assert_eq!(doubtful, [DOUBTFUL, "José", DOUBTFUL, "José"]);
    assert_eq!(alone.2, "José");
    assert!(run(2) == alone && run(5) == alone);
}

#[test]
fn a_column_that_fails_or_is_cancelled_is_not_counted() {
    let pipeline = Pipeline::from_toml(&toml("", "", &[], "to = 'gbk', unmappable = 'fail',")).unwrap();
    let mut processor = pipeline.processor();
    column(&mut processor, &["好"], 1).unwrap();
    let values = [vec!["好"; 100_000], vec!["한"; 100_000]].concat();
    let error = column(&mut processor, &values, 3).unwrap_err();
    assert!(error.to_string().starts_with("<column>:100002: encode"), "{error}");

    let control = Control::default();
    control.cancel();
    let cancelled = processor.column::<Rows>([Some(&b"a"[..])].into_iter(), Conversion::TextToText, 1, &control);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    assert_eq!(processor.report().records, 1);
}

fn rejecting() -> Pipeline {
    Pipeline::from_toml(&toml("", "", &[], "to = 'gbk', unmappable = 'reject',")).unwrap()
}

#[test]
fn streams_and_readers_hand_over_their_rejects() {
    let input = ("好\n".repeat(99_999) + "한\n").repeat(3);
    let expected = [100_000, 200_000, 300_000].map(|line| (line, "한\n".as_bytes().to_vec()));
    let pipeline = rejecting();
    assert!(matches!(pipeline.stream(input.as_bytes(), io::sink()), Err(Error::Rejected(_))));

    let mut rejected = Vec::new();
    let mut streamed = Vec::new();
    let stream = pipeline.streaming().threads(NonZeroUsize::new(3).unwrap()).rejects(|record| {
        rejected.push((record.line, record.bytes.to_vec()));
        Ok(())
    });
    let report = stream.run(input.as_bytes(), &mut streamed).unwrap();
    assert_eq!(rejected, expected);
    assert_eq!(report.inputs[0].rejected_records.count, 3);
    assert!(streamed == gbk(&input.replace("한\n", "")));

    let rejected = Arc::new(Mutex::new(Vec::new()));
    let kept = rejected.clone();
    let mut reader = pipeline.reader(input.as_bytes()).rejects(move |record| {
        kept.lock().unwrap().push((record.line, record.bytes.to_vec()));
        Ok(())
    });
    let mut read = Vec::new();
    reader.read_to_end(&mut read).unwrap();
    assert_eq!(*rejected.lock().unwrap(), expected);
    assert!(read == streamed);
}

#[test]
fn no_output_goes_past_a_reject_that_could_not_be_kept() {
    let pipeline = rejecting();
    let input = "a\n한\nb\n".as_bytes();
    let mut output = Vec::new();
    let error = pipeline.streaming().rejects(|_| Err(io::Error::other("full"))).run(input, &mut output).unwrap_err();
    assert!(error.to_string().ends_with("full"), "{error}");
    let error = pipeline.reader(input).rejects(|_| Err(io::Error::other("full"))).read_to_end(&mut output).unwrap_err();
    assert!(error.to_string().ends_with("full"), "{error}");
    assert_eq!(output, b"");
}

#[test]
fn an_endless_stream_can_be_cancelled() {
    struct Cancelling<'a>(&'a Control);

    impl Write for Cancelling<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.cancel();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let control = Control::default();
    let result = rejecting().streaming().control(&control).run(io::repeat(b'\n'), Cancelling(&control));
    assert!(matches!(result, Err(Error::Cancelled)), "{result:?}");
}

#[test]
fn the_members_of_an_archive_are_joined_and_all_counted() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let damaged = [&gbk("用户登录成功\n哈尔滨")[..], b"\xb1"].concat();
    let png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01";
    for (name, contents) in [("a.log", &damaged[..]), ("b.png", png), ("c.csv", "甲，乙,丙\n".as_bytes())] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    let zip = zip.finish().unwrap().into_inner();
    let pipeline = Pipeline::from_toml(&toml("", "", &["'halfwidth'"], "")).unwrap();
    let expected = "用户登录成功\n哈尔滨\\xb1\n\"甲,乙\",丙\n";

    let mut streamed = Vec::new();
    let report = pipeline.stream(&zip[..], &mut streamed).unwrap();
    assert_eq!(String::from_utf8(streamed).unwrap(), expected);
    assert_eq!((report.records, report.invalid_bytes.count, report.encodings.len()), (3, 1, 2));

    let mut reader = pipeline.reader(&zip[..]);
    assert_eq!(io::read_to_string(&mut reader).unwrap(), expected);
    assert_eq!(json(&reader.report()), json(&report));
    let members: Vec<_> = reader.reports().into_iter().map(|member| (member.name, member.skipped.is_some())).collect();
    let names = [("<input>/a.log", false), ("<input>/b.png", true), ("<input>/c.csv", false)];
    assert_eq!(members, names.map(|(name, is_skipped)| (name.to_owned(), is_skipped)));
}

#[test]
fn splits_add_up_to_the_whole() {
    let cell = format!("1,\"{}\",顯卡\n", "訂單，出貨\n".repeat(50));
    let csv = format!("id,note,name\n{}", cell.repeat(1500));
    // The short lines can be read only with the evidence of the first.
    let log = gbk(&("用户登录成功\n".repeat(20) + &("plain\n".repeat(40_000) + "图片\n").repeat(4)));
    let wide: Vec<u8> = "\u{feff}".encode_utf16().chain(csv.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let one_line = format!("[{}1]\n[\"顯\"]", "\"顯卡\",".repeat(300_000));
    let inputs: [(&str, &str, &[u8]); 4] = [
        ("a.csv", "fields = ['note']", csv.as_bytes()),
        ("a.log", "", &log),
        ("wide.csv", "", &wide),
        ("a.json", "", one_line.as_bytes()),
    ];
    for (name, settings, input) in inputs {
        let pipeline = Pipeline::from_toml(&toml(settings, "", &["'halfwidth'", "'simplify'"], "")).unwrap();
        let mut reader = pipeline.open_as(name, input);
        let whole = io::read_to_string(&mut reader).unwrap();
        let mut joined = Vec::new();
        let mut records = Vec::new();
        for range in [0..1, 1..300_000, 300_000..300_001, 300_001..700_000, 700_000..u64::MAX] {
            let mut split = pipeline.open_as(name, input).split(range);
            while let Some((_, lines)) = split.next_lines().unwrap() {
                assert!(joined.last().is_none_or(|&last| last == b'\n'), "{name}");
                joined.extend_from_slice(lines);
            }
            records.push(split.report().records);
        }
        assert!(joined == whole.as_bytes(), "{name}");
        assert_eq!(records.iter().sum::<u64>(), reader.report().records, "{name}");
        assert!(name == "a.json" || records.iter().filter(|&&count| count > 0).count() > 2, "{name}");
    }
}
