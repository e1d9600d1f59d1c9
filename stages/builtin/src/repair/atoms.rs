//! Reading misread characters again, as the encoding that they were written in.

use super::mistakes::Mistake;
use super::traits::is_usual;
use super::unread::{Code, Unreader};
use hanpipe_charset::Encoding;
use std::ops::Range;

/// One character of repaired text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece {
    Char(char),
    /// The bytes that are left of a character, and their number.
    Broken([u8; 3], u8),
}

/// The fewest misread characters that make whole repaired ones.
#[derive(Default)]
pub struct Atom {
    /// The number of misread characters.
    pub len: usize,
    pub pieces: Vec<Piece>,
    /// Bits for the guesses that it took.
    pub doubt: f32,
}

/// Bits for a byte that became U+FFFD, `?` or a space, and for a character that ends early with no such sign.
const LOST: f32 = 1.0;
const LOST_AS_QUESTION_MARK: f32 = 4.0;
const SPACE_FOR_A0: f32 = 3.0;
const CUT: f32 = 10.0;
const MOST_PIECES: usize = 48;

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Known(u8),
    Lost,
    /// The end of the text, or a character that the misreading cannot have made.
    End,
}

/// The bytes behind misread characters.
#[derive(Clone)]
struct Cursor<'a> {
    unreader: &'static Unreader,
    chars: &'a [char],
    /// The next character, and the second byte of the one before if that is still to come.
    next: usize,
    pending: Option<u8>,
    /// A character that is taken for its other code.
    chosen: Option<(usize, Code)>,
}

impl Cursor<'_> {
    #[inline]
    fn code_at(&self, index: usize) -> Option<Code> {
        let &ch = self.chars.get(index)?;
        match self.chosen {
            _ if ch.is_ascii() => Some(ch as Code),
            Some((chosen, code)) if chosen == index => Some(code),
            _ => self.unreader.code(ch),
        }
    }

    #[inline]
    fn peek(&self) -> Byte {
        match (self.pending, self.code_at(self.next)) {
            (Some(byte), _) => Byte::Known(byte),
            (None, Some(code)) => Byte::Known(if code > 0xFF { code >> 8 } else { code } as u8),
            (None, None) if self.chars.get(self.next) == Some(&char::REPLACEMENT_CHARACTER) => Byte::Lost,
            (None, None) => Byte::End,
        }
    }

    #[inline]
    fn advance(&mut self) {
        if self.pending.take().is_none() {
            self.pending = self.code_at(self.next).filter(|&code| code > 0xFF).map(|code| code as u8);
            self.next += 1;
        }
    }

    /// Takes the next character for its other code, if that better suits a UTF-8 character that needs `wanted` more
    /// bytes. In GBK, € is both 80 and A2 E3; in Shift_JIS, ≡ is both 81 DF and 87 91.
    fn choose_code(&mut self, wanted: usize) {
        let ch = self.chars.get(self.next).filter(|ch| self.pending.is_none() && ('\u{2000}'..'\u{3400}').contains(ch));
        let Some(other) = ch.and_then(|&ch| self.unreader.other_code(ch)) else { return };
        let more_follows = matches!(self.code_at(self.next + 1), Some(0x80..=0xBF | 0x8000..=0xBFFF));
        let suits = match other.to_be_bytes() {
            [0x80..=0xBF, 0xC2..=0xF4] => wanted == 1 && more_follows,
            [0x80..=0xBF, 0x80..=0xBF] => {
                wanted > 1 && self.code_at(self.next).is_some_and(|usual| usual & 0xC0 != 0x80)
            }
            _ => false,
        };
        if suits {
            self.chosen = Some((self.next, other));
        }
    }
}

impl Atom {
    /// Reads the atom that starts at `chars[start]`, if there is one.
    #[inline]
    pub fn read(&mut self, mistake: &Mistake, unreader: &'static Unreader, chars: &[char], start: usize) -> bool {
        let mut cursor = Cursor { unreader, chars, next: start, pending: None, chosen: None };
        self.pieces.clear();
        self.doubt = 0.0;
        while self.pieces.len() < MOST_PIECES {
            let piece = if mistake.written == Encoding::UTF_8 {
                self.utf8(&mut cursor, mistake)
            } else {
                self.legacy(&mut cursor, mistake.written)
            };
            let Some(piece) = piece else { return false };
            self.pieces.push(piece);
            if cursor.pending.is_none() {
                self.len = cursor.next - start;
                self.restore_space(&chars[start..]);
                return true;
            }
        }
        false
    }

    /// Each piece with the bytes that it replaces: the first takes all of `range`.
    #[inline]
    pub fn placed(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = (Range<usize>, Piece)> {
        self.pieces
            .iter()
            .enumerate()
            .map(move |(index, &piece)| (if index == 0 { range.start } else { range.end }..range.end, piece))
    }

    /// Whether it would hardly have come about by chance: it is a long code, a usual word or letter in one, or has U+FFFD in it.
    pub fn is_solid(&self, chars: &[char], start: usize) -> bool {
        let is_in_word =
            [start - 1, start + self.len].iter().any(|&at| chars.get(at).is_some_and(char::is_ascii_alphabetic));
        let is_solid = |piece: &Piece| matches!(*piece, Piece::Char(ch) if ch > '\u{7ff}' || (is_in_word && ch.is_alphabetic() && is_usual(ch)) || "àèéÀÈÉ¿¡".contains(ch));
        matches!(chars[start], 'Ã' | 'Â')
            || chars[start..start + self.len].contains(&char::REPLACEMENT_CHARACTER)
            || self.pieces.iter().any(is_solid)
    }

    /// à ends many words, and the space for its A0 then merges with the one after it. Portuguese has it at the start of some.
    fn restore_space(&mut self, chars: &[char]) {
        if let ['Ã', ' ', rest @ ..] = chars
            && !matches!(rest, [] | [' ', ..] | ['s'] | ['s', ' ', ..] | ['q', 'u', ..])
        {
            self.pieces.push(Piece::Char(' '));
        }
    }

    #[inline]
    fn takes_loss(&mut self, byte: Byte) -> bool {
        self.doubt += match byte {
            Byte::Lost => LOST,
            Byte::Known(b'?') => LOST_AS_QUESTION_MARK,
            _ => return false,
        };
        true
    }

    #[inline]
    fn utf8(&mut self, cursor: &mut Cursor, mistake: &Mistake) -> Option<Piece> {
        let first = cursor.peek();
        let after_loss =
            || cursor.pending.is_none() && cursor.next > 0 && matches!(cursor.chars[cursor.next - 1], '?' | '\u{fffd}');
        let len = match first {
            Byte::Known(ascii @ ..0x80) if cursor.pending.is_some() => {
                cursor.advance();
                return Some(Piece::Char(ascii.into()));
            }
            Byte::Known(0xC2..=0xDF) => 2,
            Byte::Known(0xE0..=0xEF) => 3,
            // Beyond F0, only the tags in flags and rare variation selectors are in use.
            Byte::Known(0xF0) => 4,
            Byte::Known(0xF3) if cursor.code_at(cursor.next + 1) == Some(0xA0) => 4,
            // One sign may stand for a pair that held the end of one character and the start of this one.
            Byte::Known(0x80..=0xBF) if mistake.reads_pairs() && after_loss() => 2,
            _ if mistake.reads_pairs() && self.takes_loss(first) => 3,
            _ => return None,
        };
        cursor.advance();
        let (mut bytes, mut known, mut is_whole) = match first {
            Byte::Known(byte @ 0x80..) => ([byte, 0, 0, 0], 1, byte >= 0xC2),
            _ => ([0; 4], 0, false),
        };
        for position in 1..len {
            if mistake.reads_pairs() {
                cursor.choose_code(len - position);
            }
            let byte = match cursor.peek() {
                Byte::Known(byte @ 0x80..=0xBF) => byte,
                Byte::Known(b' ') if !mistake.reads_pairs() => {
                    self.doubt += SPACE_FOR_A0;
                    0xA0
                }
                lost if known > 0 && self.takes_loss(lost) => {
                    is_whole = false;
                    cursor.advance();
                    continue;
                }
                _ if !is_whole && known > 0 => break,
                Byte::Known(..0x80) | Byte::End if known > 1 || !self.pieces.is_empty() => {
                    (self.doubt, is_whole) = (self.doubt + CUT, false);
                    break;
                }
                _ => return None,
            };
            cursor.advance();
            (bytes[known], known) = (byte, known + 1);
        }
        if !is_whole {
            return Some(Piece::Broken([bytes[0], bytes[1], bytes[2]], known as u8));
        }
        let ch = Encoding::UTF_8.decode_one(&bytes)?.ch;
        // U+FFFD read as GBK is 锟斤拷, which is left for `destroyed`.
        let is_ruin = ch == char::REPLACEMENT_CHARACTER && mistake.read == Encoding::GBK;
        (!is_ruin && !hanpipe_stage::Context::is_reserved(ch)).then_some(Piece::Char(ch))
    }

    #[inline]
    fn legacy(&mut self, cursor: &mut Cursor, written: Encoding) -> Option<Piece> {
        let first = cursor.peek();
        cursor.advance();
        let second = cursor.peek();
        let piece = match (first, second) {
            (Byte::Known(lead @ 0x80..), Byte::Known(digit @ b'0'..=b'9')) if written == Encoding::GBK => {
                let [third, fourth] = [(); 2].map(|()| {
                    cursor.advance();
                    if let Byte::Known(byte) = cursor.peek() { byte } else { 0 }
                });
                Piece::Char(written.decode_one(&[lead, digit, third, fourth]).filter(|code| code.len == 4)?.ch)
            }
            (Byte::Known(lead @ 0x80..), Byte::Known(trail)) if trail != b'?' => {
                let trail = if trail == b' ' { 0xA0 } else { trail };
                self.doubt += if second == Byte::Known(b' ') { SPACE_FOR_A0 } else { 0.0 };
                let code = written.decode_one(&[lead, trail]).filter(|code| code.mark.is_none())?;
                if code.len == 1 {
                    return Some(Piece::Char(code.ch));
                }
                Piece::Char(code.ch)
            }
            (Byte::Known(lead @ 0x80..), _) if self.takes_loss(second) => Piece::Broken([lead, 0, 0], 1),
            (Byte::Known(lead @ 0x80..), _) => return Some(Piece::Char(written.decode_one(&[lead])?.ch)),
            (_, Byte::Known(trail @ 0x40..)) if cursor.code_at(cursor.next) <= Some(0xFF) && self.takes_loss(first) => {
                Piece::Broken([trail, 0, 0], 1)
            }
            _ => return None,
        };
        cursor.advance();
        Some(piece)
    }
}
