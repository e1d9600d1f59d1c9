//! What a vector can do, with a way to do each that needs only byte shuffles.

use crate::byte_set::{ByteSet, HIGH_HALF_BITS};
use crate::shuffles::{BYTES_TO_FRONT, BYTES_TO_SLOTS, PAIRS_TO_FRONT, VALUES_TO_SLOTS};
use wide::u8x16;

/// How many bytes are tested at once.
pub const WINDOW: usize = 64;

/// How many words are.
pub const GROUP: usize = WINDOW / 4;

/// No byte of UTF-8 is this.
pub const FILLER: u8 = 0xFF;

/// No other crate can name this, and so none can implement [`Vector`].
pub trait Sealed {}

/// A value of such a type proves that the processor has its instructions.
///
/// Unsafe code relies on the results of these methods, so the trait is sealed:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy)]
/// struct Liar;
///
/// impl hanpipe_vector::Vector for Liar {
///     fn shuffle(self, table: [u8; 16], _: &[u8; 16]) -> [u8; 16] {
///         table
///     }
/// }
/// ```
pub trait Vector: Sealed + Copy {
    /// The bytes of `table` at `indexes`, which are below 16; or 80 hex, which gives zero.
    fn shuffle(self, table: [u8; 16], indexes: &[u8; 16]) -> [u8; 16];

    /// A bit for each byte that is one of the `count` values from `first` up.
    #[inline(always)]
    fn within(self, bytes: &[u8; WINDOW], first: u8, count: u8) -> u64 {
        let mut within = 0;
        for (number, &quarter) in bytes.as_chunks().0.iter().enumerate() {
            let moved = u8x16::from_array(quarter) - u8x16::splat(first);
            within |= u64::from(moved.simd_lt(u8x16::splat(count)).to_bitmask()) << (16 * number);
        }
        within
    }

    /// A bit for each byte that is in `set`.
    #[inline(always)]
    fn members(self, bytes: &[u8; WINDOW], set: &ByteSet) -> u64 {
        let mut members = 0;
        for (number, quarter) in bytes.as_chunks().0.iter().enumerate() {
            let low = u8x16::from_array(*quarter) & u8x16::splat(15);
            let high = u8x16::from_array(*quarter) >> 4_u32;
            let absent = u8x16::from_array(self.shuffle(set.absent, &low.to_array()))
                & u8x16::from_array(self.shuffle(HIGH_HALF_BITS, &high.to_array()));
            members |= u64::from(absent.simd_eq(u8x16::ZERO).to_bitmask()) << (16 * number);
        }
        members
    }

    /// The first window of `bytes`, with zeros after their end.
    #[inline(always)]
    fn padded(self, bytes: &[u8]) -> [u8; WINDOW] {
        bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut window = [0; WINDOW];
            window[..bytes.len()].copy_from_slice(bytes);
            window
        })
    }

    /// The `chosen` of `bytes` one after another, and then zeros.
    #[inline(always)]
    fn squeezed(self, bytes: &[u8; WINDOW], chosen: u64) -> [u8; WINDOW] {
        let mut squeezed = [0; WINDOW];
        let mut len = 0;
        for (&eight, set) in bytes.as_chunks::<8>().0.iter().zip(chosen.to_le_bytes()) {
            let front = bytemuck::cast([BYTES_TO_FRONT[usize::from(set)]; 2]);
            squeezed[len.min(WINDOW - 8)..][..8]
                .copy_from_slice(&self.shuffle(bytemuck::cast([eight; 2]), &front)[..8]);
            len += set.count_ones() as usize;
        }
        squeezed
    }

    /// A bit for each word that is zero.
    #[inline(always)]
    fn zeros(self, words: &[u32; GROUP]) -> u16 {
        let mut bytes = [0; GROUP];
        for (byte, &word) in bytes.iter_mut().zip(words) {
            *byte = if word == 0 { 0xFF } else { 0 };
        }
        u8x16::from_array(bytes).to_bitmask() as u16
    }

    /// Writes each four of `bytes` without the filler at their end, and returns how many that makes.
    ///
    /// # Safety
    /// There must be room for all the bytes.
    #[inline(always)]
    unsafe fn without_filler(self, bytes: &[u8; WINDOW], out: *mut u8) -> usize {
        let mut len = 0;
        for &four in bytes.as_chunks::<4>().0 {
            // SAFETY: the caller's promise.
            unsafe { out.add(len).cast::<[u8; 4]>().write_unaligned(four) };
            len += 4 - (u32::from_le_bytes(four) ^ u32::from_le_bytes([FILLER; 4])).leading_zeros() as usize / 8;
        }
        len
    }

    /// Writes the `chosen` of `values` one after another.
    ///
    /// # Safety
    /// There must be room for all the values.
    #[inline(always)]
    unsafe fn pack(self, values: &[u16; WINDOW], chosen: u64, mut out: *mut u16) {
        for (&eight, set) in values.as_chunks::<8>().0.iter().zip(chosen.to_le_bytes()) {
            // SAFETY: the caller's promise.
            unsafe {
                out.cast::<[u8; 16]>()
                    .write_unaligned(self.shuffle(bytemuck::cast(eight), &PAIRS_TO_FRONT[usize::from(set)]))
            };
            out = out.wrapping_add(set.count_ones() as usize);
        }
    }

    /// Writes the `plain` of `bytes`, and at each bit of `taken` the next `WIDTH` bytes of `outputs`, which is 2 or 4.
    /// It leaves out all zeros, and returns where that ends.
    ///
    /// # Safety
    /// There must be that many outputs with 16 bytes after them, and room for all with a window to spare.
    #[inline(always)]
    unsafe fn interleave<const WIDTH: usize>(
        self,
        bytes: &[u8; WINDOW],
        mut plain: u64,
        mut taken: u64,
        outputs: &mut *const u8,
        mut out: *mut u8,
    ) -> *mut u8 {
        let slots = 16 / WIDTH;
        for step in 0..WINDOW / slots {
            let these_plain = plain as usize % (1 << slots);
            let these_taken = taken as usize % (1 << slots);
            let mut first = [0; 16];
            first[..slots].copy_from_slice(&bytes[step * slots..][..slots]);
            // SAFETY: the caller's promise.
            unsafe {
                let spread = u8x16::from_array(self.shuffle(first, &BYTES_TO_SLOTS[WIDTH / 4][these_plain]))
                    | u8x16::from_array(self.shuffle(*outputs.cast(), &VALUES_TO_SLOTS[WIDTH / 4][these_taken]));
                let [low, high, ..] = (!spread.simd_eq(u8x16::ZERO).to_bitmask()).to_le_bytes();
                let [low_half, high_half] = [BYTES_TO_FRONT[usize::from(low)], BYTES_TO_FRONT[usize::from(high)]];
                let closing = u8x16::from_array(bytemuck::cast([low_half, high_half]))
                    | u8x16::from_array(bytemuck::cast([[0_u8; 8], [8; 8]]));
                let halves: [u64; 2] = bytemuck::cast(self.shuffle(spread.to_array(), &closing.to_array()));
                out.cast::<u64>().write_unaligned(halves[0]);
                out = out.add(low.count_ones() as usize);
                out.cast::<u64>().write_unaligned(halves[1]);
                out = out.add(high.count_ones() as usize);
                *outputs = outputs.add(WIDTH * these_taken.count_ones() as usize);
            }
            plain >>= slots;
            taken >>= slots;
        }
        out
    }
}

/// What every processor of the architecture has: NEON on ARM64, and SSE2 on x86-64.
#[derive(Clone, Copy)]
pub struct Baseline;

impl Baseline {
    /// Runs `work` in a function of its own, so that a processor with more does not pay for its stack frame.
    #[cfg_attr(target_arch = "x86_64", inline(never))]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
}

impl Sealed for Baseline {}

impl Vector for Baseline {
    #[inline(always)]
    fn shuffle(self, table: [u8; 16], indexes: &[u8; 16]) -> [u8; 16] {
        u8x16::from_array(table).shuffle_zeroing(u8x16::from_array(*indexes)).to_array()
    }
}
