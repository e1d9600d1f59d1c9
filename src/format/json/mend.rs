//! Lines that would be JSON, had their writer known JSON's escapes and the text's encoding.

use crate::format::second_bytes::undouble;
use hanpipe_charset::Encoding;
use std::fmt::Write;

/// What `line` was meant to be, if it does not parse and that does.
pub fn mended(
    line: &str,
    source: Encoding,
    reads_hex_escapes: bool,
    mut parses: impl FnMut(&str) -> bool,
) -> Option<String> {
    memchr::memchr(b'\\', line.as_bytes())?;
    let with_json_escapes = |line: &str| if reads_hex_escapes { with_json_escapes(line) } else { None };
    let undoubled = undouble(line, source);
    let with_both = undoubled.as_deref().and_then(with_json_escapes);
    let mut candidates = [undoubled, with_json_escapes(line), with_both].into_iter().flatten().peekable();
    if candidates.peek().is_none() || parses(line) {
        return None;
    }
    candidates.find(|candidate| parses(candidate))
}

/// Turns nginx's `\x22` into `\"`. A byte beyond ASCII has no JSON escape, so it becomes the text `\xE9`, which the
/// `unescape` stage can read.
fn with_json_escapes(line: &str) -> Option<String> {
    let mut out = String::new();
    let mut done = 0;
    let mut escape_end = 0;
    let mut high_byte_end = None;
    for at in memchr::memchr_iter(b'\\', line.as_bytes()) {
        if at < escape_end {
            continue;
        }
        escape_end = at + 2;
        let mut byte = [0];
        let digits = line.get(at..at + 4).and_then(|escape| escape.strip_prefix(r"\x"));
        if digits.is_none_or(|digits| hex::decode_to_slice(digits, &mut byte).is_err()) {
            continue;
        }
        out.push_str(&line[done..at]);
        done = at + 4;
        let may_be_second_byte = byte[0] == b'\\' && high_byte_end == Some(at);
        match byte[0] {
            sign @ (b'"' | b'\\') if !may_be_second_byte => out.extend(['\\', sign.into()]),
            ascii @ ..0x80 if !may_be_second_byte => _ = write!(out, "\\u{ascii:04x}"),
            _ => out.extend(["\\", &line[at..done]]),
        }
        high_byte_end = (!byte[0].is_ascii()).then_some(done);
    }
    (done > 0).then(|| out + &line[done..])
}
