//! Going through the lines of a block.

use super::evidence::Prior;
use super::glance::{Doubt, Glance};
use super::weigh::pick_by_run;
use super::{Detector, Evidence, Guess, Reading, Score};
use crate::runs::{ascii_len, len_before};
use crate::{Encoding, iso2022};
use std::ops::Range;
use wide::u8x16;

/// How many unclear lines of a block are weighed to see whether the rest need it, and how many serve as evidence.
const FIRST_SAMPLE: usize = 24;
const EVIDENCE_SAMPLE: usize = 512;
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
    unclear: Vec<Unclear>,
    /// The encoding of the last clear line, and how many in a row have had it.
    streak: (Encoding, usize),
}

struct Unclear {
    /// Its position in `guesses`.
    index: usize,
    doubt: Doubt,
    /// One byte outside any word is a letter or a sign in every page, so it is no evidence for other lines.
    is_lone_byte: bool,
    /// Empty until the line is weighed.
    scores: Vec<Score>,
}

fn without_line_end(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// The position of the first byte that is not ASCII, or that switches to Japanese in ISO-2022-JP.
#[inline]
fn first_foreign(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += len_before(&bytes[at..], |vector| vector | vector.simd_eq(u8x16::splat(iso2022::ESCAPE)));
        if *bytes.get(at)? != iso2022::ESCAPE || iso2022::starts_japanese(&bytes[at..]) {
            return Some(at);
        }
        at += 1;
    }
}

impl Detector {
    /// Takes a first look at each line of `block`. This needs no other block, so blocks can be surveyed in parallel.
    pub fn survey<'a>(&'a self, block: &'a [u8]) -> Survey<'a> {
        let mut survey =
            Survey { detector: self, block, guesses: Vec::new(), unclear: Vec::new(), streak: (UNDECIDED, 0) };
        let mut done = 0;
        while let Some(first) = first_foreign(&block[done..]).map(|first| done + first) {
            let start = memchr::memrchr(b'\n', &block[done..first]).map_or(done, |feed| done + feed + 1);
            done = memchr::memchr(b'\n', &block[first..]).map_or(block.len(), |feed| first + feed + 1);
            survey.add_line(start..done, first - start);
        }
        survey.weighed()
    }

    /// Like [`survey`](Self::survey), where each of `values` is taken as one line, whatever line feeds it holds.
    pub fn survey_values<'a>(&'a self, block: &'a [u8], values: impl Iterator<Item = Range<usize>>) -> Survey<'a> {
        let mut survey =
            Survey { detector: self, block, guesses: Vec::new(), unclear: Vec::new(), streak: (UNDECIDED, 0) };
        for value in values {
            if let Some(first) = first_foreign(&block[value.clone()]) {
                survey.add_line(value, first);
            }
        }
        survey.weighed()
    }
}

impl Unclear {
    fn weigh(&mut self, detector: &Detector, line: &[u8]) {
        if self.scores.is_empty() {
            self.scores = detector.weigh(line, &self.doubt);
        }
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
        let (reading, confidence) = match first_foreign(line).map(|first| self.glance_from(line, line.len(), first)) {
            None => (Reading::Whole(Encoding::ASCII), 1.0),
            Some(Glance::Clear(encoding)) => (Reading::Whole(encoding), 1.0),
            Some(Glance::Unclear(doubt)) => {
                let scores = self.weigh(line, &doubt);
                Unclear { index: 0, doubt, is_lone_byte: false, scores }.decide(self, line, &self.usual, [None; 2])
            }
        };
        Guess { line: 0..bytes.len(), reading, confidence }
    }

    #[inline]
    fn glance_from(&self, bytes: &[u8], len: usize, first_foreign: usize) -> Glance {
        let first =
            first_foreign + if bytes[first_foreign].is_ascii() { ascii_len(&bytes[first_foreign..len]) } else { 0 };
        if first == len { Glance::Clear(Encoding::ISO_2022_JP) } else { self.glance(bytes, len, first) }
    }
}

impl Survey<'_> {
    #[inline]
    fn add_line(&mut self, line: Range<usize>, first_foreign: usize) {
        let (len, (last, streak)) = (without_line_end(&self.block[line.clone()]).len(), self.streak);
        let encoding = match self.detector.glance_from(&self.block[line.start..], len, first_foreign) {
            Glance::Clear(encoding) => {
                self.streak = (encoding, if encoding == last { streak + 1 } else { 1 });
                encoding
            }
            Glance::Unclear(doubt) if doubt.leader == Some(last) && streak >= STREAK => last,
            Glance::Unclear(doubt) => {
                let (before, from) = self.block[line.clone()].split_at(first_foreign);
                let is_lone_byte =
                    from[1..].is_ascii() && !before.last().into_iter().chain(from.get(1)).any(u8::is_ascii_alphabetic);
                self.unclear.push(Unclear { index: self.guesses.len(), doubt, is_lone_byte, scores: Vec::new() });
                UNDECIDED
            }
        };
        self.guesses.push(Guess { line, reading: Reading::Whole(encoding), confidence: 1.0 });
    }

    /// Weighs the unclear lines. If a sample shows the block to be nearly all in one encoding, those that lean to it are spared.
    fn weighed(mut self) -> Self {
        if self.unclear.len() > 2 * FIRST_SAMPLE {
            self.weigh_every(self.unclear.len() / FIRST_SAMPLE);
            let mut evidence = Evidence::default();
            self.add_to(&mut evidence);
            if let Some(dominant) = evidence.dominant() {
                for line in self.unclear.extract_if(.., |line| line.doubt.favourites.contains(dominant)) {
                    let guess = &mut self.guesses[line.index];
                    (guess.reading, guess.confidence) = (Reading::Whole(dominant), SPARED_CONFIDENCE);
                }
            }
        }
        self.weigh_every(1);
        self
    }

    fn weigh_every(&mut self, step: usize) {
        for line in self.unclear.iter_mut().step_by(step) {
            line.weigh(self.detector, without_line_end(&self.block[self.guesses[line.index].line.clone()]));
        }
    }

    /// Returns a guess for each line that is not plain ASCII, in order.
    ///
    /// `evidence` comes from the block before. As soon as this block's lines are in it, `hand_on` gets it
    /// for the next block.
    pub fn decide(mut self, evidence: &mut Evidence, hand_on: impl FnOnce(&Evidence)) -> Vec<Guess> {
        let mut previous = evidence.last();
        self.add_to(evidence);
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

    fn add_to(&self, evidence: &mut Evidence) {
        if self.guesses.is_empty() {
            return;
        }
        evidence.fade();
        let settled =
            self.guesses.iter().map(|guess| guess.reading.encoding()).filter(|&encoding| encoding != UNDECIDED);
        settled.for_each(|encoding| evidence.add_clear(encoding));
        let witnesses = self.unclear.iter().filter(|line| !line.is_lone_byte);
        let weighed: Vec<&[Score]> =
            witnesses.clone().map(|line| &line.scores[..]).filter(|scores| !scores.is_empty()).collect();
        let mut sample: Vec<_> =
            weighed.iter().copied().step_by(weighed.len().div_ceil(EVIDENCE_SAMPLE).max(1)).collect();
        let weight = witnesses.count() as f32 / sample.len() as f32;
        // A line that comes again, such as a rule, is no new evidence; and where lines come again, few were missed.
        let (drawn, key) =
            (sample.len(), |scores: &&[Score]| [scores[0], scores[scores.len() - 1]].map(|score| score.bits.to_bits()));
        sample.sort_by_key(key);
        sample.dedup();
        let variety = sample.len() as f32 / drawn as f32;
        evidence.add_unclear(self.detector, &sample, 1.0 + (weight - 1.0) * variety * variety);
    }
}
