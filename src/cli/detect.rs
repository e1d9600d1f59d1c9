//! `hanpipe detect`.

use super::args::DetectArgs;
use super::summary::{counted, events, left_out, mojibake};
use super::{lines, print, say, stdout_failure};
use crate::engine::{self, Filter, Input, Settings, Task, WriterSink};
use crate::files::{find, standard_output, thread_count};
use crate::message::{Printable, PrintableJson};
use crate::{Control, Error, Format, InputReport, Pipeline, Report};
use hanpipe_builtin::repair::Repair;
use indicatif::HumanCount;
use serde_json::json;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::Path;

pub fn detect(args: &DetectArgs) -> Result<(), Error> {
    // Its output goes nowhere, so `repair` only counts.
    let pipeline = Pipeline::builder().stage(Repair::default()).build()?;
    let filter = Filter::new(&args.filter.include, &args.filter.exclude)?;
    let control = Control::default();
    let found = find(Path::new(""), &args.inputs, &filter, None).files;
    let settings = Settings::new(thread_count(None), &control);
    let inputs = found.into_iter().map(|found| found.into_input(Format::Lines, &filter, &control));
    let report = if args.lines {
        each_line(&pipeline, inputs, args.json)?
    } else {
        shares(&pipeline, inputs, &settings, args.json)?
    };
    if report.errors().next().is_some() { Err(Error::Failed(report.into())) } else { Ok(()) }
}

fn shares<'a>(
    pipeline: &'a Pipeline,
    inputs: impl ExactSizeIterator<Item = Input<'a>> + Send + 'a,
    settings: &'a Settings<'a>,
    as_json: bool,
) -> Result<Report, Error> {
    let tasks = inputs.map(|input| Task::simple(input, WriterSink(io::sink(), "nowhere")));
    let report = engine::run(&pipeline.kernels, tasks, settings)?;
    if as_json {
        let object = json!({ "inputs": report.inputs.iter().map(to_json).collect::<Vec<_>>() });
        print(PrintableJson(&format!("{object:#}\n")))?;
    } else {
        print(report.inputs.iter().filter(|input| input.error.is_none()).map(table).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(report)
}

fn to_json(input: &InputReport) -> serde_json::Value {
    let share = |(name, lines): (&&str, &crate::Count)| {
        (
            name.to_string(),
            json!({ "lines": lines.count, "share": lines.count as f64 / input.records as f64, "first_line": lines.first_lines.first() }),
        )
    };
    json!({
        "name": input.name,
        "skipped": input.skipped,
        "error": input.error.as_ref().map(ToString::to_string),
        "lines": input.records,
        "encodings": input.encodings.iter().map(share).collect::<serde_json::Map<_, _>>(),
        "mojibake": input.repairs,
        "damaged_lines": input.damaged_records,
        "invalid_bytes": input.invalid_bytes,
        "destroyed_characters": input.destroyed_characters,
    })
}

fn table(input: &InputReport) -> String {
    let name = Printable(&input.name);
    if let Some(reason) = &input.skipped {
        return format!("{name}: skipped, {reason}\n");
    }
    let damaged = if input.damaged_records.count == 0 {
        "none".into()
    } else {
        HumanCount(input.damaged_records.count).to_string()
    };
    let garbled = if input.repairs.is_empty() { "" } else { ", with mojibake that `repair` undoes" };
    let mut text = format!("{name}: {}, {damaged} damaged{garbled}\n", counted(input.records, "line"));
    let mut encodings: Vec<_> = input.encodings.iter().collect();
    encodings.sort_by_key(|(_, lines)| std::cmp::Reverse(lines.count));
    if !encodings.is_empty() {
        text += &format!("  {:14}{:>13}{:>8}{:>12}\n", "encoding", "lines", "share", "first line");
    }
    for (encoding, lines) in encodings {
        let share = 100.0 * lines.count as f64 / input.records as f64;
        text += &format!(
            "  {encoding:14}{:>13}{share:>7.1}%{:>12}\n",
            HumanCount(lines.count).to_string(),
            lines.first_lines[0]
        );
    }
    text.extend(mojibake(std::slice::from_ref(input), "line").map(|line| format!("  mojibake: {line}\n")));
    text.extend(events(std::slice::from_ref(input)).map(|line| format!("  {line}\n")));
    text
}

fn each_line<'a>(pipeline: &Pipeline, inputs: impl Iterator<Item = Input<'a>>, as_json: bool) -> Result<Report, Error> {
    let mut out = BufWriter::new(standard_output().map_err(stdout_failure)?);
    let mut report = Report::default();
    for input in inputs {
        let mut written = Ok(());
        report.inputs.extend(lines::for_each(&pipeline.plan, input, |line| {
            written = write_line(&mut out, &line, as_json);
            // The next block of a pipe may be long in coming.
            if line.ends_block && written.is_ok() {
                written = out.flush();
            }
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        }));
        written.map_err(stdout_failure)?;
    }
    left_out(&report).for_each(say);
    Ok(report)
}

fn write_line(out: &mut impl Write, line: &lines::Line, as_json: bool) -> io::Result<()> {
    let lines::Line { input, number, bytes, guess, .. } = line;
    let text = lines::shown(bytes, &guess.reading);
    let encoding = guess.reading.to_string();
    let confidence = (f64::from(guess.confidence) * 1000.0).floor() / 1000.0;
    if as_json {
        let object =
            json!({ "input": input, "line": number, "encoding": encoding, "confidence": confidence, "text": text });
        writeln!(out, "{}", PrintableJson(&object.to_string()))
    } else {
        writeln!(out, "{}:{number}\t{encoding}\t{confidence:.3}\t{}", Printable(input), Printable(&text))
    }
}
