//! Going through the inputs of a task, one piece at a time.

use super::blocks::{Cut, Worker};
use super::compression::Compression;
use super::control::Control;
use super::task::{End, Input, Inputs, Reader};
use super::unpacker::{Step, Unpacker};
use super::writer::Piece;
use crate::plan::Plan;
use crate::report::Error;

pub struct TaskReader<'a> {
    inputs: Inputs<'a>,
    /// That of the task's output. Without one, a mirror compresses each text as it was.
    compression: Option<Compression>,
    is_mirror: bool,
    /// The input being read, with its name.
    open: Option<(String, Unpacker<Reader<'a>>)>,
    /// The number of the text being read, and of the next piece.
    text: usize,
    sequence: u64,
    is_exhausted: bool,
}

impl<'a> TaskReader<'a> {
    pub fn new(inputs: Inputs<'a>, compression: Option<Compression>, is_mirror: bool) -> Self {
        Self { inputs, compression, is_mirror, open: None, text: 0, sequence: 0, is_exhausted: false }
    }

    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    /// The next piece, yet to be filled from its block. `None` if the input has nothing new.
    /// The texts before `wanted_from` are ended unread.
    pub fn cut(
        &mut self,
        plan: &Plan,
        control: &Control,
        wanted_from: usize,
        worker: &mut Worker,
    ) -> Option<(Piece, Option<Cut>)> {
        let stop = match wanted_from {
            _ if control.is_cancelled() => Some(End::Failed(Error::Cancelled)),
            usize::MAX => Some(End::Skipped("not reached, after an earlier failure".into())),
            _ => None,
        };
        let (name, mut unpacker) = match self.open.take() {
            Some(open) => open,
            None => {
                let Input { name, open } = self.inputs.next()?;
                match stop.map_or_else(open, Err) {
                    Ok(unpacker) => {
                        self.open = Some((name, unpacker));
                        return self.cut(plan, control, wanted_from, worker);
                    }
                    Err(end) => {
                        let step = Step { starts: Some(name.clone()), end: Some(end), ..Step::default() };
                        return self.piece(step, Some(name));
                    }
                }
            }
        };
        let mut step = match stop {
            Some(end) => unpacker.stop(end),
            None if self.text < wanted_from => unpacker.end_text(End::Done),
            None => unpacker.next(plan, worker),
        };
        // A read that is waiting fails when the job is cancelled.
        if control.is_cancelled() && matches!(step.end, Some(End::Failed(_))) {
            step.end = Some(End::Failed(Error::Cancelled));
        }
        if unpacker.is_done() {
            return self.piece(step, Some(name));
        }
        self.open = Some((name, unpacker));
        self.piece(step, None)
    }

    /// `ended` is the name of the input, if this is its last step.
    fn piece(&mut self, step: Step, ended: Option<String>) -> Option<(Piece, Option<Cut>)> {
        let Step { starts, cut, end, member, compression } = step;
        let is_cancelled = matches!(end, Some(End::Failed(Error::Cancelled)));
        let last_input = if self.inputs.len() == 0 || is_cancelled { ended } else { None };
        if cut.is_none() && end.is_none() && last_input.is_none() {
            return None;
        }
        self.is_exhausted = last_input.is_some();
        self.text += usize::from(end.is_some());
        let compression = if self.is_mirror { self.compression.or(compression) } else { self.compression };
        let piece = Piece { sequence: self.sequence, starts, end, member, compression, last_input, ..Piece::default() };
        self.sequence += 1;
        Some((piece, cut))
    }
}
