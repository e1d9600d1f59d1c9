//! Conversion between Traditional and Simplified Chinese, on OpenCC's tables.
//!
//! Text goes through the steps as code points. Codes that are not characters match nothing, so they
//! can mark the ends of segments, and text that must not be converted again.

mod counts;
mod descriptions;
mod scripts;
pub(crate) mod tables;
mod triggers;

use crate::output_encoding;
use crate::phrases::{Codes, Constraint, Lexicon, NOT_A_CHAR, Phrases, Values, user_table};
use counts::CharCounts;
use hanpipe_charset::Encoding;
use hanpipe_stage::{Context, Hint, Offsets, Outcome, Reject, Setup, Stage};
use scripts::Keeper;
pub(crate) use scripts::Script;
use std::collections::BTreeMap;
use std::path::PathBuf;

const BOUNDARY: u32 = NOT_A_CHAR;
/// Added to a character that no later step may change.
const SETTLED: u32 = 1 << 24;
/// No built-in key is all ASCII, or starts with more ASCII than this.
const MAX_ASCII_IN_KEY: usize = 8;

/// What becomes of Japanese text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Japanese {
    /// It is left alone.
    #[default]
    Keep,
    /// Its kanji are converted like any others.
    Convert,
}

/// What becomes of text that is in the target script already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Converted {
    /// It is left alone.
    #[default]
    Keep,
    /// It goes through the tables like any other.
    Convert,
}

/// What the two directions have in common.
pub(crate) struct Conversion {
    pub target: Script,
    pub steps: Vec<&'static Lexicon>,
    pub phrases: bool,
    pub japanese: Japanese,
    pub converted: Converted,
    pub dictionary: Vec<PathBuf>,
    pub entries: BTreeMap<String, String>,
}

impl Conversion {
    pub fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        let mut user = None;
        if !self.dictionary.is_empty() || !self.entries.is_empty() {
            user = Some(user_table(&self.dictionary, &self.entries, Values::FirstCandidate, SETTLED, setup)?);
        }
        let keeper = (self.converted == Converted::Keep).then(|| Keeper { target: self.target, words: self.words() });
        let Self { steps, phrases, japanese, .. } = self;
        Ok(Box::new(Converter { user, keeper, steps, phrases, japanese, output: output_encoding(setup)? }))
    }

    /// The lexicons whose phrases are words of the source script.
    fn words(&self) -> Vec<&'static Lexicon> {
        if !self.phrases {
            return Vec::new();
        }
        let mut words = self.steps.clone();
        words.push(match self.target {
            Script::Simplified => &tables::TRADITIONAL_WORDS,
            Script::Traditional => &tables::SIMPLIFIED_WORDS,
        });
        words
    }
}

struct Converter {
    user: Option<Lexicon>,
    keeper: Option<Keeper>,
    steps: Vec<&'static Lexicon>,
    phrases: bool,
    japanese: Japanese,
    output: Encoding,
}

impl Converter {
    /// Whether the steps would change `ch`, though it may be in the target script already.
    fn depends_on_script(&self, ch: char) -> bool {
        let code = u32::from(ch);
        self.keeper.is_some() && scripts::is_shared(ch) && after_steps(&self.steps, code) != code
    }

    /// Marks `part` as settled, but for characters that the output could not hold as they are.
    #[inline]
    fn keep(&self, part: &mut [u32]) {
        if self.output.is_unicode() {
            return part.iter_mut().for_each(|code| *code |= SETTLED);
        }
        for code in part {
            if char::from_u32(*code).is_some_and(|ch| self.output.holds(ch)) {
                *code |= SETTLED;
            }
        }
    }

    #[inline]
    fn convert(&self, text: &mut Codes, counts: &CharCounts, mut offsets: Option<&mut Offsets>) {
        let holding = |next_step| StayInOutput { output: self.output, later_steps: &self.steps[next_step..] };
        if let Some(user) = &self.user {
            text.replace_aligned(user, true, &(), Phrases::Whole, offsets.as_deref_mut());
        }
        if counts.has_description {
            descriptions::for_each(&mut text.codes, |description| {
                description.iter_mut().for_each(|code| *code |= SETTLED)
            });
        }
        if counts.has_compatibility {
            text.replace(&tables::COMPATIBILITY, false, &holding(0));
        }
        if let Some(keeper) = &self.keeper {
            keeper.for_each(&mut text.codes, |part| self.keep(part));
        }
        for (index, step) in self.steps.iter().enumerate() {
            let phrases =
                if offsets.is_some() && tables::has_terms(step) { Phrases::Terms } else { Phrases::Spellings };
            if self.output.is_unicode() {
                text.replace_aligned(step, self.phrases, &(), phrases, offsets.as_deref_mut());
            } else {
                text.replace_aligned(step, self.phrases, &holding(index + 1), phrases, offsets.as_deref_mut());
            }
        }
    }

    #[inline]
    fn edit(
        &self,
        text: &str,
        out: &mut String,
        _: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        let start = if self.user.is_some() { 0 } else { hanpipe_charset::ascii_len(text.as_bytes()) };
        if start == text.len() {
            return Ok(Outcome::Unchanged);
        }
        let counts = CharCounts::of(&text[start..]);
        if self.japanese == Japanese::Keep && counts.is_japanese() {
            return Ok(Outcome::Unchanged);
        }
        let (before, text) = text.split_at(start.saturating_sub(MAX_ASCII_IN_KEY));
        out.push_str(before);
        let mut of_rest = offsets.is_some().then(Offsets::default);
        Codes::edit(text, SETTLED, out, |codes| self.convert(codes, &counts, of_rest.as_mut()));
        if let Some((offsets, of_rest)) = offsets.zip(of_rest) {
            offsets.append(of_rest, before.len());
        }
        Ok(Outcome::Changed)
    }
}

/// The GBI rule: takes back what of a value would end up outside the output encoding, where its key is inside.
struct StayInOutput<'a> {
    output: Encoding,
    later_steps: &'a [&'static Lexicon],
}

impl Constraint for StayInOutput<'_> {
    #[inline(always)]
    fn may_refuse(&self, code: u32) -> bool {
        char::from_u32(code).is_some_and(|ch| !self.output.holds(ch))
    }

    #[inline]
    fn amend(&self, key: &[u32], output: &mut Vec<u32>, start: usize) {
        let ends_outside = |code: u32| self.may_refuse(code) && self.may_refuse(after_steps(self.later_steps, code));
        let is_char = |code: &&mut u32| **code != BOUNDARY;
        let value = &mut output[start..];
        if !value.iter().any(|&code| ends_outside(code)) {
            return;
        }
        if value.iter_mut().filter(is_char).count() == key.len() {
            for (code, &before) in value.iter_mut().filter(is_char).zip(key) {
                if ends_outside(*code) && !self.may_refuse(before) {
                    *code = before;
                }
            }
        } else if !key.iter().any(|&code| self.may_refuse(code)) {
            output.truncate(start);
            output.extend_from_slice(key);
        }
    }
}

/// What a step makes of one character alone.
fn single(step: &Lexicon, code: u32) -> u32 {
    step.single(code).and_then(|value| value.codes().iter().copied().find(|&code| code != BOUNDARY)).unwrap_or(code)
}

fn after_steps(steps: &[&Lexicon], code: u32) -> u32 {
    steps.iter().fold(code, |code, step| single(step, code))
}

impl Stage for Converter {
    apply_by_edit!();

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(
            (self.japanese == Japanese::Keep && counts::is_kana(ch))
                || counts::is_compatibility(ch)
                || descriptions::is_operator(ch)
                || self.depends_on_script(ch),
        )
    }

    fn trigger_pairs(&self) -> Vec<[char; 2]> {
        let built_in = if self.phrases { &self.steps[..] } else { &[] };
        triggers::pairs(self.user.as_ref(), built_in)
    }

    fn skips_japanese(&self) -> bool {
        self.japanese == Japanese::Keep
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{apply, stage};

    fn text(codes: &[u32]) -> String {
        codes.iter().filter_map(|&code| char::from_u32(code)).collect()
    }

    #[test]
    fn hints_hold_for_every_phrase_in_every_profile() {
        let steps = [&*tables::TS, &tables::AUTO, &tables::FROM_TW_TERMS, &tables::FROM_HK_TERMS];
        let keys: Vec<String> = steps.iter().flat_map(|step| step.phrases()).map(|(key, _)| text(key)).collect();
        for profile in ["auto", "t2s", "tw2s", "tw2sp", "hk2s", "hk2sp"] {
            let simplify = stage("simplify", &format!("profile = '{profile}'"));
            let regional = |key: &String| {
                let codes = key.chars().map(|ch| {
                    single(if profile.starts_with("hk") { &tables::TO_HK } else { &tables::TO_TW }, ch.into())
                });
                text(&codes.collect::<Vec<_>>())
            };
            // `apply` fails if the hints are wrong.
            let changed = keys
                .iter()
                .step_by(3)
                .flat_map(|key| [key.clone(), regional(key)])
                .filter(|key| apply(&*simplify, key) != *key);
            assert!(changed.count() > 500);
        }
    }

    #[test]
    fn hints_hold_for_phrases_with_characters_of_both_scripts() {
        let steps = [&*tables::ST, &tables::TS, &tables::TO_TW_TERMS, &tables::TO_HK_TERMS, &tables::FROM_TW_TERMS];
        let keys = steps.iter().flat_map(|step| step.phrases()).map(|(key, _)| key);
        let mixed: Vec<String> = keys.filter(|key| scripts::has_both(key)).map(text).collect();
        assert!(!mixed.is_empty());
        for (name, profile) in [("traditionalize", "s2twp"), ("traditionalize", "s2hkp"), ("simplify", "tw2sp")] {
            let convert = stage(name, &format!("profile = '{profile}'"));
            mixed.iter().for_each(|key| drop(apply(&*convert, key)));
        }
    }

    #[test]
    fn keys_that_start_in_ascii_are_found_after_long_ascii() {
        let steps = [
            &*tables::ST,
            &tables::TS,
            &tables::TO_TW_TERMS,
            &tables::FROM_TW_TERMS,
            &tables::TO_HK_TERMS,
            &tables::FROM_HK_TERMS,
        ];
        let longest = steps
            .iter()
            .flat_map(|step| step.phrases())
            .map(|(key, _)| key.iter().take_while(|&&code| code < 0x80).count())
            .max();
        assert!(longest <= Some(MAX_ASCII_IN_KEY));
        assert_eq!(
            apply(&*stage("simplify", "profile = 'tw2sp'"), "2026-03-01 10:00 found SQL隱碼攻擊"),
            "2026-03-01 10:00 found SQL注入"
        );
    }
}
