//! Writing a batch: its plain bytes, with each code's output in its place. Each function returns where that ends.

use super::batch::{Batch, Marks, WINDOWS};
use super::store::Store;
use hanpipe_vector::{Vector, WINDOW};
use std::mem::MaybeUninit;

/// Most gaps between codes are empty or short, so this much is copied without a look at the length.
const SHORT_GAP: usize = 16;

/// Copies the bytes from `from` up to `to`.
///
/// # Safety
/// They must be in the batch, and `out` must have a window to spare.
#[inline(always)]
pub unsafe fn copy(batch: &Batch, from: usize, to: usize, out: *mut u8) -> *mut u8 {
    let mut at = from;
    while at < to {
        // SAFETY: the caller's promise.
        unsafe { out.add(at - from).cast::<[u8; WINDOW]>().write_unaligned(*batch.bytes_at(at)) };
        at += WINDOW;
    }
    out.wrapping_add(to - from)
}

/// Takes one code at a time, and counts the entities. `lens` has the length that the batch gave each first byte.
///
/// # Safety
/// Each code must have its output, from `store`; and `out` must have room for those with a window to spare.
#[inline(always)]
pub unsafe fn by_code<const MAY_BE_STORED: bool>(
    batch: &Batch,
    lens: &[u8; 256],
    store: &Store,
    mut out: *mut u8,
) -> (*mut u8, usize) {
    let (slots, mut done, mut entities) = (store.slots(), 0, 0);
    // SAFETY: the caller's promise; and a batch's codes are in order, and do not overlap.
    unsafe {
        for (number, &output) in batch.outputs().iter().enumerate() {
            let at = batch.offset(number);
            out.cast::<[u8; SHORT_GAP]>().write_unaligned(*batch.bytes_at(done).as_ptr().cast());
            if at - done > SHORT_GAP {
                copy(batch, done + SHORT_GAP, at, out.add(SHORT_GAP));
            }
            let (bytes, len, is_entity) = slots.bytes::<MAY_BE_STORED>(output);
            out.add(at - done).cast::<[u64; 2]>().write_unaligned(bytes);
            (out, entities) = (out.add(at - done + len), entities + usize::from(is_entity));
            done = at + usize::from(lens[usize::from(batch.bytes_at(at)[0])]);
        }
        (copy(batch, done, batch.len, out), entities)
    }
}

/// Takes a window at a time, if the processor can. With `HALVES`, each of a code's first two bytes makes room for half
/// of its output, which is twice as quick.
///
/// # Safety
/// As for [`by_code`]. There must be a code; no output may be stored; and with `HALVES`, no code may be one byte.
#[inline(always)]
pub unsafe fn by_window<const HALVES: bool>(batch: &Batch, vector: impl Vector, out: *mut u8) -> Option<*mut u8> {
    let len = batch.len.min(batch.marked);
    let all = u64::MAX >> (WINDOWS - len.div_ceil(WINDOW));
    // Where the output would start if all before were plain: at first, and after each busy window.
    let mut origins = [MaybeUninit::uninit(); WINDOWS + 1];
    origins[0].write(out);
    let (mut busy, mut origin, mut done, mut carry) = (batch.busy & all, out, 0, 0);
    // SAFETY: the caller's promise, and each window starts in the batch.
    unsafe {
        let mut outputs = batch.outputs().as_ptr().cast();
        while busy != 0 {
            let offset = busy.trailing_zeros() as usize * WINDOW;
            let (Marks { mut starts, mut plain }, mut span) = (batch.marks(offset), WINDOW);
            if len - offset < WINDOW {
                span = len - offset;
                (starts, plain) = (starts & !(u64::MAX << span), plain & !(u64::MAX << span));
            }
            if HALVES {
                starts |= starts << 1 | std::mem::replace(&mut carry, starts >> 63);
            }
            let out = origin.wrapping_add(offset);
            let end = vector.weave::<HALVES>(batch.bytes_at(offset), plain, starts, &mut outputs, out)?;
            (busy, done, origin) = (busy & (busy - 1), done + 1, end.wrapping_sub(offset + span));
            origins.get_unchecked_mut(done).write(origin);
        }
        let mut quiet = !batch.busy & all;
        while quiet != 0 {
            let (offset, earlier) = (quiet.trailing_zeros() as usize * WINDOW, batch.busy & (quiet ^ (quiet - 1)));
            let origin = origins.get_unchecked(earlier.count_ones() as usize).assume_init();
            origin.wrapping_add(offset).cast::<[u8; WINDOW]>().write_unaligned(*batch.bytes_at(offset));
            quiet &= quiet - 1;
        }
        let end = origin.wrapping_add(len);
        if carry == 0 { Some(end) } else { vector.weave::<HALVES>(&[0; WINDOW], 0, carry, &mut outputs, end) }
    }
}
