//! Picking an encoding for each line.
//!
//! The segments of an input's lines form a hidden Markov chain whose state is the encoding. The [`prefilter`] estimates
//! what each segment costs in every encoding, and a [`scored_block`] lists those that are in doubt as the nodes of a
//! [`lattice`]. [`viterbi`] finds the likeliest path through it, and has the language model score a node only where the
//! path may depend on it. What a change of encoding costs is learnt from the input, and kept as [`evidence`].

mod costs;
mod estimate;
mod evidence;
mod lattice;
mod lines;
mod penalties;
mod prefilter;
mod reading;
mod repeats;
mod scored_block;
mod settled;
mod utf8;
mod viterbi;

pub use evidence::Evidence;
pub use penalties::Penalties;
pub use reading::{Guess, Reading};
pub use scored_block::ScoredBlock;

use crate::candidates::{CANDIDATES, LANES};
use crate::model::{BIT, Cost};
use crate::runs::ascii_len;
use crate::{Encoding, Family, Languages, likelihood};
use costs::{Costs, States};
use hanpipe_vector::with_best_vector;
use std::ops::Range;

/// UTF-8 has the first lane.
const UTF8: usize = 0;
/// What the preferred encoding gains.
const PREFERENCE: Cost = 8 * BIT;
/// What an encoding gains if the input declares it. Many declarations are stale, so a word or two outweigh this.
const DECLARED: Cost = 12 * BIT;
/// The most that it counts against a candidate that it is rare, if it was asked for by name.
const ASKED_FOR: Cost = 2 * BIT;
/// Bytes that are no text in any encoding cost about this each, and say next to nothing about the encoding.
const RANDOM_BYTE: Cost = 8 * BIT;
const WEIGHT_BEYOND_RANDOM: Cost = 4;

/// Picks among candidate encodings. It holds no state: what lines say of each other is in [`Evidence`].
#[derive(Clone, Debug)]
pub struct Detector {
    /// The candidate in each lane that is in use.
    encodings: [Encoding; LANES],
    languages: [Languages; LANES],
    /// The prior of each. A lane that is not in use is impossible.
    rarities: Costs,
    states: States,
    /// Those that the prefilter's table is not about.
    unranked: States,
    /// Impossible in each lane whose column of that table is not to be used, and zero in the others.
    unranked_lanes: Costs,
    double_byte: States,
    preferred: Option<usize>,
    penalties: Penalties,
}

/// What a line costs in one encoding.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The encoding.
    pub encoding: Encoding,
    /// Fewer is likelier.
    pub bits: f32,
}

/// Whether the language model takes these for one encoding, as it does GBK and GB18030.
fn is_variant(a: Encoding, b: Encoding) -> bool {
    a == b || (a.family() == b.family() && a.family() != Family::SingleByte)
}

impl Default for Detector {
    fn default() -> Self {
        Self::new(&[], None)
    }
}

impl Detector {
    /// A detector for `candidates` (none: the default ones), where `prefer` wins close calls. Of more than 32
    /// candidates, the last that are not default ones are left out.
    pub fn new(candidates: &[Encoding], prefer: Option<Encoding>) -> Self {
        let is_by_line = |known: &Encoding| !known.needs_finish() && *known != Encoding::ASCII;
        let defaults = CANDIDATES.map(|candidate| Encoding::named(candidate.name));
        let prefer = prefer.map(Encoding::superset).filter(is_by_line);
        let mut wanted: Vec<Encoding> = candidates.iter().map(|named| named.superset()).filter(is_by_line).collect();
        if candidates.is_empty() {
            wanted.extend(defaults);
        } else if wanted.is_empty() {
            wanted.push(Encoding::UTF_8);
        }
        wanted.splice(0..0, prefer);
        wanted.sort_by_key(|encoding| !defaults.contains(encoding));

        let mut detector = Self {
            encodings: [Encoding::UTF_8; LANES],
            languages: [Languages::ANY; LANES],
            rarities: Costs::IMPOSSIBLE,
            states: States::NONE,
            unranked: States::NONE,
            unranked_lanes: Costs::IMPOSSIBLE,
            double_byte: States::NONE,
            preferred: None,
            penalties: Penalties::default(),
        };
        for encoding in wanted {
            let own_lane = defaults.iter().position(|&known| is_variant(known, encoding));
            let mut rarity = own_lane.map_or(ASKED_FOR, |lane| Cost::from(CANDIDATES[lane].rarity) * BIT);
            if !candidates.is_empty() {
                rarity = rarity.min(ASKED_FOR);
            }
            if prefer.is_some_and(|prefer| prefer != encoding) {
                rarity += PREFERENCE;
            }
            detector.add(encoding, own_lane, rarity);
        }
        detector.preferred = detector.states.iter().find(|&state| Some(detector.encodings[state]) == prefer);
        detector
    }

    fn add(&mut self, encoding: Encoding, own_lane: Option<usize>, rarity: Cost) {
        if self.states.iter().any(|state| self.encodings[state] == encoding) {
            return;
        }
        let is_free = |lane: &usize| !self.states.contains(*lane);
        let Some(lane) = own_lane.filter(is_free).or((1..LANES).rfind(is_free)) else { return };
        self.encodings[lane] = encoding;
        self.languages[lane] = encoding.languages();
        self.rarities.set(lane, rarity);
        self.states.insert(lane);
        if own_lane == Some(lane) {
            self.unranked_lanes.set(lane, 0);
        } else {
            self.unranked.insert(lane);
        }
        if !matches!(encoding.family(), Family::Utf8 | Family::SingleByte) {
            self.double_byte.insert(lane);
        }
    }

    /// For the program that fits the penalties.
    #[doc(hidden)]
    pub fn with_penalties(self, penalties: Penalties) -> Self {
        Self { penalties, ..self }
    }

    /// The evidence that an input starts with, if it says that it is in `declared`.
    pub fn evidence_of(&self, declared: Option<Encoding>) -> Evidence {
        let mut evidence = Evidence::default();
        let is_declared =
            |&state: &usize| declared.is_some_and(|label| is_variant(self.encodings[state], label.superset()));
        if let Some(state) = self.states.iter().find(is_declared).filter(|&state| state != UTF8) {
            evidence.as_main = Costs::all(DECLARED + self.rarities.get(state));
            evidence.as_main.set(state, 0);
        }
        evidence
    }

    /// Picks the encoding of one line or value, with no other evidence.
    pub fn detect(&self, bytes: &[u8]) -> Guess {
        let scored = self.score_values(bytes, std::iter::once(0..bytes.len()));
        let ascii = Guess { line: 0..bytes.len(), reading: Reading::Whole(Encoding::ASCII), confidence: 1.0 };
        scored.decide(&mut Evidence::default(), |_| ()).pop().unwrap_or(ascii)
    }

    /// The score of `line` in every candidate, with its rarity, from best to worst.
    pub fn scores(&self, line: &[u8]) -> Vec<Score> {
        let mut segments = Vec::new();
        self.estimate(line, |segment, _| segments.push(segment));
        let score = |state| {
            let costs = segments.iter().map(|segment| self.text_cost(state, line, segment.clone()) as f32);
            Score {
                encoding: self.encodings[state],
                bits: (costs.sum::<f32>() + self.rarities.get(state) as f32) / BIT as f32,
            }
        };
        let mut scores: Vec<Score> = self.states.iter().map(score).collect();
        scores.sort_by(|a, b| a.bits.total_cmp(&b.bits));
        scores
    }

    /// Visits each segment of `line`, with what the prefilter estimates that it costs in each lane.
    pub(crate) fn estimate(&self, line: &[u8], mut visit: impl FnMut(Range<usize>, &[i16; LANES])) {
        let mut at = ascii_len(line);
        with_best_vector!(vector => while at < line.len() {
            let segment = prefilter::segment(vector, line, at);
            visit(at..segment.end, &self.estimates(segment.costs).0);
            at = segment.end + ascii_len(&line[segment.end..]);
        })
    }

    /// The prefilter's `costs`, for this detector's states. One that it knows nothing of may be as good as the best.
    #[inline(always)]
    fn estimates(&self, costs: Costs) -> Costs {
        let mut estimates = costs.max(self.unranked_lanes);
        if self.unranked != States::NONE {
            let least = estimates.least().min(costs.get(UTF8));
            self.unranked.iter().for_each(|state| estimates.set(state, least));
        }
        estimates
    }

    /// Each candidate, with its lane and its prior.
    pub(crate) fn candidates(&self) -> impl Iterator<Item = (usize, Encoding, Cost)> {
        self.states.iter().map(|state| (state, self.encodings[state], self.rarities.get(state)))
    }

    fn text_cost(&self, state: usize, line: &[u8], segment: Range<usize>) -> Cost {
        likelihood::cost(self.encodings[state], &self.languages[state], &self.penalties, line, segment)
    }

    /// What `segment` of `line` costs in `state`, given that it may be binary junk and not text.
    fn emission(&self, state: usize, line: &[u8], segment: Range<usize>) -> Cost {
        let as_junk = self.penalties.junk + RANDOM_BYTE * segment.len().min(likelihood::LONGEST_SCORED) as Cost;
        let as_text = self.text_cost(state, line, segment);
        as_text.min(as_junk + (as_text - as_junk) / WEIGHT_BEYOND_RANDOM)
    }
}
