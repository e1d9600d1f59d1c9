//! Undoing mojibake: the detector, run backwards.
//!
//! Text that was written in one encoding and read as another is restored by encoding it in the second and detecting the
//! first. The [`prefilter`] passes over fluent text. For the rest, each encoding that it may have been read as gives
//! its bytes back ([`misreading`]), each likely candidate decodes them ([`redecoding`]), and the resulting
//! [`explanation`]s compete with each other and with leaving the text alone.

mod explanation;
mod misreading;
mod obvious;
mod passage;
mod prefilter;
mod redecoding;

pub use prefilter::oddness;
pub use redecoding::Piece;

use crate::candidates::LANES;
use crate::model::{BIT, Cost};
use crate::runs::ascii_len;
use crate::{Detector, Encoding};
use explanation::Explanation;
use misreading::{Bytes, Misreading, Reach, Restored};
use passage::Passage;
use std::cell::Cell;
use std::ops::Range;

/// The encodings that text is commonly read as by mistake, each with its prior in bits.
const READ_AS: [(&str, Cost); 18] = [
    ("windows-1252", 0),
    ("gbk", 6),
    ("cp437", 7),
    ("windows-1251", 7),
    ("shift_jis", 10),
    ("big5", 12),
    ("cp850", 8),
    ("macintosh", 8),
    ("windows-1250", 8),
    ("euc-kr", 12),
    ("ibm866", 9),
    ("windows-1254", 9),
    ("iso-8859-2", 10),
    ("windows-1257", 11),
    ("koi8-r", 11),
    ("euc-jp", 12),
    ("windows-1253", 12),
    ("windows-1256", 12),
];
/// The most that an encoding's prior is, if it was asked for by name.
const ASKED_FOR: Cost = 2 * BIT;

/// The prior that a text is mojibake at all, and more if it was not UTF-8, whose bytes are their own check.
const GARBLED: Cost = 11 * BIT;
const WRITTEN_IN_LEGACY: Cost = 12 * BIT;
/// However common a mistake is in an input, some of its text is clean.
const LEAST_PRIOR: Cost = 7 * BIT;
/// Each doubling of an input's clean records beyond these few counts a bit against a new mistake, up to a limit.
const FEW_RECORDS: usize = 8;
const MOST_FOR_UNSEEN: Cost = 6 * BIT;
/// A repair must be this much likelier than every other that gives other text.
const CLEARLY: Cost = 3 * BIT;
/// With this lead over all rivals, other records could not change the outcome.
const BEYOND_DOUBT: Cost = 24 * BIT;
/// A candidate whose estimated gain is this far behind the best is not scored.
const BEAM: Cost = 24 * BIT;
/// Where an input shows no mojibake, a repair needs so much that text which is less odd than this is not searched.
const VERY_ODD: Cost = 14 * BIT;
/// How many records are examined as evidence.
const SAMPLE: usize = 192;

/// A kind of mojibake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mistake {
    /// The encoding that the text was in.
    pub written: Encoding,
    /// The encoding that it was read as.
    pub read: Encoding,
}

impl Mistake {
    /// A number above zero that stands for it. It may change between versions.
    pub fn number(self) -> u16 {
        (1 + self.written.index() * Encoding::COUNT + self.read.index()) as u16
    }

    /// The one with this [`number`](Self::number).
    pub fn from_number(number: u16) -> Self {
        let index = usize::from(number) - 1;
        Self {
            written: Encoding::from_index(index / Encoding::COUNT),
            read: Encoding::from_index(index % Encoding::COUNT),
        }
    }
}

/// One mistake, undone in a text.
#[derive(Clone, Debug)]
pub struct Repair {
    /// What had happened.
    pub mistake: Mistake,
    /// From left to right, the bytes of the text that go, each with what comes in their place.
    pub pieces: Vec<(Range<usize>, Piece)>,
}

/// What an input's records say about each other.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The mistakes that they show, each with the prior that its rate gives it.
    rates: Vec<(Mistake, Cost)>,
    /// What it counts against a mistake that so many records are without it.
    unseen: Cost,
}

impl Evidence {
    /// Whether the records show mojibake, or are too few to show that there is none.
    fn leaves_doubt(&self) -> bool {
        !self.rates.is_empty() || self.unseen == 0
    }

    /// The prior of `mistake`, which is `usual` in a text on its own.
    fn prior(&self, mistake: Mistake, usual: Cost) -> Cost {
        let rate = self.rates.iter().find(|known| known.0 == mistake).map_or(Cost::MAX, |known| known.1);
        rate.min(usual + self.unseen)
    }
}

/// Finds mojibake.
#[derive(Clone, Debug)]
pub struct Repairer {
    detector: Detector,
    /// The commonest first, each with its prior.
    read_as: Vec<(Misreading, Cost)>,
}

#[derive(Default)]
struct Scratch {
    passage: Passage,
    restored: Restored,
}

impl Default for Repairer {
    fn default() -> Self {
        Self::new(&[], &[])
    }
}

impl Repairer {
    /// For text that was written in one of `candidates` and read as one of `read_as`. None means the default ones.
    pub fn new(candidates: &[Encoding], read_as: &[Encoding]) -> Self {
        let usual = READ_AS.map(|(name, bits)| (Encoding::named(name), bits * BIT));
        let named = read_as.iter().map(|encoding| {
            let prior =
                usual.iter().find(|known| known.0.superset() == encoding.superset()).map_or(ASKED_FOR, |known| known.1);
            (*encoding, prior.min(ASKED_FOR))
        });
        let wanted: Vec<_> = if read_as.is_empty() { usual.into() } else { named.collect() };
        let read_as = wanted.into_iter().filter_map(|(read, prior)| Some((Misreading::of(read)?, prior))).collect();
        Self { detector: Detector::new(candidates, None), read_as }
    }

    /// Whether text that was read as `encoding` can be restored. What is not UTF-8 does not survive being read as it.
    pub fn can_undo(encoding: Encoding) -> bool {
        Misreading::of(encoding).is_some()
    }

    /// What the lines of `records` say about each other.
    pub fn evidence(&self, records: &str) -> Evidence {
        let mut count = 0_usize;
        let mut mistakes = Vec::new();
        let mut at = ascii_len(records.as_bytes());
        while at < records.len() {
            let start = records[..at].rfind('\n').map_or(0, |feed| feed + 1);
            let end = records[at..].find('\n').map_or(records.len(), |len| at + len);
            let record = &records[start..records.floor_char_boundary(end.min(at + passage::LONGEST))];
            count += 1;
            if oddness(record) > VERY_ODD {
                mistakes.extend(self.repairs(record, &|| None).iter().map(|repair| repair.mistake));
            }
            at = records.ceil_char_boundary(end.max(start + records.len() / SAMPLE));
            at += ascii_len(&records.as_bytes()[at..]);
        }
        mistakes.sort();
        // One record is no evidence for itself.
        let rate = |same: &[Mistake]| (same.len() - 1) as f32 / count as f32;
        let prior = |same: &[Mistake]| ((-rate(same).log2() * BIT as f32) as Cost).max(LEAST_PRIOR);
        let rates =
            mistakes.chunk_by(|a, b| a == b).filter(|same| same.len() > 1).map(|same| (same[0], prior(same))).collect();
        let clean = count.saturating_sub(mistakes.len());
        Evidence { rates, unseen: ((1 + clean / FEW_RECORDS).ilog2() as Cost * BIT).min(MOST_FOR_UNSEEN) }
    }

    /// The repairs that undo the last mistake in `text`, from left to right: one, unless the text is long.
    ///
    /// `evidence` is asked for only in a close call.
    pub fn repairs<'e>(&self, text: &str, evidence: &dyn Fn() -> Option<&'e Evidence>) -> Vec<Repair> {
        thread_local!(static SCRATCH: Cell<Scratch> = Cell::default());
        let mut repairs = Vec::new();
        let is_worth_a_search =
            |oddness: Cost| oddness > VERY_ODD || (oddness > 0 && evidence().is_none_or(Evidence::leaves_doubt));
        if !is_worth_a_search(oddness(text)) {
            return repairs;
        }
        let mut scratch = SCRATCH.take();
        let mut start = 0;
        while start < text.len() {
            scratch.passage.read(text, start);
            start = scratch.passage.next_start();
            if let Some(repair) = self.search(&mut scratch, &is_worth_a_search, evidence) {
                start = start.max(repair.pieces.last().map_or(0, |piece| piece.0.end));
                repairs.push(repair);
            }
        }
        SCRATCH.set(scratch);
        repairs
    }

    fn search<'e>(
        &self,
        Scratch { passage, restored }: &mut Scratch,
        is_worth_a_search: &dyn Fn(Cost) -> bool,
        evidence: &dyn Fn() -> Option<&'e Evidence>,
    ) -> Option<Repair> {
        restored.clear();
        let may_be_obvious = obvious::may_be(passage);
        if may_be_obvious {
            self.restore(passage, Reach::Whole, restored);
            if let Some(repair) = obvious::repair(&self.detector, passage, restored.all()) {
                return Some(repair);
            }
        }
        passage.score();
        if !is_worth_a_search(passage.oddness()) {
            return None;
        }
        if !may_be_obvious {
            self.restore(passage, Reach::Whole, restored);
        }
        let mut explanations = Vec::new();
        self.explain(passage, restored.all(), &mut explanations);
        // An encoding that explains all of the passage leaves no room for one that gives bytes for just a part.
        if !explanations.iter().any(Explanation::is_complete) {
            restored.clear();
            self.restore(passage, Reach::Part, restored);
            self.explain(passage, restored.all(), &mut explanations);
        }
        self.choose(explanations, evidence)
    }

    /// Adds the bytes of each misreading that has this `reach`.
    fn restore(&self, passage: &Passage, reach: Reach, restored: &mut Restored) {
        for (misreading, prior) in self.read_as.iter().filter(|(misreading, _)| misreading.reach(passage) == reach) {
            restored.add(misreading, *prior, passage);
        }
    }

    /// Decodes each of `restored` with the candidates that its estimates put within the beam.
    fn explain(&self, passage: &Passage, restored: &[Bytes], explanations: &mut Vec<Explanation>) {
        let mut estimates = Vec::new();
        for bytes in restored {
            let mut gains = [0; LANES];
            self.detector.estimate(&bytes.bytes, |segment, costs| {
                let as_it_is = bytes.cost_as_it_is(passage, segment);
                for (gain, &cost) in gains.iter_mut().zip(costs) {
                    *gain += (as_it_is - Cost::from(cost)).max(0);
                }
            });
            for (lane, written, rarity) in self.detector.candidates() {
                let is_utf8 = written == Encoding::UTF_8;
                let gain = if is_utf8 { redecoding::estimated_utf8_gain(bytes, passage) } else { gains[lane] };
                if gain > LEAST_PRIOR && !bytes.is_read_as(written) {
                    let prior = GARBLED + rarity + if is_utf8 { 0 } else { WRITTEN_IN_LEGACY };
                    estimates.push((gain, bytes, written, prior));
                }
            }
        }
        estimates.sort_by_key(|estimate| -estimate.0);
        let mut best = explanations.iter().map(|known| known.raw_gain).max().unwrap_or(0);
        for (gain, bytes, written, prior) in estimates {
            // UTF-8 may explain a short part best, however well another explains the whole.
            if gain + gain / 8 + BEAM < best && written != Encoding::UTF_8 {
                continue;
            }
            if let Some(explanation) = Explanation::new(passage, bytes, written, prior) {
                best = best.max(explanation.raw_gain);
                explanations.push(explanation);
            }
        }
    }

    /// The explanation that is clearly the best of all, if leaving the text is not.
    fn choose<'e>(
        &self,
        mut explanations: Vec<Explanation>,
        evidence: &dyn Fn() -> Option<&'e Evidence>,
    ) -> Option<Repair> {
        explanations.retain(|explanation| explanation.gain > LEAST_PRIOR);
        let mut winner = Winner::among(&explanations, &Evidence::default())?;
        if winner.over_leaving.min(winner.over_rivals) < BEYOND_DOUBT
            && let Some(evidence) = evidence()
        {
            winner = Winner::among(&explanations, evidence)?;
        }
        winner
            .is_clear()
            .then(|| Repair { mistake: winner.mistake, pieces: explanations.swap_remove(winner.index).pieces })
    }
}

/// The likeliest explanation, and its leads.
struct Winner {
    index: usize,
    mistake: Mistake,
    over_leaving: Cost,
    over_rivals: Cost,
}

impl Winner {
    /// Of those that are clearly better than leaving the text and than their rivals, or else of all.
    fn among(explanations: &[Explanation], evidence: &Evidence) -> Option<Self> {
        let priors: Vec<(Cost, Mistake)> = explanations.iter().map(|each| each.mistake(evidence)).collect();
        let contender = |(index, explanation): (usize, &Explanation)| {
            let (prior, mistake) = priors[index];
            let over_leaving = explanation.gain - prior;
            let rivals = explanations.iter().zip(&priors).filter(|(other, _)| other.contradicts(explanation));
            let leads = rivals.map(|(rival, its)| explanation.claim(prior, rival) - rival.claim(its.0, explanation));
            Self { index, mistake, over_leaving, over_rivals: leads.min().unwrap_or(Cost::MAX) }
        };
        let rank = |each: &Self| (each.is_clear(), explanations[each.index].raw_gain - priors[each.index].0);
        explanations.iter().enumerate().rev().map(contender).max_by_key(rank)
    }

    fn is_clear(&self) -> bool {
        self.over_leaving > 0 && self.over_rivals >= CLEARLY
    }
}
