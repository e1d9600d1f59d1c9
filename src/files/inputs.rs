//! An input that has been found, and opening it.

use super::platform::{self, Identity, Readers};
use crate::engine::archive::Reopen;
use crate::engine::{Control, End, Filter, IfBinary, Input, Pipe, Reader, Unpacker};
use crate::message::name_of;
use crate::plan::Format;
use crate::report::Error;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

/// Without a path, it is standard input.
pub fn input_name(path: Option<&Path>) -> String {
    path.map_or("<stdin>".into(), name_of)
}

/// An input, or the reason why something that was asked for is none.
pub struct Found {
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    /// Its path in an output folder.
    pub relative: PathBuf,
    pub if_binary: IfBinary,
    facts: Result<Facts, Box<End>>,
}

#[derive(Default)]
struct Facts {
    identity: Option<Identity>,
    /// `None` for a pipe or a device.
    size: Option<u64>,
    readers: Readers,
}

impl Found {
    /// `is_named` tells whether it was asked for by name, rather than met in a folder.
    pub(super) fn new(path: &Path, relative: &Path, is_named: bool, metadata: io::Result<Metadata>) -> Self {
        let facts = match metadata {
            Ok(metadata) if metadata.is_file() => Ok(Facts {
                identity: platform::identity(path, &metadata),
                size: Some(metadata.len()),
                readers: Readers::of(path, &metadata),
            }),
            Ok(_) if is_named => Ok(Facts::default()),
            Ok(_) => Err(End::Skipped("not a regular file".into()).into()),
            Err(error) => Err(End::Failed(Error::io("read", name_of(path), error)).into()),
        };
        let if_binary = if is_named { IfBinary::Fail } else { IfBinary::Skip };
        Self { path: Some(path.into()), relative: relative.into(), if_binary, facts }
    }

    pub(super) fn standard_input() -> Self {
        let facts = platform::unbuffered(io::stdin()).and_then(|stdin| {
            let Some(size) = platform::stream_size(&stdin) else { return Ok(Facts::default()) };
            let readers = Readers::of(Path::new("/dev/stdin"), &stdin.metadata()?);
            Ok(Facts { identity: platform::stream_identity(&stdin), size: Some(size), readers })
        });
        let facts = facts.map_err(|error| End::Failed(Error::io("read", input_name(None), error)).into());
        Self { path: None, relative: PathBuf::new(), if_binary: IfBinary::Process, facts }
    }

    pub(super) fn failed(path: &Path, error: io::Error) -> Self {
        Self::new(path, Path::new(""), true, Err(error))
    }

    pub fn name(&self) -> String {
        input_name(self.path.as_deref())
    }

    pub fn is_readable(&self) -> bool {
        self.facts.is_ok()
    }

    pub fn identity(&self) -> Option<Identity> {
        self.facts.as_ref().ok()?.identity
    }

    pub fn size(&self) -> Option<u64> {
        self.facts.as_ref().map_or(Some(0), |facts| facts.size)
    }

    pub fn readers(&self) -> Readers {
        self.facts.as_ref().map_or(Readers::All, |facts| facts.readers)
    }

    pub fn skip(&mut self, reason: &str, control: &Control) {
        if self.is_readable() {
            control.bytes_read.fetch_add(self.size().unwrap_or(0), Relaxed);
            self.facts = Err(End::Skipped(reason.into()).into());
        }
    }

    /// `filter` is for its members, if it is an archive.
    pub fn into_input<'a>(self, format: Format, filter: &'a Filter, control: &'a Control) -> Input<'a> {
        let name = self.name();
        let open = move || {
            let name = self.name();
            let size = self.facts.map_err(|end| *end)?.size;
            let reopen: Option<Reopen> = match self.path.clone() {
                Some(path) if size.is_some() => Some(Box::new(move || Ok(Box::new(File::open(path)?)))),
                _ => None,
            };
            let open = move || self.path.map_or_else(|| platform::unbuffered(io::stdin()), File::open);
            let reader = match size {
                Some(size) => open().map(|file| Watched::boxed(file, size, control)),
                None => Pipe::new(|| open().map(platform::waiting)).map(|pipe| Watched::boxed(pipe, 0, control)),
            };
            let reader = reader.map_err(|error| End::Failed(Error::io("read", &name, error)))?;
            let unpacker = Unpacker::new(reader, name, format, self.if_binary);
            Ok(unpacker.reopened_by(reopen).filtered(filter.inside(&self.relative)))
        };
        Input { name, open: Box::new(open) }
    }
}

/// A reader that tells the job's control of its progress, and stops when that is cancelled.
struct Watched<'a, R> {
    reader: R,
    unread: u64,
    control: &'a Control,
}

impl<'a, R: Read + Send + 'a> Watched<'a, R> {
    fn boxed(reader: R, size: u64, control: &'a Control) -> Reader<'a> {
        Box::new(Self { reader, unread: size, control })
    }
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.control.check()?;
        let len = self.reader.read(buffer)?;
        self.unread = self.unread.saturating_sub(len as u64);
        self.control.bytes_read.fetch_add(len as u64, Relaxed);
        Ok(len)
    }
}

impl<R> Drop for Watched<'_, R> {
    /// A binary or a zip is not read to its end from here, but it is done with.
    fn drop(&mut self) {
        self.control.bytes_read.fetch_add(self.unread, Relaxed);
    }
}
