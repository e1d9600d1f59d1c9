//! Choosing among the files of a folder, and the members of an archive.

use super::archive::Archive;
use crate::report::Error;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use std::path::Path;

/// The default takes everything.
#[derive(Clone, Default)]
pub struct Filter {
    include: GlobSet,
    exclude: GlobSet,
}

impl Filter {
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, Error> {
        let compile = |patterns| glob_set(patterns).map_err(|error| Error::Usage(error.to_string()));
        Ok(Self { include: compile(include)?, exclude: compile(exclude)? })
    }

    /// Each path starts from the folder or archive that was asked for.
    pub fn excludes(&self, path: &Path) -> bool {
        matches(&self.exclude, path)
    }

    pub fn takes(&self, path: &Path) -> bool {
        (self.include.is_empty() || matches(&self.include, path)) && !self.excludes(path)
    }

    /// Whether a file is taken, or is an archive whose members may be.
    pub fn opens(&self, path: &Path) -> bool {
        self.takes(path) || (Archive::of_name(path).is_some() && !self.excludes(path))
    }

    /// The filter for the members of an archive. One that is included itself is included whole, as a folder is.
    pub fn inside(&self, archive: &Path) -> Self {
        if self.takes(archive) { Self { include: GlobSet::empty(), ..self.clone() } } else { self.clone() }
    }
}

/// What matches a folder matches all that is in it.
fn matches(set: &GlobSet, path: &Path) -> bool {
    // An archive may spell a folder as `./old/`.
    let path = path.strip_prefix(".").unwrap_or(path).components().as_path();
    !set.is_empty() && path.ancestors().any(|part| set.is_match(part))
}

/// As in .gitignore, a pattern without a slash matches at any depth.
fn glob_set(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.replace(std::path::MAIN_SEPARATOR, "/");
        let pattern = pattern.trim_end_matches('/');
        let anywhere = if pattern.contains('/') { "" } else { "**/" };
        let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
        set.add(GlobBuilder::new(&format!("{anywhere}{pattern}")).literal_separator(true).build()?);
    }
    set.build()
}
