//! The tables that the build script worked out.

use super::traits::Traits;
use hanpipe_charset::{Encoding, Family};

macro_rules! baked {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

/// With the three masks in little-endian order.
pub static BMP_TRAITS: &[u8; size_of::<Traits>() << 16] = baked!("traits.bin");

/// Those for single bytes take no time to make.
pub fn unreader(read: Encoding) -> Option<&'static [u8]> {
    match read.family() {
        Family::Gb => Some(baked!("gbk.unread")),
        Family::Big5 => Some(baked!("big5.unread")),
        Family::ShiftJis => Some(baked!("shift_jis.unread")),
        _ => None,
    }
}
