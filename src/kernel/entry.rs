//! A table entry: all that the inner loop needs for one code, in 64 bits.

/// From the low end: four bytes of output; its length, and flags; the stages that changed it; and a small
/// filter each for the pairs that it may end and start. All zeros means that it is not filled yet.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Entry(pub u64);

const LEN_SHIFT: u32 = 32;
const CHANGED_SHIFT: u32 = 40;
const ENDS_SHIFT: u32 = 48;
const STARTS_SHIFT: u32 = 56;
/// The output is in the entry, and there is nothing to count.
const FAST: u64 = 1 << 37;
const ENTITY: u64 = 1 << 38;
const FILLED: u64 = 1 << 39;

/// The most output that one code can have.
pub const LONGEST: usize = 16;

impl Entry {
    /// The code needs the record path.
    pub const RECORD: Self = Self(FILLED | 31 << LEN_SHIFT);

    pub fn new(output: &[u8], is_entity: bool, changed: u8, ends_pairs: u8, starts_pairs: u8) -> Self {
        let inline = u32::from_le_bytes(std::array::from_fn(|index| output.get(index).copied().unwrap_or(0)));
        let kind = if is_entity { ENTITY } else { u64::from(output.len() <= 4) * FAST };
        let filters = u64::from(ends_pairs) << ENDS_SHIFT | u64::from(starts_pairs) << STARTS_SHIFT;
        Self(
            u64::from(inline)
                | (output.len() as u64) << LEN_SHIFT
                | kind
                | FILLED
                | u64::from(changed) << CHANGED_SHIFT
                | filters,
        )
    }

    /// The same, but never taken by the inner loop.
    pub fn slowed(self) -> Self {
        Self(self.0 & !FAST)
    }

    /// Whether the inner loop can write it after `previous`, in one test.
    #[inline(always)]
    pub fn is_fast_after(self, previous: Self) -> bool {
        (self.0 ^ FAST) & (FAST | previous.0 >> STARTS_SHIFT << ENDS_SHIFT) == 0
    }

    #[inline(always)]
    pub fn may_pair_after(self, previous: Self) -> bool {
        (self.0 >> ENDS_SHIFT) & (previous.0 >> STARTS_SHIFT) != 0
    }

    #[inline(always)]
    pub fn inline_output(self) -> [u8; 4] {
        (self.0 as u32).to_le_bytes()
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.0 >> LEN_SHIFT) as usize & 31
    }

    pub fn is_filled(self) -> bool {
        self.0 != 0
    }

    pub fn needs_record(self) -> bool {
        self == Self::RECORD
    }

    pub fn is_entity(self) -> bool {
        self.0 & ENTITY != 0
    }

    pub fn changed(self) -> u8 {
        (self.0 >> CHANGED_SHIFT) as u8
    }

    /// Whether it leaves `byte` as it is, whatever comes before.
    pub fn copies(self, byte: u8) -> bool {
        self.slowed().0 << 8 == Self::new(&[byte], false, 0, 0, 0).slowed().0 << 8
    }
}
