//! The bytes that misread characters came from.
//!
//! Encoding the characters will not do: an encoder picks one of two codes, and refuses some that decoders accept.

use super::passage::Passage;
use crate::model::Cost;
use crate::{Encoding, Family};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::OnceLock;

/// One or two bytes, the first in the high half; a single byte is below 100 hex. 0 is none.
type Code = u16;

/// Runs of codes that Windows, Python or Java read otherwise than the web does: the first character, its code, and how
/// many follow on. In GBK these are private use, as they were before GB18030-2022.
const GBK_DIALECTS: &[(u16, Code, u16)] = &[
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
    (0xE854, 0xFE90, 1),
    (0xE864, 0xFEA0, 1),
    (0xF8F5, 0x00FF, 1),
];
/// Python and Java have kana, Cyrillic and numbers in rows C6 and C7, in another order than the web.
const BIG5_DIALECTS: &[(u16, Code, u16)] = &[
    (0x0080, 0x0080, 1),
    (0xF8F8, 0x00FF, 1),
    (0x30FE, 0xC6A1, 1),
    (0x309D, 0xC6A2, 2),
    (0x3005, 0xC6A4, 1),
    (0x3041, 0xC6A5, 83),
    (0x30A1, 0xC6F8, 7),
    (0x30A8, 0xC740, 63),
    (0x30E7, 0xC7A1, 16),
    (0x0414, 0xC7B1, 2),
    (0x0401, 0xC7B3, 1),
    (0x0416, 0xC7B4, 7),
    (0x0423, 0xC7BB, 19),
    (0x0451, 0xC7CE, 1),
    (0x0436, 0xC7CF, 26),
    (0x2460, 0xC7E9, 10),
    (0x2474, 0xC7F3, 10),
];
const SHIFT_JIS_DIALECTS: &[(u16, Code, u16)] = &[(0xF8F0, 0x00A0, 1), (0xF8F1, 0x00FD, 3)];
/// Latin-1, and Windows for the bytes that a page leaves out, read these as controls.
const SINGLE_BYTE_DIALECTS: &[(u16, Code, u16)] = &[(0x0080, 0x0080, 32)];

/// An encoding that text may have been read as.
#[derive(Clone, Copy, Debug)]
pub struct Misreading {
    pub encoding: Encoding,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Whole,
    Part,
}

struct Table {
    /// For each BMP character, its code in each of two dialects. Mostly they are the same.
    codes: Box<[[Code; 2]]>,
    beyond_bmp: FxHashMap<char, Code>,
}

impl Misreading {
    pub fn of(encoding: Encoding) -> Option<Self> {
        let is_reversible = !encoding.is_unicode() && !encoding.needs_finish() && encoding != Encoding::ASCII;
        is_reversible.then_some(Self { encoding })
    }

    fn table(&self) -> &'static Table {
        static TABLES: [OnceLock<Table>; Encoding::COUNT] = [const { OnceLock::new() }; _];
        TABLES[self.encoding.index()].get_or_init(|| Table::new(self.encoding.superset()))
    }

    /// How much of `passage` it gives bytes for.
    pub fn reach(&self, passage: &Passage) -> Reach {
        let table = self.table();
        if passage.chars.iter().all(|&ch| ch.is_ascii() || table.codes(ch)[0] != 0) {
            Reach::Whole
        } else {
            Reach::Part
        }
    }
}

impl Table {
    fn new(encoding: Encoding) -> Self {
        let mut table = Self { codes: bytemuck::zeroed_slice_box(1 << 16), beyond_bmp: FxHashMap::default() };
        let family = encoding.family();
        let pairs = if family == Family::SingleByte { 0..0 } else { 0x8140..0xFEFF };
        // HKSCS repeats some characters of Big5 proper, so it comes last and adds no dialect.
        let is_hkscs = |code: &Code| family == Family::Big5 && !(0xA140..0xFA00).contains(code);
        let proper = (0x80..=0xFF).chain(pairs.clone().filter(|code| !is_hkscs(code)));
        for (code, is_proper) in proper.map(|code| (code, true)).chain(pairs.filter(is_hkscs).map(|code| (code, false)))
        {
            let pair = code.to_be_bytes();
            let bytes = &pair[usize::from(code < 0x100)..];
            let found = encoding.decode_one(bytes).filter(|found| found.len == bytes.len() && found.mark.is_none());
            if let Some(found) = found.filter(|found| is_proper || table.codes(found.ch)[0] == 0) {
                table.add(found.ch, code);
            }
            if let Some(private) = encoding.user_defined(pair) {
                table.add(private, code);
            }
        }
        for byte in (1..0x80).filter(|byte| ![LOST, FOREIGN].contains(byte)) {
            table.add(byte.into(), byte.into());
        }
        table.add(char::REPLACEMENT_CHARACTER, LOST.into());
        let dialects = match family {
            Family::Gb => GBK_DIALECTS,
            Family::Big5 => BIG5_DIALECTS,
            Family::ShiftJis => SHIFT_JIS_DIALECTS,
            Family::SingleByte => SINGLE_BYTE_DIALECTS,
            _ => &[],
        };
        for &(first, code, count) in dialects {
            for step in 0..count {
                table.add(char::from_u32((first + step).into()).unwrap_or_default(), code + step);
            }
        }
        table
    }

    fn add(&mut self, ch: char, code: Code) {
        match self.codes.get_mut(ch as usize) {
            Some(codes @ [0, _]) => *codes = [code; 2],
            Some([_, second]) => *second = code,
            None => _ = self.beyond_bmp.insert(ch, code),
        }
    }

    #[inline]
    fn codes(&self, ch: char) -> [Code; 2] {
        match self.codes.get(ch as usize) {
            Some(&codes) => codes,
            None => [self.beyond_bmp.get(&ch).copied().unwrap_or(0); 2],
        }
    }
}

/// Stands for U+FFFD, where a byte was lost.
pub const LOST: u8 = 0x1A;
/// Stands for a character that the misreading cannot have made.
pub const FOREIGN: u8 = 0x18;

/// The different bytes that misreadings give for a passage. Their buffers are kept from one passage to the next.
#[derive(Default)]
pub struct Restored {
    buffers: Vec<Bytes>,
    len: usize,
}

impl Restored {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn all(&self) -> &[Bytes] {
        &self.buffers[..self.len]
    }

    pub fn add(&mut self, misreading: &Misreading, prior: Cost, passage: &Passage) {
        for dialect in 0..2 {
            if self.buffers.len() == self.len {
                self.buffers.push(Bytes::default());
            }
            let (earlier, [latest, ..]) = self.buffers.split_at_mut(self.len) else { return };
            let has_dialects = latest.restore(misreading, dialect, passage);
            if let Some(known) = earlier.iter_mut().find(|known| known.is_same(latest)) {
                known.read_as.push((misreading.encoding, prior));
            } else if !latest.bytes.is_ascii() {
                latest.read_as.push((misreading.encoding, prior));
                self.len += 1;
            }
            if !has_dialects {
                return;
            }
        }
    }
}

/// The bytes behind a passage.
#[derive(Default)]
pub struct Bytes {
    pub bytes: Vec<u8>,
    /// For each byte, and for the end, the number of its character.
    pub owners: Vec<u16>,
    pub is_single_byte: bool,
    /// The encodings that give these bytes, each with its prior.
    pub read_as: Vec<(Encoding, Cost)>,
}

impl Bytes {
    /// Takes the bytes that `misreading` made `passage` of. Returns whether the other dialect has other ones.
    fn restore(&mut self, misreading: &Misreading, dialect: usize, passage: &Passage) -> bool {
        self.bytes.clear();
        self.owners.clear();
        self.read_as.clear();
        self.is_single_byte = misreading.encoding.family() == Family::SingleByte;
        let table = misreading.table();
        let mut has_dialects = false;
        // Both bytes of a code are written, and a missing first one is written over.
        self.bytes.resize(2 * passage.chars.len(), 0);
        self.owners.resize(2 * passage.chars.len(), 0);
        let mut len = 0;
        for (&ch, index) in passage.chars.iter().zip(0..) {
            let codes = table.codes(ch);
            has_dialects |= codes[0] != codes[1];
            let [first, last] = if codes[dialect] == 0 { [0, FOREIGN] } else { codes[dialect].to_be_bytes() };
            let last_at = len + usize::from(first != 0);
            self.bytes[len] = first;
            self.owners[len] = index;
            self.bytes[last_at] = last;
            self.owners[last_at] = index;
            len = last_at + 1;
        }
        self.bytes.truncate(len);
        self.owners.truncate(len);
        self.owners.push(passage.chars.len() as u16);
        has_dialects
    }

    fn is_same(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.is_single_byte == other.is_single_byte
    }

    /// Whether decoding in `encoding` would just give the passage again.
    pub fn is_read_as(&self, encoding: Encoding) -> bool {
        self.read_as.iter().any(|known| {
            known.0.superset() == encoding || (!self.is_single_byte && known.0.family() == encoding.family())
        })
    }

    /// What the characters of these `bytes` cost, with the one after them.
    #[inline]
    pub fn cost_as_it_is(&self, passage: &Passage, bytes: Range<usize>) -> Cost {
        let end = usize::from(self.owners[bytes.end]) + 1;
        passage.cost(self.owners[bytes.start].into()..end.min(passage.chars.len()))
    }
}
