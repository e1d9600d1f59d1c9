//! The checks that nothing is overwritten by mistake.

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
    OutputOf(&'a Found),
}

impl std::fmt::Display for Claimant<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::OutputOf(found) => f.write_str(&found.name()),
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
        let inputs = found.iter().filter_map(|found| Some((found.identity()?.to_owned(), found.path.as_deref())));
        let others = pipeline_files
            .iter()
            .filter_map(|path| Some((platform::identity(path, &fs::metadata(path).ok()?)?, Some(path.as_path()))));
        Self { inputs: inputs.chain(others).collect(), outputs: HashMap::new(), real_folders: HashMap::new() }
    }

    pub fn check_is_no_input(&self, path: &Path, metadata: &fs::Metadata, name: &str) -> Result<(), Error> {
        let Some(input) = platform::identity(path, metadata).and_then(|identity| self.inputs.get(&identity)) else {
            return Ok(());
        };
        let input = input_name(*input);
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

    /// Takes `path` for `what`.
    pub fn claim(&mut self, path: &Path, what: Claimant<'a>) -> Result<(), Error> {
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
        let Some(other) = self.outputs.insert(real, what) else { return Ok(()) };
        Err(Error::Usage(format!(
            "{other} and {what} would both be written to {}; name a folder above both, or run them apart",
            name_of(path)
        )))
    }
}
