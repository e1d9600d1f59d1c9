//! How likely some bytes are in one encoding, damage and all.

use crate::candidates::CANDIDATES;
use crate::model::{BIT, Cost};
use crate::realign::score_realigned;
use crate::runs::{colour_len, ends_in_colour};
use crate::{Encoding, Family, Languages, Penalties, Scorer};
use std::ops::Range;

/// The ASCII bytes on each side of a run that bear on it. The model's n-grams reach no further.
const CONTEXT: usize = 2;
/// What each byte of a broken character costs.
const LEFT_OVER_BYTE: Cost = 6 * BIT;
/// So many bytes of a run are enough to tell its encoding.
pub(crate) const LONGEST_SCORED: usize = 256;

impl Encoding {
    /// The languages that text in this encoding is expected to be in.
    pub fn languages(self) -> Languages {
        let is_alike = |name: &str| match self.family() {
            Family::SingleByte => name == self.superset().name(),
            family => Self::named(name).family() == family,
        };
        CANDIDATES.iter().find(|known| is_alike(known.name)).map_or(Languages::ANY, |known| known.languages)
    }
}

/// A scorer for each language that may suit `run` of `line`. It has paid for the ASCII before the run, since a Latin word
/// beside a letter speaks for a Latin language.
#[inline]
pub(crate) fn scorers_at(
    encoding: Encoding,
    languages: &Languages,
    line: &[u8],
    run: Range<usize>,
) -> impl Iterator<Item = Scorer> {
    let mut rest = &line[run.clone()];
    let chars = std::iter::from_fn(move || {
        let code = encoding.decode_one(rest);
        rest = rest.get(code.map_or(1, |code| code.len)..)?;
        Some(code.map_or(' ', |code| code.ch))
    });
    let before = &line[..run.start];
    let context: &[u8] = if ends_in_colour(before) { b" " } else { &before[before.len().saturating_sub(CONTEXT)..] };
    languages.scorers(chars).map(move |mut scorer| {
        for &byte in context.iter().filter(|byte| byte.is_ascii()) {
            scorer.push(byte.into());
        }
        scorer
    })
}

/// The cost of `run` of `line` in `encoding`, with the ASCII after it. A run starts and ends on a character.
pub(crate) fn cost(
    encoding: Encoding,
    languages: &Languages,
    penalties: &Penalties,
    line: &[u8],
    run: Range<usize>,
) -> Cost {
    let encoding = encoding.with_user_defined();
    let after = line[run.end..].iter().take(CONTEXT).take_while(|&&byte| byte.is_ascii() && byte != 0x1B).count();
    let end = (run.end + after).min(run.start + LONGEST_SCORED);
    let cost = |start| {
        let mut scorer = score(encoding, penalties, &line[run.start..end], start);
        if end == line.len() {
            scorer.push('\n');
        }
        scorer.cost()
    };
    scorers_at(encoding, languages, line, run.start..end).map(cost).min().unwrap_or(Cost::MAX)
}

/// `start` after `bytes`.
#[inline]
fn score(encoding: Encoding, penalties: &Penalties, bytes: &[u8], start: Scorer) -> Scorer {
    let mut scorer = start;
    let mut at = 0;
    while at < bytes.len() {
        at += colour_len(&bytes[at..]);
        if let Some(code) = encoding.decode_one(&bytes[at..]) {
            scorer.push(code.ch);
            at += code.len;
        } else if at == bytes.len() {
            break;
        } else if matches!(encoding.family(), Family::Utf8 | Family::SingleByte) {
            let (len, is_cut) = if encoding.family() == Family::Utf8 { broken_utf8(bytes, at) } else { (1, false) };
            scorer.add(if is_cut { penalties.cut_utf8 } else { penalties.bad_bytes });
            scorer.add(LEFT_OVER_BYTE * len as Cost);
            at += len;
        } else {
            return score_realigned(encoding, bytes, start);
        }
    }
    scorer
}

/// The length of the broken character at `at`, and whether it is where a cut leaves one: at either end of a run. One
/// byte on its own may as well be a letter of another encoding.
fn broken_utf8(run: &[u8], at: usize) -> (usize, bool) {
    // Few characters have more than two continuation bytes, so a third is a fault of its own.
    let orphans = run[at..].iter().take(2).take_while(|byte| matches!(byte, 0x80..=0xBF)).count();
    let len = orphans.max(Encoding::UTF_8.invalid_len(&run[at..]));
    let is_first = run[..at].last().is_none_or(u8::is_ascii);
    let is_last = run.get(at + len).is_none_or(u8::is_ascii);
    let is_cut = match run[at] {
        0x80..=0xBF => is_first && !is_last,
        0xC2..=0xF4 => is_last && (!is_first || len > 1),
        _ => false,
    };
    (len, is_cut)
}
