//! Processing values that are in memory already: strings, or the cells of a column.

use super::Pipeline;
use crate::fast::{Kernels, Tables};
use crate::record::{
    ASCII_READING, BLOCK, BlockText, Record, Refusal, Refused, Steps, ValueInput, detect_values, known_encoding,
};
use crate::report::{Error, InputReport, Tally};
use hanpipe_charset::{Encoding, Evidence, Family, Reading, utf16_32};
use hanpipe_stage::Context;
use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

thread_local! {
    /// Lent to one call at a time, so that a single value needs no allocation but its result.
    static SCRATCH: Cell<Option<Box<Record>>> = const { Cell::new(None) };
}

#[inline]
pub(super) fn with_scratch<T>(work: impl FnOnce(&mut Record) -> T) -> T {
    let mut record = SCRATCH.take().unwrap_or_default();
    let result = work(&mut record);
    record.release_if_large();
    SCRATCH.set(Some(record));
    result
}

impl Pipeline {
    /// Runs one string through the text stages and `encode`'s `unmappable` rule. It is borrowed if it stays the same.
    ///
    /// A value is one piece of text, like a CSV cell, line ends and all. Under the formats `auto` and `jsonl`, one that is
    /// a JSON object is processed as JSON.
    pub fn process<'a>(&self, text: &'a str) -> Result<Cow<'a, str>, Error> {
        self.process_with(text, |result| {
            if std::ptr::eq(result, text) || result == text { text.into() } else { result.to_owned().into() }
        })
    }

    /// [`process`](Self::process) with no allocation: `take` gets the result, which is `text` itself if nothing changed.
    #[inline]
    pub fn process_with<T>(&self, text: &str, take: impl FnOnce(&str) -> T) -> Result<T, Error> {
        with_scratch(|record| {
            let result = Tables::new(&self.kernels, false, None).process_text(record, text);
            result.map(|(result, _)| take(result)).map_err(|refusal| error(refusal, 0))
        })
    }

    /// Runs one value through the whole pipeline, from bytes to bytes, with no BOM. It is borrowed if it stays the same.
    pub fn process_bytes<'a>(&self, bytes: &'a [u8]) -> Result<Cow<'a, [u8]>, Error> {
        let mut processed = Ok(bytes.into());
        self.processor().bytes([bytes], |result| {
            processed = result.map(|result| if result == bytes { bytes.into() } else { result.to_owned().into() });
        });
        processed
    }

    /// [`process`](Self::process) for each of `texts`, which are evidence of each other's mojibake. The first error has
    /// the position of its value as its line.
    ///
    /// ```
    /// let pipeline = hanpipe::Pipeline::preset("search-index")?;
    /// assert_eq!(pipeline.process_batch(["ＧＰＵ", "顯卡"])?, ["gpu", "显卡"]);
    /// # Ok::<(), hanpipe::Error>(())
    /// ```
    pub fn process_batch<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> Result<Vec<Cow<'a, str>>, Error> {
        let mut texts = texts.into_iter().peekable();
        let mut record = Record::default();
        let mut results = Vec::new();
        let mut batch = Vec::new();
        while texts.peek().is_some() {
            batch.clear();
            let mut len = 0;
            while let Some(text) = texts.next_if(|_| len < BLOCK) {
                batch.push(text);
                len += text.len() + 1;
            }
            let join = || batch.join("\n");
            let block = BlockText::new(&self.kernels.plan, &join);
            let steps = Tables::new(&self.kernels, false, Some(&block));
            for &text in &batch {
                let result = steps.process_text(&mut record, text);
                let (result, _) = result.map_err(|refusal| error(refusal, results.len() as u64))?;
                results.push(if result == text { text.into() } else { result.to_owned().into() });
            }
        }
        Ok(results)
    }

    /// For many values in a row, with their counts, and with each as evidence for the encoding of the others.
    pub fn processor(&self) -> Processor<'_> {
        Processor {
            kernels: &self.kernels,
            record: Record::default(),
            tally: Tally::default(),
            evidence: Evidence::default(),
        }
    }
}

pub(super) fn error(refusal: Refusal, values_before: u64) -> Error {
    Refused { line: 1, refusal }.into_error("<value>", values_before)
}

/// Processes the values of a column, reusing its buffers. An error concerns one value, and the next can follow.
///
/// ```
/// let pipeline = hanpipe::Pipeline::preset("to-utf8")?;
/// let mut processor = pipeline.processor();
/// let mut names = Vec::new();
/// let column = [&b"\xb9\xfe\xb6\xfb\xb1\xf5"[..], "北京".as_bytes(), b"\xb1\xa6\xb6"];
/// processor.decode(column, |name| names.push(name.unwrap().to_owned()));
/// assert_eq!(names, ["哈尔滨", "北京", r"宝\xb6"]);
/// assert_eq!(processor.report().invalid_bytes.first_lines, [3]);
/// # Ok::<(), hanpipe::Error>(())
/// ```
pub struct Processor<'p> {
    kernels: &'p Kernels,
    record: Record,
    tally: Tally,
    evidence: Evidence,
}

/// Counts a value, and passes its result on.
#[inline]
fn counted<'a>(tally: &mut Tally, result: Result<(&'a str, &Context), Refusal>) -> Result<&'a str, Error> {
    tally.lines += 1;
    tally.records += 1;
    let position = tally.lines;
    let (text, cx) = result.map_err(|refusal| error(refusal, position - 1))?;
    tally.add_events(cx, || position);
    Ok(text)
}

impl Processor<'_> {
    /// As [`Pipeline::process`].
    #[inline]
    pub fn text<'a>(&'a mut self, text: &'a str) -> Result<&'a str, Error> {
        counted(&mut self.tally, Tables::new(self.kernels, false, None).process_text(&mut self.record, text))
    }

    /// Decodes each of `values` and runs it through the text stages. `each` gets the results in order.
    pub fn decode<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v [u8]>,
        mut each: impl FnMut(Result<&str, Error>),
    ) {
        let plan = &*self.kernels.plan;
        let mut values = values.into_iter().peekable();
        let mut block = Vec::new();
        let mut ranges = Vec::new();
        while values.peek().is_some() {
            block.clear();
            ranges.clear();
            while let Some(value) = values.next_if(|_| block.len() < BLOCK && ranges.len() < BLOCK) {
                let start = block.len();
                let known = known_encoding(plan, value);
                match known {
                    Some(form) if form.family() == Family::Wide => {
                        _ = utf16_32::transcode(form, value, true, &mut block)
                    }
                    _ => block.extend_from_slice(value),
                }
                ranges.push((start..block.len(), known));
            }
            let unknown = ranges.iter().filter(|value| value.1.is_none()).map(|value| value.0.clone());
            let mut guesses = detect_values(plan, &block, unknown, &mut self.evidence).into_iter().peekable();
            let reading = |(range, known): &(Range<usize>, Option<Encoding>)| {
                guesses.next_if(|guess| guess.line == *range).map(|guess| guess.reading).or(known.map(Reading::Whole))
            };
            let readings: Vec<Option<Reading>> = ranges.iter().map(reading).collect();
            let decode = || {
                let mut text = String::new();
                for ((range, _), reading) in ranges.iter().zip(&readings) {
                    reading.as_ref().unwrap_or(&ASCII_READING).decode(&block[range.clone()], &mut text, &mut |_, _| ());
                    text.push('\n');
                }
                text
            };
            let text = BlockText::new(plan, &decode);
            let steps = Tables::new(self.kernels, false, Some(&text));
            for ((range, _), reading) in ranges.iter().zip(&readings) {
                let position = self.tally.lines + 1;
                self.tally.add_lines(reading.as_ref().map_or(Encoding::ASCII, Reading::encoding), 1, || position);
                let reading = reading.as_ref().unwrap_or(&ASCII_READING);
                let value = ValueInput::Bytes { bytes: &block, range: range.clone(), reading };
                each(counted(&mut self.tally, self.record.process_value(&steps, value)));
            }
        }
    }

    /// [`decode`](Self::decode), and then `encode`.
    pub fn bytes<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v [u8]>,
        mut each: impl FnMut(Result<&[u8], Error>),
    ) {
        let steps = Tables::new(self.kernels, false, None);
        let mut encoded = Vec::new();
        let mut finished = Vec::new();
        self.decode(values, |text| {
            encoded.clear();
            finished.clear();
            let result = text.and_then(|text| {
                let result = steps.encode(text, &mut encoded, &mut Context::default());
                result.map_err(|reject| error(Refusal::new("encode", reject), 0))
            });
            steps.plan().encode.to.finish(&encoded, &mut finished);
            each(result.map(|()| &finished[..]));
        });
    }

    /// The counts so far. A value's position, from 1, stands for its line.
    pub fn report(&self) -> InputReport {
        self.tally.to_report("<value>".into())
    }
}
