//! A table entry: all that the inner loop needs for one code, in 64 bits.

use super::store::Output;

/// From the low end: an [`Output`]; a byte for the pairs that it may end, and one for those that it may start;
/// the stages that changed it; and flags. All zeros means that it is not filled yet.
///
/// The first of those two bytes says what the entry *allows* of the entry before it, and the second what it *demands*
/// of the next. Every entry demands that the next be fast, so one test covers that and the pairs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Entry(pub u64);

/// How many bits a filter of pairs has.
pub const FILTER_BITS: u32 = 7;

const ALLOWS_SHIFT: u32 = 32;
const DEMANDS_SHIFT: u32 = 40;
const CHANGED_SHIFT: u32 = 48;
const FILTER: u64 = ((1 << FILTER_BITS) - 1) << ALLOWS_SHIFT;
/// The inner loop may take it.
const FAST: u64 = 1 << (ALLOWS_SHIFT + FILTER_BITS);
const DEMANDS_FAST: u64 = FAST << 8;
/// Its output is not the code itself.
const DIFFERS: u64 = 1 << 61;
const IRREGULAR: u64 = 1 << 60;
const ENTITY: u64 = 1 << 59;
const STORED: u64 = 1 << 62;
const STOPS: u64 = 1 << 63;

impl Entry {
    /// The kernel stops at the code.
    pub const STOP: Self = Self(DEMANDS_FAST | STOPS);
    /// Writes nothing, and pairs with nothing.
    pub const NOTHING: Self = Self(DEMANDS_FAST | FAST | FILTER);

    pub fn new(output: Output, differs: bool, changed: u8, ends_pairs: u8, starts_pairs: u8) -> Self {
        let pairs = u64::from(ends_pairs) << ALLOWS_SHIFT | u64::from(starts_pairs) << DEMANDS_SHIFT;
        let flags = (u64::from(differs) * DIFFERS)
            | (u64::from(output.is_stored()) * STORED)
            | (u64::from(output.is_entity()) * ENTITY)
            | (u64::from(output.is_irregular()) * IRREGULAR);
        Self(Self::NOTHING.0 ^ pairs | u64::from(output.0) | u64::from(changed) << CHANGED_SHIFT | flags)
    }

    /// The kernel stops at the code, because of the stage at this position among its own.
    pub fn triggering(stage: usize) -> Self {
        Self(Self::STOP.0 | (stage as u64 + 1))
    }

    /// The same, but never taken by the inner loop.
    pub fn slowed(self) -> Self {
        Self(self.0 & !FAST)
    }

    #[inline(always)]
    pub fn is_fast(self) -> bool {
        self.0 & FAST != 0
    }

    /// Whether it is fast, and surely no pair with `previous`.
    #[inline(always)]
    pub fn is_fast_after(self, previous: Self) -> bool {
        !self.0 & previous.0 >> 8 & (FAST | FILTER) == 0
    }

    #[inline(always)]
    pub fn ends_pairs(self) -> bool {
        !self.0 & FILTER != 0
    }

    #[inline(always)]
    pub fn output(self) -> Output {
        Output(self.0 as u32)
    }

    #[inline(always)]
    pub fn differs(self) -> bool {
        self.0 & DIFFERS != 0
    }

    #[inline(always)]
    pub fn is_stored(self) -> bool {
        self.0 & STORED != 0
    }

    #[inline(always)]
    pub fn is_irregular(self) -> bool {
        self.0 & IRREGULAR != 0
    }

    #[inline(always)]
    pub fn is_entity(self) -> bool {
        self.0 & ENTITY != 0
    }

    pub fn is_filled(self) -> bool {
        self.0 != 0
    }

    pub fn is_stop(self) -> bool {
        self.0 & STOPS != 0
    }

    /// For an entry that stops the kernel, the stage that it triggers, if that is why.
    pub fn trigger(self) -> Option<usize> {
        if self.is_stop() { (self.output().0 as usize).checked_sub(1) } else { None }
    }

    #[inline(always)]
    pub fn changed(self) -> u8 {
        (self.0 >> CHANGED_SHIFT) as u8
    }

    /// Whether it leaves `byte` as it is, and ends no pair.
    pub fn copies(self, byte: u8) -> bool {
        byte != 0 && (self.0 | FAST) & !(FILTER << 8) == Self::new(Output(byte.into()), false, 0, 0, 0).0
    }
}
