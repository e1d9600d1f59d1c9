//! Running a pipeline over the rows of a column, on several threads.

use crate::arrow::values;
use crate::errors::from_io;
use crate::part::{Part, Value};
use crate::reader::as_utf8;
use arrow_array::ArrayRef;
use hanpipe::{Control, Error, Pipeline, Processor};
use hanpipe_charset::utf16_32;
use std::collections::BTreeMap;
use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// Rows are evidence for each other within a task, so its size must not depend on threads or chunks.
const TASK_ROWS: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    TextToText,
    BytesToText,
    BytesToBytes,
}

fn tasks(chunks: &[ArrayRef]) -> Vec<Vec<ArrayRef>> {
    let mut tasks = Vec::<Vec<ArrayRef>>::new();
    let mut rows = 0;
    for chunk in chunks {
        let mut start = 0;
        while start < chunk.len() {
            let len = (chunk.len() - start).min(TASK_ROWS - rows % TASK_ROWS);
            tasks.resize(rows / TASK_ROWS + 1, Vec::new());
            tasks[rows / TASK_ROWS].push(chunk.slice(start, len));
            start += len;
            rows += len;
        }
    }
    tasks
}

/// The error is that of the first row that fails.
pub fn process(
    pipeline: &Pipeline,
    chunks: &[ArrayRef],
    work: Work,
    threads: usize,
    control: &Control,
) -> Result<Part, Error> {
    let tasks = tasks(chunks);
    let next = AtomicUsize::new(0);
    let joined = Mutex::new(Joined::default());
    let worker = || {
        while !control.is_cancelled()
            && let number = next.fetch_add(1, Relaxed)
            && let Some(task) = tasks.get(number)
        {
            let result = process_task(pipeline.processor(), task, work, number * TASK_ROWS);
            joined.lock().unwrap_or_else(PoisonError::into_inner).add(number, result.inspect_err(|_| control.cancel()));
        }
    };
    std::thread::scope(|scope| {
        (1..threads.min(tasks.len())).for_each(|_| _ = scope.spawn(worker));
        worker();
    });
    let Joined { part, tasks: done, mut early } = joined.into_inner().unwrap_or_else(PoisonError::into_inner);
    if done == tasks.len() { Ok(part) } else { early.remove(&done).unwrap_or(Err(Error::Cancelled)) }
}

/// The results of the first tasks. Each is appended as soon as it is due, so that the next task can reuse its memory.
#[derive(Default)]
struct Joined {
    part: Part,
    tasks: usize,
    early: BTreeMap<usize, Result<Part, Error>>,
}

impl Joined {
    fn add(&mut self, number: usize, result: Result<Part, Error>) {
        self.early.insert(number, result);
        while let Some(Ok(due)) = self.early.get(&self.tasks) {
            self.part.append(due);
            self.early.remove(&self.tasks);
            self.tasks += 1;
        }
    }
}

/// A task's result so far.
struct Output<'a> {
    rows: &'a [Option<&'a [u8]>],
    rows_before: usize,
    part: Part,
    failure: Option<Error>,
}

impl Output<'_> {
    fn skip_nulls(&mut self) {
        while let Some(None) = self.rows.get(self.part.len()) {
            self.part.push(Value::Null);
        }
    }

    /// Takes the result of the next row that is not null.
    #[inline]
    fn push(&mut self, result: Result<Value, Error>) {
        self.skip_nulls();
        match result {
            Ok(value) => self.part.push(value),
            Err(mut error) => {
                self.part.push(Value::Null);
                if let Error::Record(record) | Error::Rejected(record) = &mut error {
                    record.input = "<column>".into();
                    record.line = (self.rows_before + self.part.len()) as u64;
                }
                self.failure.get_or_insert(error);
            }
        }
    }
}

fn process_task(mut processor: Processor, task: &[ArrayRef], work: Work, rows_before: usize) -> Result<Part, Error> {
    let rows: Vec<_> = task.iter().flat_map(|slice| values(slice)).collect();
    let mut present = rows.iter().flatten().copied();
    let part = Part::with_capacity(present.clone().map(<[u8]>::len).sum());
    let mut output = Output { rows: &rows, rows_before, part, failure: None };
    match work {
        Work::BytesToBytes => processor.bytes(present, |result| output.push(result.map(Value::Bytes))),
        Work::BytesToText => processor.decode(present, |result| output.push(result.map(Value::Text))),
        Work::TextToText => {
            while output.failure.is_none()
                && let Some(value) = present.next()
            {
                match simdutf8::basic::from_utf8(value) {
                    Ok(text) => output.push(processor.text(text).map(Value::Text)),
                    Err(_) => processor.decode([value], |result| output.push(result.map(Value::Text))),
                }
            }
        }
    }
    output.skip_nulls();
    output.failure.map_or(Ok(output.part), Err)
}

/// Processes consecutive lines of the file `name`, which another program cut at each byte 0A, as a run would.
pub fn process_lines(pipeline: &Pipeline, name: &str, chunks: &[ArrayRef]) -> Result<Part, Error> {
    let mut joined = Vec::new();
    for line in chunks.iter().flat_map(|chunk| values(chunk)) {
        joined.extend_from_slice(line.unwrap_or_default());
        joined.push(b'\n');
    }
    let is_wide = |encoding: &hanpipe::Encoding| encoding.family() == hanpipe_charset::Family::Wide;
    if let Some(form) = pipeline.input_encoding().filter(is_wide).or_else(|| utf16_32::recognise(&joined)) {
        let reason = format!("{form} cannot be split into lines by its bytes; run `hanpipe convert` on the file first");
        return Err(Error::Input { input: name.into(), reason });
    }
    let mut output = Vec::new();
    as_utf8(pipeline, pipeline.open_as(name, &joined[..]))?.read_to_end(&mut output).map_err(from_io)?;
    let output = simdutf8::basic::from_utf8(&output).map_err(|error| from_io(std::io::Error::other(error)))?;
    let mut part = Part::with_capacity(output.len());
    for line in output.strip_prefix('\u{feff}').unwrap_or(output).lines() {
        part.push(Value::Text(line));
    }
    Ok(part)
}
