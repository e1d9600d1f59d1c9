//! Finding the lines of a block that are not plain ASCII.

use crate::iso2022;
use crate::runs::len_before;
use hanpipe_vector::{Vector, WINDOW};
use std::ops::Range;
use wide::u8x16;

/// Lines are listed this many windows at a time, and are then still in the nearest cache.
const WINDOWS: usize = 64;
/// A line that is not plain ASCII takes two bytes or more, and one place is written in vain.
const MOST_LINES: usize = WINDOWS * WINDOW / 2 + 2;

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
    let (mut done, mut list) = (0, List { starts: Vec::new(), ends: Vec::new() });
    while let Some(first) = first_foreign(&block[done..]).map(|first| done + first) {
        let base = memchr::memrchr(b'\n', &block[done..first]).map_or(done, |feed| done + feed + 1);
        let windows = block[base..].as_chunks().0;
        let (count, len) = match windows.first_chunk() {
            Some(windows) => list.fill(vector, windows),
            None => (0, 0),
        };
        for (&[start, first], &end) in list.starts.iter().zip(&list.ends[..count]) {
            let (line, first) = (base + usize::from(start)..base + usize::from(end), usize::from(first - start));
            let is_escape = block[line.start + first].is_ascii();
            if let Some(first) = if is_escape { first_foreign(&block[line.clone()]) } else { Some(first) } {
                visit(line, first);
            }
        }
        done = base + len;
        if len == 0 {
            done = memchr::memchr(b'\n', &block[first..]).map_or(block.len(), |feed| first + feed + 1);
            visit(base..done, first - base);
        }
    }
}

struct List {
    /// Of each line: its start, and its first byte that is ESC or not ASCII.
    starts: Vec<[u16; 2]>,
    ends: Vec<u16>,
}

impl List {
    /// Returns how many lines it has listed, and where the last whole line ends.
    ///
    /// A log has a line to list in one window of a few. A branch on that would be mispredicted, so the first is
    /// written whether it is there or not.
    #[inline(always)]
    fn fill(&mut self, vector: impl Vector, windows: &[[u8; WINDOW]; WINDOWS]) -> (usize, usize) {
        self.starts.resize(MOST_LINES, [0; 2]);
        self.ends.resize(MOST_LINES, 0);
        let (starts, ends) = (&mut self.starts[..MOST_LINES], &mut self.ends[..MOST_LINES]);
        let (mut started, mut ended, mut line_start, mut is_foreign) = (0, 0, 0, false);
        for (window, offset) in windows.iter().zip((0..).step_by(WINDOW)) {
            let feeds = vector.within(window, b'\n', 1);
            let foreign = vector.within(window, 0x80, 0x80) | vector.within(window, iso2022::ESCAPE, 1);
            // A foreign byte's bit carries up to the end of its line, and clears the others on the way.
            let (sum, carry) = (!feeds).carrying_add(foreign, is_foreign);
            let (mut firsts, mut lasts) = (foreign & !sum, feeds & sum);
            let start_after = |feeds: u64| {
                std::hint::select_unpredictable(feeds == 0, line_start, offset + 64 - feeds.leading_zeros() as u16)
            };
            loop {
                starts[started] =
                    [start_after(feeds & !firsts & firsts.wrapping_sub(1)), offset + firsts.trailing_zeros() as u16];
                ends[ended] = offset + lasts.trailing_zeros() as u16 + 1;
                (started, ended) = (started + usize::from(firsts != 0), ended + usize::from(lasts != 0));
                (firsts, lasts) = (firsts & firsts.wrapping_sub(1), lasts & lasts.wrapping_sub(1));
                if firsts | lasts == 0 {
                    break;
                }
            }
            (line_start, is_foreign) = (start_after(feeds), carry);
        }
        (ended, line_start.into())
    }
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
            let (mut expected, mut at) = (Vec::new(), 0);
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
