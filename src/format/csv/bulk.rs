//! Rows that can be converted like plain lines.
//!
//! Two results of stages are too common to give up at: a new delimiter, and one that could start a formula. They are
//! marked, and only a cell with a mark or a quote is looked at afterwards.

use super::cells::Cells;
use super::formula::{SIGNS_AND_NUMBERS, may_start_formula};
use super::quotes::ESCAPE;
use crate::format::second_bytes::has_ascii_second_bytes;
use crate::format::syntax::{Conversion, Dialect, Guard, Scratch};
use crate::plan::Format;
use hanpipe_vector::{ByteSet, find_near, len_before, whole_lines_len};

/// Stands for a delimiter that a stage made.
const NEW_DELIMITER: u8 = 1;
/// Comes before a result that would make a formula of its cell, if it were at the start.
const MAY_START_FORMULA: u8 = 2;

#[derive(Clone)]
pub struct RowGuard {
    pub cells: Cells,
    /// Whether every stage sees the columns that no field names, and the columns of which the opposite is true.
    pub converts_others: bool,
    pub exceptions: Vec<usize>,
}

impl RowGuard {
    /// The first byte that may change, in a column that not every stage sees.
    fn first_change_elsewhere(&self, lines: &[u8], changing: &ByteSet) -> Option<usize> {
        let mut change = len_before(lines, changing);
        let mut at = whole_lines_len(&lines[..change]);
        let mut column = 0;
        while change < lines.len() {
            let cell = self.cells.cell_at(lines, at);
            if cell.is_quoted && find_near(*b"\n", &lines[cell.value]).is_some() {
                return Some(at);
            }
            if change < cell.end {
                if self.converts_others == self.exceptions.contains(&column) {
                    return Some(change);
                }
                change = cell.end;
            }
            at = lines.len().min(cell.end + 1);
            column = if lines.get(cell.end) == Some(&self.cells.delimiter) { column + 1 } else { 0 };
            if change < at {
                change = at + len_before(&lines[at..], changing);
            }
        }
        None
    }
}

impl Guard for RowGuard {
    fn dialect(&self) -> Dialect {
        (if self.cells.has_quoting { Format::Csv } else { Format::Tsv }, self.cells.delimiter)
    }

    fn boxed(&self) -> Box<dyn Guard> {
        Box::new(self.clone())
    }

    fn syntax_bytes(&self) -> Vec<u8> {
        // If stages changed numbers, one might become a formula.
        [&[self.cells.delimiter, b'"', b' '], SIGNS_AND_NUMBERS].concat()
    }

    fn admits(&self, text: &str, changed_from: Option<&[u8]>, bytes: &mut Vec<u8>) -> bool {
        if text.bytes().any(|byte| matches!(byte, NEW_DELIMITER | MAY_START_FORMULA | ESCAPE)) {
            return false;
        }
        let Some(code) = changed_from else { return true };
        let Cells { delimiter, has_quoting } = self.cells;
        let needs_escape = |byte| if has_quoting { byte == b'"' } else { byte == delimiter || byte == b'\\' };
        // A blank may be what ends a number.
        if text.bytes().any(needs_escape) || code[0].is_ascii_whitespace() {
            return false;
        }
        for byte in bytes.iter_mut().filter(|byte| **byte == delimiter) {
            *byte = NEW_DELIMITER;
        }
        if may_start_formula(text) {
            bytes.insert(0, MAY_START_FORMULA);
        }
        true
    }

    fn convertible_len(&self, mut lines: &[u8], conversion: &Conversion, _: &mut Scratch) -> usize {
        // Only a whole cell tells whether its backslashes are escapes.
        if !self.cells.has_quoting
            && let Some(at) = memchr::memchr(b'\\', lines)
        {
            lines = &lines[..whole_lines_len(&lines[..at])];
        }
        if self.converts_others && self.exceptions.is_empty() {
            return lines.len();
        }
        if self.cells.delimiter >= b'@' && has_ascii_second_bytes(conversion.source) {
            return 0;
        }
        self.first_change_elsewhere(lines, conversion.changing).map_or(lines.len(), |at| whole_lines_len(&lines[..at]))
    }

    fn finish(&self, converted: &[u8], out: &mut Vec<u8>) -> usize {
        let cells = self.cells;
        let written = out.len();
        let quote = if cells.has_quoting { b'"' } else { NEW_DELIMITER };
        let mut copied = 0;
        let mut checked = 0;
        while let Some(len) = find_near([quote, NEW_DELIMITER, MAY_START_FORMULA], &converted[checked..]) {
            let before = &converted[checked..checked + len];
            let separator = before.iter().rposition(|&byte| byte == cells.delimiter || byte == b'\n' || byte == b'\r');
            let start = separator.map_or(checked, |at| checked + at + 1);
            let cell = cells.cell_at(converted, start);
            let value = &converted[cell.value.clone()];
            checked = cell.end;
            // A stage may have made the spaces before a quote, which then opened nothing.
            let is_padded = cell.value.start > start + 1;
            match if is_padded { Verdict::NeedsSplitting } else { cells.verdict(value, cell.is_quoted) } {
                Verdict::Right => {}
                Verdict::Marked => {
                    out.extend_from_slice(&converted[copied..cell.value.start]);
                    cells.resolve_marks(value, cell.is_quoted, out);
                    copied = cell.value.end;
                }
                Verdict::NeedsSplitting => {
                    out.extend_from_slice(&converted[copied..cell.value.start]);
                    out.truncate(written + whole_lines_len(&out[written..]));
                    return whole_lines_len(&converted[..cell.value.start]);
                }
            }
        }
        out.extend_from_slice(&converted[copied..]);
        converted.len()
    }
}

/// What a converted cell still needs.
enum Verdict {
    Right,
    Marked,
    NeedsSplitting,
}

impl Cells {
    #[inline]
    fn verdict(self, value: &[u8], is_quoted: bool) -> Verdict {
        // Stages should have seen a line end in the cell; and a stray quote may mean that the row is malformed.
        let is_unusual = if is_quoted { find_near(*b"\n\r", value).is_some() } else { self.needs_quotes(value) };
        if is_unusual || value.trim_ascii_start().first() == Some(&MAY_START_FORMULA) {
            Verdict::NeedsSplitting
        } else if find_near([NEW_DELIMITER, MAY_START_FORMULA], value).is_some() {
            Verdict::Marked
        } else {
            Verdict::Right
        }
    }

    #[inline]
    fn resolve_marks(self, value: &[u8], is_quoted: bool, out: &mut Vec<u8>) {
        let start = out.len();
        let mut copied = 0;
        while let Some(len) = find_near([NEW_DELIMITER, MAY_START_FORMULA], &value[copied..]) {
            let mark = copied + len;
            out.extend_from_slice(&value[copied..mark]);
            if value[mark] == NEW_DELIMITER {
                out.push(self.delimiter);
            }
            copied = mark + 1;
        }
        out.extend_from_slice(&value[copied..]);
        if !is_quoted && self.needs_quotes(&out[start..]) {
            out.insert(start, b'"');
            out.push(b'"');
        }
    }
}
