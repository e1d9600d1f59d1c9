//! The table indexes of a stretch of codes, found a window at a time with no branch on their lengths.

use super::codes::{self, Window};
use super::vector::{ByteSet, Vector, WINDOW};
use std::mem::MaybeUninit;

const WINDOWS: usize = 8;
/// A batch ends at a window that ends in this many plain bytes.
const WORTH_COPYING: usize = 16;
/// This many indexes after the last can be read too. Their entry writes nothing.
pub const PADDING: usize = 8;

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
        unsafe {
            &*if at < self.tail_start {
                self.input.as_ptr().add(at)
            } else {
                self.tail.as_ptr().add(at - self.tail_start)
            }
            .cast()
        }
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

    /// Takes the codes from the start of `range` up to the last of `stops` before a plain stretch.
    ///
    /// # Safety
    /// `range` must be in the input and not empty.
    #[inline(always)]
    pub unsafe fn fill<const SHAPE: u8>(
        &mut self,
        vector: impl Vector,
        windows: &Windows,
        range: std::ops::Range<usize>,
        stops: &ByteSet,
        lone_kana: u8,
    ) {
        let (mut at, mut count, mut carry) = (range.start, 0, 0);
        loop {
            // SAFETY: each window starts in the range.
            let (window, number, mut indexes) = (unsafe { windows.at(at) }, (at - range.start) / WINDOW, [0; WINDOW]);
            let mut starts = codes::index_window::<SHAPE>(vector, window, lone_kana, &mut carry, &mut indexes);
            let plain_at_end = (vector.members(bytes_of(window), stops) | 1).leading_zeros() as usize;
            let is_last = plain_at_end >= WORTH_COPYING || number + 1 == WINDOWS || at + WINDOW >= range.end;
            if is_last {
                let span = (WINDOW - plain_at_end).min(range.end - at);
                let later_starts = starts >> 1 >> (span - 1) | !carry << (WINDOW - span);
                self.end = at + span + later_starts.trailing_zeros() as usize;
                starts &= u64::MAX >> (WINDOW - span);
            }
            self.starts[number] = starts;
            // SAFETY: there is room for every position's index.
            unsafe { vector.pack(&indexes, starts, self.indexes.as_mut_ptr().add(count).cast()) };
            (at, count) = (at + WINDOW, count + starts.count_ones() as usize);
            if is_last {
                self.indexes[count..count + PADDING].fill(MaybeUninit::new(codes::nothing(SHAPE)));
                (self.base, self.count, self.sought) = (range.start, count, (0, 0));
                return;
            }
        }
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
