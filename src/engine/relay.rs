//! Handing work around.
//!
//! There is no reader thread and no writer thread. A lane's reader travels through a channel: a worker takes it,
//! cuts a block and sends it on, so the block is processed by the core whose cache holds it. Whichever worker finds
//! the lane's writer free writes all the blocks that are due.

use super::block::{Block, Processed};
use super::compression::Compression;
use super::cores::{self, receive};
use super::source::{Buffer, Source};
use super::writer::{Piece, Writer, finish_output};
use super::{End, Input, Lane, Reader, Settings};
use crate::plan::Plan;
use crate::record::{KEPT_CAPACITY, Layout, Record};
use crate::{Error, InputReport, Report};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use hanpipe_charset::Evidence;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::Scope;

/// Runs the lanes, and reports on their inputs in order.
pub fn run<'a>(plan: &'a Plan, lanes: Vec<Lane<'a>>, settings: &'a Settings<'a>) -> Result<Report, Error> {
    let in_flight = 2 * settings.threads + 2;
    let relay = Relay {
        plan,
        settings,
        lanes_being_read: lanes.len().into(),
        reports: lanes.iter().map(|_| None).collect::<Vec<_>>().into(),
        readers: unbounded(),
        permits: unbounded(),
        spare_outputs: Mutex::default(),
        workers: 1.into(),
        unstarted: Mutex::new(lanes.into_iter().enumerate()),
    };
    (0..in_flight).for_each(|_| _ = relay.permits.0.send(()));
    if relay.lanes_being_read.load(Ordering::Relaxed) > 0 {
        std::thread::scope(|scope| relay.work(scope));
    }
    let reports: Option<Vec<_>> = std::mem::take(&mut *lock(&relay.reports)).into_iter().collect();
    Ok(Report { inputs: reports.ok_or(Error::Cancelled)?.into_iter().flatten().collect(), error: None })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

type Channel<T> = (Sender<T>, Receiver<T>);

struct Relay<'a> {
    plan: &'a Plan,
    settings: &'a Settings<'a>,
    unstarted: Mutex<std::iter::Enumerate<std::vec::IntoIter<Lane<'a>>>>,
    /// Readers that have more to give. `None` tells a worker to stop.
    readers: Channel<Option<Box<LaneReader<'a>>>>,
    lanes_being_read: AtomicUsize,
    /// One is taken for each block until it is written, which bounds the memory.
    permits: Channel<()>,
    /// A stack, so that a worker gets back the buffer that is in its cache.
    spare_outputs: Mutex<Vec<Vec<u8>>>,
    workers: AtomicUsize,
    reports: Mutex<Vec<Option<Vec<InputReport>>>>,
}

/// The part of a lane that all its blocks share.
struct LaneOutput<'a> {
    index: usize,
    compression: Option<Compression>,
    finished: Channel<Piece>,
    writer: Mutex<Writer<'a>>,
    /// The inputs before this one have failed or ended, so more of them would be wasted.
    wanted_from: AtomicUsize,
    entity_places_from: AtomicUsize,
}

struct LaneReader<'a> {
    output: Arc<LaneOutput<'a>>,
    inputs: std::vec::IntoIter<Input<'a>>,
    source: Option<Source<Reader<'a>>>,
    /// The number of the input being read, and of the next block.
    input: usize,
    sequence: u64,
    /// Where the input's block before the next will send its evidence.
    evidence: Option<Receiver<Evidence>>,
}

/// A block that a worker has cut.
struct Cut {
    sequence: u64,
    layout: Option<Arc<Layout>>,
    has_entity_places: bool,
    evidence_from: Option<Receiver<Evidence>>,
    evidence_to: Sender<Evidence>,
    end: Option<End>,
}

impl LaneReader<'_> {
    /// `None` if the input has nothing yet.
    fn cut(&mut self, plan: &Plan, buffer: &mut Buffer) -> Option<Cut> {
        let is_wanted = self.input >= self.output.wanted_from.load(Ordering::Relaxed);
        let mut end = (!is_wanted).then(|| End::Skipped("not reached, after an earlier failure".into()));
        if self.source.is_none() {
            let Input { name, format, if_binary, open } = self.inputs.next()?;
            match is_wanted.then(open) {
                Some(Ok(reader)) => self.source = Some(Source::new(reader, name, format, if_binary)),
                not_opened => end = not_opened.and_then(Result::err).or(end),
            }
        }
        let mut layout = None;
        if let Some(source) = self.source.as_mut().filter(|_| is_wanted) {
            end = source.next_block(plan, buffer);
            layout = source.layout().filter(|_| !buffer.bytes().is_empty()).cloned();
        }
        if layout.is_none() && end.is_none() {
            return None;
        }
        let (evidence_to, next) = bounded(1);
        let has_entity_places = self.input < self.output.entity_places_from.load(Ordering::Relaxed);
        let cut = Cut {
            sequence: self.sequence,
            layout,
            has_entity_places,
            evidence_from: self.evidence.replace(next),
            evidence_to,
            end,
        };
        self.sequence += 1;
        if cut.end.is_some() {
            (self.source, self.evidence, self.input) = (None, None, self.input + 1);
        }
        Some(cut)
    }

    fn is_exhausted(&self) -> bool {
        self.source.is_none() && self.inputs.len() == 0
    }
}

/// Wakes the other workers when one stops, be it by a panic, so that none waits for ever.
struct WakeOthers<'r, 'a>(&'r Relay<'a>);

impl Drop for WakeOthers<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.settings.control.cancel();
        }
        let _ = self.0.readers.0.send(None);
        let _ = self.0.permits.0.send(());
    }
}

impl<'a> Relay<'a> {
    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let _wake = WakeOthers(self);
        let (mut buffer, mut record, mut spare) = (Buffer::default(), Record::default(), Vec::new());
        while let Some(mut reader) = self.next_reader() {
            let cut = reader.cut(self.plan, &mut buffer);
            let output = reader.output.clone();
            let has_more = if reader.is_exhausted() {
                self.lanes_being_read.fetch_sub(1, Ordering::AcqRel) > 1
            } else {
                self.readers.0.send(Some(reader)).is_ok()
            };
            match cut {
                Some(cut) => {
                    if has_more {
                        self.add_worker(scope)
                    }
                    let piece = self.process(cut, buffer.bytes(), output.compression, &mut record, &mut spare);
                    self.deliver(&output, piece);
                }
                None => _ = self.permits.0.send(()),
            }
            if !has_more {
                return;
            }
        }
    }

    /// Workers are started as work appears, so that a short input needs no thread.
    fn add_worker<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let one_more = |workers| (workers < self.settings.threads).then_some(workers + 1);
        if self.workers.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).is_ok() {
            // If the system has no more threads, those that run do all the work.
            let _ = cores::spawn(scope, move || self.work(scope));
        }
    }

    /// Waits for a permit, and then for a lane to read: one that is under way if any is free, else a new one.
    fn next_reader(&self) -> Option<Box<LaneReader<'a>>> {
        receive(&self.permits.1).filter(|()| !self.settings.control.is_cancelled())?;
        if let Ok(free) = self.readers.1.try_recv() {
            return free;
        }
        let Some((index, lane)) = lock(&self.unstarted).next() else { return receive(&self.readers.1)? };
        let Lane { inputs, sink, compression, is_always_made } = lane;
        let names = inputs.iter().map(|input| input.name.clone()).collect();
        let writer = Writer::new(self.plan, self.settings, index, names, sink, compression, is_always_made).into();
        let output = LaneOutput {
            index,
            compression,
            finished: unbounded(),
            writer,
            wanted_from: 0.into(),
            entity_places_from: 0.into(),
        }
        .into();
        Some(
            LaneReader { output, inputs: inputs.into_iter(), source: None, input: 0, sequence: 0, evidence: None }
                .into(),
        )
    }

    fn process(
        &self,
        cut: Cut,
        bytes: &[u8],
        compression: Option<Compression>,
        record: &mut Record,
        spare: &mut Vec<u8>,
    ) -> Piece {
        let Cut { sequence, layout, has_entity_places, evidence_from, evidence_to, mut end } = cut;
        let (mut output, mut processed) = (lock(&self.spare_outputs).pop().unwrap_or_default(), Processed::default());
        if let Some(layout) = &layout {
            let is_first = evidence_from.is_none();
            let guesses = layout.source.is_none().then(|| {
                let survey = self.plan.detector.survey(bytes);
                let mut evidence = evidence_from.and_then(|earlier| receive(&earlier)).unwrap_or_default();
                survey.decide(&mut evidence, |evidence| _ = evidence_to.send(evidence.clone()))
            });
            let (counts_changes, keeps_rejects) = (self.settings.counts_changes, self.settings.rejects.is_some());
            let block = Block {
                bytes,
                layout,
                guesses: &guesses.unwrap_or_default(),
                is_first,
                counts_changes,
                has_entity_places,
                keeps_rejects,
            };
            processed = block.process(self.plan, record, &mut output);
        }
        let ends_line = output.last().map(|&last| last == b'\n');
        if let Some(Err(error)) = ends_line.map(|_| finish_output(self.plan, compression, &mut output, spare)) {
            end = Some(End::Failed(error));
        }
        Piece { sequence, output, ends_line, processed, end }
    }

    fn deliver(&self, output: &LaneOutput, piece: Piece) {
        let _ = output.finished.0.send(piece);
        // If another worker is writing, it will see the piece: it looks again after it lets go. The fence keeps
        // the two from each missing the other's step.
        loop {
            std::sync::atomic::fence(Ordering::SeqCst);
            let Some(mut writer) = (!output.finished.1.is_empty()).then(|| output.writer.try_lock().ok()).flatten()
            else {
                return;
            };
            for piece in output.finished.1.try_iter() {
                writer.accept(piece, |written| self.recycle(written));
                output.wanted_from.store(writer.wanted_from(), Ordering::Relaxed);
                output.entity_places_from.store(writer.entity_places_from(), Ordering::Relaxed);
            }
            if let Some(reports) = writer.take_reports() {
                lock(&self.reports)[output.index] = Some(reports);
            }
        }
    }

    fn recycle(&self, mut written: Vec<u8>) {
        if written.capacity() <= KEPT_CAPACITY {
            written.clear();
            lock(&self.spare_outputs).push(written);
        }
        let _ = self.permits.0.send(());
    }
}
