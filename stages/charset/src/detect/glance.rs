//! The first look at a line. The double-byte encodings cut a line at the same places, so one table
//! row for each byte pair scores every candidate at once.

use super::{Detector, Set};
use crate::catalog::LANES;
use crate::runs::{ascii_len, len_before};
use crate::Encoding;
use wide::{i16x8, u8x16};

/// Quarter bits in each lane, for each pair from 80 00 up.
static LANE_COSTS: &[u8; LANES << 15] = include_bytes!(concat!(env!("OUT_DIR"), "/lanes.bin"));

// All in quarter bits.
/// A lane this far behind the best is out, whatever the other lines say.
const OUT: i16 = 4 * 32;
/// A lane this near to the best is as good, if the other lines favour it.
const NEAR: i16 = 4 * 3;
/// A run that another lane reads this much better may be in another encoding than its line.
const UNEVEN: i16 = 4 * 20;
/// Text costs less than this for each pair; misaligned or misread bytes cost more.
const FLUENT: usize = 4 * 14;
const TOLERABLE: usize = 4 * 18;
/// More pairs than this could overflow a lane.
const PAIRS_AT_ONCE: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) enum Glance {
    Clear(Encoding),
    Unclear(Doubt),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Doubt {
    /// The encodings that are worth weighing.
    pub shortlist: Set,
    /// Those of them that need no weighing in an input that is nearly all theirs.
    pub favourites: Set,
    /// Whether the runs may differ in encoding.
    pub may_mix: bool,
    /// The encodings that read some run best, where one of them reads it far better than the line's best does.
    pub run_winners: Set,
}

/// A cost for each lane.
#[derive(Clone, Copy)]
struct Lanes([i16x8; 2]);

impl Lanes {
    const ZERO: Self = Self([i16x8::ZERO; 2]);

    #[inline(always)]
    fn of_pair(lead: u8, trail: u8) -> Self {
        let row = u8x16::from_array(LANE_COSTS.as_chunks().0[usize::from(u16::from_be_bytes([lead, trail]) & 0x7FFF)]);
        Self([i16x8::from_u8x16_low(row), i16x8::from_u8x16_high(row)])
    }

    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(i16x8, i16x8) -> i16x8) -> Self {
        Self([combine(self.0[0], other.0[0]), combine(self.0[1], other.0[1])])
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.zip(other, i16x8::saturating_add)
    }

    /// The least cost, and how far each lane is behind it.
    #[inline(always)]
    fn lead(self) -> (usize, Self) {
        let least = self.0[0].min(self.0[1]).reduce_min();
        (least as usize, self.zip(Self([i16x8::splat(least); 2]), |cost, least| cost - least))
    }

    /// A bit for each lane that is below `limit`.
    #[inline(always)]
    fn below(self, limit: i16) -> u32 {
        let [low, high] = self.0.map(|half| half.simd_lt(i16x8::splat(limit)).to_bitmask());
        low | high << 8
    }
}

/// The totals of the runs that are not surely UTF-8.
struct Totals {
    pairs: usize,
    /// The cost in the best lane, and how far each lane is behind that.
    best: usize,
    behind: Lanes,
    /// The furthest that each lane fell behind in one run.
    worst_run: Lanes,
    /// The lanes that were best in some run.
    run_winners: u32,
    has_utf8: bool,
}

impl Detector {
    /// `line` has no line end, and its first byte that is not ASCII is at `first`.
    #[inline]
    pub(super) fn glance(&self, line: &[u8], first: usize) -> Glance {
        if let Some(only) = self.candidates.only() {
            return Glance::Clear(only);
        }
        let utf8 = self.candidates & Set::of(Encoding::UTF_8);
        if !utf8.is_empty()
            && starts_like_utf8(&line[first..])
            && let Ok(text) = simdutf8::basic::from_utf8(&line[first..])
        {
            if is_surely_utf8(text.as_bytes()) {
                return Glance::Clear(Encoding::UTF_8);
            }
            let favourites = if text.chars().all(is_ordinary) { utf8 } else { Set::EMPTY };
            return Glance::Unclear(Doubt {
                shortlist: self.candidates,
                favourites,
                may_mix: false,
                run_winners: Set::EMPTY,
            });
        }
        let totals = self.add_up(line, first, !utf8.is_empty());
        if totals.pairs == 0 {
            return Glance::Clear(Encoding::UTF_8);
        }
        let close = self.in_lanes(totals.behind.below(OUT)) | self.without_lane;
        let is_uneven = totals.behind.below(1) & totals.worst_run.below(UNEVEN) == 0;
        let may_mix = is_uneven || totals.has_utf8;
        let is_fluent = totals.best <= FLUENT * totals.pairs;
        if let Some(only) = close.only().filter(|_| is_fluent && !may_mix) {
            return Glance::Clear(only);
        }
        let run_winners = if is_uneven { self.in_lanes(totals.run_winners) } else { Set::EMPTY };
        let mut shortlist = close | utf8 | run_winners;
        if !is_fluent {
            // After a half character, the right encoding scores no better than a wrong one.
            shortlist = shortlist | self.in_lanes(0xFF);
        }
        let is_tolerable = !may_mix && totals.best <= TOLERABLE * totals.pairs && self.without_lane.is_empty();
        let favourites = if is_tolerable { self.in_lanes(totals.behind.below(NEAR)) } else { Set::EMPTY };
        Glance::Unclear(Doubt { shortlist, favourites, may_mix, run_winners })
    }

    #[inline]
    fn in_lanes(&self, mut lanes: u32) -> Set {
        let mut encodings = Set::EMPTY;
        while lanes != 0 {
            encodings = encodings | self.lanes[lanes.trailing_zeros() as usize % LANES];
            lanes &= lanes - 1;
        }
        encodings
    }

    #[inline]
    fn add_up(&self, line: &[u8], mut at: usize, allow_utf8: bool) -> Totals {
        let unused = Lanes(bytemuck::cast(self.unused_lanes));
        let mut totals =
            Totals { pairs: 0, best: 0, behind: Lanes::ZERO, worst_run: Lanes::ZERO, run_winners: 0, has_utf8: false };
        while at < line.len() {
            if allow_utf8 && starts_like_utf8(&line[at..]) && line[..at].last().is_none_or(u8::is_ascii) {
                let end = at + len_before(&line[at..], |vector| !vector);
                if is_surely_utf8(&line[at..end]) {
                    totals.has_utf8 = true;
                    at = end + ascii_len(&line[end..]);
                    continue;
                }
                let beside_letter =
                    [at.wrapping_sub(1), end].iter().any(|&at| line.get(at).is_some_and(u8::is_ascii_alphabetic));
                totals.has_utf8 |= (end - at > 2 || beside_letter) && str::from_utf8(&line[at..end]).is_ok();
            }
            let (mut run, start) = (unused, at);
            let within = &line[..line.len().min(at + 2 * PAIRS_AT_ONCE)];
            while let Some(&[lead @ 0x80..=0xFF, trail]) = within.get(at..at + 2) {
                run = run.plus(Lanes::of_pair(lead, trail));
                at += 2;
            }
            if let [lead @ 0x80..=0xFF] = line[at..] {
                run = run.plus(Lanes::of_pair(lead, b'\n'));
                at += 2;
            }
            let (least, behind) = run.lead();
            totals.pairs += (at - start) / 2;
            totals.worst_run = totals.worst_run.zip(behind, i16x8::max);
            totals.run_winners |= behind.below(1);
            let (more, behind) = totals.behind.plus(behind).lead();
            (totals.best, totals.behind) = (totals.best + least + more, behind);
            match line.get(at..) {
                Some([0x80..=0xFF, ..]) | None => {}
                Some([_, 0x80..=0xFF, ..]) => at += 1,
                Some(rest) => at += ascii_len(rest),
            }
        }
        totals
    }
}

/// Whether `bytes` start with a UTF-8 character, or with the end of a cut one and then a three-byte one.
#[inline]
fn starts_like_utf8(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xC2..=0xF4, 0x80..=0xBF, ..]
            | [0x80..=0xBF, 0xE3..=0xED, 0x80..=0xBF, 0x80..=0xBF, ..]
            | [0x80..=0xBF, 0x80..=0xBF, 0xE3..=0xED, 0x80..=0xBF, 0x80..=0xBF, ..]
    )
}

/// Whether `bytes` are UTF-8 beyond doubt, though perhaps with a character cut at each end.
///
/// About one in six GBK characters is valid UTF-8 too, but a row of different ones hardly ever is.
#[inline]
pub(super) fn is_surely_utf8(bytes: &[u8]) -> bool {
    const ENOUGH: i32 = 12;
    let (mut at, mut weight, mut recent) = (0, 0, ['\0'; 2]);
    let mut allowance = 4;
    while at < bytes.len() && weight < ENOUGH {
        match Encoding::UTF_8.decode_one(&bytes[at..]) {
            Some(code) if code.ch.is_ascii() => at += ascii_len(&bytes[at..]),
            Some(code) => {
                if !recent.contains(&code.ch) {
                    weight += if code.len == 2 { 2 } else { 4 - 3 * i32::from(is_seldom_used(code.ch)) };
                }
                (at, recent) = (at + code.len, [code.ch, recent[0]]);
            }
            None if at < 2 => (at, weight, allowance) = (at + 1, weight - 2, allowance - 1),
            None => return false,
        }
    }
    let is_valid_enough = || match simdutf8::compat::from_utf8(&bytes[at..]) {
        Ok(_) => true,
        Err(_) => bytes[at..].utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>() < allowance,
    };
    weight >= ENOUGH && is_valid_enough()
}

/// Whether nobody would be surprised to find `ch` in UTF-8 text.
#[inline]
fn is_ordinary(ch: char) -> bool {
    matches!(ch, '\0'..='\x7f' | '\u{a0}'..='ž' | 'ΐ'..='ώ' | 'Ѐ'..='џ' | 'א'..='ת' | 'ء'..='ي')
        || (ch > '\u{7ff}' && !is_seldom_used(ch))
}

/// The three-byte characters that Russian in code page 866 gives by chance more often than any text has them.
#[inline]
fn is_seldom_used(ch: char) -> bool {
    matches!(ch as u32, 0x800..0x900 | 0x1800..0x1D00 | 0x2800..0x2B00 | 0x3400..0x4E00 | 0xA000..0xAC00 | 0xE000..0xF900)
}
