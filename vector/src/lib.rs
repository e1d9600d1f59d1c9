//! SIMD on 64 bytes at a time, with whatever instructions the processor has.
#![allow(unsafe_code)]

mod byte_set;
mod dispatch;
mod memory;
mod operations;
mod search;
mod shuffles;
pub mod utf8;
#[cfg(target_arch = "x86_64")]
pub mod x86;

pub use byte_set::ByteSet;
#[cfg(any(test, feature = "testing"))]
pub use dispatch::on_each_vector;
pub use memory::{gather, prefetch};
pub use operations::{Baseline, GROUP, Vector, WINDOW};
pub use search::{count_lines, find_near, len_before, whole_lines_len};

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
    fn searches_see_each_position_of_each_length() {
        for len in 0..150 {
            let mut bytes = vec![b'a'; len];
            assert_eq!(find_near(*b",\n", &bytes), None);
            for position in (0..len).rev() {
                bytes[position] = b'\n';
                assert_eq!(find_near(*b",\n", &bytes), Some(position));
                on_each_vector(|| assert_eq!(count_lines(&bytes), len - position));
            }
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
