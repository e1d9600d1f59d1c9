//! Telling which parts of a text are Simplified and which Traditional.

use crate::phrases::Lexicon;
use std::ops::Range;

/// A script, numbered as in the build script's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    Simplified = 1,
    Traditional = 2,
}

/// For each code point up to the last hanzi, the one script that has it, or 0.
static ONLY_SCRIPT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/scripts.bin"));

#[inline(always)]
fn script_bits(code: u32) -> u8 {
    ONLY_SCRIPT.get(code as usize).copied().unwrap_or(0)
}

/// Whether either script may have `ch`, so that it proves neither.
pub fn is_shared(ch: char) -> bool {
    script_bits(ch.into()) == 0
}

#[cfg(test)]
pub fn has_both(codes: &[u32]) -> bool {
    scripts_in(codes) == Script::Simplified as u8 | Script::Traditional as u8
}

/// The bits of the scripts that some of `codes` prove.
#[inline]
fn scripts_in(codes: &[u32]) -> u8 {
    codes.iter().fold(0, |scripts, &code| scripts | script_bits(code))
}

/// Finds the parts of a text that a conversion should leave.
pub struct Keeper {
    pub target: Script,
    /// Their keys are words that need converting, even if no character proves it.
    pub words: Vec<&'static Lexicon>,
}

impl Keeper {
    /// Calls `keep` with each part of `codes` that is in the target script, or that nothing proves not to be.
    #[inline]
    pub fn for_each(&self, codes: &mut [u32], mut keep: impl FnMut(&mut [u32])) {
        let target = self.target as u8;
        match scripts_in(codes) {
            0 => self.outside_words(codes, keep),
            scripts if scripts == target => keep(codes),
            scripts if scripts & target == 0 => {}
            _ => self.in_mixed_text(codes, keep),
        }
    }

    fn word_len(&self, codes: &[u32]) -> usize {
        self.words.iter().map(|lexicon| lexicon.longest_phrase_len(codes)).max().unwrap_or(0)
    }

    fn outside_words(&self, codes: &mut [u32], mut keep: impl FnMut(&mut [u32])) {
        let mut word_end = 0;
        for at in 0..codes.len() {
            word_end = word_end.max(at + self.word_len(&codes[at..]));
            if at >= word_end && !self.is_word_alone(codes[at]) {
                keep(&mut codes[at..=at]);
            }
        }
    }

    /// Shared characters such as 后 are nearly always Simplified where they stand alone.
    fn is_word_alone(&self, code: u32) -> bool {
        self.target == Script::Traditional && super::tables::SIMPLIFIED_WORDS.single(code).is_some()
    }

    /// Each part reaches from the characters that prove its script to the clearest break before those of the other.
    fn in_mixed_text(&self, codes: &mut [u32], mut keep: impl FnMut(&mut [u32])) {
        let mut part_start = 0;
        let mut is_in_target = None;
        let mut proof_end = 0;
        for at in 0..codes.len() {
            let script = script_bits(codes[at]);
            if script == 0 || at < proof_end {
                continue;
            }
            let is_target = script == self.target as u8;
            if is_in_target == Some(!is_target) {
                let part_end = clearest_break(codes, proof_end..at);
                if !is_target {
                    keep(&mut codes[part_start..part_end]);
                }
                part_start = part_end;
            }
            is_in_target = Some(is_target);
            // No break falls inside a word, such as the name 於潜.
            proof_end = at + if is_target { 1 } else { self.word_len(&codes[at..]).max(1) };
        }
        if is_in_target == Some(true) {
            keep(&mut codes[part_start..]);
        }
    }
}

/// How clearly a character separates two pieces of text that may have different writers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Break {
    WithinClause,
    Clause,
    Sentence,
    Field,
}

impl Break {
    fn at(code: u32) -> Self {
        match char::from_u32(code) {
            Some('\t' | '\n' | ' ' | ':' | '=' | '|' | '"' | '：' | '\u{3000}') => Self::Field,
            Some('。' | '！' | '？' | '；' | '!' | '?' | ';') => Self::Sentence,
            Some(ch) if ch.is_alphanumeric() => Self::WithinClause,
            _ => Self::Clause,
        }
    }
}

/// Of equally clear places in `gap`, the one nearest to its middle.
fn clearest_break(codes: &[u32], gap: Range<usize>) -> usize {
    let middle = gap.start.midpoint(gap.end);
    gap.max_by_key(|&at| (Break::at(codes[at]), std::cmp::Reverse(at.abs_diff(middle)))).unwrap_or(middle)
}
