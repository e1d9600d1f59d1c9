//! Finding the strings of a JSON value. The scanner keeps its own stack, so nesting is limited only by the record's size.

use super::escapes::{escape_at, unescape};
use crate::format::syntax::{Quoting, Scratch, Span};
use crate::plan::{ALL_STAGES, NO_STAGES, Selection, StageSet};
use hanpipe_stage::FieldInfo;
use std::sync::Arc;

/// The insides of the strings, keys too, if `bytes` are one JSON value from `start` on. A string is in several spans if
/// it has an escape that no stage can be shown.
pub fn strings<'s>(
    bytes: &[u8],
    start: usize,
    selection: Option<&Selection>,
    scratch: &'s mut Scratch,
) -> Option<&'s [Span]> {
    scratch.spans.clear();
    scratch.closers.clear();
    scratch.path.clear();
    scratch.path_lens.clear();
    let selection = selection.filter(|selection| !selection.is_everything());
    let end = Scanner { bytes, selection, scratch }.value(start)?;
    (end == bytes.len()).then_some(&scratch.spans)
}

/// Each method reads from a position, and returns where that ends; or `None` for bad syntax.
struct Scanner<'a> {
    bytes: &'a [u8],
    selection: Option<&'a Selection>,
    scratch: &'a mut Scratch,
}

impl Scanner<'_> {
    fn value(&mut self, mut at: usize) -> Option<usize> {
        let bytes = self.bytes;
        loop {
            at = skip_space(bytes, at);
            match *bytes.get(at)? {
                b'"' => at = self.string(at, self.stages())?,
                opener @ (b'{' | b'[') => {
                    let closer = if opener == b'{' { b'}' } else { b']' };
                    at = skip_space(bytes, at + 1);
                    if bytes.get(at) != Some(&closer) {
                        self.open(closer);
                        at = self.member_start(at, closer)?;
                        continue;
                    }
                    at += 1;
                }
                _ => at = scalar_end(bytes, at)?,
            }
            // A value has ended: close what it ends, up to the next comma.
            loop {
                at = skip_space(bytes, at);
                let Some(&closer) = self.scratch.closers.last() else { return Some(at) };
                let next = *bytes.get(at)?;
                at += 1;
                if next == b',' {
                    at = self.member_start(at, closer)?;
                    break;
                }
                if next != closer {
                    return None;
                }
                self.close();
            }
        }
    }

    #[inline]
    fn open(&mut self, closer: u8) {
        self.scratch.closers.push(closer);
        // The path is kept only if there are fields.
        if closer == b'}' && self.selection.is_some() {
            self.scratch.path_lens.push(self.scratch.path.len());
        }
    }

    #[inline]
    fn close(&mut self) {
        if self.scratch.closers.pop() == Some(b'}')
            && let Some(len) = self.scratch.path_lens.pop()
        {
            self.scratch.path.truncate(len);
        }
    }

    /// In an object, reads a key and its colon.
    #[inline]
    fn member_start(&mut self, at: usize, closer: u8) -> Option<usize> {
        if closer != b'}' {
            return Some(at);
        }
        let quote = skip_space(self.bytes, at);
        if *self.bytes.get(quote)? != b'"' {
            return None;
        }
        let end = self.string(quote, NO_STAGES)?;
        if let Some(&len) = self.scratch.path_lens.last() {
            self.scratch.path.truncate(len);
            unescape(str::from_utf8(&self.bytes[quote + 1..end - 1]).ok()?, &mut self.scratch.path);
            self.scratch.path.push('.');
        }
        let colon = skip_space(self.bytes, end);
        (self.bytes.get(colon) == Some(&b':')).then_some(colon + 1)
    }

    #[inline]
    fn stages(&self) -> StageSet {
        self.selection.map_or(ALL_STAGES, |selection| selection.stages_at(&self.scratch.path))
    }

    #[inline]
    fn string(&mut self, quote: usize, stages: StageSet) -> Option<usize> {
        let Scratch { spans, path, .. } = self.scratch;
        let first = spans.len();
        let end = string(self.bytes, quote, stages, |span| spans.push(span));
        if let Some(field) = self.selection.and_then(|selection| field_at(selection, path)) {
            spans[first..].iter_mut().for_each(|span| span.field = Some(field.clone()));
        }
        end
    }
}

/// What stages are told of the string at `path`, which has a dot after each key.
#[inline]
pub fn field_at(selection: &Selection, path: &str) -> Option<Arc<FieldInfo>> {
    selection.describes_fields.then(|| Arc::new(FieldInfo::at_path(path.strip_suffix('.').unwrap_or(path))))
}

/// Gives `visit` the spans of the string that opens at `quote`, and returns its end.
#[inline]
pub fn string(bytes: &[u8], quote: usize, stages: StageSet, mut visit: impl FnMut(Span)) -> Option<usize> {
    let mut start = quote + 1;
    let mut at = start;
    let mut has_escapes = false;
    loop {
        at = next_quote_or_backslash(bytes, at)?;
        let span = Span { range: start..at, quoting: Quoting::Quoted, has_escapes, stages, field: None };
        if bytes[at] == b'"' {
            visit(span);
            return Some(at + 1);
        }
        let escape = escape_at(bytes, at)?;
        at += escape.len;
        has_escapes = true;
        if escape.ch.is_none() {
            visit(span);
            start = at;
        }
    }
}

#[inline]
pub fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\t' | b'\n' | b'\r') = bytes.get(at) {
        at += 1;
    }
    at
}

/// The end of the number or word at `at`. NaN and Infinity are not JSON, but Python writes them.
#[inline]
pub fn scalar_end(bytes: &[u8], at: usize) -> Option<usize> {
    let digits = |at: usize| {
        Some(at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&end| end > at)
    };
    let start = at + usize::from(bytes.get(at) == Some(&b'-'));
    let Some(mut end) = digits(start) else {
        let word = ["true", "false", "null", "NaN", "Infinity", "-Infinity"]
            .into_iter()
            .find(|word| bytes[at..].starts_with(word.as_bytes()))?;
        return Some(at + word.len());
    };
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(end) {
        end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}

/// It takes eight bytes at a time, in a register: most strings are too short for a vector search to pay.
#[inline]
fn next_quote_or_backslash(bytes: &[u8], mut at: usize) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    while let Some(&word) = bytes.get(at..)?.first_chunk() {
        let zero_where = |byte: u8| u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
        let found = b"\"\\".map(zero_where).map(|word| word.wrapping_sub(ONES) & !word & ONES << 7);
        if found[0] | found[1] != 0 {
            return Some(at + (found[0] | found[1]).trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    Some(at + bytes[at..].iter().position(|byte| matches!(byte, b'"' | b'\\'))?)
}
