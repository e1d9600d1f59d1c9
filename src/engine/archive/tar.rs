//! The members of a tar archive.
//!
//! The entries of the `tar` crate borrow their archive and cannot pass between threads. So it parses the headers of one
//! entry at a time, and the data is read from here.

use super::{Member, MemberKind};
use crate::engine::decompression::explained;
use std::io::{self, ErrorKind, Read};
use tar::{EntryType, Header};

pub const TAR_BLOCK: u64 = 512;
/// The crate holds long names and extended headers in memory, whatever length they claim.
const MAX_HEADERS: usize = 4 << 20;
/// Each member's name and report stay in memory, and a small compressed tar can hold any number of headers. So many
/// fit in 1 GB, even with a page as the report.
const MAX_MEMBERS: usize = 500_000;
const MAX_NAMES: usize = 64 << 20;

/// All that is needed to write an entry again.
pub struct Entry {
    pub member: Member,
    pub header: Header,
    pub link_target: Option<Vec<u8>>,
    pub pax_records: Vec<(String, Vec<u8>)>,
    /// The blocks between the header and the data of a sparse file.
    pub sparse_map: Vec<u8>,
    /// The length of its data in the archive.
    pub size: u64,
}

/// Reads as the data of the entry in hand.
pub struct Reader<R> {
    stream: R,
    /// The number of entries so far, and the length of all their names.
    entries: usize,
    names_len: usize,
    /// What is left of the data, and the padding after it.
    unread: u64,
    padding: u64,
    /// Set by an error in the data, after which no header can be found.
    is_broken: bool,
}

impl<R: Read> Reader<R> {
    pub fn new(stream: R) -> Self {
        Self { stream, entries: 0, names_len: 0, unread: 0, padding: 0, is_broken: false }
    }

    pub fn next_entry(&mut self) -> io::Result<Option<Entry>> {
        if self.is_broken {
            return Ok(None);
        }
        self.unread = self.unread.saturating_add(std::mem::take(&mut self.padding));
        io::copy(self, &mut io::sink())?;
        // Reading on after the end mark checks the compression's checksum, and finds archives that have been joined.
        let mut has_end_mark = false;
        loop {
            let mut headers = Recorder { stream: &mut self.stream, bytes: Vec::new(), has_ended: false };
            let parsed = parse_entry(&mut headers, self.entries);
            match parsed {
                Ok(Some(entry)) => {
                    self.count(&entry.member)?;
                    self.unread = entry.size;
                    self.padding = entry.size.wrapping_neg() % TAR_BLOCK;
                    return Ok(Some(entry));
                }
                Ok(None) if !headers.has_ended => has_end_mark = true,
                _ if headers.has_ended && has_end_mark && headers.bytes.iter().all(|&byte| byte == 0) => {
                    return Ok(None);
                }
                Err(error) if !headers.has_ended => return Err(explained("tar", error)),
                _ => return Err(explained("tar", ErrorKind::UnexpectedEof.into())),
            }
        }
    }

    fn count(&mut self, member: &Member) -> io::Result<()> {
        self.entries += 1;
        self.names_len += member.path.len();
        if self.entries > MAX_MEMBERS {
            Err(io::Error::other("it has over 500,000 members; unpack it first"))
        } else if self.names_len > MAX_NAMES {
            Err(io::Error::other("the names of its members take over 64 MiB; unpack it first"))
        } else {
            Ok(())
        }
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let result = match self.stream.by_ref().take(self.unread).read(buffer) {
            Ok(0) if self.unread > 0 && !buffer.is_empty() => Err(explained("tar", ErrorKind::UnexpectedEof.into())),
            result => result,
        };
        match result {
            Ok(len) => self.unread -= len as u64,
            Err(_) => self.is_broken = true,
        }
        result
    }
}

/// `None` at a block of zeros, and at the end of the stream.
fn parse_entry<R: Read>(headers: &mut Recorder<R>, index: usize) -> io::Result<Option<Entry>> {
    let mut archive = tar::Archive::new(&mut *headers);
    let Some(mut entry) = archive.entries()?.next().transpose()? else { return Ok(None) };
    let header = entry.header().clone();
    let entry_type = header.entry_type();
    let mut pax_records = Vec::new();
    // The records of a global header are its data.
    if !entry_type.is_pax_global_extensions() {
        for record in entry.pax_extensions()?.into_iter().flatten() {
            let record = record?;
            pax_records.push((record.key().map_err(io::Error::other)?.to_owned(), record.value_bytes().to_vec()));
        }
    }
    let path = entry.path_bytes().into_owned();
    let is_sparse = entry_type.is_gnu_sparse() || pax_records.iter().any(|(key, _)| key.starts_with("GNU.sparse."));
    let kind = match entry_type {
        _ if is_sparse => MemberKind::Unreadable("it is stored as a sparse file"),
        EntryType::Directory | EntryType::XGlobalHeader => MemberKind::Folder,
        EntryType::Regular | EntryType::Continuous if path.ends_with(b"/") => MemberKind::Folder,
        EntryType::Regular | EntryType::Continuous => MemberKind::File,
        EntryType::Symlink | EntryType::Link => MemberKind::Other("a link"),
        _ => MemberKind::Other("not a regular file"),
    };
    let link_target = entry.link_name_bytes().map(|target| target.into_owned());
    let size = match entry_type {
        EntryType::GNUSparse => header.entry_size()?,
        // These have no data, whatever size their header gives.
        EntryType::Directory | EntryType::Link | EntryType::Symlink => 0,
        EntryType::Char | EntryType::Block | EntryType::Fifo => 0,
        _ => entry.size(),
    };
    let header_end = (entry.raw_header_position() + TAR_BLOCK) as usize;
    drop(entry);
    let sparse_map = headers.bytes.split_off(header_end);
    Ok(Some(Entry { member: Member { index, path, kind }, header, link_target, pax_records, sparse_map, size }))
}

/// Keeps what is read.
struct Recorder<'a, R> {
    stream: &'a mut R,
    bytes: Vec<u8>,
    has_ended: bool,
}

impl<R: Read> Read for Recorder<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.len() > MAX_HEADERS {
            return Err(io::Error::other("a member's headers take over 4 MiB"));
        }
        let len = self.stream.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..len]);
        self.has_ended |= len == 0 && !buffer.is_empty();
        Ok(len)
    }
}
