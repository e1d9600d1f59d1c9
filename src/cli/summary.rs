//! A report in a few lines, for people.

use crate::files::OUTPUT_EXISTS;
use crate::message::Printable;
use crate::{Event, InputReport, Report};
use indicatif::{DecimalBytes, HumanCount};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

/// "1 line", "1,200 lines"
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// A line for each event that happened, with its first place.
pub fn events(inputs: &[InputReport]) -> impl Iterator<Item = String> {
    Event::ALL.into_iter().filter_map(move |event| {
        let (noun, what) = match event {
            Event::InvalidByte => ("byte", "did not decode"),
            Event::Unmappable => ("character", "did not fit the output encoding"),
            Event::Entity => ("character", "became entities"),
            Event::Destroyed => ("character", "arrived destroyed (U+FFFD or 锟斤拷)"),
            Event::Malformed => ("record", "did not parse"),
            Event::Rejected => ("record", "went to the rejects file"),
            Event::Truncated => ("text", "got cut by `truncate`"),
            Event::Declaration => ("declaration", "of the encoding got rewritten"),
            _ => return None,
        };
        let (first, line) = inputs.iter().find_map(|input| Some((input, input.count(event).first_lines.first()?)))?;
        let total = inputs.iter().map(|input| input.count(event).count).sum();
        let what = if total == 1 && event == Event::Entity { "became an entity" } else { what };
        Some(format!("{} {what}, first at {}:{line}", counted(total, noun), Printable(&first.name)))
    })
}

/// A line for each kind of mojibake, the commonest first: how many of `noun` had it, and the first.
pub fn mojibake(inputs: &[InputReport], noun: &str) -> impl Iterator<Item = String> {
    let mut kinds = BTreeMap::new();
    for input in inputs {
        for kind in &input.repairs {
            let first = (&input.name, kind.records.first_lines[0]);
            kinds.entry((kind.written, kind.read_as)).or_insert((0, first)).0 += kind.records.count;
        }
    }
    let mut kinds: Vec<_> = kinds.into_iter().collect();
    kinds.sort_by_key(|(_, (count, _))| Reverse(*count));
    kinds.into_iter().map(move |((written, read_as), (count, (name, line)))| {
        format!("{} of {written} read as {read_as}, first at {}:{line}", counted(count, noun), Printable(name))
    })
}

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
    let failed = report.inputs.iter().filter(|input| input.error.is_some()).count();
    if report.inputs.len() == 1 && failed == 1 && report.damaged_records() == 0 {
        return lines;
    }
    let mut by_encoding = BTreeMap::new();
    report
        .inputs
        .iter()
        .flat_map(|input| &input.encodings)
        .for_each(|(name, lines)| *by_encoding.entry(name).or_insert(0) += lines.count);
    let mut by_encoding: Vec<_> = by_encoding.into_iter().collect();
    by_encoding.sort_by_key(|&(_, lines)| Reverse(lines));
    let encodings: Vec<_> = by_encoding.iter().map(|&(name, lines)| format!("{} {name}", HumanCount(lines))).collect();
    let inputs = counted((report.inputs.len() - skipped().count()) as u64, "input");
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
