//! UTF-16 and UTF-32: recognising them, and turning them into UTF-8 before lines are split.
//!
//! In that UTF-8, a byte that did not decode travels as FF and its two halves, each with the top bit set.

use crate::{Detector, Encoding, Family, Kind, OnInvalid, Scorer};

const MARK: u8 = 0xFF;
/// How much of an input is looked at.
pub const SAMPLE: usize = 1024;
/// Bits by which the evidence must overrule the default, which is bytes without a BOM and the BOM with one.
const MARGIN: f32 = 20.0;
/// Bits for a NUL or a BOM that is there on purpose.
const SEPARATOR: f32 = 10.0;

/// The number of bytes in a code unit.
pub(crate) fn unit_len(encoding: Encoding) -> usize {
    if matches!(encoding, Encoding::UTF_32 | Encoding::UTF_32LE | Encoding::UTF_32BE) { 4 } else { 2 }
}

fn is_big_endian(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::UTF_16BE | Encoding::UTF_32BE)
}

fn named_by_bom(start: &[u8]) -> Option<Encoding> {
    match start {
        [0xFF, 0xFE, 0, 0, ..] => Some(Encoding::UTF_32LE),
        [0, 0, 0xFE, 0xFF, ..] => Some(Encoding::UTF_32BE),
        [0xFF, 0xFE, ..] => Some(Encoding::UTF_16LE),
        [0xFE, 0xFF, ..] => Some(Encoding::UTF_16BE),
        _ => None,
    }
}

/// The UTF-16 or UTF-32 that an input with this start is in, if any.
pub fn recognise(start: &[u8]) -> Option<Encoding> {
    let bom = named_by_bom(start);
    let padding = start.iter().take_while(|&&byte| byte == 0).count() / 4 * 4;
    let sample = &start[padding..start.len().min(padding + SAMPLE)];
    // Without a BOM, short text that has no space, digit or line end has too little to go by.
    if bom.is_none() && !sample.contains(&0) && (sample.len() < 16 || !sample.iter().any(is_odd_control)) {
        return None;
    }
    let forms = [Encoding::UTF_16LE, Encoding::UTF_16BE, Encoding::UTF_32LE, Encoding::UTF_32BE];
    let cost = |form| wide_cost(form, sample) + if bom == Some(form) { -4.0 * MARGIN } else { MARGIN };
    let (cost, form) = forms.map(|form| (cost(form), form)).into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let is_trusted = bom == Some(form) && sample.contains(&0);
    (is_trusted || cost < narrow_cost(sample)).then_some(form)
}

fn is_odd_control(byte: &u8) -> bool {
    *byte < b' ' && !b"\t\n\r\x1b".contains(byte)
}

/// Settles the byte order of `utf-16` and `utf-32` from the start of the input.
pub fn with_byte_order(encoding: Encoding, start: &[u8]) -> Encoding {
    let [little, big] = match encoding {
        Encoding::UTF_16 => [Encoding::UTF_16LE, Encoding::UTF_16BE],
        Encoding::UTF_32 => [Encoding::UTF_32LE, Encoding::UTF_32BE],
        settled => return settled,
    };
    if named_by_bom(start).or_else(|| recognise(start)) == Some(big) { big } else { little }
}

fn text_cost(text: &str) -> f32 {
    let mut scorer = Scorer::default();
    let mut previous = '\n';
    for ch in text.chars() {
        match ch {
            '\0' if previous == '\0' => scorer.add(1.0),
            '\0' | '\u{feff}' => {
                scorer.add(SEPARATOR);
                scorer.skip_to('\n');
            }
            // Hive and FIX separate fields with these.
            '\x01'..='\x03' | '\x1c'..='\x1f' => scorer.add(SEPARATOR + 4.0),
            _ => scorer.push(ch),
        }
        // Letters of an unknown script cost little each, but two bytes of other text often look like one.
        scorer.add(if Kind::of(ch) == Kind::OtherLetter { 3.0 } else { 0.0 });
        previous = ch;
    }
    scorer.cost()
}

fn wide_cost(form: Encoding, sample: &[u8]) -> f32 {
    let (mut transcoded, mut text) = (Vec::new(), String::new());
    transcode(form, sample, sample.len() < SAMPLE, &mut transcoded);
    decode_transcoded(&transcoded, &mut text, &mut |_, out| out.push(char::REPLACEMENT_CHARACTER));
    text_cost(&text)
}

fn narrow_cost(sample: &[u8]) -> f32 {
    let mut text = String::new();
    let detector = Detector::default();
    for part in sample.split_inclusive(|&byte| byte == b'\n') {
        detector.detect(part).reading.decode(part, &mut text, &mut |_, out| out.push(char::REPLACEMENT_CHARACTER));
    }
    text_cost(&text)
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

    const FORMS: [Encoding; 4] = [Encoding::UTF_16LE, Encoding::UTF_16BE, Encoding::UTF_32LE, Encoding::UTF_32BE];

    #[test]
    fn each_form_is_recognised_with_and_without_a_bom() {
        for text in [
            "\u{feff}",
            "\u{feff}好",
            "id,name\r\n1,a\r\n",
            "上传开始\n",
            "Привет, мир\n",
            "用户登录失败，请稍后重新提交订单。",
        ] {
            for form in FORMS {
                let mut bytes = Vec::new();
                encode(form, text, &mut bytes);
                assert_eq!(recognise(&bytes), Some(form), "{text}");
            }
        }
    }

    #[test]
    fn nuls_alone_do_not_mean_utf_16() {
        let padded = [&[0; 33][..], b"\xc8\xd5\xd6\xbe\xc2\xd6\xd7\xaa\n"].concat();
        for bytes in [
            &padded[..],
            b"./a.txt\0./src/main.rs\0",
            b"ok\0\0\0\0\0\0ok\n\0",
            &[0; 64],
            b"1\0alice\x00007\n2\0bob\x0042\n",
            b"\xff\xfe is not a BOM in this line of text\n",
        ] {
            assert_eq!(recognise(bytes), None, "{}", bytes.escape_ascii());
        }
    }

    #[test]
    fn invalid_units_keep_their_bytes() {
        let bytes = b"a\0\x00\xd8b\0\x3d\xd8\x00\xde\x3d\xd8\x7f";
        let (mut transcoded, mut text) = (Vec::new(), String::new());
        assert_eq!(transcode(Encoding::UTF_16LE, bytes, true, &mut transcoded), bytes.len());
        decode_transcoded(&transcoded, &mut text, &mut |bad, out| out.push_str(&format!("{bad:02x?}")));
        assert_eq!(text, "a[00, d8]b😀[3d, d8][7f]");
        assert_eq!(original(Encoding::UTF_16LE, &transcoded), bytes);
    }
}
