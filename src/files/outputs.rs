//! Where each input goes.

use super::atomic::AtomicFile;
use super::guard::{Claimant, Guard};
use super::inputs::Found;
use super::job::Job;
use super::platform;
use super::rejects::RejectsFile;
use crate::engine::{Compression, Rejects, Sink, Task, WriterSink};
use crate::message::name_of;
use crate::plan::Format;
use crate::report::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Why `skip_existing` skips an input.
pub const OUTPUT_EXISTS: &str = "its output exists";
pub const NEEDS_OUTPUT: &str = "skipping existing outputs needs an output file or folder";

pub fn is_folder(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().last().is_some_and(|&last| std::path::is_separator(last.into()))
        || path.is_dir()
}

/// A file that is made when its first bytes come, so that thousands can wait their turn.
struct FileSink {
    path: PathBuf,
    mode: u32,
    file: Option<AtomicFile>,
}

impl FileSink {
    fn file(&mut self) -> io::Result<&mut AtomicFile> {
        let file = self.file.take().map_or_else(|| AtomicFile::create(&self.path, self.mode), Ok)?;
        Ok(self.file.insert(file))
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::io("write", name_of(&self.path), error)
    }
}

impl Sink for FileSink {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.file().and_then(|file| file.write_all(bytes)).map_err(|error| self.failure(error))
    }

    fn is_direct(&self) -> bool {
        self.file
            .as_ref()
            .map_or_else(|| fs::metadata(&self.path).is_ok_and(|metadata| !metadata.is_file()), AtomicFile::is_direct)
    }

    fn commit(mut self: Box<Self>) -> Result<(), Error> {
        self.file.take().map_or(Ok(()), AtomicFile::commit).map_err(|error| self.failure(error))
    }
}

/// Where a job writes.
pub enum Target<'a> {
    StandardOutput(File),
    /// All inputs, joined.
    File(&'a Path),
    /// A file for each input.
    Folder(&'a Path),
}

/// Checks that `found` can be written to `output` without harm.
pub fn check_target<'a, 'f>(
    found: &'f [Found],
    output: Option<&'a Path>,
    job: &Job,
    mut guard: Guard<'f>,
) -> Result<Target<'a>, Error> {
    if found.is_empty() {
        return Err(Error::Usage("there are no files in the input folder".into()));
    }
    let Some(output) = output else {
        if job.skip_existing {
            return Err(Error::Usage(NEEDS_OUTPUT.into()));
        }
        let stdout =
            platform::unbuffered(io::stdout()).map_err(|error| Error::io("write to", "standard output", error))?;
        if let Ok(metadata) = stdout.metadata() {
            guard.check_is_no_input(Path::new(""), &metadata, "<stdout>")?;
        }
        return Ok(Target::StandardOutput(stdout));
    };
    if !is_folder(output) {
        guard.claim(output, Claimant::Named("the output"))?;
        return Ok(Target::File(output));
    }
    for found in found {
        if found.path.is_none() {
            let message = "standard input has no name to take in an output folder; write to a file";
            return Err(Error::Usage(message.into()));
        }
        if found.is_readable() {
            guard.claim(&output.join(&found.relative), Claimant::OutputOf(found))?;
        }
    }
    Ok(Target::Folder(output))
}

/// One task for each input if the target is a folder, and else one for all. `mode` is that of a joined file.
pub fn tasks<'a>(
    found: Vec<Found>,
    target: Target<'a>,
    mode: u32,
    format: Format,
    job: &'a Job,
    rejects: Option<&'a RejectsFile>,
) -> Box<dyn ExactSizeIterator<Item = Task<'a>> + Send + 'a> {
    let maker = TaskMaker { format, job, rejects };
    let only = match target {
        Target::StandardOutput(stdout) => maker.task(0, found, Box::new(WriterSink(stdout, "standard output"))),
        Target::File(path) => maker.file_task(0, found, path.into(), mode),
        Target::Folder(folder) => {
            return Box::new(found.into_iter().enumerate().map(move |(index, found)| {
                let path = folder.join(&found.relative);
                let mode = found.mode();
                Task { is_always_made: false, ..maker.file_task(index, vec![found], path, mode) }
            }));
        }
    };
    Box::new(std::iter::once(only))
}

#[derive(Clone, Copy)]
struct TaskMaker<'a> {
    format: Format,
    job: &'a Job,
    rejects: Option<&'a RejectsFile>,
}

impl<'a> TaskMaker<'a> {
    fn task(self, index: usize, found: Vec<Found>, sink: Box<dyn Sink + 'a>) -> Task<'a> {
        Task {
            inputs: Box::new(found.into_iter().map(move |found| found.into_input(self.format, &self.job.control))),
            sink,
            rejects: self.rejects.map(|file| Box::new(file.spool(index)) as Box<dyn Rejects>),
            compression: None,
            is_always_made: true,
        }
    }

    fn file_task(self, index: usize, mut found: Vec<Found>, path: PathBuf, mode: u32) -> Task<'a> {
        let is_done = self.job.skip_existing && path.is_file();
        if is_done {
            for found in &mut found {
                found.skip(OUTPUT_EXISTS, &self.job.control);
            }
        }
        let compression = Compression::of_name(&path);
        let sink = Box::new(FileSink { path, mode, file: None });
        Task { compression, is_always_made: !is_done, ..self.task(index, found, sink) }
    }
}
