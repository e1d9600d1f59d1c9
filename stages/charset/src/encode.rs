//! Text to bytes.

use crate::catalog::{DOUBLE_BYTE, Family};
use crate::runs::ascii_len;
use crate::{Encoding, utf16_32};
use encoding_rs::EncoderResult;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// For each double-byte family and each BMP character, its one or two bytes, and then zeros. GBK stands for its family.
static SHORT_CODES: &[u8; DOUBLE_BYTE.len() << 17] = include_bytes!(concat!(env!("OUT_DIR"), "/short_codes.bin"));

/// The one to four bytes of a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes([u8; 4]);

impl Bytes {
    fn new(code: &[u8]) -> Self {
        Self(std::array::from_fn(|index| code.get(index).copied().unwrap_or(0)))
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];

    /// No byte after the first is zero, so the zeros at the end are padding.
    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0[..4 - (u32::from_le_bytes(self.0) | 1).leading_zeros() as usize / 8]
    }
}

const NOT_LOOKED_UP: u32 = 0;
const LACKING: u32 = u32::MAX;

impl Encoding {
    /// Whether ASCII is not written as itself, so that text stays UTF-8 until [`finish`](Self::finish).
    #[inline]
    pub fn needs_finish(self) -> bool {
        matches!(self.family(), Family::Wide | Family::Iso2022Jp)
    }

    /// The bytes of `ch`, unless the encoding lacks it or would read it back as another character.
    ///
    /// They are UTF-8 where the encoding [`needs_finish`](Self::needs_finish).
    #[inline]
    pub fn encode_one(self, ch: char) -> Option<Bytes> {
        static CACHES: [OnceLock<Box<[AtomicU32]>>; Encoding::COUNT] = [const { OnceLock::new() }; _];
        if ch.is_ascii() || self.is_unicode() {
            let mut utf8 = [0; 4];
            ch.encode_utf8(&mut utf8);
            let is_shift = matches!(ch, '\x0e' | '\x0f' | '\x1b') && self == Self::ISO_2022_JP;
            return (!is_shift).then_some(Bytes(utf8));
        }
        if let Some(codes) = SHORT_CODES.as_chunks::<{ 2 << 16 }>().0.get(self.family() as usize)
            && let Some(&[first, second]) = codes.as_chunks().0.get(ch as usize)
            && first != 0
            && let code = Bytes([first, second, 0, 0])
            && self.has_code(&code, ch)
        {
            return Some(code);
        }
        let cache = CACHES[self.index()].get_or_init(|| bytemuck::zeroed_slice_box(0x20000));
        let Some(slot) = cache.get(ch as usize) else { return self.look_up(ch) };
        match slot.load(Relaxed) {
            NOT_LOOKED_UP => {
                let bytes = self.look_up(ch);
                slot.store(bytes.map_or(LACKING, |bytes| u32::from_le_bytes(bytes.0)), Relaxed);
                bytes
            }
            LACKING => None,
            code => Some(Bytes(code.to_le_bytes())),
        }
    }

    /// Whether `ch` can be written so that it reads back the same.
    #[inline]
    pub fn holds(self, ch: char) -> bool {
        self.is_unicode() || self.encode_one(ch).is_some()
    }

    #[inline(never)]
    fn look_up(self, ch: char) -> Option<Bytes> {
        match self.family() {
            Family::SingleByte => self.single_byte(ch).map(|byte| Bytes::new(&[byte])),
            Family::Iso2022Jp => {
                let text = ch.to_string();
                let codec = self.entry().codec;
                let reads_back = codec.decode_without_bom_handling(&codec.encode(&text).0).0 == text;
                reads_back.then(|| Bytes::new(text.as_bytes()))
            }
            _ => self.usual_code(ch).or_else(|| self.other_code(ch).map(|code| Bytes::new(&code))),
        }
    }

    fn single_byte(self, ch: char) -> Option<u8> {
        if self.has_c1_controls() && ch.is_control() {
            return u8::try_from(ch).ok();
        }
        let byte = 0x80 + self.upper_half().iter().position(|&known| known == Some(ch))? as u8;
        let is_control = self.has_c1_controls() && byte < 0xA0;
        (!is_control && self.has_code(&[byte], ch)).then_some(byte)
    }

    /// The code that encoding_rs writes, if this label has it and it reads back the same.
    fn usual_code(self, ch: char) -> Option<Bytes> {
        let mut buffer = [0; 16];
        let mut encoder = self.entry().codec.new_encoder();
        let (result, _, len) =
            encoder.encode_from_utf8_without_replacement(ch.encode_utf8(&mut [0; 4]), &mut buffer, true);
        let code = &buffer[..len];
        let is_right =
            result == EncoderResult::InputEmpty && self.decode_one(code)?.ch == ch && self.has_code(code, ch);
        is_right.then(|| Bytes::new(code))
    }

    /// Appends `text` up to the first character that the encoding lacks, and returns its position.
    pub fn encode_held(self, text: &str, out: &mut Vec<u8>) -> usize {
        if self.is_unicode() {
            out.extend_from_slice(text.as_bytes());
            return text.len();
        }
        let mut rest = text.chars();
        loop {
            let at = text.len() - rest.as_str().len();
            let Some(ch) = rest.next() else { return at };
            if ch.is_ascii() && self != Self::ISO_2022_JP {
                let (ascii, after) = text[at..].split_at(ascii_len(&text.as_bytes()[at..]));
                out.extend_from_slice(ascii.as_bytes());
                rest = after.chars();
                continue;
            }
            let Some(bytes) = self.encode_one(ch) else { return at };
            // Writing four bytes and taking some back is quicker than a copy of unknown length.
            let end = out.len() + bytes.len();
            out.extend_from_slice(&bytes.0);
            out.truncate(end);
        }
    }

    /// Appends the real bytes of whole lines that were encoded for an encoding that
    /// [`needs_finish`](Self::needs_finish). For any other, appends them as they are.
    pub fn finish(self, lines: &[u8], out: &mut Vec<u8>) {
        match self.needs_finish().then(|| simdutf8::basic::from_utf8(lines)) {
            Some(Ok(text)) if self.family() == Family::Wide => utf16_32::encode(self, text, out),
            Some(Ok(text)) => out.extend_from_slice(&self.entry().codec.encode(text).0),
            _ => out.extend_from_slice(lines),
        }
    }

    /// The bytes that `ch` adds to finished output after `previous`, with any escapes that it needs.
    pub fn width(self, previous: Option<char>, ch: char) -> Option<usize> {
        let len = self.encode_one(ch)?.len();
        let is_roman = |ch| matches!(ch, '¥' | '‾');
        Some(match self.family() {
            Family::Wide => utf16_32::unit_len(self).max(2 * ch.len_utf16()),
            Family::Iso2022Jp if is_roman(ch) => 7,
            Family::Iso2022Jp if len > 1 => {
                2 + 6 * usize::from(previous.is_none_or(|ch| ch.is_ascii() || is_roman(ch)))
            }
            _ => len,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_written_reads_back_the_same() {
        for encoding in Encoding::all().filter(|&known| known.family() != Family::Wide) {
            for ch in ('\0'..='\u{ffff}').chain(['😀', '𠮷', '𨋢']) {
                if encoding.has_c1_controls() && ch.is_control() {
                    continue;
                }
                let Some(bytes) = encoding.encode_one(ch) else { continue };
                let mut finished = Vec::new();
                let mut text = String::new();
                encoding.finish(&bytes, &mut finished);
                encoding.decode(&finished, &mut text, &mut |_, out| out.push('?'));
                assert_eq!(text, ch.to_string(), "{encoding}");
                assert_eq!(encoding.width(None, ch), Some(finished.len()), "{encoding} {ch}");
            }
        }
    }

    #[test]
    fn narrow_labels_mean_exactly_their_sets() {
        let count = |encoding: Encoding| ('\u{80}'..='\u{ffff}').filter(|&ch| encoding.holds(ch)).count();
        assert_eq!([Encoding::GB2312, Encoding::LATIN_1, Encoding::ASCII].map(count), [7445, 128, 0]);
        assert!(!Encoding::LATIN_1.holds('€') && !Encoding::SHIFT_JIS.holds('¥'));
        assert_eq!(Encoding::GBK.encode_one('€').as_deref(), Some(&[0x80][..]));
    }

    #[test]
    fn a_label_writes_what_other_programs_read_under_it() {
        for (encoding, ch, code) in [
            (Encoding::GBK, '䜣', &b""[..]),
            (Encoding::CP936, '䶮', b""),
            (Encoding::GB18030, '䶮', b"\xfe\x9f"),
            (Encoding::GBK, '\u{e000}', b""),
            (Encoding::CP936, '\u{e000}', b"\xaa\xa1"),
            (Encoding::BIG5, '①', b""),
            (Encoding::BIG5, '堃', b""),
            (Encoding::BIG5, '仝', b"\xc9\x69"),
            (Encoding::BIG5, '裏', b"\xf9\xd8"),
            (Encoding::BIG5, '\u{f0e1}', b""),
            (Encoding::CP950, '\u{f0e1}', b"\x84\xb4"),
            (Encoding::BIG5_HKSCS, '①', b"\xc6\xa1"),
            (Encoding::BIG5_HKSCS, '嘅', b"\x9d\xef"),
            (Encoding::BIG5_HKSCS, '𨋢', b"\x9d\xf2"),
            (Encoding::BIG5_HKSCS, '€', b""),
            (Encoding::EUC_KR, '똠', b""),
            (Encoding::CP949, '똠', b"\x8c\x63"),
            (Encoding::CP949, '\u{e000}', b"\xc9\xa1"),
            (Encoding::ISO_8859_9, '€', b""),
            (Encoding::ISO_8859_9, 'ğ', b"\xf0"),
            (Encoding::ISO_8859_9, '\u{85}', b"\x85"),
            (Encoding::TIS_620, '…', b""),
            (Encoding::CP850, 'ø', b"\x9b"),
        ] {
            assert_eq!(encoding.encode_one(ch).as_deref().unwrap_or_default(), code, "{encoding} {ch}");
        }
    }
}
