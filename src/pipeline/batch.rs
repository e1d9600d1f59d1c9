//! A block of values on its way through a pipeline, with the evidence of the blocks before.

use super::Pipeline;
use crate::fast::Tables;
use crate::record::{
    ASCII_READING, BLOCK, History, NewValues, Record, Refusal, Steps, ValueInput, known_encoding, surrounded_by,
};
use crate::report::Tally;
use crossbeam_channel::{Receiver, Sender};
use hanpipe_charset::{Encoding, Evidence, Family, Reading, utf16_32};
use hanpipe_stage::Context;
use std::ops::Range;

/// One row of a column.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    /// No value.
    Null,
    /// A string.
    Text(&'a str),
    /// Bytes in any encoding.
    Bytes(&'a [u8]),
}

/// Replaces `block` with the next of `rows`, by their lengths alone. Returns whether there were any.
pub fn next_block<T>(rows: &mut impl Iterator<Item = T>, len_of: impl Fn(&T) -> usize, block: &mut Vec<T>) -> bool {
    block.clear();
    let mut len = 0;
    while len < BLOCK
        && let Some(row) = rows.next()
    {
        len += len_of(&row) + 1;
        block.push(row);
    }
    !block.is_empty()
}

impl Cell<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Null => 0,
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}

/// A block's access to what goes from block to block.
pub enum Turn<'a, T> {
    Now(&'a mut T),
    /// The block before is on another thread.
    Awaited {
        from: Receiver<T>,
        to: Sender<T>,
    },
}

impl<T: Default> Turn<'_, T> {
    fn take<R>(self, work: impl FnOnce(&mut T) -> R) -> R {
        match self {
            Self::Now(state) => work(state),
            Self::Awaited { from, to } => {
                // Nothing comes only if that thread has panicked.
                let mut state = from.recv().unwrap_or_default();
                let result = work(&mut state);
                let _ = to.send(state);
                result
            }
        }
    }
}

/// What became of a value.
pub struct Outcome<'a> {
    /// That of its bytes, unless it came as text.
    pub encoding: Option<Encoding>,
    pub result: Result<(&'a str, &'a Context), Refusal>,
}

/// Counts a row that has a value, and returns its position.
#[inline]
pub fn count(tally: &mut Tally, encoding: Option<Encoding>, cx: Option<&Context>) -> u64 {
    tally.lines += 1;
    tally.records += 1;
    let position = tally.lines;
    if let Some(encoding) = encoding {
        tally.add_lines(encoding, 1, || position);
    }
    if let Some(cx) = cx {
        tally.add_events(cx, || position);
    }
    position
}

/// The values of a block that came as bytes, end to end.
#[derive(Default)]
struct Undecoded {
    bytes: Vec<u8>,
    /// With no reading for plain ASCII.
    values: Vec<(Range<usize>, Option<Reading>)>,
}

impl Undecoded {
    fn detect(pipeline: &Pipeline, cells: &[Cell], evidence: Turn<Evidence>) -> Self {
        let plan = &*pipeline.plan;
        let mut this = Self::default();
        for cell in cells {
            let Cell::Bytes(value) = cell else { continue };
            let start = this.bytes.len();
            let known = known_encoding(plan, value);
            match known {
                Some(form) if form.family() == Family::Wide => {
                    _ = utf16_32::transcode(form, value, true, &mut this.bytes)
                }
                _ => this.bytes.extend_from_slice(value),
            }
            this.values.push((start..this.bytes.len(), known.map(Reading::Whole)));
        }
        let unknown = this.values.iter().filter(|value| value.1.is_none()).map(|value| value.0.clone());
        let scored = plan.detector.score_values(&this.bytes, unknown);
        let mut guesses = evidence.take(|evidence| scored.decide(evidence, |_| ())).into_iter().peekable();
        for (range, reading) in &mut this.values {
            if let Some(guess) = guesses.next_if(|guess| guess.line == *range) {
                *reading = Some(guess.reading);
            }
        }
        this
    }

    fn add_texts_to(&self, new: &mut NewValues) {
        let mut text = String::new();
        for (range, reading) in &self.values {
            text.clear();
            reading.as_ref().unwrap_or(&ASCII_READING).decode(&self.bytes[range.clone()], &mut text, &mut |_, _| ());
            new.push(&text);
        }
    }
}

impl Pipeline {
    /// Gives `each` the outcome of each of `cells` in order, or `None` for a null.
    pub(super) fn process_block(
        &self,
        record: &mut Record,
        cells: &[Cell],
        evidence: Turn<Evidence>,
        history: Turn<History>,
        mut each: impl FnMut(Option<Outcome>),
    ) {
        let undecoded = Undecoded::detect(self, cells, evidence);
        let mut new = NewValues::default();
        if self.needs_surroundings {
            undecoded.add_texts_to(&mut new);
            for cell in cells {
                if let Cell::Text(text) = cell {
                    new.push(text);
                }
            }
        }
        let sample = history.take(|history| {
            history.since.append(&new);
            if cells.len() > 1 {
                history.renew(&self.plan);
            }
            history.sample(&self.plan).cloned()
        });
        surrounded_by(sample.as_deref(), |block| {
            let steps = Tables::new(&self.kernels, false, block);
            let mut values = undecoded.values.iter();
            for cell in cells {
                each(match cell {
                    Cell::Null => None,
                    Cell::Text(text) => Some(Outcome { encoding: None, result: steps.process_text(record, text) }),
                    Cell::Bytes(_) => values.next().map(|(range, reading)| {
                        let encoding = Some(reading.as_ref().map_or(Encoding::ASCII, Reading::encoding));
                        let reading = reading.as_ref().unwrap_or(&ASCII_READING);
                        let value = ValueInput::Bytes { bytes: &undecoded.bytes, range: range.clone(), reading };
                        Outcome { encoding, result: record.process_value(&steps, value) }
                    }),
                });
            }
        });
    }
}

/// Turns results into bytes of the output encoding, with no BOM.
#[derive(Default)]
pub struct Encoder {
    encoded: Vec<u8>,
    finished: Vec<u8>,
}

impl Encoder {
    pub fn encode(&mut self, pipeline: &Pipeline, text: &str) -> Result<&[u8], Refusal> {
        self.encoded.clear();
        self.finished.clear();
        let steps = Tables::new(&pipeline.kernels, false, None);
        let result = steps.encode(text, &mut self.encoded, &mut Context::default());
        result.map_err(|reject| Refusal::new("encode", reject))?;
        pipeline.plan.encode.to.finish(&self.encoded, &mut self.finished);
        Ok(&self.finished)
    }
}
