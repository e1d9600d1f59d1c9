//! The bytes that a misread character came from.
//!
//! Encoding the character will not do: an encoder picks one of two codes, and refuses some that decoders accept.

use hanpipe_charset::{Encoding, Family};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::sync::OnceLock;

/// One or two bytes, the first in the high half; a single byte is below 100 hex. 0 is none.
pub type Code = u16;

pub struct Unreader {
    /// The usual code of each BMP character.
    usual: Cow<'static, [[u8; 2]]>,
    /// A second code for some, and the only one for characters beyond the BMP.
    other: FxHashMap<char, Code>,
}

/// GB18030-2022 gave characters to these codes. Windows and Python still read them as private use.
const GBK_PRIVATE_USE: [(u32, Code, u16); 14] = [
    (0xE5E5, 0xA3A0, 1),
    (0xE76C, 0xA2E3, 1),
    (0xE78D, 0xA6D9, 7),
    (0xE794, 0xA6EC, 2),
    (0xE796, 0xA6F3, 1),
    (0xE7C7, 0xA8BC, 1),
    (0xE7C8, 0xA8BF, 1),
    (0xE7E7, 0xA989, 13),
    (0xE81E, 0xFE59, 1),
    (0xE826, 0xFE61, 1),
    (0xE82B, 0xFE66, 2),
    (0xE832, 0xFE6D, 1),
    (0xE843, 0xFE7E, 1),
    (0xF8F5, 0x00FF, 1),
];

impl Unreader {
    pub fn of(read: Encoding) -> &'static Self {
        static ALL: [OnceLock<Unreader>; Encoding::COUNT] = [const { OnceLock::new() }; _];
        ALL[read.index()].get_or_init(|| super::baked::unreader(read).map_or_else(|| Self::new(read), Self::from_bytes))
    }

    /// The usual codes, and then six bytes for each other.
    #[allow(dead_code, reason = "only the build script writes them")]
    pub fn to_bytes(&self) -> Vec<u8> {
        let others =
            self.other.iter().flat_map(|(&ch, code)| u32::from(ch).to_le_bytes().into_iter().chain(code.to_le_bytes()));
        self.usual.as_flattened().iter().copied().chain(others).collect()
    }

    fn from_bytes(bytes: &'static [u8]) -> Self {
        let (usual, others) = bytes.split_at(2 << 16);
        let other = |&[a, b, c, d, low, high]: &[u8; 6]| {
            Some((char::from_u32(u32::from_le_bytes([a, b, c, d]))?, Code::from_le_bytes([low, high])))
        };
        Self { usual: usual.as_chunks().0.into(), other: others.as_chunks().0.iter().filter_map(other).collect() }
    }

    fn new(read: Encoding) -> Self {
        let mut this = Self { usual: bytemuck::zeroed_vec(0x10000).into(), other: FxHashMap::default() };
        let pairs = (0x8140..0xFEFF).filter(|_| read.family() != Family::SingleByte);
        for code in (0x80..=0xFF).chain(pairs) {
            let bytes = Code::to_be_bytes(code);
            let bytes = &bytes[usize::from(code < 0x100)..];
            if let Some(found) = read.decode_one(bytes).filter(|found| found.len == bytes.len() && found.mark.is_none())
            {
                this.add(found.ch.into(), code);
            }
        }
        match read.family() {
            Family::Gb => {
                for (first, code, count) in GBK_PRIVATE_USE {
                    (0..count).for_each(|step| this.add(first + u32::from(step), code + step));
                }
            }
            Family::Big5 => {
                let in_rows = |codes: std::ops::RangeInclusive<Code>| {
                    codes.filter(|code| matches!(code & 0xFF, 0x40..=0x7E | 0xA1..=0xFE))
                };
                let private =
                    [0xFA40..=0xFEFE, 0x8E40..=0xA0FE, 0x8140..=0x8DFE, 0xC6A1..=0xC8FE].into_iter().flat_map(in_rows);
                (0xE000..).zip(private).chain([(0x80, 0x80), (0xF8F8, 0xFF)]).for_each(|(ch, code)| this.add(ch, code));
            }
            Family::ShiftJis => (0xF8F0..).zip([0xA0, 0xFD, 0xFE, 0xFF]).for_each(|(ch, code)| this.add(ch, code)),
            _ => (0x80..0xA0).for_each(|byte| this.add(byte.into(), byte)),
        }
        this
    }

    fn add(&mut self, ch: u32, code: Code) {
        match self.usual.to_mut().get_mut(ch as usize) {
            Some(usual) if [0, code].contains(&Code::from_le_bytes(*usual)) => *usual = code.to_le_bytes(),
            _ => drop(self.other.entry(char::from_u32(ch).unwrap_or_default()).or_insert(code)),
        }
    }

    /// The code of a character that is not ASCII.
    #[inline]
    pub fn code(&self, ch: char) -> Option<Code> {
        self.usual
            .get(ch as usize)
            .copied()
            .map(Code::from_le_bytes)
            .or_else(|| self.other_code(ch))
            .filter(|&code| code != 0)
    }

    /// Another code that is read as the same character.
    pub fn other_code(&self, ch: char) -> Option<Code> {
        self.other.get(&ch).copied()
    }
}
