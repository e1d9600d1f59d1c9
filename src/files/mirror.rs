//! An output folder that has all that the inputs have: files, links and folders, with their times and permissions.

use super::atomic::{check_is_replaceable, copy_metadata, folder_of, rename, temporary_name};
use super::batch::Batch;
use super::finder::{Entry, Tree};
use super::guard::{Claimant, Guard};
use super::inputs::Found;
use super::mirror_sinks::{ArchiveSink, FileSink, Output};
use super::platform;
use super::repack::Repacker;
use crate::engine::archive::Archive;
use crate::engine::{Control, Filter, Names, Sink};
use crate::message::name_of;
use crate::plan::Plan;
use crate::report::Error;
use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub struct Mirror<'a> {
    plan: &'a Plan,
    root: &'a Path,
    names: Names,
    /// The original of each, by its path here. Where inputs share one, the first.
    folders: BTreeMap<PathBuf, (PathBuf, Option<Metadata>)>,
    links: Vec<Entry>,
    batch: Batch,
    /// Archives are written side by side, so they share the job's threads.
    threads_per_archive: usize,
    control: &'a Control,
}

impl<'a> Mirror<'a> {
    /// Takes the folders and links out of `tree`. Up to `max_waiting` finished files may be open at once.
    pub fn new(
        plan: &'a Plan,
        root: &'a Path,
        tree: &mut Tree,
        threads: usize,
        max_waiting: usize,
        control: &'a Control,
    ) -> Self {
        let others = tree.folders.iter().chain(&tree.links).map(|entry| &entry.relative);
        let paths = tree.files.iter().map(|found| &found.relative).chain(others);
        let names = Names::of_output(plan, paths.map(|path| path.as_os_str().as_encoded_bytes()));
        let links = std::mem::take(&mut tree.links);
        let archives = tree.files.iter().filter(|found| Archive::of_name(&found.relative).is_some()).count();
        let threads_per_archive = threads.div_ceil(archives.max(1));
        let batch = Batch::new(max_waiting);
        Self { plan, root, names, folders: BTreeMap::new(), links, batch, threads_per_archive, control }
    }

    pub fn path_of(&self, relative: &Path) -> PathBuf {
        self.root.join(platform::respell(relative, |bytes| self.names.decode(bytes)))
    }

    /// Checks that all of `tree` has a place of its own here.
    pub fn check<'t>(&'t self, tree: &'t Tree, mut guard: Guard<'t>) -> Result<(), Error> {
        for folder in tree.folders.iter().filter(|folder| !folder.relative.as_os_str().is_empty()) {
            guard.claim_folder(&self.path_of(&folder.relative), folder)?;
        }
        for found in tree.files.iter().filter(|found| found.is_readable()) {
            let Some(path) = &found.path else {
                let message = "standard input has no name to take in an output folder; write to a file";
                return Err(Error::Usage(message.into()));
            };
            guard.claim(&self.path_of(&found.relative), Claimant::OutputOf(path))?;
        }
        self.links.iter().try_for_each(|link| guard.claim_link(&self.path_of(&link.relative), &link.path))
    }

    /// They are private until [`finish`](Self::finish) gives them their own permissions.
    pub fn create_folders(&mut self, folders: Vec<Entry>) -> Result<(), Error> {
        let is_root = |folder: &&Entry| folder.relative.as_os_str().is_empty();
        // A folder that the user has made, or that joins several, is not the copy of any.
        let is_root_a_copy = !self.root.exists() && folders.iter().filter(is_root).count() == 1;
        fs::create_dir_all(self.root).map_err(|error| Error::io("write", name_of(self.root), error))?;
        for folder in folders.iter().filter(|folder| is_root_a_copy || !is_root(folder)) {
            let path = self.path_of(&folder.relative);
            let original = fs::metadata(&folder.path).ok();
            let created = match platform::create_private_folder(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
                created => created,
            };
            created.map_err(|error| Error::io("write", name_of(&path), error))?;
            self.folders.entry(path).or_insert((folder.path.clone(), original));
        }
        if is_root_a_copy && let Some((path, Some(original))) = self.folders.get(self.root) {
            // A resumed run would leave it as it is, so this cannot wait for the end.
            let copied =
                platform::open_folder(self.root).and_then(|root| platform::copy_access_to_fill(path, original, &root));
            copied.map_err(|error| Error::io("write", name_of(self.root), error))?;
        }
        Ok(())
    }

    /// Where the output of `found` goes. `filter` is that of the job.
    pub fn sink<'m>(&'m self, found: &Found, filter: &Filter) -> Box<dyn Sink + 'm> {
        let input = found.path.clone().unwrap_or_default();
        let output = Output { input, path: self.path_of(&found.relative), batch: &self.batch, control: self.control };
        match Archive::of_name(&output.input) {
            Some(archive) => {
                let folder = folder_of(&output.path).into();
                let filter = filter.inside(&found.relative);
                let repacker =
                    Repacker::new(self.plan, archive, filter, folder, self.threads_per_archive, self.control);
                Box::new(ArchiveSink { output, repacker })
            }
            None => Box::new(FileSink::new(output)),
        }
    }

    /// Names the last files, makes the links, and closes the folders. Returns what has failed, with its input's name.
    pub fn finish(&self, keeps_existing: bool) -> Vec<(String, Error)> {
        let mut failures = self.batch.finish();
        let mut note = |input: &Path, output: &Path, result: io::Result<()>| {
            failures.extend(result.err().map(|error| (name_of(input), Error::io("write", name_of(output), error))));
        };
        // These come last, so that no file is ever written through one.
        for link in &self.links {
            let path = self.path_of(&link.relative);
            if !(keeps_existing && path.symlink_metadata().is_ok()) {
                note(&link.path, &path, self.copy_link(&link.path, &path));
            }
        }
        // An interrupted run leaves the folders open to the one that resumes it.
        if !self.control.is_cancelled() {
            for (path, (input, original)) in self.folders.iter().rev() {
                let copy = |original| copy_metadata(input, original, &platform::open_folder(path)?);
                note(input, path, original.as_ref().map_or(Ok(()), copy));
            }
        }
        for path in self.folders.keys().map(PathBuf::as_path).chain([self.root, folder_of(self.root)]) {
            note(path, path, platform::sync_folder(path));
        }
        failures
    }

    fn copy_link(&self, link: &Path, path: &Path) -> io::Result<()> {
        let target = platform::respell(&fs::read_link(link)?, |bytes| self.names.decode_target(bytes));
        let original = link.symlink_metadata()?;
        check_is_replaceable(path)?;
        let made = temporary_name().make_in(folder_of(path), |name| platform::create_link(&target, name, &original))?;
        rename(made.into_temp_path(), path)
    }
}
