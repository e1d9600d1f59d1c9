//! JSON lines that can be converted like plain ones: those whose escapes would be written again as they are, and whose
//! keys no stage would change.

use super::document;
use super::escapes::needs_no_escape;
use super::scanner::{skip_space, strings};
use crate::format::line_ends::line_end_len;
use crate::format::second_bytes::Leads;
use crate::format::syntax::{Conversion, Dialect, Guard, Scratch};
use crate::plan::Format;
use hanpipe_vector::{find_near, len_before, whole_lines_len};

#[derive(Clone, Copy)]
pub enum JsonGuard {
    /// A line that does not parse is a plain one.
    AmongPlainLines,
    /// Each line must be a whole value, or is counted.
    Lines,
    /// Each line must be whole tokens, or is counted.
    Document,
}

impl Guard for JsonGuard {
    fn dialect(&self) -> Dialect {
        // The layout changes no character's output.
        (Format::Jsonl, 0)
    }

    fn boxed(&self) -> Box<dyn Guard> {
        Box::new(*self)
    }

    fn syntax_bytes(&self) -> Vec<u8> {
        b"{}[]:,\"\\ 0123456789.eE+-truefalsenullNaNInfinity".into()
    }

    fn admits(&self, text: &str, changed_from: Option<&[u8]>, _: &mut Vec<u8>) -> bool {
        match changed_from {
            None => needs_no_escape(text) || text == "\"" || text == "\\",
            // A tab may stand between values, where no stage sees it.
            Some(code) => needs_no_escape(text) && code != b"\t",
        }
    }

    fn convertible_len(&self, mut lines: &[u8], conversion: &Conversion, scratch: &mut Scratch) -> usize {
        for first_obstacle in [first_unusual_escape, first_changing_key] {
            if let Some(at) = first_obstacle(lines, conversion) {
                lines = &lines[..whole_lines_len(&lines[..at])];
            }
        }
        match self {
            Self::AmongPlainLines => lines.len(),
            Self::Lines => parsing_len(lines, |line| strings(line, 0, None, scratch).is_some()),
            Self::Document => parsing_len(lines, document::parses),
        }
    }
}

/// The first backslash that is a second byte, or that starts an escape which the conversion must not just copy. Before
/// that, quotes are where they will be once the lines are decoded.
fn first_unusual_escape(lines: &[u8], conversion: &Conversion) -> Option<usize> {
    let leads = Leads::of(conversion.source.family());
    let mut done = 0;
    loop {
        let at = done + memchr::memchr(b'\\', &lines[done..])?;
        let is_usual = match lines.get(at + 1) {
            Some(b'"' | b'\\') => true,
            Some(b'n' | b'r' | b't') => conversion.keeps_blanks,
            _ => false,
        };
        if !is_usual || leads.is_some_and(|leads| leads.end(&lines[done..at])) {
            return Some(at);
        }
        done = at + 2;
    }
}

/// The first byte that may change and is in a key, if its line is JSON. There, only strings hold such bytes.
fn first_changing_key(lines: &[u8], conversion: &Conversion) -> Option<usize> {
    let mut done = 0;
    loop {
        let at = done + len_before(&lines[done..], conversion.changing);
        done = at + find_near(*b"\"\\\n", &lines[at..])?;
        while lines[done] == b'\\' {
            done += 2 + find_near(*b"\"\\\n", &lines[done + 2..])?;
        }
        done += 1;
        // In a document, the colon may come on a line after these.
        let may_be_key = lines[done - 1] == b'"' && lines.get(skip_space(lines, done)).is_none_or(|&next| next == b':');
        if may_be_key {
            return Some(at);
        }
    }
}

/// The length of the first `lines` of which each `parses`.
fn parsing_len(lines: &[u8], mut parses: impl FnMut(&[u8]) -> bool) -> usize {
    let mut done = 0;
    while done < lines.len() {
        let stop = memchr::memchr2(b'\n', b'\r', &lines[done..]).map_or(lines.len(), |len| done + len);
        match line_end_len(&lines[stop..]) {
            Some(end_len) if parses(&lines[done..stop]) => done = stop + end_len,
            _ => break,
        }
    }
    done
}
