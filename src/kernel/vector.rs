//! Testing many bytes at once, on whatever the processor has.

use wide::u8x16;

/// All bytes from 80 up, and any ASCII ones.
#[derive(Clone, Copy, Default)]
pub struct ByteSet {
    /// For each low half of a byte, a bit for each high half with which it is *not* in the set.
    absent: [u8; 16],
}

/// For each high half of a byte, its bit in [`ByteSet::absent`].
const HIGH_HALF_BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];

impl ByteSet {
    pub fn new(has_ascii: impl Fn(u8) -> bool) -> Self {
        Self { absent: std::array::from_fn(|low| (0..8).map(|high| u8::from(!has_ascii(high << 4 | low as u8)) << high).sum()) }
    }

    #[inline(always)]
    fn has(&self, byte: u8) -> bool {
        self.absent[usize::from(byte & 15)] & HIGH_HALF_BITS[usize::from(byte >> 4)] == 0
    }
}

pub const WINDOW: usize = 64;

/// A value of such a type proves that the processor has its instructions.
pub trait Vector: Copy {
    /// A bit for each of `flags`, which are all ones or all zeros.
    fn bits(self, flags: &[u8; WINDOW]) -> u64;

    /// The bytes of `table` at `indexes`, which are below 16.
    fn shuffle(self, table: [u8; 16], indexes: &[u8; 16]) -> [u8; 16];

    /// A bit for each byte that is in `set`.
    #[inline(always)]
    fn members(self, bytes: &[u8; WINDOW], set: &ByteSet) -> u64 {
        let mut flags = [u8x16::ZERO; 4];
        for (flags, &quarter) in flags.iter_mut().zip(bytes.as_chunks().0) {
            let quarter = u8x16::from_array(quarter);
            let absent = u8x16::from_array(self.shuffle(set.absent, (quarter & u8x16::splat(15)).as_array()));
            let bit = u8x16::from_array(self.shuffle(HIGH_HALF_BITS, (quarter >> 4_u32).as_array()));
            *flags = (absent & bit).simd_eq(u8x16::ZERO);
        }
        self.bits(&bytemuck::cast(flags))
    }

    /// A bit for each byte that passes `test`, which the compiler turns into vector instructions if it is simple.
    #[inline(always)]
    fn marked(self, bytes: &[u8; WINDOW], test: impl Fn(u8) -> bool) -> u64 {
        let mut flags = [0; WINDOW];
        for (flag, &byte) in flags.iter_mut().zip(bytes) {
            *flag = if test(byte) { 0xFF } else { 0 };
        }
        self.bits(&flags)
    }
}

/// What every processor of the architecture has: NEON on ARM64, and SSE2 on x86-64.
#[derive(Clone, Copy)]
pub struct Baseline;

impl Vector for Baseline {
    #[inline(always)]
    fn bits(self, flags: &[u8; WINDOW]) -> u64 {
        let quarters: [u8x16; 4] = bytemuck::cast(*flags);
        quarters.iter().rev().fold(0, |bits, quarter| bits << 16 | u64::from(quarter.to_bitmask()))
    }

    #[inline(always)]
    fn shuffle(self, table: [u8; 16], indexes: &[u8; 16]) -> [u8; 16] {
        u8x16::from_array(table).shuffle_wrapping(u8x16::from_array(*indexes)).to_array()
    }
}

#[cfg(target_arch = "x86_64")]
pub use avx2::Avx2;

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{ByteSet, HIGH_HALF_BITS, Vector, WINDOW};
    use std::arch::x86_64::*;

    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        #[inline]
        pub fn detect() -> Option<Self> {
            let has_bits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("lzcnt");
            (has_bits && is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("avx2")).then_some(Self(()))
        }

        /// Runs `work`, which must be inlined, compiled for these instructions.
        #[inline(always)]
        pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
            #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
            fn enabled<T>(work: impl FnOnce() -> T) -> T {
                work()
            }
            // SAFETY: `self` proves that the processor has them.
            unsafe { enabled(work) }
        }
    }

    impl Vector for Avx2 {
        #[inline(always)]
        fn shuffle(self, table: [u8; 16], indexes: &[u8; 16]) -> [u8; 16] {
            // SAFETY: `self` proves that the processor has AVX2, and the types are all just 16 bytes.
            unsafe { std::mem::transmute(_mm_shuffle_epi8(_mm_loadu_si128(table.as_ptr().cast()), _mm_loadu_si128(indexes.as_ptr().cast()))) }
        }

        #[inline(always)]
        fn bits(self, flags: &[u8; WINDOW]) -> u64 {
            // SAFETY: `self` proves that the processor has AVX2, and the loads are of the two halves.
            unsafe {
                let low = _mm256_movemask_epi8(_mm256_loadu_si256(flags.as_ptr().cast()));
                let high = _mm256_movemask_epi8(_mm256_loadu_si256(flags[32..].as_ptr().cast()));
                u64::from(low as u32) | u64::from(high as u32) << 32
            }
        }

        #[inline(always)]
        fn members(self, bytes: &[u8; WINDOW], set: &ByteSet) -> u64 {
            let mut members = 0;
            for half in [0, 32] {
                // SAFETY: `self` proves that the processor has AVX2, and each load is within an array.
                unsafe {
                    let bytes = _mm256_loadu_si256(bytes[half..].as_ptr().cast());
                    // A shuffle gives 0 for an index with the top bit set, so no byte from 80 up is absent.
                    let absent = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(set.absent.as_ptr().cast())), bytes);
                    let high_halves = _mm256_and_si256(_mm256_srli_epi16::<4>(bytes), _mm256_set1_epi8(15));
                    let bit = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(HIGH_HALF_BITS.as_ptr().cast())), high_halves);
                    let found = _mm256_cmpeq_epi8(_mm256_and_si256(absent, bit), _mm256_setzero_si256());
                    members |= u64::from(_mm256_movemask_epi8(found) as u32) << half;
                }
            }
            members
        }
    }
}

/// Evaluates `$work` with `$vector` bound to the best [`Vector`] that the processor has.
macro_rules! with_best_vector {
    ($vector:ident => $work:expr) => {
        'best: {
            #[cfg(target_arch = "x86_64")]
            if let Some($vector) = $crate::kernel::vector::Avx2::detect() {
                break 'best $vector.run(
                    #[inline(always)]
                    || $work,
                );
            }
            let $vector = $crate::kernel::vector::Baseline;
            break 'best $work;
        }
    };
}
pub(super) use with_best_vector;

/// The number of `bytes` before the first that is in `set`.
pub fn len_before(bytes: &[u8], set: &ByteSet) -> usize {
    #[inline(always)]
    fn search(vector: impl Vector, bytes: &[u8], set: &ByteSet) -> usize {
        let (windows, rest) = bytes.as_chunks();
        for (index, window) in windows.iter().enumerate() {
            let members = vector.members(window, set);
            if members != 0 {
                return index * WINDOW + members.trailing_zeros() as usize;
            }
        }
        match bytes.last_chunk() {
            Some(last) => bytes.len() - WINDOW + vector.members(last, set).trailing_zeros() as usize,
            None => rest.iter().position(|&byte| set.has(byte)).unwrap_or(rest.len()),
        }
    }
    with_best_vector!(vector => search(vector, bytes, set))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_vector_finds_every_byte_at_every_position() {
        let set = ByteSet::new(|byte| byte % 3 == 0);
        for (byte, position) in (0..=0xFF).flat_map(|byte| (0..WINDOW).map(move |position| (byte, position))) {
            let mut bytes = [1; WINDOW];
            bytes[position] = byte;
            let expected = u64::from(byte >= 0x80 || byte % 3 == 0) << position;
            assert_eq!([Baseline.members(&bytes, &set), with_best_vector!(vector => vector.members(&bytes, &set))], [expected; 2]);
            assert_eq!(len_before(&bytes[..=position], &set), position + usize::from(expected == 0));
        }
    }
}
