//! Reading the start of an input, until it is known whether and how it is to be cut into blocks.

use super::archive::Archive;
use super::buffer::{Buffer, SLACK};
use super::compression::Compression;
use super::feed::{Feed, Filled};
use super::task::{End, IfBinary};
use super::{binary, sniff};
use crate::format::Layout;
use crate::plan::{Format, Plan};
use crate::record::{BLOCK, decode_sample};
use crate::report::Error;
use hanpipe_charset::Family;
use std::io::Read;

/// What an input is taken to be before it is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    Text,
    Archive(Archive),
    Either,
}

/// What is known of an input before it is read.
pub struct Opener {
    pub name: String,
    pub format: Format,
    pub if_binary: IfBinary,
    pub expected: Expected,
}

/// What an input has turned out to be.
pub enum Opened {
    /// Too little has come to tell.
    NotYet,
    Text(Layout),
    Archive(Archive),
    Ended(End),
}

impl Opener {
    /// Looks at the first bytes, and leaves them in `buffer`.
    pub fn open(&self, plan: &Plan, feed: &mut Feed<impl Read>, buffer: &mut Buffer) -> Opened {
        let mut filled = feed.fill(buffer, BLOCK);
        if feed.compression.is_none()
            && let Some(compression) = Compression::of_content(buffer.bytes())
        {
            feed.decompress(compression, buffer);
            filled = feed.fill(buffer, BLOCK);
        }
        // Rows settle their delimiter together, and a payload is judged by the lines after it.
        if filled == Filled::UntilIdle && (self.format == Format::Csv || !binary::is_plain(buffer.bytes())) {
            return Opened::NotYet;
        }
        let is_paused = matches!(filled, Filled::ForNow | Filled::UntilIdle);
        let is_waiting = is_paused && feed.failure.is_none();
        if is_paused && !buffer.bytes().contains(&b'\n') {
            return self.read_failure(feed).map_or(Opened::NotYet, Opened::Ended);
        }
        let mut source = feed.wide_form();
        if source.is_none() {
            if let Some(archive) = self.archive(buffer.bytes()) {
                return Opened::Archive(archive);
            }
            if let Some(refusal) = self.refusal(plan, feed, buffer) {
                return Opened::Ended(refusal);
            }
            source = match sniff::source_encoding(buffer.bytes(), plan) {
                Ok(source) => source,
                Err(reason) => return Opened::Ended(self.bad_input(reason)),
            };
            if let Some(form) = source.filter(|source| source.family() == Family::Wide) {
                feed.unread(buffer, 0);
                feed.start_wide(form, plan.decode.from.is_none());
                if is_waiting {
                    feed.fill_without_reading(buffer, BLOCK);
                } else {
                    feed.fill(buffer, BLOCK);
                }
            }
        }
        // The layout and the cuts must not depend on how much it took to tell text.
        if buffer.len() > BLOCK + SLACK {
            feed.unread(buffer, BLOCK);
        }
        match Layout::new(plan, self.format, source, || decode_sample(plan, source, buffer.bytes())) {
            Ok(layout) => {
                feed.pause = is_waiting.then_some(filled);
                Opened::Text(layout)
            }
            // The header may be yet to come.
            Err(_) if is_waiting && plan.check_format(self.format).is_ok() => Opened::NotYet,
            Err(reason) => Opened::Ended(self.read_failure(feed).unwrap_or_else(|| self.bad_input(reason))),
        }
    }

    pub fn read_failure(&self, feed: &mut Feed<impl Read>) -> Option<End> {
        feed.failure.take().map(|error| End::Failed(Error::io("read", &self.name, error)))
    }

    fn bad_input(&self, reason: String) -> End {
        End::Failed(Error::Input { input: self.name.clone(), reason })
    }

    fn archive(&self, start: &[u8]) -> Option<Archive> {
        match self.expected {
            Expected::Text => None,
            Expected::Archive(archive) => Some(archive),
            Expected::Either => Archive::of_content(start),
        }
    }

    /// How the input ends if it is not text. `buffer` has its start, and may be given more.
    fn refusal(&self, plan: &Plan, feed: &mut Feed<impl Read>, buffer: &mut Buffer) -> Option<End> {
        let is_in_doubt = || !binary::is_plain(buffer.bytes()) && binary::kind(buffer.bytes()).is_none();
        if self.if_binary != IfBinary::Process && buffer.len() >= BLOCK && is_in_doubt() {
            feed.fill(buffer, binary::LONG_SAMPLE);
        }
        let refusal = sniff::refusal(buffer.bytes(), plan, self.if_binary, &self.name)?;
        // Corrupt data decompresses to junk.
        Some(self.read_failure(feed).unwrap_or(refusal))
    }
}
