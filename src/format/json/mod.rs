//! JSON, in lines or in any layout. Stages see the strings that are values, and all else stays byte for byte.

mod bulk;
mod document;
mod escapes;
mod mend;
mod scanner;

pub use document::Nesting;
pub(super) use escapes::{escape, escape_at, needs_reencoding, reencode, unescape};
pub(super) use scanner::strings;

use super::TextOut;
use super::lines::{line_ranges, line_span, malformed_line};
use super::syntax::{Bulk, Quoting, Span, Split, Syntax, Visit};
use crate::plan::{Plan, Selection};
use bulk::JsonGuard;
use hanpipe_charset::Encoding;
use std::ops::ControlFlow;

pub struct JsonLines {
    selection: Selection,
    /// Whether every line should be JSON. If not, only objects are, and other lines are plain.
    is_strict: bool,
    has_stages: bool,
}

impl JsonLines {
    pub fn strict(plan: &Plan) -> Self {
        Self { selection: plan.selection.clone(), is_strict: true, has_stages: !plan.stages.is_empty() }
    }

    pub fn among_plain_lines(plan: &Plan) -> Self {
        Self { is_strict: false, ..Self::strict(plan) }
    }
}

#[inline]
pub(super) fn may_be_object(text: &str) -> bool {
    text.trim_ascii_start().starts_with('{')
}

fn piece_end(record: &str, span: &Span, wanted: usize) -> usize {
    if span.has_escapes { escapes::boundary_from(record.as_bytes(), span.range.start, wanted) } else { wanted }
}

impl Syntax for JsonLines {
    fn undoubles_second_bytes(&self) -> bool {
        true
    }

    fn mended(&self, record: &str, source: Encoding, split: &mut Split) -> Option<String> {
        if !self.is_strict && !may_be_object(record) {
            return None;
        }
        // A plain conversion of a log leaves its escapes as they are.
        let reads_hex_escapes = self.is_strict || self.has_stages;
        mend::mended(record, source, reads_hex_escapes, |line| {
            strings(line.as_bytes(), 0, None, split.scratch).is_some()
        })
    }

    fn split(&self, record: &str, split: &mut Split, visit: &mut Visit) -> ControlFlow<()> {
        for line in line_ranges(record) {
            if (self.is_strict || may_be_object(&record[line.clone()]))
                && let Some(spans) =
                    strings(&record.as_bytes()[..line.end], line.start, Some(&self.selection), split.scratch)
            {
                spans.iter().cloned().try_for_each(&mut *visit)?;
            } else if self.is_strict || self.selection.limits_input() {
                visit(malformed_line(record, line, split))?;
            } else {
                visit(line_span(line, self.selection.stages_for(|_| false)))?;
            }
        }
        ControlFlow::Continue(())
    }

    fn piece_end(&self, record: &str, span: &Span, wanted: usize) -> usize {
        piece_end(record, span, wanted)
    }

    fn unescape(&self, record: &str, span: &Span, out: &mut String) {
        unescape(&record[span.range.clone()], out);
    }

    fn escape(&self, record: &str, span: &Span, _: &str, after: &str, out: &mut TextOut) {
        match span.quoting {
            Quoting::Quoted => escape(record, span, after, out),
            _ => out.push_line(after),
        }
    }

    fn needs_reencoding(&self, record: &str, span: &Span, output: Encoding) -> bool {
        needs_reencoding(record, span, output)
    }

    fn reencode(&self, record: &str, span: &Span, out: &mut TextOut) {
        reencode(record, span, out);
    }

    fn bulk(&self, upcoming: &[u8]) -> Bulk<'_> {
        if !self.selection.is_everything() {
            Bulk::Never
        } else if self.is_strict {
            Bulk::Guarded(&JsonGuard::Lines)
        } else if !self.has_stages {
            // Decoding and encoding alone treat JSON like any text, up to a character that the output lacks.
            Bulk::PlainLines { marker: None }
        } else if upcoming.starts_with(b"{") {
            Bulk::Guarded(&JsonGuard::AmongPlainLines)
        } else {
            Bulk::PlainLines { marker: Some(b'{') }
        }
    }
}
