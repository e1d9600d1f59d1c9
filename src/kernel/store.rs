//! The outputs that do not fit in an entry, or must be counted.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// The most output that one code can have. The byte after that holds its length.
pub const LONGEST: usize = 15;

/// Up to four bytes of which none is zero, and then zeros; or a zero, these flags and the place of a stored output.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Output(pub u32);

const ENTITY: u32 = 1 << 8;
/// It has more than eight bytes, or a zero.
const IRREGULAR: u32 = 1 << 9;
const PLACE_SHIFT: u32 = 10;

impl Output {
    /// The bytes that it holds itself, and all else.
    #[inline(always)]
    fn split(self) -> (u32, u32) {
        std::hint::select_unpredictable(self.0 as u8 == 0, (0, self.0), (self.0, 0))
    }

    pub fn is_stored(self) -> bool {
        self.split().1 != 0
    }

    pub fn is_irregular(self) -> bool {
        self.split().1 & IRREGULAR != 0
    }

    #[inline(always)]
    pub fn is_entity(self) -> bool {
        self.0 & (ENTITY | 0xFF) == ENTITY
    }
}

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
        let has_zero = bytes.contains(&0);
        slot[..LONGEST].get_mut(..bytes.len())?.copy_from_slice(bytes);
        if bytes.len() <= 4 && !has_zero && !is_entity {
            return slot.first_chunk().copied().map(u32::from_le_bytes).map(Output);
        }
        slot[LONGEST] = bytes.len() as u8;
        let place = self.last.fetch_add(1, Relaxed) + 1;
        let halves: [u64; 2] = bytemuck::cast(slot);
        self.slots.get(place as usize)?.iter().zip(halves).for_each(|(slot, half)| slot.store(half, Relaxed));
        let flags = (u32::from(is_entity) * ENTITY) | (u32::from(has_zero || bytes.len() > 8) * IRREGULAR);
        Some(Output(place << PLACE_SHIFT | flags))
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
    /// The bytes of `output`, with zeros after them, and their number.
    ///
    /// # Safety
    /// `output` must be from this store.
    #[inline(always)]
    pub unsafe fn bytes(self, output: Output) -> ([u64; 2], usize) {
        let (inline, stored) = output.split();
        // SAFETY: the caller's promise.
        let slot = unsafe { self.0.get_unchecked((stored >> PLACE_SHIFT) as usize) };
        let first = slot[0].load(Relaxed);
        let second = slot[1].load(Relaxed);
        let len = usize::from(second.to_ne_bytes()[7]) + 4 - inline.leading_zeros() as usize / 8;
        ([first | u64::from(inline).to_le(), second], len)
    }

    /// The first eight of those bytes.
    ///
    /// # Safety
    /// `output` must be from this store.
    #[inline(always)]
    pub unsafe fn widened(self, output: Output) -> u64 {
        let (inline, stored) = output.split();
        // SAFETY: the caller's promise.
        let slot = unsafe { self.0.get_unchecked((stored >> PLACE_SHIFT) as usize) };
        slot[0].load(Relaxed) | u64::from(inline).to_le()
    }
}
