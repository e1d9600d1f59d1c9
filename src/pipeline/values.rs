//! Processing single values that are in memory already.

use super::Pipeline;
use crate::fast::Tables;
use crate::record::{Record, Refusal, Refused};
use crate::report::Error;
use std::borrow::Cow;
use std::cell::Cell;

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
        let texts: Vec<&str> = texts.into_iter().collect();
        let mut results = Vec::with_capacity(texts.len());
        let mut failure = None;
        self.processor().texts(texts.iter().copied(), |result| match result {
            _ if failure.is_some() => {}
            Ok(result) if result == texts[results.len()] => results.push(texts[results.len()].into()),
            Ok(result) => results.push(result.to_owned().into()),
            Err(error) => failure = Some(error),
        });
        failure.map_or(Ok(results), Err)
    }
}

pub(super) fn error(refusal: Refusal, values_before: u64) -> Error {
    Refused { line: 1, refusal }.into_error("<value>", values_before)
}
