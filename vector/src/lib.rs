//! Testing many bytes at once, on whatever the processor has.
#![allow(unsafe_code)]

mod shuffles;
pub mod utf8;
#[cfg(target_arch = "x86_64")]
pub mod x86;

use shuffles::{BYTES_TO_FRONT, BYTES_TO_SLOTS, PAIRS_TO_FRONT, VALUES_TO_SLOTS};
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
    /// The set with the ASCII bytes for which `has_ascii` holds.
    pub fn new(has_ascii: impl Fn(u8) -> bool) -> Self {
        Self {
            absent: std::array::from_fn(|low| {
                (0..8).map(|high| u8::from(!has_ascii(high << 4 | low as u8)) << high).sum()
            }),
        }
    }
}

/// How many bytes are tested at once.
pub const WINDOW: usize = 64;

/// How many words are.
pub const GROUP: usize = WINDOW / 4;

/// A value of such a type proves that the processor has its instructions.
pub trait Vector: Copy {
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
            let (low, high) = (u8x16::from_array(*quarter) & u8x16::splat(15), u8x16::from_array(*quarter) >> 4_u32);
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
        let (mut squeezed, mut len) = ([0; WINDOW], 0);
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
            len += 4 - (u32::from_le_bytes(four) ^ u32::from_le_bytes([utf8::FILLER; 4])).leading_zeros() as usize / 8;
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
            let (these_plain, these_taken, mut first) =
                (plain as usize % (1 << slots), taken as usize % (1 << slots), [0; 16]);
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
                (out, *outputs) =
                    (out.add(high.count_ones() as usize), outputs.add(WIDTH * these_taken.count_ones() as usize));
            }
            (plain, taken) = (plain >> slots, taken >> slots);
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

impl Vector for Baseline {
    #[inline(always)]
    fn shuffle(self, table: [u8; 16], indexes: &[u8; 16]) -> [u8; 16] {
        u8x16::from_array(table).shuffle_zeroing(u8x16::from_array(*indexes)).to_array()
    }
}

/// Tests can turn an instruction set off for their thread, to reach the code for the others.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn is_allowed(_name: &str) -> bool {
    #[cfg(any(test, feature = "testing"))]
    return !FORBIDDEN.get().contains(&_name);
    #[cfg(not(any(test, feature = "testing")))]
    true
}

#[cfg(any(test, feature = "testing"))]
thread_local!(static FORBIDDEN: std::cell::Cell<&'static [&'static str]> = const { std::cell::Cell::new(&[]) });

/// Runs `test` on each kind of vector that the processor has.
#[cfg(any(test, feature = "testing"))]
pub fn on_each_vector(mut test: impl FnMut()) {
    for forbidden in [&["Avx512", "Avx2", "Ssse3"][..], &["Avx512", "Avx2"], &["Avx512"], &[]] {
        FORBIDDEN.set(forbidden);
        test();
    }
}

/// Evaluates `$work` with `$vector` bound to the best [`Vector`] that the processor has. Only what is inlined
/// into it is compiled for those instructions.
#[macro_export]
macro_rules! with_best_vector {
    ($vector:ident => $work:expr) => {
        'best: {
            #[cfg(target_arch = "x86_64")]
            if let Some($vector) = $crate::x86::Avx512::detect() {
                break 'best $vector.run(
                    #[inline(always)]
                    || $work,
                );
            }
            #[cfg(target_arch = "x86_64")]
            if let Some($vector) = $crate::x86::Avx2::detect() {
                break 'best $vector.run(
                    #[inline(always)]
                    || $work,
                );
            }
            #[cfg(target_arch = "x86_64")]
            if let Some($vector) = $crate::x86::Ssse3::detect() {
                break 'best $vector.run(
                    #[inline(always)]
                    || $work,
                );
            }
            let $vector = $crate::Baseline;
            break 'best $vector.run(
                #[inline(always)]
                || $work,
            );
        }
    };
}

/// The words of `table` at `places`, or its last for a place beyond it.
#[inline(always)]
pub fn gather(table: &[u32], places: &[u32; GROUP]) -> [u32; GROUP] {
    assert!((1..1 << 31).contains(&table.len()));
    let mut words = *places;
    for word in &mut words {
        *word = (*word).min(table.len() as u32 - 1);
    }
    for word in &mut words {
        // SAFETY: the place is in the table now.
        *word = unsafe { *table.get_unchecked(*word as usize) };
    }
    words
}

/// Starts to bring `value` into the cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let address = std::ptr::from_ref(value);
    // SAFETY: a prefetch changes nothing, and every processor of the architecture has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast())
    };
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
    };
}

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
        // The bytes after the end count as members, so that the search ends there.
        let members = vector.members(&vector.padded(rest), set) | u64::MAX << rest.len();
        windows.len() * WINDOW + members.trailing_zeros() as usize
    }
    with_best_vector!(vector => search(vector, bytes, set))
}

/// The number of line feeds in `bytes`.
pub fn count_lines(bytes: &[u8]) -> usize {
    #[inline(always)]
    fn count(vector: impl Vector, bytes: &[u8]) -> usize {
        let (windows, rest) = bytes.as_chunks();
        let mut count = memchr::memchr_iter(b'\n', rest).count();
        for window in windows {
            count += vector.within(window, b'\n', 1).count_ones() as usize;
        }
        count
    }
    with_best_vector!(vector => count(vector, bytes))
}

/// The length of `bytes` up to and with their last line feed.
#[inline]
pub fn whole_lines_len(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |feed| feed + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_vector_squeezes_alike() {
        let bytes: [u8; WINDOW] = std::array::from_fn(|at| at as u8 + 1);
        let sparse = |seed: u64| seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (seed % 64);
        for chosen in (0..2000).map(sparse).chain([u64::MAX]) {
            let mut expected: Vec<u8> = bytes.into_iter().filter(|byte| chosen >> (byte - 1) & 1 != 0).collect();
            expected.resize(WINDOW, 0);
            on_each_vector(|| assert_eq!(with_best_vector!(vector => vector.squeezed(&bytes, chosen)), *expected));
        }
    }

    #[test]
    fn every_vector_finds_every_byte_at_every_position() {
        let set = ByteSet::new(|byte| byte % 3 == 0);
        on_each_vector(|| {
            for (byte, position) in (0..=0xFF).flat_map(|byte| (0..WINDOW).map(move |position| (byte, position))) {
                let mut bytes = [1; WINDOW];
                bytes[position] = byte;
                let expected = u64::from(byte >= 0x80 || byte % 3 == 0) << position;
                assert_eq!(with_best_vector!(vector => vector.members(&bytes, &set)), expected);
                assert_eq!(
                    with_best_vector!(vector => vector.within(&bytes, 0x70, 0x30)),
                    u64::from((0x70..0xA0).contains(&byte)) << position
                );
                assert_eq!(len_before(&bytes[..=position], &set), position + usize::from(expected == 0));
            }
        });
    }
}
