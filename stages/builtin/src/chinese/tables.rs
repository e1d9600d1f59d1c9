//! OpenCC's conversion steps, as the build script baked them.

use crate::phrases::Trie;
use std::sync::LazyLock;

#[repr(C, align(4))]
struct Aligned<Bytes: ?Sized>(Bytes);

macro_rules! baked_trie {
    ($name:ident) => {
        pub static $name: LazyLock<Trie> = LazyLock::new(|| Trie {
            roots: baked_trie!($name, "roots"),
            edges: baked_trie!($name, "edges"),
            texts: baked_trie!($name, "texts"),
            filter: baked_trie!($name, "filter"),
        });
    };
    ($name:ident, $part:literal) => {{
        static BYTES: &Aligned<[u8]> =
            &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".", $part)));
        bytemuck::cast_slice::<u8, u32>(&BYTES.0).into()
    }};
}

include!(concat!(env!("OUT_DIR"), "/tables.rs"));
