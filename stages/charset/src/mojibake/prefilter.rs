//! Passing over text that is too fluent to be mojibake.

use crate::model::{BIT, Cost};
use crate::runs::ascii_len;

/// What it costs that mojibake starts or ends between two words of a line, and inside one.
pub const EDGE_AT_ASCII: Cost = 7 * BIT;
pub const EDGE_IN_A_RUN: Cost = 14 * BIT;

/// For each BMP character, what it costs beyond one of fluent CJK text. The build script works it out. The most is for
/// those that are suspect anywhere.
static ODDNESS: &[u8; 1 << 16] = include_bytes!(concat!(env!("OUT_DIR"), "/oddness.bin"));

/// A lone CJK character seldom touches a Latin word, as a misread accent does.
const BESIDE_A_LETTER: Cost = 8 * BIT;

/// The most that a span of some characters gains, less the cost of its edges: Kadane's algorithm.
#[derive(Default)]
pub struct BestSpan {
    /// Of the spans that end before the latest character, and of those that end with it.
    closed: Cost,
    open: Cost,
}

impl BestSpan {
    /// Adds a character, with the cost of an edge before it.
    #[inline(always)]
    pub fn add(&mut self, edge: Cost, gain: Cost) {
        self.closed = self.closed.max(self.open - edge);
        self.open = self.open.max(-edge).saturating_add(gain);
    }

    #[inline(always)]
    pub fn gain(&self) -> Cost {
        self.closed.max(self.open)
    }
}

/// About the most that a repair of `text` could gain, from its characters' frequencies alone. Zero means that it is
/// not worth a search.
#[inline]
pub fn oddness(text: &str) -> Cost {
    let bytes = text.as_bytes();
    let is_letter = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    let mut span = BestSpan::default();
    let mut at = ascii_len(bytes);
    while at < bytes.len() {
        let start = at;
        let mut edge = EDGE_AT_ASCII;
        while let Some(&[first @ 0xE0..=0xEF, second, third]) = bytes[at..].first_chunk() {
            let code = u16::from(first) << 12 | u16::from(second & 0x3F) << 6 | u16::from(third & 0x3F);
            let oddness = ODDNESS[usize::from(code)] as i8;
            if oddness == i8::MAX {
                return Cost::MAX;
            }
            span.add(edge, oddness.into());
            edge = EDGE_IN_A_RUN;
            at += 3;
        }
        match text[at..].chars().next() {
            Some(other) if !other.is_ascii() => {
                // Nothing quick tells an alphabet's text from its mojibake. The dot parts foreign names in Chinese.
                if other.len_utf8() == 2 && other != '·' {
                    return Cost::MAX;
                }
                at += other.len_utf8();
            }
            _ => {
                if at - start == 3 && (is_letter(start.wrapping_sub(1)) || is_letter(at)) {
                    span.add(EDGE_IN_A_RUN, BESIDE_A_LETTER);
                }
                at += ascii_len(&bytes[at..]);
            }
        }
    }
    span.gain()
}
