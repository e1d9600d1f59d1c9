//! A cost for each state of the chain, and sets of states. The compiler turns these loops into SIMD.

use crate::candidates::LANES;
use crate::model::Cost;
use wide::u8x16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Costs(pub [i16; LANES]);

impl Costs {
    pub const ZERO: Self = Self([0; LANES]);
    /// Sums saturate, so nothing makes up for this.
    pub const IMPOSSIBLE: Self = Self([i16::MAX; LANES]);

    #[inline(always)]
    pub fn all(cost: Cost) -> Self {
        Self([saturated(cost); LANES])
    }

    /// Zero for `state`, and impossible for the others.
    pub const fn only(state: usize) -> Self {
        let mut costs = Self::IMPOSSIBLE;
        costs.0[state] = 0;
        costs
    }

    #[inline(always)]
    pub fn get(&self, state: usize) -> Cost {
        self.0[state % LANES].into()
    }

    #[inline(always)]
    pub fn set(&mut self, state: usize, cost: Cost) {
        self.0[state % LANES] = saturated(cost);
    }

    #[inline(always)]
    fn combined(mut self, other: Self, combine: impl Fn(i16, i16) -> i16) -> Self {
        for lane in 0..LANES {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        self.combined(other, i16::saturating_add)
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.combined(other, i16::min)
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.combined(other, i16::max)
    }

    #[inline(always)]
    pub fn least(&self) -> Cost {
        self.0.iter().fold(i16::MAX, |least, &cost| least.min(cost)).into()
    }

    /// The least cost of the states other than `state`.
    #[inline(always)]
    pub fn least_but(mut self, state: usize) -> Cost {
        self.set(state, Cost::MAX);
        self.least()
    }

    /// How far each state is behind the best.
    #[inline(always)]
    pub fn gaps(self) -> Self {
        self.plus(Self::all(-self.least()))
    }

    /// The states that cost at most `limit`.
    #[inline(always)]
    pub fn up_to(&self, limit: Cost) -> States {
        let limit = saturated(limit);
        let mut flags = [0_u8; LANES];
        for (flag, &cost) in flags.iter_mut().zip(&self.0) {
            *flag = if cost <= limit { 0xFF } else { 0 };
        }
        let [low, high]: [u8x16; 2] = bytemuck::cast(flags);
        States(low.to_bitmask() | high.to_bitmask() << 16)
    }

    /// The states that are at most `beam` behind the best.
    #[inline(always)]
    pub fn within(&self, beam: Cost) -> States {
        self.up_to(self.least() + beam)
    }

    /// The first of the cheapest states.
    #[inline(always)]
    pub fn best(&self) -> usize {
        self.within(0).0.trailing_zeros() as usize
    }
}

#[inline(always)]
fn saturated(cost: Cost) -> i16 {
    cost.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct States(u32);

impl States {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn of(state: usize) -> Self {
        Self(1 << state)
    }

    #[inline(always)]
    pub fn insert(&mut self, state: usize) {
        self.0 |= 1 << state;
    }

    #[inline(always)]
    pub fn contains(self, state: usize) -> bool {
        self.0 >> state & 1 != 0
    }

    #[inline(always)]
    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    #[inline(always)]
    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    #[inline(always)]
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lowest = self.0.trailing_zeros() as usize;
            self.0 &= self.0.checked_sub(1)?;
            Some(lowest)
        })
    }
}

impl std::ops::BitAnd for States {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
