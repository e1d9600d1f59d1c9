//! What the short cuts past the record path are given.

use super::csv::line_end;
use crate::kernel::StopAt;
use hanpipe_charset::Encoding;
use hanpipe_vector::count_lines;
use std::ops::Range;

/// Whole lines of a block, all in one encoding.
#[derive(Clone)]
pub struct Lines<'a> {
    pub block: &'a [u8],
    pub range: Range<usize>,
    pub source: Encoding,
    pub stop_at: StopAt,
}

impl Lines<'_> {
    /// Those up to the one that holds the byte at `len`.
    #[inline]
    pub fn first(mut self, len: usize) -> Self {
        let Range { start, end } = self.range;
        self.range.end = line_end(&self.block[..end], end.min(start + len), false).unwrap_or(end);
        self
    }

    /// Where the lines end that became `output`, which is whole lines too.
    pub fn end_of(&self, output: &[u8]) -> usize {
        let feeds = memchr::memchr_iter(b'\n', &self.block[self.range.clone()]).take(count_lines(output));
        self.range.start + feeds.last().map_or(0, |feed| feed + 1)
    }
}

/// The length of the line end that `bytes` start with, or 0 if they are empty. A lone CR ends no record, so it is `None`.
#[inline]
pub fn line_end_len(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [] => Some(0),
        [b'\n', ..] => Some(1),
        [b'\r', b'\n', ..] => Some(2),
        _ => None,
    }
}
