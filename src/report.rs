//! The counts of a run.

use crate::Error;
use crate::plan::NamedStage;
use hanpipe_charset::Encoding;
use hanpipe_stage::{Context, Event};
use serde::Serialize;
use std::collections::BTreeMap;

/// How many places are kept for each thing that is counted.
const PLACES: usize = 5;

/// What happened to each input. `--report` writes this as JSON.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// In the order of the inputs.
    pub inputs: Vec<InputReport>,
    /// A failure of the job as a whole, such as too much damage in all.
    #[serde(serialize_with = "as_message")]
    pub error: Option<Error>,
}

impl Report {
    /// Every error, of the inputs and of the job.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.inputs.iter().filter_map(|input| input.error.as_ref()).chain(&self.error)
    }

    /// The records of all inputs.
    pub fn records(&self) -> u64 {
        self.inputs.iter().map(|input| input.records).sum()
    }

    /// The damaged records of all inputs.
    pub fn damaged_records(&self) -> u64 {
        self.inputs.iter().map(|input| input.damaged_records.count).sum()
    }
}

/// What happened to one input.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct InputReport {
    /// The input's name.
    pub name: String,
    /// Why it was not processed, if it was not.
    pub skipped: Option<String>,
    /// Why it failed, if it did. The counts then go up to the failure.
    #[serde(serialize_with = "as_message")]
    pub error: Option<Error>,
    /// Its records, rejected ones included.
    pub records: u64,
    /// Its lines by encoding. Under detection, lines of plain ASCII count as `ascii`.
    pub encodings: BTreeMap<&'static str, Count>,
    /// The records that each text stage changed, if the job asked for that.
    pub changes: Option<Vec<Changes>>,
    /// Records with any of the things below, but for entities.
    pub damaged_records: Count,
    /// Bytes that did not decode, and were escaped, replaced or dropped.
    pub invalid_bytes: Count,
    /// Characters that the output encoding lacks, and were replaced or dropped.
    pub unmappable_characters: Count,
    /// Characters that were written as entities.
    pub entities: Count,
    /// Characters that arrived destroyed, as U+FFFD or 锟斤拷.
    pub destroyed_characters: Count,
    /// CSV or JSON records that did not parse.
    pub malformed_records: Count,
    /// Records that went to the rejects file.
    pub rejected_records: Count,
}

impl InputReport {
    /// The count of `event`.
    pub fn count(&self, event: Event) -> &Count {
        match event {
            Event::InvalidByte => &self.invalid_bytes,
            Event::Unmappable => &self.unmappable_characters,
            Event::Entity => &self.entities,
            Event::Destroyed => &self.destroyed_characters,
            Event::Malformed => &self.malformed_records,
            Event::Rejected => &self.rejected_records,
        }
    }
}

fn as_message<S: serde::Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(ToString::to_string).serialize(serializer)
}

/// How often something happened, and where it first did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Count {
    /// How often.
    pub count: u64,
    /// Up to five line numbers, from 1. For an encoding, just the first.
    pub first_lines: Vec<u64>,
}

impl Count {
    #[inline]
    fn add(&mut self, count: u64, places: usize, line: impl FnOnce() -> u64) {
        self.count += count;
        if count > 0 && self.first_lines.len() < places {
            self.first_lines.push(line());
        }
    }

    fn append(&mut self, later: &Self, places: usize, lines_before: u64) {
        self.count += later.count;
        let room = places.saturating_sub(self.first_lines.len());
        self.first_lines.extend(later.first_lines.iter().take(room).map(|line| lines_before + line));
    }
}

/// The work of one stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Changes {
    /// The stage's type.
    pub stage: String,
    /// The records that it changed.
    pub records: u64,
}

/// The counts of a block, or of an input so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tally {
    pub lines: u64,
    pub records: u64,
    pub damaged: Count,
    /// Empty unless changes are counted.
    pub changes: Vec<u64>,
    encodings: Vec<(Encoding, Count)>,
    events: [Count; Event::ALL.len()],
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
            self.of_encoding(encoding).add(count, 1, first_line);
        }
    }

    /// `changed` has a bit for each stage.
    #[inline]
    pub fn add_changes(&mut self, changed: u64) {
        self.changes.iter_mut().enumerate().for_each(|(stage, count)| *count += changed >> stage & 1);
    }

    #[inline]
    pub fn add_events(&mut self, cx: &Context, mut line: impl FnMut() -> u64) {
        if Event::ALL.iter().all(|&event| cx.counted(event) == 0) {
            return;
        }
        Event::ALL
            .iter()
            .zip(&mut self.events)
            .for_each(|(&event, count)| count.add(cx.counted(event), PLACES, &mut line));
        let is_damaged = Event::ALL.iter().any(|&event| event != Event::Entity && cx.counted(event) > 0);
        self.damaged.add(is_damaged.into(), PLACES, line);
    }

    /// Whether the line of the next entity would be kept.
    pub fn wants_entity_places(&self) -> bool {
        self.events[Event::Entity as usize].first_lines.len() < PLACES
    }

    pub fn add_entities(&mut self, count: usize) {
        self.events[Event::Entity as usize].count += count as u64;
    }

    /// Adds the counts of the block that comes next.
    pub fn append(&mut self, next: &Self) {
        let lines = self.lines;
        self.changes.resize(self.changes.len().max(next.changes.len()), 0);
        self.changes.iter_mut().zip(&next.changes).for_each(|(sum, count)| *sum += count);
        next.encodings.iter().for_each(|(encoding, count)| self.of_encoding(*encoding).append(count, 1, lines));
        self.events.iter_mut().zip(&next.events).for_each(|(sum, count)| sum.append(count, PLACES, lines));
        self.damaged.append(&next.damaged, PLACES, lines);
        (self.lines, self.records) = (lines + next.lines, self.records + next.records);
    }

    /// `stages` is given where changes were counted.
    pub fn into_report(self, name: String, stages: Option<&[NamedStage]>) -> InputReport {
        let [invalid_bytes, unmappable_characters, entities, destroyed_characters, malformed_records, rejected_records] =
            self.events;
        let counts = self.changes.into_iter().chain(std::iter::repeat(0));
        InputReport {
            name,
            skipped: None,
            error: None,
            records: self.records,
            encodings: self.encodings.into_iter().map(|(encoding, count)| (encoding.name(), count)).collect(),
            changes: stages.map(|stages| {
                stages
                    .iter()
                    .zip(counts)
                    .map(|(stage, records)| Changes { stage: stage.name.clone(), records })
                    .collect()
            }),
            damaged_records: self.damaged,
            invalid_bytes,
            unmappable_characters,
            entities,
            destroyed_characters,
            malformed_records,
            rejected_records,
        }
    }
}

/// The most damaged records that a job accepts. Parse one from `100` or `0.5%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DamageLimit {
    /// This many.
    Records(u64),
    /// This share of all records, from 0 to 100.
    Percent(f64),
}

impl DamageLimit {
    /// A share can be judged only once all records `are_in`.
    pub(crate) fn check(self, damaged: u64, records: u64, are_in: bool) -> Result<(), Error> {
        let is_over = match self {
            Self::Records(most) => damaged > most,
            Self::Percent(most) => are_in && 100.0 * damaged as f64 > most * records as f64,
        };
        if is_over { Err(Error::TooDamaged { damaged, records, limit: self }) } else { Ok(()) }
    }
}

impl std::str::FromStr for DamageLimit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let limit = match text.strip_suffix('%') {
            Some(share) => share.parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(Self::Percent),
            None => text.parse().ok().map(Self::Records),
        };
        limit.ok_or_else(|| Error::Usage("expected a number of records, such as 100, or a share, such as 0.5%".into()))
    }
}

impl std::fmt::Display for DamageLimit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Records(most) => write!(f, "{most}"),
            Self::Percent(most) => write!(f, "{most}%"),
        }
    }
}
