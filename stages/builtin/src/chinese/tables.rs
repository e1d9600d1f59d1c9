//! The conversion steps, as the build script compiled them.

use crate::phrases::Lexicon;
use std::sync::LazyLock;

#[repr(C, align(4))]
struct Aligned<Bytes: ?Sized>(Bytes);

macro_rules! embedded_lexicon {
    ($name:ident) => {
        pub static $name: LazyLock<Lexicon> = LazyLock::new(|| Lexicon {
            singles: embedded_lexicon!($name, "singles"),
            records: embedded_lexicon!($name, "records"),
            slots: embedded_lexicon!($name, "slots"),
            filter: embedded_lexicon!($name, "filter"),
        });
    };
    ($name:ident, $part:literal) => {{
        static BYTES: &Aligned<[u8]> =
            &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".", $part)));
        bytemuck::cast_slice::<u8, u32>(&BYTES.0).into()
    }};
}

include!(concat!(env!("OUT_DIR"), "/tables.rs"));

/// Whether `step` exchanges words for others, and not only their spelling.
pub fn has_terms(step: &Lexicon) -> bool {
    [&FROM_TW_TERMS, &FROM_HK_TERMS, &TO_TW_TERMS, &TO_HK_TERMS]
        .iter()
        .any(|terms| std::ptr::eq::<Lexicon>(&***terms, step))
}
