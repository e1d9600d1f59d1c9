//! The tables that the build script worked out.

use super::traits::Traits;
use hanpipe_charset::{Encoding, Family};

macro_rules! baked {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

/// Those of a BMP character. Many share theirs, so the table holds numbers, which take a quarter of the cache.
#[inline(always)]
pub fn traits(ch: char) -> Option<Traits> {
    static NUMBERS: &[u8; 2 << 16] = baked!("trait_numbers.bin");
    static TRAITS: &[u8] = baked!("traits.bin");
    let number = u16::from_le_bytes(*NUMBERS.as_chunks().0.get(ch as usize)?);
    Some(bytemuck::cast::<[u8; 8], Traits>(TRAITS.as_chunks().0[usize::from(number)]).swapped_if_big_endian())
}

/// Those for single bytes take no time to make.
pub fn unreader(read: Encoding) -> Option<&'static [u8]> {
    match read.family() {
        Family::Gb => Some(baked!("gbk.unread")),
        Family::Big5 => Some(baked!("big5.unread")),
        Family::ShiftJis => Some(baked!("shift_jis.unread")),
        _ => None,
    }
}
