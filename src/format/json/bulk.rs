//! JSON lines that can be converted like plain ones: those with no escapes, and with keys that no stage would change.

use super::escapes::needs_no_escape;
use super::scanner::strings;
use crate::format::line_ends::line_end_len;
use crate::format::syntax::{Dialect, Guard, Scratch};
use crate::plan::Format;

#[derive(Clone, Copy)]
pub struct JsonGuard {
    /// Whether a line that does not parse must be counted.
    pub is_strict: bool,
}

impl Guard for JsonGuard {
    fn dialect(&self) -> Dialect {
        // Strictness changes no character's output.
        (Format::Jsonl, 0)
    }

    fn boxed(&self) -> Box<dyn Guard> {
        Box::new(*self)
    }

    fn syntax_bytes(&self) -> Vec<u8> {
        b"{}[]:,\" 0123456789.eE+-truefalsenullNaNInfinity".into()
    }

    fn admits(&self, text: &str, changed_from: Option<&[u8]>, _: &mut Vec<u8>) -> bool {
        match changed_from {
            None => needs_no_escape(text) || text == "\"",
            // A tab may stand between values, where no stage sees it.
            Some(code) => needs_no_escape(text) && code != b"\t",
        }
    }

    fn convertible_len(&self, lines: &[u8], copied_len: &dyn Fn(&[u8]) -> usize, scratch: &mut Scratch) -> usize {
        let mut done = 0;
        // One search answers for many keys, and often for many lines.
        let mut copied_end = 0;
        let mut is_copied = |start: usize, end: usize| {
            if copied_end <= start {
                copied_end = start + copied_len(&lines[start..]);
            }
            end <= copied_end
        };
        while done < lines.len() {
            // Without a backslash, which may be a second byte, quotes are where they will be once it is decoded.
            let stop = memchr::memchr3(b'\n', b'\r', b'\\', &lines[done..]).map_or(lines.len(), |len| done + len);
            let Some(end_len) = line_end_len(&lines[stop..]) else { break };
            if self.is_strict || !is_copied(done, stop) {
                let is_convertible = match strings(&lines[..stop], done, None, scratch) {
                    Some(spans) => {
                        spans.iter().all(|span| span.is_selected() || is_copied(span.range.start, span.range.end))
                    }
                    None => !self.is_strict,
                };
                if !is_convertible {
                    break;
                }
            }
            done = stop + end_len;
        }
        done
    }
}
