//! Undoing mojibake: the detector, run backwards.
//!
//! Text that was written in one encoding and read as another is restored by encoding it in the second and detecting the
//! first. The `prefilter` passes over fluent text. For the rest, each encoding that it may have been read as gives
//! its bytes back (`misreading`), each likely candidate decodes them (`redecoding`), and the resulting
//! `explanation`s compete with each other and with leaving the text alone (`choice`). `obvious` spares most mojibake
//! that search.

mod choice;
mod evidence;
mod explanation;
mod misreading;
mod obvious;
mod passage;
mod prefilter;
mod redecoding;

pub use evidence::Evidence;
pub use redecoding::Piece;

use crate::candidates::LANES;
use crate::model::{BIT, Cost};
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
/// With this lead over all rivals, other records could not change the outcome.
const BEYOND_DOUBT: Cost = 24 * BIT;
/// A candidate whose estimated gain is this far behind the best is not scored.
const BEAM: Cost = 24 * BIT;
/// Nor are more characters than this, which bounds the time on a long text that nothing explains.
const MOST_SCORED: usize = 12 * passage::LONGEST;
/// Where an input shows no mojibake, a repair needs so much that text which is less odd than this is not searched.
const VERY_ODD: Cost = 14 * BIT;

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

/// Whether `text` may hold mojibake, or the marks of destroyed text. This is quick.
#[inline]
pub fn is_suspect<'e>(text: &str, evidence: &dyn Fn() -> Option<&'e Evidence>) -> bool {
    is_worth_a_search(prefilter::oddness(text), 0, evidence)
}

#[inline]
fn is_worth_a_search<'e>(oddness: Cost, round: usize, evidence: &dyn Fn() -> Option<&'e Evidence>) -> bool {
    oddness > VERY_ODD || (oddness > 0 && evidence().is_none_or(|evidence| evidence.leaves_doubt(round)))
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
    result: Passage,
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

    /// The repairs that undo the last mistake in `text`, from left to right: one, unless the text is long.
    ///
    /// `round` counts the mistakes that have been undone already. `evidence` is asked for only if the text is suspect.
    /// It is `None` for a text on its own.
    pub fn repairs<'e>(&self, text: &str, round: usize, evidence: &dyn Fn() -> Option<&'e Evidence>) -> Vec<Repair> {
        thread_local!(static SCRATCH: Cell<Scratch> = Cell::default());
        let mut repairs = Vec::new();
        if !is_worth_a_search(prefilter::oddness(text), round, evidence) {
            return repairs;
        }
        let mut scratch = SCRATCH.take();
        let mut start = 0;
        while start < text.len() {
            scratch.passage.read(text, start);
            let place = scratch.passage.place(0..scratch.passage.chars.len());
            start = scratch.passage.next_start();
            if scratch.passage.is_cut && !is_worth_a_search(prefilter::oddness(&text[place]), round, evidence) {
                continue;
            }
            if let Some(repair) = self.search(&mut scratch, round, evidence) {
                start = start.max(repair.pieces.last().map_or(0, |piece| piece.0.end));
                repairs.push(repair);
            }
        }
        SCRATCH.set(scratch);
        repairs
    }

    fn search<'e>(
        &self,
        scratch: &mut Scratch,
        round: usize,
        evidence: &dyn Fn() -> Option<&'e Evidence>,
    ) -> Option<Repair> {
        if let Some(repair) = evidence().and_then(|evidence| usual_repair(scratch, evidence)) {
            return Some(repair);
        }
        let Scratch { passage, restored, .. } = scratch;
        restored.clear();
        let allows_utf8 = self.detector.candidates().any(|(_, encoding, _)| encoding == Encoding::UTF_8);
        let may_be_obvious = allows_utf8 && obvious::may_be_utf8(passage);
        if may_be_obvious {
            self.restore(passage, Reach::Whole, restored);
            if let Some(repair) = obvious::utf8(passage, restored.all()) {
                return Some(repair);
            }
        }
        passage.score();
        if !is_worth_a_search(passage.oddness(), round, evidence) {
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
        choice::choose(explanations, evidence)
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
        for (gain, bytes, written, prior) in estimates.into_iter().take(MOST_SCORED / passage.chars.len()) {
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
}

/// The repair by one of the input's usual mistakes, if just one of them is obviously that of the passage.
fn usual_repair(Scratch { passage, restored, result }: &mut Scratch, evidence: &Evidence) -> Option<Repair> {
    if passage.is_cut {
        return None;
    }
    let mut repairs = Vec::new();
    for mistake in evidence.usual_mistakes() {
        if let Some(misreading) = Misreading::of(mistake.read).filter(|known| known.reach(passage) == Reach::Whole) {
            restored.clear();
            restored.add(&misreading, 0, passage);
            repairs.extend(
                restored.all().iter().filter_map(|bytes| obvious::usual(passage, bytes, mistake.written, result)),
            );
        }
    }
    let last = repairs.pop()?;
    repairs.iter().all(|other| other.pieces == last.pieces).then_some(last)
}
