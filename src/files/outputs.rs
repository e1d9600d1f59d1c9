//! Where each input goes.

use super::atomic::AtomicFile;
use super::guard::{Claimant, Guard};
use super::inputs::Found;
use super::job::Job;
use super::mirror::Mirror;
use super::platform::{self, Readers};
use super::rejects::RejectsFile;
use crate::engine::archive::Archive;
use crate::engine::{Compression, Filter, IfBinary, Rejects, Sink, Task, WriterSink};
use crate::message::name_of;
use crate::plan::Format;
use crate::report::Error;
use std::io::{self, Write};
use std::path::Path;

/// Why `skip_existing` skips an input.
pub const OUTPUT_EXISTS: &str = "its output exists";
pub const NEEDS_OUTPUT: &str = "skipping existing outputs needs an output file or folder";

pub fn is_folder(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().last().is_some_and(|&last| std::path::is_separator(last.into()))
        || path.is_dir()
}

/// The file that joins the inputs. It is made when its first bytes come, as to open a FIFO waits for its reader.
struct FileSink<'a> {
    path: &'a Path,
    readers: Readers,
    file: Option<AtomicFile>,
}

impl FileSink<'_> {
    fn file(&mut self) -> io::Result<&mut AtomicFile> {
        let file = self.file.take().map_or_else(|| AtomicFile::create(self.path, self.readers), Ok)?;
        Ok(self.file.insert(file))
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::io("write", name_of(self.path), error)
    }
}

impl Sink for FileSink<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.file().and_then(|file| file.write_all(bytes)).map_err(|error| self.failure(error))
    }

    fn is_direct(&self) -> bool {
        self.file.as_ref().map_or_else(|| platform::is_special(self.path), AtomicFile::is_direct)
    }

    fn commit(mut self: Box<Self>) -> Result<(), Error> {
        self.file.take().map_or(Ok(()), AtomicFile::commit).map_err(|error| self.failure(error))
    }
}

/// Checks that the inputs can be joined in `output`, or else on standard output, without harm.
pub fn check_joined(output: Option<&Path>, job: &Job, mut guard: Guard) -> Result<(), Error> {
    match output {
        Some(path) if Archive::of_name(path).is_some() => Err(Error::Usage(format!(
            "{} would be no archive, but the inputs joined; to get an archive from an archive, write to a folder",
            name_of(path)
        ))),
        Some(path) => guard.claim(path, Claimant::Named("the output")),
        None if job.skip_existing => Err(Error::Usage(NEEDS_OUTPUT.into())),
        None => guard.check_is_no_input(platform::stdout_identity(), "<stdout>"),
    }
}

pub type Tasks<'a> = Box<dyn ExactSizeIterator<Item = Task<'a>> + Send + 'a>;

#[derive(Clone, Copy)]
pub struct TaskMaker<'a> {
    pub format: Format,
    pub filter: &'a Filter,
    pub job: &'a Job,
    pub rejects: Option<&'a RejectsFile>,
}

impl<'a> TaskMaker<'a> {
    /// One task for all inputs.
    pub fn joined(self, found: Vec<Found>, output: Option<&'a Path>, readers: Readers) -> Result<Tasks<'a>, Error> {
        let task = match output {
            Some(path) => self.file_task(0, found, path, Box::new(FileSink { path, readers, file: None })),
            None => {
                let stdout =
                    platform::standard_output().map_err(|error| Error::io("write to", "standard output", error))?;
                self.task(0, found, Box::new(WriterSink(stdout, "standard output")))
            }
        };
        Ok(Box::new(std::iter::once(task)))
    }

    /// One task for each input.
    pub fn mirrored(self, found: Vec<Found>, mirror: &'a Mirror<'a>) -> Tasks<'a> {
        Box::new(found.into_iter().enumerate().map(move |(index, mut found)| {
            found.if_binary = IfBinary::Skip;
            let path = mirror.path_of(&found.relative);
            let sink = if found.is_readable() { mirror.sink(&found, self.filter) } else { nowhere() };
            self.file_task(index, vec![found], &path, sink)
        }))
    }

    fn task(self, index: usize, found: Vec<Found>, sink: Box<dyn Sink + 'a>) -> Task<'a> {
        let input = move |found: Found| found.into_input(self.format, self.filter, &self.job.control);
        Task {
            inputs: Box::new(found.into_iter().map(input)),
            sink,
            rejects: self.rejects.map(|file| Box::new(file.spool(index)) as Box<dyn Rejects>),
            compression: None,
        }
    }

    fn file_task(self, index: usize, mut found: Vec<Found>, path: &Path, sink: Box<dyn Sink + 'a>) -> Task<'a> {
        if self.job.skip_existing && path.is_file() {
            for found in &mut found {
                found.skip(OUTPUT_EXISTS, &self.job.control);
            }
            return self.task(index, found, nowhere());
        }
        // That of an archive is not that of its members.
        let compression = if Archive::of_name(path).is_some() { None } else { Compression::of_name(path) };
        Task { compression, ..self.task(index, found, sink) }
    }
}

fn nowhere() -> Box<dyn Sink> {
    Box::new(WriterSink(io::sink(), "nowhere"))
}
