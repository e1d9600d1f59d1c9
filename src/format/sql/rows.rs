//! Passing over the ordinary rows of an `INSERT` with SIMD, as simdjson passes over strings. They are nearly all of a
//! dump, and the prescan, which is serial, learns nothing from them.

use hanpipe_vector::{ByteSet, Vector, WINDOW, with_best_vector};
use std::sync::LazyLock;

/// What must be lexed if it stands outside a literal.
static NOT_IN_PLAIN_ROW: LazyLock<ByteSet> =
    LazyLock::new(|| ByteSet::new(|byte| !byte.is_ascii_digit() && !b"(),'.+- NUL".contains(&byte)));

/// Rows of numbers, NULLs, and literals with no backslash and no sign of being binary.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlainRows {
    /// Up to the last closing bracket.
    pub len: usize,
    pub literals: usize,
}

/// Those that `line` starts with, where no row or literal is open.
pub fn plain_rows(line: &[u8]) -> PlainRows {
    let unusual = &*NOT_IN_PLAIN_ROW;
    with_best_vector!(vector => scan(vector, line, unusual))
}

/// Each variable has a bit for each byte of a window.
#[inline(always)]
fn scan(vector: impl Vector, line: &[u8], unusual: &ByteSet) -> PlainRows {
    let mut rows = PlainRows::default();
    let mut literals = 0;
    let mut before = Carries::default();
    for offset in (0..line.len()).step_by(WINDOW) {
        // The padding is NULs, which end the scan.
        let window = &vector.padded(&line[offset..]);
        let quotes = vector.within(window, b'\'', 1);
        let quoted = toggled(quotes, before.quoted);
        let opens = vector.within(window, b'(', 1) & !quoted;
        let closes = vector.within(window, b')', 1) & !quoted;
        let in_row = toggled(opens | closes, before.in_row);
        let minuses = vector.within(window, b'-', 1) & !quoted;
        let literal_ends = quotes & !quoted;
        let after_literal = shifted(literal_ends, before.literal_ends);

        let may_be_binary = vector.within(window, 0xFF, 0x21);
        let is_nested = opens & !in_row | closes & in_row;
        let starts_comment = minuses & shifted(minuses, before.minuses);
        let runs_on = after_literal & vector.within(window, b'0', 0x30);
        let stops = vector.members(window, unusual) & !quoted
            | vector.within(window, b'\\', 1)
            | quotes & !in_row
            | may_be_binary
            | is_nested
            | starts_comment
            | runs_on;

        let row_ends = closes & !stops & stops.wrapping_sub(1);
        let literal_starts = quotes & quoted & !after_literal;
        if row_ends != 0 {
            let unfinished = row_ends.leading_zeros();
            rows.len = offset + WINDOW - unfinished as usize;
            rows.literals = literals + (literal_starts << unfinished).count_ones() as usize;
        }
        if stops != 0 {
            break;
        }
        literals += literal_starts.count_ones() as usize;
        before = Carries { quoted, in_row, minuses, literal_ends };
    }
    rows
}

/// The bits of the window before, of which the last matters.
#[derive(Default)]
struct Carries {
    quoted: u64,
    in_row: u64,
    minuses: u64,
    literal_ends: u64,
}

/// The bytes after those of `bits`.
#[inline(always)]
fn shifted(bits: u64, before: u64) -> u64 {
    bits << 1 | before >> 63
}

/// A prefix XOR: each of `switches` turns the bits on or off from its own place on.
#[inline(always)]
fn toggled(switches: u64, before: u64) -> u64 {
    let mut bits = switches ^ before >> 63;
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_rows_end_before_the_first_that_must_be_lexed() {
        let odd_rows: [&[u8]; 10] = [
            br"(1,'a\'b')",
            b"(1,'\x01')",
            b"(1,'\xff')",
            b"(_binary 'a')",
            b"(1,(2))",
            b"(1--2)",
            b"('a'1)",
            b"'a'",
            b"(\"a\")",
            b"(1,'open)",
        ];
        for (odd, padding) in odd_rows.into_iter().flat_map(|odd| (0..2 * WINDOW).map(move |padding| (odd, padding))) {
            let plain = format!("{} (-1.5,NULL,'好 (;--'),('it''s','')", " ".repeat(padding));
            let line = [plain.as_bytes(), b",", odd, b",(2)"].concat();
            let expected = PlainRows { len: plain.len(), literals: 3 };
            hanpipe_vector::on_each_vector(|| assert_eq!(plain_rows(&line), expected, "{}", line.escape_ascii()));
        }
    }
}
