//! A block, and what becomes of it.

use super::pass;
use crate::plan::Plan;
use crate::record::{Layout, Record, Refusal};
use crate::report::Tally;
use crate::{Error, RecordError};
use hanpipe_charset::{Encoding, Family, Guess, utf16_32};
use hanpipe_stage::Reject;
use hanpipe_vector::count_lines;

#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub bytes: &'a [u8],
    pub layout: &'a Layout,
    /// What detection made of the lines that are not ASCII.
    pub guesses: &'a [Guess],
    pub is_first: bool,
    pub counts_changes: bool,
    /// Whether the blocks before have all the lines with entities that the report names.
    pub has_entity_places: bool,
    /// Whether there is a rejects file. If not, a rejected record ends the block.
    pub keeps_rejects: bool,
}

/// Line numbers in here start from the block's first.
#[derive(Default)]
pub struct Processed {
    pub tally: Tally,
    /// With the original bytes of each.
    pub rejected: Vec<(Refused, Vec<u8>)>,
    /// The record at which the block ended early.
    pub failure: Option<Refused>,
}

pub struct Refused {
    pub line: u64,
    pub stage: String,
    pub reject: Reject,
}

impl Refused {
    pub fn new(refusal: Refusal, line: u64) -> Self {
        Self { line, stage: refusal.stage.into(), reject: refusal.reject }
    }

    pub fn into_error(self, input: &str, lines_before: u64) -> Error {
        let (line, stage) = (lines_before + self.line, self.stage);
        let error = RecordError { input: input.into(), line, stage, reason: self.reject.reason().into() };
        if let Reject::Record(_) = self.reject { Error::Rejected(error) } else { Error::Record(error) }
    }
}

/// Gives the line numbers of positions that never go back, counting each line feed once.
#[derive(Default)]
pub struct LineCounter {
    at: usize,
    feeds: u64,
}

impl LineCounter {
    pub fn line_of(&mut self, bytes: &[u8], position: usize) -> u64 {
        self.feeds += count_lines(&bytes[self.at..position]) as u64;
        self.at = position;
        self.feeds + 1
    }
}

impl Block<'_> {
    /// Appends the block's output, as it is before [`Encoding::finish`].
    pub fn process(&self, plan: &Plan, record: &mut Record, out: &mut Vec<u8>) -> Processed {
        let (end, mut processed) = pass::run(self, plan, record, out);
        record.release_if_large();
        self.tally_lines(end, &mut processed.tally);
        processed
    }

    fn tally_lines(&self, end: usize, tally: &mut Tally) {
        let (bytes, mut lines) = (&self.bytes[..end], LineCounter::default());
        let guesses = &self.guesses[..self.guesses.partition_point(|guess| guess.line.start < end)];
        for same in guesses.chunk_by(|a, b| a.reading.encoding() == b.reading.encoding()) {
            tally.add_lines(same[0].reading.encoding(), same.len() as u64, || lines.line_of(bytes, same[0].line.start));
        }
        tally.lines = lines.line_of(bytes, end) - u64::from(bytes.last().is_none_or(|&last| last == b'\n'));
        let starts = [0].into_iter().chain(guesses.iter().map(|guess| guess.line.end));
        let first_other =
            || 1 + starts.zip(guesses).take_while(|(start, guess)| *start == guess.line.start).count() as u64;
        tally.add_lines(self.layout.source.unwrap_or(Encoding::ASCII), tally.lines - guesses.len() as u64, first_other);
        if self.layout.is_by_line() {
            tally.records = tally.lines;
        }
    }
}

/// Undoes the transcoding of UTF-16 and UTF-32.
pub fn original_bytes(layout: &Layout, record: &[u8]) -> Vec<u8> {
    match layout.source {
        Some(form) if form.family() == Family::Wide => utf16_32::original(form, record),
        _ => record.into(),
    }
}
