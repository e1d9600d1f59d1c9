//! What the first bytes of an input say it is.

use super::binary;
use super::compression::Compression;
use super::task::{End, IfBinary};
use crate::plan::Plan;
use crate::record::known_encoding;
use crate::report::Error;
use hanpipe_charset::{Encoding, Family, utf16_32};

const SAMPLE: usize = 8 << 10;

/// Why an input with this start is not read, if it is not text.
pub fn refusal(start: &[u8], plan: &Plan, if_binary: IfBinary, name: &str) -> Option<End> {
    let failure = |reason: String| Error::Input { input: name.into(), reason };
    if if_binary == IfBinary::Process {
        return None;
    }
    // Text may be in there, so to pass over it would be to miss some.
    if let Some(kind) = unsupported_archive(start) {
        return Some(End::Unopened(failure(format!("{kind} cannot be opened; unpack it first"))));
    }
    let wide = wide_form(start, plan);
    if binary::is_text(start, wide) || (wide.is_some() && is_narrow_text(start)) {
        return None;
    }
    Some(match (binary::kind(start), if_binary) {
        (Some(kind), IfBinary::Skip) => End::NotText(format!("not text ({kind})")),
        (None, IfBinary::Skip) => End::NotText("not text".into()),
        (Some(kind), _) => End::Failed(failure(format!("this is not text, but {kind}; unpack or export it first"))),
        (None, _) => End::Failed(failure("this is not text; to convert it anyway, give it on standard input".into())),
    })
}

fn unsupported_archive(start: &[u8]) -> Option<&'static str> {
    match start {
        [b'7', b'z', 0xBC, 0xAF, 0x27, 0x1C, ..] => Some("a 7z archive"),
        [b'R', b'a', b'r', b'!', 0x1A, 0x07, ..] => Some("a RAR archive"),
        [0x1F, 0x9D, 0x89..=0x90, ..] => Some("a .Z file"),
        [b'L', b'Z', b'I', b'P', 1, ..] => Some("an lzip file"),
        // The first layer is off by now.
        _ if Compression::of_content(start).is_some() => Some("a file that is compressed twice"),
        _ => None,
    }
}

/// Even where `from` says otherwise, wide text is no binary, and its BOM must not pass unseen.
fn wide_form(start: &[u8], plan: &Plan) -> Option<Encoding> {
    match known_encoding(plan, start) {
        Some(narrow) if narrow.family() != Family::Wide => {
            start[..start.len().min(SAMPLE)].contains(&0).then(|| utf16_32::recognise(start)).flatten()
        }
        wide => wide,
    }
}

/// The encoding of every line, unless that is to be detected. The error is a reason.
pub fn source_encoding(start: &[u8], plan: &Plan) -> Result<Option<Encoding>, String> {
    let Some(from) = plan.decode.from.map(Encoding::superset) else {
        return Ok(
            known_encoding(plan, start).filter(|&wide| binary::is_text(start, Some(wide)) || !is_narrow_text(start))
        );
    };
    let marked = if has_wide_bom(start) {
        wide_form(start, plan)
    } else {
        is_marked_utf8(&start[..start.len().min(SAMPLE)]).then_some(Encoding::UTF_8)
    };
    match marked {
        Some(marked) if from.family() != marked.family() => Err(format!(
            "it starts with a {marked} byte order mark, but is to be read as {from}; leave out `from` to detect the encoding"
        )),
        _ => Ok(known_encoding(plan, start)),
    }
}

/// A payload at the start of a log can pass for wide text, though the whole does not.
fn is_narrow_text(start: &[u8]) -> bool {
    !has_wide_bom(start) && binary::is_text(start, None)
}

fn has_wide_bom(start: &[u8]) -> bool {
    matches!(start, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 0, 0xFE, 0xFF, ..])
}

/// A BOM, and more UTF-8 to show that it is one.
fn is_marked_utf8(sample: &[u8]) -> bool {
    sample
        .strip_prefix("\u{feff}".as_bytes())
        .is_some_and(|rest| str::from_utf8(rest).map_or_else(|error| error.error_len().is_none(), |_| true))
}
