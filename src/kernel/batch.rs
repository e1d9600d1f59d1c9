//! Finding the codes in a stretch of input that cannot simply be copied, with no branch on what the text holds.

use super::codes::{self, Window};
use super::store::Output;
use hanpipe_vector::{ByteSet, Vector, WINDOW, with_best_vector};
use std::mem::MaybeUninit;

pub const WINDOWS: usize = 64;
/// The most bytes that a batch's codes start in.
pub const LONGEST_BATCH: usize = WINDOWS * WINDOW;
/// This many indexes after the last can be read too. Their entry writes nothing.
pub const PADDING: usize = 8;
/// Vectors are read and written this far beyond a batch.
const SLACK: usize = 2 * WINDOW;
const ROOM: usize = LONGEST_BATCH + SLACK;

/// A bit for each byte of a window.
#[derive(Clone, Copy)]
pub struct Marks {
    /// It is the first of a code in the batch.
    pub starts: u64,
    /// It is copied.
    pub plain: u64,
}

/// Codes that go through the table. All bytes between them are plain. Offsets count from the batch's start.
pub struct Batch<'a> {
    /// With slack after those that are marked.
    bytes: &'a [u8],
    marks: [MaybeUninit<Marks>; WINDOWS],
    /// For each code: its offset, its place in the table, and what that has for it.
    offsets: [MaybeUninit<u16>; ROOM],
    indexes: [MaybeUninit<u16>; ROOM],
    outputs: [MaybeUninit<Output>; ROOM],
    has_offsets: bool,
    pub count: usize,
    pub has_one_byte_codes: bool,
    /// A bit for each window that is not all plain.
    pub busy: u64,
    /// Where its marks end, and where it does.
    pub marked: usize,
    pub len: usize,
    /// Where the next batch starts: after `len` if the last code is longer than its first byte says.
    pub next: usize,
}

/// Room for a copy of an input's end, which has no slack after it.
pub type Padded = MaybeUninit<[u8; ROOM]>;

impl<'a> Batch<'a> {
    /// An empty batch for the first `len` bytes of `input`.
    #[inline(always)]
    pub fn new(input: &'a [u8], len: usize, padded: &'a mut Padded) -> Self {
        assert!((1..=input.len().min(LONGEST_BATCH)).contains(&len));
        // SAFETY: there is room for that length and the slack, the input is shorter, and all of it is written.
        let bytes = input.get(..len + SLACK).unwrap_or_else(|| unsafe {
            let copy = padded.as_mut_ptr().cast::<u8>();
            copy.add(len).write_bytes(0, SLACK);
            copy.copy_from_nonoverlapping(input.as_ptr(), input.len());
            std::slice::from_raw_parts(copy, len + SLACK)
        });
        Self {
            bytes,
            marks: [const { MaybeUninit::uninit() }; _],
            offsets: [const { MaybeUninit::uninit() }; _],
            indexes: [const { MaybeUninit::uninit() }; _],
            outputs: [const { MaybeUninit::uninit() }; _],
            has_offsets: false,
            count: 0,
            has_one_byte_codes: false,
            busy: 0,
            marked: len,
            len: 0,
            next: 0,
        }
    }

    /// Takes the codes that start with one of `stops`. The last may end after the length that was asked for.
    #[inline(always)]
    pub fn fill<const SHAPE: u8>(&mut self, vector: impl Vector, stops: &ByteSet, lone_kana: u8) {
        let len = self.marked;
        // SAFETY: with the slack, each window can be read; and there is room for a code at each position.
        unsafe {
            // The windows with codes are listed first, since a branch on each would often be mispredicted.
            let (mut busy, mut previous) = (0_u64, 0);
            for number in 0..len.div_ceil(WINDOW) {
                let members = vector.members(self.bytes_at(number * WINDOW), stops);
                self.marks.get_unchecked_mut(number).write(Marks { starts: members, plain: 0 });
                // A second byte may be ASCII.
                let spilt = if SHAPE == codes::DOUBLE { std::mem::replace(&mut previous, members) >> 63 } else { 0 };
                busy |= u64::from(members | spilt != 0) << number;
            }
            let (mut count, mut carry, mut overhang, mut lone) = (0, 0, 0, 0);
            self.busy = busy;
            while busy != 0 {
                let offset = busy.trailing_zeros() as usize * WINDOW;
                busy &= busy - 1;
                let members = self.marks(offset).starts;
                let later = codes::later_bytes::<SHAPE>(vector, self.bytes_at(offset), lone_kana, &mut carry);
                let mut starts = members & !later;
                if let span @ ..=WINDOW = len - offset {
                    starts &= u64::MAX >> (WINDOW - span);
                    overhang = (later >> 1 >> (span - 1) | carry << (WINDOW - span)).trailing_ones();
                }
                self.marks[offset / WINDOW % WINDOWS].write(Marks { starts, plain: !(members | later) });
                lone |= starts & !(later >> 1 | carry << 63);
                let mut indexes = [0; WINDOW];
                codes::index_window::<SHAPE>(
                    &*self.bytes.as_ptr().add(offset).cast::<Window>(),
                    lone_kana,
                    &mut indexes,
                );
                vector.pack(&indexes, starts, self.indexes.as_mut_ptr().add(count).cast());
                count += starts.count_ones() as usize;
            }
            self.indexes[count..count + PADDING].fill(MaybeUninit::new(codes::nothing(SHAPE)));
            (self.count, self.has_one_byte_codes) = (count, lone != 0);
            self.len = len + overhang as usize;
            self.next = self.len;
        }
    }

    /// Most batches never need the offsets of their codes.
    #[inline(always)]
    pub fn list_offsets(&mut self) {
        if !std::mem::replace(&mut self.has_offsets, true) {
            with_best_vector!(vector => {
                let (mut busy, mut count, mut offsets) = (self.busy, 0, [0; WINDOW]);
                while busy != 0 {
                    let first = busy.trailing_zeros() as usize * WINDOW;
                    for (at, offset) in offsets.iter_mut().enumerate() {
                        *offset = first as u16 + at as u16;
                    }
                    // SAFETY: the window is busy, and there is room for a code at each position.
                    unsafe {
                        let starts = self.marks(first).starts;
                        vector.pack(&offsets, starts, self.offsets.as_mut_ptr().add(count).cast());
                        (busy, count) = (busy & (busy - 1), count + starts.count_ones() as usize);
                    }
                }
            })
        }
    }

    /// Whether a code has the byte before `offset`, which is at most `next`.
    #[inline(always)]
    pub fn has_code_before(&self, offset: usize) -> bool {
        offset.checked_sub(1).is_some_and(|at| {
            // SAFETY: the window is busy.
            at >= self.marked
                || (self.busy >> (at / WINDOW) & 1 != 0 && unsafe { self.marks(at) }.plain >> (at % WINDOW) & 1 == 0)
        })
    }

    /// Ends the batch before the code `number`.
    ///
    /// # Safety
    /// `number` must be less than `count`.
    #[inline(always)]
    pub unsafe fn end_before<const SHAPE: u8>(&mut self, number: usize) {
        self.list_offsets();
        // SAFETY: the caller's promise.
        self.len = unsafe { self.offset(number) };
        (self.count, self.next) = (number, self.len);
        self.indexes[number..number + PADDING].fill(MaybeUninit::new(codes::nothing(SHAPE)));
    }

    /// Takes note that the code `number`, which was cut as a pair, has `len` bytes. Returns the number of the next.
    ///
    /// # Safety
    /// `number` must be less than `count`, and the offsets listed.
    #[inline(always)]
    pub unsafe fn lengthen(&mut self, number: usize, len: usize) -> usize {
        if len == 4 && number + 1 < self.count {
            self.outputs[number + 1].write(Output(0));
            return number + 2;
        }
        // SAFETY: the caller's promise.
        let offset = unsafe { self.offset(number) };
        (self.count, self.len, self.next) = (number + 1, offset + 2, offset + len);
        self.count
    }

    /// # Safety
    /// `offset` must be at most `next`.
    #[inline(always)]
    pub unsafe fn bytes_at(&self, offset: usize) -> &[u8; WINDOW] {
        // SAFETY: the slack covers it.
        unsafe { &*self.bytes.as_ptr().add(offset).cast() }
    }

    /// Those of the window that holds `offset`.
    ///
    /// # Safety
    /// It must be a busy one.
    #[inline(always)]
    pub unsafe fn marks(&self, offset: usize) -> Marks {
        // SAFETY: `fill` wrote those.
        unsafe { self.marks.get_unchecked(offset / WINDOW).assume_init() }
    }

    /// # Safety
    /// `number` must be less than `count` plus the padding.
    #[inline(always)]
    pub unsafe fn index(&self, number: usize) -> usize {
        // SAFETY: `fill` wrote those.
        unsafe { self.indexes.get_unchecked(number).assume_init() }.into()
    }

    /// # Safety
    /// `number` must be less than `count`, and the offsets listed.
    #[inline(always)]
    pub unsafe fn offset(&self, number: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.offsets.get_unchecked(number).assume_init() }.into()
    }

    /// # Safety
    /// As for [`index`](Self::index).
    #[inline(always)]
    pub unsafe fn set_output(&mut self, number: usize, output: Output) {
        // SAFETY: there is room for those.
        unsafe { self.outputs.get_unchecked_mut(number) }.write(output);
    }

    /// The bytes of the outputs, with 16 zeros after them.
    #[inline(always)]
    pub fn padded_outputs(&mut self) -> *const u8 {
        self.outputs[self.count..][..4].fill(MaybeUninit::new(Output(0)));
        self.outputs.as_ptr().cast()
    }

    /// # Safety
    /// Each code must have been given its output.
    #[inline(always)]
    pub unsafe fn outputs(&self) -> &[Output] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.outputs.as_ptr().cast(), self.count) }
    }
}
