//! The inside of a literal.

use super::lexer::Quote;
use crate::format::TextOut;
use crate::format::second_bytes::Leads;
use std::ops::Range;

/// What a backslash and `letter` stand for in both MySQL and PostgreSQL.
fn unescaped(letter: char) -> Option<char> {
    match letter {
        '\\' | '\'' | '"' => Some(letter),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        _ => None,
    }
}

/// The runs of `record[literal]` between any other escapes, which stay as they are.
pub fn runs(record: &str, literal: Range<usize>, quote: Quote, is_mysql: bool) -> impl Iterator<Item = Range<usize>> {
    let mut next = Some(literal.start);
    std::iter::from_fn(move || {
        let start = next.take()?;
        let mut at = start;
        while quote.has_backslash_escapes
            && let Some(len) = record[at..literal.end].find('\\')
        {
            let backslash = at + len;
            let escape = &record[backslash + 1..literal.end];
            at = backslash + 1 + escape_len(escape, is_mysql);
            if escape.chars().next().and_then(unescaped).is_none() {
                next = Some(at).filter(|&at| at < literal.end);
                return Some(start..backslash);
            }
        }
        Some(start..literal.end)
    })
}

/// The length of the escape that `text` starts with, after its backslash. PostgreSQL has numbers there.
fn escape_len(text: &str, is_mysql: bool) -> usize {
    let digits = |radix: u32, most: usize| 1 + text[1..].chars().take(most).take_while(|ch| ch.is_digit(radix)).count();
    match text.chars().next() {
        Some('x') if !is_mysql => digits(16, 2),
        Some('u') if !is_mysql => digits(16, 4),
        Some('U') if !is_mysql => digits(16, 8),
        Some('0'..='7') if !is_mysql => digits(8, 2),
        first => first.map_or(0, char::len_utf8),
    }
}

pub fn unescape(run: &str, quote: Quote, out: &mut String) {
    let mut chars = run.chars();
    while let Some(ch) = chars.next() {
        out.extend(match ch {
            '\\' if quote.has_backslash_escapes => chars.next().and_then(unescaped),
            _ if ch == char::from(quote.mark) => chars.next(),
            _ => Some(ch),
        });
    }
}

pub fn escape(text: &str, quote: Quote, out: &mut TextOut) {
    out.push_escaped(text, byte_prefix(quote), |ch| match ch {
        _ if ch == char::from(quote.mark) => Some([ch, ch]),
        _ if !quote.has_backslash_escapes => None,
        '\\' => Some(['\\', '\\']),
        '\n' => Some(['\\', 'n']),
        '\r' => Some(['\\', 'r']),
        '\t' => Some(['\\', 't']),
        _ => None,
    });
}

/// What comes before the hex of an undecoded byte, so that the value has `\x` there.
pub fn byte_prefix(quote: Quote) -> &'static str {
    if quote.has_backslash_escapes { r"\\x" } else { r"\x" }
}

/// The bytes that MySQL reads in a literal.
pub fn mysql_bytes(literal: &[u8], leads: Option<Leads>) -> Vec<u8> {
    let mut value = Vec::with_capacity(literal.len());
    let mut rest = literal;
    loop {
        let (bytes, len): (&[u8], _) = match *rest {
            [] => return value,
            [lead, b'@'..=0xFF, ..] if leads.is_some_and(|leads| leads.contains(lead)) => (&rest[..2], 2),
            [b'\\', b'%' | b'_', ..] => (&rest[..2], 2),
            [b'\\', b'0', ..] => (b"\0", 2),
            [b'\\', b'b', ..] => (b"\x08", 2),
            [b'\\', b'n', ..] => (b"\n", 2),
            [b'\\', b'r', ..] => (b"\r", 2),
            [b'\\', b't', ..] => (b"\t", 2),
            [b'\\', b'Z', ..] => (b"\x1a", 2),
            [b'\\', _, ..] | [b'\'', b'\'', ..] => (&rest[1..2], 2),
            _ => (&rest[..1], 1),
        };
        value.extend_from_slice(bytes);
        rest = &rest[len..];
    }
}

/// Whether `value` is PostgreSQL's `bytea` in hex.
pub fn is_bytea(value: &str) -> bool {
    let digits = value.strip_prefix(r"\\x").or_else(|| value.strip_prefix(r"\x"));
    digits.is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
}
