//! Mojibake that needs no search: all of a passage turns into text, by a way that leaves no room for doubt.

use super::misreading::{Bytes, LOST};
use super::passage::Passage;
use super::{BEYOND_DOUBT, Mistake, Piece, Repair, VERY_ODD, redecoding};
use crate::model::{BIT, Cost};
use crate::{Encoding, Family, Languages};
use std::ops::Range;

/// So many different characters of UTF-8 do not come by chance.
const LEAST_CHARACTERS: usize = 6;
/// Fewer do in a single-byte page, where each takes an accented letter with signs after it.
const LEAST_FROM_A_PAGE: usize = 3;

/// Whether `passage` is long and odd enough to be [`utf8`]. An alphabet's own text costs far less for each letter.
pub fn may_be_utf8(passage: &Passage) -> bool {
    const FLUENT_LETTER: Cost = 13 * BIT / 2;
    let count = passage.chars.iter().filter(|ch| !ch.is_ascii()).take(256).count();
    !passage.is_cut && count > LEAST_CHARACTERS && unigram_cost(passage) > FLUENT_LETTER * count as Cost
}

/// The repair of all of `passage`, if just one of the ways to have `restored` its bytes gives enough UTF-8.
pub fn utf8(passage: &Passage, restored: &[Bytes]) -> Option<Repair> {
    let mut valid = restored.iter().filter_map(|bytes| whole_repair(passage, bytes, Encoding::UTF_8));
    let (Some(repair), None) = (valid.next(), valid.next()) else { return None };
    let least = if repair.mistake.read.family() == Family::SingleByte { LEAST_FROM_A_PAGE } else { LEAST_CHARACTERS };
    let mut different = Vec::with_capacity(least);
    let is_enough = characters(&repair).any(|ch| {
        if !different.contains(&ch) {
            different.push(ch);
        }
        different.len() == least
    });
    is_enough.then_some(repair)
}

/// The repair of all of `passage` by a mistake that much of its input has, if that gives fluent text. `result` is a
/// buffer.
pub fn usual(passage: &Passage, bytes: &Bytes, written: Encoding, result: &mut Passage) -> Option<Repair> {
    // Clean CJK text beside the mojibake would decode too.
    if written != Encoding::UTF_8 && !bytes.is_single_byte {
        return None;
    }
    let repair = whole_repair(passage, bytes, written)?;
    if unigram_cost(passage) - Languages::ANY.unigram_cost(characters(&repair)) < BEYOND_DOUBT {
        return None;
    }
    // The bytes of UTF-8 are their own check.
    if written != Encoding::UTF_8 {
        if (0..passage.chars.len()).all(|index| passage.chars[index].is_ascii() || passage.stands_alone(index)) {
            return None;
        }
        let mut text = String::with_capacity(2 * bytes.bytes.len());
        written.decode_valid(bytes.bytes.trim_ascii_end(), &mut text);
        result.read(&text, 0);
        result.score();
        if result.oddness() > VERY_ODD {
            return None;
        }
    }
    Some(repair)
}

fn unigram_cost(passage: &Passage) -> Cost {
    Languages::ANY.unigram_cost(passage.chars.iter().copied().filter(|&ch| ch != char::REPLACEMENT_CHARACTER))
}

/// The whole ones that it restores, beyond ASCII.
fn characters(repair: &Repair) -> impl Iterator<Item = char> {
    repair.pieces.iter().filter_map(|piece| match piece.1 {
        Piece::Char(ch) if !ch.is_ascii() && ch != char::REPLACEMENT_CHARACTER => Some(ch),
        _ => None,
    })
}

/// `None` unless all of `bytes` decode, but for characters of UTF-8 that have a mark where they lost a byte.
fn whole_repair(passage: &Passage, bytes: &Bytes, written: Encoding) -> Option<Repair> {
    let mut pieces: Vec<(Range<usize>, Piece)> = Vec::with_capacity(passage.chars.len());
    let mut done = 0;
    let mut at = 0;
    while at < bytes.bytes.len() {
        let decoded = redecoding::decode(written, bytes, &bytes.bytes[at..]);
        let piece = decoded.piece?;
        let code = &bytes.bytes[at..at + decoded.len];
        let is_certain = match piece {
            // A character may have lost two bytes. A mark after a whole one hints at a wrong dialect.
            Piece::Char(_) if code == [LOST] => matches!(pieces.last(), Some((_, Piece::Broken(_)))),
            Piece::Char(_) => decoded.penalty == 0,
            Piece::Broken(_) => written == Encoding::UTF_8 && (code.contains(&LOST) || code.contains(&b'?')),
        };
        if !is_certain {
            return None;
        }
        let chars = usize::from(bytes.owners[at])..usize::from(bytes.owners[at + decoded.len - 1]) + 1;
        at += decoded.len;
        if decoded.len > 1 || !passage.chars[chars.start].is_ascii() {
            // A piece takes the place of each character that it has a byte of, and that no piece before has taken.
            let place = passage.place(chars);
            pieces.push((place.start.max(done)..place.end, piece));
            done = place.end;
        }
    }
    Some(Repair { mistake: Mistake { written, read: bytes.read_as[0].0 }, pieces })
}
