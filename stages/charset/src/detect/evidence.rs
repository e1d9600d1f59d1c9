//! What the other lines of an input say about an unclear one.

use super::pages::Pages;
use super::{Detector, Score, Set};
use crate::{Encoding, Family};

/// How much of the tally a block hands on to the next.
const FADE: f32 = 0.5;
/// The most bits that other lines can hold against an encoding, and against UTF-8, which turns up anywhere.
const MOST: f32 = 30.0;
const MOST_AGAINST_UTF8: f32 = 11.0;
/// Bytes that do not decode are a reason to look beyond the usual encoding: it keeps only this much of its lead.
const LEAD_WHEN_DAMAGED: f32 = 14.0;
/// Where an input has double-byte lines, bits against UTF-8 that looks like such a line read by chance.
const BARE_UTF8: f32 = 9.0;
/// How often the unclear lines of a block are shared out again.
const ROUNDS: usize = 4;

/// A number for each encoding.
pub(super) type PerEncoding = [f32; Encoding::COUNT];

/// A fading tally of the encodings of an input's lines, handed from each block to the next.
#[derive(Clone, Debug)]
pub struct Evidence {
    lines: PerEncoding,
    /// Of those, the clear lines; and how many differed from the clear line before.
    clear: PerEncoding,
    changes: f32,
    last: Option<Encoding>,
    pages: Pages,
}

impl Default for Evidence {
    fn default() -> Self {
        Self {
            lines: [0.0; Encoding::COUNT],
            clear: [0.0; Encoding::COUNT],
            changes: 0.0,
            last: None,
            pages: Pages([0.0; Encoding::COUNT]),
        }
    }
}

impl Evidence {
    /// Fades the tally if it is large. A small one is kept whole, as it may be all that a long input has.
    pub(super) fn fade(&mut self) {
        if self.total() > 2000.0 {
            self.lines
                .iter_mut()
                .chain(&mut self.clear)
                .chain(&mut self.pages.0)
                .chain([&mut self.changes])
                .for_each(|count| *count *= FADE);
        }
    }

    pub(super) fn last(&self) -> Option<Encoding> {
        self.last
    }

    #[inline]
    pub(super) fn add_clear(&mut self, encoding: Encoding, lines: f32) {
        self.lines[encoding.index()] += lines;
        self.clear[encoding.index()] += lines;
        self.pages.add_unweighed(encoding, lines);
        self.changes += f32::from(self.last.replace(encoding).is_some_and(|last| last != encoding));
    }

    /// Adds lines that several encodings may read, each shared out by what all the others say. Each counts for `weight` lines.
    pub(super) fn add_unclear(&mut self, detector: &Detector, lines: &[&[Score]], weight: f32) {
        let total = self.total() + weight * (lines.len() as f32 - 1.0);
        lines.iter().for_each(|scores| self.pages.add(scores, weight));
        let handicaps = self.pages.handicaps();
        let bits = |score: &Score| score.bits + handicaps[score.encoding.index()];
        let mut claims = Vec::with_capacity(4 * lines.len());
        for (line, scores) in lines.iter().enumerate() {
            let best = scores.iter().map(bits).fold(f32::INFINITY, f32::min);
            let close = scores.iter().filter(|score| bits(score) < best + MOST);
            claims.extend(close.map(|score| Claim {
                line,
                encoding: score.encoding.index(),
                likelihood: (best - bits(score)).exp2(),
                share: 0.0,
            }));
        }
        for round in 0..ROUNDS {
            for line in claims.chunk_by_mut(|a, b| a.line == b.line) {
                let mut sum = 0.0;
                for Claim { encoding, likelihood, share, .. } in line.iter_mut() {
                    let others = (self.lines[*encoding] - *share).max(0.0);
                    // At first each line speaks for itself, or no encoding could get a start.
                    let expected = if round == 0 {
                        detector.shares[*encoding]
                    } else {
                        expected(others, detector.shares[*encoding], total)
                    };
                    (self.lines[*encoding], *share) = (others, *likelihood * expected);
                    sum += *share;
                }
                for claim in line {
                    claim.share *= weight / sum;
                    self.lines[claim.encoding] += claim.share;
                }
            }
        }
    }

    fn total(&self) -> f32 {
        self.lines.iter().sum()
    }

    /// The encoding that has more than `share` of all lines, if there are enough to tell.
    pub(super) fn dominant(&self, share: f32) -> Option<Encoding> {
        let most = share * (self.total() + 1.0);
        Encoding::all().find(|encoding| self.lines[encoding.index()] > most)
    }

    /// What to expect of a line.
    pub(super) fn prior(&self, candidates: Set, usual_shares: &PerEncoding) -> Prior {
        // An unclear line is in the tally itself, and must not vouch for its own leaning.
        let others: PerEncoding = std::array::from_fn(|index| {
            let unclear = (self.lines[index] - self.clear[index]).max(0.0);
            self.clear[index] + unclear * unclear / (unclear + 1.0)
        });
        let total: f32 = others.iter().sum();
        let (mut shares, mut bits) = ([0.0; Encoding::COUNT], self.pages.handicaps());
        for index in candidates.into_iter().map(Encoding::index) {
            shares[index] = (others[index] + usual_shares[index]) / (total + 1.0);
            bits[index] -= (expected(others[index], usual_shares[index], total) / (total + 1.0)).log2();
        }
        let has_pairs = |encoding: &Encoding| !matches!(encoding.family(), Family::Utf8 | Family::SingleByte);
        let double_byte: f32 = candidates.into_iter().filter(has_pairs).map(|encoding| others[encoding.index()]).sum();
        let by_chance = self.clear.iter().sum::<f32>() * (1.0 - shares.iter().map(|share| share * share).sum::<f32>());
        let stickiness = (1.0 - (self.changes + 1.0) / (by_chance + 2.0)).clamp(0.0, 0.98);
        let absent = 2.0 * (total + 1.0).log2() + 2.0;
        let excess_lead = (absent.min(MOST) - LEAD_WHEN_DAMAGED).max(0.0);
        Prior {
            shares,
            bits,
            stickiness,
            against_bare_utf8: BARE_UTF8 * double_byte / (double_byte + 4.0),
            excess_lead,
        }
    }
}

/// The part of a line that an encoding may have.
struct Claim {
    line: usize,
    encoding: usize,
    /// Beside the line's best encoding.
    likelihood: f32,
    share: f32,
}

/// In proportion, how much to expect an encoding that has `lines` of `total`, and `usual_share` of inputs.
///
/// The model is wrong about odd text more often than its scores admit, so an encoding that the input hardly
/// uses is expected less than its share suggests.
#[inline]
fn expected(lines: f32, usual_share: f32, total: f32) -> f32 {
    (lines + usual_share) * ((8.0 * lines + 1.0) / (total + 1.0)).min(1.0)
}

#[derive(Clone, Debug)]
pub(super) struct Prior {
    shares: PerEncoding,
    bits: PerEncoding,
    /// How much more often than by chance a line has the encoding of its neighbour: 0 to 1.
    stickiness: f32,
    against_bare_utf8: f32,
    /// Bits by which the input's encodings lead a common one that it lacks, beyond what damage leaves them.
    excess_lead: f32,
}

impl Prior {
    /// Bits against `encoding`, between clear lines in the encodings `neighbours`.
    pub fn bits(&self, encoding: Encoding, neighbours: [Option<Encoding>; 2]) -> f32 {
        let staying = |neighbour| {
            if neighbour == encoding { self.stickiness / self.shares[encoding.index()].max(0.05) } else { 0.0 }
        };
        let odds: f32 =
            neighbours.into_iter().flatten().map(|neighbour| 1.0 - self.stickiness + staying(neighbour)).product();
        (self.bits[encoding.index()] - odds.log2()).min(MOST)
    }

    fn bits_against(&self, score: &Score, neighbours: [Option<Encoding>; 2]) -> f32 {
        let bits = self.bits(score.encoding, neighbours);
        match score {
            Score { damaged: true, .. } => bits.max((bits + self.excess_lead).min(MOST - LEAD_WHEN_DAMAGED)),
            Score { is_bare_utf8: true, .. } => bits.min(MOST_AGAINST_UTF8 + 4.0) + self.against_bare_utf8,
            Score { encoding: Encoding::UTF_8, .. } => bits.min(MOST_AGAINST_UTF8),
            _ => bits,
        }
    }

    /// The likeliest of `scores`, and the chance that it is right.
    pub fn choose(&self, scores: &[Score], neighbours: [Option<Encoding>; 2]) -> (Score, f32) {
        let mut totals = [0.0; Encoding::COUNT];
        totals
            .iter_mut()
            .zip(scores)
            .for_each(|(total, score)| *total = score.bits + self.bits_against(score, neighbours));
        let best = (0..scores.len()).fold(0, |best, next| if totals[next] < totals[best] { next } else { best });
        let close = totals[..scores.len()].iter().map(|total| totals[best] - total).filter(|&behind| behind > -12.0);
        (scores[best], 1.0 / close.map(f32::exp2).sum::<f32>())
    }
}
