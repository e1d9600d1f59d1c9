//! Cutting a line into segments, and estimating what each costs in every encoding at once.
//!
//! The double-byte encodings cut text at the same places, so one table row for each byte pair holds all their costs,
//! and those of the single-byte pages for the same two bytes.

use super::UTF8;
use super::costs::Costs;
use super::utf8;
use crate::candidates::LANES;
use crate::likelihood::LONGEST_SCORED;
use crate::model::{BIT, Cost};
use crate::runs::{colour_len, len_before};
use hanpipe_vector::{Vector, WINDOW};

#[repr(align(64))]
struct Rows([u8; LANES << 15]);

/// For each pair from 80 00 up.
static PAIR_COSTS: Rows = Rows(*include_bytes!(concat!(env!("OUT_DIR"), "/pair_costs.bin")));

/// A segment of this many bytes has evidence enough, and so ends at the next chance.
const LONG_ENOUGH: usize = 48;
/// The least that UTF-8 costs for each pair of bytes, and for each byte that is out of place.
const UTF8_PAIR: Cost = 5 * BIT;
const UTF8_MISMATCH: Cost = 15 * BIT;

/// A one in each 16 bits.
const EACH: u128 = u128::MAX / 0xFFFF;
/// A mask: impossible for UTF-8, and zero for the others. Writing to one lane of a vector would stall the next read of it.
pub const UTF8_LANE: Costs = {
    let mut lanes = Costs::ZERO;
    lanes.0[UTF8] = i16::MAX;
    lanes
};

/// Non-ASCII text that is taken to be in one encoding.
pub struct Segment {
    pub end: usize,
    /// How many pairs the costs are for.
    pub pairs: Cost,
    pub costs: Costs,
    /// Whether it starts with nothing that UTF-8 forbids.
    pub may_be_utf8: bool,
}

/// The segment that starts at `start`, where `line` has a byte that is not ASCII.
#[inline(always)]
pub fn segment(vector: impl Vector, line: &[u8], start: usize) -> Segment {
    let mut sums = Sums { costs: Costs::ZERO, pairs: 0, recent: 0 };
    let scored = &line[..line.len().min(start + LONGEST_SCORED)];
    let mut at = start;
    let end = loop {
        while let Some(&pair @ [0x80..=0xFF, 0x40..=0xFF]) = scored[at..].first_chunk() {
            sums.add(pair);
            at += 2;
        }
        if at + 1 >= scored.len() && scored.len() < line.len() {
            break end_of_run(line, at);
        }
        if let Some(&lead @ 0x80..=0xFF) = scored.get(at) {
            sums.add([lead, scored.get(at + 1).copied().unwrap_or(b'\n')]);
            at += 1;
        }
        match continuation(line, start, at) {
            Some(next) if next < scored.len() => at = next,
            Some(next) => break end_of_run(line, next),
            None => break at,
        }
    };
    let mismatches = utf8::mismatches(vector, &line[start..end]) as Cost;
    let windows = (end - start).min(LONGEST_SCORED).div_ceil(WINDOW) as Cost;
    let as_utf8 = UTF8_PAIR * sums.pairs + UTF8_MISMATCH * mismatches * windows;
    let costs = sums.costs.max(Costs::all(as_utf8).min(UTF8_LANE));
    Segment { end, pairs: sums.pairs, costs, may_be_utf8: mismatches == 0 }
}

/// The costs of a pair, without the top bit of its first byte.
#[inline(always)]
pub fn row(pair: u16) -> &'static [u8; LANES] {
    &PAIR_COSTS.0.as_chunks().0[usize::from(pair & 0x7FFF)]
}

struct Sums {
    costs: Costs,
    pairs: Cost,
    /// The last eight pairs, which hold any pattern that the language model takes for a repeat.
    recent: u128,
}

impl Sums {
    /// A pair that has just been seen is no evidence.
    #[inline(always)]
    fn add(&mut self, pair: [u8; 2]) {
        let pair = u16::from_be_bytes(pair);
        let differences = self.recent ^ (u128::from(pair) * EACH);
        let has_a_zero = differences.wrapping_sub(EACH) & !differences & (EACH << 15) != 0;
        // The first row is all zeros. A branch on the pair would often be mispredicted.
        let place = std::hint::select_unpredictable(has_a_zero, 0, pair & 0x7FFF);
        for (sum, &cost) in self.costs.0.iter_mut().zip(row(place)) {
            *sum = sum.wrapping_add(cost.into());
        }
        self.pairs += Cost::from(!has_a_zero);
        self.recent = self.recent << 16 | u128::from(pair);
    }
}

/// Where the segment from `start` goes on, if the ASCII at `at` does not end it. Words that only a space or two letters
/// part stay together, but fields do not, nor does UTF-8 stay with other text.
#[inline(always)]
fn continuation(line: &[u8], start: usize, at: usize) -> Option<usize> {
    let len = match line[at..] {
        // A digit may be inside a character of GB18030, and a colour code inside any.
        [b'0'..=b'9', 0x80..=0xFF, ..] => return Some(at + 1),
        [0x1B, ..] => {
            let colour = colour_len(&line[at..]);
            return (colour > 0).then_some(at + colour);
        }
        [_, 0x80..=0xFF, ..] => 1,
        [_, _, 0x80..=0xFF, ..] => 2,
        _ => return None,
    };
    let is_separator = |byte: u8| matches!(byte, ..b' ' | b'"' | b',' | b';' | b'=' | b'|' | b'/' | b':');
    let ends = at - start >= LONG_ENOUGH
        || is_separator(line[at])
        || (len == 2 && is_separator(line[at + 1]))
        || utf8::starts_with_three_bytes(&line[start..]) != utf8::starts_with_three_bytes(&line[at + len..]);
    if ends { None } else { Some(at + len) }
}

/// The first place from `at` on where a character starts in every encoding.
#[cold]
fn end_of_run(line: &[u8], mut at: usize) -> usize {
    loop {
        at += len_before(&line[at..], |vector| !vector);
        match line[at..] {
            [0x1B, ..] if colour_len(&line[at..]) > 0 => at += colour_len(&line[at..]),
            [b'0'..=b'9' | 0x40..=0x7F, 0x80..=0xFF, ..] => at += 1,
            [0x40..=0x7F, ..] => return at + 1,
            _ => return at,
        }
    }
}
