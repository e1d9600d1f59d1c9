//! Putting a lane's blocks back in order, writing them, and adding up their counts.

use super::block::Processed;
use super::compression::Compression;
use super::{End, Settings, Sink};
use crate::files::RejectsSpool;
use crate::plan::Plan;
use crate::report::Tally;
use crate::{Error, InputReport};
use std::collections::BTreeMap;

/// What a worker made of a block.
pub struct Piece {
    pub sequence: u64,
    pub output: Vec<u8>,
    /// Whether the output ends with a line end, unless it is empty.
    pub ends_line: Option<bool>,
    pub processed: Processed,
    pub end: Option<End>,
}

/// Turns `output` into the bytes of the file: UTF-16 and the like, then compression.
pub fn finish_output(
    plan: &Plan,
    compression: Option<Compression>,
    output: &mut Vec<u8>,
    spare: &mut Vec<u8>,
) -> Result<(), Error> {
    if plan.encode.to.needs_finish() {
        spare.clear();
        plan.encode.to.finish(output, spare);
        std::mem::swap(output, spare);
    }
    if let Some(compression) = compression {
        spare.clear();
        compression.compress(output, spare).map_err(|error| Error::io("compress", "the output", error))?;
        std::mem::swap(output, spare);
    }
    Ok(())
}

pub fn too_long(plan: &Plan, input: &str, lines_before: u64) -> Error {
    let reason = format!(
        "the record is longer than {} bytes; if that is right, raise `max_record` under [input]",
        plan.input.max_record
    );
    Error::Input { input: format!("{input}:{}", lines_before + 1), reason }
}

pub struct Writer<'a> {
    plan: &'a Plan,
    settings: &'a Settings<'a>,
    names: Vec<String>,
    compression: Option<Compression>,
    is_always_made: bool,
    /// `None` once the lane as a whole has failed or finished.
    sink: Option<Box<dyn Sink + 'a>>,
    rejects: Option<RejectsSpool<'a>>,
    next_sequence: u64,
    early: BTreeMap<u64, Piece>,
    /// Whether what has been written ends with a line end, unless nothing has been.
    ends_line: Option<bool>,
    /// The counts and the error of the input in hand, and the reports of those before it.
    tally: Tally,
    error: Option<Error>,
    reports: Vec<InputReport>,
    /// Of the whole lane: the damaged records, and all.
    totals: (u64, u64),
}

impl<'a> Writer<'a> {
    pub fn new(
        plan: &'a Plan,
        settings: &'a Settings,
        lane: usize,
        names: Vec<String>,
        sink: Box<dyn Sink + 'a>,
        compression: Option<Compression>,
        is_always_made: bool,
    ) -> Self {
        let (sink, rejects) = (Some(sink), settings.rejects.map(|file| file.spool(lane)));
        let (next_sequence, early, ends_line, tally, error, reports, totals) = Default::default();
        Self {
            plan,
            settings,
            names,
            compression,
            is_always_made,
            sink,
            rejects,
            next_sequence,
            early,
            ends_line,
            tally,
            error,
            reports,
            totals,
        }
    }

    /// The first input of which more blocks are of any use.
    pub fn wanted_from(&self) -> usize {
        if self.sink.is_none() { usize::MAX } else { self.reports.len() + usize::from(self.error.is_some()) }
    }

    /// The first input for which the report may name more lines with entities.
    pub fn entity_places_from(&self) -> usize {
        self.reports.len() + usize::from(!self.tally.wants_entity_places())
    }

    /// Takes a piece in any order. `recycle` gets each buffer that has been written.
    pub fn accept(&mut self, piece: Piece, mut recycle: impl FnMut(Vec<u8>)) {
        self.early.insert(piece.sequence, piece);
        while let Some(Piece { output, ends_line, processed, end, .. }) = self.early.remove(&self.next_sequence) {
            self.next_sequence += 1;
            if self.error.is_none()
                && let Err(error) = self.write(&output, ends_line, processed)
            {
                (self.error, self.sink) = (Some(error), None);
            }
            recycle(output);
            if let Some(end) = end {
                self.end_input(end);
            }
        }
    }

    /// A failure of just this input is noted in `self`; the error is one of the whole lane.
    fn write(&mut self, output: &[u8], ends_line: Option<bool>, processed: Processed) -> Result<(), Error> {
        let Some(is_direct) = self.sink.as_ref().map(|sink| sink.is_direct()) else { return Ok(()) };
        let (name, lines_before) = (&self.names[self.reports.len()], self.tally.lines);
        self.error = processed.failure.map(|refused| refused.into_error(name, lines_before));
        self.tally.append(&processed.tally);
        self.totals = (self.totals.0 + processed.tally.damaged.count, self.totals.1 + processed.tally.records);
        if let Some(spool) = self.rejects.as_mut().filter(|_| !processed.rejected.is_empty()) {
            spool.add(name, lines_before, &processed.rejected)?;
            if is_direct {
                spool.flush()?
            }
        }
        if ends_line.is_some() {
            match self.ends_line {
                None => self.write_preamble()?,
                Some(false) => self.write_own(self.plan.encode.newline.replacing(b"\n").into())?,
                Some(true) => {}
            }
            self.ends_line = ends_line;
            self.sink.as_mut().map_or(Ok(()), |sink| sink.write(output))?;
        }
        self.check_damage(false)
    }

    fn check_damage(&self, is_whole: bool) -> Result<(), Error> {
        let checked =
            self.settings.max_damaged.map_or(Ok(()), |limit| limit.check(self.totals.0, self.totals.1, is_whole));
        checked.map_err(|error| {
            if let [name] = &self.names[..] {
                Error::Input { input: name.clone(), reason: error.to_string() }
            } else {
                error
            }
        })
    }

    fn write_preamble(&mut self) -> Result<(), Error> {
        let preamble = self.plan.encode.preamble().unwrap_or_default();
        if preamble.is_empty() { Ok(()) } else { self.write_own(preamble) }
    }

    fn write_own(&mut self, mut bytes: Vec<u8>) -> Result<(), Error> {
        finish_output(self.plan, self.compression, &mut bytes, &mut Vec::new())?;
        self.sink.as_mut().map_or(Ok(()), |sink| sink.write(&bytes))
    }

    fn end_input(&mut self, end: End) {
        let name = self.names[self.reports.len()].clone();
        let (skipped, error) = match (self.error.take(), end) {
            (Some(error), _) | (None, End::Failed(error)) => (None, Some(error)),
            (None, End::TooLong) => (None, Some(too_long(self.plan, &name, self.tally.lines))),
            (None, End::Skipped(reason)) => (Some(reason), None),
            (None, End::Done) => (None, None),
        };
        let stages = self.settings.counts_changes.then_some(&self.plan.stages[..]);
        self.reports.push(InputReport { skipped, error, ..std::mem::take(&mut self.tally).into_report(name, stages) });
        if self.reports.len() == self.names.len() {
            let committed = self.commit();
            self.sink = None;
            if let (Err(error), Some(last)) = (committed, self.reports.last_mut()) {
                last.error = Some(error);
            }
        }
    }

    fn commit(&mut self) -> Result<(), Error> {
        let is_wanted = self.is_always_made || self.reports.iter().any(|report| report.skipped.is_none());
        if self.sink.is_none() || !is_wanted || self.reports.iter().any(|report| report.error.is_some()) {
            return Ok(());
        }
        // Ctrl-C also ends the program that feeds a pipe, which looks like the end of the input.
        if self.settings.control.is_cancelled() {
            return Err(Error::Cancelled);
        }
        self.check_damage(true)?;
        if self.ends_line.is_none() {
            // Even an empty archive needs its header.
            self.write_own(self.plan.encode.preamble().unwrap_or_default())?;
        }
        // The rejects go first, so that no output ever exists without its own.
        self.rejects.as_mut().map_or(Ok(()), RejectsSpool::flush)?;
        self.sink.take().map_or(Ok(()), Sink::commit)
    }

    /// The reports, once, after the last input has ended.
    pub fn take_reports(&mut self) -> Option<Vec<InputReport>> {
        (!self.reports.is_empty() && self.reports.len() == self.names.len()).then(|| std::mem::take(&mut self.reports))
    }
}
