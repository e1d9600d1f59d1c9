//! The table indexes of a stretch of codes, found a window at a time with no branch on their lengths.

use super::codes::{self, Window};
use super::vector::{ByteSet, Vector, WINDOW};
use std::mem::MaybeUninit;

const WINDOWS: usize = 8;
/// This many indexes after the last can be read too. Their entry writes nothing.
pub const PADDING: usize = 8;

/// For each set of eight positions, the shuffle that moves their indexes to the front.
static TO_FRONT: [[u8; 16]; 256] = {
    let mut shuffles = [[0; 16]; 256];
    let mut step = 0;
    while step < 256 * 8 {
        let (set, position) = (step / 8, step % 8);
        let rank = (set & ((1_usize << position) - 1)).count_ones() as usize;
        (shuffles[set][2 * rank], shuffles[set][2 * rank + 1]) = (2 * position as u8, 2 * position as u8 + 1);
        step += 1;
    }
    shuffles
};

/// Gives a window at any position up to an input's end.
pub struct Windows<'a> {
    input: &'a [u8],
    /// From here on, windows come from a copy with zeros after it.
    tail_start: usize,
    tail: [u8; 2 * size_of::<Window>()],
}

impl<'a> Windows<'a> {
    /// For positions before `limit`.
    #[inline(always)]
    pub fn new(input: &'a [u8], limit: usize) -> Self {
        let mut windows = Self { input, tail_start: input.len().saturating_sub(size_of::<Window>()), tail: [0; _] };
        if limit > windows.tail_start {
            windows.tail[..input.len() - windows.tail_start].copy_from_slice(&input[windows.tail_start..]);
        }
        windows
    }

    /// # Safety
    /// `at` must be at most the input's length.
    #[inline(always)]
    pub unsafe fn at(&self, at: usize) -> &Window {
        // SAFETY: a window from there lies within the input or the tail.
        unsafe { &*if at < self.tail_start { self.input.as_ptr().add(at) } else { self.tail.as_ptr().add(at - self.tail_start) }.cast() }
    }
}

#[inline(always)]
pub fn bytes_of(window: &Window) -> &[u8; WINDOW] {
    window.first_chunk().unwrap_or(&[0; WINDOW])
}

pub struct Batch {
    indexes: [MaybeUninit<u16>; WINDOWS * WINDOW + PADDING],
    /// A bit for where each code starts.
    starts: [u64; WINDOWS],
    base: usize,
    pub count: usize,
    /// Where the last code ends.
    pub end: usize,
    /// How far [`position`](Self::position) has come: a window, and the number of the first code left in its bits.
    sought: (usize, usize),
}

impl Batch {
    #[inline(always)]
    pub fn new() -> Self {
        Self { indexes: [MaybeUninit::uninit(); _], starts: [0; _], base: 0, count: 0, end: 0, sought: (0, 0) }
    }

    /// Takes the codes from `range.start` up to the last of `stops` before a window that has none.
    ///
    /// # Safety
    /// `range` must be in the input and not empty.
    #[inline(always)]
    pub unsafe fn fill<const SHAPE: u8>(&mut self, vector: impl Vector, windows: &Windows, range: std::ops::Range<usize>, stops: &ByteSet, lone_kana: u8) {
        let (mut at, mut count, mut carry) = (range.start, 0, 0);
        // SAFETY: each window starts in the range.
        let window_at = |at: usize| unsafe { windows.at(at) };
        let mut members = vector.members(bytes_of(window_at(at)), stops);
        for number in 0..WINDOWS {
            let mut indexes = [0; WINDOW];
            let mut starts = codes::index_window::<SHAPE>(vector, window_at(at), lone_kana, &mut carry, &mut indexes);
            let next_members = if number + 1 < WINDOWS && at + WINDOW < range.end { vector.members(bytes_of(window_at(at + WINDOW)), stops) } else { 0 };
            if next_members == 0 {
                let span = (WINDOW - (members | 1).leading_zeros() as usize).min(range.end - at);
                let later_starts = starts >> 1 >> (span - 1) | !carry << (WINDOW - span);
                self.end = at + span + later_starts.trailing_zeros() as usize;
                starts &= u64::MAX >> (WINDOW - span);
            }
            self.starts[number] = starts;
            for (part, eight) in indexes.as_chunks::<8>().0.iter().enumerate() {
                let set = (starts >> (8 * part)) as u8;
                // SAFETY: there is room for every position's index, and the padding.
                unsafe { self.write(count, vector.shuffle(bytemuck::cast(*eight), &TO_FRONT[usize::from(set)])) };
                count += set.count_ones() as usize;
            }
            if next_members == 0 {
                break;
            }
            (at, members) = (at + WINDOW, next_members);
        }
        // SAFETY: as above.
        unsafe { self.write(count, bytemuck::cast([codes::nothing(SHAPE); PADDING])) };
        (self.base, self.count, self.sought) = (range.start, count, (0, 0));
    }

    /// # Safety
    /// There must be room for eight indexes from `at`.
    #[inline(always)]
    unsafe fn write(&mut self, at: usize, eight: [u8; 16]) {
        // SAFETY: the caller's promise.
        unsafe { self.indexes.as_mut_ptr().add(at).cast::<[u8; 16]>().write_unaligned(eight) }
    }

    /// Leaves out the last code.
    pub fn pop(&mut self, nothing: u16) {
        let count = self.count - 1;
        let starts = self.starts;
        (self.end, self.starts, self.sought) = (self.position(count), starts, (0, 0));
        (self.indexes[count], self.count) = (MaybeUninit::new(nothing), count);
    }

    /// # Safety
    /// `number` must be less than `count` plus the padding.
    #[inline(always)]
    pub unsafe fn index(&self, number: usize) -> usize {
        // SAFETY: `fill` wrote those.
        unsafe { self.indexes.get_unchecked(number).assume_init() }.into()
    }

    /// Where a code starts in the input, or `end` for the one after the last. The numbers asked for never go down.
    #[inline]
    pub fn position(&mut self, number: usize) -> usize {
        if number >= self.count {
            return self.end;
        }
        let (window, first) = &mut self.sought;
        while number - *first >= self.starts[*window].count_ones() as usize {
            (*first, *window) = (*first + self.starts[*window].count_ones() as usize, *window + 1);
        }
        let starts = &mut self.starts[*window];
        (*first..number).for_each(|_| *starts &= *starts - 1);
        *first = number;
        self.base + *window * WINDOW + starts.trailing_zeros() as usize
    }
}
