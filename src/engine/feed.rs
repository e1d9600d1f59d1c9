//! The bytes of an input: decompressed, with UTF-16 and UTF-32 transcoded, and with room to put some back.

use super::archive::Contents;
use super::buffer::{Buffer, SLACK};
use super::compression::Compression;
use super::decompression::Stream;
use super::pipe::{Blocking, Idle};
use hanpipe_charset::{Encoding, utf16_32};
use std::io::{self, Cursor, ErrorKind, Read};

/// How far a buffer has been filled.
#[derive(Clone, Copy, PartialEq)]
pub enum Filled {
    Fully,
    /// The input is slow, or has failed.
    ForNow,
    /// The input has only just paused, and is worth waiting for.
    UntilIdle,
    ToTheEnd,
}

/// A stretch of UTF-16 or UTF-32.
struct Wide {
    form: Encoding,
    /// The bytes that are not transcoded yet.
    raw: Vec<u8>,
    /// Whether it was detected, and so may end before the input does.
    may_end: bool,
    /// Whether `raw` starts with the narrow lines after it.
    has_ended: bool,
}

pub struct Feed<R: Read> {
    stream: Stream<R>,
    pub compression: Option<Compression>,
    pending: Pending,
    wide: Option<Wide>,
    has_ended: bool,
    /// A pause to tell once more instead of reading, so that it is not waited for twice.
    pub pause: Option<Filled>,
    /// It waits here until the bytes before it are used.
    pub failure: Option<io::Error>,
}

impl<R: Read> Feed<R> {
    pub fn new(reader: R) -> Self {
        Self {
            stream: Stream::Plain(reader),
            compression: None,
            pending: Pending::default(),
            wide: None,
            has_ended: false,
            pause: None,
            failure: None,
        }
    }

    /// The reader, wherever it has got to.
    pub fn into_inner(self) -> Option<R> {
        self.stream.into_inner()
    }

    /// All that is unread.
    pub fn into_contents(mut self) -> io::Result<Contents<R>> {
        match self.failure {
            Some(error) => Err(error),
            None => Ok(Blocking(Cursor::new(self.pending.take_all()).chain(self.stream))),
        }
    }

    /// Starts over, through a decompressor. `buffer` has all that has been read, and is emptied.
    pub fn decompress(&mut self, compression: Compression, buffer: &mut Buffer) {
        if let Err(error) = self.stream.decompress(compression, buffer.bytes().into()) {
            self.failure = Some(error);
        }
        self.compression = Some(compression);
        self.has_ended = false;
        buffer.clear();
    }

    /// Transcodes from the first unread byte on.
    pub fn start_wide(&mut self, form: Encoding, may_end: bool) {
        self.wide = Some(Wide { form, raw: self.pending.take_all(), may_end, has_ended: false });
        self.transcode();
    }

    /// Goes on to the narrow lines after a wide stretch that has been read to its end.
    pub fn end_wide(&mut self) {
        self.pending = Pending { bytes: self.wide.take().map(|wide| wide.raw).unwrap_or_default(), used: 0 };
    }

    pub fn wide_form(&self) -> Option<Encoding> {
        self.wide.as_ref().map(|wide| wide.form)
    }

    /// Whether [`Filled::ToTheEnd`] is only the end of a wide stretch.
    pub fn has_narrow_next(&self) -> bool {
        self.wide.as_ref().is_some_and(|wide| wide.has_ended)
    }

    /// Reads until `buffer` has `goal` bytes.
    pub fn fill(&mut self, buffer: &mut Buffer, goal: usize) -> Filled {
        loop {
            self.pending.move_into(buffer, goal);
            if buffer.len() >= goal {
                return Filled::Fully;
            } else if self.has_narrow_next() {
                return Filled::ToTheEnd;
            } else if self.failure.is_some() {
                return Filled::ForNow;
            } else if let Some(pause) = self.pause.take() {
                return pause;
            } else if self.has_ended {
                return Filled::ToTheEnd;
            }
            match self.read(buffer, goal) {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.get_ref().is_some_and(|cause| cause.is::<Idle>()) => return Filled::UntilIdle,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Filled::ForNow,
                Err(error) => self.failure = Some(error),
            }
        }
    }

    /// [`fill`](Self::fill), but only with what has come already.
    pub fn fill_without_reading(&mut self, buffer: &mut Buffer, goal: usize) {
        self.pending.move_into(buffer, goal);
    }

    /// Takes back the bytes of `buffer` from `cut` on.
    pub fn unread(&mut self, buffer: &mut Buffer, cut: usize) {
        self.pending.put_back(&buffer.bytes()[cut..]);
        buffer.truncate(cut);
    }

    fn read(&mut self, buffer: &mut Buffer, goal: usize) -> io::Result<()> {
        if let Some(wide) = &mut self.wide {
            let room = buffer.room_up_to(goal.max(buffer.len() + SLACK));
            let len = self.stream.read(room)?;
            wide.raw.extend_from_slice(&room[..len]);
            self.has_ended = len == 0;
            self.transcode();
        } else {
            let len = self.stream.read(buffer.room_up_to(goal))?;
            buffer.advance(len);
            self.has_ended = len == 0;
        }
        Ok(())
    }

    /// Moves what can be transcoded into `pending`, which is used up.
    fn transcode(&mut self) {
        let Some(wide) = &mut self.wide else { return };
        let mut len = wide.raw.len();
        if wide.may_end {
            (len, wide.has_ended) = utf16_32::end_of_stretch(wide.form, &wide.raw, self.has_ended);
        }
        self.pending.bytes.clear();
        self.pending.used = 0;
        let is_last = self.has_ended || wide.has_ended;
        wide.raw.drain(..utf16_32::transcode(wide.form, &wide.raw[..len], is_last, &mut self.pending.bytes));
    }
}

/// Bytes that come before the stream's.
#[derive(Default)]
struct Pending {
    bytes: Vec<u8>,
    used: usize,
}

impl Pending {
    fn unused(&self) -> &[u8] {
        &self.bytes[self.used..]
    }

    fn take_all(&mut self) -> Vec<u8> {
        self.bytes.split_off(self.used)
    }

    fn move_into(&mut self, buffer: &mut Buffer, goal: usize) {
        let len = self.unused().len().min(goal.saturating_sub(buffer.len()));
        if len > 0 {
            buffer.room_up_to(buffer.len() + len).copy_from_slice(&self.unused()[..len]);
            buffer.advance(len);
            self.used += len;
        }
    }

    fn put_back(&mut self, bytes: &[u8]) {
        // Megabytes may be unused, and should not be copied for each block.
        if bytes.len() <= self.used && !self.unused().is_empty() {
            self.used -= bytes.len();
            self.bytes[self.used..][..bytes.len()].copy_from_slice(bytes);
        } else {
            *self = Self { bytes: [bytes, self.unused()].concat(), used: 0 };
        }
    }
}
