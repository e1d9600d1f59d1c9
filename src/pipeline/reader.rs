//! Pulling a stream through a pipeline, on the caller's thread.

use super::Pipeline;
use super::members::sum;
use super::self_test::as_text;
use super::split::{Side, Split};
use super::stream::{Rejected, RejectsSink, STREAM_NAME};
use crate::engine::archive::ReadSeek;
use crate::engine::{End, IfBinary, Ledger, Rejects, Step, Unpacker, Worker};
use crate::message::name_of;
use crate::record::Counting;
use crate::report::{Error, InputReport, Tally};
use hanpipe_charset::Family;
use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::ops::Range;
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
    name: String,
    unpacker: Unpacker<R>,
    worker: Worker,
    split: Split,
    rejects: Option<RejectsSink<'static>>,
    gives_text: bool,
    /// Of the text in hand, or of the last one.
    ledger: Ledger,
    skipped: Option<String>,
    earlier: Vec<EarlierText>,
    state: State,
    /// The line end that the output so far lacks, to go before that of another text.
    lead_in: Vec<u8>,
    /// Whether the text in hand has had no output yet.
    is_at_start: bool,
    output: Vec<u8>,
    /// How much of `output` has been read.
    used: usize,
}

struct EarlierText {
    name: String,
    skipped: Option<String>,
    tally: Tally,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    BeforeAll,
    InText,
    AfterText,
    Ended,
    Failed,
}

impl Pipeline {
    /// Wraps `input`, which may be compressed, or an archive, whose members are joined.
    pub fn reader<R: Read>(&self, input: R) -> Reader<R> {
        Reader::new(self, input, STREAM_NAME.into(), IfBinary::Process)
    }

    /// [`reader`](Self::reader) for a file, whose extension gives the format if that is `auto`.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Reader<File>, Error> {
        let file = File::open(&path).map_err(|error| Error::io("read", name_of(path.as_ref()), error))?;
        if file.metadata().is_ok_and(|metadata| metadata.is_file())
            && let Ok(again) = file.try_clone()
        {
            return Ok(self.open_as(path, file).seekable_as(again));
        }
        Ok(self.open_as(path, file))
    }

    /// [`open`](Self::open) for the contents of a file that is elsewhere, such as in an object store.
    pub fn open_as<R: Read>(&self, name: impl AsRef<Path>, contents: R) -> Reader<R> {
        Reader::new(self, contents, name_of(name.as_ref()), IfBinary::Fail)
    }

    /// [`open_as`](Self::open_as) for a file that was only found in a folder, and so is skipped if it is not text.
    #[doc(hidden)]
    pub fn open_found<R: Read>(&self, name: impl AsRef<Path>, contents: R) -> Reader<R> {
        Reader::new(self, contents, name_of(name.as_ref()), IfBinary::Skip)
    }
}

impl<R: Read> Reader<R> {
    fn new(pipeline: &Pipeline, input: R, name: String, if_binary: IfBinary) -> Self {
        let encode = &pipeline.plan.encode;
        let mut output = Vec::new();
        encode.to.finish(&encode.preamble().unwrap_or_default(), &mut output);
        Self {
            pipeline: pipeline.clone(),
            unpacker: Unpacker::new(input, name.clone(), pipeline.plan.input.format, if_binary),
            worker: Worker::default(),
            split: Split::new(0..u64::MAX),
            rejects: None,
            gives_text: false,
            ledger: Ledger::new(name.clone()),
            name,
            skipped: None,
            earlier: Vec::new(),
            state: State::BeforeAll,
            lead_in: Vec::new(),
            is_at_start: true,
            output,
            used: 0,
        }
    }

    /// Gives `take` each rejected record, which is otherwise an error. Its own error ends the reading.
    #[must_use]
    pub fn rejects(self, take: impl FnMut(Rejected) -> io::Result<()> + Send + 'static) -> Self {
        Self { rejects: Some(RejectsSink(Box::new(take))), ..self }
    }

    /// Gives the text that the output stands for, in UTF-8 with no BOM. Call it before the first read.
    #[must_use]
    pub fn in_utf8(self) -> Self {
        Self { gives_text: true, output: Vec::new(), ..self }
    }

    /// Lets a zip be read where it is, through a second handle on the input. Otherwise it is copied to a temporary file,
    /// as its index is at its end.
    #[must_use]
    pub fn seekable_as(self, mut again: impl Read + Seek + Send + 'static) -> Self {
        let reopen = Box::new(move || again.rewind().map(|()| Box::new(again) as Box<dyn ReadSeek>));
        Self { unpacker: self.unpacker.reopened_by(Some(reopen)), ..self }
    }

    /// Gives only the blocks that start in this range of the input. The last split must have no end.
    #[doc(hidden)]
    #[must_use]
    pub fn split(self, range: Range<u64>) -> Self {
        Self { split: Split::new(range), ..self }
    }

    /// The counts of what has been read so far. The members of an archive are counted as one.
    pub fn report(&self) -> InputReport {
        sum(&self.name, self.reports())
    }

    /// The same for each member so far, also those that were skipped as not text; or for the one input.
    pub fn reports(&self) -> Vec<InputReport> {
        let earlier = self.earlier.iter().map(|text| (&text.name, &text.skipped, &text.tally));
        let texts = earlier.chain([(&self.ledger.name, &self.skipped, &self.ledger.tally)]);
        texts
            .map(|(name, skipped, tally)| InputReport { skipped: skipped.clone(), ..tally.to_report(name.clone()) })
            .collect()
    }

    /// In place of reading: the name of a text, and its next whole lines in UTF-8. `None` at the end.
    #[doc(hidden)]
    pub fn next_lines(&mut self) -> Result<Option<(&str, &[u8])>, Error> {
        self.gives_text = true;
        self.output.clear();
        let mut block = Vec::new();
        while self.has_more()? {
            self.next_block(&mut block);
            let ends_line = block.ends_with(b"\n") || self.state != State::InText;
            self.finish(&mut block);
            if self.output.is_empty() {
                std::mem::swap(&mut self.output, &mut block);
            } else {
                self.output.append(&mut block);
            }
            if ends_line && !self.output.is_empty() {
                return Ok(Some((&self.ledger.name, &self.output)));
            }
        }
        Ok(None)
    }

    fn has_more(&mut self) -> Result<bool, Error> {
        if let Some(error) = self.ledger.error.take() {
            self.state = State::Failed;
            return Err(error);
        }
        // Reading on after an error must not look like a clean end.
        if self.state == State::Failed {
            return Err(Error::Input { input: self.ledger.name.clone(), reason: "an earlier read failed".into() });
        }
        Ok(self.state != State::Ended && !self.unpacker.is_done())
    }

    /// Puts the output of the next block in `out`, as it is before [`finish`](Self::finish). It may be empty.
    fn next_block(&mut self, out: &mut Vec<u8>) {
        let Pipeline { plan, kernels, .. } = &self.pipeline;
        out.clear();
        let Step { starts, cut, end, .. } = self.unpacker.next(plan, &mut self.worker);
        if let Some(name) = starts {
            let Ledger { name, tally, .. } = std::mem::replace(&mut self.ledger, Ledger::new(name));
            if self.state != State::BeforeAll {
                self.earlier.push(EarlierText { name, skipped: self.skipped.take(), tally });
            }
            self.state = State::InText;
            self.is_at_start = true;
        }
        if let Some(cut) = cut {
            match self.split.place(self.worker.bytes().len(), cut.is_piece) {
                Side::Before => {
                    self.worker.detect(plan, &cut);
                    self.ledger.tally.lines += hanpipe_vector::count_lines(self.worker.bytes()) as u64;
                }
                Side::Inside => {
                    let counting = Counting { rejects: self.rejects.is_some(), ..Counting::default() };
                    let processed = self.worker.process(kernels, cut, counting, out);
                    if let Some(rejects) = &mut self.rejects
                        && let Err(error) = rejects.add(&self.ledger.name, self.ledger.tally.lines, &processed.rejected)
                    {
                        out.clear();
                        self.ledger.error = Some(error);
                    }
                    self.ledger.add(processed);
                }
                Side::After => {
                    self.state = State::Ended;
                    return;
                }
            }
        }
        if let Some(end) = end {
            if let End::Skipped(reason) | End::NotText(reason) = &end {
                self.skipped = Some(reason.clone());
            }
            self.ledger.end(plan, end);
            self.state = State::AfterText;
        }
    }

    fn finish(&mut self, output: &mut Vec<u8>) {
        let plan = &*self.pipeline.plan;
        // Output that needs finishing is UTF-8 until then.
        if self.gives_text && (plan.encode.to.family() == Family::Utf8 || plan.encode.to.needs_finish()) {
            return;
        }
        if let Err(error) = self.worker.finish(plan, None, output) {
            self.ledger.error = Some(error);
        }
        if self.gives_text {
            *output = as_text(std::mem::take(output), plan).into_bytes();
        }
    }

    /// Replaces the output with that of the next block.
    fn refill(&mut self) {
        let mut output = std::mem::take(&mut self.output);
        self.used = 0;
        self.next_block(&mut output);
        if let Some(&last) = output.last() {
            if std::mem::take(&mut self.is_at_start) {
                output.splice(..0, self.lead_in.drain(..));
            }
            self.lead_in.clear();
            if last != b'\n' {
                self.lead_in.extend(self.pipeline.plan.encode.newline.replacing(b"\n"));
            }
            self.finish(&mut output);
        }
        self.output = output;
    }
}

impl<R: Read> BufRead for Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.used == self.output.len() && self.has_more()? {
            self.refill();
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
