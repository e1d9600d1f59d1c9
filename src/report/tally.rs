//! Counting while a run is under way.

use super::{Changes, Count, Encodings, InputReport, Repairs};
use hanpipe_charset::Encoding;
use hanpipe_charset::mojibake::Mistake;
use hanpipe_stage::{Context, Event};
use std::collections::BTreeMap;

/// How many line numbers are kept for each kind of event, and for each encoding.
const EVENT_LINES: usize = 5;
const ENCODING_LINES: usize = 1;

impl Count {
    /// `line` is asked only if the number would be kept, since counting lines takes time.
    #[inline]
    fn add(&mut self, count: u64, max_lines: usize, line: impl FnOnce() -> u64) {
        self.count += count;
        if count > 0 && self.first_lines.len() < max_lines {
            let line = line();
            if self.first_lines.last() != Some(&line) {
                self.first_lines.push(line);
            }
        }
    }

    fn append(&mut self, later: &Self, max_lines: usize, lines_before: u64) {
        self.count += later.count;
        let room = max_lines.saturating_sub(self.first_lines.len());
        self.first_lines.extend(later.first_lines.iter().take(room).map(|line| lines_before + line));
    }
}

/// The counts of a block, or of an input so far. Things must be added in the order of their lines.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub lines: u64,
    pub records: u64,
    pub damaged: Count,
    /// The records that each stage changed. Empty unless that is counted.
    changes: Vec<u64>,
    encodings: Vec<(Encoding, Count)>,
    events: [Count; Event::ALL.len()],
    /// By the number of the kind of mojibake.
    repairs: BTreeMap<u16, Count>,
}

impl Tally {
    pub fn counting_changes_of(stages: usize) -> Self {
        Self { changes: vec![0; stages], ..Self::default() }
    }

    fn of_encoding(&mut self, encoding: Encoding) -> &mut Count {
        let position = self.encodings.iter().position(|known| known.0 == encoding).unwrap_or_else(|| {
            self.encodings.push((encoding, Count::default()));
            self.encodings.len() - 1
        });
        &mut self.encodings[position].1
    }

    pub fn add_lines(&mut self, encoding: Encoding, count: u64, first_line: impl FnOnce() -> u64) {
        if count > 0 {
            self.of_encoding(encoding).add(count, ENCODING_LINES, first_line);
        }
    }

    /// For a piece of a line, which is counted where it ends.
    pub fn forget_lines(&mut self) {
        self.lines = 0;
        self.records = 0;
        self.encodings.clear();
        self.changes.fill(0);
    }

    /// `changed` has a bit for each stage that changed one record.
    #[inline]
    pub fn add_changes(&mut self, changed: u64) {
        for (stage, count) in self.changes.iter_mut().enumerate() {
            *count += changed >> stage & 1;
        }
    }

    /// Adds `count` of an event, from the record at `line`.
    #[inline]
    pub fn add_event(&mut self, event: Event, count: u64, line: impl FnOnce() -> u64) {
        self.events[event as usize].add(count, EVENT_LINES, line);
    }

    /// Adds all the events of the record at `line`.
    #[inline]
    pub fn add_events(&mut self, cx: &Context, mut line: impl FnMut() -> u64) {
        if !cx.has_events() {
            return;
        }
        for event in Event::ALL {
            self.add_event(event, cx.counted(event), &mut line);
        }
        for kind in cx.repairs() {
            self.repairs.entry(kind).or_default().add(1, EVENT_LINES, &mut line);
        }
        let is_damaged = Event::ALL.iter().any(|&event| event.is_damage() && cx.counted(event) > 0);
        self.damaged.add(is_damaged.into(), EVENT_LINES, line);
    }

    /// Adds the counts of the block that comes next.
    pub fn append(&mut self, next: &Self) {
        let lines_before = self.lines;
        self.changes.resize(self.changes.len().max(next.changes.len()), 0);
        for (sum, count) in self.changes.iter_mut().zip(&next.changes) {
            *sum += count;
        }
        for (encoding, count) in &next.encodings {
            self.of_encoding(*encoding).append(count, ENCODING_LINES, lines_before);
        }
        for (sum, count) in self.events.iter_mut().zip(&next.events) {
            sum.append(count, EVENT_LINES, lines_before);
        }
        for (kind, count) in &next.repairs {
            self.repairs.entry(*kind).or_default().append(count, EVENT_LINES, lines_before);
        }
        self.damaged.append(&next.damaged, EVENT_LINES, lines_before);
        self.lines += next.lines;
        self.records += next.records;
    }

    pub fn count(&self, event: Event) -> u64 {
        self.events[event as usize].count
    }

    pub fn changes_by_stage(&self) -> &[u64] {
        &self.changes
    }

    pub fn lines_by_encoding(&self) -> impl Iterator<Item = (Encoding, u64)> {
        self.encodings.iter().map(|(encoding, lines)| (*encoding, lines.count))
    }

    /// The changes of the stages with these names.
    pub fn changes<'a>(&self, stages: impl Iterator<Item = &'a str>) -> Vec<Changes> {
        let changes = |(index, stage): (usize, &str)| Changes {
            stage: stage.into(),
            records: self.changes.get(index).copied().unwrap_or(0),
        };
        stages.enumerate().map(changes).collect()
    }

    pub fn to_report(&self, name: String) -> InputReport {
        let count = |event: Event| self.events[event as usize].clone();
        let encodings = self.encodings.iter().map(|(encoding, count)| (encoding.name(), count.clone()));
        let repairs = self.repairs.iter().map(|(&kind, records)| {
            let Mistake { written, read } = Mistake::from_number(kind);
            Repairs { written: written.name(), read_as: read.name(), records: records.clone() }
        });
        InputReport {
            name,
            skipped: None,
            copied: false,
            error: None,
            records: self.records,
            encodings: Encodings::new(encodings.collect()),
            changes: None,
            repairs: repairs.collect(),
            damaged_records: self.damaged.clone(),
            invalid_bytes: count(Event::InvalidByte),
            unmappable_characters: count(Event::Unmappable),
            entities: count(Event::Entity),
            destroyed_characters: count(Event::Destroyed),
            malformed_records: count(Event::Malformed),
            rejected_records: count(Event::Rejected),
            truncated_texts: count(Event::Truncated),
            declarations: count(Event::Declaration),
            strip: None,
            changed_records: 0,
        }
    }
}
