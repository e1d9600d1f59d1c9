//! The members of a zip archive.

use super::{Member, MemberKind, ReadSeek};
use crate::engine::decompression::explained;
use self_cell::{MutBorrow, self_cell};
use std::io::{self, BufReader, Read};
use zip::read::ZipFile;
use zip::result::ZipError;
use zip::{SUPPORTED_COMPRESSION_METHODS, ZipArchive};

type Bytes = BufReader<Box<dyn ReadSeek>>;
type Data<'a> = Option<ZipFile<'a, Bytes>>;

self_cell!(
    /// The archive, with the data of a member if that can be read.
    struct Open {
        owner: MutBorrow<ZipArchive<Bytes>>,
        #[not_covariant]
        dependent: Data,
    }
);

/// Reads the directory, and refuses an archive whose members could not each be read once.
pub fn open(bytes: Box<dyn ReadSeek>) -> io::Result<ZipArchive<Bytes>> {
    let mut archive = ZipArchive::new(BufReader::new(bytes)).map_err(|error| match error {
        ZipError::InvalidArchive(reason) => {
            io::Error::other(format!("the zip data is truncated or corrupt ({reason}); get a whole copy"))
        }
        error => failure(error),
    })?;
    if archive.has_duplicate_names() {
        return Err(io::Error::other("two members have the same name; unpack the archive first"));
    }
    if archive.has_overlapping_files().map_err(failure)? {
        return Err(io::Error::other("its members overlap, as those of a zip bomb do"));
    }
    Ok(archive)
}

fn failure(error: ZipError) -> io::Error {
    explained("zip", if let ZipError::Io(error) = error { error } else { io::Error::other(error) })
}

/// Reads as the member in hand.
pub struct Reader {
    /// `None` after an error.
    open: Option<Open>,
    metadata: std::sync::Arc<zip::read::ZipArchiveMetadata>,
    next: usize,
}

impl Reader {
    pub fn new(bytes: Box<dyn ReadSeek>) -> io::Result<Self> {
        let archive = open(bytes)?;
        let metadata = archive.metadata();
        Ok(Self { open: Some(Open::new(MutBorrow::new(archive), |_| None)), metadata, next: 0 })
    }

    pub fn paths(&self) -> Vec<Vec<u8>> {
        (0..self.metadata.len())
            .flat_map(|index| self.metadata.entry(index))
            .map(|entry| entry.name_raw().into())
            .collect()
    }

    pub fn next_member(&mut self) -> io::Result<Option<Member>> {
        let index = self.next;
        let Some(open) = self.open.take() else { return Ok(None) };
        let Ok(entry) = self.metadata.entry(index) else { return Ok(None) };
        self.next += 1;
        let kind = kind_of(&entry);
        let archive = MutBorrow::new(open.into_owner().into_inner());
        let open = Open::try_new(archive, |archive| match kind {
            MemberKind::File => archive.borrow_mut().by_index(index).map(Some),
            _ => Ok(None),
        });
        self.open = Some(open.map_err(failure)?);
        Ok(Some(Member { index, path: entry.name_raw().into(), kind }))
    }
}

pub fn kind_of(entry: &zip::read::ZipFileEntry) -> MemberKind {
    // The crate takes a last backslash for a folder's too, but it may be half of a character.
    if entry.is_dir() && entry.size() == 0 {
        MemberKind::Folder
    } else if entry.is_symlink() {
        MemberKind::Other("a link")
    } else if entry.encrypted() {
        MemberKind::Unreadable("it is encrypted")
    } else if !SUPPORTED_COMPRESSION_METHODS.contains(&entry.compression()) {
        MemberKind::Unreadable("its method of compression is not supported")
    } else {
        MemberKind::File
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(open) = &mut self.open else { return Ok(0) };
        let read = open.with_dependent_mut(|_, data| data.as_mut().map_or(Ok(0), |data| data.read(buffer)));
        read.map_err(|error| explained("zip", error))
    }
}
