//! Scoring a line with the whole language model, in one encoding or run by run.

use super::glance::{Doubt, Fit};
use super::utf8::is_surely_utf8;
use super::{Detector, PREFERENCE, Reading};
use crate::budget::Budget;
use crate::realign::likeliest_strays;
use crate::runs::runs;
use crate::{Encoding, Family, Scorer};
use std::collections::VecDeque;
use std::ops::Range;

/// An encoding this many bits behind the best cannot win, whatever the other lines say.
const HOPELESS: f32 = 38.0;
/// Of a long line, only this many runs are weighed at once, and this many bytes of each.
const MAX_RUNS: usize = 256;
const MAX_RUN_LEN: usize = 1024;
/// Bits for a change of encoding between two runs.
const TO_OR_FROM_UTF8: f32 = 9.0;
const BETWEEN_OTHERS: f32 = 26.0;
/// So many passable runs cannot pay for a change and a change back.
const FEW_RUNS: usize = 3;
/// Extra bits for taking a run of one or two two-byte characters as UTF-8, in a line that is not.
const SHORT_UTF8: f32 = 5.0;

/// How well an encoding reads a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The encoding.
    pub encoding: Encoding,
    /// The cost of the text that results: each bit less makes it twice as likely.
    pub bits: f32,
    /// Whether some bytes do not decode.
    pub damaged: bool,
    pub(super) is_bare_utf8: bool,
}

impl Detector {
    /// Scores each encoding on the shortlist that is not hopeless. In a line that may mix, each may leave runs to UTF-8.
    pub(super) fn weigh(&self, line: &[u8], doubt: &Doubt) -> Vec<Score> {
        let Doubt { shortlist, likeliest, may_mix, .. } = *doubt;
        let runs: Vec<_> = runs(line).take(MAX_RUNS).collect();
        let utf8 = (may_mix && shortlist.contains(Encoding::UTF_8))
            .then(|| Row::new(Encoding::UTF_8, line, &runs, |_| Some(Budget::ENDLESS)));
        let (mut scores, mut leader) = (Vec::with_capacity(8), None::<Row>);
        let (mut least, len) = (f32::INFINITY, runs.iter().map(weighed_len).sum());
        // The likeliest go first, so that the others can be given up early.
        for encoding in
            (shortlist & likeliest).into_iter().chain(shortlist.into_iter().filter(|&other| !likeliest.contains(other)))
        {
            let favour = if self.prefer == Some(encoding) { PREFERENCE } else { 0.0 };
            let budget = Budget::beside(least + favour, len, HOPELESS);
            let score = match &utf8 {
                Some(utf8) if encoding == Encoding::UTF_8 => Some(utf8.alone()),
                Some(utf8) => {
                    let budget = |run: usize| {
                        let rival = leader.as_ref().map_or(f32::INFINITY, |row| row.runs[run].0);
                        Some(Budget::beside(rival, weighed_len(&runs[run]), HOPELESS + 2.0 * BETWEEN_OTHERS))
                    };
                    let row = Row::new(encoding, line, &runs, budget);
                    let score = row.beside(utf8);
                    leader = if score.bits < least || leader.is_none() { Some(row) } else { leader };
                    Some(score)
                }
                None => weigh_whole(encoding, line, &runs, budget),
            };
            if let Some(mut score) = score {
                score.bits -= favour;
                least = least.min(score.bits);
                scores.push(score);
            }
        }
        scores.retain(|score| score.bits <= least + HOPELESS);
        // Of equal scores the first wins, and that must be the commonest encoding.
        scores.sort_unstable_by_key(|score| score.encoding);
        scores
    }
}

fn weigh_whole(encoding: Encoding, line: &[u8], runs: &[Range<usize>], mut budget: Budget) -> Option<Score> {
    let (mut scorer, mut damaged, mut end) = (encoding.scorer(), false, 0);
    for run in runs {
        if run.start != end {
            scorer.skip_to(line[run.start - 1].into());
        }
        damaged |= read_run(encoding, line, run, &mut scorer, budget)?;
        (end, budget) = (run.end, budget.after(weighed_len(run)));
    }
    Some(Score {
        encoding,
        bits: scorer.cost(),
        damaged,
        is_bare_utf8: encoding == Encoding::UTF_8 && !damaged && runs.iter().all(|run| is_bare(line, run)),
    })
}

fn weighed_len(run: &Range<usize>) -> usize {
    run.len().min(MAX_RUN_LEN)
}

/// Pays for a run, and says whether it is damaged; or gives up once it is over its budget.
fn read_run(encoding: Encoding, line: &[u8], run: &Range<usize>, scorer: &mut Scorer, budget: Budget) -> Option<bool> {
    let bytes = &line[run.clone()];
    let (len, mut at, mut damaged) = (weighed_len(run), 0, false);
    // This comes first, since the text after a half character may decode for long, and spend the budget.
    if !matches!(encoding.family(), Family::Utf8 | Family::SingleByte) && !decodes(encoding, bytes, len) {
        likeliest_strays(encoding, &bytes[..len], 0..len, scorer, budget)?;
        (at, damaged) = (len, true);
    }
    while at < len {
        if let Some(code) = encoding.decode_one(&bytes[at..]) {
            scorer.push(code.ch);
            at += code.len;
        } else {
            let len = encoding.invalid_len(&bytes[at..]);
            scorer.add(damage_bits(encoding, &bytes[..at], &bytes[at..at + len], &bytes[at + len..]));
            (at, damaged) = (at + len, true);
        }
        if at % 4 < 2 && scorer.cost() > budget.at(at) {
            return None;
        }
    }
    if run.end == line.len() {
        scorer.push('\n');
    }
    (scorer.cost() <= budget.at(len)).then_some(damaged)
}

/// Whether all codes that start in the first `len` of `bytes` are valid.
pub(super) fn decodes(encoding: Encoding, bytes: &[u8], len: usize) -> bool {
    let mut at = 0;
    while at < len
        && let Some(code) = encoding.decode_one(&bytes[at..])
    {
        at += code.len;
    }
    at >= len
}

/// Bits for bytes that do not decode, in an encoding that needs no realigning.
fn damage_bits(encoding: Encoding, before: &[u8], invalid: &[u8], after: &[u8]) -> f32 {
    if encoding != Encoding::UTF_8 {
        return 30.0;
    }
    // Text is cut inside a character like the one beside it.
    let follows_its_like = matches!(
        (invalid[0], before),
        (0xC2..=0xDF, [.., 0xC2..=0xDF, 0x80..=0xBF])
            | (0xE0..=0xF4, [.., 0xE0..=0xEF, _, 0x80..=0xBF] | [.., 0xF0, _, _, 0x80..=0xBF])
    );
    let starts_whole_text = matches!(
        after,
        [0xE0..=0xEF, 0x80..=0xBF, 0x80..=0xBF, ..] | [0x80..=0xBF, 0xE0..=0xEF, 0x80..=0xBF, 0x80..=0xBF, ..]
    );
    match invalid {
        _ if follows_its_like && (invalid.len() > 1 || after.first().is_none_or(u8::is_ascii)) => 13.0,
        [0x80..=0xBF] | [_, _, ..] if starts_whole_text => 14.0,
        [_, _, ..] if after.first().is_none_or(u8::is_ascii) && before.last().is_none_or(u8::is_ascii) => 19.0,
        _ => 27.0,
    }
}

/// Whether a run of valid UTF-8 is only two-byte characters that no ASCII letter touches, as short GBK often is by chance.
pub(super) fn is_bare(line: &[u8], run: &Range<usize>) -> bool {
    let around = &line[run.start.saturating_sub(1)..run.end];
    let touches = |pair: &[u8]| pair[0].is_ascii() != pair[1].is_ascii() && pair.iter().any(u8::is_ascii_alphabetic);
    around.iter().all(|&byte| byte < 0xE0) && !around.windows(2).any(touches)
}

/// The score of each run of a line in one encoding, each on its own.
struct Row {
    encoding: Encoding,
    runs: Vec<(f32, bool)>,
}

impl Row {
    /// `budget` gives each run's, or `None` for one that is not worth a look.
    fn new(encoding: Encoding, line: &[u8], runs: &[Range<usize>], budget: impl Fn(usize) -> Option<Budget>) -> Self {
        let score = |(number, run): (usize, &Range<usize>)| {
            let (bytes, lost) = (&line[run.clone()], (10.0 * HOPELESS + 30.0 * weighed_len(run) as f32, false));
            if is_surely_utf8(bytes, false) {
                return if encoding == Encoding::UTF_8 { (0.0, false) } else { lost };
            }
            let Some(budget) = budget(number) else { return lost };
            let mut scorer = encoding.scorer();
            scorer.skip_to(line[..run.start].last().map_or('\n', |&byte| byte.into()));
            if encoding == Encoding::UTF_8 && bytes.len() <= 6 && bytes[0] < 0xE0 {
                scorer.add(SHORT_UTF8);
            }
            read_run(encoding, line, run, &mut scorer, budget).map_or(lost, |damaged| (scorer.cost(), damaged))
        };
        Self { encoding, runs: runs.iter().enumerate().map(score).collect() }
    }

    fn alone(&self) -> Score {
        let (bits, damaged) = (self.runs.iter().map(|run| run.0).sum(), self.runs.iter().any(|run| run.1));
        Score { encoding: self.encoding, bits, damaged, is_bare_utf8: false }
    }

    /// The score where runs may be UTF-8 instead, though not all of them.
    fn beside(&self, utf8: &Self) -> Score {
        let rows = [self, utf8];
        let (bits, path) = cheapest_path(&rows);
        let damaged = path.iter().enumerate().any(|(run, &row)| rows[row].runs[run].1);
        if path.contains(&0) {
            Score { encoding: self.encoding, bits, damaged, is_bare_utf8: false }
        } else {
            self.alone()
        }
    }
}

/// The cheapest choice of a row for each run.
fn cheapest_path(rows: &[&Row]) -> (f32, Vec<usize>) {
    let switch = |from: usize, to: usize| match [rows[from].encoding, rows[to].encoding] {
        _ if from == to => 0.0,
        [Encoding::UTF_8, _] | [_, Encoding::UTF_8] => TO_OR_FROM_UTF8,
        _ => BETWEEN_OTHERS,
    };
    let cheapest = |cost_via: &dyn Fn(usize) -> f32| {
        (0..rows.len())
            .map(|row| (cost_via(row), row))
            .fold((f32::INFINITY, 0), |best, next| if next.0 < best.0 { next } else { best })
    };
    let run_count = rows[0].runs.len();
    let mut costs = vec![0.0; rows.len()];
    let (mut next, mut came_from) = (costs.clone(), Vec::with_capacity(run_count * rows.len()));
    for run in 0..run_count {
        for (to, row) in rows.iter().enumerate() {
            let (cost, from) = cheapest(&|from| costs[from] + switch(from, to));
            next[to] = cost + row.runs[run].0;
            came_from.push(from);
        }
        std::mem::swap(&mut costs, &mut next);
    }
    let (cost, mut row) = cheapest(&|row| costs[row]);
    let mut path = vec![0; run_count];
    for run in (0..run_count).rev() {
        path[run] = row;
        row = came_from[run * rows.len() + row];
    }
    (cost, path)
}

/// The runs of `line`, each with whether it is plainly in `main`. One that is stands for those like it that follow, and for
/// any few between them that `main` reads too well to pay for a change of encoding.
fn runs_in_question(detector: &Detector, line: &[u8], main: Encoding) -> impl Iterator<Item = (bool, Range<usize>)> {
    let (mut all, mut held) = (runs(line).map(move |run| (detector.fit(main, line, &run), run)), VecDeque::new());
    let mut was_plain = false;
    std::iter::from_fn(move || {
        while was_plain && let Some((fit, run)) = all.next() {
            was_plain = fit == Fit::Plain || (fit == Fit::Passable && held.len() < FEW_RUNS);
            if fit == Fit::Plain { held.clear() } else { held.push_back((fit, run)) }
        }
        let (fit, run) = held.pop_front().or_else(|| all.next())?;
        was_plain = fit == Fit::Plain;
        Some((was_plain, run))
    })
}

/// Picks for each run between `main` and the `others`, each with the bits that it adds to a run.
pub(super) fn pick_by_run(detector: &Detector, line: &[u8], main: Encoding, others: &[(Encoding, f32)]) -> Reading {
    let choices: Vec<_> =
        [(main, 0.0)].into_iter().chain(others.iter().copied().filter(|other| other.0 != main)).collect();
    let mut parts: Vec<(usize, Encoding)> = Vec::new();
    let mut all_runs = runs_in_question(detector, line, main).peekable();
    while all_runs.peek().is_some() {
        let (plain, runs): (Vec<_>, Vec<_>) = all_runs.by_ref().take(MAX_RUNS).unzip();
        let mut rows = vec![Row::new(main, line, &runs, |run| (!plain[run]).then_some(Budget::ENDLESS))];
        rows[0].runs.iter_mut().zip(&plain).filter(|(_, is_plain)| **is_plain).for_each(|(run, _)| run.0 = 0.0);
        for &(other, _) in &choices[1..] {
            let row = Row::new(other, line, &runs, |run| {
                (!plain[run])
                    .then(|| Budget::beside(rows[0].runs[run].0, weighed_len(&runs[run]), 2.0 * BETWEEN_OTHERS))
            });
            rows.push(row);
        }
        for (row, &(_, bits)) in rows.iter_mut().zip(&choices) {
            row.runs.iter_mut().for_each(|run| run.0 += bits);
        }
        let (_, path) = cheapest_path(&rows.iter().collect::<Vec<_>>());
        for (run, row) in runs.iter().zip(path) {
            if parts.last().is_none_or(|part| part.1 != rows[row].encoding) {
                parts.push((if parts.is_empty() { 0 } else { run.start }, rows[row].encoding));
            }
        }
    }
    // The whole line was weighed for `main`, with evidence that this choice by run does not have.
    if parts.len() > 1 { Reading::Parts(parts) } else { Reading::Whole(main) }
}
