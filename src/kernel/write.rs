//! Writing a batch: its plain bytes, with each code's output in its place. Each function returns where that ends.

use super::batch::{Batch, LONGEST_BATCH, Marks, WINDOWS};
use super::entry::Entry;
use super::store::Store;
use super::table::Table;
use hanpipe_vector::{Vector, WINDOW};
use std::mem::MaybeUninit;

/// Most gaps between codes are empty or short, so this much is copied without a look at the length.
const SHORT_GAP: usize = 16;

/// Takes the quickest way that the batch allows. `seen` is all its entries, or-ed together.
///
/// # Safety
/// As for [`by_code`], but for the offsets. Unless an output is stored or none differs, there must be a code.
#[inline(always)]
pub unsafe fn write(batch: &mut Batch, vector: impl Vector, seen: Entry, table: &Table, out: *mut u8) -> *mut u8 {
    let Table { store, lens, .. } = table;
    // Where each code has two bytes or more, the first two can share its output.
    let is_split = !batch.has_one_byte_codes();
    // SAFETY: the caller's promise, and each way gets the outputs that it asks for.
    unsafe {
        let outputs = batch.padded_outputs();
        if !seen.differs() {
            copy(batch, 0, batch.next(), out)
        } else if !seen.is_stored() && is_split {
            by_window::<2, true>(batch, vector, outputs, out)
        } else if !seen.is_stored() {
            by_window::<4, false>(batch, vector, outputs, out)
        } else if is_split && !seen.is_irregular() && batch.count() > 0 {
            let mut wide = [MaybeUninit::uninit(); LONGEST_BATCH / 2 + 2];
            let slots = store.slots();
            for (wide, &output) in wide.iter_mut().zip(batch.outputs()) {
                wide.write(slots.widened(output));
            }
            wide[batch.count()..][..2].fill(MaybeUninit::new(0));
            by_window::<4, true>(batch, vector, wide.as_ptr().cast(), out)
        } else {
            batch.offsets();
            by_code(batch, lens, store, out)
        }
    }
}

/// Copies the bytes from `from` up to `to`.
///
/// # Safety
/// They must be in the batch, and `out` must have a window to spare.
#[inline(always)]
unsafe fn copy(batch: &Batch, from: usize, to: usize, out: *mut u8) -> *mut u8 {
    let mut at = from;
    while at < to {
        // SAFETY: the caller's promise.
        unsafe { out.add(at - from).cast::<[u8; WINDOW]>().write_unaligned(*batch.bytes_at(at)) };
        at += WINDOW;
    }
    out.wrapping_add(to - from)
}

/// Takes one code at a time. `lens` has the length that the batch gave each first byte.
///
/// # Safety
/// Each code must have its offset, and its output from `store`; and `out` must have room for those with a window to spare.
#[inline(always)]
unsafe fn by_code(batch: &Batch, lens: &[u8; 256], store: &Store, mut out: *mut u8) -> *mut u8 {
    let slots = store.slots();
    let mut done = 0;
    // SAFETY: the caller's promise; and a batch's codes are in order, and do not overlap.
    unsafe {
        for (number, &output) in batch.outputs().iter().enumerate() {
            let at = batch.offset_unchecked(number);
            out.cast::<[u8; SHORT_GAP]>().write_unaligned(*batch.bytes_at(done).as_ptr().cast());
            if at - done > SHORT_GAP {
                copy(batch, done + SHORT_GAP, at, out.add(SHORT_GAP));
            }
            let (bytes, len) = slots.bytes(output);
            out.add(at - done).cast::<[u64; 2]>().write_unaligned(bytes);
            out = out.add(at - done + len);
            done = at + usize::from(lens[usize::from(batch.bytes_at(at)[0])]);
        }
        copy(batch, done, batch.len(), out)
    }
}

/// Takes a window at a time, in which each byte makes room for `WIDTH` bytes of `outputs`. A code takes those of its
/// first byte, and with `SPLIT`, of its second too.
///
/// # Safety
/// There must be a code, each with that many bytes of `outputs`, and 16 more after them; with `SPLIT`, no code may be one byte; and `out` must
/// have room for all with a window to spare.
#[inline(always)]
unsafe fn by_window<const WIDTH: usize, const SPLIT: bool>(
    batch: &Batch,
    vector: impl Vector,
    mut outputs: *const u8,
    out: *mut u8,
) -> *mut u8 {
    let len = batch.marked_len();
    let all = u64::MAX >> (WINDOWS - len.div_ceil(WINDOW));
    // Where the output would start if all before were plain: at first, and after each busy window.
    let mut origins = [MaybeUninit::uninit(); WINDOWS + 1];
    origins[0].write(out);
    let mut busy = batch.busy_windows() & all;
    let mut origin = out;
    let mut done = 0;
    let mut carry = 0;
    // SAFETY: the caller's promise, and each window starts in the batch.
    unsafe {
        while busy != 0 {
            let offset = busy.trailing_zeros() as usize * WINDOW;
            let Marks { mut starts, mut plain } = batch.marks(offset);
            let mut span = WINDOW;
            if len - offset < WINDOW {
                span = len - offset;
                starts &= !(u64::MAX << span);
                plain &= !(u64::MAX << span);
            }
            if SPLIT {
                starts |= starts << 1 | std::mem::replace(&mut carry, starts >> 63);
            }
            let out = origin.wrapping_add(offset);
            let end = vector.interleave::<WIDTH>(batch.bytes_at(offset), plain, starts, &mut outputs, out);
            origin = end.wrapping_sub(offset + span);
            busy &= busy - 1;
            done += 1;
            origins.get_unchecked_mut(done).write(origin);
        }
        let mut quiet = !batch.busy_windows() & all;
        while quiet != 0 {
            let offset = quiet.trailing_zeros() as usize * WINDOW;
            let earlier = batch.busy_windows() & (quiet ^ (quiet - 1));
            let origin = origins.get_unchecked(earlier.count_ones() as usize).assume_init();
            origin.wrapping_add(offset).cast::<[u8; WINDOW]>().write_unaligned(*batch.bytes_at(offset));
            quiet &= quiet - 1;
        }
        let end = origin.wrapping_add(len);
        if carry == 0 { end } else { vector.interleave::<WIDTH>(&[0; WINDOW], 0, carry, &mut outputs, end) }
    }
}
