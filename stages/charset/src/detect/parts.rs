//! Cutting a line into the parts that the first look adds up.

use super::lanes::Totals;
use super::utf8::{is_surely_utf8, starts_like_utf8};
use crate::runs::{ascii_len, len_before, real_leads};
use hanpipe_vector::{Vector, WINDOW};

/// What is left of a line.
#[derive(Clone, Copy)]
pub(super) struct Rest<'a> {
    /// The line is the first `len` of these, without its line end. The others are only read ahead.
    pub bytes: &'a [u8],
    pub len: usize,
    /// Its next byte that is not ASCII, or its end.
    pub at: usize,
}

impl<'a> Rest<'a> {
    pub fn of(line: &'a [u8]) -> Self {
        Self { bytes: line, len: line.len(), at: ascii_len(line) }
    }

    #[inline(always)]
    pub fn line(&self) -> &'a [u8] {
        &self.bytes[..self.len]
    }

    #[inline(always)]
    pub fn starts_like_utf8(&self) -> bool {
        starts_like_utf8(&self.line()[self.at..])
    }

    /// Adds all its pairs to `totals`, but for runs that are surely UTF-8 if that is allowed. `may_be_utf8` says whether it
    /// is allowed and starts like it.
    #[inline(always)]
    pub fn add_up(mut self, vector: impl Vector, allow_utf8: bool, mut may_be_utf8: bool, totals: &mut Totals) {
        while self.at < self.len {
            let (at, has_utf8) = if may_be_utf8 { self.after_utf8() } else { (self.at, false) };
            totals.has_utf8 |= has_utf8;
            self.at = if at == self.at { self.add_part(vector, totals) } else { at };
            may_be_utf8 = self.at < self.len && allow_utf8 && self.starts_like_utf8();
        }
    }

    /// Where to go on if a run starts here that is surely UTF-8; and whether one does that may be.
    #[cold]
    fn after_utf8(self) -> (usize, bool) {
        let (line, at) = (self.line(), self.at);
        if !line[..at].last().is_none_or(u8::is_ascii) {
            return (at, false);
        }
        let end = at + len_before(&line[at..], |vector| !vector);
        if is_surely_utf8(&line[at..end], false) {
            return (end + ascii_len(&line[end..]), true);
        }
        let is_letter = |at: usize| line.get(at).is_some_and(u8::is_ascii_alphabetic);
        let is_telling = end - at > 2 || is_letter(at.wrapping_sub(1)) || is_letter(end);
        (at, is_telling && str::from_utf8(&line[at..end]).is_ok())
    }

    /// Adds one part, and returns where the next starts.
    #[inline(always)]
    fn add_part(self, vector: impl Vector, totals: &mut Totals) -> usize {
        let Self { bytes, len, at } = self;
        let window = match bytes[at..].first_chunk() {
            Some(&window) => window,
            None => vector.padded(&bytes[at..]),
        };
        let in_line = u64::MAX >> WINDOW.saturating_sub(len - at);
        let high = vector.within(&window, 0x80, 0x80) & in_line;
        let leads = leads_of_part(high, vector.within(&window, 0x80, 0x40) & in_line);
        totals.add(vector, &window, leads, leads << 1 & !in_line != 0);
        let last = 63 ^ (leads | 1).leading_zeros() as usize;
        let next = at + (high & u64::MAX << 2 << last).trailing_zeros() as usize;
        // Mostly this is the line's end or the next part's start already. A branch on which would be mispredicted.
        let is_settled = (next >= len) | !bytes.get(next).is_some_and(u8::is_ascii);
        if is_settled { next } else { next + ascii_len(&bytes[next..len]) }
    }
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
