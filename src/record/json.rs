//! JSON: finding the strings of a record, and writing one anew. All else stays byte for byte.

use super::{Edit, Field, Refusal, write_raw_byte};
use crate::kernel::StopAt;
use hanpipe_stage::Context;
use std::fmt::Write;
use std::ops::Range;

#[inline]
pub fn may_be_object(text: &str) -> bool {
    text.trim_ascii_start().starts_with('{')
}

/// The inside of a string; or a part of it, since no stage can be shown a lone surrogate.
struct Span {
    range: Range<usize>,
    has_escapes: bool,
    /// Whether stages see it. They never see keys.
    is_selected: bool,
}

/// It keeps its own stack, so nesting is limited only by the record's size.
#[derive(Default)]
pub struct Scanner {
    spans: Vec<Span>,
    /// The closing bracket of each open object and array.
    closers: Vec<u8>,
    /// The keys that lead to the value in hand, each with a dot after it; kept only if there are fields.
    path: String,
    path_lens: Vec<usize>,
}

#[inline]
fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\t' | b'\n' | b'\r') = bytes.get(at) {
        at += 1;
    }
    at
}

fn hex_unit(bytes: &[u8], at: usize) -> Option<u16> {
    let digits = bytes.get(at..at + 6)?.strip_prefix(br"\u")?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

/// The character of the escape at `at` (none for a lone surrogate), and its length.
#[inline]
fn escape(bytes: &[u8], at: usize) -> Option<(Option<char>, usize)> {
    let ch = match *bytes.get(at + 1)? {
        sign @ (b'"' | b'\\' | b'/') => sign.into(),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let units =
                std::iter::once(hex_unit(bytes, at)?).chain(std::iter::once_with(|| hex_unit(bytes, at + 6)).flatten());
            let ch = char::decode_utf16(units).next()?.ok();
            let len = 6 * ch.map_or(1, char::len_utf16);
            return Some((ch.filter(|&ch| !Context::is_reserved(ch)), len));
        }
    };
    Some((Some(ch), 2))
}

fn unescape(inside: &str, out: &mut String) {
    let mut done = 0;
    while let Some(at) = inside[done..].find('\\').map(|at| done + at) {
        let (ch, len) = escape(inside.as_bytes(), at).unwrap_or((None, 1));
        out.push_str(&inside[done..at]);
        out.extend(ch);
        done = at + len;
    }
    out.push_str(&inside[done..]);
}

/// The end of the number or word at `at`. NaN and Infinity are not JSON, but Python writes them.
#[inline]
fn scalar_end(bytes: &[u8], at: usize) -> Option<usize> {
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

/// The next quote or backslash, eight bytes at a time: most strings are too short for a vector search to pay.
#[inline]
fn string_stop(bytes: &[u8], mut at: usize) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    while let Some(&word) = bytes.get(at..)?.first_chunk() {
        let zero_where = |byte: u8| u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
        let found = [b'"', b'\\'].map(zero_where).map(|word| word.wrapping_sub(ONES) & !word & ONES << 7);
        if found[0] | found[1] != 0 {
            return Some(at + (found[0] | found[1]).trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    Some(at + bytes[at..].iter().position(|byte| matches!(byte, b'"' | b'\\'))?)
}

impl Scanner {
    /// Whether `bytes` are one JSON value from `start` on. If so, its strings are noted.
    pub fn scan(&mut self, bytes: &[u8], start: usize, fields: &[Field]) -> bool {
        self.spans.clear();
        self.closers.clear();
        self.path.clear();
        self.path_lens.clear();
        self.values(bytes, start, fields) == Some(bytes.len())
    }

    /// The insides of the strings that stages do not see: without fields, the keys.
    pub fn keys(&self) -> impl Iterator<Item = &Range<usize>> {
        self.spans.iter().filter(|span| !span.is_selected).map(|span| &span.range)
    }

    fn values(&mut self, bytes: &[u8], mut at: usize, fields: &[Field]) -> Option<usize> {
        loop {
            at = skip_space(bytes, at);
            match *bytes.get(at)? {
                b'"' => at = self.string(bytes, at, fields.is_empty() || self.is_in(fields))?,
                opener @ (b'{' | b'[') => {
                    let closer = opener + 2;
                    at = skip_space(bytes, at + 1);
                    if bytes.get(at) != Some(&closer) {
                        self.closers.push(closer);
                        if opener == b'{' {
                            self.path_lens.extend((!fields.is_empty()).then_some(self.path.len()));
                            at = self.key(bytes, at)?;
                        }
                        continue;
                    }
                    at += 1;
                }
                _ => at = scalar_end(bytes, at)?,
            }
            // A value has ended: close what it ends, up to the next comma.
            loop {
                at = skip_space(bytes, at);
                let Some(&closer) = self.closers.last() else { return Some(at) };
                let next = *bytes.get(at)?;
                at += 1;
                if next == b',' {
                    at = if closer == b'}' { self.key(bytes, skip_space(bytes, at))? } else { at };
                    break;
                }
                self.closers.pop_if(|&mut closer| closer == next)?;
                if let Some(len) = self.path_lens.pop_if(|_| closer == b'}') {
                    self.path.truncate(len);
                }
            }
        }
    }

    /// Reads a key and its colon.
    #[inline]
    fn key(&mut self, bytes: &[u8], at: usize) -> Option<usize> {
        let end = bytes.get(at).filter(|&&byte| byte == b'"').and_then(|_| self.string(bytes, at, false))?;
        if let Some(&len) = self.path_lens.last() {
            self.path.truncate(len);
            unescape(str::from_utf8(&bytes[at + 1..end - 1]).ok()?, &mut self.path);
            self.path.push('.');
        }
        let colon = skip_space(bytes, end);
        (bytes.get(colon) == Some(&b':')).then_some(colon + 1)
    }

    /// A path selects all that is under it, and passes through arrays.
    fn is_in(&self, fields: &[Field]) -> bool {
        fields.iter().any(|field| matches!(field, Field::Name(name) if self.path.strip_prefix(name).is_some_and(|rest| rest.starts_with('.'))))
    }

    /// Reads the string that opens at `quote`, and returns its end.
    #[inline]
    fn string(&mut self, bytes: &[u8], quote: usize, is_selected: bool) -> Option<usize> {
        let (mut start, mut at, mut has_escapes) = (quote + 1, quote + 1, false);
        loop {
            at = string_stop(bytes, at)?;
            let (ch, len) = if bytes[at] == b'"' { (None, 0) } else { escape(bytes, at)? };
            if ch.is_none() {
                self.spans.push(Span { range: start..at, has_escapes, is_selected });
                start = at + len;
            }
            if len == 0 {
                return Some(at + 1);
            }
            (at, has_escapes) = (at + len, true);
        }
    }
}

/// Appends the inside of a string. Unless it `is_escaped` already, its quotes and controls are escaped now.
fn write(text: &str, is_escaped: bool, can_write: impl Fn(char) -> bool, cx: &Context, out: &mut String) {
    for ch in text.chars() {
        match ch {
            '"' | '\\' if !is_escaped => out.extend(['\\', ch]),
            ' '..='~' => out.push(ch),
            '\n' | '\r' | '\t' if !is_escaped => out.extend(ch.escape_default()),
            _ if cx.raw_byte(ch).is_some() => {
                out.push('\\');
                write_raw_byte(ch as u8, out);
            }
            _ if can_write(ch) && (is_escaped || !matches!(ch, ..'\u{a0}' | '\u{2028}' | '\u{2029}')) => out.push(ch),
            _ => ch.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}")),
        }
    }
}

impl<'p> Edit<'_, 'p> {
    pub(super) fn json_strings(&mut self, scanner: &Scanner) -> Result<(), Refusal<'p>> {
        let (text, kernel, output) = (self.text, self.plan.field_kernel(), self.plan.encode.to);
        // No stage changes the text before this, unless it has escapes; and it is ASCII.
        let mut untouched = 0;
        for span in &scanner.spans {
            let range = span.range.clone();
            if untouched <= range.start && !span.has_escapes {
                untouched = range.start
                    + kernel.map_or(0, |kernel| kernel.copied_len(&text.as_bytes()[range.start..], StopAt::default()));
            }
            if range.end <= untouched && !span.has_escapes && !output.needs_finish() {
                continue;
            }
            let changed = match (span.is_selected, span.has_escapes) {
                (false, _) => None,
                (true, false) => self.chain.run(self.plan, text, range.clone())?,
                (true, true) => {
                    self.unescaped.clear();
                    unescape(&text[range.clone()], self.unescaped);
                    self.chain.run(self.plan, self.unescaped, 0..self.unescaped.len())?
                }
            };
            let inside = &text[range.clone()];
            // What the output lacks is `encode`'s to judge, but where no stage could act on it, or it came as an escape.
            let may_escape =
                !output.is_unicode() && (!span.is_selected || (span.has_escapes && inside.contains(r"\u")));
            let can_write = |ch| !may_escape || output.holds(ch);
            match changed {
                Some((value, _)) if !may_escape && is_bare(value) => self.editor.replace(range).push_str(value),
                Some((value, cx)) => write(value, false, can_write, cx, self.editor.replace(range)),
                None => {
                    if self.chain.cx.has_raw_bytes() || (may_escape && !inside.chars().all(can_write)) {
                        write(inside, true, can_write, &self.chain.cx, self.editor.replace(range));
                    }
                }
            }
        }
        Ok(())
    }
}

/// Whether `value` surely needs no escape. C2, E2 and F4 start the characters beyond ASCII that may.
#[inline]
pub fn is_bare(value: &str) -> bool {
    let may_need =
        |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\') | (byte == 0x7F) | (byte == 0xC2) | (byte == 0xF4);
    let (needs, has_e2) =
        value.bytes().fold((false, false), |(needs, has_e2), byte| (needs | may_need(byte), has_e2 | (byte == 0xE2)));
    !(needs || (has_e2 && value.contains(['\u{2028}', '\u{2029}'])))
}
