//! A quick outline of where the half characters of a run may be, from the cost of each byte pair on its own.

use crate::Encoding;
use crate::catalog::{DOUBLE_BYTE, Family, LONG_CODE, NO_CODE};
use crate::realign::stray_bits;
use std::ops::Range;

/// For each double-byte family and each pair from 80 00 up. All costs here are in quarter bits.
static PAIR_COSTS: &[u8; DOUBLE_BYTE.len() << 15] = include_bytes!(concat!(env!("OUT_DIR"), "/pair_costs.bin"));

const LONGEST_RUN: usize = 254;
const ONE_BYTE_CODE: u16 = 4 * 8;
/// More than any path through the longest run costs.
const NO_WAY: u16 = 0x7000;

pub(crate) struct Outline {
    len: usize,
    /// For each position: the cost of the pair there, of its first byte alone, and of the best path from there on.
    pairs: [u16; LONGEST_RUN + 2],
    singles: [u16; LONGEST_RUN + 2],
    rests: [u16; LONGEST_RUN + 2],
}

impl Outline {
    /// `None` if the run is long, or may hold a code of more than two bytes.
    #[inline(always)]
    pub fn new(encoding: Encoding, run: &[u8]) -> Option<Self> {
        let family = encoding.family();
        let costs =
            PAIR_COSTS.as_chunks::<{ 1 << 15 }>().0.get(family as usize).filter(|_| run.len() <= LONGEST_RUN)?;
        let mut this = Self { len: run.len(), pairs: [0; _], singles: [0; _], rests: [0; _] };
        let (mut next, mut rests) = (None, [0, NO_WAY]);
        for (at, &byte) in run.iter().enumerate().rev() {
            let pair = costs[usize::from(u16::from_be_bytes([byte, next.unwrap_or(0)]) & 0x7FFF)];
            if pair == LONG_CODE && encoding.decode_one(&run[at..]).is_some_and(|code| code.len > 2) {
                return None;
            }
            let pair = if byte.is_ascii() | (pair >= NO_CODE) { NO_WAY } else { pair.into() };
            let single = if is_code(family, byte) { ONE_BYTE_CODE } else { 4 * u16::from(stray_bits(at, next)) };
            (next, rests) = (Some(byte), [(single + rests[0]).min(pair + rests[1]), rests[0]]);
            (this.pairs[at], this.singles[at], this.rests[at]) = (pair, single, rests[0]);
        }
        Some(this)
    }

    /// From the first to the last byte that is a stray on some path within `margin` bits of the best. The bytes before
    /// and after those decode.
    #[inline(always)]
    pub fn strays_within(&self, margin: u8) -> Option<Range<usize>> {
        let (most, mut before) = (self.rests[0] + 4 * u16::from(margin), [0, NO_WAY]);
        let (mut start, mut end) = (usize::MAX, 0);
        for at in 0..self.len.min(LONGEST_RUN) {
            let after_single = before[0] + self.singles[at];
            let is_stray = (self.singles[at] != ONE_BYTE_CODE) & (after_single + self.rests[at + 1] <= most);
            (start, end) = std::hint::select_unpredictable(is_stray, (start.min(at), at + 1), (start, end));
            before = [after_single.min(before[1]), before[0] + self.pairs[at]];
        }
        (start < end).then_some(start..end)
    }
}

#[inline(always)]
fn is_code(family: Family, byte: u8) -> bool {
    byte.is_ascii()
        | (matches!(family, Family::Gb | Family::ShiftJis) & (byte == 0x80))
        | ((family == Family::ShiftJis) & matches!(byte, 0xA1..=0xDF))
}
