//! Going through the lines of a block.

use super::evidence::Prior;
use super::glance::{Doubt, Glance};
use super::lines::{first_foreign, for_each_foreign};
use super::parts::Rest;
use super::weigh::pick_by_run;
use super::{Detector, Evidence, Guess, Reading, Score, Set};
use crate::Encoding;
use crate::runs::ascii_len;
use hanpipe_vector::{Vector, with_best_vector};
use std::ops::Range;

/// How many unclear lines of a block are weighed to see whether the rest need it, and how many serve as evidence.
const FIRST_SAMPLE: usize = 24;
const EVIDENCE_SAMPLE: usize = 512;
/// The share of a block's lines that an encoding needs for each of [`Doubt::favourites`].
const DOMINANCE: [f32; 2] = [0.9, 0.997];
const SPARED_CONFIDENCE: f32 = 0.99;
/// After this many clear lines in a row, a line that their encoding reads best by far needs no weighing.
const STREAK: usize = 2;
/// A clear line is a neighbour across fewer unclear lines than this.
const NEIGHBOURHOOD: usize = 4;
/// The placeholder for an unclear line. No surveyed line is plain ASCII.
const UNDECIDED: Encoding = Encoding::ASCII;

/// A block whose lines have had a first look, and wait for the evidence of the blocks before.
pub struct Survey<'a> {
    detector: &'a Detector,
    block: &'a [u8],
    /// A guess for each line that is not plain ASCII. Those of unclear lines are placeholders.
    guesses: Vec<Guess>,
    /// The unclear lines, until they are spared or weighed.
    waiting: Vec<Waiting>,
    unclear: Vec<Unclear>,
    mended: Vec<u8>,
    /// The encoding of the last clear line, and how many in a row have had it.
    streak: (Encoding, usize),
}

/// What may spare an unclear line its weighing. The fields are those of [`Unclear`] and its doubt.
#[derive(Clone, Copy)]
struct Waiting {
    index: usize,
    favourites: [Set; 2],
    /// Only of a line that is longer than a name.
    leader: Option<Encoding>,
}

struct Unclear {
    /// Its position in `guesses`.
    index: usize,
    doubt: Doubt,
    /// One byte outside any word is a letter or a sign in every page, so it is no evidence for other lines.
    is_lone_byte: bool,
    scores: Vec<Score>,
}

#[inline(always)]
fn without_line_end(line: &[u8]) -> &[u8] {
    match line {
        [text @ .., b'\r', b'\n'] | [text @ .., b'\n' | b'\r'] | text => text,
    }
}

/// Pushes to a list that has grown over `done` bytes of `len`. Growing by doubling would have the allocator give its
/// memory back to the system after each block of short lines.
#[inline(always)]
fn push<T>(list: &mut Vec<T>, item: T, done: usize, len: usize) {
    if list.len() == list.capacity() && list.len() >= 256 {
        // The rest may be one very long line.
        let expected = list.len() as f64 * 1.1 * (len - done) as f64 / done as f64;
        list.reserve((expected as usize).min(1 << 17));
    }
    list.push(item);
}

impl Detector {
    /// Takes a first look at each line of `block`. This needs no other block, so blocks can be surveyed in parallel.
    pub fn survey<'a>(&'a self, block: &'a [u8]) -> Survey<'a> {
        let mut survey = Survey::new(self, block);
        with_best_vector!(vector => for_each_foreign(vector, block, #[inline(always)] |line, first| survey.add_line(vector, line, first)));
        survey.weighed()
    }

    /// Like [`survey`](Self::survey), where each of `values` is taken as one line, whatever line feeds it holds.
    pub fn survey_values<'a>(&'a self, block: &'a [u8], values: impl Iterator<Item = Range<usize>>) -> Survey<'a> {
        let mut survey = Survey::new(self, block);
        for value in values {
            if let Some(first) = first_foreign(&block[value.clone()]) {
                with_best_vector!(vector => survey.add_line(vector, value.clone(), first));
            }
        }
        survey.weighed()
    }
}

impl Unclear {
    fn weigh(detector: &Detector, line: &[u8], index: usize, doubt: Doubt) -> Self {
        let (before, from) = line.split_at(ascii_len(line));
        let is_lone_byte =
            from[1..].is_ascii() && !before.last().into_iter().chain(from.get(1)).any(u8::is_ascii_alphabetic);
        Self { index, doubt, is_lone_byte, scores: detector.weigh(line, &doubt) }
    }

    fn decide(
        &self,
        detector: &Detector,
        line: &[u8],
        prior: &Prior,
        neighbours: [Option<Encoding>; 2],
    ) -> (Reading, f32) {
        let (best, confidence) = prior.choose(&self.scores, neighbours);
        let all_runs_are_utf8 = best.encoding == Encoding::UTF_8 && !best.damaged;
        if !self.doubt.may_mix || all_runs_are_utf8 {
            return (Reading::Whole(best.encoding), confidence);
        }
        let against =
            |encoding| if encoding == Encoding::UTF_8 { 0.0 } else { prior.bits(encoding, [None; 2]).min(16.0) / 2.0 };
        let is_rival = |other: &Encoding| *other == Encoding::UTF_8 || self.doubt.run_winners.contains(*other);
        let others: Vec<_> =
            self.doubt.shortlist.into_iter().filter(is_rival).map(|other| (other, against(other))).collect();
        (pick_by_run(detector, line, best.encoding, &others), confidence)
    }
}

impl Detector {
    /// Picks the encoding of one line or value, with no other evidence.
    pub fn detect(&self, bytes: &[u8]) -> Guess {
        let line = without_line_end(bytes);
        let (reading, confidence) = match first_foreign(line).map(|_| self.glance(Rest::of(line))) {
            None => (Reading::Whole(Encoding::ASCII), 1.0),
            Some(Glance::Clear(encoding)) => (Reading::Whole(encoding), 1.0),
            Some(Glance::Unclear(doubt)) => Unclear::weigh(
                self,
                line,
                0,
                Doubt { shortlist: doubt.contenders, ..doubt },
            )
            .decide(self, line, &self.usual, [None; 2]),
        };
        Guess { line: 0..bytes.len(), reading, confidence }
    }
}

impl<'a> Survey<'a> {
    fn new(detector: &'a Detector, block: &'a [u8]) -> Self {
        let (guesses, waiting, unclear, mended) = Default::default();
        Self { detector, block, guesses, waiting, unclear, mended, streak: (UNDECIDED, 0) }
    }

    #[inline(always)]
    fn add_line(&mut self, vector: impl Vector, line: Range<usize>, first_foreign: usize) {
        let (bytes, done, (last, streak)) = (&self.block[line.start..], line.end, self.streak);
        let text = without_line_end(&bytes[..line.len()]);
        let escapes = if bytes[first_foreign].is_ascii() { ascii_len(&text[first_foreign..]) } else { 0 };
        let mut is_cut = |cost| self.detector.is_cut_from(last, text, cost, &mut self.mended);
        let encoding =
            match self.detector.glance_with(vector, Rest { bytes, len: text.len(), at: first_foreign + escapes }) {
                Glance::Clear(encoding) => {
                    self.streak = (encoding, if encoding == last { streak + 1 } else { 1 });
                    encoding
                }
                Glance::Unclear(doubt) if doubt.leader == Some(last) && streak >= STREAK => last,
                Glance::Unclear(doubt) if doubt.cost_if_cut.is_some_and(&mut is_cut) => last,
                Glance::Unclear(Doubt { favourites, leader, cost_if_cut, .. }) => {
                    let leader = leader.filter(|_| cost_if_cut.is_some());
                    push(
                        &mut self.waiting,
                        Waiting { index: self.guesses.len(), favourites, leader },
                        done,
                        self.block.len(),
                    );
                    UNDECIDED
                }
            };
        push(
            &mut self.guesses,
            Guess { line, reading: Reading::Whole(encoding), confidence: 1.0 },
            done,
            self.block.len(),
        );
    }

    /// Weighs the unclear lines. If a sample shows the block to be nearly all in one encoding, those that lean to it are spared.
    fn weighed(mut self) -> Self {
        self.spare_before_streaks();
        let mut sampled = Vec::new();
        for (level, share) in DOMINANCE.into_iter().enumerate() {
            if self.waiting.len() <= 2 * FIRST_SAMPLE {
                break;
            }
            let sample: Vec<_> = self
                .waiting
                .iter()
                .step_by(self.waiting.len() / FIRST_SAMPLE)
                .map(|line| self.weigh(line.index))
                .collect();
            let mut evidence = Evidence::default();
            self.add_to(&mut evidence, &sample, self.waiting.len() as f32 / sample.len() as f32);
            sampled.extend(sample);
            let Some(dominant) = evidence.dominant(share) else { break };
            self.waiting.retain(|&Waiting { index, favourites, .. }| {
                let guess = &mut self.guesses[index];
                if favourites[level].contains(dominant) {
                    (guess.reading, guess.confidence) = (Reading::Whole(dominant), SPARED_CONFIDENCE);
                }
                !favourites[level].contains(dominant)
            });
        }
        let weighed = |line: &Waiting| match sampled.iter().position(|known| known.index == line.index) {
            Some(place) => sampled.swap_remove(place),
            None => self.weigh(line.index),
        };
        self.unclear = self.waiting.iter().map(weighed).collect();
        self
    }

    /// A streak vouches for the lines just before it, as it does for those after.
    fn spare_before_streaks(&mut self) {
        for line in self.waiting.iter().rev() {
            if let Some(leader) = line.leader.map(Reading::Whole)
                && let Some([guess, after @ ..]) = self.guesses.get_mut(line.index..=line.index + STREAK)
                && after.iter().all(|next| next.reading == leader)
            {
                guess.reading = leader;
            }
        }
        self.waiting.retain(|line| self.guesses[line.index].reading.encoding() == UNDECIDED);
    }

    /// Most unclear lines are spared, so their doubts are not kept, but found again.
    fn weigh(&self, index: usize) -> Unclear {
        let line = without_line_end(&self.block[self.guesses[index].line.clone()]);
        let doubt = match self.detector.glance(Rest::of(line)) {
            Glance::Clear(encoding) => Doubt { shortlist: Set::of(encoding), ..Doubt::default() },
            Glance::Unclear(doubt) => doubt,
        };
        Unclear::weigh(self.detector, line, index, doubt)
    }

    /// Returns a guess for each line that is not plain ASCII, in order.
    ///
    /// `evidence` comes from the block before. As soon as this block's lines are in it, `hand_on` gets it
    /// for the next block.
    pub fn decide(mut self, evidence: &mut Evidence, hand_on: impl FnOnce(&Evidence)) -> Vec<Guess> {
        let mut previous = evidence.last();
        self.add_to(evidence, &self.unclear, 1.0);
        hand_on(evidence);
        if self.unclear.is_empty() {
            return self.guesses;
        }
        let prior = evidence.prior(self.detector.candidates, &self.detector.shares);
        // Unclear lines come in stretches, between the same two clear ones.
        for stretch in self.unclear.chunk_by(|a, b| a.index + 1 == b.index) {
            let encoding_at = |index: usize| self.guesses.get(index).map(|guess| guess.reading.encoding());
            let (first, last) = (stretch[0].index, stretch[stretch.len() - 1].index);
            previous = encoding_at(first.wrapping_sub(1)).or(previous);
            let neighbours = [previous, encoding_at(last + 1)];
            for line in stretch {
                let guess = &mut self.guesses[line.index];
                let distances = [line.index - first, last - line.index];
                let neighbours = [0, 1].map(|side| neighbours[side].filter(|_| distances[side] < NEIGHBOURHOOD));
                (guess.reading, guess.confidence) =
                    line.decide(self.detector, without_line_end(&self.block[guess.line.clone()]), &prior, neighbours);
            }
        }
        self.guesses
    }

    /// Each of `unclear` stands for `weight` lines.
    fn add_to(&self, evidence: &mut Evidence, unclear: &[Unclear], weight: f32) {
        if self.guesses.is_empty() {
            return;
        }
        evidence.fade();
        for same in self.guesses.chunk_by(|a, b| a.reading.encoding() == b.reading.encoding()) {
            if same[0].reading.encoding() != UNDECIDED {
                evidence.add_clear(same[0].reading.encoding(), same.len() as f32);
            }
        }
        let weighed: Vec<&[Score]> =
            unclear.iter().filter(|line| !line.is_lone_byte).map(|line| &line.scores[..]).collect();
        let mut sample: Vec<_> =
            weighed.iter().copied().step_by(weighed.len().div_ceil(EVIDENCE_SAMPLE).max(1)).collect();
        let weight = weight * weighed.len() as f32 / sample.len() as f32;
        // A line that comes again, such as a rule, is no new evidence; and where lines come again, few were missed.
        let (drawn, key) =
            (sample.len(), |scores: &&[Score]| [scores[0], scores[scores.len() - 1]].map(|score| score.bits.to_bits()));
        sample.sort_by_key(key);
        sample.dedup();
        let variety = sample.len() as f32 / drawn as f32;
        evidence.add_unclear(self.detector, &sample, 1.0 + (weight - 1.0) * variety * variety);
    }
}
