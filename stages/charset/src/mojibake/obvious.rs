//! Mojibake that needs no language model: all of a long passage turns into fluent text, in just one way.

use super::misreading::{Bytes, FOREIGN, LOST};
use super::passage::Passage;
use super::{Mistake, Piece, Repair};
use crate::candidates::LANES;
use crate::model::{BIT, Cost};
use crate::{Detector, Encoding, Family, Languages};

/// So many different characters that decode do not come by chance.
const LEAST_CHARACTERS: usize = 6;
/// By the prefilter's costs, legacy text must lead the passage and every other reading by this much in all, and by
/// this for each character.
const LEAD: Cost = 32 * BIT;
const LEAD_PER_CHARACTER: Cost = 3 * BIT / 2;
/// And it must cost no more than this for each character.
const FLUENT: Cost = 12 * BIT;

/// Whether `passage` is long and odd enough. An alphabet's own text costs far less for each letter.
pub fn may_be(passage: &Passage) -> bool {
    const FLUENT_LETTER: Cost = 13 * BIT / 2;
    let count = passage.chars.iter().filter(|ch| !ch.is_ascii()).take(256).count();
    !passage.is_cut
        && count > LEAST_CHARACTERS
        && Languages::ANY.unigram_cost(passage.chars.iter().copied()) > FLUENT_LETTER * count as Cost
}

/// The repair of all of `passage`, if just one of the ways to have `restored` its bytes gives one.
pub fn repair(detector: &Detector, passage: &Passage, restored: &[Bytes]) -> Option<Repair> {
    let allows_utf8 = detector.candidates().any(|(_, encoding, _)| encoding == Encoding::UTF_8);
    let mut valid = restored.iter().filter(|bytes| allows_utf8 && simdutf8::basic::from_utf8(&bytes.bytes).is_ok());
    let (bytes, written) = match (valid.next(), valid.next()) {
        (Some(bytes), None) => (bytes, Encoding::UTF_8),
        (None, _) => clear_leader(detector, passage, restored)?,
        _ => return None,
    };
    let pieces = pieces(passage, bytes, written)?;
    let mut different = Vec::with_capacity(LEAST_CHARACTERS);
    let is_enough = pieces.iter().any(|(_, piece)| {
        if !matches!(piece, Piece::Char(ch) if ch.is_ascii()) && !different.contains(piece) {
            different.push(*piece);
        }
        different.len() == LEAST_CHARACTERS
    });
    is_enough.then(|| Repair { mistake: Mistake { written, read: bytes.read_as[0].0 }, pieces })
}

/// The double-byte reading that is far ahead of all others, and of the passage as it is.
fn clear_leader<'a>(detector: &Detector, passage: &Passage, restored: &'a [Bytes]) -> Option<(&'a Bytes, Encoding)> {
    let mut costs = Vec::new();
    for bytes in restored {
        let mut sums = [0; LANES];
        let mut has_utf8 = false;
        detector.estimate(&bytes.bytes, |segment, costs| {
            has_utf8 |= str::from_utf8(&bytes.bytes[segment]).is_ok();
            sums.iter_mut().zip(costs).for_each(|(sum, &cost)| *sum += Cost::from(cost));
        });
        let readings = detector.candidates().filter(|(_, written, _)| *written != Encoding::UTF_8);
        costs.extend(readings.map(|(lane, written, _)| (sums[lane], bytes, written, has_utf8)));
    }
    let best = (0..costs.len()).min_by_key(|&index| costs[index].0)?;
    let (cost, bytes, written, has_utf8) = costs.swap_remove(best);
    let characters = bytes.bytes.iter().filter(|byte| !byte.is_ascii()).count() as Cost / 2;
    let limit = cost + LEAD + LEAD_PER_CHARACTER * characters;
    let is_clear = written.family() != Family::SingleByte
        && !has_utf8
        && !bytes.is_read_as(written)
        && cost <= FLUENT * characters
        && costs.iter().all(|other| other.0 > limit)
        && Languages::ANY.unigram_cost(passage.chars.iter().copied()) > limit;
    is_clear.then_some((bytes, written))
}

/// `None` unless all of `bytes` decode, with nothing lost.
fn pieces(passage: &Passage, bytes: &Bytes, written: Encoding) -> Option<Vec<(std::ops::Range<usize>, Piece)>> {
    let mut pieces = Vec::with_capacity(passage.chars.len());
    let mut done = 0;
    let mut at = 0;
    while at < bytes.bytes.len() {
        let code = written.decode_one(&bytes.bytes[at..]).filter(|code| code.mark.is_none())?;
        if matches!(bytes.bytes[at], LOST | FOREIGN) || code.ch == char::REPLACEMENT_CHARACTER {
            return None;
        }
        let first = usize::from(bytes.owners[at]);
        at += code.len;
        if !passage.chars[first].is_ascii() {
            // A piece takes the place of each character that it has a byte of, and that no piece before has taken.
            let place = passage.place(first..usize::from(bytes.owners[at - 1]) + 1);
            pieces.push((place.start.max(done)..place.end, Piece::Char(code.ch)));
            done = place.end;
        }
    }
    Some(pieces)
}
