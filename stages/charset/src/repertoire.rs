//! Which codes each label may write: those that other programs read under it. Reading is more generous.

use crate::{Encoding, Family};
use std::collections::HashMap;
use std::sync::LazyLock;

impl Encoding {
    /// Whether this label has `code`, which its family reads as `ch`.
    #[inline]
    pub(crate) fn has_code(self, code: &[u8], ch: char) -> bool {
        let is_private_use = matches!(ch, '\u{e000}'..='\u{f8ff}');
        match (self, code) {
            (Self::GB2312, _) => is_in_gb2312(code),
            (Self::GBK, _) => is_in_cp936(code) && !is_private_use,
            (Self::CP936, _) => is_in_cp936(code),
            // GB18030 has two bytes for the euro sign.
            (Self::GB18030, _) => code.len() > 1,
            (Self::BIG5, _) => is_in_big5(code),
            (Self::CP950, _) => is_in_big5(code) || is_private_use,
            (Self::BIG5_HKSCS, _) => is_in_hkscs(code),
            (Self::EUC_KR, _) => matches!(code, [0xA1..=0xFE, 0xA1..=0xFE]),
            (Self::TIS_620, &[byte]) => byte > 0xA0,
            _ => true,
        }
    }

    /// A code for `ch` in a label that has codes which encoding_rs does not write.
    pub(crate) fn other_code(self, ch: char) -> Option<[u8; 2]> {
        static BIG5: LazyLock<HashMap<char, [u8; 2]>> = LazyLock::new(|| codes_of(Encoding::BIG5));
        static CP950: LazyLock<HashMap<char, [u8; 2]>> = LazyLock::new(|| codes_of(Encoding::CP950));
        static HKSCS: LazyLock<HashMap<char, [u8; 2]>> = LazyLock::new(|| codes_of(Encoding::BIG5_HKSCS));
        static CP949: LazyLock<HashMap<char, [u8; 2]>> = LazyLock::new(|| codes_of(Encoding::CP949));
        let codes = match self {
            Self::BIG5 => &BIG5,
            Self::CP950 => &CP950,
            Self::BIG5_HKSCS => &HKSCS,
            Self::CP949 => &CP949,
            _ => return None,
        };
        codes.get(&ch).copied()
    }

    /// Whether the bytes 80 to 9F are the C1 controls, where the Windows page that this is read as has letters.
    pub(crate) fn has_c1_controls(self) -> bool {
        self.family() == Family::SingleByte && self.superset() != self && self != Self::TIS_620
    }
}

/// The first two-byte code of each character in `encoding`.
fn codes_of(encoding: Encoding) -> HashMap<char, [u8; 2]> {
    let mut codes = HashMap::new();
    for pair in (0x8140..=0xFEFE_u16).map(u16::to_be_bytes) {
        if let Some(code) = encoding.decode_one(&pair)
            && code.mark.is_none()
            && encoding.has_code(&pair, code.ch)
        {
            codes.entry(code.ch).or_insert(pair);
        }
    }
    codes
}

fn is_in_gb2312(code: &[u8]) -> bool {
    matches!(
        code,
        [0xA1 | 0xA3 | 0xB0..=0xD6 | 0xD8..=0xF7, 0xA1..=0xFE]
            | [0xA2, 0xB1..=0xE2 | 0xE5..=0xEE | 0xF1..=0xFC]
            | [0xA4, 0xA1..=0xF3]
            | [0xA5, 0xA1..=0xF6]
            | [0xA6, 0xA1..=0xB8 | 0xC1..=0xD8]
            | [0xA7, 0xA1..=0xC1 | 0xD1..=0xF1]
            | [0xA8, 0xA1..=0xBA | 0xC5..=0xE9]
            | [0xA9, 0xA4..=0xEF]
            | [0xD7, 0xA1..=0xF9]
    )
}

/// All but the characters that GB18030 added.
fn is_in_cp936(code: &[u8]) -> bool {
    !matches!(
        code,
        [0xA6, 0xD9..=0xDF | 0xEC | 0xED | 0xF3] | [0xA8, 0xBC | 0xBF] | [0xA9, 0x89..=0x95] | [0xFE, 0x50..=0xA0]
    )
}

/// Big5 with the additions of code page 950: the euro sign, and F9D6 to F9FD.
fn is_in_big5(code: &[u8]) -> bool {
    let &[lead, trail] = code else { return false };
    matches!(u16::from_be_bytes([lead, trail]), 0xA140..=0xA3BF | 0xA3E1 | 0xA440..=0xC67E | 0xC940..=0xF9FD)
}

/// Codes that HKSCS readers take for other signs than code page 950 does.
const DISPUTED_SIGNS: [u16; 11] =
    [0xA145, 0xA14E, 0xA1C2, 0xA1E3, 0xA1F2, 0xA1F3, 0xA241, 0xA242, 0xA244, 0xA246, 0xA247];

/// Second codes of a character, which HKSCS keeps only for old data and its readers refuse.
const COMPATIBILITY_POINTS: [u16; 90] = [
    0x8E69, 0x8E6F, 0x8E7E, 0x8EAB, 0x8EB4, 0x8ECD, 0x8ED0, 0x8F57, 0x8F69, 0x8F6E, 0x8FCB, 0x8FCC, 0x8FFE, 0x906D,
    0x907A, 0x90DC, 0x90F1, 0x91BF, 0x9244, 0x92AF, 0x92B0, 0x92B1, 0x92B2, 0x92C8, 0x92D1, 0x9447, 0x94CA, 0x95D9,
    0x9644, 0x96ED, 0x96FC, 0x9B76, 0x9B78, 0x9B7B, 0x9BC6, 0x9BDE, 0x9BEC, 0x9BF6, 0x9C42, 0x9C53, 0x9C62, 0x9C68,
    0x9C6B, 0x9C77, 0x9CBC, 0x9CBD, 0x9CD0, 0x9D57, 0x9D5A, 0x9DC4, 0x9EA9, 0x9EEF, 0x9EFD, 0x9F60, 0x9F66, 0x9FCB,
    0x9FD8, 0xA063, 0xA077, 0xA0D5, 0xA0DF, 0xA0E4, 0xC6CF, 0xC6D3, 0xC6D5, 0xC6D7, 0xC6DE, 0xC6DF, 0xFA5F, 0xFA66,
    0xFABD, 0xFAC5, 0xFAD5, 0xFB48, 0xFBB8, 0xFBF3, 0xFBF9, 0xFC4F, 0xFC6C, 0xFCB9, 0xFCE2, 0xFCF1, 0xFDB7, 0xFDB8,
    0xFDBB, 0xFDF1, 0xFE52, 0xFE6F, 0xFEAA, 0xFEDD,
];

fn is_in_hkscs(code: &[u8]) -> bool {
    let &[lead, trail] = code else { return false };
    let code = u16::from_be_bytes([lead, trail]);
    let is_control_picture_or_euro = matches!(code, 0xA3C0..=0xA3E1);
    !is_control_picture_or_euro && !DISPUTED_SIGNS.contains(&code) && COMPATIBILITY_POINTS.binary_search(&code).is_err()
}
