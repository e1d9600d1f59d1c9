//! Finding the half characters in double-byte text that does not decode: a Viterbi search over where its codes start.

use crate::likelihood::scorers_at;
use crate::model::{BIT, Cost};
use crate::runs::colour_len;
use crate::{Code, Encoding, Scorer};
use std::ops::Range;

/// What a stray byte costs, by where it is in its run. Text is cut at its end most often, and at its start next.
const STRAY_AT_THE_END: Cost = 12 * BIT;
const STRAY_AT_THE_START: Cost = 16 * BIT;
const STRAY_INSIDE: Cost = 21 * BIT;
const STRAY_ALONE: Cost = 28 * BIT;
/// What it costs that a colour code is inside a character.
const SPLIT: Cost = 3 * BIT;
/// A path this far behind the one that is a byte ahead is dropped.
const BEAM: Cost = 40 * BIT;
/// A long run is searched this many bytes at a time.
const WINDOW: usize = 4096;
/// The end of a window is no real cut, so the path through this much of it is found again with the next.
const OVERLAP: usize = 512;

/// What some bytes on a path are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// A code, or a colour code between two.
    Whole,
    /// A half character.
    Stray,
    /// A first byte, colour codes, and the second byte.
    Split,
}

impl Step {
    /// The code at the two ends of `bytes`, if this step is a split one.
    pub fn split_code(self, encoding: Encoding, bytes: &[u8]) -> Option<Code> {
        match (self, bytes) {
            (Self::Split, &[lead, .., trail]) => encoding.decode_one(&[lead, trail]).filter(|code| code.len == 2),
            _ => None,
        }
    }
}

/// The likeliest way to a position.
#[derive(Clone, Copy)]
struct Path {
    scorer: Scorer,
    last_step: Step,
    from: u32,
}

/// Visits each step that is not whole on the likeliest path through `run` of `line`.
pub(crate) fn realign(encoding: Encoding, line: &[u8], run: Range<usize>, visit: &mut impl FnMut(Step, Range<usize>)) {
    let languages = encoding.languages();
    let mut start = run.start;
    while start < run.end {
        let end = run.end.min(start + WINDOW);
        let Some(scorer) = scorers_at(encoding, &languages, line, start..end).next() else { return };
        let paths = search(encoding, &line[start..end], scorer);
        let mut steps = Vec::new();
        let mut at = end - start;
        while at > 0
            && let Some(path) = paths[at]
        {
            steps.push((path.last_step, start + path.from as usize..start + at));
            at = path.from as usize;
        }
        let kept_end = if end < run.end { end - OVERLAP } else { end };
        for (step, range) in steps.into_iter().rev().take_while(|(_, range)| range.start < kept_end) {
            start = range.end;
            if step != Step::Whole {
                visit(step, range);
            }
        }
    }
}

/// `scorer` after the likeliest path through `run`.
pub(crate) fn score_realigned(encoding: Encoding, run: &[u8], scorer: Scorer) -> Scorer {
    search(encoding, run, scorer)[run.len()].map_or(scorer, |path| path.scorer)
}

/// The likeliest path to each position. There is always one to the end, since any byte may be a stray.
fn search(encoding: Encoding, run: &[u8], scorer: Scorer) -> Vec<Option<Path>> {
    let mut paths = vec![None; run.len() + 1];
    paths[0] = Some(Path { scorer, last_step: Step::Whole, from: 0 });
    for at in 0..run.len() {
        let Some(Path { scorer, .. }) = paths[at] else { continue };
        if paths[at + 1].is_some_and(|ahead| scorer.cost() > ahead.scorer.cost() + BEAM) {
            continue;
        }
        let mut extend = |last_step: Step, len: usize, ch: Option<char>, penalty: Cost| {
            let mut scorer = scorer;
            scorer.add(penalty);
            if let Some(ch) = ch {
                scorer.push(ch);
            }
            if paths[at + len].is_none_or(|known| scorer.cost() < known.scorer.cost()) {
                paths[at + len] = Some(Path { scorer, last_step, from: at as u32 });
            }
        };
        let colour = colour_len(&run[at..]);
        if colour > 0 {
            extend(Step::Whole, colour, None, 0);
        } else if let Some(code) = encoding.decode_one(&run[at..]) {
            extend(Step::Whole, code.len, Some(code.ch), 0);
        }
        if !run[at].is_ascii() {
            extend(Step::Stray, 1, None, stray_cost(run, at));
            let split_len = 2 + colour_len(&run[at + 1..]);
            if split_len > 2
                && let Some(code) =
                    run.get(at..at + split_len).and_then(|bytes| Step::Split.split_code(encoding, bytes))
            {
                extend(Step::Split, split_len, Some(code.ch), SPLIT);
            }
        }
    }
    paths
}

fn stray_cost(run: &[u8], at: usize) -> Cost {
    // A byte from 40 up may be the second of the character before.
    let is_first = at == 0 || run[at - 1] < 0x40;
    let is_last = run.get(at + 1).is_none_or(u8::is_ascii);
    match (is_first, is_last) {
        (false, true) => STRAY_AT_THE_END,
        (true, false) => STRAY_AT_THE_START,
        (false, false) => STRAY_INSIDE,
        (true, true) => STRAY_ALONE,
    }
}
