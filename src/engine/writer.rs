//! Putting a task's blocks back in order, and writing them.

use super::blocks::finish_output;
use super::compression::Compression;
use super::ledger::Ledger;
use super::task::{End, Rejects, Settings, Sink};
use crate::plan::Plan;
use crate::record::Processed;
use crate::report::{Error, InputReport};
use std::collections::BTreeMap;

/// What a worker made of a block.
#[derive(Default)]
pub struct Piece {
    /// Its place among those of its task.
    pub sequence: u64,
    /// The name of its input, if it is the first of that.
    pub starts: Option<String>,
    pub output: Vec<u8>,
    /// Whether the output ends with a line end, unless it is empty.
    pub ends_line: Option<bool>,
    pub processed: Processed,
    /// Why its output could not be finished.
    pub error: Option<Error>,
    /// How its input ended, if it is the last of that.
    pub end: Option<End>,
}

/// Where a task's results go.
pub struct Destination<'a> {
    pub sink: Box<dyn Sink + 'a>,
    pub rejects: Option<Box<dyn Rejects + 'a>>,
    pub compression: Option<Compression>,
    pub is_always_made: bool,
}

pub struct Writer<'a> {
    plan: &'a Plan,
    settings: &'a Settings<'a>,
    input_count: usize,
    /// `None` once the task as a whole has failed or finished.
    destination: Option<Destination<'a>>,
    next_sequence: u64,
    early: BTreeMap<u64, Piece>,
    /// Whether what has been written ends with a line end, unless nothing has been.
    ends_line: Option<bool>,
    /// Whether some of that is from the input in hand, whose blocks may end inside a hole.
    is_in_input: bool,
    /// The input in hand, and the reports of those before it.
    ledger: Ledger,
    reports: Vec<InputReport>,
    /// Of all inputs so far.
    records: u64,
    damaged_records: u64,
}

impl<'a> Writer<'a> {
    pub fn new(plan: &'a Plan, settings: &'a Settings, input_count: usize, destination: Destination<'a>) -> Self {
        Self {
            plan,
            settings,
            input_count,
            destination: Some(destination),
            next_sequence: 0,
            early: BTreeMap::new(),
            ends_line: None,
            is_in_input: false,
            ledger: Ledger::default(),
            reports: Vec::with_capacity(input_count),
            records: 0,
            damaged_records: 0,
        }
    }

    /// The first input of which more blocks are of any use.
    pub fn wanted_from(&self) -> usize {
        match self.destination {
            Some(_) => self.reports.len() + usize::from(self.ledger.error.is_some()),
            None => usize::MAX,
        }
    }

    /// Takes a piece in any order. `recycle` gets each buffer that has been written.
    pub fn accept(&mut self, piece: Piece, mut recycle: impl FnMut(Vec<u8>)) {
        self.early.insert(piece.sequence, piece);
        while let Some(piece) = self.early.remove(&self.next_sequence) {
            self.next_sequence += 1;
            if let Some(name) = piece.starts {
                self.ledger = Ledger::new(name);
                self.is_in_input = false;
            }
            if self.ledger.error.is_none() {
                let written = match piece.error {
                    None => self.write(&piece.output, piece.ends_line, piece.processed),
                    Some(error) => Err(error),
                };
                if let Err(error) = written {
                    self.ledger.error = Some(error);
                    self.destination = None;
                }
            }
            recycle(piece.output);
            if let Some(end) = piece.end {
                self.end_input(end);
            }
        }
    }

    /// A failure of just this input goes in its ledger; the error is one of the whole task.
    fn write(&mut self, output: &[u8], ends_line: Option<bool>, mut processed: Processed) -> Result<(), Error> {
        let Some(destination) = &mut self.destination else { return Ok(()) };
        let lines_before = self.ledger.tally.lines;
        let rejected = std::mem::take(&mut processed.rejected);
        self.records += processed.tally.records;
        self.damaged_records += processed.tally.damaged.count;
        self.ledger.add(processed);
        if !rejected.is_empty()
            && let Some(rejects) = &mut destination.rejects
        {
            rejects.add(&self.ledger.name, lines_before, &rejected)?;
            if destination.sink.is_direct() {
                rejects.flush()?;
            }
        }
        if ends_line.is_some() {
            let lead_in = match self.ends_line {
                None => self.plan.encode.preamble().unwrap_or_default(),
                // The input before did not end its last line.
                Some(false) if !self.is_in_input => self.plan.encode.newline.replacing(b"\n").into(),
                Some(_) => Vec::new(),
            };
            if !lead_in.is_empty() {
                destination.finish_and_write(self.plan, lead_in)?;
            }
            destination.sink.write(output)?;
            self.ends_line = ends_line;
            self.is_in_input = true;
        }
        self.check_damage(false)
    }

    fn check_damage(&self, is_complete: bool) -> Result<(), Error> {
        let Some(limit) = self.settings.max_damaged else { return Ok(()) };
        limit.check(self.damaged_records, self.records, is_complete).map_err(|error| match self.input_count {
            1 => Error::Input { input: self.ledger.name.clone(), reason: error.to_string() },
            _ => error,
        })
    }

    fn end_input(&mut self, end: End) {
        let is_skipped = matches!(end, End::Skipped(_));
        self.ledger.end(self.plan, end);
        if self.reports.len() + 1 == self.input_count
            && let Err(error) = self.commit(is_skipped)
        {
            self.ledger.error = Some(error);
        }
        self.reports.push(std::mem::take(&mut self.ledger).into_report(self.plan, self.settings.counting.changes));
    }

    /// Makes the output final, if it is wanted and whole.
    fn commit(&mut self, is_last_skipped: bool) -> Result<(), Error> {
        let Some(mut destination) = self.destination.take() else { return Ok(()) };
        let are_all_skipped = is_last_skipped && self.reports.iter().all(|report| report.skipped.is_some());
        let has_failed = self.ledger.error.is_some() || self.reports.iter().any(|report| report.error.is_some());
        if has_failed || (are_all_skipped && !destination.is_always_made) {
            return Ok(());
        }
        // Ctrl-C also ends the program that feeds a pipe, which looks like the end of the input.
        if self.settings.control.is_cancelled() {
            return Err(Error::Cancelled);
        }
        self.check_damage(true)?;
        if self.ends_line.is_none() {
            // Even an empty archive needs its header.
            destination.finish_and_write(self.plan, self.plan.encode.preamble().unwrap_or_default())?;
        }
        // The rejects go first, so that no output ever exists without its own.
        if let Some(rejects) = &mut destination.rejects {
            rejects.flush()?;
        }
        destination.sink.commit()
    }

    /// The reports, once, after the last input has ended.
    pub fn take_reports(&mut self) -> Option<Vec<InputReport>> {
        (self.reports.len() == self.input_count).then(|| std::mem::take(&mut self.reports))
    }
}

impl Destination<'_> {
    fn finish_and_write(&mut self, plan: &Plan, mut bytes: Vec<u8>) -> Result<(), Error> {
        finish_output(plan, self.compression, &mut bytes, &mut Vec::new())?;
        self.sink.write(&bytes)
    }
}
