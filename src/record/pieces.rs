//! Cutting very long text into pieces.

use std::ops::Range;

/// Text is handled in pieces of at most this many bytes, so that a very long record is never in memory twice over.
pub const PIECE: usize = 4 << 20;

/// How much shorter a piece may be, so as to end at a break.
const NEAR: usize = 64 << 10;

/// Whether `text` is long enough to be a piece that another follows.
pub fn may_be_piece(text: &str) -> bool {
    text.len() + 2 * NEAR > PIECE
}

/// The end of the first piece of `text[range]`. It is after a space or a stop if one is near, so as to split no word.
pub fn piece_end(text: &str, range: Range<usize>) -> usize {
    if range.len() <= PIECE {
        return range.end;
    }
    let limit = text.floor_char_boundary(range.start + PIECE);
    let near = text.floor_char_boundary(limit - NEAR);
    let last_break = text[near..limit].rmatch_indices([' ', '\t', '。', '，']).next();
    last_break.map_or(limit, |(at, sign)| near + at + sign.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_ends_after_a_stop_or_else_between_characters() {
        let unbroken = "乾".repeat(PIECE);
        assert_eq!(piece_end(&unbroken, 3..unbroken.len()), 3 + PIECE / 3 * 3);
        assert_eq!(piece_end(&unbroken, 3..PIECE - 1), PIECE - 1);
        let sentences = "乾隆年间。".repeat(PIECE / 10);
        assert_eq!(piece_end(&sentences, 0..sentences.len()), PIECE / 15 * 15);
    }
}
