//! The first look at a line. It settles most lines, and makes a shortlist for the rest.

use super::lanes::{DOUBLE_BYTE_LANES, LENIENT_LANES, MAIN_LANES, Totals};
use super::weigh::is_bare;
use super::{Detector, Set};
use crate::Encoding;
use crate::outline::Outline;
use crate::runs::{ascii_len, len_before, real_leads, runs};
use hanpipe_vector::{Vector, WINDOW, with_best_vector};
use std::ops::Range;

// All in quarter bits.
/// A lane this far behind the best is out, whatever the other lines say.
const OUT: i16 = 4 * 32;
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

impl Detector {
    /// The line is the first `len` of `bytes`, without its line end. Its first byte that is not ASCII is at `first`.
    #[inline(never)]
    pub(super) fn glance(&self, bytes: &[u8], len: usize, first: usize) -> Glance {
        with_best_vector!(vector => self.glance_with(vector, bytes, len, first, &mut Totals::new(&self.unused_lanes)))
    }

    #[inline(always)]
    fn glance_with(&self, vector: impl Vector, bytes: &[u8], len: usize, first: usize, totals: &mut Totals) -> Glance {
        if let Some(only) = self.candidates.only() {
            return Glance::Clear(only);
        }
        let (line, utf8) = (&bytes[..len], self.candidates & Set::of(Encoding::UTF_8));
        // The check of UTF-8 is slow on less than a window, so it may start in the ASCII before.
        if !utf8.is_empty()
            && starts_like_utf8(&line[first..])
            && let Ok(text) = simdutf8::basic::from_utf8(&line[first.min(len.saturating_sub(WINDOW))..])
        {
            if is_surely_utf8(&line[first..], true) {
                return Glance::Clear(Encoding::UTF_8);
            }
            let ordinary = if text.chars().all(is_ordinary) { utf8 } else { Set::EMPTY };
            let favourites = [ordinary, ordinary | self.readers_by_chance(line, first)];
            return Glance::Unclear(Doubt {
                shortlist: self.candidates,
                likeliest: utf8,
                favourites,
                leader: ordinary.only().filter(|_| line[first..].iter().any(|&byte| byte >= 0xE0)),
                ..Doubt::default()
            });
        }
        let has_utf8 = add_up(vector, bytes, len, first, !utf8.is_empty(), totals);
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
        let cost_if_cut = (!has_utf8 && totals.pairs > 4).then_some(totals.best);
        Glance::Unclear(Doubt { shortlist, likeliest, favourites, leader, cost_if_cut, may_mix, run_winners })
    }

    /// For a short line of valid UTF-8, the encodings in which it is fluent too, and so may be UTF-8 only by chance.
    #[inline(never)]
    fn readers_by_chance(&self, line: &[u8], first: usize) -> Set {
        let mut totals = Totals::new(&self.unused_lanes);
        with_best_vector!(vector => add_up(vector, line, line.len(), first, false, &mut totals));
        let margin = (FLUENT * totals.pairs).saturating_sub(totals.best).min(FAR as usize);
        let is_bare = totals.pairs <= 3 && runs(line).all(|run| is_bare(line, &run));
        if is_bare { self.in_lanes(totals.within(margin as i16) & DOUBLE_BYTE_LANES) } else { Set::EMPTY }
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
        let (len, first, mut totals) = (mended.len(), ascii_len(mended), Totals::new(&self.unused_lanes));
        let leader = match with_best_vector!(vector => self.glance_with(vector, mended, len, first, &mut totals)) {
            Glance::Clear(clear) => Some(clear),
            Glance::Unclear(doubt) => doubt.leader,
        };
        leader == Some(encoding) && totals.best + MENDED <= cost
    }

    /// Whether `run` of `line` is long enough to tell, and is fluent in `encoding` and no better in another.
    pub(super) fn is_plainly(&self, encoding: Encoding, line: &[u8], run: &Range<usize>) -> bool {
        let mut totals = Totals::new(&self.unused_lanes);
        !with_best_vector!(vector => add_up(vector, line, run.end, run.start, true, &mut totals))
            && totals.pairs >= 4
            && totals.best <= FLUENT * totals.pairs
            && self.in_lanes(totals.within(1)).contains(encoding)
    }

    #[inline(always)]
    fn in_lanes(&self, lanes: u32) -> Set {
        let four = |number: usize| self.lanes[number][lanes as usize >> (4 * number) & 15];
        four(0) | four(1) | four(2) | four(3)
    }
}

/// Adds the pairs of a line to `totals`, but for runs that are surely UTF-8. Returns whether any run may be UTF-8.
#[inline(always)]
fn add_up(vector: impl Vector, bytes: &[u8], len: usize, mut at: usize, allow_utf8: bool, totals: &mut Totals) -> bool {
    let (line, mut has_utf8, mut padded) = (&bytes[..len], false, [0; WINDOW + 1]);
    while at < len {
        if allow_utf8 && starts_like_utf8(&line[at..]) && line[..at].last().is_none_or(u8::is_ascii) {
            let end = at + len_before(&line[at..], |vector| !vector);
            if is_surely_utf8(&line[at..end], false) {
                (has_utf8, at) = (true, end + ascii_len(&line[end..]));
                continue;
            }
            let is_letter = |at: usize| line.get(at).is_some_and(u8::is_ascii_alphabetic);
            has_utf8 |= (end - at > 2 || is_letter(at.wrapping_sub(1)) || is_letter(end))
                && str::from_utf8(&line[at..end]).is_ok();
        }
        let window = bytes[at..].first_chunk().unwrap_or_else(|| {
            padded[..bytes.len() - at].copy_from_slice(&bytes[at..]);
            &padded
        });
        let (tested, in_line) = (window.first_chunk().unwrap_or(&[0; _]), u64::MAX >> WINDOW.saturating_sub(len - at));
        let high = vector.within(tested, 0x80, 0x80) & in_line;
        let leads = leads_of_part(high, vector.within(tested, 0x80, 0x40) & in_line);
        let last = 63 ^ (leads | 1).leading_zeros() as usize;
        totals.add_part(window, leads, at + last + 1 == len);
        at += match high >> 2 >> last {
            0 if len - at <= WINDOW => break,
            0 => WINDOW + ascii_len(&line[at + WINDOW..]),
            later => last + 2 + later.trailing_zeros() as usize,
        };
    }
    has_utf8
}

/// A bit for the first byte of each pair in the part that a window starts with, given its bytes from 80 up and those
/// of them below C0.
///
/// A part goes on over spaces and the like, since a branch for each word would be slow. It ends at three
/// ASCII bytes, or before a run that may be UTF-8.
#[inline(always)]
fn leads_of_part(high: u64, continuing: u64) -> u64 {
    // A run in which each lead has a byte after it that goes on with it carries its first bit past its end.
    let starts = high & !(high << 1);
    let ends = (continuing | high & continuing >> 1).wrapping_add(starts & !continuing & continuing >> 1 & !1) & !high;
    let before_end = ends.wrapping_sub(1) & !ends;
    let utf8_run = if ends == 0 { 62 } else { 63 ^ (starts & before_end | 1).leading_zeros() };
    let gap = (!high & !high >> 1 & !high >> 2).trailing_zeros();
    real_leads(high) & ((1 << utf8_run.min(gap).clamp(1, 62)) - 1)
}

/// Whether `bytes` start with a UTF-8 character, or with the end of a cut one and then a three-byte one.
#[inline]
fn starts_like_utf8(bytes: &[u8]) -> bool {
    const TOPS: u64 = 0x8080_8080_8080_8080;
    // Legacy text often starts so by chance, which a branch cannot predict. But soon it has a lead that nothing follows.
    let word = bytes.first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
    let (ascii, lone_leads) = (!word & TOPS, word & word << 1 & !((word & !(word << 1)) >> 8) & TOPS >> 16);
    lone_leads & !ascii & ascii.wrapping_sub(1) == 0
        && matches!(
            bytes,
            [0xC2..=0xF4, 0x80..=0xBF, ..]
                | [0x80..=0xBF, 0xE3..=0xED, 0x80..=0xBF, 0x80..=0xBF, ..]
                | [0x80..=0xBF, 0x80..=0xBF, 0xE3..=0xED, 0x80..=0xBF, 0x80..=0xBF, ..]
        )
}

/// Whether `bytes` are UTF-8 beyond doubt, though perhaps with a character cut at each end. `is_valid` saves a check.
///
/// About one in six GBK characters is valid UTF-8 too, but a row of different ones hardly ever is.
#[inline]
pub(super) fn is_surely_utf8(bytes: &[u8], is_valid: bool) -> bool {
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
    weight >= ENOUGH && (is_valid || is_valid_enough())
}

/// Whether nobody would be surprised to find `ch` in UTF-8 text.
#[inline]
fn is_ordinary(ch: char) -> bool {
    matches!(ch, '\0'..='\x7f' | '\u{a0}'..='ž' | '\u{300}'..='\u{328}' | 'ΐ'..='ώ' | 'Ѐ'..='џ' | 'א'..='ת' | 'ء'..='ي')
        || (ch > '\u{7ff}' && !is_seldom_used(ch))
}

/// The three-byte characters that Russian in code page 866 gives by chance more often than any text has them.
#[inline]
fn is_seldom_used(ch: char) -> bool {
    matches!(ch as u32, 0x800..0x900 | 0x1800..0x1D00 | 0x2800..0x2B00 | 0x3400..0x4E00 | 0xA000..0xAC00 | 0xE000..0xF900)
}
