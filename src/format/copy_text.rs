//! A cell between tabs as databases write it: in TSV files, and in the rows of PostgreSQL's `COPY`.
//!
//! A cell with a backslash that no database would write, as in `C:\Users`, has no escapes.

use super::TextOut;

pub const NULL: &str = r"\N";

/// The letter after a backslash, and the character that the two stand for. `0` and `Z` are MySQL's.
const ESCAPES: [(char, char); 9] = [
    ('\\', '\\'),
    ('t', '\t'),
    ('n', '\n'),
    ('r', '\r'),
    ('b', '\x08'),
    ('f', '\x0c'),
    ('v', '\x0b'),
    ('0', '\0'),
    ('Z', '\x1a'),
];

fn unescaped(letter: char) -> Option<char> {
    ESCAPES.iter().find(|escape| escape.0 == letter).map(|escape| escape.1)
}

/// Whether `cell` has backslashes, and each starts an escape.
#[inline]
pub fn has_escapes(cell: &str) -> bool {
    let Some(first) = cell.find('\\') else { return false };
    let mut chars = cell[first..].chars();
    while chars.any(|ch| ch == '\\') {
        if chars.next().and_then(unescaped).is_none() {
            return false;
        }
    }
    true
}

pub fn unescape(cell: &str, out: &mut String) {
    let mut chars = cell.chars();
    while let Some(ch) = chars.next() {
        out.extend(if ch == '\\' { chars.next().and_then(unescaped) } else { Some(ch) });
    }
}

/// Writes `text` in place of `cell`.
pub fn escape(cell: &str, text: &str, out: &mut TextOut) {
    let had_escapes = has_escapes(cell);
    let keeps_backslashes = !had_escapes && cell.contains('\\') && text != NULL;
    let letter_for = |ch: char| {
        let needs_escape = match ch {
            '\\' => !keeps_backslashes,
            '\t' | '\n' | '\r' => true,
            _ => had_escapes && ch < ' ' && !cell.contains(ch),
        };
        if needs_escape { ESCAPES.iter().find(|escape| escape.1 == ch).map(|escape| ['\\', escape.0]) } else { None }
    };
    out.push_escaped(text, r"\\x", letter_for);
}

/// Writes `cell` as it is, but for undecoded bytes.
pub fn reencode(cell: &str, out: &mut TextOut) {
    out.push_with_byte_prefix(cell, r"\\x");
}
