//! Where each input goes, and the checks that nothing is overwritten by mistake.

use super::atomic::AtomicFile;
use super::platform::{self, Identity};
use super::{Found, Job};
use crate::engine::compression::Compression;
use crate::engine::{Lane, Sink};
use crate::error::name_of;
use crate::{Error, Format};
use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Why `skip_existing` skips an input.
pub const OUTPUT_EXISTS: &str = "its output exists";

pub fn is_folder(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().last().is_some_and(|&last| std::path::is_separator(last.into()))
        || path.is_dir()
}

/// Refuses an output that is an input under any name, or that another output has.
pub struct Guard {
    inputs: HashMap<Identity, String>,
    /// By real path, with what goes there.
    outputs: HashMap<PathBuf, String>,
    real_folders: HashMap<PathBuf, PathBuf>,
}

impl Guard {
    pub fn new(found: &[Found], pipeline_files: impl Iterator<Item = PathBuf>) -> Self {
        let inputs = found.iter().filter_map(|found| Some((found.identity()?.to_owned(), found.name())));
        let others = pipeline_files
            .filter_map(|path| Some((platform::identity(&path, &fs::metadata(&path).ok()?)?, name_of(&path))));
        Self { inputs: inputs.chain(others).collect(), outputs: HashMap::new(), real_folders: HashMap::new() }
    }

    fn check_is_no_input(&self, path: &Path, metadata: &fs::Metadata, name: &str) -> Result<(), Error> {
        let Some(input) = platform::identity(path, metadata).and_then(|identity| self.inputs.get(&identity)) else {
            return Ok(());
        };
        Err(Error::Usage(format!(
            "the output {name} is the input {input}, and an input is never written to; write somewhere else"
        )))
    }

    /// The path without links, `.` or `..`, as far as it exists.
    fn real(&mut self, path: &Path) -> PathBuf {
        let (Some(folder), Some(last)) = (path.parent(), path.components().next_back()) else { return path.into() };
        if !self.real_folders.contains_key(folder) {
            let real = folder.canonicalize().unwrap_or_else(|_| self.real(folder));
            self.real_folders.insert(folder.into(), real);
        }
        let folder = &self.real_folders[folder];
        if last == std::path::Component::ParentDir {
            folder.parent().unwrap_or(folder).into()
        } else {
            folder.join(last)
        }
    }

    /// Takes `path` for the output of `what`.
    pub fn claim(&mut self, path: &Path, what: &str) -> Result<(), Error> {
        let mut real = self.real(
            &std::path::absolute(path)
                .map_err(|error| Error::Usage(format!("cannot write {:?}: {error}", name_of(path))))?,
        );
        // The second finds `new/../input.log`, which the first cannot see before `new` is made.
        match fs::metadata(path).or_else(|_| fs::metadata(&real)) {
            Ok(metadata) if !metadata.is_file() => return Ok(()),
            Ok(metadata) => {
                self.check_is_no_input(&real, &metadata, &name_of(path))?;
                real = real.canonicalize().unwrap_or(real);
            }
            Err(_) => {}
        }
        let Some(other) = self.outputs.insert(real, what.into()) else { return Ok(()) };
        Err(Error::Usage(format!(
            "{other} and {what} would both be written to {}; name a folder above both, or run them apart",
            name_of(path)
        )))
    }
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

/// Any writer, with its name for messages.
pub struct WriterSink<W>(pub W, pub &'static str);

impl<W: Write + Send> Sink for WriterSink<W> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.0.write_all(bytes).map_err(|error| Error::io("write to", self.1, error))
    }

    fn is_direct(&self) -> bool {
        true
    }

    fn commit(mut self: Box<Self>) -> Result<(), Error> {
        self.0.flush().map_err(|error| Error::io("write to", self.1, error))
    }
}

/// One lane for each input if `output` is a folder, and else one for all. `mode` is that of a joined file.
pub fn lanes<'a>(
    found: Vec<Found>,
    output: Option<&Path>,
    mode: u32,
    format: Format,
    job: &'a Job,
    guard: &mut Guard,
) -> Result<Vec<Lane<'a>>, Error> {
    let into_inputs =
        |found: Vec<Found>| found.into_iter().map(|found| found.into_input(format, &job.control)).collect();
    let to_file = |mut found: Vec<Found>, path: PathBuf, mode, is_joined: bool| {
        let is_done = job.skip_existing && path.is_file();
        found.iter_mut().filter(|_| is_done).for_each(|found| found.skip(OUTPUT_EXISTS, &job.control));
        let (compression, sink) = (Compression::of_name(&path), Box::new(FileSink { path, mode, file: None }));
        Lane { inputs: into_inputs(found), sink, compression, is_always_made: is_joined && !is_done }
    };
    if found.is_empty() {
        return Err(Error::Usage("there are no files in the input folder".into()));
    }
    let Some(output) = output else {
        if job.skip_existing {
            return Err(Error::Usage("--skip-existing needs an output file or folder; add -o".into()));
        }
        let stdout =
            platform::unbuffered(io::stdout()).map_err(|error| Error::io("write to", "standard output", error))?;
        stdout.metadata().map_or(Ok(()), |metadata| guard.check_is_no_input(Path::new(""), &metadata, "<stdout>"))?;
        let sink = Box::new(WriterSink(stdout, "standard output"));
        return Ok(vec![Lane { inputs: into_inputs(found), sink, compression: None, is_always_made: true }]);
    };
    if !is_folder(output) {
        guard.claim(output, "the output")?;
        return Ok(vec![to_file(found, output.into(), mode, true)]);
    }
    let mirror = |found: Found| {
        if found.path.is_none() {
            return Err(Error::Usage("standard input has no name to take in an output folder; give -o a file".into()));
        }
        let (path, mode) = (output.join(&found.relative), found.mode());
        if found.is_readable() {
            guard.claim(&path, &found.name())?;
        }
        Ok(to_file(vec![found], path, mode, false))
    };
    found.into_iter().map(mirror).collect()
}
