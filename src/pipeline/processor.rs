//! Many values in a row, counted, and each as evidence for the others.

use super::Pipeline;
use super::batch::{Cell, Encoder, Outcome, Turn, count, next_block};
use super::values::error;
use crate::fast::Tables;
use crate::record::{History, Record, surrounded_by};
use crate::report::{Error, InputReport, Tally};
use hanpipe_charset::Evidence;
use std::borrow::Cow;

/// Processes the values of a column, reusing its buffers. An error concerns one value, and the next can follow.
///
/// Values are evidence of each other's encoding and mojibake. Those of one call speak for each other, and for those of
/// later calls.
///
/// ```
/// let pipeline = hanpipe::Pipeline::preset("to-utf8")?;
/// let mut processor = pipeline.processor();
/// let mut names = Vec::new();
/// let column = [&b"\xb9\xfe\xb6\xfb\xb1\xf5"[..], "北京".as_bytes(), b"\xb9\xfe\xb6\xfb\xb1"];
/// processor.decode(column, |name| names.push(name.unwrap().to_owned()));
/// assert_eq!(names, ["哈尔滨", "北京", r"哈尔\xb1"]);
/// assert_eq!(processor.report().invalid_bytes.first_lines, [3]);
/// # Ok::<(), hanpipe::Error>(())
/// ```
pub struct Processor<'p> {
    pub(super) pipeline: Cow<'p, Pipeline>,
    pub(super) record: Record,
    pub(super) tally: Tally,
    pub(super) evidence: Evidence,
    pub(super) history: History,
}

impl Pipeline {
    /// For many values in a row, with their counts, and with each as evidence for the others.
    pub fn processor(&self) -> Processor<'_> {
        Processor::new(Cow::Borrowed(self))
    }

    /// A [`processor`](Self::processor) that owns its pipeline.
    pub fn into_processor(self) -> Processor<'static> {
        Processor::new(Cow::Owned(self))
    }
}

/// Counts a value, and passes its result on.
#[inline]
fn counted<'a>(tally: &mut Tally, outcome: Outcome<'a>) -> Result<&'a str, Error> {
    let position = count(tally, outcome.encoding, outcome.result.as_ref().ok().map(|result| result.1));
    outcome.result.map(|result| result.0).map_err(|refusal| error(refusal, position - 1))
}

impl<'p> Processor<'p> {
    fn new(pipeline: Cow<'p, Pipeline>) -> Self {
        Self {
            pipeline,
            record: Record::default(),
            tally: Tally::default(),
            evidence: Evidence::default(),
            history: History::default(),
        }
    }

    /// As [`Pipeline::process`], with the values before as evidence.
    #[inline]
    pub fn text<'a>(&'a mut self, text: &'a str) -> Result<&'a str, Error> {
        let Self { pipeline, record, tally, history, .. } = self;
        let mut sample = None;
        if pipeline.needs_surroundings {
            history.since.push(text);
            sample = history.sample(&pipeline.plan).map(|sample| &**sample);
        }
        let result =
            surrounded_by(sample, |block| Tables::new(&pipeline.kernels, false, block).process_text(record, text));
        counted(tally, Outcome { encoding: None, result })
    }

    /// [`text`](Self::text) for each of `values`, where later ones are evidence too. `each` gets the results in order.
    pub fn texts<'v>(&mut self, values: impl IntoIterator<Item = &'v str>, mut each: impl FnMut(Result<&str, Error>)) {
        self.process(values.into_iter().map(Cell::Text), |_, result| each(result));
    }

    /// Decodes each of `values` and runs it through the text stages. `each` gets the results in order.
    pub fn decode<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v [u8]>,
        mut each: impl FnMut(Result<&str, Error>),
    ) {
        self.process(values.into_iter().map(Cell::Bytes), |_, result| each(result));
    }

    /// [`decode`](Self::decode), and then `encode`.
    pub fn bytes<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v [u8]>,
        mut each: impl FnMut(Result<&[u8], Error>),
    ) {
        let mut encoder = Encoder::default();
        self.process(values.into_iter().map(Cell::Bytes), |pipeline, result| {
            each(result.and_then(|text| encoder.encode(pipeline, text).map_err(|refusal| error(refusal, 0))));
        });
    }

    fn process<'v>(
        &mut self,
        mut cells: impl Iterator<Item = Cell<'v>>,
        mut each: impl FnMut(&Pipeline, Result<&str, Error>),
    ) {
        let Self { pipeline, record, tally, evidence, history } = self;
        let mut block = Vec::new();
        while next_block(&mut cells, Cell::len, &mut block) {
            pipeline.process_block(record, &block, Turn::Now(evidence), Turn::Now(history), |outcome| {
                if let Some(outcome) = outcome {
                    each(pipeline, counted(tally, outcome));
                }
            });
        }
    }

    /// The counts so far. A value's position, from 1, stands for its line.
    pub fn report(&self) -> InputReport {
        self.tally.to_report("<value>".into())
    }
}
