//! The codes that double-byte encodings leave to their users, and the private-use characters that Windows gives them.

use crate::{Encoding, Family};
use std::ops::RangeInclusive;

/// Windows numbers the codes of all areas in turn, from here.
const FIRST_PRIVATE_USE: u32 = 0xE000;

/// The codes from `first` to `last` whose second byte is in `trails`.
struct Area {
    first: u16,
    last: u16,
    trails: &'static [RangeInclusive<u8>],
}

#[expect(clippy::single_range_in_vec_init, reason = "the others have two ranges")]
const HIGH_TRAILS: &[RangeInclusive<u8>] = &[0xA1..=0xFE];
const BIG5_TRAILS: &[RangeInclusive<u8>] = &[0x40..=0x7E, 0xA1..=0xFE];

const GBK: &[Area] = &[
    Area { first: 0xAAA1, last: 0xAFFE, trails: HIGH_TRAILS },
    Area { first: 0xF8A1, last: 0xFEFE, trails: HIGH_TRAILS },
    Area { first: 0xA140, last: 0xA7A0, trails: &[0x40..=0x7E, 0x80..=0xA0] },
];
const BIG5: &[Area] = &[
    Area { first: 0xFA40, last: 0xFEFE, trails: BIG5_TRAILS },
    Area { first: 0x8E40, last: 0xA0FE, trails: BIG5_TRAILS },
    Area { first: 0x8140, last: 0x8DFE, trails: BIG5_TRAILS },
    Area { first: 0xC6A1, last: 0xC8FE, trails: BIG5_TRAILS },
];
const SHIFT_JIS: &[Area] = &[Area { first: 0xF040, last: 0xF9FC, trails: &[0x40..=0x7E, 0x80..=0xFC] }];
const EUC_KR: &[Area] = &[
    Area { first: 0xC9A1, last: 0xC9FE, trails: HIGH_TRAILS },
    Area { first: 0xFEA1, last: 0xFEFE, trails: HIGH_TRAILS },
];

impl Area {
    fn contains(&self, code: u16) -> bool {
        let [_, trail] = code.to_be_bytes();
        (self.first..=self.last).contains(&code) && self.trails.iter().any(|trails| trails.contains(&trail))
    }

    /// How many of the area's codes come before `code`.
    fn position(&self, code: u16) -> u32 {
        let trails_below = |limit: u8| -> u32 {
            let below = |trails: &RangeInclusive<u8>| limit.clamp(*trails.start(), trails.end() + 1) - trails.start();
            self.trails.iter().map(below).map(u32::from).sum()
        };
        let rank = |[lead, trail]: [u8; 2]| u32::from(lead) * trails_below(u8::MAX) + trails_below(trail);
        rank(code.to_be_bytes()) - rank(self.first.to_be_bytes())
    }
}

impl Encoding {
    /// The private-use character that Windows reads `code` as, if it is a user-defined code in this encoding's family.
    /// HKSCS has given most of Big5's to other characters.
    pub fn user_defined(self, code: [u8; 2]) -> Option<char> {
        let areas = match self.family() {
            Family::Gb => GBK,
            Family::Big5 => BIG5,
            Family::ShiftJis => SHIFT_JIS,
            Family::EucKr => EUC_KR,
            _ => return None,
        };
        let code = u16::from_be_bytes(code);
        let index = areas.iter().position(|area| area.contains(code))?;
        let earlier: u32 = areas[..index].iter().map(|area| area.position(area.last) + 1).sum();
        char::from_u32(FIRST_PRIVATE_USE + earlier + areas[index].position(code))
    }

    /// The label of this family under which every user-defined code is a character.
    #[inline]
    pub(crate) fn with_user_defined(self) -> Self {
        match self.family() {
            Family::Big5 => Self::CP950,
            Family::EucKr => Self::CP949,
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_area_starts_and_ends_as_in_windows() {
        for (encoding, code, ch) in [
            (Encoding::BIG5, 0xFA40, Some('\u{e000}')),
            (Encoding::BIG5, 0x8E40, Some('\u{e311}')),
            (Encoding::BIG5, 0x84B4, Some('\u{f0e1}')),
            (Encoding::BIG5, 0xC6A1, Some('\u{f6b1}')),
            (Encoding::BIG5, 0xC8FE, Some('\u{f848}')),
            (Encoding::BIG5, 0xC67E, None),
            (Encoding::BIG5, 0x8180, None),
            (Encoding::EUC_KR, 0xC9A1, Some('\u{e000}')),
            (Encoding::EUC_KR, 0xFEFE, Some('\u{e0bb}')),
            (Encoding::EUC_JP, 0xFEFE, None),
        ] {
            assert_eq!(encoding.user_defined(u16::to_be_bytes(code)), ch, "{encoding} {code:x}");
        }
    }

    #[test]
    fn gbk_and_shift_jis_agree_with_their_decoders() {
        for (encoding, count) in [(Encoding::GBK, 1894), (Encoding::SHIFT_JIS, 1880)] {
            let codes = (0..=u16::MAX).map(u16::to_be_bytes);
            let found: Vec<_> = codes.filter_map(|code| Some((code, encoding.user_defined(code)?))).collect();
            assert_eq!(found.len(), count);
            // GB18030 reads A3A0 as a space.
            for (code, ch) in found.into_iter().filter(|&(code, _)| code != [0xA3, 0xA0]) {
                assert_eq!(encoding.decode_one(&code).map(|code| code.ch), Some(ch));
            }
        }
    }
}
