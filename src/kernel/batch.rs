//! Finding the codes in a stretch of input that cannot simply be copied, with no branch on what the text holds.

use super::codes::{self, Window};
use super::entry::Entry;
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
///
/// Clearing its arrays would take longer than a short line does, so they start uninitialised. The other fields say which
/// parts have been written, and no safe method reads beyond those, in whatever order they are called.
pub struct Batch<'a> {
    /// With slack after those that are marked.
    bytes: &'a [u8],
    /// Written for each busy window.
    marks: [MaybeUninit<Marks>; WINDOWS],
    /// For each of `count` codes: its place in the table, and with `has_offsets`, its offset.
    indexes: [MaybeUninit<u16>; ROOM],
    offsets: [MaybeUninit<u16>; ROOM],
    has_offsets: bool,
    /// What the table has for each code. Only the caller knows whether these are written.
    outputs: [MaybeUninit<Output>; ROOM],
    changes: [MaybeUninit<u8>; ROOM],
    count: usize,
    has_one_byte_codes: bool,
    /// A bit for each window that is not all plain.
    busy: u64,
    /// Where its marks end, and where it does.
    marked: usize,
    len: usize,
    next: usize,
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
            indexes: [const { MaybeUninit::uninit() }; _],
            offsets: [const { MaybeUninit::uninit() }; _],
            has_offsets: false,
            outputs: [const { MaybeUninit::uninit() }; _],
            changes: [const { MaybeUninit::uninit() }; _],
            count: 0,
            has_one_byte_codes: false,
            busy: 0,
            marked: len,
            len: 0,
            next: 0,
        }
    }

    /// Lists the codes that start with one of `stops`. The last may end after the length that was asked for.
    #[inline(always)]
    pub fn find_codes<const SHAPE: u8>(&mut self, vector: impl Vector, stops: &ByteSet, lone_kana: u8) {
        let len = self.marked;
        // SAFETY: with the slack, each window can be read; and there is room for a code at each position.
        unsafe {
            // The windows with codes are listed first, since a branch on each would often be mispredicted.
            let mut busy = 0_u64;
            let mut previous = 0;
            for number in 0..len.div_ceil(WINDOW) {
                let members = vector.members(self.bytes_at(number * WINDOW), stops);
                self.marks.get_unchecked_mut(number).write(Marks { starts: members, plain: 0 });
                // A second byte may be ASCII.
                let spilt = if SHAPE == codes::DOUBLE { std::mem::replace(&mut previous, members) >> 63 } else { 0 };
                busy |= u64::from(members | spilt != 0) << number;
            }
            self.busy = busy;
            let mut count = 0;
            let mut carry = 0;
            let mut overhang = 0;
            let mut one_byte_codes = 0;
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
                one_byte_codes |= starts & !(later >> 1 | carry << 63);
                let mut indexes = [0; WINDOW];
                let window = &*self.bytes.as_ptr().add(offset).cast::<Window>();
                codes::index_window::<SHAPE>(window, lone_kana, &mut indexes);
                vector.pack(&indexes, starts, self.indexes.as_mut_ptr().add(count).cast());
                count += starts.count_ones() as usize;
            }
            self.set_count::<SHAPE>(count);
            self.has_offsets = false;
            self.has_one_byte_codes = one_byte_codes != 0;
            self.len = len + overhang as usize;
            self.next = self.len;
        }
    }

    #[inline(always)]
    fn set_count<const SHAPE: u8>(&mut self, count: usize) {
        self.indexes[count..count + PADDING].fill(MaybeUninit::new(codes::nothing(SHAPE)));
        self.count = count;
    }

    /// The number of codes.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Where the next batch starts: after `len` if the last code is longer than its first byte says.
    #[inline(always)]
    pub fn next(&self) -> usize {
        self.next
    }

    /// The bytes that codes may start in.
    #[inline(always)]
    pub fn marked_len(&self) -> usize {
        self.len.min(self.marked)
    }

    #[inline(always)]
    pub fn busy_windows(&self) -> u64 {
        self.busy
    }

    #[inline(always)]
    pub fn has_one_byte_codes(&self) -> bool {
        self.has_one_byte_codes
    }

    /// The place of the code `number` in the table.
    #[inline(always)]
    pub fn index(&self, number: usize) -> usize {
        assert!(number < self.count);
        // SAFETY: just checked.
        unsafe { self.index_unchecked(number) }
    }

    /// Where each code starts. Most batches never need that, so it is listed on demand.
    #[inline(always)]
    pub fn offsets(&mut self) -> &[u16] {
        if !self.has_offsets {
            self.list_offsets();
        }
        // SAFETY: they are listed, and since then the count has not grown.
        unsafe { std::slice::from_raw_parts(self.offsets.as_ptr().cast(), self.count) }
    }

    #[inline(always)]
    fn list_offsets(&mut self) {
        with_best_vector!(vector => {
            let mut busy = self.busy;
            let mut count = 0;
            let mut offsets = [0; WINDOW];
            while busy != 0 {
                let first = busy.trailing_zeros() as usize * WINDOW;
                busy &= busy - 1;
                for (at, offset) in offsets.iter_mut().enumerate() {
                    *offset = first as u16 + at as u16;
                }
                // SAFETY: the window is busy, and there is room for a code at each position.
                unsafe {
                    let starts = self.marks(first).starts;
                    vector.pack(&offsets, starts, self.offsets.as_mut_ptr().add(count).cast());
                    count += starts.count_ones() as usize;
                }
            }
        });
        self.has_offsets = true;
    }

    /// Whether a code has the byte before `offset`, which is at most `next`.
    #[inline(always)]
    pub fn has_code_before(&self, offset: usize) -> bool {
        let Some(at) = offset.checked_sub(1) else { return false };
        at >= self.marked || self.marks_of(at).plain >> (at % WINDOW) & 1 == 0
    }

    /// Those of the window that holds `offset`.
    #[inline(always)]
    fn marks_of(&self, offset: usize) -> Marks {
        if self.busy.unbounded_shr((offset / WINDOW).min(WINDOWS) as u32) & 1 == 0 {
            return Marks { starts: 0, plain: u64::MAX };
        }
        // SAFETY: the window is busy.
        unsafe { self.marks(offset) }
    }

    /// Calls `each` with the offset of every line feed, and the number of codes before it.
    #[inline(always)]
    pub fn for_each_line_feed(&self, vector: impl Vector, mut each: impl FnMut(usize, usize)) {
        let len = self.marked_len();
        let mut codes_before = 0;
        for (offset, window) in (0..len).step_by(WINDOW).zip(self.bytes.as_chunks().0) {
            let starts = self.marks_of(offset).starts;
            let mut feeds = vector.within(window, b'\n', 1) & u64::MAX >> WINDOW.saturating_sub(len - offset);
            while feeds != 0 {
                let below = feeds.isolate_lowest_one() - 1;
                each(offset + feeds.trailing_zeros() as usize, codes_before + (starts & below).count_ones() as usize);
                feeds &= feeds - 1;
            }
            codes_before += starts.count_ones() as usize;
        }
    }

    /// Ends the batch before the code `number`.
    #[inline(always)]
    pub fn end_before<const SHAPE: u8>(&mut self, number: usize) {
        self.len = self.offsets()[number].into();
        self.next = self.len;
        self.set_count::<SHAPE>(number);
    }

    /// Takes note that the code `number`, which was cut as a pair, has `len` bytes. Returns the number of the next.
    #[inline(always)]
    pub fn lengthen(&mut self, number: usize, len: usize) -> usize {
        assert!(len == 3 || len == 4);
        if len == 4 && number + 1 < self.count {
            self.set_entry(number + 1, Entry::NOTHING);
            return number + 2;
        }
        let offset = usize::from(self.offsets()[number]);
        self.len = offset + 2;
        self.next = offset + len;
        self.count = number + 1;
        self.count
    }

    /// Gives the code `number` its output and its changes.
    #[inline(always)]
    pub fn set_entry(&mut self, number: usize, entry: Entry) {
        self.outputs[number].write(entry.output());
        self.changes[number].write(entry.changed());
    }

    /// The bytes of the outputs, with 16 zeros after them.
    #[inline(always)]
    pub fn padded_outputs(&mut self) -> *const u8 {
        self.outputs[self.count..][..4].fill(MaybeUninit::new(Output(0)));
        self.outputs.as_ptr().cast()
    }
}

/// What the inner loops use, with no checks.
impl Batch<'_> {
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
        // SAFETY: `find_codes` wrote those.
        unsafe { self.marks.get_unchecked(offset / WINDOW).assume_init() }
    }

    /// # Safety
    /// The codes must have been found, and `number` be less than their count plus the padding.
    #[inline(always)]
    pub unsafe fn index_unchecked(&self, number: usize) -> usize {
        // SAFETY: `find_codes` wrote those.
        unsafe { self.indexes.get_unchecked(number).assume_init() }.into()
    }

    /// # Safety
    /// `number` must be less than the count, and [`offsets`](Self::offsets) must have been called.
    #[inline(always)]
    pub unsafe fn offset_unchecked(&self, number: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.offsets.get_unchecked(number).assume_init() }.into()
    }

    /// # Safety
    /// As for [`index_unchecked`](Self::index_unchecked).
    #[inline(always)]
    pub unsafe fn set_entry_unchecked<const CHANGES: bool>(&mut self, number: usize, entry: Entry) {
        // SAFETY: there is room for those.
        unsafe {
            self.outputs.get_unchecked_mut(number).write(entry.output());
            if CHANGES {
                self.changes.get_unchecked_mut(number).write(entry.changed());
            }
        }
    }

    /// # Safety
    /// Each code must have been given its output.
    #[inline(always)]
    pub unsafe fn outputs(&self) -> &[Output] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.outputs.as_ptr().cast(), self.count) }
    }

    /// # Safety
    /// Each code must have been given its changes.
    #[inline(always)]
    pub unsafe fn changes(&self) -> &[u8] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.changes.as_ptr().cast(), self.count) }
    }
}
