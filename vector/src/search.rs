//! Searching and counting bytes.

use crate::byte_set::ByteSet;
use crate::operations::{Vector, WINDOW};
use crate::with_best_vector;
use wide::u8x16;

/// The number of `bytes` before the first that is in `set`.
pub fn len_before(bytes: &[u8], set: &ByteSet) -> usize {
    #[inline(always)]
    fn search(vector: impl Vector, bytes: &[u8], set: &ByteSet) -> usize {
        let (windows, rest) = bytes.as_chunks();
        for (index, window) in windows.iter().enumerate() {
            let members = vector.members(window, set);
            if members != 0 {
                return index * WINDOW + members.trailing_zeros() as usize;
            }
        }
        // The bytes after the end count as members, so that the search ends there.
        let members = vector.members(&vector.padded(rest), set) | u64::MAX << rest.len();
        windows.len() * WINDOW + members.trailing_zeros() as usize
    }
    with_best_vector!(vector => search(vector, bytes, set))
}

/// The position of the first of `bytes` that is one of `needles`.
///
/// It is for a match that is near, as the end of a field is: a call of `memchr` would take longer than the search.
#[inline(always)]
pub fn find_near<const N: usize>(needles: [u8; N], bytes: &[u8]) -> Option<usize> {
    let matches = |chunk: [u8; 16]| {
        let chunk = u8x16::from_array(chunk);
        needles.iter().fold(u8x16::ZERO, |found, &needle| found | chunk.simd_eq(u8x16::splat(needle))).to_bitmask()
    };
    let Some(&last) = bytes.last_chunk() else { return bytes.iter().position(|byte| needles.contains(byte)) };
    for (number, &chunk) in bytes.as_chunks().0.iter().enumerate() {
        let found = matches(chunk);
        if found != 0 {
            return Some(16 * number + found.trailing_zeros() as usize);
        }
    }
    let found = matches(last);
    (found != 0).then(|| bytes.len() - 16 + found.trailing_zeros() as usize)
}

/// The number of line feeds in `bytes`.
pub fn count_lines(bytes: &[u8]) -> usize {
    #[inline(always)]
    fn count(vector: impl Vector, bytes: &[u8]) -> usize {
        let (windows, rest) = bytes.as_chunks();
        let mut count = vector.within(&vector.padded(rest), b'\n', 1).count_ones() as usize;
        for window in windows {
            count += vector.within(window, b'\n', 1).count_ones() as usize;
        }
        count
    }
    with_best_vector!(vector => count(vector, bytes))
}

/// The length of `bytes` up to and with their last line feed.
#[inline]
pub fn whole_lines_len(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |feed| feed + 1)
}
