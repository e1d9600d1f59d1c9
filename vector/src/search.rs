//! Searching and counting bytes.

use crate::byte_set::ByteSet;
use crate::operations::{Vector, WINDOW};
use crate::with_best_vector;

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

/// The number of line feeds in `bytes`.
pub fn count_lines(bytes: &[u8]) -> usize {
    #[inline(always)]
    fn count(vector: impl Vector, bytes: &[u8]) -> usize {
        let (windows, rest) = bytes.as_chunks();
        let mut count = memchr::memchr_iter(b'\n', rest).count();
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
