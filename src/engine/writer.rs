//! Putting a task's blocks back in order, and writing them.

use super::blocks::finish_output;
use super::compression::Compression;
use super::inspect::Inspected;
use super::ledger::Ledger;
use super::task::{End, Fate, Rejects, Settings, Sink};
use crate::plan::Plan;
use crate::record::Processed;
use crate::report::{Error, InputReport, Sample};
use std::collections::BTreeMap;

/// What a worker made of a block.
#[derive(Default)]
pub struct Piece {
    /// Its place among those of its task.
    pub sequence: u64,
    /// The name of its text, if it is the first of that.
    pub starts: Option<String>,
    /// The number of that text in its archive.
    pub member: Option<usize>,
    /// That of `output`.
    pub compression: Option<Compression>,
    pub output: Vec<u8>,
    /// Whether the output ends with a line end, unless it is empty.
    pub ends_line: Option<bool>,
    pub processed: Processed,
    pub inspected: Option<Inspected>,
    /// Why its output could not be finished.
    pub error: Option<Error>,
    /// How its text ended, if it is the last of that.
    pub end: Option<End>,
    /// The name of its input, if it is the last piece of the task.
    pub last_input: Option<String>,
}

/// Where a task's results go.
pub struct Destination<'a> {
    pub sink: Box<dyn Sink + 'a>,
    pub rejects: Option<Box<dyn Rejects + 'a>>,
    pub compression: Option<Compression>,
}

pub struct Writer<'a> {
    plan: &'a Plan,
    settings: &'a Settings<'a>,
    task: usize,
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
    /// Whether the output lacks something, and so is not kept.
    is_incomplete: bool,
    is_finished: bool,
    /// Of all inputs so far.
    records: u64,
    damaged_records: u64,
}

impl<'a> Writer<'a> {
    pub fn new(
        plan: &'a Plan,
        settings: &'a Settings,
        task: usize,
        input_count: usize,
        destination: Destination<'a>,
    ) -> Self {
        Self {
            plan,
            settings,
            task,
            input_count,
            destination: Some(destination),
            next_sequence: 0,
            early: BTreeMap::new(),
            ends_line: None,
            is_in_input: false,
            ledger: Ledger::default(),
            reports: Vec::with_capacity(input_count),
            is_incomplete: false,
            is_finished: false,
            records: 0,
            damaged_records: 0,
        }
    }

    /// The first text of which more blocks are of any use.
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
            if let Some(destination) = &mut self.destination
                && destination.sink.is_mirror()
            {
                destination.compression = piece.compression;
            }
            if self.ledger.error.is_none() {
                let written = match piece.error {
                    None => self
                        .observe(piece.inspected)
                        .and_then(|()| self.write(&piece.output, piece.ends_line, piece.processed)),
                    Some(error) => Err(error),
                };
                if let Err(error) = written {
                    self.ledger.error = Some(error);
                    self.destination = None;
                }
            }
            recycle(piece.output);
            if let Some(end) = piece.end {
                self.end_text(end, piece.member);
            }
            if let Some(input) = piece.last_input {
                self.finish(input);
            }
        }
    }

    /// This comes before the block is counted.
    fn observe(&mut self, inspected: Option<Inspected>) -> Result<(), Error> {
        let Some((inspected, inspection)) = inspected.zip(self.settings.inspection) else { return Ok(()) };
        if self.destination.is_none() {
            return Ok(());
        }
        let lines_before = self.ledger.tally.lines;
        self.ledger.changed_records += inspected.changed_records;
        let strip = self.ledger.strip.get_or_insert_default();
        for (lane, lines) in inspected.marks {
            strip.mark(lane, lines_before + lines.start..lines_before + lines.end);
        }
        inspected.samples.into_iter().try_for_each(|sample| {
            inspection.observer.add(self.task, &self.ledger.name, Sample { line: lines_before + sample.line, ..sample })
        })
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

    fn end_text(&mut self, end: End, member: Option<usize>) {
        let fate = match end {
            _ if self.ledger.error.is_some() => None,
            End::Done => Some(Fate::Converted),
            End::NotText(_) | End::Unopened(_) => Some(Fate::Copied),
            End::Skipped(_) | End::Failed(_) | End::TooLong => None,
        };
        self.ledger.end(self.plan, end);
        let mut report = std::mem::take(&mut self.ledger).into_report(self.plan, self.settings.counting.changes);
        match fate.map_or(Ok(false), |fate| self.tell_mirror(member, fate)) {
            Ok(is_mirrored) => report.copied = is_mirrored && fate == Some(Fate::Copied),
            Err(error) => {
                report.error = Some(error);
                self.destination = None;
            }
        }
        self.is_incomplete |= report.error.is_some() && !report.copied;
        self.reports.push(report);
    }

    /// Returns whether there is one.
    fn tell_mirror(&mut self, member: Option<usize>, fate: Fate) -> Result<bool, Error> {
        let Some(destination) = self.destination.as_mut().filter(|destination| destination.sink.is_mirror()) else {
            return Ok(false);
        };
        if self.ends_line.take().is_none() && fate == Fate::Converted {
            destination.write_empty(self.plan)?;
        }
        destination.sink.end_text(member, fate)?;
        Ok(true)
    }

    fn finish(&mut self, input: String) {
        self.is_finished = true;
        let committed = self.commit();
        if committed.is_err() || self.is_incomplete {
            self.reports.iter_mut().for_each(|report| report.copied = false);
        }
        let Err(error) = committed else { return };
        match self.reports.last_mut() {
            Some(last) if last.name == input => last.error = Some(error),
            _ => self.reports.push(InputReport { name: input, error: Some(error), ..InputReport::default() }),
        }
    }

    /// Makes the output final, if it is whole.
    fn commit(&mut self) -> Result<(), Error> {
        let Some(mut destination) = self.destination.take() else { return Ok(()) };
        if self.is_incomplete {
            return Ok(());
        }
        // Ctrl-C also ends the program that feeds a pipe, which looks like the end of the input.
        self.settings.control.check()?;
        self.check_damage(true)?;
        if self.ends_line.is_none() && !destination.sink.is_mirror() {
            destination.write_empty(self.plan)?;
        }
        // The rejects go first, so that no output ever exists without its own.
        if let Some(rejects) = &mut destination.rejects {
            rejects.flush()?;
        }
        destination.sink.commit()
    }

    /// The reports, once, after the last input has ended.
    pub fn take_reports(&mut self) -> Option<Vec<InputReport>> {
        std::mem::take(&mut self.is_finished).then(|| std::mem::take(&mut self.reports))
    }
}

impl Destination<'_> {
    /// Even an empty output has its BOM, and the header of its compression.
    fn write_empty(&mut self, plan: &Plan) -> Result<(), Error> {
        self.finish_and_write(plan, plan.encode.preamble().unwrap_or_default())
    }

    fn finish_and_write(&mut self, plan: &Plan, mut bytes: Vec<u8>) -> Result<(), Error> {
        finish_output(plan, self.compression, &mut bytes, &mut Vec::new())?;
        self.sink.write(&bytes)
    }
}
