//! The part of a text that is searched at one time, and what it costs as it is.

use super::prefilter::{BestSpan, EDGE_AT_ASCII, EDGE_IN_A_RUN};
use crate::model::{BIT, Cost};
use crate::runs::{ascii_len, ends_in_colour};
use crate::{Languages, Scorer};
use std::ops::Range;

/// The most characters in a passage.
pub const LONGEST: usize = 1024;
/// The next passage starts this many characters before the end, unless a repair reaches further.
const OVERLAP: usize = 64;
/// The ASCII characters on each side of a run that bear on it.
pub const CONTEXT: usize = 2;
/// What fluent text costs at most, for a CJK character and for any other.
const FLUENT_SYLLABLE: Cost = 10 * BIT;
const FLUENT_LETTER: Cost = 6 * BIT;
const FLUENT_ASCII: Cost = 4 * BIT;
/// Text that costs more than this for each character in its likeliest language is fluent in no other.
const HOPELESS: Cost = 14 * BIT;

/// Characters that are not ASCII, and the ASCII beside them.
#[derive(Default)]
pub struct Passage {
    pub chars: Vec<char>,
    /// Where each is in the text.
    offsets: Vec<usize>,
    /// The cost of all before each, and then of all.
    sums: Vec<Cost>,
    /// Whether the text goes on after it.
    pub is_cut: bool,
    text_len: usize,
}

impl Passage {
    /// Takes the characters of `text` from `start` on.
    pub fn read(&mut self, text: &str, start: usize) {
        self.chars.clear();
        self.offsets.clear();
        let mut at = start;
        while at < text.len() && self.chars.len() < LONGEST {
            let ascii_end = at + ascii_len(&text.as_bytes()[at..]);
            let after_run = if at == start { at } else { ascii_end.min(at + CONTEXT) };
            let before_run =
                if ascii_end == text.len() { ascii_end } else { ascii_end.saturating_sub(CONTEXT).max(after_run) };
            // The `m` of a colour code starts no word.
            let follows_colour = ends_in_colour(&text.as_bytes()[at..ascii_end]);
            for offset in (at..after_run).chain(before_run..ascii_end) {
                let is_blanked = follows_colour && offset >= before_run;
                self.chars.push(if is_blanked { ' ' } else { text.as_bytes()[offset].into() });
                self.offsets.push(offset);
            }
            at = ascii_end;
            for ch in text[at..].chars().take_while(|ch| !ch.is_ascii()).take(LONGEST.saturating_sub(self.chars.len()))
            {
                self.chars.push(ch);
                self.offsets.push(at);
                at += ch.len_utf8();
            }
        }
        self.is_cut = at < text.len();
        self.text_len = text.len();
        if !self.is_cut {
            self.chars.push('\n');
            self.offsets.push(text.len());
        }
    }

    /// Has the language model score it.
    pub fn score(&mut self) {
        running_costs(&self.chars, &Languages::ANY, &mut self.sums);
    }

    /// Where the next passage starts in the text.
    pub fn next_start(&self) -> usize {
        if self.is_cut { self.offsets[self.chars.len() - OVERLAP] } else { self.text_len }
    }

    /// The bytes of the text that `chars` are.
    pub fn place(&self, chars: Range<usize>) -> Range<usize> {
        self.offsets[chars.start]..self.offsets[chars.end - 1] + self.chars[chars.end - 1].len_utf8()
    }

    #[inline]
    pub fn cost(&self, chars: Range<usize>) -> Cost {
        self.sums[chars.end] - self.sums[chars.start]
    }

    /// What it costs that mojibake starts or ends before the character `index`.
    #[inline]
    pub fn edge(&self, index: usize) -> Cost {
        if index == 0 || self.chars[index - 1].is_ascii() || self.chars[index].is_ascii() {
            EDGE_AT_ASCII
        } else {
            EDGE_IN_A_RUN
        }
    }

    /// Whether the character `index` is in no word, and beside no other that is not ASCII.
    pub fn stands_alone(&self, index: usize) -> bool {
        let parts_words = |ch: &char| ch.is_ascii() && !ch.is_ascii_alphabetic();
        self.chars[..index].last().is_none_or(parts_words) && self.chars.get(index + 1).is_none_or(parts_words)
    }

    /// Whether the character `index` is a sign or a letter, and from the same part of Unicode as one beside it.
    pub fn has_a_like_sign(&self, index: usize) -> bool {
        let ch = self.chars[index];
        let is_like = |other: Option<&char>| other.is_some_and(|&other| other as u32 >> 8 == ch as u32 >> 8);
        let before = self.chars[..index].iter().rev().find(|other| !other.is_ascii());
        let after = self.chars[index + 1..].iter().find(|other| !other.is_ascii());
        ch < '\u{3000}' && (is_like(before) || is_like(after))
    }

    /// The most that a span costs beyond fluent text.
    pub fn oddness(&self) -> Cost {
        let mut span = BestSpan::default();
        let mut counted = 0;
        for (index, &ch) in self.chars.iter().enumerate().filter(|(_, ch)| !ch.is_ascii() && !is_loss(**ch)) {
            let is_syllable = matches!(ch, '\u{3400}'..='\u{d7ff}');
            let fluent = if is_syllable { FLUENT_SYLLABLE } else { FLUENT_LETTER };
            let after = self.chars[index + 1..].iter().take(CONTEXT).take_while(|ch| ch.is_ascii()).count();
            let end = index + 1 + after;
            let excess = self.cost(counted..end) - fluent - FLUENT_ASCII * after as Cost;
            span.add(self.edge(index), excess);
            counted = end;
        }
        span.gain()
    }
}

/// U+FFFD, or one of the last 256 code points, which stand for bytes that did not decode.
#[inline]
fn is_loss(ch: char) -> bool {
    ch == char::REPLACEMENT_CHARACTER || ch >= '\u{10ff00}'
}

/// Fills `sums` with the cost of `chars` before each, and then of all. ASCII costs only just after other characters.
pub fn running_costs(chars: &[char], languages: &Languages, sums: &mut Vec<Cost>) {
    let mut scorers = languages.scorers(chars.iter().copied().filter(|&ch| !is_loss(ch)));
    if let Some(likeliest) = scorers.next() {
        running_costs_from(likeliest, chars, languages, sums);
    }
    let scored = chars.iter().filter(|ch| !ch.is_ascii()).count() as Cost;
    if sums[chars.len()] > HOPELESS * scored + HOPELESS * CONTEXT as Cost * ascii_gaps(chars) {
        return;
    }
    let mut other = Vec::new();
    for scorer in scorers {
        running_costs_from(scorer, chars, languages, &mut other);
        if other.last() < sums.last() {
            std::mem::swap(sums, &mut other);
        }
    }
}

/// How many runs have ASCII after them.
fn ascii_gaps(chars: &[char]) -> Cost {
    chars.array_windows().filter(|[first, second]| !first.is_ascii() & second.is_ascii()).count() as Cost
}

fn running_costs_from(mut scorer: Scorer, chars: &[char], languages: &Languages, sums: &mut Vec<Cost>) {
    sums.clear();
    sums.push(0);
    let mut ascii_in_a_row = usize::MAX;
    let mut has_started = false;
    let has_several_runs = ascii_gaps(chars) > 1;
    for (index, &ch) in chars.iter().enumerate() {
        if is_loss(ch) {
            // What is lost is the same loss in every reading, and tells nothing of its neighbours.
            scorer.skip('\n');
            ascii_in_a_row = usize::MAX;
            sums.push(sums[index]);
            continue;
        }
        if !ch.is_ascii() {
            if ascii_in_a_row > 0 && has_several_runs {
                languages.follow(
                    &mut scorer,
                    chars[index..].iter().copied().take_while(|&ch| !ch.is_ascii() && !is_loss(ch)),
                );
            }
            ascii_in_a_row = 0;
            has_started = true;
        } else {
            ascii_in_a_row = ascii_in_a_row.saturating_add(1);
        }
        if ascii_in_a_row <= CONTEXT {
            scorer.push(ch);
        } else {
            scorer.skip(ch);
        }
        sums.push(if has_started { scorer.cost() } else { 0 });
    }
}
