//! Bytes to text.

use crate::catalog::{DOUBLE_BYTE, Family};
use crate::realign::{Step, realign};
use crate::runs::{ascii_len, runs};
use crate::{Encoding, iso2022};
use std::ops::Range;
use std::sync::OnceLock;

/// For each double-byte family and each pair from 80 00 up, its BMP character or 0.
static CODES: &[u8; DOUBLE_BYTE.len() << 16] = include_bytes!(concat!(env!("OUT_DIR"), "/codes.bin"));

/// Takes bytes that do not decode, and the text so far, to which it may add something in their place.
pub type OnInvalid<'a> = dyn FnMut(&[u8], &mut String) + 'a;

/// One decoded code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    /// The character.
    pub ch: char,
    /// A combining mark after it, which four Big5 codes have.
    pub mark: Option<char>,
    /// The number of bytes.
    pub len: usize,
}

impl Code {
    #[inline]
    fn new(ch: char, len: usize) -> Self {
        Self { ch, mark: None, len }
    }

    /// Appends the code's text.
    #[inline]
    pub fn push_to(self, out: &mut String) {
        out.push(self.ch);
        if let Some(mark) = self.mark {
            out.push(mark);
        }
    }
}

impl Encoding {
    /// The code that `bytes` start with, if they start with one.
    ///
    /// ISO-2022-JP has only its ASCII here, and UTF-16 and UTF-32 go through [`crate::utf16_32`] instead.
    #[inline(always)]
    pub fn decode_one(self, bytes: &[u8]) -> Option<Code> {
        let &lead = bytes.first()?;
        if lead.is_ascii() {
            return Some(Code::new(lead.into(), 1));
        }
        match self.family() {
            Family::Utf8 => decode_utf8(bytes),
            Family::SingleByte => Some(Code::new(self.upper_half()[usize::from(lead - 0x80)]?, 1)),
            Family::Iso2022Jp | Family::Wide => None,
            family => {
                let pair = u16::from_be_bytes([lead, bytes.get(1).copied().unwrap_or(0)]);
                let index = (family as usize) << 15 | usize::from(pair - 0x8000);
                match u16::from_le_bytes(CODES.as_chunks().0[index]) {
                    0 => decode_unusual(family, bytes).or_else(|| self.decode_user_defined(bytes)),
                    code => Some(Code::new(char::from_u32(code.into())?, 2)),
                }
            }
        }
    }

    #[inline(never)]
    fn decode_user_defined(self, bytes: &[u8]) -> Option<Code> {
        if self != self.with_user_defined() {
            return None;
        }
        Some(Code::new(self.user_defined(*bytes.first_chunk()?)?, 2))
    }

    /// What the bytes from 80 up stand for in a single-byte encoding.
    #[inline]
    pub(crate) fn upper_half(self) -> &'static [Option<char>; 128] {
        static HALVES: [OnceLock<Box<[Option<char>; 128]>>; Encoding::COUNT] = [const { OnceLock::new() }; _];
        HALVES[self.index()].get_or_init(|| {
            let bytes: Vec<u8> = (0x80..=0xFF).collect();
            let text = if self == Self::ASCII { String::new() } else { self.entry().text(&bytes) };
            let mut chars = text.chars();
            Box::new(std::array::from_fn(|_| chars.next().filter(|&ch| ch != char::REPLACEMENT_CHARACTER)))
        })
    }

    /// Appends the text of `line`.
    ///
    /// UTF-8 includes CESU-8 pairs. In a double-byte encoding, a run of bytes that does not decode
    /// is realigned around its half characters; a run that decodes never is. A user-defined code is one
    /// character, or one error under a label that has no character for it.
    pub fn decode(self, line: &[u8], out: &mut String, invalid: &mut OnInvalid) {
        match self.family() {
            Family::Iso2022Jp => iso2022::decode(line, out, invalid),
            Family::Utf8 | Family::SingleByte | Family::Wide => self.decode_aligned(line, out, invalid),
            _ => self.decode_by_run(line, out, invalid),
        }
    }

    /// Appends the text of `bytes` up to the first that does not decode, and returns its position.
    pub fn decode_valid(self, bytes: &[u8], out: &mut String) -> usize {
        let mut at = 0;
        if self.family() == Family::Utf8 {
            let valid =
                simdutf8::compat::from_utf8(bytes).or_else(|error| str::from_utf8(&bytes[..error.valid_up_to()]));
            at = valid.map_or(0, str::len);
            out.push_str(valid.unwrap_or_default());
        }
        loop {
            if let Some(codes) = CODES.as_chunks::<{ 1 << 16 }>().0.get(self.family() as usize) {
                while let Some(&pair @ [0x80..=0xFF, _]) = bytes[at..].first_chunk()
                    && let code @ 0x800.. =
                        u16::from_le_bytes(codes.as_chunks().0[usize::from(u16::from_be_bytes(pair) & 0x7FFF)])
                    && let Some(ch) = char::from_u32(code.into())
                {
                    out.push(ch);
                    at += 2;
                }
            }
            let Some(code) = self.decode_one(&bytes[at..]) else { return at };
            if code.ch.is_ascii() && bytes.get(at + 1).is_some_and(u8::is_ascii) {
                let ascii = &bytes[at..at + ascii_len(&bytes[at..])];
                out.push_str(simdutf8::basic::from_utf8(ascii).unwrap_or_default());
                at += ascii.len();
            } else {
                code.push_to(out);
                at += code.len;
            }
        }
    }

    /// Whether `other` gives the same text for `bytes`.
    #[inline]
    pub fn reads_as(self, other: Self, mut bytes: &[u8]) -> bool {
        while !bytes.is_empty() {
            let code = self.decode_one(bytes);
            if code != other.decode_one(bytes) {
                return false;
            }
            bytes = &bytes[code.map_or(1, |code| code.len)..];
        }
        true
    }

    /// For encodings in which a bad byte does not shift the characters after it.
    fn decode_aligned(self, mut bytes: &[u8], out: &mut String, invalid: &mut OnInvalid) {
        loop {
            bytes = &bytes[self.decode_valid(bytes, out)..];
            if bytes.is_empty() {
                return;
            }
            while !bytes.is_empty() && self.decode_one(bytes).is_none() {
                let (bad, rest) = bytes.split_at(self.invalid_len(bytes));
                invalid(bad, out);
                bytes = rest;
            }
        }
    }

    /// How many bytes make one error, where `bytes` do not start with a code: all of a cut UTF-8 character, or of
    /// a user-defined code.
    pub(crate) fn invalid_len(self, bytes: &[u8]) -> usize {
        let cut = || bytes[..bytes.len().min(4)].utf8_chunks().next().map_or(1, |chunk| chunk.invalid().len());
        if self.family() == Family::Utf8 {
            cut()
        } else {
            self.with_user_defined().decode_one(bytes).map_or(1, |code| code.len)
        }
    }

    fn decode_by_run(self, line: &[u8], out: &mut String, invalid: &mut OnInvalid) {
        let start = out.len();
        if self.decode_valid(line, out) == line.len() {
            return;
        }
        out.truncate(start);
        let mut done = 0;
        self.for_each_fault(line, |step, range| {
            self.decode_aligned(&line[done..range.start], out, invalid);
            done = range.end;
            match step.split_code(self, &line[range.clone()]) {
                Some(code) => {
                    code.push_to(out);
                    self.decode_valid(&line[range.start + 1..range.end - 1], out);
                }
                None => invalid(&line[range], out),
            }
        });
        self.decode_aligned(&line[done..], out, invalid);
    }

    /// Visits each half character of a double-byte `line`, and each character with a colour code inside it.
    pub(crate) fn for_each_fault(self, line: &[u8], mut visit: impl FnMut(Step, Range<usize>)) {
        let whole = self.with_user_defined();
        for run in runs(line) {
            let mut at = run.start;
            while let Some(code) = whole.decode_one(&line[at..run.end]) {
                at += code.len;
            }
            if at < run.end {
                realign(whole, line, run, &mut visit);
            }
        }
    }
}

#[inline]
fn decode_utf8(bytes: &[u8]) -> Option<Code> {
    let bits = |byte: u8| u32::from(byte & 0x3F);
    let (code, len, least) = match *bytes {
        [a @ 0xC2..=0xDF, b @ 0x80..=0xBF, ..] => (bits(a & 0x1F) << 6 | bits(b), 2, 0x80),
        // CESU-8: a surrogate pair, with each half written like a character.
        [0xED, a @ 0xA0..=0xAF, b @ 0x80..=0xBF, 0xED, c @ 0xB0..=0xBF, d @ 0x80..=0xBF, ..] => {
            (0x10000 + (bits(a & 15) << 16 | bits(b) << 10 | bits(c & 15) << 6 | bits(d)), 6, 0)
        }
        [a @ 0xE0..=0xEF, b @ 0x80..=0xBF, c @ 0x80..=0xBF, ..] => {
            (bits(a & 15) << 12 | bits(b) << 6 | bits(c), 3, 0x800)
        }
        [a @ 0xF0..=0xF4, b @ 0x80..=0xBF, c @ 0x80..=0xBF, d @ 0x80..=0xBF, ..] => {
            (bits(a & 7) << 18 | bits(b) << 12 | bits(c) << 6 | bits(d), 4, 0x10000)
        }
        _ => return None,
    };
    if code < least {
        return None;
    }
    Some(Code::new(char::from_u32(code)?, len))
}

/// Codes that are not two bytes for one BMP character.
#[inline(never)]
fn decode_unusual(family: Family, bytes: &[u8]) -> Option<Code> {
    let len = match (family, bytes) {
        (Family::Gb, [0x80, ..]) | (Family::ShiftJis, [0x80 | 0xA1..=0xDF, ..]) => 1,
        (Family::Big5, [0x87..=0xA0 | 0xC8 | 0xFA..=0xFE, 0x40..=0xFF, ..]) => 2,
        (Family::EucJp, [0x8F, 0xA1..=0xFF, 0xA1..=0xFF, ..]) => 3,
        (Family::Gb, [_, b'0'..=b'9', 0x81..=0xFF, b'0'..=b'9', ..]) => 4,
        _ => return None,
    };
    let mut units = [0; 4];
    let mut decoder = DOUBLE_BYTE[family as usize].new_decoder_without_bom_handling();
    let (result, _, written) = decoder.decode_to_utf16_without_replacement(&bytes[..len], &mut units, true);
    let mut chars = char::decode_utf16(units[..written].iter().copied()).flatten();
    let code = Code { ch: chars.next()?, mark: chars.next(), len };
    (result == encoding_rs::DecoderResult::InputEmpty).then_some(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(encoding: Encoding, bytes: &[u8]) -> String {
        let mut text = String::new();
        encoding.decode(bytes, &mut text, &mut |bad, out| out.push_str(&format!("<{}>", bad.escape_ascii())));
        text
    }

    fn gbk(text: &str) -> Vec<u8> {
        encoding_rs::GBK.encode(text).0.into()
    }

    #[test]
    fn every_short_sequence_decodes_as_in_encoding_rs() {
        let ours = [
            Encoding::ASCII,
            Encoding::CP437,
            Encoding::CP850,
            Encoding::CP949,
            Encoding::CP950,
            Encoding::ISO_2022_JP,
        ];
        for encoding in Encoding::all().filter(|known| known.family() != Family::Wide && !ours.contains(known)) {
            let tails: &[&[u8]] = if encoding.family() == Family::SingleByte {
                &[b""]
            } else {
                &[b"", b"\xa1", b"\x81\x30", b"\x9f\x98"]
            };
            for (pair, tail) in (0x8000..=u16::MAX).flat_map(|pair| tails.iter().map(move |tail| (pair, tail))) {
                let bytes = [&pair.to_be_bytes(), *tail].concat();
                let mut text = String::new();
                let whole = encoding.decode_valid(&bytes, &mut text) == bytes.len();
                let theirs = encoding.entry().codec.decode_without_bom_handling_and_without_replacement(&bytes);
                assert_eq!(whole.then_some(text.as_str()), theirs.as_deref(), "{encoding} {bytes:x?}");
            }
        }
    }

    #[test]
    fn a_half_character_does_not_garble_the_rest() {
        let line = [gbk("查询结果已经返"), vec![0xBB], gbk("请稍后重新提交订单 ok")].concat();
        assert_eq!(decoded(Encoding::GBK, &line), r"查询结果已经返<\xbb>请稍后重新提交订单 ok");
        assert_eq!(decoded(Encoding::GBK, &[vec![0xEB], gbk("重新登录")].concat()), r"<\xeb>重新登录");
        assert_eq!(decoded(Encoding::GBK, &[gbk("周末活"), b"\xb6...".into()].concat()), r"周末活<\xb6>...");
    }

    #[test]
    fn every_byte_of_a_damaged_run_is_read_or_reported() {
        let mut state = 1_usize;
        let mut next = |below: usize| {
            state = state * 48271 % 0x7FFF_FFFF;
            state % below
        };
        for encoding in [Encoding::GB18030, Encoding::BIG5, Encoding::SHIFT_JIS, Encoding::EUC_JP, Encoding::EUC_KR] {
            for _ in 0..3000 {
                let bytes = b"\xb0\xa4\xc4\xe0\x88\x8f\x80\xff0@";
                let line: Vec<u8> = (0..1 + next(24)).map(|_| bytes[next(bytes.len())]).collect();
                let mut text = String::new();
                let mut done = 0;
                let mut expected = String::new();
                let valid = |bytes| encoding.entry().codec.decode_without_bom_handling_and_without_replacement(bytes);
                encoding.decode(&line, &mut text, &mut |stray, _| {
                    let at = stray.as_ptr().addr() - line.as_ptr().addr();
                    expected += &valid(&line[done..at]).unwrap();
                    done = at + stray.len();
                });
                assert_eq!(text, expected + &valid(&line[done..]).unwrap(), "{encoding} {line:x?}");
            }
        }
    }

    #[test]
    fn a_colour_code_inside_a_character_comes_after_it() {
        let line = b"\x1b[1;33m\xc5\x77\xaa\x1b[31m\xef\xa5\x1b[1m\x1b[32m\xfa\xc1\x1b[m\x7b";
        assert_eq!(decoded(Encoding::BIG5, line), "\x1b[1;33m歡迎\x1b[31m光\x1b[1m\x1b[32m臨\x1b[m");
        let cut = [gbk("周末活"), b"\xb6\x1b[0mINFO".into()].concat();
        assert_eq!(decoded(Encoding::GBK, &cut), "周末活<\\xb6>\x1b[0mINFO");
    }

    #[test]
    fn a_run_that_decodes_is_never_realigned() {
        let line = [vec![0xEB], gbk("重新登录"), vec![0xB6]].concat();
        assert_eq!(decoded(Encoding::GBK, &line), encoding_rs::GBK.decode(&line).0);
    }

    #[test]
    fn cesu_8_pairs_are_joined_and_lone_halves_stay_visible() {
        assert_eq!(decoded(Encoding::UTF_8, b"\xed\xa0\xbd\xed\xb1\x8d \xed\xa0\xbd"), r"👍 <\xed><\xa0><\xbd>");
        assert_eq!(decoded(Encoding::UTF_8, b"a\xe6\x80b"), r"a<\xe6\x80>b");
    }

    #[test]
    fn a_user_defined_code_is_one_character_or_one_error() {
        let big5 = b"\xa8\x74\xb2\xce\x84\xb4\xbf\xf9\xbb\x7e\x9d\xef";
        assert_eq!(decoded(Encoding::CP950, big5), "系統\u{f0e1}錯誤嘅");
        assert_eq!(decoded(Encoding::BIG5, big5), r"系統<\x84\xb4>錯誤嘅");
        let korean = b"\xbc\xad\xc9\xa1\xb9\xf6";
        assert_eq!(decoded(Encoding::CP949, korean), "서\u{e000}버");
        assert_eq!(decoded(Encoding::EUC_KR, korean), r"서<\xc9\xa1>버");
    }

    #[test]
    fn the_dos_pages_are_whole() {
        assert_eq!(decoded(Encoding::CP850, b"\x80\x9b\xd5\xff"), "Çøı\u{a0}");
        assert_eq!(decoded(Encoding::CP437, b"\x80\xc4\xe1\xff"), "Ç─ß\u{a0}");
    }
}
