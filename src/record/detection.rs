//! Every call to the detector, and the walk over its guesses.

use crate::format::line_end;
use crate::plan::Plan;
use crate::report::Tally;
use hanpipe_charset::{Encoding, Evidence, Family, Guess, Reading, utf16_32};
use hanpipe_vector::count_lines;
use std::ops::Range;

/// The reading of a line that detection found to be plain ASCII, which every candidate reads alike.
pub const ASCII_READING: Reading = Reading::Whole(Encoding::UTF_8);

/// The encoding of an input or value with this `start`, unless that is to be detected line by line.
pub fn known_encoding(plan: &Plan, start: &[u8]) -> Option<Encoding> {
    match plan.decode.from {
        Some(from) => Some(utf16_32::with_byte_order(from.superset(), start)),
        None => utf16_32::recognise(start),
    }
}

/// Guesses at the lines of a block that are not ASCII. Blocks take turns for as short a time as can be: `earlier` is
/// asked for the evidence of those before only when it is needed, and `pass_on` gets this one's as soon as it is known.
pub fn detect_lines(
    plan: &Plan,
    bytes: &[u8],
    earlier: impl FnOnce() -> Evidence,
    pass_on: impl FnOnce(&Evidence),
) -> Vec<Guess> {
    let scored = plan.detector.score_lines(bytes);
    scored.decide(&mut earlier(), pass_on)
}

/// Guesses at those of `values` in `bytes` that are not ASCII, and adds them to `evidence`.
pub fn detect_values(
    plan: &Plan,
    bytes: &[u8],
    values: impl Iterator<Item = Range<usize>> + Clone,
    evidence: &mut Evidence,
) -> Vec<Guess> {
    plan.detector.score_values(bytes, values).decide(evidence, |_| ())
}

/// The text of an input's first bytes, with no BOMs, for a format to look at.
pub fn decode_sample(plan: &Plan, source: Option<Encoding>, sample: &[u8]) -> String {
    let guesses = match source {
        Some(_) => Vec::new(),
        None => detect_lines(plan, sample, Evidence::default, |_| ()),
    };
    decode_lines(source, &guesses, sample).replace('\u{feff}', "")
}

/// The text of a block, with U+FFFD for what does not decode.
pub fn decode_lines(source: Option<Encoding>, guesses: &[Guess], block: &[u8]) -> String {
    let mut readings = Readings::new(source, guesses);
    let mut text = String::with_capacity(block.len());
    let mut mark = |_: &[u8], out: &mut String| out.push(char::REPLACEMENT_CHARACTER);
    let mut at = 0;
    while at < block.len() {
        let (encoding, other) = readings.run_from(at);
        let same_end = other.unwrap_or(block.len()).min(block.len());
        // UTF-8 has nothing to realign, so many lines can be decoded at once.
        if encoding.family() == Family::Utf8 && same_end > at {
            Reading::Whole(encoding).decode(&block[at..same_end], &mut text, &mut mark);
            at = same_end;
        }
        while at < block.len() && at <= same_end {
            let end = line_end(block, at, false).unwrap_or(block.len());
            readings.of_line(at).decode(&block[at..end], &mut text, &mut mark);
            at = end;
        }
    }
    text
}

/// Tells how each line of a block is read. The positions that it is asked about must never go back.
#[derive(Clone)]
pub struct Readings<'a> {
    /// The encoding of every line, unless it is detected.
    source: Option<Encoding>,
    unguessed: Reading,
    /// Those not yet passed.
    guesses: &'a [Guess],
}

impl<'a> Readings<'a> {
    pub fn new(source: Option<Encoding>, guesses: &'a [Guess]) -> Self {
        Self { source, unguessed: source.map_or(ASCII_READING, Reading::Whole), guesses }
    }

    #[inline]
    fn pass_guesses_before(&mut self, at: usize) {
        while let [passed, rest @ ..] = self.guesses
            && passed.line.start < at
        {
            self.guesses = rest;
        }
    }

    /// The reading of the line that starts at `start`.
    #[inline]
    pub fn of_line(&mut self, start: usize) -> &Reading {
        self.pass_guesses_before(start);
        match self.guesses.first() {
            Some(guess) if guess.line.start == start => &guess.reading,
            _ => &self.unguessed,
        }
    }

    /// The encoding of the lines from `start` on, and where the first that it cannot read starts, if there is one.
    pub fn run_from(&mut self, start: usize) -> (Encoding, Option<usize>) {
        self.pass_guesses_before(start);
        let encoding = self.guesses.first().map_or(&self.unguessed, |guess| &guess.reading).encoding();
        let other =
            self.guesses.iter().find(|guess| !matches!(guess.reading, Reading::Whole(whole) if whole == encoding));
        (encoding, other.map(|guess| guess.line.start))
    }

    /// Counts the lines of `bytes`, which start the block: in all, and by encoding.
    pub fn count_lines(self, bytes: &[u8], tally: &mut Tally) {
        let guesses = &self.guesses[..self.guesses.partition_point(|guess| guess.line.start < bytes.len())];
        let mut lines = LineCounter::default();
        for run in guesses.chunk_by(|a, b| a.reading.encoding() == b.reading.encoding()) {
            tally.add_lines(run[0].reading.encoding(), run.len() as u64, || lines.line_of(bytes, run[0].line.start));
        }
        let ends_line = bytes.last().is_none_or(|&last| last == b'\n');
        tally.lines = lines.line_of(bytes, bytes.len()) - u64::from(ends_line);
        let first_unguessed = || {
            let starts = [0].into_iter().chain(guesses.iter().map(|guess| guess.line.end));
            1 + starts.zip(guesses).take_while(|(start, guess)| *start == guess.line.start).count() as u64
        };
        tally.add_lines(self.source.unwrap_or(Encoding::ASCII), tally.lines - guesses.len() as u64, first_unguessed);
    }
}

/// Gives the line numbers of positions that never go back, counting each line feed once.
#[derive(Default)]
pub struct LineCounter {
    at: usize,
    feeds: u64,
}

impl LineCounter {
    pub fn line_of(&mut self, bytes: &[u8], position: usize) -> u64 {
        self.feeds += count_lines(&bytes[self.at..position]) as u64;
        self.at = position;
        self.feeds + 1
    }
}
