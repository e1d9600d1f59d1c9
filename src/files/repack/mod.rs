//! Writing an archive like the input, with its texts converted.
//!
//! A header has its member's size, and names are best decoded together. So the converted members wait in a temporary
//! file, and then the input is read again for all the rest.

mod frames;
mod tar;
mod zip;

use crate::engine::archive::{Archive, Member, MemberKind};
use crate::engine::{Control, Fate, Filter, Names};
use crate::message::lossless;
use crate::plan::Plan;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take, Write};
use std::ops::Range;
use std::path::PathBuf;
use tempfile::SpooledTempFile;

/// A small archive needs no temporary file.
const IN_MEMORY: usize = 1 << 20;

pub struct Repacker<'a> {
    plan: &'a Plan,
    archive: Archive,
    filter: Filter,
    threads: usize,
    control: &'a Control,
    spool: SpooledTempFile,
    /// The part of the spool that the member in hand has.
    written: Range<u64>,
    /// For each member that is kept, its part of the spool unless it is copied.
    members: HashMap<usize, Option<Range<u64>>>,
}

/// What the new archive has for a member.
enum Contents<'a> {
    Converted(Take<&'a mut SpooledTempFile>),
    Original,
    LeftOut,
}

impl<'a> Repacker<'a> {
    /// `folder` is for the temporary file, and `threads` for compressing a tar.
    pub fn new(
        plan: &'a Plan,
        archive: Archive,
        filter: Filter,
        folder: PathBuf,
        threads: usize,
        control: &'a Control,
    ) -> Self {
        let spool = tempfile::spooled_tempfile_in(IN_MEMORY, folder);
        Self { plan, archive, filter, threads, control, spool, written: 0..0, members: HashMap::new() }
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.written.end += bytes.len() as u64;
        self.spool.write_all(bytes)
    }

    pub fn end_member(&mut self, member: Option<usize>, fate: Fate) {
        let part = self.written.clone();
        self.written.start = part.end;
        self.members.extend(member.map(|member| (member, (fate == Fate::Converted).then_some(part))));
    }

    pub fn repack(mut self, original: File, output: &File) -> io::Result<()> {
        match self.archive {
            Archive::Tar => tar::repack(&mut self, &original, output),
            Archive::Zip => zip::repack(&mut self, original, output),
        }
    }

    /// The new names of the members at `paths`. Two that would become one are refused.
    fn names(&self, paths: &[Vec<u8>]) -> io::Result<Names> {
        let names = Names::of_output(self.plan, paths.iter());
        let mut originals = HashMap::new();
        for path in paths {
            if let Some(other) = originals.insert(names.decode(path), path).filter(|other| *other != path) {
                let both = lossless(&names.decode(path));
                let message =
                    format!("the members {} and {} would both be named {both}", lossless(other), lossless(path));
                return Err(io::Error::other(message));
            }
        }
        Ok(names)
    }

    /// `path` is the member's new one.
    fn contents(&mut self, member: &Member, path: &[u8]) -> io::Result<Contents<'_>> {
        self.control.check()?;
        Ok(match self.members.get(&member.index) {
            Some(Some(part)) => {
                self.spool.seek(SeekFrom::Start(part.start))?;
                Contents::Converted((&mut self.spool).take(part.end - part.start))
            }
            Some(None) => Contents::Original,
            None if member.kind == MemberKind::Folder && self.filter.takes(lossless(path).as_ref()) => {
                Contents::Original
            }
            None => Contents::LeftOut,
        })
    }
}
