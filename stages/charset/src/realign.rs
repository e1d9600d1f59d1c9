//! Finding the half characters in a run of double-byte text that does not decode.

use crate::budget::Budget;
use crate::model::bytes_read;
use crate::outline::Outline;
use crate::{Encoding, Scorer};
use hanpipe_vector::prefetch;
use std::ops::Range;

/// The whole model chooses among the paths that are this many bits from the best in outline.
const CONTENDERS: u8 = 12;
/// A path this far behind the one that is a byte ahead is not followed.
const BEAM: f32 = 48.0;
/// A long run is realigned in parts of this many bytes, so that costs keep their precision.
const PART: usize = 1 << 16;
/// More than the longest code.
const RING: usize = 8;

/// Bits for a stray byte at `at` in its run. Text is cut at its end most often, and at its start next.
#[inline(always)]
pub(crate) fn stray_bits(at: usize, next: Option<u8>) -> u8 {
    match (at == 0, next.is_none_or(|next| next.is_ascii())) {
        (false, true) => 11,
        (true, false) => 15,
        (false, false) => 20,
        (true, true) => 22,
    }
}

/// Returns the positions of the stray bytes on the likeliest path through `run`, which comes after `previous`.
pub(crate) fn realign(encoding: Encoding, run: &[u8], previous: char) -> Vec<usize> {
    let strays_in = |part: Range<usize>, previous| {
        let mut scorer = encoding.scorer();
        scorer.skip_to(previous);
        likeliest_strays(encoding, run, part, &mut scorer, Budget::ENDLESS).unwrap_or_default()
    };
    if let Some(doubtful) = Outline::new(encoding, run).and_then(|outline| outline.strays_within(CONTENDERS)) {
        if doubtful.len() == 1 {
            return vec![doubtful.start];
        }
        let before = &run[..doubtful.start];
        let last_code =
            |len| encoding.decode_one(&before[before.len().checked_sub(len)?..]).filter(|code| code.len == len);
        let previous = last_code(2).or_else(|| last_code(1)).map_or(previous, |code| code.ch);
        let next_len = encoding.decode_one(&run[doubtful.end..]).map_or(0, |code| code.len);
        let part = doubtful.start..doubtful.end + next_len;
        // The search branches on each cost, so it would wait for one cache miss after another.
        let mut before = [previous; 3];
        for at in part.clone() {
            let ch = encoding.decode_one(&run[at..]).map_or(' ', |code| code.ch);
            bytes_read(before[0], ch).into_iter().for_each(prefetch);
            bytes_read(before[1], ch).into_iter().for_each(prefetch);
            before = [before[1], before[2], ch];
        }
        return strays_in(part, previous);
    }
    let (mut strays, mut start) = (Vec::new(), 0);
    while run.len() - start > PART {
        // The end of a part is not a real cut, so only the path through its first seven eighths is kept.
        let mut found = strays_in(start..start + PART, previous).into_iter().peekable();
        let mut at = start;
        while at < start + PART / 8 * 7 {
            strays.extend(found.peek().filter(|&&stray| stray == at));
            at +=
                found.next_if_eq(&at).map_or_else(|| encoding.decode_one(&run[at..]).map_or(1, |code| code.len), |_| 1);
        }
        start = at;
    }
    strays.extend(strays_in(start..run.len(), previous));
    strays
}

/// The strays on the likeliest path through `part` of a run, which is paid for in `scorer`. `None` if every path is over
/// its budget.
pub(crate) fn likeliest_strays(
    encoding: Encoding,
    whole_run: &[u8],
    part: Range<usize>,
    scorer: &mut Scorer,
    budget: Budget,
) -> Option<Vec<usize>> {
    let run = &whole_run[part.clone()];
    let mut paths = [*scorer; RING];
    let mut costs = [f32::INFINITY; RING];
    costs[0] = scorer.cost();
    // For each position, the length of the code that ends there, or 0 for a stray byte.
    let (mut steps, mut idle) = (vec![0_u8; run.len() + 1], 0);
    for (at, byte) in run.iter().enumerate() {
        let cost = std::mem::replace(&mut costs[at % RING], f32::INFINITY);
        if cost == f32::INFINITY || cost > (costs[(at + 1) % RING] + BEAM).min(budget.at(at)) {
            idle += 1;
            if idle == RING {
                return None;
            }
            continue;
        }
        idle = 0;
        let mut path = paths[at % RING];
        let (position, next) = (part.start + at, whole_run.get(part.start + at + 1).copied());
        let stray = if byte.is_ascii() { f32::INFINITY } else { stray_bits(position, next).into() };
        if cost + stray < costs[(at + 1) % RING] {
            (costs[(at + 1) % RING], paths[(at + 1) % RING], steps[at + 1]) = (cost + stray, path, 0);
            paths[(at + 1) % RING].add(stray);
        }
        if let Some(code) = encoding.decode_one(&run[at..]) {
            path.push(code.ch);
            let end = at + code.len;
            if path.cost() < costs[end % RING] {
                (costs[end % RING], paths[end % RING], steps[end]) = (path.cost(), path, code.len as u8);
            }
        }
    }
    *scorer = Some(paths[run.len() % RING]).filter(|_| costs[run.len() % RING].is_finite())?;
    let mut strays = Vec::new();
    let mut at = run.len();
    while at > 0 {
        if steps[at] == 0 {
            strays.push(part.start + at - 1);
        }
        at -= usize::from(steps[at].max(1));
    }
    strays.reverse();
    Some(strays)
}
