//! Pulling a stream through a pipeline, on the caller's thread.

use super::Pipeline;
use crate::engine::block::Block;
use crate::engine::source::{Buffer, Source};
use crate::engine::{End, IfBinary, finish_output, too_long};
use crate::error::name_of;
use crate::plan::Plan;
use crate::record::{Layout, Record};
use crate::report::Tally;
use crate::{Error, Format, InputReport};
use hanpipe_charset::{Evidence, Guess};
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

/// An input's blocks one after another, each with what detection made of it.
pub struct Blocks<R> {
    name: String,
    source: Source<R>,
    buffer: Buffer,
    evidence: Evidence,
    guesses: Vec<Guess>,
    end: Option<End>,
}

impl<R: Read> Blocks<R> {
    pub fn new(reader: R, name: String, format: Format, if_binary: IfBinary) -> Self {
        let source = Source::new(reader, name.clone(), format, if_binary);
        Self { name, source, buffer: Buffer::default(), evidence: Evidence::default(), guesses: Vec::new(), end: None }
    }

    /// Moves to the next block, which may be empty. `lines` is how many there have been so far.
    pub fn advance(&mut self, plan: &Plan, lines: u64) -> Result<bool, Error> {
        match self.end.as_mut().map(|end| std::mem::replace(end, End::Done)) {
            Some(End::Failed(error)) => return Err(error),
            Some(End::TooLong) => return Err(too_long(plan, &self.name, lines)),
            Some(_) => return Ok(false),
            None => self.end = self.source.next_block(plan, &mut self.buffer),
        }
        if self.source.layout().is_some_and(|layout| layout.source.is_none()) {
            self.guesses = plan.detector.survey(self.buffer.bytes()).decide(&mut self.evidence, |_| ());
        }
        Ok(true)
    }

    pub fn current(&self) -> Option<(&[u8], &Layout, &[Guess])> {
        Some((self.buffer.bytes(), self.source.layout()?, &self.guesses))
    }
}

/// Reads a pipeline's output. An error of the pipeline comes as an [`io::Error`] around an [`Error`], after the records before it.
///
/// ```
/// let gbk = &b"id,city\n1,\xb9\xfe\xb6\xfb\xb1\xf5\n"[..];
/// let mut rows = csv::Reader::from_reader(hanpipe::Pipeline::preset("to-utf8")?.reader(gbk));
/// assert_eq!(&rows.records().next().unwrap()?[1], "哈尔滨");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Reader<R> {
    pipeline: Pipeline,
    blocks: Blocks<R>,
    record: Record,
    tally: Tally,
    drops_rejects: bool,
    has_failed: bool,
    output: Vec<u8>,
    spare: Vec<u8>,
    /// How much of `output` has been read.
    used: usize,
}

impl Pipeline {
    /// Wraps `input`, which may be gzip or zstd. A rejected record is an error here.
    pub fn reader<R: Read>(&self, input: R) -> Reader<R> {
        Reader::new(self, Blocks::new(input, "<input>".into(), self.plan.input.format, IfBinary::Process))
    }

    /// [`reader`](Self::reader) for a file, whose extension gives the format if that is `auto`.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Reader<File>, Error> {
        let file = File::open(&path).map_err(|error| Error::io("read", name_of(path.as_ref()), error))?;
        Ok(self.open_as(path, file))
    }

    /// [`open`](Self::open) for the contents of a file that is elsewhere, such as in an object store.
    pub fn open_as<R: Read>(&self, name: impl AsRef<Path>, contents: R) -> Reader<R> {
        let format = self.plan.input.format.for_path(name.as_ref());
        Reader::new(self, Blocks::new(contents, name_of(name.as_ref()), format, IfBinary::Fail))
    }
}

impl<R: Read> Reader<R> {
    fn new(pipeline: &Pipeline, blocks: Blocks<R>) -> Self {
        let (record, tally, drops_rejects, has_failed, spare, used) = Default::default();
        let mut output = Vec::new();
        pipeline.plan.encode.to.finish(&pipeline.plan.encode.preamble().unwrap_or_default(), &mut output);
        Self { pipeline: pipeline.clone(), blocks, record, tally, drops_rejects, has_failed, output, spare, used }
    }

    pub(super) fn dropping_rejects(self) -> Self {
        Self { drops_rejects: true, ..self }
    }

    /// The counts of what has been read so far.
    pub fn report(&self) -> InputReport {
        self.tally.clone().into_report(self.blocks.name.clone(), None)
    }

    /// False at the end.
    fn refill(&mut self) -> Result<bool, Error> {
        let plan = &*self.pipeline.plan;
        if !self.blocks.advance(plan, self.tally.lines)? {
            return Ok(false);
        }
        self.output.clear();
        self.used = 0;
        let Some((bytes, layout, guesses)) = self.blocks.current() else { return Ok(true) };
        let block = Block {
            bytes,
            layout,
            guesses,
            is_first: self.tally.lines == 0,
            counts_changes: false,
            has_entity_places: false,
            keeps_rejects: self.drops_rejects,
        };
        let processed = block.process(plan, &mut self.record, &mut self.output);
        if let Some(refused) = processed.failure {
            self.blocks.end = Some(End::Failed(refused.into_error(&self.blocks.name, self.tally.lines)));
        }
        self.tally.append(&processed.tally);
        finish_output(plan, None, &mut self.output, &mut self.spare).map(|()| true)
    }
}

impl<R: Read> BufRead for Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        // Reading on after an error must not look like a clean end.
        if self.has_failed {
            return Err(
                Error::Input { input: self.blocks.name.clone(), reason: "an earlier read failed".into() }.into()
            );
        }
        while self.used == self.output.len() && self.refill().inspect_err(|_| self.has_failed = true)? {}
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
