//! Finding the half characters in a run of double-byte text that does not decode.

use crate::budget::Budget;
use crate::{Encoding, Scorer};

/// Bits for a stray byte. Text is cut at its end most often, and at its start next.
const AT_END: f32 = 11.0;
const AT_START: f32 = 15.0;
const INSIDE: f32 = 20.0;
const ALONE: f32 = 22.0;
/// A path this far behind the one that is a byte ahead is not followed.
const BEAM: f32 = 48.0;
/// A long run is realigned in parts of this many bytes, so that costs keep their precision.
const PART: usize = 1 << 16;
/// More than the longest code.
const RING: usize = 8;

/// Returns the positions of the stray bytes on the likeliest path through `run`, and pays for it in `scorer`.
pub(crate) fn realign(encoding: Encoding, run: &[u8], scorer: &mut Scorer) -> Vec<usize> {
    let mut strays = Vec::new();
    let mut start = 0;
    while run.len() - start > PART {
        // The end of a part is not a real cut, so only the path through its first seven eighths is kept.
        let found = likeliest_strays(encoding, &run[start..start + PART], &mut encoding.scorer(), Budget::ENDLESS);
        let mut found = found.into_iter().flatten().map(|stray| start + stray).peekable();
        let mut at = start;
        while at < start + PART / 8 * 7 {
            strays.extend(found.peek().filter(|&&stray| stray == at));
            at +=
                found.next_if_eq(&at).map_or_else(|| encoding.decode_one(&run[at..]).map_or(1, |code| code.len), |_| 1);
        }
        start = at;
    }
    strays.extend(
        likeliest_strays(encoding, &run[start..], scorer, Budget::ENDLESS)
            .into_iter()
            .flatten()
            .map(|stray| start + stray),
    );
    strays
}

/// [`realign`] for a short run. `None` if every path is over its budget.
pub(crate) fn likeliest_strays(
    encoding: Encoding,
    run: &[u8],
    scorer: &mut Scorer,
    budget: Budget,
) -> Option<Vec<usize>> {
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
        let stray = match run.get(at + 1) {
            _ if byte.is_ascii() => f32::INFINITY,
            None | Some(..0x80) if at == 0 => ALONE,
            None | Some(..0x80) => AT_END,
            _ if at == 0 => AT_START,
            _ => INSIDE,
        };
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
            strays.push(at - 1);
        }
        at -= usize::from(steps[at].max(1));
    }
    strays.reverse();
    Some(strays)
}
