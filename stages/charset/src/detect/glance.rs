//! The first look at a line. It settles most lines, and makes a shortlist for the rest.

use super::lanes::{LENIENT_LANES, MAIN_LANES, Totals};
use super::{Detector, Set};
use crate::Encoding;
use crate::catalog::LANES;
use crate::runs::{ascii_len, len_before, marked, real_leads};
use std::ops::Range;

// All in quarter bits.
/// A lane this far behind the best is out, whatever the other lines say.
const OUT: i16 = 4 * 32;
/// A lane this far ahead of the rest is right, if the lines before agree.
const AHEAD: i16 = 4 * 8;
/// A lane this near to the best is as good, if the other lines favour it.
const NEAR: i16 = 4 * 3;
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
    /// Those of them that need no weighing in an input that is nearly all theirs.
    pub favourites: Set,
    /// One that needs no weighing after clear lines of its own.
    pub leader: Option<Encoding>,
    /// Whether the runs may differ in encoding.
    pub may_mix: bool,
    /// The encodings that read some run best, where one of them reads it far better than the line's best does.
    pub run_winners: Set,
}

impl Detector {
    /// The line is the first `len` of `bytes`, without its line end. Its first byte that is not ASCII is at `first`.
    #[inline]
    pub(super) fn glance(&self, bytes: &[u8], len: usize, first: usize) -> Glance {
        if let Some(only) = self.candidates.only() {
            return Glance::Clear(only);
        }
        let (line, utf8) = (&bytes[..len], self.candidates & Set::of(Encoding::UTF_8));
        if !utf8.is_empty()
            && starts_like_utf8(&line[first..])
            && let Ok(text) = simdutf8::basic::from_utf8(&line[first..])
        {
            if is_surely_utf8(text.as_bytes(), true) {
                return Glance::Clear(Encoding::UTF_8);
            }
            let favourites = if text.chars().all(is_ordinary) { utf8 } else { Set::EMPTY };
            return Glance::Unclear(Doubt {
                shortlist: self.candidates,
                likeliest: utf8,
                favourites,
                ..Doubt::default()
            });
        }
        let mut totals = Totals::new(&self.unused_lanes);
        let has_utf8 = add_up(bytes, len, first, !utf8.is_empty(), &mut totals);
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
        let favourites = if is_tolerable { likeliest } else { Set::EMPTY };
        let leader = self.in_lanes(totals.within(AHEAD)).only().filter(|_| is_simple && is_fluent);
        Glance::Unclear(Doubt { shortlist, likeliest, favourites, leader, may_mix, run_winners })
    }

    /// Whether `run` of `line` is long enough to tell, and is fluent in `encoding` and no better in another.
    pub(super) fn is_plainly(&self, encoding: Encoding, line: &[u8], run: &Range<usize>) -> bool {
        let mut totals = Totals::new(&self.unused_lanes);
        !add_up(line, run.end, run.start, true, &mut totals)
            && totals.pairs >= 4
            && totals.best <= FLUENT * totals.pairs
            && self.in_lanes(totals.within(1)).contains(encoding)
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
}

/// Adds the pairs of a line to `totals`, but for runs that are surely UTF-8. Returns whether any run may be UTF-8.
#[inline(always)]
fn add_up(bytes: &[u8], len: usize, mut at: usize, allow_utf8: bool, totals: &mut Totals) -> bool {
    let (line, mut has_utf8, mut padded) = (&bytes[..len], false, [0; 64]);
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
        let leads = leads_of_part(window, len - at);
        let last = 63 ^ (leads | 1).leading_zeros() as usize;
        totals.add_part(window, leads, at + last + 1 == len);
        at += last + 2;
        at += line.get(at..).map_or(0, ascii_len);
    }
    has_utf8
}

/// A bit for the first byte of each pair in the part that `window` starts with, of which `len` bytes are in the line.
///
/// A part goes on over spaces and the like, since a branch for each word would be slow. It ends at three
/// ASCII bytes, or before a run that may be UTF-8.
#[inline]
fn leads_of_part(window: &[u8; 64], len: usize) -> u64 {
    let in_line = u64::MAX >> 64_usize.saturating_sub(len);
    let high = marked(window, |vector| vector) & in_line;
    let continuing = marked(window, |vector| vector & !(vector + vector)) & in_line;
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
    matches!(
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
