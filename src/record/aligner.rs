//! The offsets of what happens to a value around its stages: escapes, bytes that did not decode, and dropped characters.

use crate::format::{Span, Syntax, TextOut, Value};
use crate::plan::Plan;
use hanpipe_stage::{Context, Layer, Offsets};

/// Follows one value along the record path.
#[derive(Default)]
pub struct Aligner {
    /// What the stages did to the span in hand. The steps fill it.
    pub of_stages: Offsets,
    /// Of the value as a whole.
    pub offsets: Offsets,
    of_spans: Offsets,
    /// So many bytes of the value hold so many characters.
    counted: usize,
    chars: usize,
}

impl Aligner {
    /// Starts on `text`, which is `original` unless its reserved characters are carried as bytes.
    pub(super) fn start(&mut self, original: &str, text: &str) {
        *self = Self::default();
        if text.len() != original.len() {
            let mut layer = Layer::default();
            for (at, ch) in original.chars().enumerate().filter(|&(_, ch)| Context::is_reserved(ch)) {
                layer.push(at, 1, ch.len_utf8());
            }
            self.offsets.push(layer);
        }
    }

    /// Takes note that `span` of `value` is `written` anew: from the `result` of the stages, or else from itself.
    pub(super) fn add_span(
        &mut self,
        plan: &Plan,
        value: &str,
        span: &Span,
        result: Option<&str>,
        written: &str,
        cx: &Context,
    ) {
        let old = &value[span.range.clone()];
        let mut part = Offsets::default();
        if result.is_some() {
            if span.has_escapes {
                part.push(unescaping(plan, span, old));
            }
            part.extend(std::mem::take(&mut self.of_stages));
        }
        let text = result.unwrap_or(old);
        if text != written {
            part.push(Escaping { plan, value, span, cx, keeps_escapes: result.is_none() }.layer(text, written));
        }
        if !part.is_identity() {
            self.chars += value[self.counted..span.range.start].chars().count();
            self.counted = span.range.start;
            self.of_spans.append(part, self.chars);
        }
    }

    /// `held` is what `encode` has left of `text`.
    pub(super) fn finish(&mut self, plan: &Plan, text: &str, held: &str) {
        self.offsets.extend(std::mem::take(&mut self.of_spans));
        if !std::ptr::eq(text, held) && held.chars().count() < text.chars().count() {
            let mut layer = Layer::default();
            for (at, _) in text.chars().enumerate().filter(|&(_, ch)| !plan.encode.to.holds(ch)) {
                layer.push(at, 1, 0);
            }
            self.offsets.push(layer);
        }
    }
}

fn unescaping(plan: &Plan, span: &Span, mut rest: &str) -> Layer {
    let mut layer = Layer::default();
    let mut at = 0;
    while let Some(ch) = rest.chars().next() {
        if let Some(len) = Value(plan).escape_len(span, rest) {
            layer.push(at, len, 1);
            at += len;
            rest = &rest[len..];
        } else {
            at += 1;
            rest = &rest[ch.len_utf8()..];
        }
    }
    layer
}

struct Escaping<'a> {
    plan: &'a Plan,
    value: &'a str,
    span: &'a Span,
    cx: &'a Context,
    /// Whether the text has the escapes of the input still.
    keeps_escapes: bool,
}

impl Escaping<'_> {
    /// Goes through both texts in step, and asks the syntax about each character that was not simply copied.
    fn layer(&self, mut text: &str, mut written: &str) -> Layer {
        let syntax = Value(self.plan);
        let mut layer = Layer::default();
        let mut escaped = String::new();
        let mut at = 0;
        loop {
            if !self.cx.has_raw_bytes() {
                let copied = &text[..copied_len(text, written)];
                at += copied.chars().count();
                text = &text[copied.len()..];
                written = &written[copied.len()..];
            }
            let Some(ch) = text.chars().next() else { return layer };
            if let Some(rest) = written.strip_prefix(ch)
                && self.cx.raw_byte(ch).is_none()
                && (self.keeps_escapes || syntax.escape_len(self.span, written).is_none())
            {
                text = &text[ch.len_utf8()..];
                written = rest;
                at += 1;
                continue;
            }
            // A reserved character that was carried as its bytes is written only when all of them are there.
            let mut ends = text.char_indices().map(|(start, ch)| start + ch.len_utf8()).take(char::MAX.len_utf8());
            let end = ends.find(|&end| {
                escaped.clear();
                let mut out = TextOut { text: &mut escaped, encoding: self.plan.encode.to, cx: self.cx };
                syntax.escape(self.value, self.span, "", &text[..end], &mut out);
                written.starts_with(&escaped)
            });
            let (end, written_end) = end.map_or((text.len(), written.len()), |end| (end, escaped.len()));
            let len = text[..end].chars().count();
            layer.push(at, len, written[..written_end].chars().count());
            text = &text[end..];
            written = &written[written_end..];
            at += len;
        }
    }
}

/// A prefilter: what both texts start with, up to a backslash, has no escape.
fn copied_len(text: &str, written: &str) -> usize {
    let same = text.bytes().zip(written.bytes()).take_while(|&(old, new)| old == new && old != b'\\').count();
    text.floor_char_boundary(same)
}
