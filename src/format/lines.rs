//! Plain lines, on which the other formats fall back.

use super::syntax::{Bulk, Quoting, Span, Split, Syntax, Visit};
use crate::plan::{ALL_STAGES, NO_STAGES, StageSet};
use std::ops::{ControlFlow, Range};

pub struct Lines;

impl Syntax for Lines {
    fn split(&self, record: &str, _: &mut Split, visit: &mut Visit) -> ControlFlow<()> {
        line_ranges(record).try_for_each(|line| visit(line_span(line, ALL_STAGES)))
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

pub(super) fn line_span(range: Range<usize>, stages: StageSet) -> Span {
    Span { range, quoting: Quoting::Line, has_escapes: false, stages, field: None }
}

/// Counts a line that should have parsed, and makes a span of it. No stage sees it, as any change might become syntax.
pub(super) fn malformed_line(record: &str, line: Range<usize>, split: &mut Split) -> Span {
    if !record[line.clone()].trim_ascii().is_empty() {
        split.malformed += 1;
    }
    line_span(line, NO_STAGES)
}
