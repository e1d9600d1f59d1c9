//! The places where a file names its own encoding.

use super::prescan::RawBlock;
use hanpipe_charset::{Encoding, Family};
use std::ops::Range;

/// Judges the declarations of a block.
pub struct Declarer<'a>(pub &'a RawBlock<'a>);

impl Declarer<'_> {
    pub fn output(&self) -> Encoding {
        match self.0.plan.encode.to {
            Encoding::UTF_8_SIG => Encoding::UTF_8,
            output => output,
        }
    }

    /// Whether a declaration of `declared` would be wrong for the output. `None` declares bytes with no encoding.
    pub fn is_outdated(&self, declared: Option<Encoding>) -> bool {
        let declared = declared.map(|label| if label == Encoding::UTF_8_SIG { Encoding::UTF_8 } else { label });
        declared != Some(self.output()) && !self.is_copied(declared)
    }

    /// A file that is not re-encoded keeps its declaration, even a wrong one: its readers may count on that.
    fn is_copied(&self, declared: Option<Encoding>) -> bool {
        let block = self.0;
        let is_whole = block.is_first && block.is_last;
        if self.output() != Encoding::UTF_8 || block.source.is_some_and(|source| source != Encoding::UTF_8) {
            return false;
        }
        if block.bytes.is_ascii() {
            return is_whole && !block.has_stages();
        }
        // A dump in GBK has its table definitions in UTF-8, and they may fill a block.
        let may_change_later = !is_whole && declared.is_some_and(|label| label.family() != Family::SingleByte);
        !may_change_later && simdutf8::basic::from_utf8(block.bytes).is_ok()
    }

    /// Whether `label` names an encoding, and [an outdated one](Self::is_outdated).
    pub fn is_outdated_label(&self, label: &[u8]) -> bool {
        parse_label(label).is_some_and(|declared| self.is_outdated(Some(declared)))
    }

    /// What replaces `label` in markup or a style sheet, if anything does.
    pub fn new_web_label(&self, label: &[u8]) -> Option<&'static str> {
        let new = web_label(self.output());
        (!label.eq_ignore_ascii_case(new.as_bytes()) && self.is_outdated_label(label)).then_some(new)
    }
}

pub fn parse_label(label: &[u8]) -> Option<Encoding> {
    str::from_utf8(label).ok()?.parse().ok()
}

/// The name that browsers, XML parsers and Java know.
pub fn web_label(encoding: Encoding) -> &'static str {
    match encoding {
        Encoding::CP936 => "gbk",
        Encoding::CP950 => "big5",
        Encoding::CP949 => "euc-kr",
        Encoding::LATIN_1 => "iso-8859-1",
        Encoding::ASCII => "us-ascii",
        other => other.name(),
    }
}

pub fn find_ignoring_case(bytes: &[u8], word: &[u8]) -> Option<usize> {
    memchr::memchr2_iter(word[0].to_ascii_lowercase(), word[0].to_ascii_uppercase(), bytes)
        .find(|&at| starts_ignoring_case(&bytes[at..], word))
}

pub fn starts_ignoring_case(bytes: &[u8], word: &[u8]) -> bool {
    bytes.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}

/// The label at `at`, after any blanks and a quote.
pub fn label_at(bytes: &[u8], at: usize) -> Range<usize> {
    let mut start = bytes.len() - bytes[at..].trim_ascii_start().len();
    if let Some(b'"' | b'\'') = bytes.get(start) {
        start += 1;
    }
    let len = bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
    start..start + len
}
