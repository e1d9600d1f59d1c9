//! The inside of a JSON string.

use crate::format::TextOut;
use crate::format::syntax::{Quoting, Span};
use hanpipe_charset::Encoding;
use hanpipe_stage::Context;
use std::fmt::Write;

/// The length of `\uXXXX`.
const UNIT_LEN: usize = 6;

fn hex_unit(bytes: &[u8], at: usize) -> Option<u16> {
    let digits = bytes.get(at..at + UNIT_LEN)?.strip_prefix(br"\u")?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

pub struct Escape {
    /// `None` for what no stage can be shown: a lone surrogate, or a character that would pass for an undecoded byte.
    pub ch: Option<char>,
    pub len: usize,
}

/// The escape whose backslash is at `at`, if it is valid.
#[inline]
pub fn escape_at(bytes: &[u8], at: usize) -> Option<Escape> {
    let ch = match *bytes.get(at + 1)? {
        sign @ (b'"' | b'\\' | b'/') => sign.into(),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let second = std::iter::once_with(|| hex_unit(bytes, at + UNIT_LEN)).flatten();
            let ch = char::decode_utf16([hex_unit(bytes, at)?].into_iter().chain(second)).next()?.ok();
            let len = UNIT_LEN * ch.map_or(1, char::len_utf16);
            return Some(Escape { ch: ch.filter(|&ch| !Context::is_reserved(ch)), len });
        }
    };
    Some(Escape { ch: Some(ch), len: 2 })
}

/// The first position from `wanted` on that is not inside an escape. `start` must be such a position.
pub fn boundary_from(bytes: &[u8], start: usize, wanted: usize) -> usize {
    let mut at = start;
    while at < wanted {
        let Some(len) = memchr::memchr(b'\\', &bytes[at..wanted]) else { return wanted };
        at += len + escape_at(bytes, at + len).map_or(1, |escape| escape.len);
    }
    at
}

pub fn unescape(escaped: &str, out: &mut String) {
    let mut done = 0;
    while let Some(len) = memchr::memchr(b'\\', &escaped.as_bytes()[done..]) {
        let at = done + len;
        let escape = escape_at(escaped.as_bytes(), at).unwrap_or(Escape { ch: None, len: 1 });
        out.push_str(&escaped[done..at]);
        out.extend(escape.ch);
        done = at + escape.len;
    }
    out.push_str(&escaped[done..]);
}

/// Whether `text` surely needs no escape. C2, E2 and F4 start the characters beyond ASCII that may.
#[inline]
pub fn needs_no_escape(text: &str) -> bool {
    // There is no early exit, so that this is vectorised.
    let mut may_need = false;
    let mut has_e2 = false;
    for byte in text.bytes() {
        may_need |= (byte < b' ') | (byte == b'"') | (byte == b'\\') | (byte == 0x7F) | (byte == 0xC2) | (byte == 0xF4);
        has_e2 |= byte == 0xE2;
    }
    !(may_need || (has_e2 && text.contains(['\u{2028}', '\u{2029}'])))
}

/// What the output lacks is `encode`'s to judge, but where no stage could act on it, or it came as an escape.
#[inline]
fn escapes_unmappable(record: &str, span: &Span, output: Encoding) -> bool {
    !output.is_unicode() && (!span.is_selected() || (span.has_escapes && record[span.range.clone()].contains(r"\u")))
}

/// Writes `text` in place of the string `span`.
#[inline]
pub fn escape(record: &str, span: &Span, text: &str, out: &mut TextOut) {
    let escapes_unmappable = escapes_unmappable(record, span, out.encoding);
    if !escapes_unmappable && needs_no_escape(text) {
        return out.text.push_str(text);
    }
    let output = out.encoding;
    let stays = |ch: char| match ch {
        '"' | '\\' | ..' ' | '\x7f'..'\u{a0}' | '\u{2028}' | '\u{2029}' => false,
        _ => !escapes_unmappable || output.holds(ch),
    };
    write(text, stays, out);
}

#[inline]
pub fn needs_reencoding(record: &str, span: &Span, output: Encoding) -> bool {
    span.quoting == Quoting::Quoted
        && escapes_unmappable(record, span, output)
        && !record[span.range.clone()].chars().all(|ch| matches!(ch, ' '..='~') || output.holds(ch))
}

/// Writes `span` as it is, but for undecoded bytes and what the output lacks.
pub fn reencode(record: &str, span: &Span, out: &mut TextOut) {
    let text = &record[span.range.clone()];
    if span.quoting != Quoting::Quoted {
        return out.push(text, b"");
    }
    let output = out.encoding;
    let escapes_unmappable = escapes_unmappable(record, span, output);
    write(text, |ch| !escapes_unmappable || matches!(ch, ' '..='~') || output.holds(ch), out);
}

/// Appends `text` with an escape for each undecoded byte, and for each character but those for which `stays` holds.
#[inline]
fn write(text: &str, stays: impl Fn(char) -> bool, out: &mut TextOut) {
    let mut rest = text;
    while let Some((at, ch)) = rest.char_indices().find(|&(_, ch)| !stays(ch) || out.cx.raw_byte(ch).is_some()) {
        out.text.push_str(&rest[..at]);
        rest = &rest[at..];
        if out.cx.raw_byte(ch).is_some() {
            rest = &rest[out.push_raw_byte(rest, r"\\x")..];
            continue;
        }
        match ch {
            '"' | '\\' | '\n' | '\r' | '\t' => out.text.extend(ch.escape_default()),
            _ => {
                for unit in ch.encode_utf16(&mut [0; 2]) {
                    let _ = write!(out.text, "\\u{unit:04x}");
                }
            }
        }
        rest = &rest[ch.len_utf8()..];
    }
    out.text.push_str(rest);
}
