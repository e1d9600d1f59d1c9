//! Cutting an input into blocks of whole records.

use super::archive::{Archive, Contents};
use super::compression::{Compression, Stream};
use super::pipe::{Blocking, Idle};
use super::task::{End, IfBinary};
use super::{binary, sniff};
use crate::format::{Layout, RecordEnd, line_end};
use crate::plan::{Format, Plan};
use crate::record::{BLOCK, KEPT_CAPACITY, decode_sample};
use crate::report::Error;
use hanpipe_charset::{Encoding, Family, utf16_32};
use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::Arc;

/// What is read beyond a block's length at first, in the hope that the last record ends there.
const SLACK: usize = 1 << 10;

/// A line is cut into pieces from this length on, if its format can do that. The lines of mysqldump are just shorter.
const LONG_LINE: usize = 1 << 20;

/// Where the start of a very long line, in the given encoding, can be cut.
pub type PieceLen<'a> = dyn FnMut(&[u8], Option<Encoding>) -> Option<usize> + 'a;

/// Whether these lines, whose encoding is to be detected, would be read the same whatever came after them.
pub type IsSettled<'a> = dyn FnMut(&[u8]) -> bool + 'a;

/// What an input is taken to be before it is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    Text,
    Archive(Archive),
    Either,
}

/// Bytes in storage that stays initialised, so that it can be read into again at no cost.
#[derive(Default)]
pub struct Buffer {
    storage: Vec<u8>,
    len: usize,
}

impl Buffer {
    pub fn bytes(&self) -> &[u8] {
        &self.storage[..self.len]
    }

    /// Returns the bytes that it had.
    pub fn replace(&mut self, bytes: Vec<u8>) -> Vec<u8> {
        self.storage.truncate(self.len);
        self.len = bytes.len();
        std::mem::replace(&mut self.storage, bytes)
    }

    pub fn clear(&mut self) {
        self.len = 0;
        if self.storage.len() > KEPT_CAPACITY {
            self.storage = Vec::new();
        }
    }

    fn room_up_to(&mut self, goal: usize) -> &mut [u8] {
        if self.storage.is_empty() {
            // Fresh zeroed memory costs nothing until it is touched, which matters for short inputs.
            self.storage = vec![0; goal.max(BLOCK + SLACK)];
        } else if self.storage.len() < goal {
            self.storage.reserve_exact(goal - self.storage.len());
            self.storage.resize(goal, 0);
        }
        &mut self.storage[self.len..goal]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Filled {
    Fully,
    /// The input is slow, or has failed.
    ForNow,
    /// The input has only just paused, and is worth waiting for.
    UntilIdle,
    ToTheEnd,
}

/// A stretch of UTF-16 or UTF-32, which is transcoded before it is cut.
struct Wide {
    form: Encoding,
    /// The bytes that are not transcoded yet.
    raw: Vec<u8>,
    /// Whether it was detected, and so may end before the input does.
    may_end: bool,
    /// Whether `raw` starts with the narrow lines after it.
    has_ended: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    ToWide(Encoding),
    ToNarrow,
}

pub struct Source<R: Read> {
    name: String,
    format: Format,
    if_binary: IfBinary,
    pub expected: Expected,
    /// Set if the input has turned out to be one. It then has no blocks.
    pub archive: Option<Archive>,
    pub compression: Option<Compression>,
    stream: Stream<R>,
    /// Bytes that come before the stream's, and how many of them are used.
    pending: (Vec<u8>, usize),
    wide: Option<Wide>,
    /// Set when the last block ended where the encoding changes between narrow and wide.
    change: Option<Change>,
    is_in_hole: bool,
    is_in_line: bool,
    has_ended: bool,
    /// The pause that the look at the first bytes has met, so that the first block does not wait again.
    pause: Option<Filled>,
    failure: Option<io::Error>,
    layout: Option<Arc<Layout>>,
}

impl<R: Read> Source<R> {
    pub fn new(reader: R, name: String, format: Format, if_binary: IfBinary) -> Self {
        let stream = Stream::Plain(reader);
        Self {
            name,
            format,
            if_binary,
            expected: Expected::Text,
            archive: None,
            compression: None,
            stream,
            pending: (Vec::new(), 0),
            wide: None,
            change: None,
            is_in_hole: false,
            is_in_line: false,
            has_ended: false,
            pause: None,
            failure: None,
            layout: None,
        }
    }

    /// The reader, wherever it has got to.
    pub fn into_inner(self) -> Option<R> {
        self.stream.into_inner()
    }

    /// All of an input that has had no block, decompressed.
    pub fn into_contents(mut self) -> io::Result<Contents<R>> {
        let start = self.pending.0.split_off(self.pending.1);
        self.failure.map_or(Ok(Blocking(Cursor::new(start).chain(self.stream))), Err)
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
        mut piece_len: Option<&mut PieceLen>,
        is_settled: &mut IsSettled,
    ) -> Option<End> {
        buffer.clear();
        self.is_in_hole = false;
        self.is_in_line = false;
        let change = self.change.take();
        if let Some(change) = change {
            self.begin_stretch(change);
        }
        let layout = match self.layout.clone().map_or_else(|| self.start(plan, buffer), |known| Ok(Some(known))) {
            Ok(Some(layout)) => layout,
            not_started => {
                self.unread(buffer, 0);
                return not_started.err();
            }
        };
        let max_record = plan.input.max_record;
        let lookahead = layout.syntax.lookahead();
        let mut goal = BLOCK + SLACK;
        // The length of the whole records so far.
        let mut whole = 0;
        let end = 'reading: loop {
            let filled = self.fill(buffer, goal);
            let bytes = buffer.bytes();
            if bytes.len() > BLOCK && is_hole(&bytes[..=BLOCK]) {
                self.is_in_hole = true;
                self.unread(buffer, BLOCK);
                return None;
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
                Filled::ForNow => break self.failed(),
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
        // A line that has just been found to be narrow is not asked about again.
        let bytes = buffer.bytes();
        let from = if change == Some(Change::ToNarrow) { line_end(bytes, 0, false).unwrap_or(0) } else { 0 };
        if layout.source.is_none()
            && let Some((start, form)) = utf16_32::next_stretch(&bytes[from..])
            && from + start <= whole
        {
            whole = from + start;
            self.change = Some(Change::ToWide(form));
        } else if matches!(end, Some(End::Done)) && self.wide.as_ref().is_some_and(|wide| wide.has_ended) {
            self.change = Some(Change::ToNarrow);
        }
        self.unread(buffer, whole);
        match end {
            Some(End::Done) if self.change.is_some() => None,
            end => end,
        }
    }

    fn begin_stretch(&mut self, change: Change) {
        let source = match change {
            Change::ToWide(form) => {
                let raw = self.pending.0.split_off(self.pending.1);
                self.wide = Some(Wide { form, raw, may_end: true, has_ended: false });
                self.transcode();
                Some(form)
            }
            Change::ToNarrow => {
                self.pending = (self.wide.take().map(|wide| wide.raw).unwrap_or_default(), 0);
                None
            }
        };
        self.layout = self.layout.as_ref().map(|layout| layout.with_source(source).into());
    }

    fn failed(&mut self) -> Option<End> {
        self.failure.take().map(|error| End::Failed(Error::io("read", &self.name, error)))
    }

    /// Looks at the first bytes, and leaves them in `buffer`. `None` if they have not come yet.
    fn start(&mut self, plan: &Plan, buffer: &mut Buffer) -> Result<Option<Arc<Layout>>, End> {
        let filled = self.fill(buffer, BLOCK);
        if let (Some(compression), Stream::Plain(_)) = (Compression::of_content(buffer.bytes()), &self.stream) {
            self.compression = Some(compression);
            self.failure = self.stream.decompress(compression, buffer.bytes().into()).err().or(self.failure.take());
            (buffer.len, self.has_ended) = (0, false);
            return self.start(plan, buffer);
        }
        // Rows settle their delimiter together, and a payload is judged by the lines after it.
        if filled == Filled::UntilIdle && (self.format == Format::Csv || !binary::is_plain(buffer.bytes())) {
            return Ok(None);
        }
        let is_paused = matches!(filled, Filled::ForNow | Filled::UntilIdle);
        let is_waiting = is_paused && self.failure.is_none();
        if is_paused && !buffer.bytes().contains(&b'\n') {
            return self.failed().map_or(Ok(None), Err);
        }
        let source = match &self.wide {
            Some(wide) => Some(wide.form),
            None => {
                self.check_is_text(plan, buffer)?;
                sniff::source_encoding(buffer.bytes(), plan)
                    .map_err(|reason| End::Failed(Error::Input { input: self.name.clone(), reason }))?
            }
        };
        if let Some(form) = source.filter(|source| source.family() == Family::Wide && self.wide.is_none()) {
            let may_end = plan.decode.from.is_none();
            self.wide = Some(Wide { form, raw: buffer.bytes().into(), may_end, has_ended: false });
            buffer.len = 0;
            self.transcode();
            if is_waiting { self.take_pending(buffer, BLOCK) } else { _ = self.fill(buffer, BLOCK) }
        }
        // The layout and the cuts must not depend on how much it took to tell text.
        if buffer.len > BLOCK + SLACK {
            self.unread(buffer, BLOCK);
        }
        match Layout::new(plan, self.format, source, || decode_sample(plan, source, buffer.bytes())) {
            Ok(layout) => {
                self.pause = is_waiting.then_some(filled);
                Ok(Some(self.layout.insert(layout.into()).clone()))
            }
            // The header may be yet to come.
            Err(_) if is_waiting && plan.check_format(self.format).is_ok() => Ok(None),
            Err(reason) => Err(self.failed().unwrap_or(End::Failed(Error::Input { input: self.name.clone(), reason }))),
        }
    }

    /// Ends an input that is an archive or a binary. `buffer` has its start, and may be given more.
    fn check_is_text(&mut self, plan: &Plan, buffer: &mut Buffer) -> Result<(), End> {
        self.archive = match self.expected {
            Expected::Text => None,
            Expected::Archive(archive) => Some(archive),
            Expected::Either => Archive::of_content(buffer.bytes()),
        };
        if self.archive.is_some() {
            return Err(End::Done);
        }
        let is_in_doubt = || !binary::is_plain(buffer.bytes()) && binary::kind(buffer.bytes()).is_none();
        if self.if_binary != IfBinary::Process && buffer.len >= BLOCK && is_in_doubt() {
            self.fill(buffer, binary::LONG_SAMPLE);
        }
        match sniff::refusal(buffer.bytes(), plan, self.if_binary, &self.name) {
            // Corrupt data decompresses to junk.
            Some(refusal) => Err(self.failed().unwrap_or(refusal)),
            None => Ok(()),
        }
    }

    /// Reads until `buffer` has `goal` bytes.
    fn fill(&mut self, buffer: &mut Buffer, goal: usize) -> Filled {
        loop {
            self.take_pending(buffer, goal);
            if buffer.len >= goal {
                return Filled::Fully;
            } else if self.wide.as_ref().is_some_and(|wide| wide.has_ended) {
                return Filled::ToTheEnd;
            } else if self.failure.is_some() {
                return Filled::ForNow;
            } else if let Some(pause) = self.pause.take() {
                return pause;
            } else if self.has_ended {
                return Filled::ToTheEnd;
            }
            let room = buffer.room_up_to(goal.max(buffer.len + SLACK * usize::from(self.wide.is_some())));
            match (self.stream.read(room), &mut self.wide) {
                (Ok(len), None) => (buffer.len, self.has_ended) = (buffer.len + len, len == 0),
                (Ok(len), Some(wide)) => {
                    wide.raw.extend_from_slice(&room[..len]);
                    self.has_ended = len == 0;
                    self.transcode();
                }
                (Err(error), _) if error.kind() == ErrorKind::Interrupted => {}
                (Err(error), _) if error.get_ref().is_some_and(|cause| cause.is::<Idle>()) => return Filled::UntilIdle,
                (Err(error), _) if error.kind() == ErrorKind::WouldBlock => return Filled::ForNow,
                (Err(error), _) => self.failure = Some(error),
            }
        }
    }

    /// Moves what can be transcoded into `pending`, which is used up.
    fn transcode(&mut self) {
        let Some(wide) = &mut self.wide else { return };
        let mut len = wide.raw.len();
        if wide.may_end {
            (len, wide.has_ended) = utf16_32::end_of_stretch(wide.form, &wide.raw, self.has_ended);
        }
        self.pending.0.clear();
        self.pending.1 = 0;
        let is_last = self.has_ended || wide.has_ended;
        wide.raw.drain(..utf16_32::transcode(wide.form, &wide.raw[..len], is_last, &mut self.pending.0));
    }

    fn take_pending(&mut self, buffer: &mut Buffer, goal: usize) {
        let (pending, used) = &mut self.pending;
        let len = (pending.len() - *used).min(goal.saturating_sub(buffer.len));
        if len > 0 {
            buffer.room_up_to(buffer.len + len).copy_from_slice(&pending[*used..*used + len]);
            (buffer.len, *used) = (buffer.len + len, *used + len);
        }
    }

    /// Keeps the bytes of `buffer` from `cut` on for the next block.
    fn unread(&mut self, buffer: &mut Buffer, cut: usize) {
        let ((pending, used), rest) = (&mut self.pending, &buffer.bytes()[cut..]);
        if rest.len() <= *used && *used < pending.len() {
            *used -= rest.len();
            pending[*used..*used + rest.len()].copy_from_slice(rest);
        } else {
            *pending = [rest, &pending[*used..]].concat();
            *used = 0;
        }
        buffer.len = cut;
        if cut > KEPT_CAPACITY {
            // So long a record needs all the memory that it can get.
            buffer.storage.truncate(cut);
            buffer.storage.shrink_to_fit();
        }
    }
}

fn is_hole(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}
