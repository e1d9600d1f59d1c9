//! The outputs that do not fit in an entry, or must be counted.

use super::entry::Output;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// The most output that one code can have.
pub const LONGEST: usize = 15;
/// In the byte after the longest output, beside the length.
const ENTITY: u8 = 0x80;

pub struct Store {
    /// The first is empty.
    slots: Box<[[AtomicU64; 2]]>,
    last: AtomicU32,
}

impl Store {
    pub fn with_room_for(outputs: usize) -> Self {
        Self { slots: bytemuck::zeroed_slice_box(outputs + 1), last: 0.into() }
    }

    /// What an entry holds for `bytes`, unless they are too long or there is no more room.
    pub fn output(&self, bytes: &[u8], is_entity: bool) -> Option<Output> {
        let mut slot = [0; LONGEST + 1];
        slot[..LONGEST].get_mut(..bytes.len())?.copy_from_slice(bytes);
        if bytes.len() <= 4 && !bytes.contains(&0) && !is_entity {
            return slot.first_chunk().copied().map(Output::from_le_bytes);
        }
        slot[LONGEST] = bytes.len() as u8 | if is_entity { ENTITY } else { 0 };
        let place = self.last.fetch_add(1, Relaxed) + 1;
        let halves: [u64; 2] = bytemuck::cast(slot);
        self.slots.get(place as usize)?.iter().zip(halves).for_each(|(slot, half)| slot.store(half, Relaxed));
        Some(place << 8)
    }

    #[inline(always)]
    pub fn slots(&self) -> Slots<'_> {
        Slots(&self.slots)
    }
}

/// A store, as a loop keeps it in registers.
#[derive(Clone, Copy)]
pub struct Slots<'a>(&'a [[AtomicU64; 2]]);

impl Slots<'_> {
    /// The bytes of `output`, their number, and whether they are an entity.
    ///
    /// # Safety
    /// `output` must be from this store.
    #[inline(always)]
    pub unsafe fn bytes<const MAY_BE_STORED: bool>(self, output: Output) -> ([u64; 2], usize, bool) {
        let is_stored = MAY_BE_STORED && output as u8 == 0;
        let (place, inline) = std::hint::select_unpredictable(is_stored, (output >> 8, 0), (0, output));
        // SAFETY: the caller's promise.
        let slot = unsafe { self.0.get_unchecked(place as usize) };
        let (first, second) = if MAY_BE_STORED { (slot[0].load(Relaxed), slot[1].load(Relaxed)) } else { (0, 0) };
        let last = second.to_ne_bytes()[7];
        let len = usize::from(last & !ENTITY) + 4 - inline.leading_zeros() as usize / 8;
        ([first | u64::from(inline).to_le(), second], len, last & ENTITY != 0)
    }
}
