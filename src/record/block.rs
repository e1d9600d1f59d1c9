//! A block of whole records, and the count of what becomes of them.

use super::chain::Refusal;
use super::detection::{LineCounter, Readings};
use super::rewrite::{RawRecord, Record};
use super::steps::Steps;
use crate::format::{Layout, RecordEnd};
use crate::plan::Plan;
use crate::report::{Error, RecordError, Tally};
use hanpipe_charset::{Family, Guess, utf16_32};
use hanpipe_stage::{Context, Event, Reject};
use hanpipe_vector::count_lines;

/// A block ends at the first record end from here on, so that cuts depend on the content alone.
pub const BLOCK: usize = 256 << 10;

#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub bytes: &'a [u8],
    pub layout: &'a Layout,
    /// What detection made of the lines that are not ASCII.
    pub guesses: &'a [Guess],
    pub is_first: bool,
    pub counting: Counting,
}

/// What a run keeps account of, beyond the usual.
#[derive(Clone, Copy, Default)]
pub struct Counting {
    /// The records that each stage changes.
    pub changes: bool,
    /// Rejected records. If they are not kept, the first ends the input.
    pub rejects: bool,
}

/// What became of a block. Line numbers in here start from its first.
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
    pub refusal: Refusal,
}

impl Refused {
    pub fn into_error(self, input: &str, lines_before: u64) -> Error {
        let Refusal { stage, reject } = self.refusal;
        let error =
            RecordError { input: input.into(), line: lines_before + self.line, stage, reason: reject.reason().into() };
        if let Reject::Record(_) = reject { Error::Rejected(error) } else { Error::Record(error) }
    }
}

/// The way through one block, from its first record to its last.
pub struct Pass<'a> {
    pub block: Block<'a>,
    /// The output so far, as it is before `Encoding::finish`.
    pub out: &'a mut Vec<u8>,
    pub readings: Readings<'a>,
    /// The rows of the header that are still to come.
    pub header_rows: usize,
    pub lines: LineCounter,
    pub tally: Tally,
    /// The lines that are not the first of their record.
    continuation_lines: u64,
    rejected: Vec<(Refused, Vec<u8>)>,
    failure: Option<Refused>,
}

impl<'a> Pass<'a> {
    pub fn new(plan: &Plan, block: Block<'a>, out: &'a mut Vec<u8>) -> Self {
        Self {
            block,
            out,
            readings: Readings::new(block.layout.source, block.guesses),
            header_rows: if block.is_first { block.layout.syntax.header_rows() } else { 0 },
            lines: LineCounter::default(),
            tally: Tally::counting_changes_of(if block.counting.changes { plan.stages.len() } else { 0 }),
            continuation_lines: 0,
            rejected: Vec::new(),
            failure: None,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Processes the record at `start`, and returns its end.
    pub fn process_record(&mut self, steps: &impl Steps, record: &mut Record, start: usize) -> usize {
        let bytes = self.block.bytes;
        let syntax = &*self.block.layout.syntax;
        let RecordEnd { end, is_well_formed } =
            syntax.record_end(bytes, start, false).unwrap_or(RecordEnd::well_formed(bytes.len()));
        let is_one_line = syntax.lookahead() == 0 || {
            let inner_feeds = count_lines(&bytes[start..end - 1]);
            self.continuation_lines += inner_feeds as u64;
            inner_feeds == 0
        };
        // Passing the guesses here spares each copy of the readings from doing it.
        self.readings.of_line(start);
        let line = if syntax.depends_on_line() { self.lines.line_of(bytes, start) as usize - 1 } else { 0 };
        let raw = RawRecord { bytes, range: start..end, line, readings: &self.readings, is_one_line, is_well_formed };
        let written = self.out.len();
        match record.process(steps, syntax, &raw, self.header_rows, self.out) {
            Ok(header_rows) => {
                self.header_rows = header_rows;
                self.tally.add_events(&record.chain.cx, || self.lines.line_of(bytes, start));
                self.tally.add_changes(record.chain.changed);
            }
            Err(refusal) => {
                self.header_rows = self.header_rows.saturating_sub(1);
                self.out.truncate(written);
                let line = self.lines.line_of(bytes, start);
                self.refuse(Refused { line, refusal }, &bytes[start..end]);
            }
        }
        end
    }

    #[cold]
    fn refuse(&mut self, refused: Refused, record: &[u8]) {
        if !(self.block.counting.rejects && matches!(refused.refusal.reject, Reject::Record(_))) {
            self.failure = Some(refused);
            return;
        }
        let mut cx = Context::default();
        cx.count(Event::Rejected, 1);
        self.tally.add_events(&cx, || refused.line);
        let original = match self.block.layout.source {
            Some(form) if form.family() == Family::Wide => utf16_32::original(form, record),
            _ => record.into(),
        };
        self.rejected.push((refused, original));
    }

    /// `end` is the block's, or that of the record that failed.
    pub fn finish(mut self, end: usize) -> Processed {
        Readings::new(self.block.layout.source, self.block.guesses)
            .count_lines(&self.block.bytes[..end], &mut self.tally);
        let lines = self.tally.lines;
        for &line in self.block.layout.declarations.iter().filter(|&&line| line <= lines) {
            self.tally.add_event(Event::Declaration, 1, || line);
        }
        self.tally.records = self.tally.lines - self.continuation_lines;
        Processed { tally: self.tally, rejected: self.rejected, failure: self.failure }
    }
}
