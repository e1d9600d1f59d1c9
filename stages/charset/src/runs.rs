//! Finding the parts of a line that are not ASCII.

use std::ops::Range;
use wide::u8x16;

/// The number of bytes before the first that `stops` marks with its top bit.
#[inline(always)]
pub(crate) fn len_before(bytes: &[u8], stops: impl Fn(u8x16) -> u8x16) -> usize {
    let (chunks, rest) = bytes.as_chunks::<64>();
    for (index, chunk) in chunks.iter().enumerate() {
        let quarters: [u8x16; 4] = bytemuck::cast(*chunk);
        let [a, b, c, d] = [stops(quarters[0]), stops(quarters[1]), stops(quarters[2]), stops(quarters[3])];
        if (a | b | c | d).to_bitmask() != 0 {
            return index * 64 + marked(chunk, stops).trailing_zeros() as usize;
        }
    }
    let mut at = bytes.len() - rest.len();
    while at < bytes.len() {
        let (window, seen) = match (bytes[at..].first_chunk(), bytes.last_chunk()) {
            (Some(&window), _) => (window, 0),
            (None, Some(&window)) => (window, at + 16 - bytes.len()),
            (None, None) => {
                return bytes.iter().take_while(|&&byte| stops(u8x16::splat(byte)).to_bitmask() == 0).count();
            }
        };
        let mask = stops(u8x16::from_array(window)).to_bitmask() >> seen;
        if mask != 0 {
            return bytes.len().min(at + mask.trailing_zeros() as usize);
        }
        at += 16;
    }
    bytes.len()
}

/// Of the bytes that `may_lead` a two-byte code, a bit for each, those that do, if a code starts at the first bit.
///
/// A run of possible leads starts with a real one, so its real ones are at even distances from its start.
#[inline(always)]
pub fn real_leads(may_lead: u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let starts = may_lead & !(may_lead << 1);
    // Adding its first bit carries through a run and clears it.
    let from_even = may_lead & !may_lead.wrapping_add(starts & EVEN);
    from_even & EVEN | may_lead & !from_even & !EVEN
}

/// A bit for each byte that `test` marks with its top bit.
#[inline(always)]
fn marked(window: &[u8; 64], test: impl Fn(u8x16) -> u8x16) -> u64 {
    window
        .as_chunks()
        .0
        .iter()
        .rev()
        .fold(0, |bits, &quarter| bits << 16 | u64::from(test(u8x16::from_array(quarter)).to_bitmask()))
}

/// The number of ASCII bytes at the start of `bytes`.
#[inline]
pub fn ascii_len(bytes: &[u8]) -> usize {
    len_before(bytes, |vector| vector)
}

/// The length of the colour codes that `bytes` start with. Bulletin boards put them even inside a character.
#[inline]
pub(crate) fn colour_len(bytes: &[u8]) -> usize {
    let mut len = 0;
    while let [0x1B, b'[', rest @ ..] = &bytes[len..] {
        let parameters = rest.iter().take_while(|byte| is_parameter(byte)).count();
        if rest.get(parameters) != Some(&b'm') {
            break;
        }
        len += parameters + 3;
    }
    len
}

/// Whether `bytes` end in a colour code.
#[inline]
pub(crate) fn ends_in_colour(bytes: &[u8]) -> bool {
    let Some(rest) = bytes.strip_suffix(b"m") else { return false };
    let parameters = rest.iter().rev().take_while(|byte| is_parameter(byte)).count();
    rest[..rest.len() - parameters].ends_with(b"\x1b[")
}

fn is_parameter(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b';')
}

/// The runs of non-ASCII bytes in `line`, each with up to two ASCII bytes after it.
///
/// A run starts on a character in every encoding, and goes on over a lone ASCII byte that may be
/// part of a character, and over colour codes. It ends at `|`, which separates fields more often than not.
pub(crate) fn runs(line: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + ascii_len(&line[at..]);
        at = start;
        loop {
            at += len_before(&line[at..], |vector| !vector);
            let colour = colour_len(&line[at..]);
            match line[at..] {
                _ if colour > 0 => at += colour,
                [b'0'..=b'9' | b'@'..=b'{' | b'}' | b'~', 0x80..=0xFF, ..] => at += 1,
                _ => break,
            }
        }
        at += line[at..].iter().take(2).take_while(|byte| byte.is_ascii()).count();
        (start < at).then_some(start..at)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ascii_ends_at_the_first_high_byte_wherever_it_is() {
        for length in 0..150 {
            let mut bytes = vec![b'a'; length];
            assert_eq!(ascii_len(&bytes), length);
            for high in (0..length).rev() {
                bytes[high] = 0x80;
                assert_eq!(ascii_len(&bytes), high);
            }
        }
    }

    #[test]
    fn a_second_byte_in_ascii_does_not_end_a_run() {
        assert_eq!(runs(b"a=\xa5x\xa5_ and \xb0\xa1|\xb0").collect::<Vec<_>>(), [2..7, 11..14, 14..15]);
    }
}
