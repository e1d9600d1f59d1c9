//! Telling UTF-8 from legacy text that is valid as UTF-8 by chance.

use crate::Encoding;
use crate::runs::ascii_len;
use hanpipe_vector::{Vector, WINDOW};

/// Bits against chance. One GBK character in six is a valid two-byte character, and far fewer make longer ones.
const TWO_BYTE_CHARACTER: u32 = 3;
const THREE_BYTE_CHARACTER: u32 = 8;
const LONGER_CHARACTER: u32 = 16;
const PROOF: u32 = 24;

/// Whether `valid` UTF-8 has more different characters than chance would make.
#[inline]
pub fn is_plain(valid: &[u8]) -> bool {
    let mut seen = ['\0'; (PROOF / TWO_BYTE_CHARACTER) as usize];
    let mut count = 0;
    let mut bits = 0;
    let mut rest = valid;
    while bits < PROOF {
        if rest.first().is_some_and(u8::is_ascii) {
            rest = &rest[ascii_len(rest)..];
        }
        let Some(code) = Encoding::UTF_8.decode_one(rest) else { return false };
        if !seen.contains(&code.ch) {
            seen[count] = code.ch;
            count += 1;
            bits += match code.len {
                2 => TWO_BYTE_CHARACTER,
                3 => THREE_BYTE_CHARACTER,
                _ => LONGER_CHARACTER,
            };
        }
        rest = &rest[code.len..];
    }
    true
}

/// Whether `second` is UTF-8 that goes on with a character that `first` ends in. Container runtimes and syslog split
/// long lines anywhere.
#[inline(always)]
pub fn continues(first: &[u8], second: &[u8]) -> bool {
    let ends_in_a_long_character = matches!(
        first,
        [.., 0xE0..=0xF4] | [.., 0xE0..=0xF4, 0x80..=0xBF] | [.., 0xF0..=0xF4, 0x80..=0xBF, 0x80..=0xBF]
    );
    matches!(second, [0x80..=0xBF, ..]) && ends_in_a_long_character && joins(first, second)
}

#[inline(never)]
fn joins(first: &[u8], second: &[u8]) -> bool {
    let Err(cut) = str::from_utf8(first) else { return false };
    let rest_len = second.iter().take(4).take_while(|byte| matches!(byte, 0x80..=0xBF)).count();
    cut.error_len().is_none()
        && str::from_utf8(&[&first[cut.valid_up_to()..], &second[..rest_len]].concat()).is_ok()
        && str::from_utf8(&second[rest_len..]).map_or_else(|error| error.error_len().is_none(), |_| true)
}

/// How many of the first 64 `bytes` are continuation bytes where none is due, or are not where one is.
#[inline(always)]
pub fn mismatches(vector: impl Vector, bytes: &[u8]) -> u32 {
    let window: [u8; WINDOW] = vector.padded(bytes);
    let due = vector.within(&window, 0xC0, 0x40) << 1
        | vector.within(&window, 0xE0, 0x20) << 2
        | vector.within(&window, 0xF0, 0x10) << 3;
    (due ^ vector.within(&window, 0x80, 0x40)).count_ones()
}

/// Whether `bytes` start with a character of three bytes, as CJK text in UTF-8 does, and then with no continuation byte.
#[inline(always)]
pub fn starts_with_three_bytes(bytes: &[u8]) -> bool {
    let word = match bytes.first_chunk() {
        Some(&four) => u32::from_be_bytes(four),
        None => bytes.first_chunk().map_or(0, |&[a, b, c]| u32::from_be_bytes([a, b, c, 0])),
    };
    (word & 0xF0C0_C000 == 0xE080_8000) & (word & 0xC0 != 0x80)
}
