//! One account of a passage: which spans of it are mojibake, and what they were.

use super::misreading::Bytes;
use super::passage::{CONTEXT, Passage, running_costs};
use super::prefilter::EDGE_AT_ASCII;
use super::redecoding::{self, Piece};
use super::{Evidence, Mistake};
use crate::Encoding;
use crate::model::{BIT, Cost};
use std::ops::Range;

/// However odd a text is, it may be meant so, or be mojibake of an unknown kind. That is a rival too: its bytes cost as
/// random ones do, and it has this prior. Box art and tables keep to one block of Unicode, where a sign costs one byte.
const RANDOM_BYTE: Cost = 15 * BIT / 2;
const ODD_TEXT: Cost = 10 * BIT;
/// Text that is odder still gains a third of the rest, up to this.
const MOST_FOR_ODDNESS: Cost = 8 * BIT;
/// Repeats are not evidence. A unit is compared with this many before it.
const RECENT_UNITS: usize = 8;
/// The most that ASCII costs for each character, whatever is beside it.
const RANDOM_ASCII: Cost = 5 * BIT;
/// The end of a passage that is cut may be inside a character, so this many characters there are left to the next.
const CUT_END: usize = 8;
/// What a span cannot reach across.
const BARRIER: Cost = -(1 << 20);

pub struct Explanation {
    written: Encoding,
    /// Each encoding that it may have been read as, with the prior of that mistake.
    read_as: Vec<(Encoding, Cost)>,
    /// How much likelier the repaired text is than the passage, and than that or random bytes.
    pub raw_gain: Cost,
    pub gain: Cost,
    is_whole: bool,
    /// Where each of its units starts in the text, and what that gains.
    unit_gains: Vec<(usize, Cost)>,
    pub pieces: Vec<(Range<usize>, Piece)>,
}

/// The fewest characters of the passage that decode to whole pieces, with any ASCII after them.
struct Unit {
    /// Without that ASCII.
    chars: Range<usize>,
    pieces: Range<usize>,
    /// What the pieces cost, and the characters as they are, and their bytes as random ones.
    cost: Cost,
    as_it_is: Cost,
    as_random: Cost,
}

impl Explanation {
    /// The best spans in which `bytes` are text in `written`, which has this `prior`.
    pub fn new(passage: &Passage, bytes: &Bytes, written: Encoding, prior: Cost) -> Option<Self> {
        let (pieces, units) = units(passage, bytes, written);
        let (raw_gain, is_in_span) = best_spans(passage, &units);
        let chosen = || units.iter().zip(&is_in_span).filter(|(_, is_in)| **is_in).map(|(unit, _)| unit);
        let has_edge = |&index: &usize| is_in_span[index] != is_in_span[index - 1];
        let edges = (1..units.len()).filter(has_edge).map(|index| passage.edge(units[index].chars.start));
        // Odd text between words has such edges too.
        let odd_prior = ODD_TEXT + edges.filter(|&edge| edge == EDGE_AT_ASCII).sum::<Cost>();
        let gain = proven_gain(passage, written, &units, &is_in_span, raw_gain, odd_prior);
        let is_whole_character = |piece: &Piece| matches!(piece, Piece::Char(ch) if !ch.is_ascii());
        if gain <= 0 || !chosen().any(|unit| pieces[unit.pieces.clone()].iter().any(is_whole_character)) {
            return None;
        }
        let mut placed = Vec::with_capacity(pieces.len());
        let mut unit_gains = Vec::with_capacity(units.len());
        for unit in chosen() {
            let mut place = passage.place(unit.chars.clone());
            unit_gains.push((place.start, unit.as_it_is - unit.cost));
            for &piece in &pieces[unit.pieces.clone()] {
                placed.push((place.clone(), piece));
                place.start = place.end;
            }
        }
        let read_as = bytes.read_as.iter().map(|&(read, its_prior)| (read, prior + its_prior)).collect();
        Some(Self {
            written,
            read_as,
            raw_gain,
            gain,
            is_whole: !is_in_span.contains(&false),
            unit_gains,
            pieces: placed,
        })
    }

    /// Whether it accounts for all of the passage, with no doubt that it is better than leaving it.
    pub fn is_complete(&self) -> bool {
        self.is_whole && self.gain > 2 * super::BEYOND_DOUBT
    }

    /// The likeliest of the mistakes that it stands for, with its prior.
    pub fn mistake(&self, evidence: &Evidence) -> (Cost, Mistake) {
        let with_prior = |&(read, usual): &(Encoding, Cost)| {
            let mistake = Mistake { written: self.written, read };
            (evidence.prior(mistake, usual), mistake)
        };
        self.read_as
            .iter()
            .map(with_prior)
            .fold(with_prior(&self.read_as[0]), |best, next| if next.0 < best.0 { next } else { best })
    }

    fn reach(&self) -> Range<usize> {
        self.pieces.first().map_or(0, |first| first.0.start)..self.pieces.last().map_or(0, |last| last.0.end)
    }

    /// What it is worth that this one, which has this `prior`, gets the text that `other` reaches over too. The prior is
    /// charged only as far as the rest of its gain does not pay for it, since a line may hold two mistakes.
    pub fn claim(&self, prior: Cost, other: &Self) -> Cost {
        let disputed = other.reach();
        let inside: Cost = self.unit_gains.iter().filter(|unit| disputed.contains(&unit.0)).map(|unit| unit.1).sum();
        inside - (prior - (self.raw_gain - inside)).max(0)
    }

    /// Whether the two would put different text in some place.
    pub fn contradicts(&self, other: &Self) -> bool {
        if std::ptr::eq(self, other) {
            return false;
        }
        let mut mine = self.pieces.iter().filter(|piece| !piece.0.is_empty()).peekable();
        let mut theirs = other.pieces.iter().filter(|piece| !piece.0.is_empty()).peekable();
        while let (Some(a), Some(b)) = (mine.peek(), theirs.peek()) {
            if a.0.end <= b.0.start {
                mine.next();
            } else if b.0.end <= a.0.start {
                theirs.next();
            } else if a == b {
                mine.next();
                theirs.next();
            } else {
                return true;
            }
        }
        false
    }
}

/// Decodes all of `bytes`, and compares the cost of each unit with that of its characters.
fn units(passage: &Passage, bytes: &Bytes, written: Encoding) -> (Vec<Piece>, Vec<Unit>) {
    let count = bytes.bytes.len();
    let mut pieces = Vec::with_capacity(count);
    let mut units: Vec<Unit> = Vec::with_capacity(count);
    let mut unit_start = 0;
    let mut first_piece = 0;
    let mut penalty = 0;
    let mut at = 0;
    while at < count {
        let decoded = redecoding::decode(written, bytes, &bytes.bytes[at..]);
        at += decoded.len;
        pieces.push(decoded.piece.unwrap_or(Piece::Char(char::REPLACEMENT_CHARACTER)));
        penalty = if decoded.piece.is_some() { penalty + decoded.penalty } else { -BARRIER };
        if decoded.has_taken_a_space && ends_a_word(decoded.piece, &bytes.bytes[at..]) {
            pieces.push(Piece::Char(' '));
        }
        if bytes.owners[at] == bytes.owners[at - 1] {
            continue;
        }
        let chars = usize::from(bytes.owners[unit_start])..usize::from(bytes.owners[at]);
        let is_ascii = chars.len() == 1 && passage.chars[chars.start].is_ascii() && penalty == 0;
        if passage.is_cut && chars.end + CUT_END > passage.chars.len() {
            break;
        }
        if !is_ascii {
            let is_in_a_series = chars.len() == 1 && passage.has_a_like_sign(chars.start);
            let as_random = RANDOM_BYTE * if is_in_a_series { 1 } else { (at - unit_start) as Cost };
            units.push(Unit { chars, pieces: first_piece..pieces.len(), cost: penalty, as_it_is: 0, as_random });
        }
        unit_start = at;
        first_piece = pieces.len();
        penalty = 0;
    }

    // A broken character is paid for by its penalty.
    let chars: Vec<char> = pieces
        .iter()
        .map(|piece| if let Piece::Char(ch) = *piece { ch } else { char::REPLACEMENT_CHARACTER })
        .collect();
    let mut sums = Vec::with_capacity(chars.len() + 1);
    running_costs(&chars, &written.languages(), &mut sums);
    let mut chars_end = usize::from(bytes.owners[unit_start]);
    let mut pieces_end = first_piece;
    for unit in units.iter_mut().rev() {
        unit.cost += sums[pieces_end] - sums[unit.pieces.start];
        let ascii = unit.chars.end..chars_end;
        unit.as_random += passage.cost(ascii.clone()).min(RANDOM_ASCII * ascii.len().min(CONTEXT) as Cost);
        unit.as_it_is = passage.cost(unit.chars.start..chars_end);
        chars_end = unit.chars.start;
        pieces_end = unit.pieces.start;
    }
    (pieces, units)
}

/// What is left of the `raw_gain` of the `units` in spans beside random bytes, and without those that prove nothing.
fn proven_gain(
    passage: &Passage,
    written: Encoding,
    units: &[Unit],
    is_in_span: &[bool],
    raw_gain: Cost,
    odd_prior: Cost,
) -> Cost {
    let mut gain = raw_gain;
    let mut beyond_random = -odd_prior;
    let mut recent = [0; RECENT_UNITS];
    for (index, unit) in units.iter().enumerate() {
        let key = (passage.chars[unit.chars.start] as u32) << 16 ^ passage.chars[unit.chars.end - 1] as u32;
        // Any sign is a letter in some page, and may be a word there: `÷` is `В` in KOI8-R.
        let is_lone = written != Encoding::UTF_8 && unit.chars.len() == 1 && passage.stands_alone(unit.chars.start);
        if is_in_span[index] && (is_lone || recent.contains(&key)) {
            gain -= (unit.as_it_is - unit.cost).max(0);
        } else if is_in_span[index] {
            beyond_random += unit.as_it_is - unit.as_random;
        }
        recent[index % RECENT_UNITS] = key;
    }
    let beyond_random = beyond_random.max(0);
    gain - beyond_random + (beyond_random / 3).min(MOST_FOR_ODDNESS)
}

/// à ends many words, and the space for its A0 then merges with the one after it. Portuguese has it at the start of some.
fn ends_a_word(piece: Option<Piece>, after: &[u8]) -> bool {
    piece == Some(Piece::Char('à'))
        && !matches!(after, [b' ' | b'\n', ..] | [b's', b' ' | b'\n', ..] | [b'q', b'u', ..])
}

/// The most that spans of `units` gain, less the cost of their edges, and which units are in them. This is Viterbi's
/// algorithm with two states. The ends of the passage are free.
fn best_spans(passage: &Passage, units: &[Unit]) -> (Cost, Vec<bool>) {
    let mut outside = 0;
    let mut inside = 0;
    // For each unit, whether the best path to being outside and inside it has an edge before it.
    let mut has_edge = Vec::with_capacity(units.len());
    for unit in units {
        let edge = passage.edge(unit.chars.start);
        let leaving = inside - edge;
        let entering = outside - edge;
        has_edge.push([leaving > outside, entering > inside]);
        outside = outside.max(leaving);
        inside = inside.max(entering) + unit.as_it_is - unit.cost;
    }
    let mut is_inside = inside > outside;
    let mut is_in_span = vec![false; units.len()];
    for (is_in, has_edge) in is_in_span.iter_mut().zip(has_edge).rev() {
        *is_in = is_inside;
        is_inside ^= has_edge[usize::from(is_inside)];
    }
    (inside.max(outside), is_in_span)
}
