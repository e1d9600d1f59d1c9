//! `hanpipe detect`.

use super::args::DetectArgs;
use super::summary::left_out;
use super::{lines, print, say, stdout_failure};
use crate::engine::{self, Filter, Input, Settings, Task, WriterSink};
use crate::files::{find, standard_output, thread_count};
use crate::message::{Printable, PrintableJson};
use crate::report::{Totals, counted, events, grouped, mojibake};
use crate::{Control, Error, Format, InputReport, Pipeline, Report};
use hanpipe_builtin::repair::Repair;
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
    report.into_result().map(drop)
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
        let inputs: Vec<_> = report.inputs.iter().map(to_json).collect();
        let object = json!({ "inputs": inputs, "totals": totals_to_json(&Totals::of(&report.inputs)) });
        let mut out = PrintableJson(BufWriter::new(standard_output().map_err(stdout_failure)?));
        writeln!(out, "{object:#}").and_then(|()| out.flush()).map_err(stdout_failure)?;
    } else {
        let mut tables: Vec<_> = report.inputs.iter().filter(|input| input.error.is_none()).map(table).collect();
        if report.inputs.len() > 1 {
            tables.push(summary(&report.inputs));
        }
        print(tables.join("\n"))?;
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

fn totals_to_json(totals: &Totals) -> serde_json::Value {
    let share = |(name, &lines): (&&str, &u64)| {
        (name.to_string(), json!({ "lines": lines, "share": lines as f64 / totals.records as f64 }))
    };
    json!({
        "inputs": totals.inputs,
        "skipped": totals.skipped,
        "failed": totals.failed,
        "lines": totals.records,
        "encodings": totals.encodings.iter().map(share).collect::<serde_json::Map<_, _>>(),
        "damaged_lines": totals.damaged_records,
    })
}

/// All of `inputs` in one table.
fn summary(inputs: &[InputReport]) -> String {
    let totals = Totals::of(inputs);
    let having =
        |is_so: &dyn Fn(&InputReport) -> bool| grouped(inputs.iter().filter(|input| is_so(input)).count() as u64);
    let mut text = format!(
        "In all: {} in {}, of which {} with damage and {} with several encodings; {} skipped, {} failed\n",
        counted(totals.records, "line"),
        counted(totals.converted, "input"),
        having(&|input| input.damaged_records.count > 0),
        having(&|input| input.encodings.keys().filter(|name| **name != "ascii").count() > 1),
        grouped(totals.skipped),
        grouped(totals.failed),
    );
    text += &format!("  {:14}{:>13}{:>8}{:>12}\n", "encoding", "lines", "share", "inputs");
    for (encoding, lines) in totals.ranked_encodings() {
        let share = 100.0 * lines as f64 / totals.records as f64;
        let count = having(&|input| input.encodings.contains_key(encoding));
        text += &format!("  {encoding:14}{:>13}{share:>7.1}%{count:>12}\n", grouped(lines));
    }
    text + &findings(inputs)
}

fn findings(inputs: &[InputReport]) -> String {
    let garbled = mojibake(inputs, "line").map(|line| format!("mojibake: {line}"));
    garbled.chain(events(inputs)).map(|line| format!("  {line}\n")).collect()
}

fn table(input: &InputReport) -> String {
    let name = Printable(&input.name);
    if let Some(reason) = &input.skipped {
        return format!("{name}: skipped, {reason}\n");
    }
    let damaged = if input.damaged_records.count == 0 { "none".into() } else { grouped(input.damaged_records.count) };
    let garbled = if input.repairs.is_empty() { "" } else { ", with mojibake that `repair` undoes" };
    let mut text = format!("{name}: {}, {damaged} damaged{garbled}\n", counted(input.records, "line"));
    let mut encodings: Vec<_> = input.encodings.iter().collect();
    encodings.sort_by_key(|(_, lines)| std::cmp::Reverse(lines.count));
    if !encodings.is_empty() {
        text += &format!("  {:14}{:>13}{:>8}{:>12}\n", "encoding", "lines", "share", "first line");
    }
    for (encoding, lines) in encodings {
        let share = 100.0 * lines.count as f64 / input.records as f64;
        text += &format!("  {encoding:14}{:>13}{share:>7.1}%{:>12}\n", grouped(lines.count), lines.first_lines[0]);
    }
    text + &findings(std::slice::from_ref(input))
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
        writeln!(PrintableJson(out), "{object}")
    } else {
        writeln!(out, "{}:{number}\t{encoding}\t{confidence:.3}\t{}", Printable(input), Printable(&text))
    }
}
