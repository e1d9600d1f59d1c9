//! A table entry: all that the inner loop needs for one code, in 64 bits.

/// From the low end: four bytes of output; a byte for the pairs that it may end, and one for those that it may start;
/// the stages that changed it; and the output's length. All zeros means that it is not filled yet.
///
/// The first of those two bytes says what the entry *allows* of the entry before it, and the second what it *demands*
/// of the next. Every entry demands that the next be fast, so one test covers that and the pairs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Entry(pub u64);

/// How many bits a filter of pairs has.
pub const FILTER_BITS: u32 = 7;
/// The most output that one code can have.
pub const LONGEST: usize = 16;

const ALLOWS_SHIFT: u32 = 32;
const DEMANDS_SHIFT: u32 = 40;
const CHANGED_SHIFT: u32 = 48;
const LEN_SHIFT: u32 = 56;
const FILTER: u64 = ((1 << FILTER_BITS) - 1) << ALLOWS_SHIFT;
/// The output is in the entry, and there is nothing to count.
const FAST: u64 = 1 << (ALLOWS_SHIFT + FILTER_BITS);
const DEMANDS_FAST: u64 = FAST << 8;
// These are only in entries that are not fast, so that a fast one's top byte is just its length.
const ENTITY: u64 = 1 << 63;
/// The output is stored apart, and the entry has its place instead.
const STORED: u64 = 1 << 62;

impl Entry {
    /// The code needs the record path.
    pub const RECORD: Self = Self(DEMANDS_FAST | 31 << LEN_SHIFT);
    /// Writes nothing, and pairs with nothing.
    pub const NOTHING: Self = Self(DEMANDS_FAST | FAST | FILTER);

    /// Of a longer `output`, only the length is kept: see [`stored_at`](Self::stored_at).
    pub fn new(output: &[u8], changed: u8, ends_pairs: u8, starts_pairs: u8) -> Self {
        let inline = u32::from_le_bytes(std::array::from_fn(|index| output.get(index).copied().unwrap_or(0)));
        let pairs =
            FILTER & !(u64::from(ends_pairs) << ALLOWS_SHIFT) | DEMANDS_FAST | u64::from(starts_pairs) << DEMANDS_SHIFT;
        Self(
            u64::from(inline) | FAST | pairs | u64::from(changed) << CHANGED_SHIFT | (output.len() as u64) << LEN_SHIFT,
        )
    }

    /// The same, with its output stored at `place`.
    pub fn stored_at(self, place: u32, is_entity: bool) -> Self {
        Self(self.slowed().0 >> 32 << 32 | u64::from(place) | STORED | (u64::from(is_entity) * ENTITY))
    }

    /// The same, but never taken by the inner loop.
    pub fn slowed(self) -> Self {
        Self(self.0 & !FAST)
    }

    #[inline(always)]
    pub fn is_fast(self) -> bool {
        self.0 & FAST != 0
    }

    /// Whether it is fast, and surely no pair with `previous`.
    #[inline(always)]
    pub fn is_fast_after(self, previous: Self) -> bool {
        !self.0 & previous.0 >> 8 & (FAST | FILTER) == 0
    }

    #[inline(always)]
    pub fn may_pair_after(self, previous: Self) -> bool {
        !self.0 & previous.0 >> 8 & FILTER != 0
    }

    #[inline(always)]
    pub fn inline_output(self) -> [u8; 4] {
        (self.0 as u32).to_le_bytes()
    }

    /// Where its output is stored, if it is.
    #[inline(always)]
    pub fn place(self) -> Option<usize> {
        (self.0 & STORED != 0).then_some(self.0 as u32 as usize)
    }

    /// Whether it is fast or stored.
    #[inline(always)]
    pub fn is_routine(self) -> bool {
        self.0 & (FAST | STORED) != 0
    }

    #[inline(always)]
    pub fn len_if_fast(self) -> usize {
        (self.0 >> LEN_SHIFT) as usize
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len_if_fast() & 31
    }

    pub fn is_filled(self) -> bool {
        self.0 != 0
    }

    /// The code needs the record path, because of the stage at this position in the route.
    pub fn triggering(stage: usize) -> Self {
        Self(Self::RECORD.0 | (stage as u64 + 1))
    }

    pub fn needs_record(self) -> bool {
        self.0 >> 32 == Self::RECORD.0 >> 32
    }

    /// For an entry that needs the record path, the stage that it triggers, if that is why.
    pub fn trigger(self) -> Option<usize> {
        (self.0 as u32 as usize).checked_sub(1).filter(|_| self.needs_record())
    }

    #[inline(always)]
    pub fn is_entity(self) -> bool {
        self.0 & ENTITY != 0
    }

    pub fn changed(self) -> u8 {
        (self.0 >> CHANGED_SHIFT) as u8
    }

    /// Whether it leaves `byte` as it is, whatever comes before.
    pub fn copies(self, byte: u8) -> bool {
        (self.0 ^ Self::new(&[byte], 0, 0, 0).0) & !(FAST | FILTER << 8) == 0
    }
}
