//! Conversion between Traditional and Simplified Chinese, with the results of OpenCC.
//!
//! Text goes through the steps as code points. Codes that are not characters match nothing, so they
//! can mark the ends of segments, and text that must not be converted again.

mod descriptions;
pub(crate) mod tables;
mod triggers;

use crate::output_encoding;
use crate::phrases::{NOT_A_CHAR, Trie, Values, user_table};
use hanpipe_charset::Encoding;
use hanpipe_stage::{Context, Hint, Outcome, Reject, Setup, Stage};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

const BOUNDARY: u32 = NOT_A_CHAR;
/// Added to a character that no later step may change.
const SETTLED: u32 = 1 << 24;
/// Scratch space beyond this many codes is given back after use.
const KEPT_SCRATCH: usize = 1 << 16;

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
    user: Option<Trie>,
    steps: Vec<&'static Trie>,
    phrases: bool,
    japanese: Japanese,
    output: Encoding,
}

impl Converter {
    pub fn build(
        steps: Vec<&'static Trie>,
        phrases: bool,
        japanese: Japanese,
        (files, entries): (&[PathBuf], &BTreeMap<String, String>),
        setup: &mut Setup,
    ) -> Result<Box<dyn Stage>, String> {
        let has_own = !files.is_empty() || !entries.is_empty();
        let user = has_own.then(|| user_table(files, entries, Values::FirstCandidate, SETTLED, setup)).transpose()?;
        Ok(Box::new(Self { user, steps, phrases, japanese, output: output_encoding(setup)? }))
    }

    /// Converts `codes`, using `spare` as scratch space.
    fn convert(&self, codes: &mut Vec<u32>, spare: &mut Vec<u32>) {
        let (has_compatibility, has_description) =
            codes.iter().fold((false, false), |(compatibility, description), &code| {
                (compatibility | is_compatibility(code), description | descriptions::is_operator(code))
            });
        if let Some(user) = &self.user {
            run(user, true, codes, spare, |_, _| ());
        }
        if has_compatibility {
            run(&tables::COMPATIBILITY, false, codes, spare, |key, value| self.stay_in_output(0, key, value));
        }
        if has_description {
            descriptions::for_each(codes, |description| description.iter_mut().for_each(|code| *code |= SETTLED));
        }
        for (index, step) in self.steps.iter().enumerate() {
            if self.output.is_unicode() {
                run(step, self.phrases, codes, spare, |_, _| ());
            } else {
                run(step, self.phrases, codes, spare, |key, value| self.stay_in_output(index + 1, key, value));
            }
        }
    }

    /// The GBI rule: takes back what of `value` would end up outside the output encoding, where `key` is inside.
    #[inline]
    fn stay_in_output(&self, next_step: usize, key: &[u32], value: &mut Tail) {
        let holds = |code: u32| char::from_u32(code).is_none_or(|ch| self.output.holds(ch));
        let ends_held = |code: u32| {
            holds(code) || holds(self.steps[next_step..].iter().fold(code, |code, step| single(step, code)))
        };
        if value.codes().iter().all(|&code| ends_held(code)) {
            return;
        }
        let is_char = |code: &&mut u32| **code != BOUNDARY;
        if value.codes().iter_mut().filter(is_char).count() == key.len() {
            for (code, &before) in value.codes().iter_mut().filter(is_char).zip(key) {
                *code = if !ends_held(*code) && holds(before) { before } else { *code };
            }
        } else if key.iter().all(|&code| holds(code)) {
            value.replace(key);
        }
    }
}

/// The value that was just appended to a step's output.
struct Tail<'a> {
    output: &'a mut Vec<u32>,
    start: usize,
}

impl Tail<'_> {
    fn codes(&mut self) -> &mut [u32] {
        &mut self.output[self.start..]
    }

    fn replace(&mut self, codes: &[u32]) {
        self.output.truncate(self.start);
        self.output.extend_from_slice(codes);
    }
}

/// Replaces each longest match in `codes`, and lets `review` amend the value that a key got.
#[inline]
fn run(step: &Trie, phrases: bool, codes: &mut Vec<u32>, spare: &mut Vec<u32>, review: impl Fn(&[u32], &mut Tail)) {
    spare.clear();
    let mut at = 0;
    while let Some(&code) = codes.get(at) {
        let (start, second) = (spare.len(), codes.get(at + 1).copied().unwrap_or(BOUNDARY));
        let len = if let Some(single) = step.simply(code, second) {
            spare.push(single);
            if single == code {
                at += 1;
                continue;
            }
            1
        } else {
            let mut rest = codes[at + 1..].iter().copied();
            match if phrases { step.longest(code, &mut rest) } else { step.single(code) } {
                Some(value) => value.codes().iter().for_each(|&code| spare.push(code)),
                None => spare.push(code),
            }
            codes.len() - rest.len() - at
        };
        review(&codes[at..at + len], &mut Tail { output: spare, start });
        at += len;
    }
    std::mem::swap(codes, spare);
}

/// What a step makes of one character alone.
fn single(step: &Trie, code: u32) -> u32 {
    step.single(code).and_then(|value| value.codes().iter().copied().find(|&code| code != BOUNDARY)).unwrap_or(code)
}

fn is_compatibility(code: u32) -> bool {
    (0xF900..0xFB00).contains(&code) | (0x2F800..0x2FA20).contains(&code)
}

/// The middle dot and the length mark are left out, as Chinese uses them too.
fn is_kana(code: u16) -> bool {
    (0x3041..=0x3096).contains(&code) | (0x30A1..=0x30FA).contains(&code) | (0xFF66..=0xFF9D).contains(&code)
}

/// Counts at every byte at once, which is much quicker than decoding it.
fn is_japanese(text: &str) -> bool {
    let (mut kana, mut han) = (0, 0);
    let bytes = text.as_bytes();
    let triples = bytes.iter().zip(&bytes[1.min(bytes.len())..]).zip(&bytes[2.min(bytes.len())..]);
    for ((&a, &b), &c) in triples {
        let code = u16::from(a) << 12 | u16::from(b & 0x3F) << 6 | u16::from(c & 0x3F);
        let (is_three, is_beyond_bmp) = (a >> 4 == 0xE, (a == 0xF0) & (b >= 0xA0));
        kana += u32::from(is_three & is_kana(code));
        han += u32::from(
            is_three & ((0x3400..=0x9FFF).contains(&code) | (0xF900..0xFB00).contains(&code)) | is_beyond_bmp,
        );
    }
    kana > 0 && 4 * u64::from(kana) >= han.into()
}

impl Stage for Converter {
    fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
        thread_local!(static SCRATCH: RefCell<[Vec<u32>; 2]> = const { RefCell::new([Vec::new(), Vec::new()]) });
        // No built-in key is all ASCII, or has more than a few ASCII characters at an end.
        const REACH: usize = 8;
        let start = if self.user.is_some() { 0 } else { hanpipe_charset::ascii_len(text.as_bytes()) };
        if start == text.len() || (self.japanese == Japanese::Keep && is_japanese(&text[start..])) {
            return Ok(Outcome::Unchanged);
        }
        let (before, text) = text.split_at(start.saturating_sub(REACH));
        SCRATCH.with_borrow_mut(|[codes, spare]| {
            codes.clear();
            codes.extend(text.chars().map(u32::from));
            self.convert(codes, spare);
            out.push_str(before);
            out.extend(codes.iter().filter_map(|&code| char::from_u32(code & !SETTLED)));
            if codes.capacity().max(spare.capacity()) > KEPT_SCRATCH {
                (*codes, *spare) = Default::default();
            }
            Ok(Outcome::Changed)
        })
    }

    fn hint(&self, ch: char) -> Hint {
        let code = u32::from(ch);
        Hint::trigger_if(
            (self.japanese == Japanese::Keep && u16::try_from(code).is_ok_and(is_kana))
                || is_compatibility(code)
                || descriptions::is_operator(code),
        )
    }

    fn trigger_pairs(&self) -> Vec<[char; 2]> {
        let built_in = if self.phrases { &self.steps[..] } else { &[] };
        triggers::pairs(self.user.as_ref(), built_in)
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
        let keys: Vec<String> = steps.iter().flat_map(|step| step.phrases()).map(|(key, _)| text(&key)).collect();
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
