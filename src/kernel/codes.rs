//! Where codes start, and their places in a table. Two codes never share a place, valid or not.

use hanpipe_charset::{Encoding, Family, real_leads};
use hanpipe_vector::{Vector, WINDOW};

/// A window, and the bytes that a code at its end may have beyond it.
pub type Window = [u8; WINDOW + 2];

/// The shapes of input that have a loop of their own.
pub const SINGLE: u8 = 0;
pub const DOUBLE: u8 = 1;
pub const UTF8: u8 = 2;

// A byte is its own index, and so are a pair of bytes and a UTF-8 character's code point. Longer codes come after those.
const LONGER: usize = 0x10000;
/// No UTF-8 character has this index, and its entry is never filled.
const INVALID_UTF8: u16 = 0xD800;

pub fn shape(family: Family) -> u8 {
    match family {
        Family::Utf8 => UTF8,
        Family::SingleByte | Family::Iso2022Jp | Family::Wide => SINGLE,
        Family::Gb | Family::Big5 | Family::ShiftJis | Family::EucJp | Family::EucKr => DOUBLE,
    }
}

/// An index that no code has, for an entry that writes nothing.
pub const fn nothing(shape: u8) -> u16 {
    if shape == UTF8 { INVALID_UTF8 + 1 } else { 0x100 }
}

pub fn table_len(family: Family) -> usize {
    match family {
        // Up to plane 3. A kernel stops at the few characters beyond.
        Family::Utf8 => 0x40000,
        Family::Gb => LONGER + 189_000 + 0x30000,
        Family::EucJp => LONGER + 0x4000,
        Family::Big5 | Family::ShiftJis | Family::EucKr => LONGER,
        Family::SingleByte | Family::Iso2022Jp | Family::Wide => 0x101,
    }
}

/// The indexes of the codes that CJK text is made of, but for the rarest.
#[cfg(target_os = "linux")]
pub fn usual(family: Family) -> &'static [(usize, usize)] {
    match family {
        Family::Utf8 => &[(0x2000, 0x2800), (0x3000, 0x3200), (0x4E00, 0xA000), (0xFE00, 0x10000)],
        Family::Gb | Family::Big5 | Family::EucJp => &[(0xA100, 0xFA00)],
        Family::ShiftJis => &[(0x8100, 0xA000), (0xE000, 0xEB00)],
        Family::EucKr => &[(0xA100, 0xCA00)],
        Family::SingleByte | Family::Iso2022Jp | Family::Wide => &[],
    }
}

/// How many bytes from A1 up stand alone: the half-width kana of Shift_JIS.
#[inline(always)]
pub fn lone_kana(family: Family) -> u8 {
    if family == Family::ShiftJis { 0x3F } else { 0 }
}

#[inline(always)]
fn is_lead(byte: u8, lone_kana: u8) -> bool {
    (byte > 0x80) & (byte.wrapping_sub(0xA1) >= lone_kana)
}

/// The index and length of the code that `bytes` start with.
#[inline]
pub fn code_at(family: Family, bytes: &[u8]) -> Option<(usize, usize)> {
    Some(match (family, bytes) {
        // A CESU-8 pair has six bytes, and no entry.
        (Family::Utf8, _) => {
            Encoding::UTF_8.decode_one(bytes).filter(|code| code.len <= 4).map(|code| (code.ch as usize, code.len))?
        }
        (_, &[byte, ..]) if shape(family) == SINGLE || !is_lead(byte, lone_kana(family)) => (byte.into(), 1),
        (Family::Gb, &[a, b @ b'0'..=b'9', c @ 0x81..=0xFE, d @ b'0'..=b'9', ..]) => {
            let [a, b, c, d] = [a - 0x81, b - b'0', c - 0x81, d - b'0'].map(usize::from);
            (LONGER + ((a * 10 + b) * 126 + c) * 10 + d, 4)
        }
        (Family::EucJp, &[0x8F, a @ 0x80..=0xFF, b @ 0x80..=0xFF, ..]) => {
            (LONGER + (usize::from(a - 0x80) << 7 | usize::from(b - 0x80)), 3)
        }
        (_, &[lead, trail, ..]) => (u16::from_be_bytes([lead, trail]).into(), 2),
        _ => return None,
    })
}

/// Whether a window's `index` may be that of the start of a four-byte code.
#[inline(always)]
pub fn is_long<const SHAPE: u8>(index: usize) -> bool {
    if SHAPE == UTF8 { index == usize::from(INVALID_UTF8) } else { (index as u8).is_ascii_digit() }
}

/// For each first byte, the length that a window takes its code to have.
pub fn lens(family: Family) -> [u8; 256] {
    std::array::from_fn(|lead| match shape(family) {
        SINGLE => 1,
        DOUBLE => 1 + u8::from(is_lead(lead as u8, lone_kana(family))),
        _ => (lead as u8).leading_ones().max(1) as u8,
    })
}

/// [`code_at`] for every position of a window at once, without a branch.
///
/// An invalid or longer code gets an index whose entry is never fast.
#[inline(always)]
pub fn index_window<const SHAPE: u8>(window: &Window, lone_kana: u8, indexes: &mut [u16; WINDOW]) {
    // The halves of the indexes are worked out as bytes, of which a vector holds twice as many.
    let mut highs = [0; WINDOW];
    let mut lows = [0; WINDOW];
    for at in 0..WINDOW {
        let [a, b, c] = [window[at], window[at + 1], window[at + 2]];
        [highs[at], lows[at]] = match SHAPE {
            DOUBLE if is_lead(a, lone_kana) => [a, b],
            SINGLE | DOUBLE => [0, a],
            _ => utf8_index(a, b, c),
        };
    }
    for at in 0..WINDOW {
        indexes[at] = u16::from(highs[at]) << 8 | u16::from(lows[at]);
    }
}

#[inline(always)]
fn utf8_index(a: u8, b: u8, c: u8) -> [u8; 2] {
    let is_continuation = |byte: u8| (byte as i8) < -0x40;
    let is_two = (a.wrapping_sub(0xC2) < 0x1E) & is_continuation(b);
    // An overlong form, or a surrogate.
    let is_barred = a == if b < 0xA0 { 0xE0 } else { 0xED };
    let is_three = (a.wrapping_sub(0xE0) < 0x10) & is_continuation(b) & is_continuation(c) & !is_barred;
    let (top, middle, last) = if is_three { (a << 4, b, c) } else { (0, a, b) };
    let other = if a.is_ascii() { [0, a] } else { INVALID_UTF8.to_be_bytes() };
    let is_long = is_two | is_three;
    [
        if is_long { top | middle >> 2 & 15 } else { other[0] },
        if is_long { middle << 6 | last & 0x3F } else { other[1] },
    ]
}

/// A bit for each byte that is in a code and not its first. `carry` has those that reach in from the window before.
///
/// The bits after an invalid or three-byte legacy code may be wrong.
#[inline(always)]
pub fn later_bytes<const SHAPE: u8>(vector: impl Vector, bytes: &[u8; WINDOW], lone_kana: u8, carry: &mut u64) -> u64 {
    // The leads of codes with a second, a third and a fourth byte.
    let (two, three, four) = match SHAPE {
        SINGLE => (0, 0, 0),
        DOUBLE => {
            (real_leads(vector.within(bytes, 0x81, 0x7F) & !vector.within(bytes, 0xA1, lone_kana) & !*carry), 0, 0)
        }
        _ => (vector.within(bytes, 0xC0, 0x40), vector.within(bytes, 0xE0, 0x20), vector.within(bytes, 0xF0, 0x10)),
    };
    std::mem::replace(carry, two >> 63 | three >> 62 | four >> 61) | two << 1 | three << 2 | four << 3
}

/// Whether a line has only blanks so far, after these bytes.
pub fn starts_line(before: &[u8]) -> bool {
    before.iter().rfind(|byte| !matches!(byte, b' ' | b'\t')).is_none_or(|byte| matches!(byte, b'\n' | b'\r'))
}
