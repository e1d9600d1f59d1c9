//! When to give up on a reading that is losing.

/// Bits by which a reading may trail its rival's average halfway through, since costs are uneven.
const UNEVEN: f32 = 24.0;

/// The most that a reading may have cost after each number of bytes.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    at_start: f32,
    per_byte: f32,
    in_all: f32,
}

impl Budget {
    pub const ENDLESS: Self = Self { at_start: f32::INFINITY, per_byte: 0.0, in_all: f32::INFINITY };

    /// For a reading that must end within `margin` of a rival that pays `bits` for `len` bytes.
    #[inline]
    pub fn beside(bits: f32, len: usize, margin: f32) -> Self {
        let budget = Self { at_start: margin + UNEVEN, per_byte: bits / len.max(1) as f32, in_all: bits + margin };
        if bits.is_finite() { budget } else { Self::ENDLESS }
    }

    #[inline]
    pub fn at(self, len: usize) -> f32 {
        self.after(len).at_start.min(self.in_all)
    }

    /// The same, with bytes counted from `len` further on.
    #[inline]
    pub fn after(self, len: usize) -> Self {
        Self { at_start: self.at_start + self.per_byte * len as f32, ..self }
    }
}
