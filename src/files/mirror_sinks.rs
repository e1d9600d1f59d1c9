//! Writing one file of a mirror: a text, a copy or an archive.

use super::atomic::{AtomicFile, copy_metadata};
use super::batch::Batch;
use super::platform::Readers;
use super::repack::Repacker;
use crate::engine::{Control, Fate, Sink};
use crate::message::name_of;
use crate::report::Error;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::PathBuf;

/// The place of one file in a mirror.
pub struct Output<'a> {
    pub input: PathBuf,
    pub path: PathBuf,
    pub batch: &'a Batch,
    pub control: &'a Control,
}

impl Output<'_> {
    fn failure(&self, error: io::Error) -> Error {
        if self.control.is_cancelled() { Error::Cancelled } else { Error::io("write", name_of(&self.path), error) }
    }

    fn create(&self) -> io::Result<AtomicFile> {
        let is_pipe = !self.input.is_file();
        AtomicFile::replacing(&self.path, if is_pipe { Readers::All } else { Readers::Nobody })
    }

    /// Opens the input again, for what is to be copied from it.
    fn reopen(&self) -> io::Result<File> {
        if !self.input.is_file() {
            return Err(io::Error::other("its input is a pipe, which cannot be read again to copy it"));
        }
        File::open(&self.input)
    }

    fn commit(&self, file: AtomicFile) -> io::Result<()> {
        if let Some(original) = fs::metadata(&self.input).ok().filter(Metadata::is_file) {
            copy_metadata(&self.input, &original, file.file())?;
        }
        self.batch.add(name_of(&self.input), file);
        Ok(())
    }
}

/// A file that is made when its first bytes come, so that thousands can wait their turn.
pub struct FileSink<'a> {
    output: Output<'a>,
    file: Option<AtomicFile>,
}

impl<'a> FileSink<'a> {
    pub fn new(output: Output<'a>) -> Self {
        Self { output, file: None }
    }

    fn copy(&mut self) -> io::Result<()> {
        /// The system copies this much at a time, between looks at the control.
        const CHUNK: u64 = 64 << 20;
        let original = self.output.reopen()?;
        let mut copy = self.file.insert(self.output.create()?).file();
        while io::copy(&mut (&original).take(CHUNK), &mut copy)? == CHUNK {
            self.output.control.check()?;
        }
        Ok(())
    }
}

impl Sink for FileSink<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let file = self.file.take().map_or_else(|| self.output.create(), Ok);
        file.and_then(|file| self.file.insert(file).write_all(bytes)).map_err(|error| self.output.failure(error))
    }

    fn is_direct(&self) -> bool {
        false
    }

    fn is_mirror(&self) -> bool {
        true
    }

    fn end_text(&mut self, _: Option<usize>, fate: Fate) -> Result<(), Error> {
        match fate {
            Fate::Converted => Ok(()),
            Fate::Copied => self.copy().map_err(|error| self.output.failure(error)),
        }
    }

    fn commit(self: Box<Self>) -> Result<(), Error> {
        let Self { output, file } = *self;
        file.map_or(Ok(()), |file| output.commit(file)).map_err(|error| output.failure(error))
    }
}

pub struct ArchiveSink<'a> {
    pub output: Output<'a>,
    pub repacker: Repacker<'a>,
}

impl Sink for ArchiveSink<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.repacker.write(bytes).map_err(|error| self.output.failure(error))
    }

    fn is_direct(&self) -> bool {
        false
    }

    fn is_mirror(&self) -> bool {
        true
    }

    fn end_text(&mut self, member: Option<usize>, fate: Fate) -> Result<(), Error> {
        self.repacker.end_member(member, fate);
        Ok(())
    }

    fn commit(self: Box<Self>) -> Result<(), Error> {
        let Self { output, repacker } = *self;
        let repack = || {
            let file = output.create()?;
            repacker.repack(output.reopen()?, file.file())?;
            output.commit(file)
        };
        repack().map_err(|error| output.failure(error))
    }
}
