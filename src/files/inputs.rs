//! From files, folders and globs to a list of inputs.

use super::platform::{self, Identity};
use crate::engine::{Control, End, IfBinary, Input, Pipe, Reader};
use crate::message::name_of;
use crate::plan::Format;
use crate::report::Error;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use walkdir::WalkDir;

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
    /// Whether it was asked for by name, rather than met in a folder.
    is_named: bool,
    facts: Result<Facts, Box<End>>,
}

struct Facts {
    identity: Option<Identity>,
    /// `None` for a pipe or a device.
    size: Option<u64>,
    mode: u32,
}

impl Found {
    fn new(path: Option<&Path>, relative: &Path, is_named: bool, metadata: io::Result<Metadata>) -> Self {
        let facts = match metadata {
            Ok(metadata) if metadata.is_file() => Ok(Facts {
                identity: platform::identity(path.unwrap_or(Path::new("")), &metadata),
                size: Some(metadata.len()),
                mode: platform::derived_mode(&metadata),
            }),
            Ok(_) if is_named => Ok(Facts { identity: None, size: None, mode: platform::OPEN_MODE }),
            Ok(_) => Err(End::Skipped("not a regular file".into()).into()),
            Err(error) => Err(End::Failed(Error::io("read", input_name(path), error)).into()),
        };
        Self { path: path.map(Path::to_owned), relative: relative.into(), is_named, facts }
    }

    fn failed(path: &Path, error: io::Error) -> Self {
        Self::new(Some(path), Path::new(""), true, Err(error))
    }

    pub fn name(&self) -> String {
        input_name(self.path.as_deref())
    }

    pub fn is_readable(&self) -> bool {
        self.facts.is_ok()
    }

    pub fn identity(&self) -> Option<&Identity> {
        self.facts.as_ref().ok()?.identity.as_ref()
    }

    pub fn size(&self) -> Option<u64> {
        self.facts.as_ref().map_or(Some(0), |facts| facts.size)
    }

    pub fn mode(&self) -> u32 {
        self.facts.as_ref().map_or(platform::OPEN_MODE, |facts| facts.mode)
    }

    pub fn skip(&mut self, reason: &str, control: &Control) {
        if self.is_readable() {
            control.bytes_read.fetch_add(self.size().unwrap_or(0), Relaxed);
            self.facts = Err(End::Skipped(reason.into()).into());
        }
    }

    pub fn into_input(self, format: Format, control: &Control) -> Input<'_> {
        let name = self.name();
        let format = self.path.as_deref().map_or(format, |path| format.for_path(path));
        let if_binary = match (&self.path, self.is_named) {
            (None, _) => IfBinary::Process,
            (_, true) => IfBinary::Fail,
            (_, false) => IfBinary::Skip,
        };
        let for_errors = name.clone();
        let open = move || {
            let is_file = self.facts.map_err(|end| *end)?.size.is_some();
            let open = move || self.path.map_or_else(|| platform::unbuffered(io::stdin()), File::open);
            let reader = if is_file {
                open().map(|file| Counted::boxed(file, control))
            } else {
                Pipe::new(open).map(|pipe| Counted::boxed(pipe, control))
            };
            reader.map_err(|error| End::Failed(Error::io("read", for_errors, error)))
        };
        Input { name, format, if_binary, open: Box::new(open) }
    }
}

struct Counted<'a, R>(R, &'a Control);

impl<'a, R: Read + Send + 'a> Counted<'a, R> {
    fn boxed(reader: R, control: &'a Control) -> Reader<'a> {
        Box::new(Self(reader, control))
    }
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&len| _ = self.1.bytes_read.fetch_add(len as u64, Relaxed))
    }
}

/// Expands `paths`, which start from `base`. Folders are walked in name order, and never into `output_folder`.
pub fn find(base: &Path, paths: &[PathBuf], output_folder: Option<&Path>) -> Vec<Found> {
    let output_folder = output_folder.and_then(|folder| platform::identity(folder, &fs::metadata(folder).ok()?));
    let mut finder = Finder { output_folder, found: Vec::new() };
    for given in paths {
        let path = base.join(given);
        match fs::metadata(&path) {
            _ if given == Path::new("-") => {
                let metadata = platform::unbuffered(io::stdin()).and_then(|stdin| stdin.metadata());
                finder.found.push(Found::new(None, Path::new(""), true, metadata));
            }
            Ok(metadata) if metadata.is_dir() => finder.walk(&path, &path, None),
            Err(_) if is_glob(given.as_os_str()) => finder.glob(base, given),
            metadata => finder.found.push(Found::new(
                Some(&path),
                path.file_name().unwrap_or_default().as_ref(),
                true,
                metadata,
            )),
        }
    }
    finder.found
}

fn is_glob(text: &std::ffi::OsStr) -> bool {
    text.as_encoded_bytes().iter().any(|byte| b"*?[{".contains(byte))
}

struct Finder {
    output_folder: Option<Identity>,
    found: Vec<Found>,
}

impl Finder {
    /// The part of `pattern` before its first wildcard is the root that an output folder mirrors.
    fn glob(&mut self, base: &Path, pattern: &Path) {
        let root: PathBuf = base.iter().chain(pattern.iter().take_while(|part| !is_glob(part))).collect();
        let rest: Vec<_> =
            pattern.iter().skip_while(|part| !is_glob(part)).map(|part| part.to_string_lossy()).collect();
        let depth = if rest.iter().any(|part| part.contains("**")) { usize::MAX } else { rest.len() };
        let before = self.found.len();
        match globset::GlobBuilder::new(&rest.join("/")).literal_separator(true).build() {
            Ok(glob) => {
                let root = if root.as_os_str().is_empty() { Path::new(".") } else { &root };
                self.walk(root, root, Some((&glob.compile_matcher(), depth)));
            }
            Err(error) => self.found.push(Found::failed(&base.join(pattern), io::Error::other(error))),
        }
        if self.found.len() == before {
            self.found
                .push(Found::failed(&base.join(pattern), io::Error::new(io::ErrorKind::NotFound, "no file matches")));
        }
    }

    /// Adds the files under `folder`; with a `glob` and its depth, those that match it or are in a folder that does.
    fn walk(&mut self, root: &Path, folder: &Path, glob: Option<(&globset::GlobMatcher, usize)>) {
        let depth = glob.map_or(usize::MAX, |glob| glob.1);
        let mut entries =
            WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let path =
                entry.as_ref().map_or_else(|error| error.path().unwrap_or(folder), |entry| entry.path()).to_owned();
            let relative = path.strip_prefix(root).unwrap_or(&path);
            let is_match = glob.is_none_or(|glob| glob.0.is_match(relative));
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    let is_output = self.is_output_folder(&path);
                    if is_output || (is_match && glob.is_some()) {
                        entries.skip_current_dir();
                    }
                    if !is_output && is_match && glob.is_some() {
                        self.walk(root, &path, None);
                    }
                }
                Ok(_) if is_match => self.found.push(Found::new(Some(&path), relative, false, fs::metadata(&path))),
                // A link back to a folder above holds nothing new.
                Err(error) if error.loop_ancestor().is_none() && (is_match || path.is_dir()) => {
                    self.found.push(Found::failed(
                        &path,
                        error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into()),
                    ));
                }
                _ => {}
            }
        }
    }

    fn is_output_folder(&self, path: &Path) -> bool {
        self.output_folder.is_some()
            && fs::metadata(path).is_ok_and(|metadata| platform::identity(path, &metadata) == self.output_folder)
    }
}
