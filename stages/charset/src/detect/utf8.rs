//! Telling UTF-8 from legacy text that is valid as UTF-8 by chance.

use crate::Encoding;
use crate::runs::ascii_len;

/// Whether `bytes` start with a UTF-8 character, or with the end of a cut one and then a three-byte one.
#[inline]
pub(super) fn starts_like_utf8(bytes: &[u8]) -> bool {
    const TOPS: u64 = 0x8080_8080_8080_8080;
    // Legacy text often starts so by chance, which a branch cannot predict. But soon it has a lead that nothing follows.
    let word = bytes.first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
    let (ascii, lone_leads) = (!word & TOPS, word & word << 1 & !((word & !(word << 1)) >> 8) & TOPS >> 16);
    lone_leads & !ascii & ascii.wrapping_sub(1) == 0
        && matches!(
            bytes,
            [0xC2..=0xF4, 0x80..=0xBF, ..]
                | [0x80..=0xBF, 0xE3..=0xED, 0x80..=0xBF, 0x80..=0xBF, ..]
                | [0x80..=0xBF, 0x80..=0xBF, 0xE3..=0xED, 0x80..=0xBF, 0x80..=0xBF, ..]
        )
}

/// Whether `bytes` are UTF-8 beyond doubt, though perhaps with a character cut at each end. `is_valid` saves a check.
///
/// About one in six GBK characters is valid UTF-8 too, but a row of different ones hardly ever is.
#[inline]
pub(super) fn is_surely_utf8(bytes: &[u8], is_valid: bool) -> bool {
    const ENOUGH: i32 = 12;
    let (mut at, mut weight, mut recent) = (0, 0, ['\0'; 2]);
    let mut allowance = 4;
    while at < bytes.len() && weight < ENOUGH {
        match Encoding::UTF_8.decode_one(&bytes[at..]) {
            Some(code) if code.ch.is_ascii() => at += ascii_len(&bytes[at..]),
            Some(code) => {
                if !recent.contains(&code.ch) {
                    weight += if code.len == 2 { 2 } else { 4 - 3 * i32::from(is_seldom_used(code.ch)) };
                }
                (at, recent) = (at + code.len, [code.ch, recent[0]]);
            }
            None if at < 2 => (at, weight, allowance) = (at + 1, weight - 2, allowance - 1),
            None => return false,
        }
    }
    let is_valid_enough = || match simdutf8::compat::from_utf8(&bytes[at..]) {
        Ok(_) => true,
        Err(_) => bytes[at..].utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>() < allowance,
    };
    weight >= ENOUGH && (is_valid || is_valid_enough())
}

/// Whether nobody would be surprised to find `ch` in UTF-8 text.
#[inline]
pub(super) fn is_ordinary(ch: char) -> bool {
    matches!(ch, '\0'..='\x7f' | '\u{a0}'..='ž' | '\u{300}'..='\u{328}' | 'ΐ'..='ώ' | 'Ѐ'..='џ' | 'א'..='ת' | 'ء'..='ي')
        || (ch > '\u{7ff}' && !is_seldom_used(ch))
}

/// The three-byte characters that Russian in code page 866 gives by chance more often than any text has them.
#[inline]
fn is_seldom_used(ch: char) -> bool {
    matches!(ch as u32, 0x800..0x900 | 0x1800..0x1D00 | 0x2800..0x2B00 | 0x3400..0x4E00 | 0xA000..0xAC00 | 0xE000..0xF900)
}
