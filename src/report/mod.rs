//! What a run tells its caller: counts, and errors. A report holds the error of each input, and the error of a job
//! holds its report.

mod damage_limit;
mod encodings;
mod error;
mod page;
mod sample;
mod strip;
mod tally;
mod totals;
mod wording;

pub use damage_limit::DamageLimit;
pub use encodings::Encodings;
pub use error::{Error, PipelineError, Place, RecordError};
pub use page::page;
pub use sample::{Cause, FirstSamples, Observer, Sample, Unit, compare};
pub use strip::{Lane, Strip};
pub use tally::Tally;
pub use totals::Totals;
#[cfg(feature = "cli")]
pub use {
    sample::{FEW_SAMPLES, Segment},
    wording::{counted, events, grouped, mojibake},
};

use hanpipe_stage::Event;
use serde::Serialize;
use serde::ser::SerializeStruct;

/// What happened to each input. A report file holds this as JSON, with `totals`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// In the order of the inputs.
    pub inputs: Vec<InputReport>,
    /// A failure of the job as a whole, such as too much damage in all.
    pub error: Option<Error>,
}

impl Serialize for Report {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Report", 3)?;
        object.serialize_field("totals", &Totals::of(&self.inputs))?;
        object.serialize_field("inputs", &self.inputs)?;
        object.serialize_field("error", &self.error.as_ref().map(ToString::to_string))?;
        object.end()
    }
}

impl Report {
    /// Every error, of the inputs and of the job.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.inputs.iter().filter_map(|input| input.error.as_ref()).chain(&self.error)
    }

    pub(crate) fn into_result(self) -> Result<Self, Error> {
        if self.errors().next().is_some() { Err(Error::Failed(self.into())) } else { Ok(self) }
    }

    /// Adds errors that came to light after their inputs had ended, each with its input's name.
    pub(crate) fn add_failures(&mut self, failures: Vec<(String, Error)>) {
        let mut failures: std::collections::BTreeMap<_, _> = failures.into_iter().collect();
        for input in &mut self.inputs {
            if let Some(error) = failures.remove(&input.name) {
                input.error = Some(error);
                input.copied = false;
            }
        }
        let others = failures.into_iter();
        self.inputs.extend(others.map(|(name, error)| InputReport {
            name,
            error: Some(error),
            ..InputReport::default()
        }));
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
    /// The input's name. That of an archive's member is like `logs.zip/app/1.log`.
    pub name: String,
    /// Why it was not processed, if it was not.
    pub skipped: Option<String>,
    /// Whether the output folder has it byte for byte, as it could not be converted.
    pub copied: bool,
    /// Why it failed, if it did. The counts then go up to the failure.
    #[serde(serialize_with = "as_message")]
    pub error: Option<Error>,
    /// Its records, rejected ones included.
    pub records: u64,
    /// Its lines by encoding. Under detection, lines of plain ASCII count as `ascii`.
    pub encodings: Encodings,
    /// The records that each text stage changed, if the job asked for that.
    pub changes: Option<Vec<Changes>>,
    /// The records in which `repair` undid each kind of mojibake.
    pub repairs: Vec<Repairs>,
    /// Records with any of the things below that are [damage](Event::is_damage).
    pub damaged_records: Count,
    /// Bytes that did not decode, and were escaped, replaced or dropped.
    pub invalid_bytes: Count,
    /// Characters that the output encoding lacks, and were replaced or dropped.
    pub unmappable_characters: Count,
    /// Characters that were written as entities.
    pub entities: Count,
    /// Characters that arrived destroyed, as U+FFFD or 锟斤拷.
    pub destroyed_characters: Count,
    /// CSV, JSON or SQL records that did not parse.
    pub malformed_records: Count,
    /// Records that went to the rejects file.
    pub rejected_records: Count,
    /// Lines, cells and strings that `truncate` cut short.
    pub truncated_texts: Count,
    /// Declarations of the encoding that were rewritten.
    pub declarations: Count,
    /// Only for a page.
    #[serde(skip)]
    pub(crate) strip: Option<Box<Strip>>,
    /// Only for a diff.
    #[serde(skip)]
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) changed_records: u64,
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
            Event::Truncated => &self.truncated_texts,
            Event::Declaration => &self.declarations,
            _ => const { &Count { count: 0, first_lines: Vec::new() } },
        }
    }
}

fn as_message<S: serde::Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(ToString::to_string).serialize(serializer)
}

/// How often something happened, and where it first did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Count {
    /// How often.
    pub count: u64,
    /// Up to five line numbers, from 1. For an encoding, just the first.
    pub first_lines: Vec<u64>,
}

/// One kind of mojibake.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Repairs {
    /// The encoding that the text was in.
    pub written: &'static str,
    /// The encoding that it had been read as.
    pub read_as: &'static str,
    /// The records that had it.
    pub records: Count,
}

/// The work of one stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// The stage's type.
    pub stage: String,
    /// The records that it changed.
    pub records: u64,
}
