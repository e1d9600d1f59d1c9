//! Formats in which a line's meaning depends on the lines before it.
//!
//! Blocks are processed side by side, so each is first scanned in the order of the input. That finds where in the
//! syntax each line starts, and mends what must not reach the decoder as it is.

use super::declaration::{Declarer, parse_label};
use super::line_ends::{line_end, split_line_end};
use super::syntax::Syntax;
use crate::plan::Plan;
use hanpipe_charset::Encoding;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub trait Prescan: Send + Sync {
    /// Returns the syntax of this block's lines.
    fn scan(&mut self, block: &RawBlock, amendments: &mut Amendments) -> Arc<dyn Syntax>;

    /// Where the very long line that `start` begins can be cut, so that each part reads like a line of its own.
    fn piece_len(&mut self, start: &RawBlock) -> Option<usize> {
        let _ = start;
        None
    }
}

/// Whole lines that are not decoded yet.
pub struct RawBlock<'a> {
    pub plan: &'a Plan,
    pub bytes: &'a [u8],
    /// The encoding of every line, unless it is detected.
    pub source: Option<Encoding>,
    pub is_first: bool,
    pub is_last: bool,
    pub decode: &'a dyn Fn(&[u8]) -> String,
}

impl RawBlock<'_> {
    pub fn has_stages(&self) -> bool {
        !self.plan.stages.is_empty()
    }

    /// Whether this may be ISO-2022-JP, which has any sign of ASCII inside its characters.
    pub fn may_shift(&self) -> bool {
        self.source.is_none_or(|source| source == Encoding::ISO_2022_JP)
            && self.bytes.is_ascii()
            && memchr::memmem::find(self.bytes, b"\x1b$").is_some()
    }

    /// Text with the same lines and syntax. Unless the block is UTF-8, this takes as long as detection does.
    pub fn text(&self) -> Cow<'_, str> {
        let may_be_utf8 = self.source.is_none_or(Encoding::is_unicode) && !self.may_shift();
        match simdutf8::basic::from_utf8(self.bytes) {
            Ok(text) if may_be_utf8 => text.into(),
            _ => (self.decode)(self.bytes).into(),
        }
    }

    pub fn up_to(&self, end: usize) -> Self {
        Self { bytes: &self.bytes[..end], ..*self }
    }

    pub fn declarer(&self) -> Declarer<'_> {
        Declarer(self)
    }
}

/// The lines of `bytes` as a format will see them once they are decoded: with no BOM and no line end.
pub fn lines(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    const BOM: &[u8] = "\u{feff}".as_bytes();
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        next = line_end(bytes, start, false).filter(|&end| end > start)?;
        let (line, _) = split_line_end(&bytes[start..next]);
        Some(start + if line.starts_with(BOM) { BOM.len() } else { 0 }..start + line.len())
    })
}

/// Replacements in a block, from left to right. None adds or removes a line.
#[derive(Default)]
pub struct Amendments {
    edits: Vec<(Range<usize>, String)>,
    /// Where each rewritten declaration starts.
    declarations: Vec<usize>,
    /// The first encoding that the block declares, rewritten or not.
    pub declared: Option<Encoding>,
}

impl Amendments {
    pub fn note_label(&mut self, label: &[u8]) {
        self.declared = self.declared.or_else(|| parse_label(label));
    }

    pub fn replace(&mut self, range: Range<usize>, with: String) {
        debug_assert!(self.edits.last().is_none_or(|last| last.0.end <= range.start));
        self.edits.push((range, with));
    }

    pub fn declare(&mut self, range: Range<usize>, with: String) {
        self.declarations.push(range.start);
        self.replace(range, with);
    }

    /// The line of each declaration in `bytes`, from 1.
    pub fn declaration_lines(&self, bytes: &[u8]) -> Vec<u64> {
        let mut counted = 0;
        let mut line = 1;
        let line_of = |&at: &usize| {
            line += hanpipe_vector::count_lines(&bytes[counted..at]) as u64;
            counted = at;
            line
        };
        self.declarations.iter().map(line_of).collect()
    }

    /// `None` if there are none.
    pub fn apply(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        if self.edits.is_empty() {
            return None;
        }
        let mut amended = Vec::with_capacity(bytes.len());
        let mut done = 0;
        for (range, with) in &self.edits {
            amended.extend_from_slice(&bytes[done..range.start]);
            amended.extend_from_slice(with.as_bytes());
            done = range.end;
        }
        amended.extend_from_slice(&bytes[done..]);
        Some(amended)
    }
}
