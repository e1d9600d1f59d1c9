//! `hanpipe detect`.

use super::args::DetectArgs;
use super::summary::{counted, events, mojibake};
use super::{lines, print, stdout_failure};
use crate::engine::{self, Settings, Task, WriterSink};
use crate::files::{Found, find, thread_count};
use crate::message::Printable;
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
    let found = find(Path::new(""), &args.inputs, None);
    let report = if args.lines { each_line(&pipeline, found, args.json) } else { shares(&pipeline, found, args.json)? };
    if report.errors().next().is_some() { Err(Error::Failed(report.into())) } else { Ok(()) }
}

fn shares(pipeline: &Pipeline, found: Vec<Found>, as_json: bool) -> Result<Report, Error> {
    let control = Control::default();
    let settings = Settings::new(thread_count(None), &control);
    let task =
        |found: Found| Task::simple(found.into_input(Format::Lines, &control), WriterSink(io::sink(), "nowhere"));
    let report = engine::run(&pipeline.kernels, found.into_iter().map(task), &settings)?;
    if as_json {
        print(format_args!("{:#}\n", json!({ "inputs": report.inputs.iter().map(to_json).collect::<Vec<_>>() })))?;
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

fn each_line(pipeline: &Pipeline, found: Vec<Found>, as_json: bool) -> Report {
    let (mut out, mut report) = (BufWriter::new(io::stdout().lock()), Report::default());
    for found in found {
        let (name, is_pipe, mut written) = (found.name(), found.size().is_none(), Ok(()));
        let read = lines::for_each(&pipeline.plan, found, |line, bytes, guess| {
            let (text, encoding) = (lines::shown(bytes, &guess.reading), guess.reading.to_string());
            let confidence = (f64::from(guess.confidence) * 1000.0).floor() / 1000.0;
            written = if as_json {
                writeln!(
                    out,
                    "{}",
                    json!({ "input": name, "line": line, "encoding": encoding, "confidence": confidence, "text": text })
                )
            } else {
                writeln!(out, "{}:{line}\t{encoding}\t{confidence:.3}\t{}", Printable(&name), Printable(&text))
            };
            if is_pipe && written.is_ok() {
                written = out.flush();
            }
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        report.inputs.push(InputReport { name, error: read.err(), ..InputReport::default() });
        report.error = written.and_then(|()| out.flush()).err().map(stdout_failure);
        if report.error.is_some() {
            break;
        }
    }
    report
}
