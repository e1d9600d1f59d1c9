//! Between UTF-8 and code points.

use crate::operations::{GROUP, Vector, WINDOW};
use std::mem::MaybeUninit;

/// Appends the code points of `text`.
#[inline(always)]
pub fn decode(vector: impl Vector, text: &str, codes: &mut Vec<u32>) {
    for start in (0..text.len()).step_by(WINDOW) {
        let rest = &text.as_bytes()[start..];
        let bytes = vector.padded(rest);
        let starts = !vector.within(&bytes, 0x80, 0x40) & u64::MAX >> WINDOW.saturating_sub(rest.len());
        if vector.within(&bytes, 0xF0, 0x10) != 0 {
            let chars = text[text.ceil_char_boundary(start)..].chars();
            codes.extend(chars.take(starts.count_ones() as usize).map(u32::from));
            continue;
        }
        let seconds = vector.padded(&rest[1..]);
        let thirds = vector.padded(rest.get(2..).unwrap_or_default());
        // The code point that would start at each byte; and those of the bytes that do start one.
        let mut everywhere = [0; WINDOW];
        let mut packed = [0_u16; WINDOW];
        for (at, code) in everywhere.iter_mut().enumerate() {
            let a = u16::from(bytes[at]);
            let b = u16::from(seconds[at] & 0x3F);
            let c = u16::from(thirds[at] & 0x3F);
            let two = (a & 0x1F) << 6 | b;
            *code = if a >= 0xE0 {
                two << 6 | c
            } else if a >= 0x80 {
                two
            } else {
                a
            };
        }
        codes.reserve(WINDOW);
        // SAFETY: there is room for all the values, and each of the window's codes is written.
        unsafe {
            vector.pack(&everywhere, starts, packed.as_mut_ptr());
            let room = &mut *codes.spare_capacity_mut().as_mut_ptr().cast::<[MaybeUninit<u32>; WINDOW]>();
            for (slot, &code) in room.iter_mut().zip(&packed) {
                slot.write(code.into());
            }
            codes.set_len(codes.len() + starts.count_ones() as usize);
        }
    }
}

/// Appends those of `codes` that are characters.
#[inline(always)]
pub fn encode(vector: impl Vector, codes: &[u32; GROUP], out: &mut String) {
    let mut words = [0; GROUP];
    for (word, &code) in words.iter_mut().zip(codes) {
        // The bytes of the longest form, of which shorter forms keep the last. Bytes of FF fill the word up.
        let spread = code >> 18 | (code >> 12 & 0x3F) << 8 | (code >> 6 & 0x3F) << 16 | (code & 0x3F) << 24;
        let mut bytes = u32::MAX;
        bytes = if code <= char::MAX as u32 { spread | 0x8080_80F0 } else { bytes };
        bytes = if code < 0x10000 { spread >> 8 | 0xFF80_80E0 } else { bytes };
        bytes = if code < 0x800 { spread >> 16 | 0xFFFF_80C0 } else { bytes };
        bytes = if code < 0x80 { code | 0xFFFF_FF00 } else { bytes };
        *word = if code >> 11 == 0xD800 >> 11 { u32::MAX } else { bytes }.to_le();
    }
    out.reserve(WINDOW);
    // SAFETY: there is room for all the bytes, and without their filler they are whole characters.
    unsafe {
        let out = out.as_mut_vec();
        let len = vector.without_filler(&bytemuck::cast(words), out.spare_capacity_mut().as_mut_ptr().cast());
        out.set_len(out.len() + len);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{on_each_vector, with_best_vector};

    #[test]
    fn every_character_goes_there_and_back() {
        let mixed = ('\0'..=char::MAX).flat_map(|ch| [ch, ['a', 'é', '中'][ch as usize % 3]]);
        let text: String = mixed.collect();
        on_each_vector(|| {
            let mut codes = Vec::new();
            let mut back = String::new();
            with_best_vector!(vector => decode(vector, &text, &mut codes));
            assert!(codes.iter().copied().eq(text.chars().map(u32::from)));
            codes.extend([0xD800, 0xDFFF, 0x11_0000, u32::MAX].repeat(4));
            codes.as_chunks().0.iter().for_each(|group| with_best_vector!(vector => encode(vector, group, &mut back)));
            assert!(back == text);
        });
    }
}
