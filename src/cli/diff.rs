//! `hanpipe diff`.

use super::args::DiffArgs;
use super::summary::left_out;
use super::{print, say};
use crate::engine::{self, Filter, IfBinary, Inspection, Settings, Task, WriterSink};
use crate::files::{Found, Surroundings, thread_count};
use crate::message::Printable;
use crate::plan::Plan;
use crate::record::Counting;
use crate::report::{Cause, FEW_SAMPLES, Observer, Sample, Segment, Totals, counted, events, grouped};
use crate::{Error, Job, Pipeline, Report};
use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use unicode_width::UnicodeWidthStr;

pub fn diff(pipeline: &Pipeline, args: DiffArgs) -> Result<(), Error> {
    let job = Job { inputs: args.inputs, include: args.filter.include, exclude: args.filter.exclude, ..Job::default() };
    let filter = Filter::new(&job.include, &job.exclude)?;
    let file = &pipeline.file;
    let surroundings = Surroundings { inputs: &file.input_paths, folder: &file.folder, files_read: Vec::new() };
    let found = surroundings.find(&job, &filter, None)?.files;
    let format = args.format.unwrap_or(pipeline.plan.input.format);
    let printer = Printer {
        plan: &pipeline.plan,
        limit: if args.all { usize::MAX } else { FEW_SAMPLES },
        has_colour: cfg!(unix) && io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none(),
        printed: Mutex::default(),
    };
    let settings = Settings {
        counting: Counting { changes: true, rejects: true },
        inspection: Some(Inspection { observer: &printer, is_diff: true }),
        ..Settings::new(thread_count(args.threads), &job.control)
    };
    let input = |mut found: Found| {
        if found.if_binary == IfBinary::Fail {
            found.if_binary = IfBinary::Skip;
        }
        found.into_input(format, &filter, &job.control)
    };
    // One task for all keeps the samples in order.
    let task = Task::joining(found.into_iter().map(input), WriterSink(io::sink(), "nowhere"));
    let report = engine::run(&pipeline.kernels, std::iter::once(task), &settings)?;
    if !report.errors().any(Error::is_closed_pipe) {
        left_out(&report).chain(summary(&report, printer.count())).for_each(say);
    }
    report.into_result().map(drop)
}

fn summary(report: &Report, printed: u64) -> Vec<String> {
    let totals = Totals::of(&report.inputs);
    let changed: u64 = report.inputs.iter().map(|input| input.changed_records).sum();
    let changed_inputs = report.inputs.iter().filter(|input| input.changed_records > 0).count() as u64;
    let mut lines = vec![format!(
        "{} of {} would change, in {} of {}{}",
        grouped(changed),
        counted(totals.records, "record"),
        grouped(changed_inputs),
        counted(totals.converted + totals.failed, "input"),
        if printed < changed { "; --all shows each" } else { "" }
    )];
    let stages = totals.changes.iter().flatten();
    lines.extend(stages.map(|stage| format!("  {}: {}", Printable(&stage.stage), counted(stage.records, "record"))));
    lines.extend(events(&report.inputs).map(|line| format!("  {line}")));
    lines
}

struct Printer<'a> {
    plan: &'a Plan,
    /// The most to print of each cause.
    limit: usize,
    has_colour: bool,
    printed: Mutex<Printed>,
}

#[derive(Default)]
struct Printed {
    by_cause: HashMap<Cause, usize>,
    records: u64,
}

impl Observer for Printer<'_> {
    fn room(&self, _: usize, cause: Cause) -> usize {
        let printed = self.printed.lock().unwrap_or_else(PoisonError::into_inner);
        self.limit.saturating_sub(printed.by_cause.get(&cause).copied().unwrap_or(0))
    }

    fn add(&self, task: usize, input: &str, sample: Sample) -> Result<(), Error> {
        if sample.causes.iter().all(|&cause| self.room(task, cause) == 0) {
            return Ok(());
        }
        let mut printed = self.printed.lock().unwrap_or_else(PoisonError::into_inner);
        printed.records += 1;
        for &cause in &sample.causes {
            *printed.by_cause.entry(cause).or_default() += 1;
        }
        let causes: Vec<_> = sample.causes.iter().map(|&cause| self.label(cause, &sample)).collect();
        let before = self.side('-', "31", &sample.before);
        let after = sample.after.map(|after| self.side('+', "32", &after)).unwrap_or_default();
        print(format_args!("{}:{}: {}\n{before}{after}", Printable(input), sample.line, causes.join(", ")))
    }
}

impl Printer<'_> {
    fn count(&self) -> u64 {
        self.printed.lock().unwrap_or_else(PoisonError::into_inner).records
    }

    fn label(&self, cause: Cause, sample: &Sample) -> String {
        match cause {
            Cause::Stage(position) => Printable(&self.plan.stages[position].name).to_string(),
            Cause::Encoding(source) => format!("{source} to {}", self.plan.encode.to),
            Cause::Damage if sample.after.is_none() => "rejected".into(),
            Cause::Damage => "damaged".into(),
            Cause::Other => "rewritten".into(),
        }
    }

    /// The change is in `colour` on a terminal. Elsewhere a line below points at it, and the text stays searchable.
    fn side(&self, sign: char, colour: &str, segments: &[Segment]) -> String {
        let mut text = format!("{sign} ");
        let mut pointers = String::from("  ");
        for segment in segments {
            if segment.is_changed && self.has_colour {
                text += &format!("\x1b[7;{colour}m{}\x1b[m", segment.text);
            } else {
                text += &segment.text;
                pointers += &if segment.is_changed { "^" } else { " " }.repeat(segment.text.width());
            }
        }
        match pointers.trim_end() {
            "" => format!("{text}\n"),
            pointers => format!("{text}\n{pointers}\n"),
        }
    }
}
