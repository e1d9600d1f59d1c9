//! Pulling a stream through a pipeline, on the caller's thread.

use super::Pipeline;
use crate::engine::{Cutter, IfBinary, Ledger, Worker};
use crate::message::name_of;
use crate::plan::Format;
use crate::record::Counting;
use crate::report::{Error, InputReport};
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

/// Reads a pipeline's output. An error of the pipeline comes as an [`io::Error`] around an [`Error`], after the records before it.
///
/// ```
/// let gbk = &b"id,city\n1,\xb9\xfe\xb6\xfb\xb1\xf5\n"[..];
/// let mut rows = csv::Reader::from_reader(hanpipe::Pipeline::preset("to-utf8")?.reader(gbk));
/// assert_eq!(&rows.records().next().unwrap()?[1], "哈尔滨");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Reader<R: Read> {
    pipeline: Pipeline,
    cutter: Cutter<R>,
    worker: Worker,
    ledger: Ledger,
    counting: Counting,
    state: State,
    output: Vec<u8>,
    /// How much of `output` has been read.
    used: usize,
}

enum State {
    Reading,
    Ended,
    Failed,
}

impl Pipeline {
    /// Wraps `input`, which may be gzip or zstd. A rejected record is an error here.
    pub fn reader<R: Read>(&self, input: R) -> Reader<R> {
        Reader::new(self, input, "<input>".into(), self.plan.input.format, IfBinary::Process)
    }

    /// [`reader`](Self::reader) for a file, whose extension gives the format if that is `auto`.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Reader<File>, Error> {
        let file = File::open(&path).map_err(|error| Error::io("read", name_of(path.as_ref()), error))?;
        Ok(self.open_as(path, file))
    }

    /// [`open`](Self::open) for the contents of a file that is elsewhere, such as in an object store.
    pub fn open_as<R: Read>(&self, name: impl AsRef<Path>, contents: R) -> Reader<R> {
        let format = self.plan.input.format.for_path(name.as_ref());
        Reader::new(self, contents, name_of(name.as_ref()), format, IfBinary::Fail)
    }
}

impl<R: Read> Reader<R> {
    fn new(pipeline: &Pipeline, input: R, name: String, format: Format, if_binary: IfBinary) -> Self {
        let encode = &pipeline.plan.encode;
        let mut output = Vec::new();
        encode.to.finish(&encode.preamble().unwrap_or_default(), &mut output);
        Self {
            pipeline: pipeline.clone(),
            cutter: Cutter::new(input, name.clone(), format, if_binary),
            worker: Worker::default(),
            ledger: Ledger::new(name),
            counting: Counting::default(),
            state: State::Reading,
            output,
            used: 0,
        }
    }

    pub(super) fn dropping_rejects(self) -> Self {
        Self { counting: Counting { rejects: true, ..self.counting }, ..self }
    }

    /// The counts of what has been read so far.
    pub fn report(&self) -> InputReport {
        self.ledger.tally.to_report(self.ledger.name.clone())
    }

    /// Replaces the output with that of the next block.
    fn refill(&mut self) {
        let Pipeline { plan, kernels, .. } = &self.pipeline;
        self.output.clear();
        self.used = 0;
        let (cut, end) = self.cutter.cut(plan, &mut self.worker);
        if let Some(cut) = cut {
            self.ledger.add(self.worker.process(kernels, cut, self.counting, &mut self.output));
            if let Err(error) = self.worker.finish(plan, None, &mut self.output) {
                self.ledger.error = Some(error);
            }
        }
        if let Some(end) = end {
            self.ledger.end(plan, end);
            self.state = State::Ended;
        }
    }
}

impl<R: Read> BufRead for Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.used == self.output.len() {
            if let Some(error) = self.ledger.error.take() {
                self.state = State::Failed;
                return Err(error.into());
            }
            match self.state {
                State::Reading => self.refill(),
                State::Ended => break,
                // Reading on after an error must not look like a clean end.
                State::Failed => {
                    let reason = "an earlier read failed".into();
                    return Err(Error::Input { input: self.ledger.name.clone(), reason }.into());
                }
            }
        }
        Ok(&self.output[self.used..])
    }

    fn consume(&mut self, len: usize) {
        self.used = self.output.len().min(self.used + len);
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}
