//! Decoding the bytes behind mojibake, some of which an earlier program has lost.

use super::misreading::{Bytes, FOREIGN, LOST};
use super::passage::Passage;
use super::prefilter::BestSpan;
use crate::model::{BIT, Cost};
use crate::{Encoding, Family};

/// What it costs that a byte became U+FFFD, `?` or a space, or was dropped with no mark.
const LOST_AS_REPLACEMENT: Cost = 2 * BIT;
const LOST_AS_QUESTION_MARK: Cost = 6 * BIT;
const SPACE_FOR_A0: Cost = 3 * BIT;
const DROPPED: Cost = 10 * BIT;
/// What each byte costs that is left of a broken character.
const LEFT_OVER: Cost = 5 * BIT;
/// The least that a character of UTF-8 costs.
const LEAST_CHARACTER: Cost = 4 * BIT;

/// A part of repaired text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// A character.
    Char(char),
    /// The bytes that are left of a character, and then zeros.
    Broken([u8; 6]),
}

/// What the bytes at some place decode to.
pub struct Decoded {
    /// None if they cannot be part of mojibake.
    pub piece: Option<Piece>,
    pub len: usize,
    pub penalty: Cost,
    /// Whether its last byte is a space that stood for A0.
    pub has_taken_a_space: bool,
}

impl Decoded {
    const NOTHING: Self = Self { piece: None, len: 1, penalty: 0, has_taken_a_space: false };

    fn broken(bytes: &[u8], penalty: Cost) -> Self {
        let mut left = [0; 6];
        let mut count = 0;
        for (slot, &byte) in left.iter_mut().zip(bytes.iter().filter(|byte| !byte.is_ascii())) {
            *slot = byte;
            count += 1;
        }
        Self {
            piece: Some(Piece::Broken(left)),
            len: bytes.len(),
            penalty: penalty + LEFT_OVER * count,
            ..Self::NOTHING
        }
    }
}

/// Decodes the start of `rest`, which is the end of `bytes`.
#[inline(always)]
pub fn decode(written: Encoding, bytes: &Bytes, rest: &[u8]) -> Decoded {
    match written.decode_one(rest) {
        Some(code) if !code.ch.is_ascii() && code.mark.is_none() => {
            // 锟斤拷 holds U+FFFD, and is counted as destroyed where it stands.
            let is_destroyed = code.ch == char::REPLACEMENT_CHARACTER && !bytes.is_single_byte;
            Decoded { piece: (!is_destroyed).then_some(Piece::Char(code.ch)), len: code.len, ..Decoded::NOTHING }
        }
        _ if rest[0] == FOREIGN => Decoded::NOTHING,
        _ if rest[0].is_ascii() && !matches!(rest, [LOST, ..] | [b'?', 0x80..=0xBF, ..]) => {
            Decoded { piece: Some(Piece::Char(rest[0].into())), ..Decoded::NOTHING }
        }
        _ => decode_damaged(written, bytes, rest),
    }
}

#[inline(never)]
fn decode_damaged(written: Encoding, bytes: &Bytes, rest: &[u8]) -> Decoded {
    let broken = match (written.family(), rest) {
        (Family::Utf8, _) if bytes.is_single_byte => with_spaces_as_a0(rest).or_else(|| broken_utf8(bytes, rest)),
        (Family::Utf8, _) => broken_utf8(bytes, rest),
        (Family::SingleByte, _) => None,
        (_, [0x81..=0xFF, LOST, ..] | [LOST, 0x40..=0xFF, ..]) if bytes.is_single_byte => {
            Some(Decoded::broken(&rest[..2], LOST_AS_REPLACEMENT))
        }
        (_, [0x81..=0xFF, b'?', ..]) if bytes.is_single_byte => {
            Some(Decoded::broken(&rest[..2], LOST_AS_QUESTION_MARK))
        }
        _ => None,
    };
    let mark = match rest[0] {
        LOST => Some(Piece::Char(char::REPLACEMENT_CHARACTER)),
        b'?' => Some(Piece::Char('?')),
        _ => None,
    };
    broken.unwrap_or(Decoded { piece: mark, ..Decoded::NOTHING })
}

/// A0 is a no-break space in most pages, which many programs make a plain one.
fn with_spaces_as_a0(rest: &[u8]) -> Option<Decoded> {
    let mut mended = [0; 6];
    for (slot, &byte) in mended.iter_mut().zip(rest) {
        *slot = if byte == b' ' { 0xA0 } else { byte };
    }
    let code = Encoding::UTF_8.decode_one(&mended).filter(|code| code.len > 1)?;
    let spaces = rest[..code.len].iter().filter(|&&byte| byte == b' ').count();
    Some(Decoded {
        piece: Some(Piece::Char(code.ch)),
        len: code.len,
        penalty: SPACE_FOR_A0 * spaces as Cost,
        has_taken_a_space: rest[code.len - 1] == b' ',
    })
}

/// The start of a character, the mark of a loss, and the end of a character. Any may be missing.
fn broken_utf8(bytes: &Bytes, rest: &[u8]) -> Option<Decoded> {
    let start_len = if matches!(rest[0], 0xC2..=0xF4) { Encoding::UTF_8.invalid_len(rest) } else { 0 };
    let (mark_len, penalty) = match rest.get(start_len) {
        Some(&LOST) => (1, LOST_AS_REPLACEMENT),
        Some(b'?') => (1, LOST_AS_QUESTION_MARK),
        _ => (0, DROPPED),
    };
    let end_len =
        rest[start_len + mark_len..].iter().take(3 * mark_len).take_while(|byte| matches!(byte, 0x80..=0xBF)).count();
    // Read as a single-byte page, one byte on its own is just an accent.
    let fewest = if bytes.is_single_byte && penalty != LOST_AS_REPLACEMENT { 2 } else { 1 };
    // The misreading can have dropped bytes only between its own characters.
    let owners = &bytes.owners[bytes.bytes.len() - rest.len()..];
    let is_possible = mark_len > 0 || owners[0] != owners[start_len];
    (is_possible && start_len + end_len >= fewest)
        .then(|| Decoded::broken(&rest[..start_len + mark_len + end_len], penalty))
}

/// The most that reading `bytes` as UTF-8 may gain, without the language model.
pub fn estimated_utf8_gain(bytes: &Bytes, passage: &Passage) -> Cost {
    let mut span = BestSpan::default();
    let mut at = 0;
    let mut has_a_character = false;
    while at < bytes.bytes.len() {
        let decoded = decode(Encoding::UTF_8, bytes, &bytes.bytes[at..]);
        let chars = usize::from(bytes.owners[at])..usize::from(bytes.owners[at + decoded.len]);
        let gain = match decoded.piece {
            Some(Piece::Char(ch)) if ch.is_ascii() => (passage.cost(chars) - LEAST_CHARACTER).max(0),
            Some(piece) => {
                has_a_character |= matches!(piece, Piece::Char(_));
                passage.cost(chars) - LEAST_CHARACTER - decoded.penalty
            }
            None => -4 * DROPPED,
        };
        span.add(0, gain);
        at += decoded.len;
    }
    if has_a_character { span.gain() } else { 0 }
}
