//! A value that the caller has in memory: one piece of text, line ends and all, or a JSON object.

use super::syntax::{Quoting, Span, Split, Syntax, Visit};
use super::{TextOut, json};
use crate::plan::{ALL_STAGES, Format, Plan};
use hanpipe_charset::Encoding;
use std::ops::ControlFlow;

pub struct Value<'a>(pub &'a Plan);

impl Value<'_> {
    #[inline]
    pub fn may_be_json(&self, value: &str) -> bool {
        matches!(self.0.input.format, Format::Auto | Format::Jsonl | Format::Json) && json::may_be_object(value)
    }

    /// The length of the escape that `rest` of a `span`, or of what is written for it, starts with.
    #[inline]
    pub fn escape_len(&self, span: &Span, rest: &str) -> Option<usize> {
        if span.quoting != Quoting::Quoted || !rest.starts_with('\\') {
            return None;
        }
        json::escape_at(rest.as_bytes(), 0).map(|escape| escape.len)
    }
}

impl Syntax for Value<'_> {
    #[inline]
    fn split(&self, value: &str, split: &mut Split, visit: &mut Visit) -> ControlFlow<()> {
        if self.may_be_json(value)
            && let Some(spans) = json::strings(value.as_bytes(), 0, Some(&self.0.selection), split.scratch)
        {
            return spans.iter().cloned().try_for_each(visit);
        }
        visit(Span {
            range: 0..value.len(),
            quoting: Quoting::Bare,
            has_escapes: false,
            stages: ALL_STAGES,
            field: None,
        })
    }

    fn unescape(&self, record: &str, span: &Span, out: &mut String) {
        json::unescape(&record[span.range.clone()], out);
    }

    #[inline]
    fn escape(&self, value: &str, span: &Span, _: &str, after: &str, out: &mut TextOut) {
        match span.quoting {
            Quoting::Quoted => json::escape(value, span, after, out),
            _ => out.push(after, b""),
        }
    }

    #[inline]
    fn needs_reencoding(&self, value: &str, span: &Span, output: Encoding) -> bool {
        json::needs_reencoding(value, span, output)
    }

    fn reencode(&self, value: &str, span: &Span, out: &mut TextOut) {
        json::reencode(value, span, out);
    }
}
