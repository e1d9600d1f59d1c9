//! Whole columns, with nulls and on several threads, for the bindings of other languages.
//!
//! A column that fails or is cancelled leaves its processor as it was, however far each thread had come.

pub use super::batch::Cell;

use super::batch::{Encoder, Outcome, Turn, count, next_block};
use super::{Pipeline, Processor};
use crate::engine::Control;
use crate::record::{History, Record, Refusal, Refused};
use crate::report::{Error, Tally};
use crossbeam_channel::Receiver;
use hanpipe_charset::Evidence;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a column holds, and what its result is to.
#[derive(Clone, Copy, PartialEq)]
pub enum Conversion {
    /// A string that is not UTF-8, as Spark's may be, is decoded.
    TextToText,
    /// As [`Processor::decode`].
    BytesToText,
    /// As [`Processor::bytes`].
    BytesToBytes,
}

/// Where results go.
pub trait Results: Default + Send {
    /// For about so many bytes in so many rows.
    fn with_capacity(bytes: usize, rows: usize) -> Self;
    /// Adds a row.
    fn push(&mut self, cell: Cell);
    /// Adds the rows that come next.
    fn append(&mut self, later: Self);
}

impl Conversion {
    #[inline]
    fn input(self, row: Option<&[u8]>) -> Cell<'_> {
        match row {
            None => Cell::Null,
            Some(bytes) if self == Self::TextToText => {
                simdutf8::basic::from_utf8(bytes).map_or(Cell::Bytes(bytes), Cell::Text)
            }
            Some(bytes) => Cell::Bytes(bytes),
        }
    }

    #[inline]
    fn output<'a>(self, pipeline: &Pipeline, encoder: &'a mut Encoder, text: &'a str) -> Result<Cell<'a>, Refusal> {
        if self == Self::BytesToBytes { encoder.encode(pipeline, text).map(Cell::Bytes) } else { Ok(Cell::Text(text)) }
    }
}

fn len_of(row: &Option<&[u8]>) -> usize {
    row.map_or(0, <[u8]>::len)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where the next block will get a `T` from.
struct Handover<T>(Receiver<T>);

impl<T> Handover<T> {
    fn new(first: T) -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let _ = sender.send(first);
        Self(receiver)
    }

    fn next_turn<'a>(&mut self) -> Turn<'a, T> {
        let (to, next) = crossbeam_channel::bounded(1);
        Turn::Awaited { from: std::mem::replace(&mut self.0, next), to }
    }
}

/// The rows that no thread has taken yet.
struct Unread<I> {
    rows: I,
    blocks: usize,
    evidence: Handover<Evidence>,
    history: Handover<History>,
}

/// What became of some rows. Positions start from the first of them.
#[derive(Default)]
struct Done<R> {
    results: R,
    tally: Tally,
    failure: Option<Refused>,
}

/// The first blocks. Each is appended as soon as it is due, so that the next can reuse its memory.
#[derive(Default)]
struct Joined<R> {
    done: Done<R>,
    blocks: usize,
    early: BTreeMap<usize, Done<R>>,
}

impl<R: Results> Joined<R> {
    fn add(&mut self, number: usize, block: Done<R>) {
        self.early.insert(number, block);
        while self.done.failure.is_none()
            && let Some(due) = self.early.remove(&self.blocks)
        {
            self.done.failure =
                due.failure.map(|refused| Refused { line: self.done.tally.lines + refused.line, ..refused });
            self.done.results.append(due.results);
            self.done.tally.append(&due.tally);
            self.blocks += 1;
        }
    }
}

impl<R: Results> Done<R> {
    #[inline]
    fn add(&mut self, pipeline: &Pipeline, conversion: Conversion, encoder: &mut Encoder, outcome: Option<Outcome>) {
        let Some(Outcome { encoding, result }) = outcome else {
            self.tally.lines += 1;
            return self.results.push(Cell::Null);
        };
        let line = count(&mut self.tally, encoding, result.as_ref().ok().map(|result| result.1));
        match result.and_then(|(text, _)| conversion.output(pipeline, encoder, text)) {
            Ok(cell) => self.results.push(cell),
            Err(refusal) => _ = self.failure.get_or_insert(Refused { line, refusal }),
        }
    }
}

impl Processor<'_> {
    /// Processes `rows` on so many `threads`, which change nothing but the speed. The error is that of the first row that
    /// fails.
    #[doc(hidden)]
    pub fn column<'v, R: Results>(
        &mut self,
        rows: impl Iterator<Item = Option<&'v [u8]>> + Send,
        conversion: Conversion,
        threads: usize,
        control: &Control,
    ) -> Result<R, Error> {
        let pipeline = &*self.pipeline;
        let unread = Mutex::new(Unread {
            rows,
            blocks: 0,
            evidence: Handover::new(self.evidence.clone()),
            history: Handover::new(self.history.clone()),
        });
        let joined = Mutex::new(Joined::<R>::default());
        let has_failed = AtomicBool::new(false);
        let work = || {
            let mut record = Record::default();
            let mut encoder = Encoder::default();
            let mut rows = Vec::new();
            while !control.is_cancelled() && !has_failed.load(Relaxed) {
                let mut unread = lock(&unread);
                if !next_block(&mut unread.rows, len_of, &mut rows) {
                    return;
                }
                let number = unread.blocks;
                let evidence = unread.evidence.next_turn();
                let history = unread.history.next_turn();
                unread.blocks += 1;
                drop(unread);

                let cells: Vec<Cell> = rows.iter().map(|&row| conversion.input(row)).collect();
                let results = R::with_capacity(rows.iter().map(len_of).sum(), rows.len());
                let mut done = Done { results, ..Done::default() };
                pipeline.process_block(&mut record, &cells, evidence, history, |outcome| {
                    done.add(pipeline, conversion, &mut encoder, outcome);
                });
                has_failed.fetch_or(done.failure.is_some(), Relaxed);
                lock(&joined).add(number, done);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // If the system has no more threads, those that run do all the work.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        let done = std::mem::take(&mut lock(&joined).done);
        let unread = lock(&unread);
        let evidence = unread.evidence.0.try_recv().unwrap_or_default();
        let history = unread.history.0.try_recv().unwrap_or_default();
        self.commit(done, evidence, history, control)
    }

    /// [`column`](Self::column) for rows that are `keys` of `entries`. Each entry is processed once, and has a result, but
    /// it is the rows that count. An entry that fails and is in no row becomes null.
    #[doc(hidden)]
    pub fn dictionary<R: Results>(
        &mut self,
        entries: &[&[u8]],
        keys: impl Iterator<Item = Option<usize>>,
        conversion: Conversion,
        control: &Control,
    ) -> Result<R, Error> {
        let pipeline = &*self.pipeline;
        let mut evidence = self.evidence.clone();
        let mut history = self.history.clone();
        let mut done = Done::<R>::default();
        let mut encoder = Encoder::default();
        let mut outcomes = Vec::with_capacity(entries.len());
        let mut cells = entries.iter().map(|&entry| conversion.input(Some(entry)));
        let mut block = Vec::new();
        while next_block(&mut cells, Cell::len, &mut block) {
            if control.is_cancelled() {
                return Err(Error::Cancelled);
            }
            pipeline.process_block(
                &mut self.record,
                &block,
                Turn::Now(&mut evidence),
                Turn::Now(&mut history),
                |outcome| {
                    let Some(Outcome { encoding, result }) = outcome else { return };
                    let result =
                        result.and_then(|(text, cx)| Ok((conversion.output(pipeline, &mut encoder, text)?, *cx)));
                    done.results.push(result.as_ref().map_or(Cell::Null, |result| result.0));
                    outcomes.push(result.map(|(_, cx)| (encoding, cx.has_events().then(|| Box::new(cx)))));
                },
            );
        }
        for key in keys {
            match key.and_then(|key| outcomes.get(key)) {
                None => done.tally.lines += 1,
                Some(Ok((encoding, cx))) => _ = count(&mut done.tally, *encoding, cx.as_deref()),
                Some(Err(Refusal { stage, reject })) => {
                    done.failure =
                        Some(Refused { line: done.tally.lines + 1, refusal: Refusal::new(stage, reject.clone()) });
                    break;
                }
            }
        }
        self.commit(done, evidence, history, control)
    }

    fn commit<R>(
        &mut self,
        done: Done<R>,
        evidence: Evidence,
        history: History,
        control: &Control,
    ) -> Result<R, Error> {
        if let Some(refused) = done.failure {
            return Err(refused.into_error("<column>", self.tally.lines));
        }
        if control.is_cancelled() {
            return Err(Error::Cancelled);
        }
        self.tally.append(&done.tally);
        self.evidence = evidence;
        self.history = history;
        Ok(done.results)
    }
}
