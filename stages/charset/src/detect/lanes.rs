//! Scoring every candidate at once. The double-byte encodings cut a line at the same places, so one table row for
//! each byte pair holds all their costs, each in a lane of a vector. Costs are in quarter bits.

use crate::catalog::LANES;
use hanpipe_vector::WINDOW;
use wide::{i16x8, u8x16};

/// For each pair from 80 00 up.
static COSTS: &[u8; LANES << 15] = include_bytes!(concat!(env!("OUT_DIR"), "/lanes.bin"));

pub(super) const DOUBLE_BYTE_LANES: u32 = 0x7F;
/// Those of the double-byte encodings and windows-1252.
pub(super) const MAIN_LANES: u32 = 0xFF;
/// Those of Shift_JIS and of other alphabets than Latin. They read single bytes, so a half character costs them nothing.
pub(super) const LENIENT_LANES: u32 = 0xFE10;
/// A part that another lane reads this much better may be in another encoding than its line.
const UNEVEN: i16 = 4 * 20;
/// So may a stretch whose pairs cost this much more in all than is usual for each.
const ODD: u8 = 4 * 26;
const USUAL: u8 = 4 * 13;

/// A cost for each lane.
#[derive(Clone, Copy)]
struct Lanes(i16x8, i16x8);

impl Lanes {
    const ZERO: Self = Self(i16x8::ZERO, i16x8::ZERO);

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0), self.1.saturating_add(other.1))
    }

    /// The least cost, and how far each lane is behind it.
    #[inline(always)]
    fn lead(self) -> (usize, Self) {
        let least = self.0.min(self.1).reduce_min();
        (least as usize, Self(self.0 - i16x8::splat(least), self.1 - i16x8::splat(least)))
    }

    /// A bit for each lane that is below `limit`.
    #[inline(always)]
    fn below(self, limit: i16) -> u32 {
        self.0.simd_lt(i16x8::splat(limit)).to_bitmask() | self.1.simd_lt(i16x8::splat(limit)).to_bitmask() << 8
    }
}

/// The sums of a line.
pub(super) struct Totals {
    pub pairs: usize,
    /// The cost in the best lane.
    pub best: usize,
    behind: Lanes,
    unused: Lanes,
    /// The furthest that each lane fell behind in one part, and the lanes that were best in some part.
    worst_part: Lanes,
    part_winners: u32,
    /// For each lane, the cost beyond the usual of the stretch that ends here, and of the worst stretch.
    oddness: u8x16,
    worst_oddness: u8x16,
}

impl Totals {
    /// `unused` has the highest cost in each lane that is not to win.
    #[inline(always)]
    pub fn new(unused: &[i16; LANES]) -> Self {
        let ([low, high], zero) = (bytemuck::cast(*unused), u8x16::ZERO);
        let unused = Lanes(low, high);
        Self {
            pairs: 0,
            best: 0,
            behind: Lanes::ZERO,
            unused,
            worst_part: Lanes::ZERO,
            part_winners: 0,
            oddness: zero,
            worst_oddness: zero,
        }
    }

    /// Adds the pairs that start at the bits of `leads`. If it `is_cut`, the last has no second byte.
    #[inline(always)]
    pub fn add_part(&mut self, window: &[u8; WINDOW + 1], mut leads: u64, is_cut: bool) {
        let (mut part, last) = (self.unused, 63 ^ (leads | 1).leading_zeros() as usize);
        self.pairs += leads.count_ones() as usize;
        leads ^= u64::from(is_cut) << last;
        while leads != 0 {
            let at = leads.trailing_zeros() as usize;
            leads &= leads - 1;
            self.add_pair(*window[at..].first_chunk().unwrap_or(&[0; 2]), &mut part);
        }
        if is_cut {
            self.add_pair([window[last], b'\n'], &mut part);
        }
        let (least, behind) = part.lead();
        self.worst_part = Lanes(self.worst_part.0.max(behind.0), self.worst_part.1.max(behind.1));
        self.part_winners |= behind.below(1);
        let (more, behind) = self.behind.plus(behind).lead();
        (self.best, self.behind) = (self.best + least + more, behind);
    }

    #[inline(always)]
    fn add_pair(&mut self, pair: [u8; 2], part: &mut Lanes) {
        let row = u8x16::from_array(COSTS.as_chunks().0[usize::from(u16::from_be_bytes(pair) & 0x7FFF)]);
        *part = part.plus(Lanes(i16x8::from_u8x16_low(row), i16x8::from_u8x16_high(row)));
        self.oddness = self.oddness.saturating_add(row).saturating_sub(u8x16::splat(USUAL));
        self.worst_oddness = self.worst_oddness.max(self.oddness);
    }

    /// A bit for each lane that is less than `margin` behind the best.
    #[inline(always)]
    pub fn within(&self, margin: i16) -> u32 {
        self.behind.below(margin)
    }

    /// If the best lane reads some part of the line badly, the lanes that may read that part.
    #[inline(always)]
    pub fn rivals_in_parts(&self) -> u32 {
        let best = self.within(1);
        let is_odd = best & self.worst_oddness.simd_lt(u8x16::splat(ODD)).to_bitmask() == 0;
        let is_uneven = best & self.worst_part.below(UNEVEN) == 0;
        if is_odd { self.part_winners | MAIN_LANES } else { u32::from(is_uneven) * self.part_winners }
    }
}
