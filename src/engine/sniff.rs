//! What the first bytes of an input say it is.

use super::task::{End, IfBinary};
use crate::plan::Plan;
use crate::record::known_encoding;
use crate::report::Error;
use hanpipe_charset::{Encoding, Family, utf16_32};

const SAMPLE: usize = 8 << 10;

/// The encoding of every line, unless that is to be detected; or why the input ends here.
pub fn source_encoding(start: &[u8], plan: &Plan, if_binary: IfBinary, name: &str) -> Result<Option<Encoding>, End> {
    let refuse = |reason: String| Err(End::Failed(Error::Input { input: name.into(), reason }));
    let sample = &start[..start.len().min(SAMPLE)];
    let known = known_encoding(plan, start);
    // Even where `from` says otherwise, wide text is no binary, and its BOM must not pass unseen.
    let wide = match known {
        Some(narrow) if narrow.family() != Family::Wide => {
            sample.contains(&0).then(|| utf16_32::recognise(start)).flatten()
        }
        wide => wide,
    };
    let has_bom = matches!(start, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 0, 0xFE, 0xFF, ..]);
    if if_binary != IfBinary::Process && !has_bom {
        match (known_kind(sample), if_binary) {
            (Some(kind), IfBinary::Fail) => {
                return refuse(format!("this is not text, but {kind}; unpack or export it first"));
            }
            (Some(kind), _) => return Err(End::Skipped(format!("not text ({kind})"))),
            (None, IfBinary::Skip) if wide.is_none() && odd_controls(sample).count_ones() >= 8 => {
                return Err(End::Skipped("not text".into()));
            }
            (None, _) => {}
        }
    }
    let marked = wide.filter(|_| has_bom).or(is_marked_utf8(sample).then_some(Encoding::UTF_8));
    match (plan.decode.from.map(Encoding::superset), marked) {
        (Some(from), Some(marked)) if from.family() != marked.family() => refuse(format!(
            "it starts with a {marked} byte order mark, but is to be read as {from}; leave out `from` to detect the encoding"
        )),
        _ => Ok(known),
    }
}

/// A BOM, and more UTF-8 to show that it is one.
fn is_marked_utf8(sample: &[u8]) -> bool {
    sample
        .strip_prefix("\u{feff}".as_bytes())
        .is_some_and(|rest| str::from_utf8(rest).map_or_else(|error| error.error_len().is_none(), |_| true))
}

/// A bit for each control that is there, of those that text seldom has.
fn odd_controls(sample: &[u8]) -> u32 {
    const USUAL: u32 = 1 << b'\t' | 1 << b'\n' | 1 << b'\r' | 1 << 0x0C | 1 << 0x1B;
    sample.iter().fold(0, |seen, &byte| seen | 1_u32.checked_shl(byte.into()).unwrap_or(0)) & !USUAL
}

/// Some signatures are just letters, such as `BM`, so a match counts only beside bytes that text lacks.
fn known_kind(sample: &[u8]) -> Option<&'static str> {
    let kind = infer::get(sample).filter(|kind| kind.matcher_type() != infer::MatcherType::Text)?;
    let is_letters = sample[..sample.len().min(4)].iter().all(|byte| matches!(byte, b' '..=b'~'));
    let is_sure = match kind.extension() {
        "pdf" | "tar" => sample.starts_with(b"%PDF-") || sample.contains(&0),
        _ if is_letters => sample[..sample.len().min(32)].contains(&0) || odd_controls(sample).count_ones() >= 8,
        _ => odd_controls(sample) != 0,
    };
    is_sure.then_some(kind.mime_type())
}
