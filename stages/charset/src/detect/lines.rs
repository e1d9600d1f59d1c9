//! Finding the lines of a block that are not plain ASCII.

use crate::iso2022;
use crate::runs::len_before;
use hanpipe_vector::{Vector, WINDOW};
use std::ops::Range;
use wide::u8x16;

/// Lines are listed this many windows at a time, and are then still in the nearest cache.
const WINDOWS: usize = 64;

/// The position of the first byte that is not ASCII, or that switches to Japanese in ISO-2022-JP.
#[inline]
pub(super) fn first_foreign(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += len_before(&bytes[at..], |vector| vector | vector.simd_eq(u8x16::splat(iso2022::ESCAPE)));
        if *bytes.get(at)? != iso2022::ESCAPE || iso2022::starts_japanese(&bytes[at..]) {
            return Some(at);
        }
        at += 1;
    }
}

/// Gives `visit` each line with a foreign byte, line end included, and the position of the first such byte in it.
#[inline(always)]
pub(super) fn for_each_foreign(vector: impl Vector, block: &[u8], mut visit: impl FnMut(Range<usize>, usize)) {
    let mut done = 0;
    let mut places = Vec::new();
    while let Some(first) = first_foreign(&block[done..]).map(|first| done + first) {
        let base = start_of_line(vector, block, first);
        let count = match block[base..].as_chunks().0.first_chunk() {
            Some(windows) => list(vector, windows, &mut places),
            None => 0,
        };
        for &[first, last] in places[..count].as_chunks().0 {
            let first = base + usize::from(first);
            let line = start_of_line(vector, block, first)..base + usize::from(last) + 1;
            done = line.end;
            let first =
                if block[first].is_ascii() { first_foreign(&block[line.clone()]) } else { Some(first - line.start) };
            if let Some(first) = first {
                visit(line, first);
            }
        }
        if done <= first {
            done = memchr::memchr(b'\n', &block[first..]).map_or(block.len(), |feed| first + feed + 1);
            visit(base..done, first - base);
        }
    }
}

/// Where the line starts that holds `at`.
#[inline(always)]
fn start_of_line(vector: impl Vector, block: &[u8], at: usize) -> usize {
    if let Some([far, near]) = block[..at].last_chunk::<{ 2 * WINDOW }>().map(|bytes| bytes.as_chunks().0) {
        let feeds = u128::from(vector.within(near, b'\n', 1)) << WINDOW | u128::from(vector.within(far, b'\n', 1));
        if feeds != 0 {
            return at - feeds.leading_zeros() as usize;
        }
    }
    memchr::memrchr(b'\n', &block[..at]).map_or(0, |feed| feed + 1)
}

/// Lists each line's first byte that is ESC or not ASCII, and then its line feed. Returns how many places that makes.
///
/// A log has such places in one window of a few. A branch on that would be mispredicted, so two are written whether
/// they are there or not.
#[inline(always)]
fn list(vector: impl Vector, windows: &[[u8; WINDOW]; WINDOWS], places: &mut Vec<u16>) -> usize {
    places.resize(WINDOWS * WINDOW + 2, 0);
    let places = &mut places[..WINDOWS * WINDOW + 2];
    let mut count = 0;
    let mut is_foreign = false;
    for (window, offset) in windows.iter().zip((0..).step_by(WINDOW)) {
        let feeds = vector.within(window, b'\n', 1);
        let foreign = vector.within(window, 0x80, 0x80) | vector.within(window, iso2022::ESCAPE, 1);
        // A foreign byte's bit carries up to the end of its line, and clears the others on the way.
        let (sum, carry) = (!feeds).overflowing_add(foreign);
        let sum = sum.wrapping_add(is_foreign.into());
        is_foreign = carry | (is_foreign & (feeds == 0));
        let mut left = foreign & !sum | feeds & sum;
        let mut at = count;
        count += left.count_ones() as usize;
        loop {
            for place in &mut places[at % (WINDOWS * WINDOW)..][..2] {
                *place = offset + left.trailing_zeros() as u16;
                left &= left.wrapping_sub(1);
            }
            at += 2;
            if left == 0 {
                break;
            }
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_are_those_that_a_look_at_each_finds() {
        let parts: [&[u8]; 8] = [b"\n", b"\xb0", b"\xb0\n", b"\x1b[0m", b"\x1b$B", b"a", &[b' '; 61], &[b'-'; 5000]];
        let mut state = 1_usize;
        for kinds in 2..=parts.len() {
            let mut next = || {
                state = state * 48271 % 0x7FFF_FFFF;
                parts[state % kinds]
            };
            let block: Vec<u8> = (0..9000).flat_map(|_| next()).copied().collect();
            let mut expected = Vec::new();
            let mut at = 0;
            for line in block.split_inclusive(|&byte| byte == b'\n') {
                expected.extend(first_foreign(line).map(|first| (at..at + line.len(), first)));
                at += line.len();
            }
            hanpipe_vector::on_each_vector(|| {
                let mut found = Vec::new();
                hanpipe_vector::with_best_vector!(vector => for_each_foreign(vector, &block, |line, first| found.push((line, first))));
                assert!(found == expected && !found.is_empty());
            });
        }
    }
}
