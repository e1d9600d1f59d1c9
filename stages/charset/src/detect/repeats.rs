//! Telling that a segment says nothing that an earlier one has not.

use crate::likelihood::LONGEST_SCORED;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::ops::Range;

/// A hash of the first different byte pairs of `segment` in `line`, and of any letter before it. Their order and
/// number do not matter, nor does which digit comes after a sign.
pub fn key(line: &[u8], segment: &Range<usize>) -> u32 {
    let (before, rest) = line.split_at(segment.start);
    let letter = before.last().filter(|byte| byte.is_ascii_alphabetic());
    let mut pairs = [0_u32; 4];
    let mut count = 0;
    let mut at = 0;
    while at < segment.len().min(LONGEST_SCORED) && count < pairs.len() {
        if rest[at].is_ascii() {
            at += 1;
            continue;
        }
        let second = rest.get(at + 1).map_or(0, |&byte| if byte.is_ascii_digit() { b'0' } else { byte });
        let pair = u32::from(rest[at]) << 8 | u32::from(second);
        if !pairs.contains(&pair) {
            pairs[count] = pair;
            count += 1;
        }
        at += 2;
    }
    pairs.sort_unstable();
    FxBuildHasher.hash_one((pairs, letter)) as u32 | 1
}
