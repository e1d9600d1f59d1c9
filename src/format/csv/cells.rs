//! Where a cell ends, and when it needs quotes.

use super::quotes::{Closing, Quotes};
use hanpipe_vector::find_near;
use std::ops::Range;

/// How the cells of a table are marked off.
#[derive(Clone, Copy)]
pub struct Cells {
    pub delimiter: u8,
    pub has_quoting: bool,
}

pub struct Cell {
    /// Without the quotes around it.
    pub value: Range<usize>,
    pub is_quoted: bool,
    /// Where the delimiter or line end after it is.
    pub end: usize,
}

impl Cells {
    /// The cell that starts at `start`. A quote that never closes is an ordinary character.
    #[inline]
    pub fn cell_at(self, bytes: &[u8], start: usize) -> Cell {
        let quotes = Quotes::in_text(self.delimiter);
        let open = start + bytes[start..].iter().take_while(|&&byte| quotes.is_padding(byte)).count();
        if self.has_quoting
            && bytes.get(open) == Some(&b'"')
            && let Closing::At { quote, end } = quotes.closing(bytes, open, false)
        {
            return Cell { value: open + 1..quote, is_quoted: true, end };
        }
        let end = find_near([self.delimiter, b'\r', b'\n'], &bytes[start..]).map_or(bytes.len(), |len| start + len);
        Cell { value: start..end, is_quoted: false, end }
    }

    #[inline]
    pub fn needs_quotes(self, value: &[u8]) -> bool {
        self.has_quoting && find_near([self.delimiter, b'"', b'\n', b'\r'], value).is_some()
    }
}
