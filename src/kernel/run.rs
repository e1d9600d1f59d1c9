//! The inner loops.
//!
//! Text switches between ASCII and other characters too often for a branch to predict. So plain ASCII is copied a
//! window at a time, and from any other byte on, a batch of codes all go through the table, ASCII or not.

use super::batch::{Batch, PADDING, Windows, bytes_of};
use super::codes::{self, DOUBLE, SINGLE, UTF8};
use super::entry::{Entry, LONGEST};
use super::vector::{Vector, WINDOW, with_best_vector};
use super::{Kernel, Progress, StopAt};
use crate::plan::Plan;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::Ordering::{Acquire, Relaxed};

/// Room is reserved for the longest output of this many bytes at a time, so that the loops need not check.
const CHUNK: usize = 8 << 10;
/// Codes are taken in groups of this many, the last filled up with entries that write nothing.
const GROUP: usize = PADDING;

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
    /// The index of the code before, kept only where there are pairs.
    previous: usize,
    /// All entries so far, or-ed together.
    seen: u64,
}

impl Cursor {
    /// Writes the output of any entry that has one, without a branch.
    ///
    /// # Safety
    /// There must be room for the longest output.
    #[inline(always)]
    unsafe fn write(&mut self, kernel: &Kernel, entry: Entry, index: usize) {
        let stored = &kernel.stored.0[entry.place().unwrap_or(0)];
        let inline: u64 = bytemuck::cast([entry.inline_output(), [0; 4]]);
        let first = std::hint::select_unpredictable(entry.place().is_some(), stored[0].load(Relaxed), inline);
        // SAFETY: the caller's promise.
        unsafe { self.out.cast::<[u64; 2]>().write_unaligned([first, stored[1].load(Relaxed)]) };
        (self.out, self.previous, self.seen) = (self.out.wrapping_add(entry.len()), index, self.seen | entry.0);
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
        match (codes::shape(self.kernel.family()), self.kernel.pairs.is_empty()) {
            (UTF8, true) => with_best_vector!(vector => self.all_chunks::<UTF8, false>(vector, out)),
            (UTF8, false) => with_best_vector!(vector => self.all_chunks::<UTF8, true>(vector, out)),
            (DOUBLE, true) => with_best_vector!(vector => self.all_chunks::<DOUBLE, false>(vector, out)),
            (DOUBLE, false) => with_best_vector!(vector => self.all_chunks::<DOUBLE, true>(vector, out)),
            (_, true) => with_best_vector!(vector => self.all_chunks::<SINGLE, false>(vector, out)),
            (_, false) => with_best_vector!(vector => self.all_chunks::<SINGLE, true>(vector, out)),
        }
        self.progress
    }

    #[inline(always)]
    fn all_chunks<const SHAPE: u8, const PAIRS: bool>(&mut self, vector: impl Vector, out: &mut Vec<u8>) {
        let mut cursor =
            Cursor { at: self.range.start, out: std::ptr::null_mut(), previous: codes::nothing(SHAPE).into(), seen: 0 };
        while cursor.at < self.range.end {
            let limit = self.range.end.min(cursor.at + CHUNK);
            out.reserve((limit - cursor.at) * LONGEST + WINDOW);
            let start = out.spare_capacity_mut().as_mut_ptr().cast();
            // SAFETY: each code that starts before `limit` has room for the longest output, with a window to
            // spare; and all that the cursor moves over has been written.
            unsafe {
                cursor = self.chunk::<SHAPE, PAIRS>(vector, Cursor { out: start, ..cursor }, limit);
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
    unsafe fn chunk<const SHAPE: u8, const PAIRS: bool>(
        &mut self,
        vector: impl Vector,
        mut cursor: Cursor,
        limit: usize,
    ) -> Cursor {
        let (stops, lone_kana) =
            (self.kernel.stops[usize::from(self.stop_at.json)], codes::lone_kana(self.kernel.family()));
        let (windows, mut batch) = (Windows::new(self.input, limit), Batch::new());
        while cursor.at < limit {
            // SAFETY: the cursor is in the range.
            let bytes = bytes_of(unsafe { windows.at(cursor.at) });
            let members = vector.members(bytes, &stops);
            let plain = (members.trailing_zeros() as usize).min(limit - cursor.at);
            // SAFETY: there is a window to spare.
            unsafe { cursor.out.cast::<[u8; WINDOW]>().write_unaligned(*bytes) };
            if PAIRS {
                cursor.previous =
                    std::hint::select_unpredictable(plain > 0, bytes[plain.saturating_sub(1)].into(), cursor.previous);
            }
            // A constant step lets the next window be loaded before this one is tested.
            if members == 0 && limit - cursor.at >= WINDOW {
                (cursor.at, cursor.out) = (cursor.at + WINDOW, cursor.out.wrapping_add(WINDOW));
                continue;
            }
            (cursor.at, cursor.out) = (cursor.at + plain, cursor.out.wrapping_add(plain));
            if cursor.at == limit {
                break;
            }
            // SAFETY: the cursor is before `limit`.
            unsafe { batch.fill::<SHAPE>(vector, &windows, cursor.at..limit, &stops, lone_kana) };
            let is_cut_short = batch.end > self.range.end;
            if is_cut_short {
                batch.pop(codes::nothing(SHAPE));
            }
            // SAFETY: the caller's promise, and the batch's codes start before `limit`.
            if !unsafe { self.batch::<PAIRS>(&mut cursor, &mut batch) } || (is_cut_short && cursor.at == batch.end) {
                break;
            }
        }
        cursor
    }

    /// Converts a batch, or as much of it as is cut in the right places. False if a code needs the record path.
    ///
    /// # Safety
    /// As for `chunk`, and the batch must start at the cursor.
    #[inline(always)]
    unsafe fn batch<const PAIRS: bool>(&mut self, cursor: &mut Cursor, batch: &mut Batch) -> bool {
        let entries = &*self.kernel.entries;
        // SAFETY: each index of a batch is in the table of its shape.
        let entry_at = |index: usize| Entry(unsafe { entries.get_unchecked(index) }.load(Relaxed));
        let mut next = 0;
        loop {
            let (first, mut previous, Cursor { mut out, mut seen, .. }) = (next, entry_at(cursor.previous), *cursor);
            'groups: while next < batch.count {
                for _ in 0..GROUP {
                    // SAFETY: a group is no longer than the padding.
                    let entry = entry_at(unsafe { batch.index(next) });
                    if !if PAIRS { entry.is_fast_after(previous) } else { entry.is_fast() } {
                        break 'groups;
                    }
                    // SAFETY: the caller gives the room, and a fast entry has four bytes at most.
                    unsafe { out.cast::<[u8; 4]>().write_unaligned(entry.inline_output()) };
                    (out, seen, previous, next) =
                        (out.wrapping_add(entry.len_if_fast()), seen | entry.0, entry, next + 1);
                }
            }
            (cursor.out, cursor.seen, next) = (out, seen, next.min(batch.count));
            if PAIRS && next > first {
                // SAFETY: it is one of the batch's codes.
                cursor.previous = unsafe { batch.index(next - 1) };
            }
            if next == batch.count {
                cursor.at = batch.end;
                return true;
            }
            let mut slow = *cursor;
            // SAFETY: the caller's promise.
            let went_on = unsafe { self.slow_steps(&mut slow, batch, next) };
            *cursor = slow;
            match went_on {
                ControlFlow::Continue(number) => next = number,
                ControlFlow::Break(goes_on) => return goes_on,
            }
        }
    }

    /// Does the code `first`, which the inner loop cannot. Gives the number of the code to go on with; or, with the
    /// cursor in place, false if the code needs the record path, and true if the batch's other cuts are wrong.
    ///
    /// # Safety
    /// As for `batch`, and `first` must be one of its codes.
    #[inline(never)]
    unsafe fn slow_steps(&mut self, cursor: &mut Cursor, batch: &mut Batch, first: usize) -> ControlFlow<bool, usize> {
        let (entries, mut next, mut local) = (&*self.kernel.entries, first, *cursor);
        // SAFETY: `next` never passes the batch's count.
        let index_of = |batch: &Batch, next: usize| unsafe { batch.index(next) };
        // With thousands of pairs, the filter in the entries often stops at what is none.
        let (index, entry) = (index_of(batch, next), Entry(entries[index_of(batch, next)].load(Acquire)));
        if entry.is_fast() && self.pair_trigger(cursor.previous, entry, index).is_none() {
            // SAFETY: the caller gives the room.
            unsafe { cursor.write(self.kernel, entry, index) };
            return ControlFlow::Continue(next + 1);
        }
        // Where one output is stored, more will be, as in Korean on its way to GBK. So this loop takes over.
        if !self.stop_at.entities && entry.place().is_some() {
            let (mut previous, mut entities) = (Entry(entries[local.previous].load(Relaxed)), 0);
            while next < batch.count {
                let index = index_of(batch, next);
                let entry = Entry(entries[index].load(Acquire));
                if !entry.is_routine() || entry.may_pair_after(previous) {
                    break;
                }
                // SAFETY: the caller gives the room.
                unsafe { local.write(self.kernel, entry, index) };
                (previous, next, entities) = (entry, next + 1, entities + usize::from(entry.is_entity()));
            }
            (*cursor, self.progress.entities) = (local, self.progress.entities + entities);
        }
        if next == first {
            cursor.at = batch.position(next);
            // Long codes come together, as emoji or as Korean in GB18030 do.
            loop {
                // SAFETY: as above. A code that starts in the batch but after `limit` has the window to spare.
                if !unsafe { self.step_by_bytes(cursor) } {
                    return ControlFlow::Break(false);
                }
                if cursor.at >= batch.end || !codes::is_long_one_near(self.kernel.family(), &self.input[cursor.at..]) {
                    break;
                }
            }
            while next < batch.count && batch.position(next) < cursor.at {
                next += 1;
            }
            if batch.position(next) != cursor.at {
                return ControlFlow::Break(true);
            }
        }
        ControlFlow::Continue(next)
    }

    /// Does the code at the cursor, filling its entry if need be. False if it needs the record path.
    ///
    /// # Safety
    /// The cursor must be in the range, with room for the longest output.
    #[inline(always)]
    unsafe fn step_by_bytes(&mut self, cursor: &mut Cursor) -> bool {
        let (kernel, rest) = (self.kernel, &self.input[cursor.at..self.range.end]);
        let Some((index, len)) = codes::code_at(kernel.family(), rest).filter(|code| code.0 < kernel.entries.len())
        else {
            return false;
        };
        let known = Entry(kernel.entries[index].load(Acquire));
        let entry = if known.is_filled() { known } else { kernel.fill(self.plan, index, &rest[..len]) };
        let must_stop =
            (entry.is_entity() && self.stop_at.entities) || (rest[0] == b'{' && self.starts_json(cursor.at));
        self.progress.trigger =
            if entry.needs_record() { entry.trigger() } else { self.pair_trigger(cursor.previous, entry, index) };
        if must_stop || entry.needs_record() || self.progress.trigger.is_some() {
            return false;
        }
        // SAFETY: the caller gives the room.
        unsafe { cursor.write(kernel, entry, index) };
        (cursor.at, self.progress.entities) =
            (cursor.at + len, self.progress.entities + usize::from(entry.is_entity()));
        true
    }

    /// The stage that the code at `index` triggers together with the one before, if any.
    #[inline]
    fn pair_trigger(&self, previous: usize, entry: Entry, index: usize) -> Option<usize> {
        let kernel = self.kernel;
        let may_pair = entry.may_pair_after(Entry(kernel.entries[previous].load(Acquire)));
        may_pair
            .then(|| kernel.pairs.trigger(kernel.roles[previous].load(Relaxed), kernel.roles[index].load(Relaxed)))?
    }

    fn starts_json(&self, brace: usize) -> bool {
        let mut before = self.input[self.range.start..brace].iter().rev();
        self.stop_at.json
            && before.find(|byte| !matches!(byte, b' ' | b'\t')).is_none_or(|byte| matches!(byte, b'\n' | b'\r'))
    }
}
