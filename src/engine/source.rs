//! Finding where each block of an input ends: after a whole record.

use super::archive::Archive;
use super::buffer::{Buffer, SLACK};
use super::feed::{Feed, Filled};
use super::opening::{Opened, Opener};
use super::task::End;
use crate::format::{Layout, RecordEnd, line_end};
use crate::plan::Plan;
use crate::record::BLOCK;
use hanpipe_charset::{Encoding, utf16_32};
use std::io::Read;
use std::sync::Arc;

/// A line is cut into pieces from this length on, if its format can do that. The lines of mysqldump are just shorter.
const LONG_LINE: usize = 1 << 20;

/// Where the start of a very long line, in the given encoding, can be cut.
pub type PieceLen<'a> = dyn FnMut(&[u8], Option<Encoding>) -> Option<usize> + 'a;

/// Whether these lines, whose encoding is to be detected, would be read the same whatever came after them.
pub type IsSettled<'a> = dyn FnMut(&[u8]) -> bool + 'a;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    ToWide(Encoding),
    ToNarrow,
}

pub struct Source<R: Read> {
    opener: Opener,
    pub feed: Feed<R>,
    /// Set if the input has turned out to be one. It then has no blocks.
    pub archive: Option<Archive>,
    layout: Option<Arc<Layout>>,
    /// Set when the last block ended where the encoding changes between narrow and wide.
    change: Option<Change>,
    is_in_hole: bool,
    is_in_line: bool,
}

impl<R: Read> Source<R> {
    pub fn new(reader: R, opener: Opener) -> Self {
        let feed = Feed::new(reader);
        Self { opener, feed, archive: None, layout: None, change: None, is_in_hole: false, is_in_line: false }
    }

    /// Known once a block is not empty.
    pub fn layout(&self) -> Option<&Arc<Layout>> {
        self.layout.as_ref()
    }

    /// Whether the last block is a piece of a hole: a line of so many NULs that it is cut, as logrotate's copytruncate
    /// leaves.
    pub fn is_in_hole(&self) -> bool {
        self.is_in_hole
    }

    /// Whether the last block is only a piece of its line, which goes on in the next.
    pub fn is_in_line(&self) -> bool {
        self.is_in_line || self.is_in_hole
    }

    /// Puts the next block in `buffer`, and says how the input ends if it is the last. From a slow input it may be empty.
    pub fn next_block(
        &mut self,
        plan: &Plan,
        buffer: &mut Buffer,
        piece_len: Option<&mut PieceLen>,
        is_settled: &mut IsSettled,
    ) -> Option<End> {
        buffer.clear();
        self.is_in_hole = false;
        self.is_in_line = false;
        let change = self.change.take();
        if let Some(change) = change {
            self.start_stretch(change);
        }
        let layout = match self.known_layout(plan, buffer) {
            Ok(layout) => layout,
            Err(end) => {
                self.feed.unread(buffer, 0);
                return end;
            }
        };
        let (mut whole, end) = self.read_records(plan, &layout, buffer, piece_len, is_settled);
        if self.is_in_hole {
            self.feed.unread(buffer, whole);
            return None;
        }
        // A line that has just been found to be narrow is not asked about again.
        let bytes = buffer.bytes();
        let from = if change == Some(Change::ToNarrow) { line_end(bytes, 0, false).unwrap_or(0) } else { 0 };
        if layout.source.is_none()
            && let Some((start, form)) = utf16_32::next_stretch(&bytes[from..])
            && from + start <= whole
        {
            whole = from + start;
            self.change = Some(Change::ToWide(form));
        } else if matches!(end, Some(End::Done)) && self.feed.has_narrow_next() {
            self.change = Some(Change::ToNarrow);
        }
        self.feed.unread(buffer, whole);
        match end {
            Some(End::Done) if self.change.is_some() => None,
            end => end,
        }
    }

    /// Opens the input if need be. The error is what [`next_block`](Self::next_block) is to return without a block.
    fn known_layout(&mut self, plan: &Plan, buffer: &mut Buffer) -> Result<Arc<Layout>, Option<End>> {
        if let Some(layout) = &self.layout {
            return Ok(layout.clone());
        }
        match self.opener.open(plan, &mut self.feed, buffer) {
            Opened::Text(layout) => Ok(self.layout.insert(layout.into()).clone()),
            Opened::NotYet => Err(None),
            Opened::Archive(archive) => {
                self.archive = Some(archive);
                Err(Some(End::Done))
            }
            Opened::Ended(end) => Err(Some(end)),
        }
    }

    /// Reads until `buffer` starts with a block. Returns the length of that, and how the input ends if it does there.
    fn read_records(
        &mut self,
        plan: &Plan,
        layout: &Layout,
        buffer: &mut Buffer,
        mut piece_len: Option<&mut PieceLen>,
        is_settled: &mut IsSettled,
    ) -> (usize, Option<End>) {
        let max_record = plan.input.max_record;
        let lookahead = layout.syntax.lookahead();
        let mut goal = BLOCK + SLACK;
        // The length of the whole records so far.
        let mut whole = 0;
        let end = 'reading: loop {
            let filled = self.feed.fill(buffer, goal);
            let bytes = buffer.bytes();
            if bytes.len() > BLOCK && is_hole(&bytes[..=BLOCK]) {
                self.is_in_hole = true;
                return (BLOCK, None);
            }
            if whole == 0 && lookahead == 0 && max_record >= BLOCK {
                whole = hanpipe_vector::whole_lines_len(&bytes[..bytes.len().min(BLOCK - 1)]);
            }
            while whole < bytes.len().min(BLOCK) {
                match layout.syntax.record_end(bytes, whole, filled != Filled::ToTheEnd) {
                    Some(RecordEnd { end, .. })
                        if bytes[whole..end].strip_suffix(b"\n").map_or(end - whole, <[u8]>::len) <= max_record =>
                    {
                        whole = end
                    }
                    None if bytes.len() - whole <= max_record.saturating_add(lookahead) => break,
                    _ => break 'reading Some(End::TooLong),
                }
            }
            if let Some(piece_len) = &mut piece_len
                && whole < BLOCK
                && bytes.len() - whole > LONG_LINE
            {
                // The lines before it come first, as they tell what it starts in.
                if whole > 0 {
                    break None;
                }
                if let Some(len) = piece_len(bytes, layout.source) {
                    whole = len;
                    self.is_in_line = true;
                    break None;
                }
            }
            match filled {
                Filled::ToTheEnd if whole == bytes.len() => break Some(End::Done),
                _ if whole >= BLOCK => break None,
                _ if whole > 0 && bytes.len() >= whole + BLOCK && is_hole(&bytes[whole..whole + BLOCK]) => break None,
                Filled::ForNow => break self.opener.read_failure(&mut self.feed),
                Filled::UntilIdle if whole > 0 && (layout.source.is_some() || is_settled(&bytes[..whole])) => {
                    break None;
                }
                Filled::UntilIdle => {}
                _ => {
                    // Each round searches the record anew, so the steps must grow with it.
                    let step = ((goal - whole) / 4).max(4 * SLACK);
                    goal = (goal + step).min((whole + lookahead + 1).saturating_add(max_record));
                }
            }
        };
        (whole, end)
    }

    fn start_stretch(&mut self, change: Change) {
        match change {
            Change::ToWide(form) => self.feed.start_wide(form, true),
            Change::ToNarrow => self.feed.end_wide(),
        }
        self.layout = self.layout.as_ref().map(|layout| layout.with_source(self.feed.wide_form()).into());
    }
}

fn is_hole(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}
