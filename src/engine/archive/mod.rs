//! Reading zip and tar archives, member by member. Nothing is ever unpacked to a path that an archive names.

pub mod tar;
pub mod zip;

use super::compression::Compression;
use super::decompression::{Rewound, Stream};
use super::pipe::Blocking;
use std::io::{self, Read, Seek};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Archive {
    Tar,
    Zip,
}

impl Archive {
    /// A file is an archive by its name: a .docx or a .jar is a zip too, but no folder of texts.
    pub fn of_name(path: &Path) -> Option<Self> {
        let extension = |path: &Path| path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension(path).to_str()? {
            "zip" => Some(Self::Zip),
            "tgz" | "tbz" | "tbz2" | "txz" | "tzst" => Some(Self::Tar),
            _ => (extension(Compression::inner_name(path)) == "tar").then_some(Self::Tar),
        }
    }

    /// For a stream that has no name.
    pub fn of_content(start: &[u8]) -> Option<Self> {
        if start.starts_with(b"PK\x03\x04") {
            Some(Self::Zip)
        } else {
            (infer::archive::is_tar(start) && start[..257].contains(&0)).then_some(Self::Tar)
        }
    }
}

pub trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

/// Opens an input a second time, to seek in it. Without that, a zip is first copied to a temporary file.
pub type Reopen = Box<dyn FnOnce() -> io::Result<Box<dyn ReadSeek>> + Send>;

/// A member, as its header describes it.
pub struct Member {
    /// Its place among all members, from 0.
    pub index: usize,
    pub path: Vec<u8>,
    pub kind: MemberKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MemberKind {
    File,
    Folder,
    /// It has no text to read, for this reason.
    Other(&'static str),
    /// It may have text, which cannot be read for this reason.
    Unreadable(&'static str),
}

/// What is left of an input that has turned out to be an archive, decompressed.
pub type Contents<R> = Blocking<Rewound<Stream<R>>>;

/// Reads as the member in hand.
pub enum Members<R: Read> {
    Tar(tar::Reader<Contents<R>>),
    Zip(zip::Reader),
}

impl<R: Read> Members<R> {
    pub fn open(archive: Archive, mut contents: Contents<R>, reopen: Option<Reopen>) -> io::Result<Self> {
        match (archive, reopen) {
            (Archive::Tar, _) => Ok(Self::Tar(tar::Reader::new(contents))),
            (Archive::Zip, Some(reopen)) => zip::Reader::new(reopen()?).map(Self::Zip),
            (Archive::Zip, None) => {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut contents, &mut copy)?;
                zip::Reader::new(Box::new(copy)).map(Self::Zip)
            }
        }
    }

    /// The paths of all members, if they are known at the start.
    pub fn paths(&self) -> Vec<Vec<u8>> {
        match self {
            Self::Tar(_) => Vec::new(),
            Self::Zip(reader) => reader.paths(),
        }
    }

    pub fn next_member(&mut self) -> io::Result<Option<Member>> {
        match self {
            Self::Tar(reader) => Ok(reader.next_entry()?.map(|entry| entry.member)),
            Self::Zip(reader) => reader.next_member(),
        }
    }
}

impl<R: Read> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Tar(reader) => reader.read(buffer),
            Self::Zip(reader) => reader.read(buffer),
        }
    }
}
