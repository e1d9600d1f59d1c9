//! Style sheets and Python: plain lines, under a declaration of their encoding.

use super::declaration::label_at;
use super::lines::Lines;
use super::prescan::{Amendments, Prescan, RawBlock, lines};
use super::syntax::Syntax;
use hanpipe_charset::Encoding;
use std::ops::Range;
use std::sync::Arc;

pub struct Css;

impl Prescan for Css {
    fn scan(&mut self, block: &RawBlock, amendments: &mut Amendments) -> Arc<dyn Syntax> {
        const RULE: &[u8] = b"@charset";
        if block.is_first
            && let Some(line) = lines(block.bytes).next()
            && block.bytes[line.start..].starts_with(RULE)
        {
            let label = label_at(block.bytes, line.start + RULE.len());
            amendments.note_label(&block.bytes[label.clone()]);
            if let Some(new) = block.declarer().new_web_label(&block.bytes[label.clone()]) {
                amendments.declare(label, new.into());
            }
        }
        Arc::new(Lines)
    }
}

pub struct Python;

impl Prescan for Python {
    fn scan(&mut self, block: &RawBlock, amendments: &mut Amendments) -> Arc<dyn Syntax> {
        let declarer = block.declarer();
        if block.is_first
            && let Some(label) = coding_label(block.bytes)
        {
            amendments.note_label(&block.bytes[label.clone()]);
            if declarer.is_outdated_label(&block.bytes[label.clone()]) {
                let new = if declarer.output() == Encoding::WINDOWS_874 { "cp874" } else { declarer.output().name() };
                amendments.declare(label, new.into());
            }
        }
        Arc::new(Lines)
    }
}

/// By PEP 263, it is in a comment on one of the first two lines, with no code before it.
fn coding_label(bytes: &[u8]) -> Option<Range<usize>> {
    const KEY: &[u8] = b"coding";
    let has_no_code = |line: &Range<usize>| matches!(bytes[line.clone()].trim_ascii_start(), [] | [b'#', ..]);
    lines(bytes).take(2).take_while(has_no_code).find_map(|line| {
        let mut signs = memchr::memmem::find_iter(&bytes[line.clone()], KEY).map(|at| line.start + at + KEY.len());
        let sign = signs.find(|&at| matches!(bytes.get(at), Some(b':' | b'=')))?;
        Some(label_at(&bytes[..line.end], sign + 1))
    })
}
