//! The inner loops.

use super::entry::{Entry, LONGEST};
use super::vector::{ByteSet, Vector, WIDTH, with_best_vector};
use super::{Kernel, Progress, StopAt};
use crate::plan::Plan;
use hanpipe_charset::Family;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

/// Room is reserved for the longest output of this many bytes at a time, so that the loops need not check.
const CHUNK: usize = 8 << 10;
/// Once one byte has needed the table, this many do before vectors are tried again.
const BYTEWISE: usize = 16;

// Every table starts with the single bytes. A pair of bytes is its own index, and so is 8000 or more.
const UTF8_THREE: usize = 0x100;
const UTF8_TWO: usize = UTF8_THREE + 0x10000;
const UTF8_FOUR: usize = UTF8_TWO + 0x800;
const LONGER: usize = 0x10000;

pub fn table_len(family: Family) -> usize {
    match family {
        // Up to plane 3. The record path does the few characters beyond.
        Family::Utf8 => UTF8_FOUR + 0x40000,
        Family::Gb => LONGER + 189_000 + 0x30000,
        Family::EucJp => LONGER + 0x4000,
        Family::Big5 | Family::ShiftJis | Family::EucKr => LONGER,
        Family::SingleByte | Family::Iso2022Jp | Family::Wide => 0x100,
    }
}

/// The table index and length of the code that `bytes` start with. Two codes never share an index, valid or not.
#[inline]
pub fn code_at(family: Family, bytes: &[u8]) -> Option<(usize, usize)> {
    let bits = |byte: u8, count: u32| usize::from(byte) & ((1 << count) - 1);
    Some(match (family, bytes) {
        (_, &[ascii @ ..0x80, ..]) => (ascii.into(), 1),
        (Family::Utf8, &[a @ 0xC0..=0xDF, b @ 0x80..=0xBF, ..]) => (UTF8_TWO + (bits(a, 5) << 6 | bits(b, 6)), 2),
        (Family::Utf8, &[a @ 0xE0..=0xEF, b @ 0x80..=0xBF, c @ 0x80..=0xBF, ..]) => {
            (UTF8_THREE + (bits(a, 4) << 12 | bits(b, 6) << 6 | bits(c, 6)), 3)
        }
        (Family::Utf8, &[0xF0, b @ 0x80..=0xBF, c @ 0x80..=0xBF, d @ 0x80..=0xBF, ..]) => {
            (UTF8_FOUR + (bits(b, 6) << 12 | bits(c, 6) << 6 | bits(d, 6)), 4)
        }
        (Family::Utf8 | Family::Iso2022Jp | Family::Wide, _) => return None,
        (Family::SingleByte, &[byte, ..])
        | (Family::Gb, &[byte @ 0x80, ..])
        | (Family::ShiftJis, &[byte @ (0x80 | 0xA1..=0xDF), ..]) => (byte.into(), 1),
        (Family::Gb, &[a, b @ b'0'..=b'9', c @ 0x81..=0xFE, d @ b'0'..=b'9', ..]) => {
            let [a, b, c, d] = [a - 0x81, b - b'0', c - 0x81, d - b'0'].map(usize::from);
            (LONGER + ((a * 10 + b) * 126 + c) * 10 + d, 4)
        }
        (Family::EucJp, &[0x8F, a @ 0x80..=0xFF, b @ 0x80..=0xFF, ..]) => (LONGER + (bits(a, 7) << 7 | bits(b, 7)), 3),
        (_, &[lead, trail, ..]) => (u16::from_be_bytes([lead, trail]).into(), 2),
        _ => return None,
    })
}

/// The shapes of input that have a loop of their own.
const SINGLE: u8 = 0;
const DOUBLE: u8 = 1;
const UTF8: u8 = 2;

/// One call of a kernel.
pub struct Run<'a> {
    kernel: &'a Kernel,
    plan: &'a Plan,
    input: &'a [u8],
    range: Range<usize>,
    stop_at: StopAt,
    progress: Progress,
}

/// What the loops keep in registers.
#[derive(Clone, Copy)]
struct Cursor {
    at: usize,
    out: *mut u8,
    previous: Entry,
    previous_index: usize,
    /// All entries so far, or-ed together.
    seen: u64,
}

impl Cursor {
    /// Writes the code at `index` and moves past its `len` bytes, if it is one for the inner loop.
    ///
    /// # Safety
    /// `index` must be in the table, and there must be room for four bytes.
    #[inline(always)]
    unsafe fn try_fast(&mut self, kernel: &Kernel, index: usize, len: usize) -> bool {
        // SAFETY: the caller's promise.
        let entry = Entry(unsafe { kernel.entries.get_unchecked(index) }.load(Relaxed));
        if !entry.is_fast_after(self.previous) {
            return false;
        }
        // SAFETY: the caller's promise; a fast entry has four bytes at most.
        unsafe { self.write(entry.inline_output(), entry, index, len) };
        true
    }

    /// # Safety
    /// There must be room for `bytes`, which are no fewer than the entry's.
    #[inline(always)]
    unsafe fn write<const N: usize>(&mut self, bytes: [u8; N], entry: Entry, index: usize, len: usize) {
        // SAFETY: the caller's promise.
        let out = unsafe {
            self.out.cast::<[u8; N]>().write_unaligned(bytes);
            self.out.add(entry.len())
        };
        *self = Self { at: self.at + len, out, previous: entry, previous_index: index, seen: self.seen | entry.0 };
    }
}

impl<'a> Run<'a> {
    #[inline]
    pub fn new(kernel: &'a Kernel, plan: &'a Plan, input: &'a [u8], range: Range<usize>, stop_at: StopAt) -> Self {
        assert!(range.start <= range.end && range.end <= input.len());
        Self { kernel, plan, input, range, stop_at, progress: Progress::default() }
    }

    #[inline]
    pub fn convert(mut self, out: &mut Vec<u8>) -> Progress {
        match self.kernel.family() {
            Family::Utf8 => with_best_vector!(vector => self.all_chunks::<UTF8>(vector, out)),
            Family::SingleByte | Family::Iso2022Jp | Family::Wide => {
                with_best_vector!(vector => self.all_chunks::<SINGLE>(vector, out))
            }
            _ => with_best_vector!(vector => self.all_chunks::<DOUBLE>(vector, out)),
        }
        self.progress
    }

    #[inline(always)]
    fn all_chunks<const SHAPE: u8>(&mut self, vector: impl Vector, out: &mut Vec<u8>) {
        let mut cursor = Cursor {
            at: self.range.start,
            out: std::ptr::null_mut(),
            previous: Entry::default(),
            previous_index: 0,
            seen: 0,
        };
        while cursor.at < self.range.end {
            let limit = self.range.end.min(cursor.at + CHUNK);
            out.reserve((limit - cursor.at) * LONGEST + WIDTH);
            cursor.out = out.spare_capacity_mut().as_mut_ptr().cast();
            let start = cursor.out;
            // SAFETY: each code that starts before `limit` has room for the longest output, with a vector to
            // spare; and all that the cursor moves over has been written.
            unsafe {
                cursor = self.chunk::<SHAPE>(vector, cursor, limit);
                out.set_len(out.len() + cursor.out.offset_from_unsigned(start));
            }
            if cursor.at < limit {
                break;
            }
        }
        (self.progress.at, self.progress.changed) = (cursor.at, Entry(cursor.seen).changed());
    }

    /// Converts the codes that start before `limit`, or up to one that needs the record path.
    ///
    /// # Safety
    /// `limit` must be in the range, and the cursor must have the room that `all_chunks` reserves.
    #[inline(always)]
    unsafe fn chunk<const SHAPE: u8>(&mut self, vector: impl Vector, mut cursor: Cursor, limit: usize) -> Cursor {
        let (kernel, input) = (self.kernel, self.input);
        let stops = kernel.stops[usize::from(self.stop_at.json)];
        // Before this, four bytes can be read, and a code of the inner loop's length ends within the range.
        let inner_limit = limit.min(input.len().saturating_sub(3)).min(self.range.end.saturating_sub(SHAPE.into()));
        // SAFETY: the caller gives the room. Each index is in the table of its shape, as in `code_at`.
        unsafe {
            loop {
                copy_plain(vector, kernel, input, &stops, &mut cursor, limit);
                let before = cursor.at;
                while SHAPE != SINGLE && cursor.at < inner_limit {
                    let word =
                        u32::from_le_bytes(input.as_ptr().add(cursor.at).cast::<[u8; 4]>().read_unaligned()) as usize;
                    let went_on = match SHAPE {
                        DOUBLE => word & 0x80 != 0 && cursor.try_fast(kernel, (word as u16).swap_bytes().into(), 2),
                        _ if word & 0xC0C0F0 == 0x8080E0 => cursor.try_fast(
                            kernel,
                            UTF8_THREE + ((word & 0xF) << 12 | word >> 2 & 0xFC0 | word >> 16 & 0x3F),
                            3,
                        ),
                        _ => {
                            word & 0xC0E0 == 0x80C0
                                && cursor.try_fast(kernel, UTF8_TWO + ((word & 0x1F) << 6 | word >> 8 & 0x3F), 2)
                        }
                    };
                    if !went_on {
                        break;
                    }
                }
                if cursor.at >= limit {
                    return cursor;
                }
                if cursor.at > before {
                    continue;
                }
                let bytewise_limit = limit.min(cursor.at + BYTEWISE);
                while cursor.at < bytewise_limit && cursor.try_fast(kernel, (*input.get_unchecked(cursor.at)).into(), 1)
                {
                }
                if cursor.at == before {
                    let mut slow = cursor;
                    if !self.slow_steps(&mut slow, limit) {
                        return slow;
                    }
                    cursor = slow;
                }
            }
        }
    }

    /// Does one code that the inner loops cannot, and any more that follow. False if one needs the record path.
    ///
    /// # Safety
    /// As for `chunk`, and the cursor must be before `limit`.
    #[inline(never)]
    unsafe fn slow_steps(&mut self, cursor: &mut Cursor, limit: usize) -> bool {
        let kernel = self.kernel;
        loop {
            let rest = &self.input[cursor.at..self.range.end];
            let Some((index, len)) = code_at(kernel.family(), rest).filter(|code| code.0 < kernel.entries.len()) else {
                return false;
            };
            let known = Entry(kernel.entries[index].load(Acquire));
            let entry = if known.is_filled() { known } else { kernel.fill(self.plan, index, &rest[..len]) };
            if entry.needs_record()
                || self.is_pair(cursor, entry, index)
                || (rest[0] == b'{' && self.starts_json(cursor.at))
            {
                return false;
            }
            if entry.is_entity() {
                if self.stop_at.entities {
                    return false;
                }
                (self.progress.entities, self.progress.last_entity) = (self.progress.entities + 1, cursor.at);
            }
            // SAFETY: the caller gives room for the longest output.
            unsafe {
                if entry.len() <= 4 {
                    cursor.write(entry.inline_output(), entry, index, len);
                } else {
                    let long: [u8; LONGEST] =
                        bytemuck::cast([0, 1].map(|half| kernel.extras[index][half].load(Relaxed)));
                    cursor.write(long, entry, index, len);
                }
            }
            if cursor.at >= limit || (len < 4 && entry.len() <= 4) || self.input[cursor.at].is_ascii() {
                return true;
            }
        }
    }

    #[inline]
    fn is_pair(&self, cursor: &Cursor, entry: Entry, index: usize) -> bool {
        entry.may_pair_after(cursor.previous) && {
            // The inner loop read the entry before without ordering, so its extras are not yet sure to be visible.
            self.kernel.entries[cursor.previous_index].load(Acquire);
            let [first, second] =
                [cursor.previous_index, index].map(|index| self.kernel.extras[index][2].load(Relaxed));
            self.kernel.pairs.has(first, second)
        }
    }

    fn starts_json(&self, brace: usize) -> bool {
        let mut before = self.input[self.range.start..brace].iter().rev();
        self.stop_at.json
            && before.find(|byte| !matches!(byte, b' ' | b'\t')).is_none_or(|byte| matches!(byte, b'\n' | b'\r'))
    }
}

/// Copies bytes up to `limit` or the first that is in `stops`.
///
/// # Safety
/// As for [`Run::chunk`].
#[inline(always)]
unsafe fn copy_plain(
    vector: impl Vector,
    kernel: &Kernel,
    input: &[u8],
    stops: &ByteSet,
    cursor: &mut Cursor,
    limit: usize,
) {
    let (start, mut at) = (cursor.at, cursor.at);
    // SAFETY: reads are checked against the input's length, and there is room for a vector past the limit.
    unsafe {
        let vector_limit = limit.min((input.len() + 1).saturating_sub(WIDTH));
        'copy: {
            while at < vector_limit {
                let bytes = &*input.as_ptr().add(at).cast::<[u8; WIDTH]>();
                cursor.out.add(at - start).cast::<[u8; WIDTH]>().write_unaligned(*bytes);
                let plain = vector.first_in(bytes, stops);
                if plain < WIDTH {
                    at += plain;
                    break 'copy;
                }
                at += WIDTH;
            }
            while at < limit && !stops.has(*input.get_unchecked(at)) {
                cursor.out.add(at - start).write(*input.get_unchecked(at));
                at += 1;
            }
        }
        at = at.min(limit);
        if at > start {
            let last = usize::from(*input.get_unchecked(at - 1));
            (cursor.at, cursor.out) = (at, cursor.out.add(at - start));
            (cursor.previous, cursor.previous_index) = (Entry(kernel.entries.get_unchecked(last).load(Relaxed)), last);
        }
    }
}
