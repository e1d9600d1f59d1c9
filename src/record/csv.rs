//! CSV and TSV: where a record ends, its cells, and how a changed one is written.

use super::{Edit, Refusal, write_unquoted};
use crate::kernel::StopAt;
use hanpipe_charset::{Encoding, starts_japanese};
use hanpipe_stage::Context;
use std::ops::Range;

/// A quote that has not closed within this many bytes never will.
pub const LONGEST_QUOTE: usize = 1 << 20;
pub const ESCAPE: u8 = 0x1B;

pub struct Table {
    pub delimiter: u8,
    pub has_quoting: bool,
    /// The columns that stages see, from 0, unless they see all.
    pub columns: Option<Vec<usize>>,
}

/// The end of the line at `start`; `None` if that takes more bytes, which `may_come`.
#[inline]
pub fn line_end(bytes: &[u8], start: usize, may_come: bool) -> Option<usize> {
    memchr::memchr(b'\n', &bytes[start..]).map(|feed| start + feed + 1).or((!may_come).then_some(bytes.len()))
}

/// How bytes are to be searched for quotes.
#[derive(Clone, Copy)]
pub struct Syntax {
    pub delimiter: u8,
    /// Whether they may be undecoded ISO-2022-JP, the one encoding that has `"` inside characters.
    pub may_shift: bool,
}

impl Syntax {
    /// The next `"` or `other` from `at`, passing over any Japanese.
    #[inline]
    fn next_quote_or(self, other: u8, bytes: &[u8], mut at: usize) -> Option<usize> {
        loop {
            at += memchr::memchr3(b'"', other, ESCAPE, &bytes[at..])?;
            if bytes[at] != ESCAPE {
                return Some(at);
            }
            let is_shift = self.may_shift && starts_japanese(&bytes[at..]);
            at += 1 + if is_shift { memchr::memchr2(ESCAPE, b'\n', &bytes[at + 1..])? } else { 0 };
        }
    }
}

enum Close {
    /// Where the closing quote is, and where the cell ends: spaces may follow the quote.
    At(usize, usize),
    Never,
    /// The bytes end before it is known.
    Unknown,
}

/// Looks for the end of the cell whose opening quote is at `open`. If it is still open where `bytes` end, more `may_come`.
#[inline]
fn close(bytes: &[u8], open: usize, syntax @ Syntax { delimiter, .. }: Syntax, may_come: bool) -> Close {
    let within = &bytes[..bytes.len().min(open + LONGEST_QUOTE)];
    let mut at = open + 1;
    while let Some(quote) = within.get(at..).and_then(|_| syntax.next_quote_or(b'"', within, at)) {
        at = quote + 2;
        if bytes.get(quote + 1) != Some(&b'"') {
            let end =
                quote + 1 + bytes[quote + 1..].iter().take_while(|&&byte| byte == b' ' && delimiter != b' ').count();
            return match bytes.get(end) {
                None if may_come => Close::Unknown,
                Some(&next) if next != delimiter && next != b'\n' && next != b'\r' => Close::Never,
                _ => Close::At(quote, end),
            };
        }
    }
    if may_come && within.len() < open + LONGEST_QUOTE { Close::Unknown } else { Close::Never }
}

/// As [`Layout::record_end`](super::Layout::record_end), on bytes that are not decoded yet.
#[inline]
pub fn record_end(bytes: &[u8], start: usize, syntax: Syntax, may_come: bool) -> Option<(usize, bool)> {
    let mut at = start;
    loop {
        let Some(found) = syntax.next_quote_or(b'\n', bytes, at) else {
            return (!may_come).then_some((bytes.len(), true));
        };
        if bytes[found] == b'\n' {
            return Some((found + 1, true));
        }
        let opens = matches!(bytes[start..found], [] | [0xEF, 0xBB, 0xBF] | [0x84, 0x31, 0x95, 0x33] | [.., b'\r'])
            || bytes[found - 1] == syntax.delimiter;
        at = match opens.then(|| close(bytes, found, syntax, may_come)) {
            None => found + 1,
            Some(Close::At(_, end)) => end,
            Some(Close::Never) => return Some((line_end(bytes, found, may_come)?, false)),
            Some(Close::Unknown) => return None,
        };
    }
}

/// A cell of decoded text.
struct Cell {
    /// Its value, without the quotes around it.
    value: Range<usize>,
    is_quoted: bool,
    /// Where the delimiter or line end after it is.
    end: usize,
}

impl Table {
    #[inline]
    fn cell(&self, bytes: &[u8], start: usize) -> Cell {
        if self.has_quoting
            && bytes.get(start) == Some(&b'"')
            && let Close::At(quote, end) =
                close(bytes, start, Syntax { delimiter: self.delimiter, may_shift: false }, false)
        {
            return Cell { value: start + 1..quote, is_quoted: true, end };
        }
        let end = memchr::memchr3(self.delimiter, b'\r', b'\n', &bytes[start..]).map_or(bytes.len(), |len| start + len);
        Cell { value: start..end, is_quoted: false, end }
    }

    /// The values in each row of `text`.
    pub fn rows<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Vec<String>> + 'a {
        let (bytes, mut at) = (text.as_bytes(), 0);
        std::iter::from_fn(move || {
            let mut row = Vec::new();
            while at < bytes.len() {
                let cell = self.cell(bytes, at);
                row.push(if cell.is_quoted { text[cell.value].replace("\"\"", "\"") } else { text[cell.value].into() });
                at = cell.end + if bytes[cell.end..].starts_with(b"\r\n") { 2 } else { 1 };
                if bytes.get(cell.end) != Some(&self.delimiter) {
                    break;
                }
            }
            (!row.is_empty()).then_some(row)
        })
    }

    /// Appends a changed value, without any quotes that it had around it already.
    fn write(&self, value: &str, before: &str, was_quoted: bool, output: Encoding, cx: &Context, out: &mut String) {
        let is_special = |byte: u8| (byte == self.delimiter) | (byte == b'"') | (byte == b'\n') | (byte == b'\r');
        let needs_quotes = self.has_quoting && value.bytes().fold(false, |found, byte| found | is_special(byte));
        let quote = if needs_quotes && !was_quoted { "\"" } else { "" };
        out.push_str(quote);
        let mut value = value;
        if let Some(sign) = formula_sign(value).filter(|&sign| formula_sign(before) != Some(sign)) {
            let (blanks, wide) =
                (value.len() - value.trim_ascii_start().len(), char::from_u32(u32::from(sign) + 0xFEE0));
            match wide.filter(|&wide| output.holds(wide) && blanks == 0) {
                Some(wide) => {
                    out.push(wide);
                    value = &value[1..];
                }
                None => out.push('\''),
            }
        }
        let separators: &[u8] = if self.has_quoting { b"" } else { b"\t\n\r" };
        if needs_quotes && value.contains('"') {
            write_unquoted(&value.replace('"', "\"\""), separators, cx, out);
        } else {
            write_unquoted(value, separators, cx, out);
        }
        out.push_str(quote);
    }
}

pub fn is_formula_sign(byte: u8) -> bool {
    matches!(byte, b'=' | b'+' | b'-' | b'@')
}

/// The sign with which a spreadsheet would run `value` as a formula. It skips blanks before the sign.
#[inline]
fn formula_sign(value: &str) -> Option<u8> {
    let (&sign, rest) =
        value.trim_ascii_start().as_bytes().split_first().filter(|(sign, _)| is_formula_sign(**sign))?;
    let (digits, exponent) =
        rest.split_at(rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',')).count());
    let is_tail = match exponent.trim_ascii_end() {
        [] | [b'%'] => true,
        [b'e' | b'E', b'+' | b'-', power @ ..] | [b'e' | b'E', power @ ..] => {
            !power.is_empty() && power.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    };
    let is_number = matches!(sign, b'+' | b'-') && digits.iter().any(u8::is_ascii_digit) && is_tail;
    (!is_number).then_some(sign)
}

impl<'p> Edit<'_, 'p> {
    /// The first `len` bytes of the text are one row, or several with lone CRs between them.
    pub(super) fn table(&mut self, table: &Table, len: usize, rows_to_skip: &mut usize) -> Result<(), Refusal<'p>> {
        let (bytes, kernel) = (&self.text.as_bytes()[..len], self.plan.field_kernel());
        let (mut at, mut column) = (0, 0);
        // No stage changes the text before this.
        let mut untouched = 0;
        while at <= len {
            if untouched <= at {
                untouched = at + kernel.map_or(0, |kernel| kernel.copied_len(&bytes[at..], StopAt::default()));
            }
            if untouched == len && *rows_to_skip == 0 {
                break;
            }
            let cell = table.cell(bytes, at);
            if cell.value.end > untouched {
                let is_selected =
                    *rows_to_skip == 0 && table.columns.as_ref().is_none_or(|columns| columns.contains(&column));
                if is_selected { self.table_cell(table, &cell)? } else { self.keep(cell.value) }
            }
            (at, column) = (cell.end + 1, column + 1);
            if bytes.get(cell.end) != Some(&table.delimiter) {
                (column, *rows_to_skip) = (0, rows_to_skip.saturating_sub(1));
            }
        }
        Ok(())
    }

    #[inline]
    fn table_cell(&mut self, table: &Table, cell: &Cell) -> Result<(), Refusal<'p>> {
        let (mut text, mut range) = (self.text, cell.value.clone());
        if cell.is_quoted && text[range.clone()].contains('"') {
            *self.unescaped = text[range].replace("\"\"", "\"");
            (text, range) = (self.unescaped.as_str(), 0..self.unescaped.len());
        }
        match self.chain.run(self.plan, text, range.clone())? {
            Some((value, cx)) => table.write(
                value,
                &text[range],
                cell.is_quoted,
                self.plan.encode.to,
                cx,
                self.editor.replace(cell.value.clone()),
            ),
            None => self.keep(cell.value.clone()),
        }
        Ok(())
    }
}
