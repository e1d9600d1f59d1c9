//! Finding where an input is in UTF-16 or UTF-32. The rest of it is *narrow*: its ASCII is single bytes.

use super::{decode_transcoded, is_big_endian, transcode, unit_len};
use crate::model::{BIT, Cost};
use crate::{Detector, Encoding, Evidence, Languages};
use std::sync::LazyLock;

/// How many bytes from a line's start are looked at.
pub const LOOKAHEAD: usize = 1024;
/// What it costs to change between narrow and wide text without a BOM, and to disregard a BOM.
const CHANGE: Cost = 20 * BIT;
const FALSE_BOM: Cost = 80 * BIT;
/// What a NUL or another control costs that parts fields, as in Hive, FIX or `find -print0`.
const SEPARATOR: Cost = 13 * BIT;
/// Binary junk costs this for each byte, and text must cost less.
const RANDOM_BYTE: Cost = 8 * BIT;
const JUNK: Cost = 30 * BIT;
/// Text costs less than this for each unit, by its characters' frequencies alone.
const FLUENT_UNIT: Cost = 13 * BIT;
/// 上 and 《 have a byte that is a line feed, so a wide line may start this many narrow ones before its end.
const FALSE_LINES: usize = 4;

const FORMS: [Encoding; 4] = [Encoding::UTF_16LE, Encoding::UTF_16BE, Encoding::UTF_32LE, Encoding::UTF_32BE];

fn named_by_bom(start: &[u8]) -> Option<Encoding> {
    match start {
        [0xFF, 0xFE, 0, 0, ..] => Some(Encoding::UTF_32LE),
        [0, 0, 0xFE, 0xFF, ..] => Some(Encoding::UTF_32BE),
        [0xFF, 0xFE, ..] => Some(Encoding::UTF_16LE),
        [0xFE, 0xFF, ..] => Some(Encoding::UTF_16BE),
        _ => None,
    }
}

/// The UTF-16 or UTF-32 that an input with this start begins in, if any.
pub fn recognise(start: &[u8]) -> Option<Encoding> {
    let bom = named_by_bom(start);
    let padding = start.iter().take_while(|&&byte| byte == 0).count() / 4 * 4;
    let sample = &start[padding..start.len().min(padding + LOOKAHEAD)];
    let is_odd_control = |byte: &u8| *byte < b' ' && !b"\t\n\r\x1b".contains(byte);
    // Without a BOM, short text that has no space, digit or line end has too little to go by.
    if bom.is_none() && !sample.contains(&0) && (sample.len() < 16 || !sample.iter().any(is_odd_control)) {
        return None;
    }
    if bom.is_some() && sample.contains(&0) {
        return bom;
    }
    let gain = |form: Encoding| {
        let len = end_of_stretch(form, sample, true).0;
        let prior = if bom == Some(form) { -FALSE_BOM } else { CHANGE };
        narrow_cost(&sample[..len]) - wide_cost(form, &sample[..len]) - prior
    };
    let (gain, form) = FORMS.map(|form| (gain(form), form)).into_iter().rev().max_by_key(|pair| pair.0)?;
    (gain > 0).then_some(form)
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

/// Where UTF-16 starts after some narrow lines, as when PowerShell has appended to a log.
pub fn next_stretch(bytes: &[u8]) -> Option<(usize, Encoding)> {
    memchr::memchr(0, bytes)?;
    let mut line_starts = [0; FALSE_LINES];
    for feed in memchr::memchr_iter(b'\n', bytes) {
        let line_ends =
            [(Encoding::UTF_16LE, feed + 1, feed + 2), (Encoding::UTF_16BE, feed.wrapping_sub(1), feed + 1)];
        for (form, _, end) in line_ends.into_iter().filter(|&(_, zero, _)| bytes.get(zero) == Some(&0)) {
            for start in line_starts.into_iter().filter(|start| (end - start) % 2 == 0) {
                let line = &bytes[start..end.min(start + LOOKAHEAD)];
                let is_marked = named_by_bom(line) == Some(form);
                if is_marked || (line[0] | line[1] != 0 && is_fluent(form, line) && recognise(line) == Some(form)) {
                    return Some((start, form));
                }
            }
        }
        line_starts.rotate_left(1);
        line_starts[FALSE_LINES - 1] = feed + 1;
    }
    None
}

/// How many of `bytes`, which start at a line, are known to be in `form`; and whether narrow lines come next. Unless
/// the bytes are the `last` for now, a line that needs more of them to tell is left out.
pub fn end_of_stretch(form: Encoding, bytes: &[u8], last: bool) -> (usize, bool) {
    let unit = unit_len(form);
    let feed_at = if is_big_endian(form) { unit - 1 } else { 0 };
    let mut start = 0;
    while start < bytes.len() {
        let rest = &bytes[start..];
        let window = &rest[..rest.len().min(LOOKAHEAD)];
        // Narrow text has no NUL, and hardly a wide line is without one.
        let before_nul = memchr::memchr(0, window).unwrap_or(window.len());
        if before_nul == rest.len() && !last {
            return (start, false);
        }
        let lines = &window[..narrow_lines_len(form, window, before_nul)];
        if !lines.is_empty()
            && named_by_bom(lines) != Some(form)
            && !is_fluent(form, lines)
            && narrow_cost(lines) + CHANGE < wide_cost(form, lines)
        {
            return (start, true);
        }
        let is_line_feed = |&feed: &usize| {
            feed % unit == feed_at
                && rest
                    .get(feed - feed_at..feed - feed_at + unit)
                    .is_some_and(|unit| unit.iter().filter(|&&byte| byte != 0).count() == 1)
        };
        match memchr::memchr_iter(b'\n', rest).find(is_line_feed) {
            Some(feed) => start += feed - feed_at + unit,
            None if last || start == 0 => break,
            None => return (start, false),
        }
    }
    (bytes.len(), false)
}

/// How much of `window` could be narrow lines, given where its first NUL is.
fn narrow_lines_len(form: Encoding, window: &[u8], before_nul: usize) -> usize {
    if before_nul == window.len() {
        return before_nul;
    }
    // In little-endian text, a line feed just before the NUL is the wide one.
    let end = if is_big_endian(form) { before_nul } else { before_nul.saturating_sub(1) };
    memchr::memrchr(b'\n', &window[..end]).map_or(0, |feed| feed + 1)
}

fn text_of(form: Encoding, bytes: &[u8]) -> (String, usize) {
    let mut transcoded = Vec::new();
    transcode(form, bytes, bytes.len() < LOOKAHEAD, &mut transcoded);
    let mut text = String::new();
    let mut invalid = 0;
    decode_transcoded(&transcoded, &mut text, &mut |bytes, _| invalid += bytes.len());
    (text, invalid)
}

/// A quick test that spares most lines the detector.
fn is_fluent(form: Encoding, bytes: &[u8]) -> bool {
    let units = bytes.as_chunks::<2>().0.iter().take(256);
    let count = units.len() as Cost;
    let unit = |&pair| if is_big_endian(form) { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) };
    let chars = units.map(|pair| char::from_u32(unit(pair).into()).unwrap_or('😀'));
    unit_len(form) == 2 && Languages::ANY.unigram_cost(chars) <= FLUENT_UNIT * count
}

fn wide_cost(form: Encoding, bytes: &[u8]) -> Cost {
    let (text, invalid) = text_of(form, bytes);
    text_cost(&text) + 2 * RANDOM_BYTE * invalid as Cost
}

fn narrow_cost(bytes: &[u8]) -> Cost {
    static DETECTOR: LazyLock<Detector> = LazyLock::new(Detector::default);
    let mut text = String::new();
    let mut invalid = 0;
    let mut done = 0;
    for guess in DETECTOR.score_lines(bytes).decide(&mut Evidence::default(), |_| ()) {
        Encoding::ASCII.decode_valid(&bytes[done..guess.line.start], &mut text);
        done = guess.line.end;
        guess.reading.decode(&bytes[guess.line], &mut text, &mut |bytes, _| invalid += bytes.len());
    }
    Encoding::ASCII.decode_valid(&bytes[done..], &mut text);
    let as_text = text_cost(&text) + 2 * RANDOM_BYTE * invalid as Cost;
    as_text.min(JUNK + RANDOM_BYTE * bytes.len() as Cost)
}

fn text_cost(text: &str) -> Cost {
    let mut scorer = Languages::ANY.scorer(text.chars());
    let mut previous = '\n';
    for ch in text.chars() {
        match ch {
            '\0' if previous == '\0' => scorer.add(BIT),
            '\0'..='\x03' | '\x1b'..='\x1f' | '\u{feff}' => {
                scorer.add(SEPARATOR);
                scorer.skip('\n');
            }
            '\n' if previous == '\r' => {}
            _ => scorer.push(ch),
        }
        previous = ch;
    }
    scorer.cost()
}

#[cfg(test)]
mod tests {
    use super::super::encode;
    use super::*;

    fn wide(form: Encoding, text: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        encode(form, text, &mut bytes);
        bytes
    }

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
                assert_eq!(recognise(&wide(form, text)), Some(form), "{text}");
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
            b"started\0\nlistening on 80\0\nok\0\n",
            b"1\0alice\x00007\n2\0bob\x0042\n",
            b"\xff\xfe is not a BOM in this line of text\n",
        ] {
            assert_eq!((recognise(bytes), next_stretch(bytes)), (None, None), "{}", bytes.escape_ascii());
        }
    }

    #[test]
    fn junk_is_not_wide_text() {
        let mut state = 1_u64;
        for _ in 0..200 {
            let junk = [0; 1024].map(|_: u8| {
                state = state * 48271 % 0x7FFF_FFFF;
                (state >> 8) as u8
            });
            assert_eq!((recognise(&junk), next_stretch(&junk)), (None, None));
        }
    }

    #[test]
    fn a_stretch_starts_and_ends_at_a_line() {
        for form in [Encoding::UTF_16LE, Encoding::UTF_16BE] {
            for narrow in ["09:00 部署开始\r\n", "step one ok\n", "step one ok.\n"] {
                for text in ["09:02 done\r\n", "上传完成，请稍后查看\r\n", "\r\nName\r\n", "\u{feff}好\n"] {
                    let stretch = wide(form, text);
                    let bytes = [narrow.as_bytes(), &stretch, narrow.as_bytes()].concat();
                    assert_eq!(recognise(&bytes), None, "{form} {narrow:?} {text:?}");
                    assert_eq!(next_stretch(&bytes), Some((narrow.len(), form)), "{narrow:?} {text:?}");
                    let found = end_of_stretch(form, &bytes[narrow.len()..], true);
                    assert_eq!(found, (stretch.len(), true), "{form} {narrow:?} {text:?}");
                }
            }
        }
    }
}
