//! One share of an input, for those who spread it over machines.
//!
//! What becomes of a line may depend on all before it: a header, an open quote, where its block starts, and the evidence
//! of encodings. So a split cuts and detects the blocks before its own, and is spared only their stages and output.

use crate::engine::Compression;
use crate::engine::archive::Archive;
use std::ops::Range;
use std::path::Path;

/// Whether splits of a file with this name would save time. Unpacking takes longer than all that they are spared.
#[doc(hidden)]
pub fn is_worth_splitting(name: &Path) -> bool {
    Compression::of_name(name).is_none() && Archive::of_name(name).is_none()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Before,
    Inside,
    After,
}

/// The blocks that start in a range of bytes. Ranges that adjoin share no line, and miss none.
pub struct Split {
    range: Range<u64>,
    position: u64,
    /// The side of a line that goes on in the next block.
    open_line: Option<Side>,
}

impl Split {
    pub fn new(range: Range<u64>) -> Self {
        Self { range, position: 0, open_line: None }
    }

    /// Where the next block is, which has `len` bytes.
    pub fn place(&mut self, len: usize, is_piece: bool) -> Side {
        let side = match self.open_line {
            Some(side) => side,
            None if self.position < self.range.start => Side::Before,
            None if self.position < self.range.end => Side::Inside,
            None => Side::After,
        };
        self.position += len as u64;
        self.open_line = is_piece.then_some(side);
        side
    }
}
