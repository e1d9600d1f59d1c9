//! Picking an encoding for each line.
//!
//! [`glance`] settles most lines from a table of byte pairs. [`weigh`] scores the rest with the whole
//! language model, and [`evidence`] adds what the other lines of the input say.

mod evidence;
mod glance;
mod lanes;
mod lines;
mod pages;
mod parts;
mod set;
mod survey;
mod utf8;
mod weigh;

pub use evidence::Evidence;
pub use survey::Survey;
pub use weigh::Score;

use crate::catalog::{Family, GB_LANES, LANES};
use crate::{Code, Encoding, OnInvalid, utf16_32};
use evidence::{PerEncoding, Prior};
use glance::Doubt;
use set::Set;
use std::ops::Range;

/// Bits in favour of the preferred encoding.
const PREFERENCE: f32 = 8.0;
/// The rarity of a candidate that is not one by default, and so was asked for.
const ASKED_FOR: f32 = 2.0;

/// Picks among candidate encodings. It holds no state: what lines say of each other is in [`Evidence`].
#[derive(Clone, Debug)]
pub struct Detector {
    candidates: Set,
    prefer: Option<Encoding>,
    /// For each eight lanes of the first look, the candidates that each choice among them stands for.
    lanes: Box<[[Set; 256]; LANES / 8]>,
    /// A high cost in each lane that has no candidate, and 0 in the others.
    unused_lanes: [i16; LANES],
    /// The candidates that the first look knows nothing of.
    without_lane: Set,
    /// How common each encoding is before any line is seen. These add up to 1.
    shares: PerEncoding,
    /// What to expect of a line with no others around it.
    usual: Prior,
}

impl Default for Detector {
    fn default() -> Self {
        Self::new(&[], None)
    }
}

impl Detector {
    /// A detector for `candidates` (none: the default ones), where `prefer` wins close calls.
    pub fn new(candidates: &[Encoding], prefer: Option<Encoding>) -> Self {
        let is_default = |known: &Encoding| known.entry().detected.is_some() || *known == Encoding::UTF_8;
        let is_by_line = |known: &Encoding| !known.needs_finish() && *known != Encoding::ASCII;
        let named: Set = candidates.iter().map(|candidate| candidate.superset()).filter(is_by_line).collect();
        let prefer = prefer.map(Encoding::superset).filter(is_by_line);
        let listed = match candidates {
            [] => Encoding::all().filter(is_default).collect(),
            _ if named.is_empty() => Set::of(Encoding::UTF_8),
            _ => named,
        };
        let candidates = listed | prefer.into_iter().collect();
        let (mut lanes, mut without_lane, mut shares) = ([Set::EMPTY; LANES], Set::EMPTY, [0.0; Encoding::COUNT]);
        for candidate in candidates {
            let mut rarity = if candidate == Encoding::UTF_8 { 0.0 } else { ASKED_FOR };
            if let Some((lane, usual_rarity)) = candidate.entry().detected {
                let width = if candidate.family() == Family::Gb { GB_LANES.len() } else { 1 };
                lanes[lane..lane + width].iter_mut().for_each(|lane| lane.insert(candidate));
                rarity = if named.is_empty() { usual_rarity } else { usual_rarity.min(ASKED_FOR) };
            } else if candidate != Encoding::UTF_8 {
                without_lane.insert(candidate);
            }
            shares[candidate.index()] = (-rarity).exp2();
        }
        let total: f32 = shares.iter().sum();
        let shares = shares.map(|share| share / total);
        let unused_lanes = lanes.map(|lane| if lane.is_empty() { lanes::UNUSED } else { 0 });
        let mut choices = Box::new([[Set::EMPTY; 256]; LANES / 8]);
        for (sets, eight) in choices.iter_mut().zip(lanes.chunks(8)) {
            (1..256_usize).for_each(|choice| {
                sets[choice] = sets[choice & (choice - 1)] | eight[choice.trailing_zeros() as usize]
            });
        }
        Self {
            candidates,
            prefer,
            lanes: choices,
            unused_lanes,
            without_lane,
            shares,
            usual: Evidence::default().prior(candidates, &shares),
        }
    }

    /// The score of `line` in every candidate, with its rarity, from best to worst.
    pub fn scores(&self, line: &[u8]) -> Vec<Score> {
        let weigh = |candidate| self.weigh(line, &Doubt { shortlist: Set::of(candidate), ..Doubt::default() });
        let mut scores: Vec<Score> = self.candidates.into_iter().flat_map(weigh).collect();
        scores.iter_mut().for_each(|score| score.bits -= self.shares[score.encoding.index()].log2());
        scores.sort_by(|a, b| a.bits.total_cmp(&b.bits));
        scores
    }
}

/// How one line is to be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    /// Where the line is in its block, line end included.
    pub line: Range<usize>,
    /// Its encoding or encodings.
    pub reading: Reading,
    /// The estimated chance that this is right, from 0 to 1.
    pub confidence: f32,
}

/// The encoding of a line, or of each of its parts.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    /// One encoding reads the whole line. For UTF-16 and UTF-32, the line is what [`utf16_32::transcode`] wrote.
    Whole(Encoding),
    /// Each encoding reads from its offset in the line up to the next one's. The first offset is 0.
    Parts(Vec<(usize, Encoding)>),
}

impl Reading {
    /// The encoding that the line counts towards: of several, the first that is not UTF-8.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        match self {
            Self::Whole(encoding) => *encoding,
            Self::Parts(parts) => {
                parts.iter().map(|part| part.1).find(|&part| part != Encoding::UTF_8).unwrap_or(Encoding::UTF_8)
            }
        }
    }

    /// Each code of `line` with its place, as [`decode`](Self::decode) reads them; `None` for a byte that does not decode.
    /// This is not for ISO-2022-JP, UTF-16 or UTF-32.
    pub fn codes<'a>(&'a self, line: &'a [u8]) -> impl Iterator<Item = (Range<usize>, Option<Code>)> {
        let mut strays = Vec::new();
        // In UTF-8, a byte that does not decode shifts nothing.
        if !matches!(*self, Self::Whole(whole) if whole == Encoding::UTF_8 || weigh::decodes(whole, line, line.len())) {
            self.decode(line, &mut String::new(), &mut |invalid, _| {
                let start = invalid.as_ptr().addr() - line.as_ptr().addr();
                strays.extend(start..start + invalid.len());
            });
        }
        let (mut strays, mut at) = (strays.into_iter().peekable(), 0);
        std::iter::from_fn(move || {
            let encoding = match self {
                Self::Whole(encoding) => *encoding,
                Self::Parts(parts) => parts[parts.partition_point(|part| part.0 <= at).max(1) - 1].1,
            };
            let code = encoding.decode_one(&line[at..]).filter(|_| strays.next_if_eq(&at).is_none());
            let range = at..line.len().min(at + code.map_or(1, |code| code.len));
            at = range.end;
            while strays.next_if(|&stray| stray < at).is_some() {}
            (!range.is_empty()).then_some((range, code))
        })
    }

    /// Appends the text of `line`.
    pub fn decode(&self, line: &[u8], out: &mut String, invalid: &mut OnInvalid) {
        match self {
            Self::Whole(form) if form.family() == Family::Wide => utf16_32::decode_transcoded(line, out, invalid),
            Self::Whole(encoding) => encoding.decode(line, out, invalid),
            Self::Parts(parts) => {
                let ends = parts.iter().skip(1).map(|part| part.0).chain([line.len()]);
                for (&(start, encoding), end) in parts.iter().zip(ends) {
                    encoding.decode(&line[start..end], out, invalid);
                }
            }
        }
    }
}

impl std::fmt::Display for Reading {
    /// The encodings in the order of their first use, joined by `+`.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self::Parts(parts) = self else { return self.encoding().fmt(f) };
        let mut names = Vec::new();
        for (_, encoding) in parts {
            if !names.contains(&encoding.name()) {
                names.push(encoding.name());
            }
        }
        f.pad(&names.join("+"))
    }
}
