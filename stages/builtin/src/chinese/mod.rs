//! Conversion between Traditional and Simplified Chinese, with the results of OpenCC.
//!
//! Text goes through the steps as code points. Codes that are not characters match nothing, so they
//! can mark the ends of segments, and text that must not be converted again.

mod census;
mod descriptions;
pub(crate) mod tables;
mod triggers;

use crate::output_encoding;
use crate::phrases::{Codes, Lexicon, NOT_A_CHAR, Review, Values, user_table};
use census::Census;
use hanpipe_charset::Encoding;
use hanpipe_stage::{Context, Hint, Outcome, Reject, Setup, Stage};
use std::collections::BTreeMap;
use std::path::PathBuf;

const BOUNDARY: u32 = NOT_A_CHAR;
/// Added to a character that no later step may change.
const SETTLED: u32 = 1 << 24;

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

pub(crate) struct Converter {
    user: Option<Lexicon>,
    steps: Vec<&'static Lexicon>,
    phrases: bool,
    japanese: Japanese,
    output: Encoding,
}

impl Converter {
    pub fn build(
        steps: Vec<&'static Lexicon>,
        phrases: bool,
        japanese: Japanese,
        (files, entries): (&[PathBuf], &BTreeMap<String, String>),
        setup: &mut Setup,
    ) -> Result<Box<dyn Stage>, String> {
        let has_own = !files.is_empty() || !entries.is_empty();
        let user = has_own.then(|| user_table(files, entries, Values::FirstCandidate, SETTLED, setup)).transpose()?;
        Ok(Box::new(Self { user, steps, phrases, japanese, output: output_encoding(setup)? }))
    }

    fn convert(&self, text: &mut Codes, census: &Census) {
        let holding = |next_step| StayInOutput { output: self.output, later_steps: &self.steps[next_step..] };
        if let Some(user) = &self.user {
            text.replace(user, true, &());
        }
        if census.has_compatibility {
            text.replace(&tables::COMPATIBILITY, false, &holding(0));
        }
        if census.has_description {
            descriptions::for_each(&mut text.codes, |description| {
                description.iter_mut().for_each(|code| *code |= SETTLED)
            });
        }
        for (index, step) in self.steps.iter().enumerate() {
            if self.output.is_unicode() {
                text.replace(step, self.phrases, &());
            } else {
                text.replace(step, self.phrases, &holding(index + 1));
            }
        }
    }
}

/// The GBI rule: takes back what of a value would end up outside the output encoding, where its key is inside.
struct StayInOutput<'a> {
    output: Encoding,
    later_steps: &'a [&'static Lexicon],
}

impl Review for StayInOutput<'_> {
    #[inline(always)]
    fn doubts(&self, code: u32) -> bool {
        char::from_u32(code).is_some_and(|ch| !self.output.holds(ch))
    }

    #[inline]
    fn amend(&self, key: &[u32], output: &mut Vec<u32>, start: usize) {
        let ends_outside = |code: u32| {
            self.doubts(code) && self.doubts(self.later_steps.iter().fold(code, |code, step| single(step, code)))
        };
        let (value, is_char) = (&mut output[start..], |code: &&mut u32| **code != BOUNDARY);
        if !value.iter().any(|&code| ends_outside(code)) {
            return;
        }
        if value.iter_mut().filter(is_char).count() == key.len() {
            for (code, &before) in value.iter_mut().filter(is_char).zip(key) {
                *code = if ends_outside(*code) && !self.doubts(before) { before } else { *code };
            }
        } else if !key.iter().any(|&code| self.doubts(code)) {
            output.truncate(start);
            output.extend_from_slice(key);
        }
    }
}

/// What a step makes of one character alone.
fn single(step: &Lexicon, code: u32) -> u32 {
    step.single(code).and_then(|value| value.codes().iter().copied().find(|&code| code != BOUNDARY)).unwrap_or(code)
}

impl Stage for Converter {
    fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
        // No built-in key is all ASCII, or has more than a few ASCII characters at an end.
        const REACH: usize = 8;
        let start = if self.user.is_some() { 0 } else { hanpipe_charset::ascii_len(text.as_bytes()) };
        if start == text.len() {
            return Ok(Outcome::Unchanged);
        }
        let census = Census::of(&text[start..]);
        if self.japanese == Japanese::Keep && census.is_japanese() {
            return Ok(Outcome::Unchanged);
        }
        let (before, text) = text.split_at(start.saturating_sub(REACH));
        out.push_str(before);
        Codes::edit(text, SETTLED, out, |codes| self.convert(codes, &census));
        Ok(Outcome::Changed)
    }

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(
            (self.japanese == Japanese::Keep && census::is_kana(ch))
                || census::is_compatibility(ch)
                || descriptions::is_operator(ch),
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
        let steps = [&*tables::TS, &tables::FROM_TW_TERMS, &tables::FROM_HK_TERMS];
        let keys: Vec<String> = steps.iter().flat_map(|step| step.phrases()).map(|(key, _)| text(key)).collect();
        for profile in ["t2s", "tw2s", "tw2sp", "hk2s", "hk2sp"] {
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
        assert!(longest <= Some(8));
        assert_eq!(
            apply(&*stage("simplify", "profile = 'tw2sp'"), "2026-03-01 10:00 found SQL隱碼攻擊"),
            "2026-03-01 10:00 found SQL注入"
        );
    }
}
