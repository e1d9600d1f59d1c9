//! Spreading tasks and their blocks over threads.
//!
//! There is no reader thread and no writer thread. A task's reader travels through a channel: a worker takes it,
//! cuts a block and sends it on, so the block is processed by the core whose cache holds it. Whichever worker finds
//! the task's writer free writes all the blocks that are due.

use super::blocks::{Cut, Worker};
use super::cores::{self, receive};
use super::inspect::Subject;
use super::task::{Settings, Task};
use super::task_reader::TaskReader;
use super::writer::{Destination, Piece, Writer};
use crate::fast::Kernels;
use crate::record::KEPT_CAPACITY;
use crate::report::{Error, InputReport, Report};
use crossbeam_channel::{Receiver, Sender};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::Scope;

/// How many blocks may be cut and not yet written. This bounds the memory.
fn max_blocks_in_flight(threads: usize) -> usize {
    2 * threads + 2
}

/// How many tasks may be under way at once: each is being read, or has a block in flight.
pub fn max_open_tasks(threads: usize) -> usize {
    threads + max_blocks_in_flight(threads)
}

/// Runs the tasks, and reports on their inputs in order. A task is taken from `tasks` only when it can start.
pub fn run<'a>(
    kernels: &'a Kernels,
    tasks: impl ExactSizeIterator<Item = Task<'a>> + Send + 'a,
    settings: &'a Settings<'a>,
) -> Result<Report, Error> {
    let report = run_until_cancelled(kernels, tasks, settings);
    if report.error.is_some() { Err(Error::Cancelled) } else { Ok(report) }
}

/// [`run`], with the report so far if it is cancelled. That has [`Error::Cancelled`] as its own error.
pub fn run_until_cancelled<'a>(
    kernels: &'a Kernels,
    tasks: impl ExactSizeIterator<Item = Task<'a>> + Send + 'a,
    settings: &'a Settings<'a>,
) -> Report {
    let task_count = tasks.len();
    let scheduler = Scheduler {
        kernels,
        settings,
        unstarted: Mutex::new(Box::new(tasks.enumerate())),
        open_tasks: Queue::default(),
        tasks_being_read: task_count.into(),
        permits: Queue::default(),
        spare_outputs: Mutex::default(),
        workers: 1.into(),
        reports: Mutex::new(Reports { inputs: Vec::with_capacity(task_count), ..Reports::default() }),
    };
    for _ in 0..max_blocks_in_flight(settings.threads) {
        scheduler.permits.push(());
    }
    if task_count > 0 {
        std::thread::scope(|scope| scheduler.work(scope));
        scheduler.end_cancelled_tasks();
    }
    let reports = std::mem::take(&mut *lock(&scheduler.reports));
    let is_cut_short = |input: &InputReport| matches!(input.error, Some(Error::Cancelled));
    let is_cancelled = reports.tasks < task_count || reports.inputs.iter().any(is_cut_short);
    Report { inputs: reports.inputs, error: is_cancelled.then_some(Error::Cancelled) }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Both ends of a channel.
struct Queue<T> {
    sender: Sender<T>,
    receiver: Receiver<T>,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        let (sender, receiver) = crossbeam_channel::unbounded();
        Self { sender, receiver }
    }
}

impl<T> Queue<T> {
    fn push(&self, item: T) {
        // The receiver is right here, so this cannot fail.
        let _ = self.sender.send(item);
    }
}

struct Scheduler<'a> {
    kernels: &'a Kernels,
    settings: &'a Settings<'a>,
    unstarted: Mutex<Box<dyn Iterator<Item = (usize, Task<'a>)> + Send + 'a>>,
    /// Those that no worker is reading. `None` tells a worker to stop.
    open_tasks: Queue<Option<Box<OpenTask<'a>>>>,
    tasks_being_read: AtomicUsize,
    /// One is taken for each block until it is written.
    permits: Queue<()>,
    /// A stack, so that a worker gets back the buffer that is in its cache.
    spare_outputs: Mutex<Vec<Vec<u8>>>,
    workers: AtomicUsize,
    reports: Mutex<Reports>,
}

/// Puts the reports of tasks in order.
#[derive(Default)]
struct Reports {
    /// Those of the first so many tasks.
    inputs: Vec<InputReport>,
    tasks: usize,
    early: BTreeMap<usize, Vec<InputReport>>,
}

impl Reports {
    fn add(&mut self, task: usize, reports: Vec<InputReport>) {
        self.early.insert(task, reports);
        while let Some(due) = self.early.remove(&self.tasks) {
            // A task may have a million inputs, whose reports are better moved than copied.
            if self.inputs.is_empty() && due.len() > self.inputs.capacity() {
                self.inputs = due;
            } else {
                self.inputs.extend(due);
            }
            self.tasks += 1;
        }
    }
}

/// The part of a task that all its blocks share.
struct TaskOutput<'a> {
    index: usize,
    finished: Queue<Piece>,
    writer: Mutex<Writer<'a>>,
    /// The texts before this one have failed or ended, so more of them would be wasted.
    wanted_from: AtomicUsize,
}

/// A task that has more to read.
struct OpenTask<'a> {
    reader: TaskReader<'a>,
    output: Arc<TaskOutput<'a>>,
}

/// Wakes the other workers when one stops, be it by a panic, so that none waits for ever.
struct WakeOthers<'s, 'a>(&'s Scheduler<'a>);

impl Drop for WakeOthers<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.settings.control.cancel();
        }
        self.0.open_tasks.push(None);
        self.0.permits.push(());
    }
}

impl<'a> Scheduler<'a> {
    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let _wake = WakeOthers(self);
        let mut worker = Worker::default();
        while let Some(mut task) = self.next_task() {
            let next = self.cut(&mut task, &mut worker);
            let output = task.output.clone();
            let has_more = self.pass_on(task);
            if let Some((mut piece, cut)) = next {
                if has_more {
                    self.add_worker(scope);
                }
                if let Some(cut) = cut {
                    self.process(output.index, cut, &mut worker, &mut piece);
                }
                self.deliver(&output, piece);
            } else {
                self.permits.push(());
            }
            if !has_more {
                return;
            }
        }
    }

    /// Those that the workers have left under way, so that what they have done is reported.
    fn end_cancelled_tasks(&self) {
        for mut task in self.open_tasks.receiver.try_iter().flatten() {
            if let Some((piece, _)) = self.cut(&mut task, &mut Worker::default()) {
                self.deliver(&task.output, piece);
            }
        }
    }

    fn cut(&self, task: &mut OpenTask, worker: &mut Worker) -> Option<(Piece, Option<Cut>)> {
        let wanted_from = task.output.wanted_from.load(Ordering::Relaxed);
        task.reader.cut(&self.kernels.plan, self.settings.control, wanted_from, worker)
    }

    /// Lets another worker have `task`. Returns whether any task has more to read.
    fn pass_on(&self, task: Box<OpenTask<'a>>) -> bool {
        if task.reader.is_exhausted() {
            return self.tasks_being_read.fetch_sub(1, Ordering::AcqRel) > 1;
        }
        self.open_tasks.push(Some(task));
        true
    }

    /// Workers are started as work appears, so that a short input needs no thread.
    fn add_worker<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let one_more = |workers| (workers < self.settings.threads).then_some(workers + 1);
        if self.workers.try_update(Ordering::Relaxed, Ordering::Relaxed, one_more).is_ok() {
            // If the system has no more threads, those that run do all the work.
            let _ = cores::spawn(scope, move || self.work(scope));
        }
    }

    /// Waits for a permit, and then for a task to read: one that is under way if any is free, else a new one.
    fn next_task(&self) -> Option<Box<OpenTask<'a>>> {
        receive(&self.permits.receiver)?;
        if self.settings.control.is_cancelled() {
            return None;
        }
        if let Ok(free) = self.open_tasks.receiver.try_recv() {
            return free;
        }
        let unstarted = lock(&self.unstarted).next();
        match unstarted {
            Some((index, task)) => Some(self.start(index, task)),
            None => receive(&self.open_tasks.receiver)?,
        }
    }

    fn start(&self, index: usize, task: Task<'a>) -> Box<OpenTask<'a>> {
        let Task { inputs, sink, rejects, compression } = task;
        let is_mirror = sink.is_mirror();
        let destination = Destination { sink, rejects, compression };
        let writer = Mutex::new(Writer::new(&self.kernels.plan, self.settings, index, inputs.len(), destination));
        let output = TaskOutput { index, finished: Queue::default(), writer, wanted_from: 0.into() };
        Box::new(OpenTask { reader: TaskReader::new(inputs, compression, is_mirror), output: output.into() })
    }

    fn process(&self, task: usize, cut: Cut, worker: &mut Worker, piece: &mut Piece) {
        piece.output = lock(&self.spare_outputs).pop().unwrap_or_default();
        let inspect = |subject: Subject| {
            piece.inspected = self.settings.inspection.map(|inspection| inspection.inspect(task, subject));
        };
        piece.processed =
            worker.process_and_inspect(self.kernels, cut, self.settings.counting, &mut piece.output, inspect);
        piece.ends_line = piece.output.last().map(|&last| last == b'\n');
        if !piece.output.is_empty()
            && let Err(error) = worker.finish(&self.kernels.plan, piece.compression, &mut piece.output)
        {
            piece.error = Some(error);
        }
    }

    fn deliver(&self, output: &TaskOutput, piece: Piece) {
        output.finished.push(piece);
        // If another worker is writing, it will see the piece: it looks again after it lets go. The fence keeps
        // the two from each missing the other's step.
        loop {
            std::sync::atomic::fence(Ordering::SeqCst);
            if output.finished.receiver.is_empty() {
                return;
            }
            let Ok(mut writer) = output.writer.try_lock() else { return };
            for piece in output.finished.receiver.try_iter() {
                writer.accept(piece, |written| self.recycle(written));
                output.wanted_from.store(writer.wanted_from(), Ordering::Relaxed);
            }
            if let Some(reports) = writer.take_reports() {
                lock(&self.reports).add(output.index, reports);
            }
        }
    }

    fn recycle(&self, mut written: Vec<u8>) {
        if (1..=KEPT_CAPACITY).contains(&written.capacity()) {
            written.clear();
            lock(&self.spare_outputs).push(written);
        }
        self.permits.push(());
    }
}
