//! The first look at a line. It settles most lines, and makes a shortlist for the rest.

use super::lanes::{DOUBLE_BYTE_LANES, LENIENT_LANES, MAIN_LANES, Totals};
use super::parts::Rest;
use super::utf8::{is_ordinary, is_surely_utf8};
use super::weigh::is_bare;
use super::{Detector, Set};
use crate::Encoding;
use crate::outline::Outline;
use crate::runs::runs;
use hanpipe_vector::{Vector, WINDOW, with_best_vector};
use std::ops::Range;

// All in quarter bits.
/// A lane this far behind the best is out, whatever the other lines say.
const OUT: i16 = 4 * 32;
/// A lane this far behind is out, unless they speak for it.
const BEHIND: i16 = 4 * 22;
/// A lane this far ahead of the rest is right, if the lines before agree.
const AHEAD: i16 = 4 * 8;
/// A lane this near to the best is as good, if the other lines favour it.
const NEAR: i16 = 4 * 3;
/// A lane this near to the best is as good, if hardly a line of the input has another encoding.
const FAR: i16 = 4 * 10;
/// A line costs this much less without its half character.
const MENDED: usize = 4 * 16;
/// Text costs less than this for each pair, with some slack; misaligned or misread bytes cost more.
const FLUENT: usize = 4 * 13;
const SLACK: usize = 4 * 8;
const TOLERABLE: usize = 4 * 18;
/// Misaligned GBK passes for fluent Thai or half-width kana, but real text in those lanes costs less than this.
const FLUENT_IF_LENIENT: usize = 4 * 23 / 2;

#[derive(Clone, Copy, Debug)]
pub(super) enum Glance {
    Clear(Encoding),
    Unclear(Doubt),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Doubt {
    /// The encodings that are worth weighing.
    pub shortlist: Set,
    /// Those of them that may win without the help of other lines.
    pub contenders: Set,
    /// Those of them to weigh first.
    pub likeliest: Set,
    /// Those of them that need no weighing in an input that is nearly all theirs, and in one that is all but all.
    pub favourites: [Set; 2],
    /// One that needs no weighing after clear lines of its own.
    pub leader: Option<Encoding>,
    /// Its cost in the best lane, if it is worth trying without a half character.
    pub cost_if_cut: Option<usize>,
    /// Whether the runs may differ in encoding.
    pub may_mix: bool,
    /// The encodings that read some run best, where one of them reads it far better than the line's best does.
    pub run_winners: Set,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    /// The run is long enough to tell, and is fluent in the encoding and no better in another.
    Plain,
    /// No other encoding reads it much better.
    Passable,
    Poor,
}

impl Detector {
    #[inline(never)]
    pub(super) fn glance(&self, line: Rest) -> Glance {
        with_best_vector!(vector => self.glance_with(vector, line))
    }

    /// A line with no bytes from 80 up comes here only for its escapes.
    #[inline(always)]
    pub(super) fn glance_with(&self, vector: impl Vector, line: Rest) -> Glance {
        if line.at == line.len {
            return Glance::Clear(Encoding::ISO_2022_JP);
        }
        if let Some(only) = self.candidates.only() {
            return Glance::Clear(only);
        }
        let may_be_utf8 = self.allows_utf8() && line.starts_like_utf8();
        if may_be_utf8 && let Some(glance) = self.glance_at_utf8(line) {
            return glance;
        }
        let mut totals = Totals::new(&self.unused_lanes);
        line.add_up(vector, self.allows_utf8(), may_be_utf8, &mut totals);
        self.judge(&totals)
    }

    #[inline(always)]
    fn allows_utf8(&self) -> bool {
        self.candidates.contains(Encoding::UTF_8)
    }

    #[inline(always)]
    fn totals(&self, vector: impl Vector, line: Rest, allow_utf8: bool) -> Totals {
        let mut totals = Totals::new(&self.unused_lanes);
        line.add_up(vector, allow_utf8, allow_utf8 && line.starts_like_utf8(), &mut totals);
        totals
    }

    #[inline(never)]
    fn glance_at_utf8(&self, line: Rest) -> Option<Glance> {
        // The check is slow on less than a window, so it may start in the ASCII before.
        let text = simdutf8::basic::from_utf8(&line.line()[line.at.min(line.len.saturating_sub(WINDOW))..]).ok()?;
        let (foreign, utf8) = (&line.line()[line.at..], Set::of(Encoding::UTF_8));
        if is_surely_utf8(foreign, true) {
            return Some(Glance::Clear(Encoding::UTF_8));
        }
        let ordinary = if text.chars().all(is_ordinary) { utf8 } else { Set::EMPTY };
        let totals = with_best_vector!(vector => self.totals(vector, line, false));
        let shortlist = utf8 | self.in_lanes(totals.within(OUT) | MAIN_LANES) | self.without_lane;
        // A short line that is fluent in a double-byte encoding too may be UTF-8 only by chance.
        let margin = (FLUENT * totals.pairs).saturating_sub(totals.best).min(FAR as usize);
        let is_bare = totals.pairs <= 3 && runs(line.line()).all(|run| is_bare(line.line(), &run));
        let by_chance =
            if is_bare { self.in_lanes(totals.within(margin as i16) & DOUBLE_BYTE_LANES) } else { Set::EMPTY };
        let favourites = [ordinary, ordinary | by_chance];
        Some(Glance::Unclear(Doubt {
            shortlist,
            contenders: shortlist,
            likeliest: utf8,
            favourites,
            ..Doubt::default()
        }))
    }

    #[inline(always)]
    fn judge(&self, totals: &Totals) -> Glance {
        let (utf8, has_utf8) = (self.candidates & Set::of(Encoding::UTF_8), totals.has_utf8);
        if totals.pairs == 0 {
            return Glance::Clear(Encoding::UTF_8);
        }
        let close = self.in_lanes(totals.within(OUT)) | self.without_lane;
        let run_winners = self.in_lanes(totals.rivals_in_parts());
        let may_mix = has_utf8 || !run_winners.is_empty();
        let is_fluent = totals.best <= FLUENT * totals.pairs + SLACK;
        let is_sure =
            is_fluent && (totals.within(1) & LENIENT_LANES == 0 || totals.best <= FLUENT_IF_LENIENT * totals.pairs);
        if let Some(only) = close.only().filter(|_| is_sure && !may_mix) {
            return Glance::Clear(only);
        }
        // After a half character, the right encoding scores no better than a wrong one.
        let shortlist = close | utf8 | run_winners | if is_sure { Set::EMPTY } else { self.in_lanes(MAIN_LANES) };
        let is_simple = !may_mix && self.without_lane.is_empty();
        let is_tolerable = is_simple && totals.best <= TOLERABLE * totals.pairs;
        let likeliest = self.in_lanes(totals.within(NEAR));
        let favourites = if is_tolerable { [likeliest, self.in_lanes(totals.within(FAR))] } else { [Set::EMPTY; 2] };
        let leader = self.in_lanes(totals.within(AHEAD)).only().filter(|_| is_simple && is_fluent);
        let contenders = if is_simple && is_sure { self.in_lanes(totals.within(BEHIND)) | utf8 } else { shortlist };
        let cost_if_cut = (!has_utf8 && totals.pairs > 4).then_some(totals.best);
        Glance::Unclear(Doubt {
            shortlist,
            contenders,
            likeliest,
            favourites,
            leader,
            cost_if_cut,
            may_mix,
            run_winners,
        })
    }

    /// Whether `line`, which has this `cost` as it is, is in `encoding` but for one half character. `mended` is scratch space.
    pub(super) fn is_cut_from(&self, encoding: Encoding, line: &[u8], cost: usize, mended: &mut Vec<u8>) -> bool {
        let mut done = 0;
        mended.clear();
        for run in runs(line).filter(|run| run.len() > 2) {
            let Some(outline) = Outline::new(encoding, &line[run.clone()]) else { return false };
            let Some(stray) = outline.strays_within(0).map(|strays| run.start + strays.start) else { continue };
            // A byte on its own may be a letter in another encoding.
            let is_high = |at: usize| line.get(at).is_some_and(|byte| !byte.is_ascii());
            if done > 0 || !(is_high(stray.wrapping_sub(1)) || is_high(stray + 1)) {
                return false;
            }
            mended.extend_from_slice(&line[..stray]);
            done = stray + 1;
        }
        if done == 0 {
            return false;
        }
        mended.extend_from_slice(&line[done..]);
        let totals = with_best_vector!(vector => self.totals(vector, Rest::of(mended), self.allows_utf8()));
        let leader = match self.judge(&totals) {
            Glance::Clear(clear) => Some(clear),
            Glance::Unclear(doubt) => doubt.leader,
        };
        leader == Some(encoding) && totals.best + MENDED <= cost
    }

    /// How well `encoding` reads `run` of `line`.
    pub(super) fn fit(&self, encoding: Encoding, line: &[u8], run: &Range<usize>) -> Fit {
        let totals =
            with_best_vector!(vector => self.totals(vector, Rest { bytes: line, len: run.end, at: run.start }, true));
        let is_within = |margin| !totals.has_utf8 && self.in_lanes(totals.within(margin)).contains(encoding);
        if totals.pairs >= 4 && totals.best <= FLUENT * totals.pairs && is_within(1) {
            Fit::Plain
        } else if totals.best <= TOLERABLE * totals.pairs && is_within(AHEAD) {
            Fit::Passable
        } else {
            Fit::Poor
        }
    }

    #[inline(always)]
    fn in_lanes(&self, lanes: u32) -> Set {
        self.lanes[0][lanes as usize & 0xFF] | self.lanes[1][lanes as usize >> 8 & 0xFF]
    }
}
