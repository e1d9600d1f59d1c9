//! Counts in words, for the summary and the page.

use super::InputReport;
use crate::message::Printable;
use hanpipe_stage::Event;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// "1,200"
pub fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// "1 line", "1,200 lines"
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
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
