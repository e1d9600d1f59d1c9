//! Scoring every candidate at once. The double-byte encodings cut a line at the same places, so one table row for
//! each byte pair holds all their costs, each in a lane of a vector. Costs are in quarter bits.

use crate::catalog::{LANES, USUAL_PAIR_COST};
use hanpipe_vector::{Vector, WINDOW};
use wide::u8x16;

/// For each pair from 80 00 up, its signed cost beyond the usual. A row may be read from any even place.
static COSTS: &[u8; (LANES << 15) + LANES] = include_bytes!(concat!(env!("OUT_DIR"), "/lanes.bin"));

pub(super) const DOUBLE_BYTE_LANES: u32 = 0x7F;
/// Those of the double-byte encodings and windows-1252.
pub(super) const MAIN_LANES: u32 = 0xFF;
/// Those of Shift_JIS and of other alphabets than Latin. They read single bytes, so a half character costs them nothing.
pub(super) const LENIENT_LANES: u32 = 0xFE10;
/// A part that another lane reads this much better may be in another encoding than its line.
const UNEVEN: i16 = 4 * 20;
/// So may a stretch whose pairs cost this much more in all than is usual for each.
const ODD: i16 = EVEN + 4 * 26;
/// Oddness counts from the least number, so that a saturating sum never falls below none.
const EVEN: i16 = i16::MIN;
/// What a part costs from the start in a lane that is not to win. No part's pairs make up for it.
pub(super) const UNUSED: i16 = 1 << 14;
/// Pairs are added in groups of this many, the last filled up with ones that cost the usual.
const GROUP: usize = 8;

/// A cost for each lane. The compiler makes vectors of these loops, as wide as the caller's instructions allow.
#[derive(Clone, Copy)]
struct Lanes([i16; LANES]);

impl Lanes {
    const ZERO: Self = Self([0; _]);

    #[inline(always)]
    fn with(mut self, other: Self, combine: impl Fn(i16, i16) -> i16) -> Self {
        for lane in 0..LANES {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    /// The least cost, and how far each lane is behind it.
    #[inline(always)]
    fn lead(self) -> (i16, Self) {
        // Processors have one instruction for the least of unsigned numbers.
        let mut least = u16::MAX;
        for cost in self.0 {
            least = least.min(cost as u16 ^ 0x8000);
        }
        let least = (least ^ 0x8000) as i16;
        (least, self.with(Self([least; _]), i16::wrapping_sub))
    }

    /// A bit for each lane that is below `limit`.
    #[inline(always)]
    fn below(self, limit: i16) -> u32 {
        let mut flags = [0; LANES];
        for (flag, cost) in flags.iter_mut().zip(self.0) {
            *flag = if cost < limit { 0xFF } else { 0 };
        }
        u8x16::from_array(flags).to_bitmask()
    }
}

/// The sums of a line.
pub(super) struct Totals {
    pub pairs: usize,
    /// Whether any run may be UTF-8.
    pub has_utf8: bool,
    /// The cost in the best lane.
    pub best: usize,
    behind: Lanes,
    unused: Lanes,
    /// The furthest and the least that each lane fell behind in one part.
    worst_part: Lanes,
    best_part: Lanes,
    /// For each lane, the cost beyond the usual of the stretch that ends here, and of the worst stretch.
    oddness: Lanes,
    worst_oddness: Lanes,
}

impl Totals {
    /// `unused` has [`UNUSED`] in each lane that is not to win.
    #[inline(always)]
    pub fn new(unused: &[i16; LANES]) -> Self {
        Self {
            pairs: 0,
            has_utf8: false,
            best: 0,
            behind: Lanes::ZERO,
            unused: Lanes(*unused),
            worst_part: Lanes::ZERO,
            best_part: Lanes([i16::MAX; _]),
            oddness: Lanes([EVEN; _]),
            worst_oddness: Lanes([EVEN; _]),
        }
    }

    /// Adds a part: the pairs of `window` that start at the bits of `leads`, which leave out the last two bytes.
    #[inline(always)]
    pub fn add(&mut self, vector: impl Vector, window: &[u8; WINDOW], leads: u64, is_cut: bool) {
        // Shifting out the top bit leaves twice the row's number, which an address can scale.
        let place = |pair: [u8; 2]| u16::from_be_bytes(pair) << 1;
        let (pairs, count) = (vector.squeezed(window, leads | leads << 1), leads.count_ones() as usize % (WINDOW / 2));
        let mut places = [0; WINDOW / 2];
        for (slot, &pair) in places.iter_mut().zip(pairs.as_chunks().0) {
            *slot = place(pair);
        }
        if is_cut {
            places[count - 1] = place([(places[count - 1] >> 9) as u8, b'\n']);
        }
        let (mut part, mut oddness, mut worst_oddness) = (self.unused, self.oddness, self.worst_oddness);
        for group in &places.as_chunks::<GROUP>().0[..count.div_ceil(GROUP)] {
            for &place in group {
                let mut row = Lanes::ZERO;
                for (cost, &stored) in row.0.iter_mut().zip(&COSTS[usize::from(place) * (LANES / 2)..][..LANES]) {
                    *cost = (stored as i8).into();
                }
                part = part.with(row, i16::wrapping_add);
                oddness = oddness.with(row, i16::saturating_add);
                worst_oddness = worst_oddness.with(oddness, i16::max);
            }
        }
        let (least, behind) = part.lead();
        (self.oddness, self.worst_oddness) = (oddness, worst_oddness);
        (self.worst_part, self.best_part) =
            (self.worst_part.with(behind, i16::max), self.best_part.with(behind, i16::min));
        let (more, behind) =
            if self.pairs == 0 { (0, behind) } else { self.behind.with(behind, i16::saturating_add).lead() };
        let cost = isize::from(least) + isize::from(more) + isize::from(USUAL_PAIR_COST) * count as isize;
        (self.pairs, self.best, self.behind) = (self.pairs + count, self.best.wrapping_add_signed(cost), behind);
    }

    /// A bit for each lane that is less than `margin` behind the best.
    #[inline(always)]
    pub fn within(&self, margin: i16) -> u32 {
        self.behind.below(margin)
    }

    /// If the best lane reads some part of the line badly, the lanes that may read that part.
    #[inline(always)]
    pub fn rivals_in_parts(&self) -> u32 {
        let (best, part_winners) = (self.within(1), self.best_part.below(1));
        let is_odd = best & self.worst_oddness.below(ODD) == 0;
        let is_uneven = best & self.worst_part.below(UNEVEN) == 0;
        if is_odd { part_winners | MAIN_LANES } else { u32::from(is_uneven) * part_winners }
    }
}
