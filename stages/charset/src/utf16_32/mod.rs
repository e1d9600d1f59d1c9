//! UTF-16 and UTF-32, which are turned into UTF-8 before lines are split.
//!
//! In that UTF-8, a byte that did not decode travels as FF and its two halves, each with the top bit set.

mod recognition;

pub use recognition::{LOOKAHEAD, end_of_stretch, next_stretch, recognise, with_byte_order};

use crate::{Encoding, Family, OnInvalid};

const MARK: u8 = 0xFF;

/// The number of bytes in a code unit.
pub(crate) fn unit_len(encoding: Encoding) -> usize {
    if matches!(encoding, Encoding::UTF_32 | Encoding::UTF_32LE | Encoding::UTF_32BE) { 4 } else { 2 }
}

fn is_big_endian(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::UTF_16BE | Encoding::UTF_32BE)
}

/// Appends `bytes` as UTF-8, and returns how many it used. Unless they are the `last`, a cut character is left over.
pub fn transcode(form: Encoding, bytes: &[u8], last: bool, out: &mut Vec<u8>) -> usize {
    let mut used = if unit_len(form) == 2 { transcode_16(form, bytes, out) } else { transcode_32(form, bytes, out) };
    if last {
        mark_invalid(&bytes[used..], out);
        used = bytes.len();
    }
    used
}

fn transcode_16(form: Encoding, bytes: &[u8], out: &mut Vec<u8>) -> usize {
    let pairs = bytes.as_chunks::<2>().0.iter().copied();
    let mut units: Vec<u16> = if is_big_endian(form) {
        pairs.map(u16::from_be_bytes).collect()
    } else {
        pairs.map(u16::from_le_bytes).collect()
    };
    units.pop_if(|unit| (0xD800..0xDC00).contains(unit));
    let mut at = 0;
    while at < units.len() {
        let valid = &units[at..at + encoding_rs::mem::utf16_valid_up_to(&units[at..])];
        let start = out.len();
        out.resize(start + valid.len() * 3, 0);
        let written = encoding_rs::mem::convert_utf16_to_utf8(valid, &mut out[start..]);
        out.truncate(start + written);
        at += valid.len();
        if at < units.len() {
            mark_invalid(&bytes[2 * at..][..2], out);
            at += 1;
        }
    }
    2 * at
}

fn transcode_32(form: Encoding, bytes: &[u8], out: &mut Vec<u8>) -> usize {
    let units = bytes.as_chunks::<4>().0;
    for &unit in units {
        match char::from_u32(if is_big_endian(form) { u32::from_be_bytes(unit) } else { u32::from_le_bytes(unit) }) {
            Some(ch) if ch.is_ascii() => out.push(ch as u8),
            Some(ch) => out.extend_from_slice(ch.encode_utf8(&mut [0; 4]).as_bytes()),
            None => mark_invalid(&unit, out),
        }
    }
    4 * units.len()
}

fn mark_invalid(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend(bytes.iter().flat_map(|byte| [MARK, 0x80 | byte >> 4, 0x80 | byte & 15]));
}

/// Splits transcoded bytes into text, each time with the invalid bytes after it.
fn parts(mut transcoded: &[u8]) -> impl Iterator<Item = (&str, Vec<u8>)> {
    std::iter::from_fn(move || {
        let (text, mut rest) = transcoded.split_at(memchr::memchr(MARK, transcoded).unwrap_or(transcoded.len()));
        let mut invalid = Vec::new();
        while let [MARK, high, low, after @ ..] = rest {
            invalid.push(high << 4 | low & 15);
            rest = after;
        }
        transcoded = rest;
        (!text.is_empty() || !invalid.is_empty())
            .then(|| (simdutf8::basic::from_utf8(text).unwrap_or_default(), invalid))
    })
}

/// Appends the text of what [`transcode`] wrote.
pub(crate) fn decode_transcoded(transcoded: &[u8], out: &mut String, invalid: &mut OnInvalid) {
    for (text, bad) in parts(transcoded) {
        out.push_str(text);
        bad.chunks(2).for_each(|unit| invalid(unit, out));
    }
}

/// The bytes that [`transcode`] was given.
pub fn original(form: Encoding, transcoded: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (text, invalid) in parts(transcoded) {
        encode(form, text, &mut bytes);
        bytes.extend(invalid);
    }
    bytes
}

pub(crate) fn encode(form: Encoding, text: &str, out: &mut Vec<u8>) {
    debug_assert_eq!(form.family(), Family::Wide);
    let big = is_big_endian(form);
    if unit_len(form) == 4 {
        return out.extend(
            text.chars().map(u32::from).flat_map(|unit| if big { unit.to_be_bytes() } else { unit.to_le_bytes() }),
        );
    }
    let mut units = vec![0; text.len()];
    let written = encoding_rs::mem::convert_str_to_utf16(text, &mut units);
    units[..written].iter_mut().for_each(|unit| *unit = if big { unit.to_be() } else { unit.to_le() });
    out.extend_from_slice(bytemuck::cast_slice(&units[..written]));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invalid_units_keep_their_bytes() {
        let bytes = b"a\0\x00\xd8b\0\x3d\xd8\x00\xde\x3d\xd8\x7f";
        let mut transcoded = Vec::new();
        let mut text = String::new();
        assert_eq!(transcode(Encoding::UTF_16LE, bytes, true, &mut transcoded), bytes.len());
        decode_transcoded(&transcoded, &mut text, &mut |bad, out| out.push_str(&format!("{bad:02x?}")));
        assert_eq!(text, "a[00, d8]b😀[3d, d8][7f]");
        assert_eq!(original(Encoding::UTF_16LE, &transcoded), bytes);
    }
}
