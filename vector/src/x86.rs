//! The vectors that an x86-64 processor may have.

use crate::byte_set::{ByteSet, HIGH_HALF_BITS};
use crate::dispatch::is_allowed;
use crate::operations::{FILLER, GROUP, Sealed, Vector, WINDOW};
use std::arch::x86_64::*;
use std::sync::LazyLock;

macro_rules! instruction_set {
    ($name:ident: $($feature:tt),*) => {
        #[doc = concat!("Proof of", $(" `", $feature, "`"),*, ".")]
        #[derive(Clone, Copy)]
        pub struct $name(());

        impl Sealed for $name {}

        impl $name {
            /// `None` if the processor lacks them.
            #[inline]
            pub fn detect() -> Option<Self> {
                static IS_THERE: LazyLock<bool> = LazyLock::new(|| $(is_x86_feature_detected!($feature))&&*);
                (*IS_THERE && is_allowed(stringify!($name))).then_some(Self(()))
            }

            /// Runs `work`, which must be inlined, compiled for these instructions.
            #[inline(always)]
            pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
                $(#[target_feature(enable = $feature)])*
                fn enabled<T>(work: impl FnOnce() -> T) -> T {
                    work()
                }
                // SAFETY: `self` proves that the processor has them.
                unsafe { enabled(work) }
            }
        }
    };
}

instruction_set!(Ssse3: "ssse3", "sse4.1", "popcnt");
instruction_set!(Avx2: "avx2", "bmi1", "bmi2", "lzcnt", "popcnt");
instruction_set!(Avx512: "avx512f", "avx512bw", "avx512vl", "avx512vbmi2", "bmi1", "bmi2", "lzcnt", "popcnt");

impl Vector for Ssse3 {
    #[inline(always)]
    fn shuffle(self, table: [u8; 16], indexes: &[u8; 16]) -> [u8; 16] {
        // SAFETY: `self` proves that the processor has SSSE3, and the types are all just 16 bytes.
        unsafe {
            std::mem::transmute(_mm_shuffle_epi8(
                _mm_loadu_si128(table.as_ptr().cast()),
                _mm_loadu_si128(indexes.as_ptr().cast()),
            ))
        }
    }
}

impl Vector for Avx2 {
    #[inline(always)]
    fn within(self, bytes: &[u8; WINDOW], first: u8, count: u8) -> u64 {
        let mut within = 0;
        for half in [0, 32] {
            // SAFETY: `self` proves that the processor has AVX2, and the load is within the array.
            unsafe {
                // AVX2 compares only signed bytes, so the range is moved to start at the lowest.
                let moved = _mm256_sub_epi8(
                    _mm256_loadu_si256(bytes[half..].as_ptr().cast()),
                    _mm256_set1_epi8((first ^ 0x80) as i8),
                );
                within |=
                    u64::from(
                        _mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_set1_epi8((count ^ 0x80) as i8), moved)) as u32
                    ) << half;
            }
        }
        within
    }

    #[inline(always)]
    fn shuffle(self, table: [u8; 16], indexes: &[u8; 16]) -> [u8; 16] {
        Ssse3(()).shuffle(table, indexes)
    }

    #[inline(always)]
    fn members(self, bytes: &[u8; WINDOW], set: &ByteSet) -> u64 {
        let mut members = 0;
        for half in [0, 32] {
            // SAFETY: `self` proves that the processor has AVX2, and each load is within an array.
            unsafe {
                let bytes = _mm256_loadu_si256(bytes[half..].as_ptr().cast());
                // A shuffle gives 0 for an index with the top bit set, so no byte from 80 up is absent.
                let absent = _mm256_shuffle_epi8(
                    _mm256_broadcastsi128_si256(_mm_loadu_si128(set.absent.as_ptr().cast())),
                    bytes,
                );
                let high_halves = _mm256_and_si256(_mm256_srli_epi16::<4>(bytes), _mm256_set1_epi8(15));
                let bit = _mm256_shuffle_epi8(
                    _mm256_broadcastsi128_si256(_mm_loadu_si128(HIGH_HALF_BITS.as_ptr().cast())),
                    high_halves,
                );
                let found = _mm256_cmpeq_epi8(_mm256_and_si256(absent, bit), _mm256_setzero_si256());
                members |= u64::from(_mm256_movemask_epi8(found) as u32) << half;
            }
        }
        members
    }
}

impl Vector for Avx512 {
    #[inline(always)]
    fn within(self, bytes: &[u8; WINDOW], first: u8, count: u8) -> u64 {
        // SAFETY: `self` proves that the processor has AVX-512, and the load is of the array.
        unsafe {
            _mm512_cmplt_epu8_mask(
                _mm512_sub_epi8(_mm512_loadu_si512(bytes.as_ptr().cast()), _mm512_set1_epi8(first as i8)),
                _mm512_set1_epi8(count as i8),
            )
        }
    }

    #[inline(always)]
    fn shuffle(self, table: [u8; 16], indexes: &[u8; 16]) -> [u8; 16] {
        Ssse3(()).shuffle(table, indexes)
    }

    #[inline(always)]
    fn members(self, bytes: &[u8; WINDOW], set: &ByteSet) -> u64 {
        // SAFETY: `self` proves that the processor has AVX-512, and each load is of an array.
        unsafe {
            let bytes = _mm512_loadu_si512(bytes.as_ptr().cast());
            let absent =
                _mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_loadu_si128(set.absent.as_ptr().cast())), bytes);
            let high_halves = _mm512_and_si512(_mm512_srli_epi16::<4>(bytes), _mm512_set1_epi8(15));
            let bit = _mm512_shuffle_epi8(
                _mm512_broadcast_i32x4(_mm_loadu_si128(HIGH_HALF_BITS.as_ptr().cast())),
                high_halves,
            );
            _mm512_testn_epi8_mask(absent, bit)
        }
    }

    #[inline(always)]
    fn padded(self, bytes: &[u8]) -> [u8; WINDOW] {
        let there = !u64::MAX.unbounded_shl(bytes.len().min(WINDOW) as u32);
        // SAFETY: `self` proves that the processor has AVX-512, which reads only the bytes of the mask.
        unsafe { std::mem::transmute(_mm512_maskz_loadu_epi8(there, bytes.as_ptr().cast())) }
    }

    #[inline(always)]
    fn squeezed(self, bytes: &[u8; WINDOW], chosen: u64) -> [u8; WINDOW] {
        // SAFETY: `self` proves that the processor has AVX-512, and the types are all just 64 bytes.
        unsafe { std::mem::transmute(_mm512_maskz_compress_epi8(chosen, _mm512_loadu_si512(bytes.as_ptr().cast()))) }
    }

    #[inline(always)]
    fn zeros(self, words: &[u32; GROUP]) -> u16 {
        // SAFETY: `self` proves that the processor has AVX-512, and the load is of the array.
        unsafe { _mm512_cmpeq_epi32_mask(_mm512_loadu_si512(words.as_ptr().cast()), _mm512_setzero_si512()) }
    }

    #[inline(always)]
    unsafe fn without_filler(self, bytes: &[u8; WINDOW], out: *mut u8) -> usize {
        let kept = !self.within(bytes, FILLER, 1);
        // SAFETY: `self` proves that the processor has AVX-512, and the caller gives the room.
        unsafe {
            _mm512_storeu_si512(out.cast(), _mm512_maskz_compress_epi8(kept, _mm512_loadu_si512(bytes.as_ptr().cast())))
        };
        kept.count_ones() as usize
    }

    #[inline(always)]
    unsafe fn pack(self, values: &[u16; WINDOW], chosen: u64, out: *mut u16) {
        // SAFETY: `self` proves that the processor has AVX-512, and the caller gives the room.
        unsafe {
            let low = _mm512_maskz_compress_epi16(chosen as u32, _mm512_loadu_si512(values.as_ptr().cast()));
            let high =
                _mm512_maskz_compress_epi16((chosen >> 32) as u32, _mm512_loadu_si512(values[32..].as_ptr().cast()));
            _mm512_storeu_si512(out.cast(), low);
            _mm512_storeu_si512(out.add((chosen as u32).count_ones() as usize).cast(), high);
        }
    }

    #[inline(always)]
    unsafe fn interleave<const WIDTH: usize>(
        self,
        bytes: &[u8; WINDOW],
        plain: u64,
        taken: u64,
        outputs: &mut *const u8,
        mut out: *mut u8,
    ) -> *mut u8 {
        for part in 0..WIDTH {
            let at = part * WINDOW / WIDTH;
            let bytes = bytes[at..].as_ptr();
            let plain = (plain >> at) as u32;
            let taken = (taken >> at) as u32;
            // SAFETY: `self` proves that the processor has AVX-512, and the caller gives the outputs and the room.
            unsafe {
                let (spread, used) = if WIDTH == 2 {
                    let spread = _mm512_maskz_cvtepu8_epi16(plain, _mm256_loadu_si256(bytes.cast()));
                    (_mm512_mask_expandloadu_epi16(spread, taken, outputs.cast()), taken.count_ones())
                } else {
                    let spread = _mm512_maskz_cvtepu8_epi32(plain as u16, _mm_loadu_si128(bytes.cast()));
                    (_mm512_mask_expandloadu_epi32(spread, taken as u16, outputs.cast()), (taken as u16).count_ones())
                };
                let kept = _mm512_test_epi8_mask(spread, spread);
                _mm512_storeu_si512(out.cast(), _mm512_maskz_compress_epi8(kept, spread));
                *outputs = outputs.add(WIDTH * used as usize);
                out = out.add(kept.count_ones() as usize);
            }
        }
        out
    }
}
