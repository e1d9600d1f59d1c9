//! A report in a few lines, for people.

use crate::files::OUTPUT_EXISTS;
use crate::message::Printable;
use crate::report::{Totals, counted, events, grouped, mojibake};
use crate::{InputReport, Report};
use indicatif::DecimalBytes;
use std::time::Duration;

/// A line for each input that the output lacks, though it has not failed.
pub fn left_out(report: &Report) -> impl Iterator<Item = String> {
    report.inputs.iter().filter(|input| !input.copied).filter_map(|input| {
        let why = input.skipped.as_ref().filter(|why| *why != OUTPUT_EXISTS)?;
        Some(format!("skipped {}: {why}", Printable(&input.name)))
    })
}

pub fn lines(report: &Report, bytes: u64, elapsed: Duration) -> Vec<String> {
    /// So many of the files that are copied are named. The report has all.
    const NAMED_COPIES: usize = 5;
    let skipped = || report.inputs.iter().filter_map(|input| Some((input, input.skipped.as_ref()?)));
    let mut copies = skipped().filter(|(input, _)| input.copied);
    let copied = |(input, why): (&InputReport, _)| format!("copied {}: {why}", Printable(&input.name));
    let mut lines: Vec<String> = copies.by_ref().take(NAMED_COPIES).map(copied).collect();
    if let more @ 1.. = copies.count() {
        lines.push(format!("copied {} that cannot be converted", counted(more as u64, "more file")));
    }
    if let resumed @ 1.. = skipped().filter(|(_, why)| *why == OUTPUT_EXISTS).count() {
        lines.push(format!("skipped {} whose output exists", counted(resumed as u64, "input")));
    }
    let totals = Totals::of(&report.inputs);
    let failed = totals.failed;
    if totals.inputs == 1 && failed == 1 && totals.damaged_records == 0 {
        return lines;
    }
    let encodings: Vec<_> =
        totals.ranked_encodings().iter().map(|&(name, lines)| format!("{} {name}", grouped(lines))).collect();
    let inputs = counted(totals.converted + failed, "input");
    let failures = if failed > 0 { format!(" ({failed} failed)") } else { String::new() };
    lines.push(format!(
        "{} from {inputs}{failures}, {} in {:.2} s",
        counted(report.records(), "record"),
        DecimalBytes(bytes),
        elapsed.as_secs_f64()
    ));
    lines.extend((!encodings.is_empty()).then(|| format!("  lines: {}", encodings.join(", "))));
    lines.extend(
        (report.damaged_records() > 0).then(|| format!("  {}", counted(report.damaged_records(), "damaged record"))),
    );
    lines.extend(mojibake(&report.inputs, "record").map(|line| format!("  repaired {line}")));
    lines.extend(events(&report.inputs).map(|line| format!("  {line}")));
    lines
}
