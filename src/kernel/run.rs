//! The inner loops.
//!
//! Text switches between ASCII and other characters too often for a branch to predict. So a batch takes three
//! passes, none of which has such a branch: its codes are found, they are looked up, and their outputs are woven
//! into the plain bytes.

use super::batch::{Batch, LONGEST_BATCH, PADDING, Padded};
use super::codes::{self, DOUBLE, SINGLE, UTF8};
use super::entry::Entry;
use super::store::LONGEST;
use super::weave;
use super::{Kernel, Progress, StopAt, starts_line};
use crate::plan::Plan;
use hanpipe_vector::{Vector, WINDOW, with_best_vector};
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::fence;

/// Batches start this short and grow, so that an early stop wastes little.
const FIRST_BATCH: usize = 16 * WINDOW;
/// Codes are looked up in groups of this many, the last filled up with entries that write nothing.
const GROUP: usize = PADDING;

/// One call of a kernel.
pub struct Run<'a> {
    kernel: &'a Kernel,
    plan: &'a Plan,
    input: &'a [u8],
    range: Range<usize>,
    stop_at: StopAt,
    progress: Progress,
    is_stopped: bool,
    /// The entries of the batch so far, or-ed together.
    seen: u64,
    /// Where the last code that the batch's indexes do not show ends, and its index.
    unlisted: (usize, usize),
}

impl<'a> Run<'a> {
    #[inline]
    pub fn new(kernel: &'a Kernel, plan: &'a Plan, input: &'a [u8], range: Range<usize>, stop_at: StopAt) -> Self {
        assert!(range.start <= range.end && range.end <= input.len());
        let progress = Progress { at: range.start, ..Progress::default() };
        Self { kernel, plan, input, range, stop_at, progress, is_stopped: false, seen: 0, unlisted: (usize::MAX, 0) }
    }

    #[inline]
    pub fn convert(mut self, out: &mut Vec<u8>) -> Progress {
        match (codes::shape(self.kernel.family()), self.kernel.pairs.is_empty()) {
            (UTF8, true) => with_best_vector!(vector => self.all_batches::<UTF8, false>(vector, out)),
            (UTF8, false) => with_best_vector!(vector => self.all_batches::<UTF8, true>(vector, out)),
            (DOUBLE, true) => with_best_vector!(vector => self.all_batches::<DOUBLE, false>(vector, out)),
            (DOUBLE, false) => with_best_vector!(vector => self.all_batches::<DOUBLE, true>(vector, out)),
            (_, true) => with_best_vector!(vector => self.all_batches::<SINGLE, false>(vector, out)),
            (_, false) => with_best_vector!(vector => self.all_batches::<SINGLE, true>(vector, out)),
        }
        self.progress
    }

    #[inline(always)]
    fn all_batches<const SHAPE: u8, const PAIRS: bool>(&mut self, vector: impl Vector, out: &mut Vec<u8>) {
        let (stops, lone_kana) =
            (self.kernel.stops[usize::from(self.stop_at.json)], codes::lone_kana(self.kernel.family()));
        let (mut padded, mut size) = (Padded::uninit(), FIRST_BATCH);
        while self.progress.at < self.range.end && !self.is_stopped {
            let left = self.range.end - self.progress.at;
            let mut batch = Batch::new(&self.input[self.progress.at..], size.min(left), &mut padded);
            batch.fill::<SHAPE>(vector, &stops, lone_kana);
            out.reserve(batch.next + batch.count * LONGEST + 2 * WINDOW);
            // SAFETY: only a code can make a batch longer than was asked. Each has room for the longest output, with a
            // window to spare, and all up to the end that weaving gives has been written.
            unsafe {
                if batch.len > left {
                    batch.end_before::<SHAPE>(batch.count - 1);
                    self.is_stopped = batch.len == 0;
                }
                self.look_up::<SHAPE, PAIRS>(&mut batch);
                let seen = Entry(self.seen);
                self.progress.changed |= seen.changed();
                if seen.is_stored() {
                    fence(Acquire);
                    self.count_entities::<SHAPE>(&mut batch);
                }
                let start = out.spare_capacity_mut().as_mut_ptr().cast();
                let end = weave::write(&mut batch, vector, seen, self.kernel, start);
                out.set_len(out.len() + end.offset_from_unsigned(start));
            }
            (self.progress.at, size) =
                (self.progress.at + batch.next, (2 * batch.next).clamp(FIRST_BATCH, LONGEST_BATCH));
        }
    }

    /// Gives each code its output, or ends the batch early.
    ///
    /// # Safety
    /// The batch must be filled from where the run is, and end within its range.
    #[inline(always)]
    unsafe fn look_up<const SHAPE: u8, const PAIRS: bool>(&mut self, batch: &mut Batch) {
        let entries = &*self.kernel.entries;
        let (mut next, mut previous) = (0, Entry::NOTHING);
        if PAIRS && self.unlisted.0 == self.progress.at {
            previous = Entry(entries[self.unlisted.1].load(Relaxed));
        }
        self.seen = 0;
        // SAFETY: a group is no longer than the padding, and each index of a batch is in the table of its shape.
        unsafe {
            while next < batch.count {
                let (count, mut seen) = (batch.count, self.seen);
                'groups: while next < count {
                    for _ in 0..GROUP {
                        let entry = Entry(entries.get_unchecked(batch.index(next)).load(Relaxed));
                        if !if PAIRS { entry.is_fast_after(previous) } else { entry.is_fast() } {
                            break 'groups;
                        }
                        batch.set_output(next, entry.output());
                        (seen, previous, next) = (seen | entry.0, entry, next + 1);
                    }
                }
                self.seen = seen;
                if next < count {
                    (next, previous) = self.look_closely::<SHAPE>(batch, next);
                }
            }
            if PAIRS && let Some(index) = self.index_before(batch, batch.count, batch.next) {
                self.unlisted = (self.progress.at + batch.next, index);
            }
        }
    }

    /// The index of the code that ends at `offset`, where the code `number` starts or would.
    ///
    /// # Safety
    /// `number` must be at most the batch's count.
    #[inline(always)]
    unsafe fn index_before(&self, batch: &Batch, number: usize, offset: usize) -> Option<usize> {
        if self.unlisted.0 == self.progress.at + offset {
            return Some(self.unlisted.1);
        }
        if batch.has_code_before(offset) {
            // SAFETY: the caller's promise.
            return number.checked_sub(1).map(|before| unsafe { batch.index(before) });
        }
        // A plain byte is its own index.
        self.input[self.range.start..self.progress.at + offset].last().map(|&byte| byte.into())
    }

    /// Does the code `number`, which the inner loop cannot, or ends the batch before it. Returns the number of the code
    /// to go on with, and the entry before that.
    ///
    /// # Safety
    /// As for `look_up`, and `number` must be less than the batch's count.
    #[inline(never)]
    unsafe fn look_closely<const SHAPE: u8>(&mut self, batch: &mut Batch, mut number: usize) -> (usize, Entry) {
        fence(Acquire);
        // SAFETY: `number` stays below the count.
        unsafe {
            // With many pairs, the filter in the entries often stops at what is none.
            if number > 0
                && let Some(entry) = self.kernel.fast_unless_pair(batch.index(number - 1), batch.index(number))
            {
                self.seen |= entry.0;
                batch.set_output(number, entry.output());
                return (number + 1, entry);
            }
            batch.list_offsets();
            loop {
                let Some((len, entry)) = self.take(batch, number) else {
                    batch.end_before::<SHAPE>(number);
                    self.is_stopped = true;
                    return (number, Entry::NOTHING);
                };
                batch.set_output(number, entry.output());
                number = if SHAPE == DOUBLE && len > 2 { batch.lengthen(number, len) } else { number + 1 };
                // Long codes come together, as emoji or as Korean in GB18030 do.
                if len < 4 || number == batch.count || !codes::is_long::<SHAPE>(batch.index(number)) {
                    return (number, entry);
                }
            }
        }
    }

    /// The length and entry of the code `number`, filled if need be. `None` if it needs the record path.
    ///
    /// # Safety
    /// As for `look_closely`, and the offsets must be listed.
    #[inline(always)]
    unsafe fn take(&mut self, batch: &Batch, number: usize) -> Option<(usize, Entry)> {
        // SAFETY: the caller's promise.
        let (kernel, offset) = (self.kernel, unsafe { batch.offset(number) });
        let at = self.progress.at + offset;
        let rest = &self.input[at..self.range.end];
        let (index, len) = codes::code_at(kernel.family(), rest)?;
        let known = Entry(kernel.entries.get(index)?.load(Acquire));
        let entry = if known.is_filled() { known } else { kernel.fill(self.plan, index, &rest[..len]) };
        if entry.needs_record() {
            self.progress.trigger = entry.trigger();
            return None;
        }
        if entry.ends_pairs()
            // SAFETY: the caller's promise.
            && let Some(previous) = unsafe { self.index_before(batch, number, offset) }
        {
            self.progress.trigger = kernel.pair_trigger(previous, index);
        }
        if self.progress.trigger.is_some() || (rest[0] == b'{' && self.starts_json(at)) {
            return None;
        }
        (self.seen, self.unlisted) = (self.seen | entry.0, (at + len, index));
        Some((len, entry))
    }

    /// Counts the batch's entities, or ends it before the first.
    ///
    /// # Safety
    /// Each of its codes must have its output.
    #[inline(always)]
    unsafe fn count_entities<const SHAPE: u8>(&mut self, batch: &mut Batch) {
        // SAFETY: the caller's promise, and the position is that of a code.
        unsafe {
            let count: u32 = batch.outputs().iter().map(|output| u32::from(output.is_entity())).sum();
            if count > 0
                && self.stop_at.entities
                && let Some(first) = batch.outputs().iter().position(|output| output.is_entity())
            {
                batch.end_before::<SHAPE>(first);
                (self.progress.trigger, self.is_stopped) = (None, true);
            } else {
                self.progress.entities += count as usize;
            }
        }
    }

    fn starts_json(&self, brace: usize) -> bool {
        self.stop_at.json && starts_line(&self.input[self.range.start..], brace - self.range.start)
    }
}
