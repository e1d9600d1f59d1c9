//! Certainty is cheap: once an input has settled in a double-byte encoding, text that looks likely in that is not
//! compared with the others.

use super::{prefilter, utf8};
use crate::candidates::{DOUBLE_BYTE_LANES, LANES};
use crate::model::{BIT, Cost};
use crate::runs::ascii_len;
use std::sync::OnceLock;

/// Text costs less than this for each pair in its own encoding, and more in any other.
const LIKELY_PAIR: Cost = 13 * BIT;
/// How much recent pairs may exceed what is likely, in all.
const MOST_EXCESS: Cost = 10 * BIT;
/// A long line is tested about this many bytes at a time.
const STRETCH: usize = 256;

/// A cumulative sum test for one encoding.
pub struct Monitor {
    /// For each pair, what it costs beyond a likely one, or beyond its cost in another double-byte encoding. Unlike the
    /// prefilter's table, this fits the nearest cache.
    excesses: &'static [i8; 1 << 15],
    excess: Cost,
}

impl Monitor {
    pub fn new(state: usize) -> Self {
        static TABLES: [OnceLock<Box<[i8; 1 << 15]>>; LANES] = [const { OnceLock::new() }; _];
        let excess = |pair: usize| {
            let costs = prefilter::row(pair as u16);
            let rivals = DOUBLE_BYTE_LANES.filter(|&lane| lane != state).map(|lane| Cost::from(costs[lane]));
            (Cost::from(costs[state]) - rivals.fold(LIKELY_PAIR, Cost::min)) as i8
        };
        Self { excesses: TABLES[state].get_or_init(|| Box::new(std::array::from_fn(excess))), excess: 0 }
    }

    /// Tests some runs of `line`, from the one at `at`. Returns where the next starts, and whether they look likely.
    #[inline(always)]
    pub fn test(&mut self, line: &[u8], mut at: usize) -> (usize, bool) {
        let limit = line.len().min(at + STRETCH);
        let mut is_likely = true;
        while at < limit {
            let start = at;
            let mut sum = 0;
            // This stays zero while each pair could be a character of UTF-8, which may well look likely.
            let mut mismatch = 0;
            while let Some(&pair @ [0x80..=0xFF, _]) = line[at..].first_chunk() {
                let pair = u16::from_be_bytes(pair);
                sum += i64::from(self.excesses[usize::from(pair & 0x7FFF)]);
                mismatch |= pair & 0xC0C0 ^ 0xC080;
                at += 2;
            }
            self.excess = (sum + i64::from(self.excess)).clamp(0, (2 * MOST_EXCESS).into()) as Cost;
            is_likely &= self.excess <= MOST_EXCESS && mismatch != 0 && !utf8::starts_with_three_bytes(&line[start..]);
            if at + 1 == line.len() && !line[at].is_ascii() {
                return (line.len(), false);
            }
            at += ascii_len(&line[at..]);
        }
        self.excess = self.excess.min(MOST_EXCESS / 2);
        (at, is_likely)
    }
}
