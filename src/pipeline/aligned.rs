//! A result that knows where each of its parts came from.

use super::Pipeline;
use super::values::{error, with_scratch};
use crate::fast;
use crate::report::Error;
use hanpipe_stage::Offsets;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

impl Pipeline {
    /// [`process`](Self::process), with the way back from the result to `text`, as for highlighting a hit.
    ///
    /// ```
    /// let original = "買ＧＰＵ &amp; 顯卡";
    /// let key = hanpipe::Pipeline::preset("search-index")?.align(original)?;
    /// assert_eq!(key.text, "买gpu & 显卡");
    /// let start = key.text.find("gpu &").unwrap();
    /// assert_eq!(&original[key.span(start, start + 5)], "ＧＰＵ &amp;");
    /// # Ok::<(), hanpipe::Error>(())
    /// ```
    pub fn align<'a>(&self, text: &'a str) -> Result<Aligned<'a>, Error> {
        self.align_with(text, |result, offsets| Aligned {
            text: if std::ptr::eq(result, text) { text.into() } else { result.to_owned().into() },
            original: text,
            offsets,
            indices: OnceLock::new(),
        })
    }

    /// For languages that count characters, as the offsets do. `take` gets `text` itself if nothing changed.
    #[doc(hidden)]
    #[inline]
    pub fn align_with<T>(&self, text: &str, take: impl FnOnce(&str, Offsets) -> T) -> Result<T, Error> {
        with_scratch(|record| match fast::align(&self.kernels, &self.lengths, record, text) {
            Ok((result, _)) if std::ptr::eq(result, text) || result == text => Ok(take(text, Offsets::default())),
            Ok((result, offsets)) => Ok(take(result, offsets)),
            Err(refusal) => Err(error(refusal, 0)),
        })
    }
}

/// What [`Pipeline::align`] gives.
#[derive(Clone, Debug)]
pub struct Aligned<'a> {
    /// The result, as [`Pipeline::process`] gives it.
    pub text: Cow<'a, str>,
    original: &'a str,
    offsets: Offsets,
    /// Of the result and of the original.
    indices: OnceLock<[CharIndex; 2]>,
}

impl Aligned<'_> {
    /// The bytes of the original that those from `start` to `end` of the result come from.
    ///
    /// A part of a replacement stands for all that it replaced. What was removed is in the span only if it lies between
    /// its characters, and padding has an empty span. The range is first cut to the text, and widened to whole characters.
    pub fn span(&self, start: usize, end: usize) -> Range<usize> {
        let [of_text, of_original] = self.indices.get_or_init(|| [&self.text, self.original].map(CharIndex::new));
        let first = of_text.chars_before(&self.text, self.text.floor_char_boundary(start));
        let after =
            if start < end { of_text.chars_before(&self.text, self.text.ceil_char_boundary(end)) } else { first };
        let span = self.offsets.span(first..after);
        of_original.start_of(self.original, span.start)..of_original.start_of(self.original, span.end)
    }
}

/// The number of characters that start before each multiple of [`STRIDE`] bytes, from the first on.
#[derive(Clone, Debug)]
struct CharIndex(Vec<usize>);

const STRIDE: usize = 256;

impl CharIndex {
    fn new(text: &str) -> Self {
        let mut chars = 0;
        let up_to = |stride| {
            chars += text[Self::start(text, stride)..Self::start(text, stride + 1)].chars().count();
            chars
        };
        Self((0..text.len() / STRIDE).map(up_to).collect())
    }

    fn start(text: &str, stride: usize) -> usize {
        text.ceil_char_boundary(stride * STRIDE)
    }

    fn chars_before_stride(&self, stride: usize) -> usize {
        stride.checked_sub(1).map_or(0, |before| self.0[before])
    }

    fn chars_before(&self, text: &str, at: usize) -> usize {
        let stride = self.0.len().min(at / STRIDE);
        self.chars_before_stride(stride) + text[Self::start(text, stride)..at].chars().count()
    }

    fn start_of(&self, text: &str, position: usize) -> usize {
        let stride = self.0.partition_point(|&chars| chars <= position);
        let start = Self::start(text, stride);
        let found = text[start..].char_indices().nth(position - self.chars_before_stride(stride));
        found.map_or(text.len(), |(at, _)| start + at)
    }
}
