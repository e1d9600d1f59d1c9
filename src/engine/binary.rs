//! Telling a binary file from text, which may have junk in it.
//!
//! The amount of junk does not tell them apart: a pickle can be nearly all text, and a short log nearly all payload.
//! Its place does. A binary format frames its text with a header and with lengths, and a log frames its junk with lines.

use hanpipe_charset::{Encoding, utf16_32};

/// Where there is junk, this much is looked at, so as to see the lines after a payload.
pub const LONG_SAMPLE: usize = 4 << 20;
/// A binary header has an odd control within this many bytes, unless its signature is known.
const HEADER: usize = 8;
/// Random bytes are seldom free of junk for this long, with a line end.
const SHORTEST_TAIL: usize = 16;
/// Fewer NULs at the start are likelier a number in a header.
const SHORTEST_HOLE: usize = 16;
/// Even Chinese has a line end or a space within this many bytes.
const LONGEST_PARAGRAPH: usize = 8 << 10;
/// A delimited file has a separator for fields, one for records, and perhaps one or two for lists.
const MAX_SEPARATORS: u32 = 4;

/// Sets of control characters have a bit for each.
const fn controls(list: &[u8]) -> u32 {
    match list {
        [first, rest @ ..] => 1 << *first | controls(rest),
        [] => 0,
    }
}

/// Any text may have these: white space, and what drives a terminal or a printer.
const LAYOUT: u32 = controls(b"\t\n\r\x07\x08\x0b\x0c\x0e\x0f\x1a\x1b");
/// Those of Hive, FIX and the ASCII standard.
const SEPARATORS: u32 = controls(b"\x01\x02\x03\x1c\x1d\x1e\x1f");
/// It parts fields too, and fills the holes of logs.
const NUL: u32 = 1;
const JUNK: u32 = !(LAYOUT | SEPARATORS);

fn bit(byte: u8) -> u32 {
    1_u32.checked_shl(byte.into()).unwrap_or(0)
}

fn controls_in(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |seen, &byte| seen | bit(byte))
}

fn is_junk(byte: &u8) -> bool {
    bit(*byte) & JUNK != 0
}

/// Whether `sample` has only controls that any text has. This is the usual case, and compiles to vector code.
pub fn is_plain(sample: &[u8]) -> bool {
    let is_odd = |byte: u8| byte < b' ' && byte != b'\n' && byte != b'\r' && byte != b'\t' && byte != 0x1B;
    sample.chunks(1024).all(|chunk| !chunk.iter().fold(false, |any, &byte| any | is_odd(byte)))
}

/// Whether an input with this start is text, when read in a `wide` form or else as bytes.
pub fn is_text(sample: &[u8], wide: Option<Encoding>) -> bool {
    let Some(form) = wide else {
        // UTF-16 that is appended to a log would look like junk.
        let narrow = &sample[..utf16_32::next_stretch(sample).map_or(sample.len(), |(start, _)| start)];
        let is_appended = !narrow.is_empty() && is_plain(narrow);
        return kind(sample).is_none() && (is_appended || has_text_shape(sample));
    };
    let (len, _) = utf16_32::end_of_stretch(form, sample, true);
    let mut transcoded = Vec::new();
    utf16_32::transcode(form, &sample[..len], false, &mut transcoded);
    // Units that do not decode are junk. Each is marked by FF, which UTF-8 lacks.
    for byte in transcoded.iter_mut().filter(|byte| **byte == 0xFF) {
        *byte = 0x04;
    }
    let is_marked = transcoded.starts_with("\u{feff}".as_bytes());
    if !is_marked && (kind(sample).is_some() || !starts_like_text(without_hole(&transcoded))) {
        return false;
    }
    // What comes after may be narrow and wide by turns.
    transcoded.extend(sample[len..].iter().filter(|&&byte| byte != 0));
    has_text_shape(&transcoded)
}

/// Most numbers are characters too, so an array of them can be valid UTF-16 or UTF-32. But it has no white space.
fn starts_like_text(transcoded: &[u8]) -> bool {
    let start = &transcoded[..transcoded.len().min(LONGEST_PARAGRAPH)];
    let first_line_len = memchr::memchr(b'\n', start).unwrap_or(start.len());
    !start[..first_line_len].iter().any(is_junk)
        && (start.len() < LONGEST_PARAGRAPH || start.iter().any(u8::is_ascii_whitespace))
}

/// logrotate's copytruncate leaves one at the start.
fn without_hole(sample: &[u8]) -> &[u8] {
    let hole = sample.iter().take_while(|&&byte| byte == 0).count();
    if hole >= SHORTEST_HOLE { &sample[hole..] } else { sample }
}

fn has_text_shape(sample: &[u8]) -> bool {
    let sample = without_hole(sample);
    if is_plain(sample) || is_delimited(sample) {
        return true;
    }
    let lines = || sample.split_inclusive(|&byte| byte == b'\n');
    let is_clean = |line: &&[u8]| !line.iter().any(is_junk);
    let clean_len: usize = lines().filter(|line| line.ends_with(b"\n")).filter(is_clean).map(<[u8]>::len).sum();
    let tail_len: usize = lines().rev().take_while(is_clean).map(<[u8]>::len).sum();
    let ends_in_lines = tail_len >= SHORTEST_TAIL && sample[sample.len() - tail_len..].contains(&b'\n');
    if !is_plain(&sample[..sample.len().min(HEADER)]) {
        // What starts with junk is a log only if that is over for good, and lines are a fair part of it.
        ends_in_lines && tail_len > sample.len() / 4
    } else {
        ends_in_lines || clean_len > sample.len() / 2
    }
}

/// Whether the odd controls are a few kinds of separator, with fields between them.
fn is_delimited(sample: &[u8]) -> bool {
    let separators = controls_in(sample) & !LAYOUT;
    if separators & JUNK & !NUL != 0 || separators.count_ones() > MAX_SEPARATORS {
        return false;
    }
    // An array of small numbers has few kinds of control too, but a byte or two between them.
    let fields = sample.split(|&byte| bit(byte) & separators != 0).filter(|field| !field.is_empty());
    let (count, len) = fields.fold((0, 0), |(count, len), field| (count + 1, len + field.len()));
    len > 2 * count && (sample.contains(&b'\n') || simdutf8::basic::from_utf8(sample).is_ok())
}

/// The media type that the signature names. Some are just letters, such as `BM`, so they count only beside junk.
pub fn kind(sample: &[u8]) -> Option<&'static str> {
    // `infer` lacks these, which start like text or can be nearly all text.
    let own = match sample {
        [b'%', b'P', b'D', b'F', b'-', ..] => return Some("application/pdf"),
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', b'\n', ..] => return Some("application/x-archive"),
        [0x80, 2..=5, ..] => Some("application/x-python-pickle"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => Some("application/vnd.apache.parquet"),
        [b'O', b'b', b'j', 1, ..] => Some("application/avro"),
        [0xAC, 0xED, 0, 5, ..] => Some("application/x-java-serialized-object"),
        [0xDE, 0x12, 0x04, 0x95, ..] | [0x95, 0x04, 0x12, 0xDE, ..] => Some("application/x-gettext-translation"),
        [b'P', b'4'..=b'6', b'\n', ..] if controls_in(sample) & !LAYOUT != 0 => Some("image/x-portable-anymap"),
        // A script that carries a zip.
        [b'#', b'!', ..] if memchr::memmem::find(sample, b"PK\x03\x04").is_some() => Some("application/zip"),
        _ => None,
    };
    own.or_else(|| {
        let kind = infer::get(sample).filter(|kind| kind.matcher_type() != infer::MatcherType::Text)?;
        let header_len = if kind.extension() == "tar" { 512 } else { 32 };
        let header = &sample[..sample.len().min(header_len)];
        let is_letters = header.iter().take(3).all(|byte| matches!(byte, b' '..=b'~'));
        let evidence = if is_letters { header } else { sample };
        (controls_in(evidence) & !LAYOUT != 0).then_some(kind.mime_type())
    })
}
