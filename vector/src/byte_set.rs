//! A set of bytes that a vector can test with two shuffles.

/// All bytes from 80 up, and any ASCII ones.
#[derive(Clone, Copy, Default)]
pub struct ByteSet {
    /// For each low half of a byte, a bit for each high half with which it is *not* in the set.
    pub(crate) absent: [u8; 16],
}

/// For each high half of a byte, its bit in [`ByteSet::absent`].
pub const HIGH_HALF_BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];

impl ByteSet {
    /// The set with the ASCII bytes for which `has_ascii` holds.
    pub fn new(has_ascii: impl Fn(u8) -> bool) -> Self {
        Self {
            absent: std::array::from_fn(|low| {
                (0..8).map(|high| u8::from(!has_ascii(high << 4 | low as u8)) << high).sum()
            }),
        }
    }
}
