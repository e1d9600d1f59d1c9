//! The sums over all inputs of a report.

use super::{Changes, InputReport};
use hanpipe_stage::Event;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct Totals {
    /// Each of the inputs is in one of the next four.
    pub inputs: u64,
    pub converted: u64,
    pub copied: u64,
    pub skipped: u64,
    pub failed: u64,
    pub records: u64,
    pub encodings: BTreeMap<&'static str, u64>,
    pub changes: Option<Vec<Changes>>,
    pub damaged_records: u64,
    invalid_bytes: u64,
    unmappable_characters: u64,
    entities: u64,
    destroyed_characters: u64,
    malformed_records: u64,
    rejected_records: u64,
    truncated_texts: u64,
    declarations: u64,
}

impl Totals {
    pub fn of(inputs: &[InputReport]) -> Self {
        let count = |is_so: fn(&InputReport) -> bool| inputs.iter().filter(|input| is_so(input)).count() as u64;
        let sum = |event| inputs.iter().map(|input| input.count(event).count).sum();
        let mut encodings = BTreeMap::new();
        for (&name, lines) in inputs.iter().flat_map(|input| &input.encodings) {
            *encodings.entry(name).or_default() += lines.count;
        }
        let changes = inputs.iter().filter_map(|input| input.changes.clone()).reduce(|mut sums, changes| {
            for (sum, stage) in sums.iter_mut().zip(changes) {
                sum.records += stage.records;
            }
            sums
        });
        Self {
            inputs: inputs.len() as u64,
            converted: count(|input| input.error.is_none() && input.skipped.is_none()),
            copied: count(|input| input.error.is_none() && input.copied),
            skipped: count(|input| input.error.is_none() && input.skipped.is_some() && !input.copied),
            failed: count(|input| input.error.is_some()),
            records: inputs.iter().map(|input| input.records).sum(),
            encodings,
            changes,
            damaged_records: inputs.iter().map(|input| input.damaged_records.count).sum(),
            invalid_bytes: sum(Event::InvalidByte),
            unmappable_characters: sum(Event::Unmappable),
            entities: sum(Event::Entity),
            destroyed_characters: sum(Event::Destroyed),
            malformed_records: sum(Event::Malformed),
            rejected_records: sum(Event::Rejected),
            truncated_texts: sum(Event::Truncated),
            declarations: sum(Event::Declaration),
        }
    }

    /// Each encoding with its lines, the commonest first.
    pub fn ranked_encodings(&self) -> Vec<(&'static str, u64)> {
        let mut ranked: Vec<_> = self.encodings.iter().map(|(&name, &lines)| (name, lines)).collect();
        ranked.sort_by_key(|&(_, lines)| Reverse(lines));
        ranked
    }
}
