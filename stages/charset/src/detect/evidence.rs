//! What the other lines of an input say about an unclear one.

use super::{Detector, Score};
use crate::Encoding;

/// How much of the tally a block hands on to the next.
const FADE: f32 = 0.5;
/// The most bits that other lines can hold against an encoding, and against UTF-8, which turns up anywhere.
const MOST: f32 = 30.0;
const MOST_AGAINST_UTF8: f32 = 11.0;
/// Bytes that do not decode are a reason to look beyond the usual encoding: it keeps only this much of its lead.
const LEAD_WHEN_DAMAGED: f32 = 14.0;
/// Unclear lines count for this many clear ones at most, so that a few odd lines cannot vouch for each other.
const UNCLEAR_LINES: f32 = 24.0;

/// A number for each encoding.
pub(super) type PerEncoding = [f32; Encoding::COUNT];

/// A fading tally of the encodings of an input's lines, handed from each block to the next.
#[derive(Clone, Debug)]
pub struct Evidence {
    lines: PerEncoding,
    /// Of the clear lines, how many there were, and how many differed from the clear line before.
    clear: f32,
    changes: f32,
    last: Option<Encoding>,
}

impl Default for Evidence {
    fn default() -> Self {
        Self { lines: [0.0; Encoding::COUNT], clear: 0.0, changes: 0.0, last: None }
    }
}

impl Evidence {
    /// Fades the tally if it is large. A small one is kept whole, as it may be all that a long input has.
    pub(super) fn fade(&mut self) {
        if self.lines.iter().sum::<f32>() > 2000.0 {
            self.lines.iter_mut().chain([&mut self.clear, &mut self.changes]).for_each(|count| *count *= FADE);
        }
    }

    pub(super) fn last(&self) -> Option<Encoding> {
        self.last
    }

    #[inline]
    pub(super) fn add_clear(&mut self, encoding: Encoding) {
        self.lines[encoding.index()] += 1.0;
        self.clear += 1.0;
        self.changes += f32::from(self.last.replace(encoding).is_some_and(|last| last != encoding));
    }

    /// Adds lines that several encodings may read, each shared out by what all the others say.
    pub(super) fn add_unclear(&mut self, detector: &Detector, lines: &[&[Score]]) {
        let weight = (UNCLEAR_LINES / lines.len() as f32).min(1.0);
        let likelihoods: Vec<Vec<(usize, f32)>> = lines.iter().map(|scores| likelihoods(scores)).collect();
        let mut shares: Vec<Vec<f32>> = likelihoods.iter().map(|line| vec![0.0; line.len()]).collect();
        for _ in 0..if lines.len() > 1 { 3 } else { 1 } {
            for (line, shares) in likelihoods.iter().zip(&mut shares) {
                for (&(index, likelihood), share) in line.iter().zip(shares.iter_mut()) {
                    self.lines[index] = (self.lines[index] - *share).max(0.0);
                    *share = likelihood * (self.lines[index] + detector.shares[index]);
                }
                let scale = weight / shares.iter().sum::<f32>();
                for (&(index, _), share) in line.iter().zip(shares) {
                    *share *= scale;
                    self.lines[index] += *share;
                }
            }
        }
    }

    /// What to expect of a line. The tally includes the line's own small share, which confirms what it leans to.
    pub(super) fn prior(&self, detector: &Detector) -> Prior {
        let total: f32 = self.lines.iter().sum();
        let (mut shares, mut bits) = ([0.0; Encoding::COUNT], [0.0; Encoding::COUNT]);
        for index in detector.candidates.into_iter().map(Encoding::index) {
            shares[index] = (self.lines[index] + detector.shares[index]) / (total + 1.0);
            // The model is wrong about odd text more often than its scores admit, so an encoding
            // that the input hardly uses needs more than its share suggests.
            let absence = ((total + 1.0) / (self.lines[index] + 1.0)).log2();
            bits[index] = -shares[index].log2() + 1.25 * (absence - 3.0).max(0.0);
        }
        let by_chance = self.clear * (1.0 - shares.iter().map(|share| share * share).sum::<f32>());
        let stickiness = (1.0 - (self.changes + 1.0) / (by_chance + 2.0)).clamp(0.0, 0.98);
        Prior { shares, bits, stickiness }
    }
}

/// How likely each encoding is beside the best, for those that have any chance.
fn likelihoods(scores: &[Score]) -> Vec<(usize, f32)> {
    let best = scores.iter().map(|score| score.bits).fold(f32::INFINITY, f32::min);
    let close = scores.iter().filter(|score| score.bits < best + 20.0);
    close.map(|score| (score.encoding.index(), (best - score.bits).exp2())).collect()
}

pub(super) struct Prior {
    shares: PerEncoding,
    bits: PerEncoding,
    /// How much more often than by chance a line has the encoding of its neighbour: 0 to 1.
    stickiness: f32,
}

impl Prior {
    /// The encoding of nearly all lines, with its share.
    pub fn dominant(&self) -> Option<(Encoding, f32)> {
        Encoding::all().zip(self.shares).find(|&(_, share)| share > 0.9)
    }

    /// Bits against `encoding`, between clear lines in the encodings `neighbours`.
    pub fn bits(&self, encoding: Encoding, neighbours: [Option<Encoding>; 2]) -> f32 {
        let share = self.shares[encoding.index()].max(0.05);
        let bits = neighbours.iter().flatten().fold(self.bits[encoding.index()], |bits, &neighbour| {
            let staying = if neighbour == encoding { self.stickiness / share } else { 0.0 };
            bits - (1.0 - self.stickiness + staying).log2()
        });
        bits.min(if encoding == Encoding::UTF_8 { MOST_AGAINST_UTF8 } else { MOST })
    }

    /// The likeliest of `scores`, and the chance that it is right.
    pub fn choose(&self, scores: &[Score], neighbours: [Option<Encoding>; 2]) -> (Score, f32) {
        let total = |score: &Score| {
            let least = if score.damaged { MOST - LEAD_WHEN_DAMAGED } else { f32::NEG_INFINITY };
            let against = self.bits(score.encoding, neighbours);
            score.bits + against.max(least.min(against + self.lead()))
        };
        let totals: Vec<f32> = scores.iter().map(total).collect();
        let best = (0..scores.len()).fold(0, |best, next| if totals[next] < totals[best] { next } else { best });
        let close = totals.iter().map(|total| totals[best] - total).filter(|&behind| behind > -12.0);
        (scores[best], 1.0 / close.map(f32::exp2).sum::<f32>())
    }

    /// Bits by which the input's encodings lead a common one that it lacks, beyond what damage leaves them.
    fn lead(&self) -> f32 {
        let absent = self.bits[Encoding::WINDOWS_1252.index()].max(self.bits[Encoding::GB18030.index()]);
        (absent.min(MOST) - LEAD_WHEN_DAMAGED).max(0.0)
    }
}
