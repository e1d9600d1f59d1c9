//! Second bytes that look like syntax. In GBK, Big5 and Shift_JIS they may be `\`, `|` or any ASCII from `@` up.

use hanpipe_charset::{Encoding, Family};
use std::ops::Range;

pub fn has_ascii_second_bytes(encoding: Encoding) -> bool {
    Leads::of(encoding.family()).is_some()
}

/// The bytes from 80 up that `before` ends with.
pub fn high_run(before: &[u8]) -> &[u8] {
    &before[before.iter().rposition(u8::is_ascii).map_or(0, |last| last + 1)..]
}

/// The first bytes of the characters that may have such a second byte.
#[derive(Clone, Copy, PartialEq)]
pub enum Leads {
    /// GBK, and Big5 with HKSCS.
    Chinese,
    MySqlBig5,
    ShiftJis,
}

impl Leads {
    pub fn of(family: Family) -> Option<Self> {
        match family {
            Family::Gb | Family::Big5 => Some(Self::Chinese),
            Family::ShiftJis => Some(Self::ShiftJis),
            _ => None,
        }
    }

    pub fn contains(self, byte: u8) -> bool {
        match self {
            Self::Chinese => matches!(byte, 0x81..=0xFE),
            Self::MySqlBig5 => matches!(byte, 0xA1..=0xF9),
            Self::ShiftJis => matches!(byte, 0x81..=0x9F | 0xE0..=0xFC),
        }
    }

    /// Whether one of these ends `before`, which starts between characters.
    pub fn end(self, before: &[u8]) -> bool {
        high_run(before).iter().fold(false, |follows_lead, &byte| !follows_lead && self.contains(byte))
    }
}

/// Where `bytes` first have what may be a doubled second byte.
pub fn first_doubled(bytes: &[u8]) -> Option<usize> {
    memchr::memmem::find_iter(bytes, br"\\").find(|&at| at > 0 && !bytes[at - 1].is_ascii())
}

/// Decoded `text` without the backslashes that a writer added when it took second bytes for backslashes. `None` if
/// there are none, or if one character shows that the writer knew better.
pub fn undouble(text: &str, source: Encoding) -> Option<String> {
    if !has_ascii_second_bytes(source) || first_backslash_after_high_byte(text).is_none() {
        return None;
    }
    let mut undoubled = String::new();
    let mut done = 0;
    for Range { end, .. } in characters_ending_in_backslash(text, source) {
        if !text[end..].starts_with('\\') {
            return None;
        }
        undoubled.push_str(&text[done..end]);
        done = end + 1;
    }
    (done > 0).then(|| undoubled + &text[done..])
}

fn first_backslash_after_high_byte(text: &str) -> Option<usize> {
    memchr::memchr_iter(b'\\', text.as_bytes()).find(|&at| at > 0 && !text.as_bytes()[at - 1].is_ascii())
}

fn characters_ending_in_backslash(text: &str, source: Encoding) -> impl Iterator<Item = Range<usize>> {
    // Big5 is read with HKSCS, which it does not write.
    let source = if source == Encoding::BIG5 { Encoding::BIG5_HKSCS } else { source };
    text.char_indices()
        .filter(move |&(_, ch)| !ch.is_ascii() && source.encode_one(ch).is_some_and(|code| code.ends_with(b"\\")))
        .map(|(at, ch)| at..at + ch.len_utf8())
}
