//! Finding the first byte of a set, a vector at a time, on whatever the processor has.

/// All bytes from 80 up, and any ASCII ones.
#[derive(Clone, Copy, Default)]
pub struct ByteSet {
    /// For each low half of a byte, a bit for each high half with which it is *not* in the set.
    absent: [u8; 16],
    /// Whether no ASCII byte is in the set.
    only_high: bool,
}

/// For each high half of a byte, its bit in [`ByteSet::absent`].
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
const HIGH_HALF_BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];

impl ByteSet {
    pub fn new(has_ascii: impl Fn(u8) -> bool) -> Self {
        let absent =
            std::array::from_fn(|low| (0..8).map(|high| u8::from(!has_ascii(high << 4 | low as u8)) << high).sum());
        Self { absent, only_high: absent == [0xFF; 16] }
    }

    #[inline(always)]
    pub fn has(&self, byte: u8) -> bool {
        u16::from(self.absent[usize::from(byte & 15)]) >> (byte >> 4) & 1 == 0
    }
}

pub const WIDTH: usize = 32;

/// A value of such a type proves that the processor has its instructions.
pub trait Vector: Copy {
    /// The position of the first of `bytes` that is in `set`, or [`WIDTH`].
    fn first_in(self, bytes: &[u8; WIDTH], set: &ByteSet) -> usize;
}

#[derive(Clone, Copy)]
pub struct Portable;

impl Vector for Portable {
    #[cfg(not(target_arch = "aarch64"))]
    #[inline(always)]
    fn first_in(self, bytes: &[u8; WIDTH], set: &ByteSet) -> usize {
        if set.only_high {
            hanpipe_charset::ascii_len(bytes)
        } else {
            bytes.iter().position(|&byte| set.has(byte)).unwrap_or(WIDTH)
        }
    }

    #[cfg(target_arch = "aarch64")]
    #[inline(always)]
    fn first_in(self, bytes: &[u8; WIDTH], set: &ByteSet) -> usize {
        use std::arch::aarch64::*;
        // SAFETY: every ARM64 processor has NEON, and each load is of a 16-byte array.
        let nibbles = |half: &[u8; 16]| unsafe {
            let half = vld1q_u8(half.as_ptr());
            let absent = vqtbl1q_u8(vld1q_u8(set.absent.as_ptr()), vandq_u8(half, vdupq_n_u8(15)));
            let bit = vqtbl1q_u8(vld1q_u8(HIGH_HALF_BITS.as_ptr()), vshrq_n_u8::<4>(half));
            let found = vreinterpretq_u16_u8(vceqzq_u8(vandq_u8(absent, bit)));
            u128::from(vget_lane_u64::<0>(vreinterpret_u64_u8(vshrn_n_u16::<4>(found))))
        };
        let halves = bytes.as_chunks().0;
        (nibbles(&halves[0]) | nibbles(&halves[1]) << 64).trailing_zeros() as usize / 4
    }
}

#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub struct Avx2(());

#[cfg(target_arch = "x86_64")]
impl Avx2 {
    #[inline]
    pub fn detect() -> Option<Self> {
        let has_all =
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
        has_all.then_some(Self(()))
    }

    /// Runs `work`, which must be inlined, compiled for these instructions.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the processor has them.
        unsafe { enabled(work) }
    }
}

#[cfg(target_arch = "x86_64")]
impl Vector for Avx2 {
    #[inline(always)]
    fn first_in(self, bytes: &[u8; WIDTH], set: &ByteSet) -> usize {
        use std::arch::x86_64::*;
        // SAFETY: `self` proves that the processor has AVX2, and each load is of a whole array.
        unsafe {
            let table = |table: &[u8; 16]| _mm256_broadcastsi128_si256(_mm_loadu_si128(table.as_ptr().cast()));
            let bytes = _mm256_loadu_si256(bytes.as_ptr().cast());
            // A shuffle gives 0 for an index with the top bit set, so no byte from 80 up is absent.
            let absent = _mm256_shuffle_epi8(table(&set.absent), bytes);
            let high_halves = _mm256_and_si256(_mm256_srli_epi16::<4>(bytes), _mm256_set1_epi8(15));
            let bit = _mm256_shuffle_epi8(table(&HIGH_HALF_BITS), high_halves);
            let found = _mm256_cmpeq_epi8(_mm256_and_si256(absent, bit), _mm256_setzero_si256());
            _mm256_movemask_epi8(found).trailing_zeros() as usize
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
            let $vector = $crate::kernel::vector::Portable;
            break 'best $work;
        }
    };
}
pub(super) use with_best_vector;

/// The number of `bytes` before the first that is in `set`.
pub fn len_before(bytes: &[u8], set: &ByteSet) -> usize {
    #[inline(always)]
    fn search(vector: impl Vector, bytes: &[u8], set: &ByteSet) -> usize {
        let (chunks, rest) = bytes.as_chunks();
        for (index, chunk) in chunks.iter().enumerate() {
            let first = vector.first_in(chunk, set);
            if first < WIDTH {
                return index * WIDTH + first;
            }
        }
        match bytes.last_chunk() {
            Some(last) => bytes.len() - WIDTH + vector.first_in(last, set),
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
        for set in [ByteSet::new(|_| false), ByteSet::new(|byte| byte % 3 == 0)] {
            for (byte, position) in (0..=0xFF).flat_map(|byte| (0..WIDTH).map(move |position| (byte, position))) {
                let mut bytes = [1; WIDTH];
                bytes[position] = byte;
                let is_in_set = byte >= 0x80 || (!set.only_high && byte % 3 == 0);
                let expected = if is_in_set { position } else { WIDTH };
                assert_eq!([Portable.first_in(&bytes, &set), len_before(&bytes, &set)], [expected; 2]);
                assert_eq!(set.has(byte), is_in_set);
            }
        }
    }
}
