//! The checks that nothing is overwritten by mistake.

use super::finder::Entry;
use super::inputs::{Found, input_name};
use super::platform::{self, Identity};
use crate::message::name_of;
use crate::report::Error;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// What is written to a path.
#[derive(Clone, Copy)]
pub enum Claimant<'a> {
    Named(&'static str),
    OutputOf(&'a Path),
    CopyOf(&'a Entry),
}

impl std::fmt::Display for Claimant<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::OutputOf(path) => f.write_str(&name_of(path)),
            Self::CopyOf(folder) => f.write_str(&name_of(&folder.path)),
        }
    }
}

/// Refuses an output that is an input under any name, or that another output has.
pub struct Guard<'a> {
    /// With its path, unless it is standard input.
    inputs: HashMap<Identity, Option<&'a Path>>,
    /// By real path.
    outputs: HashMap<PathBuf, Claimant<'a>>,
    real_folders: HashMap<PathBuf, PathBuf>,
}

impl<'a> Guard<'a> {
    pub fn new(found: &'a [Found], pipeline_files: &'a [PathBuf]) -> Self {
        let inputs = found.iter().filter_map(|found| Some((found.identity()?, found.path.as_deref())));
        let others = pipeline_files
            .iter()
            .filter_map(|path| Some((platform::identity(path, &fs::metadata(path).ok()?)?, Some(path.as_path()))));
        Self { inputs: inputs.chain(others).collect(), outputs: HashMap::new(), real_folders: HashMap::new() }
    }

    pub fn check_is_no_input(&self, output: Option<Identity>, name: &str) -> Result<(), Error> {
        let Some(input) = output.and_then(|identity| self.inputs.get(&identity)) else {
            return Ok(());
        };
        let input = input_name(*input);
        Err(Error::Usage(format!(
            "the output {name} is the input {input}, and an input is never written to; write somewhere else"
        )))
    }

    /// The path without links, `.` or `..`, as far as it exists.
    fn real(&mut self, path: &Path) -> PathBuf {
        let Some((folder, last)) = path.parent().zip(path.components().next_back()) else { return path.into() };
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

    fn real_output(&mut self, path: &Path) -> Result<PathBuf, Error> {
        let absolute = std::path::absolute(path);
        Ok(self.real(&absolute.map_err(|error| Error::Usage(format!("cannot write {:?}: {error}", name_of(path))))?))
    }

    /// Takes `path` for `what`.
    pub fn claim(&mut self, path: &Path, what: Claimant<'a>) -> Result<(), Error> {
        if matches!(what, Claimant::Named(_)) && platform::is_special(path) {
            return Ok(());
        }
        let mut real = self.real_output(path)?;
        // The second finds `new/../input.log`, which the first cannot see before `new` is made.
        if let Some(metadata) = fs::metadata(path).or_else(|_| fs::metadata(&real)).ok().filter(fs::Metadata::is_file) {
            self.check_is_no_input(platform::identity(&real, &metadata), &name_of(path))?;
            real = real.canonicalize().unwrap_or(real);
        }
        self.take(real, path, what)
    }

    /// Takes `path` for the copy of a symbolic link, which replaces what has that name, and not what that leads to.
    pub fn claim_link(&mut self, path: &Path, link: &'a Path) -> Result<(), Error> {
        let real = self.real_output(path)?;
        if let Some(metadata) = fs::symlink_metadata(&real).ok().filter(fs::Metadata::is_file) {
            self.check_is_no_input(platform::identity(&real, &metadata), &name_of(path))?;
        }
        self.take(real, path, Claimant::OutputOf(link))
    }

    /// Takes `path` for the copy of a folder. Folders of one name in several inputs may share it.
    pub fn claim_folder(&mut self, path: &Path, folder: &'a Entry) -> Result<(), Error> {
        // An earlier run may have copied it from an input, and it may lead anywhere.
        if path.is_symlink() {
            return Err(Error::Usage(format!(
                "{} is a link, and the folder {} is not written through it; remove it, or write somewhere else",
                name_of(path),
                name_of(&folder.path)
            )));
        }
        let real = self.real_output(path)?;
        match self.outputs.get(&spelling(real.clone())) {
            Some(Claimant::CopyOf(other)) if spelling(other.relative.clone()) == spelling(folder.relative.clone()) => {
                Ok(())
            }
            _ => self.take(real, path, Claimant::CopyOf(folder)),
        }
    }

    fn take(&mut self, real: PathBuf, path: &Path, what: Claimant<'a>) -> Result<(), Error> {
        let Some(other) = self.outputs.insert(spelling(real), what) else { return Ok(()) };
        Err(Error::Usage(format!(
            "{other} and {what} would both be written to {}; rename one, name a folder above both, or run them apart",
            name_of(path)
        )))
    }
}

/// The same for two paths that the system's usual file system takes for one.
fn spelling(path: PathBuf) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) { path.to_string_lossy().to_lowercase().into() } else { path }
}
