//! Plain lines, on which the other formats fall back.

use super::syntax::{Bulk, Quoting, Span, Split, Syntax, Visit};
use std::ops::{ControlFlow, Range};

pub struct Lines;

impl Syntax for Lines {
    fn split(&self, record: &str, _: &mut Split, visit: &mut Visit) -> ControlFlow<()> {
        line_ranges(record).try_for_each(|line| visit(line_span(line, true)))
    }

    fn bulk(&self, _: &[u8]) -> Bulk<'_> {
        Bulk::PlainLines { marker: None }
    }
}

/// The lines that stages see in a record. A lone CR ends one too, as in old Mac files and progress bars.
#[inline]
pub(super) fn line_ranges(record: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = memchr::memchr2_iter(b'\r', b'\n', record.as_bytes()).chain([record.len()]);
    let mut start = 0;
    ends.map(move |end| std::mem::replace(&mut start, end + 1)..end)
}

pub(super) fn line_span(range: Range<usize>, is_selected: bool) -> Span {
    Span { range, quoting: Quoting::Line, has_escapes: false, is_selected }
}

/// Counts a line that should have parsed, and makes a span of it. It has no fields, so stages see it only if they see all.
pub(super) fn malformed_line(record: &str, line: Range<usize>, selects_all: bool, split: &mut Split) -> Span {
    if !record[line.clone()].trim_ascii().is_empty() {
        split.malformed += 1;
    }
    line_span(line, selects_all)
}

/// The end of the line at `start`. `None` if it has no line feed, and `more_may_come`.
#[inline]
pub fn line_end(bytes: &[u8], start: usize, more_may_come: bool) -> Option<usize> {
    match memchr::memchr(b'\n', &bytes[start..]) {
        Some(feed) => Some(start + feed + 1),
        None if more_may_come => None,
        None => Some(bytes.len()),
    }
}

/// A line without its LF or CRLF, and that.
#[inline]
pub fn split_line_end(line: &[u8]) -> (&[u8], &[u8]) {
    let end_len = match line {
        [.., b'\r', b'\n'] => 2,
        [.., b'\n'] => 1,
        _ => 0,
    };
    line.split_at(line.len() - end_len)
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
