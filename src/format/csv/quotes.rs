//! The quoting of CSV: where a quoted cell ends, and so where a record does.

use crate::format::line_ends::line_end;
use crate::format::second_bytes::{Leads, high_run};
use crate::format::syntax::RecordEnd;
use hanpipe_charset::starts_japanese;
use hanpipe_vector::find_near;

/// A quote that has not closed within this many bytes never will.
pub const MAX_QUOTED_LEN: usize = 1 << 20;
pub const ESCAPE: u8 = 0x1B;

/// Searches bytes for quotes.
#[derive(Clone, Copy)]
pub struct Quotes {
    pub delimiter: u8,
    /// Whether the bytes may be undecoded ISO-2022-JP, the one encoding that has `"` inside characters.
    pub may_shift: bool,
    /// The undecoded bytes after which the delimiter is the second byte of a character.
    pub leads: Option<Leads>,
}

/// How a quoted cell ends.
pub enum Closing {
    /// Spaces may stand between the closing `quote` and the cell's `end`.
    At {
        quote: usize,
        end: usize,
    },
    Never,
    /// The bytes end before it is known.
    Unknown,
}

impl Quotes {
    pub fn in_text(delimiter: u8) -> Self {
        Self { delimiter, may_shift: false, leads: None }
    }

    /// Whether `byte` may stand between a cell's quotes and its delimiters.
    #[inline]
    pub fn is_padding(self, byte: u8) -> bool {
        byte == b' ' && self.delimiter != b' '
    }

    /// The next `"` or `other` from `at`, passing over any Japanese.
    #[inline]
    fn next_quote_or(self, other: u8, bytes: &[u8], mut at: usize) -> Option<usize> {
        loop {
            at += find_near([b'"', other, ESCAPE], bytes.get(at..)?)?;
            if bytes[at] != ESCAPE {
                return Some(at);
            }
            if self.may_shift && starts_japanese(&bytes[at..]) {
                at += memchr::memchr2(ESCAPE, b'\n', &bytes[at + 1..])?;
            }
            at += 1;
        }
    }

    /// Looks for the end of the cell whose opening quote is at `open`.
    #[inline]
    pub fn closing(self, bytes: &[u8], open: usize, more_may_come: bool) -> Closing {
        let within = &bytes[..bytes.len().min(open + MAX_QUOTED_LEN)];
        let mut at = open + 1;
        while let Some(quote) = self.next_quote_or(b'"', within, at) {
            if bytes.get(quote + 1) == Some(&b'"') {
                at = quote + 2;
                continue;
            }
            let spaces = bytes[quote + 1..].iter().take_while(|&&byte| self.is_padding(byte)).count();
            let end = quote + 1 + spaces;
            return match bytes.get(end) {
                None if more_may_come => Closing::Unknown,
                Some(&next) if next != self.delimiter && next != b'\n' && next != b'\r' => Closing::Never,
                _ => Closing::At { quote, end },
            };
        }
        if more_may_come && within.len() < open + MAX_QUOTED_LEN { Closing::Unknown } else { Closing::Never }
    }

    /// As [`Syntax::record_end`](crate::format::Syntax::record_end).
    #[inline]
    pub fn record_end(self, bytes: &[u8], start: usize, more_may_come: bool) -> Option<RecordEnd> {
        let mut at = start;
        while let Some(found) = self.next_quote_or(b'\n', bytes, at) {
            at = found + 1;
            if bytes[found] == b'\n' {
                return Some(RecordEnd::well_formed(at));
            }
            let padding = bytes[start..found].iter().rev().take_while(|&&byte| self.is_padding(byte)).count();
            if !self.is_cell_start(&bytes[start..found - padding]) {
                continue;
            }
            match self.closing(bytes, found, more_may_come) {
                Closing::At { end, .. } => at = end,
                Closing::Never if padding > 0 => {}
                Closing::Never => {
                    return Some(RecordEnd { end: line_end(bytes, found, more_may_come)?, is_well_formed: false });
                }
                Closing::Unknown => return None,
            }
        }
        if more_may_come { None } else { Some(RecordEnd::well_formed(bytes.len())) }
    }

    /// Whether a cell starts after this much of a record. The BOMs are those of UTF-8 and GB18030.
    #[inline]
    fn is_cell_start(self, before: &[u8]) -> bool {
        match *before {
            [] | [0xEF, 0xBB, 0xBF] | [0x84, 0x31, 0x95, 0x33] => true,
            [.., last] => {
                last == b'\r' || (last == self.delimiter && !self.takes_second_byte(&before[..before.len() - 1]))
            }
        }
    }

    #[inline]
    fn takes_second_byte(self, before: &[u8]) -> bool {
        // Lines of UTF-8 may stand among the others.
        self.leads.is_some_and(|leads| leads.end(before) && str::from_utf8(high_run(before)).is_err())
    }
}
