//! From files, folders and globs to a list of inputs.

use super::inputs::Found;
use super::platform::{self, Identity};
use crate::engine::Filter;
use globset::{GlobBuilder, GlobMatcher};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};
use walkdir::WalkDir;

/// What the paths of a job come to.
#[derive(Default)]
pub struct Tree {
    pub files: Vec<Found>,
    /// Only for a mirror. Each folder comes before what is in it.
    pub folders: Vec<Entry>,
    pub links: Vec<Entry>,
}

pub struct Entry {
    pub path: PathBuf,
    /// Its path in the mirror.
    pub relative: PathBuf,
}

/// Expands `paths`, which start from `base`. Folders are walked in name order, and links in them are followed unless
/// there is a `mirror` to keep them in. That folder itself is never entered.
pub fn find(base: &Path, paths: &[PathBuf], filter: &Filter, mirror: Option<&Path>) -> Tree {
    let output_folder = mirror.and_then(|folder| platform::identity(folder, &fs::metadata(folder).ok()?));
    let mut finder = Finder { filter, is_for_mirror: mirror.is_some(), output_folder, tree: Tree::default() };
    for given in paths {
        let path = base.join(given);
        match fs::metadata(&path) {
            _ if given == Path::new("-") => finder.tree.files.push(Found::standard_input()),
            Ok(metadata) if metadata.is_dir() => finder.walk(&path, None),
            Err(_) if is_glob(given.as_os_str()) => finder.glob(base, given),
            metadata => {
                let name = path.file_name().unwrap_or_default();
                finder.tree.files.push(Found::new(&path, name.as_ref(), true, metadata));
            }
        }
    }
    finder.tree
}

fn is_glob(text: &OsStr) -> bool {
    text.as_encoded_bytes().iter().any(|byte| b"*?[{".contains(byte))
}

/// Sorts numbers by value, so that `app.log.2` comes before `app.log.10`.
fn sort_key(name: &OsStr) -> (Vec<u8>, &OsStr) {
    let mut key = Vec::with_capacity(name.len() + 4);
    for run in name.as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            key.extend([b'0', digits.len() as u8]);
            key.extend(digits);
        } else {
            key.extend(run);
        }
    }
    (key, name)
}

struct Finder<'a> {
    filter: &'a Filter,
    is_for_mirror: bool,
    output_folder: Option<Identity>,
    tree: Tree,
}

/// The part of a pattern from its first wildcard on.
struct Glob {
    matcher: GlobMatcher,
    /// How deep a path can be that it matches.
    depth: usize,
}

impl Finder<'_> {
    /// The part of `pattern` before its first wildcard is the root that an output folder mirrors.
    fn glob(&mut self, base: &Path, pattern: &Path) {
        let root: PathBuf = base.iter().chain(pattern.iter().take_while(|part| !is_glob(part))).collect();
        let root = if root.as_os_str().is_empty() { Path::new(".") } else { &root };
        let rest: Vec<_> =
            pattern.iter().skip_while(|part| !is_glob(part)).map(|part| part.to_string_lossy()).collect();
        let depth = if rest.iter().any(|part| part.contains("**")) { usize::MAX } else { rest.len() };
        let before = self.tree.files.len() + self.tree.links.len();
        let error = match GlobBuilder::new(&rest.join("/")).literal_separator(true).build() {
            Ok(glob) => {
                self.walk(root, Some(&Glob { matcher: glob.compile_matcher(), depth }));
                io::Error::new(io::ErrorKind::NotFound, "no file matches")
            }
            Err(error) => io::Error::other(error),
        };
        if self.tree.files.len() + self.tree.links.len() == before {
            self.tree.files.push(Found::failed(&base.join(pattern), error));
        }
    }

    /// Adds what is under `root`; with a `glob`, what matches it or is in a folder that does.
    fn walk(&mut self, root: &Path, glob: Option<&Glob>) {
        let mut entries = WalkDir::new(root)
            .min_depth(1)
            .follow_links(!self.is_for_mirror)
            .sort_by(|a, b| sort_key(a.file_name()).cmp(&sort_key(b.file_name())))
            .into_iter();
        // The folders above the entry in hand that the mirror has no use for yet.
        let mut unused = vec![Entry { path: root.into(), relative: PathBuf::new() }];
        while let Some(entry) = entries.next() {
            let path =
                entry.as_ref().map_or_else(|error| error.path().unwrap_or(root), |entry| entry.path()).to_owned();
            let relative = path.strip_prefix(root).unwrap_or(&path).to_owned();
            let is_match = glob.is_none_or(|glob| {
                relative.ancestors().any(|part| !part.as_os_str().is_empty() && glob.matcher.is_match(part))
            });
            unused.retain(|folder| relative.starts_with(&folder.relative));
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    let is_too_deep = !is_match && glob.is_some_and(|glob| entry.depth() >= glob.depth);
                    if is_too_deep || self.filter.excludes(&relative) || self.is_output_folder(&path) {
                        entries.skip_current_dir();
                        continue;
                    }
                    let is_taken = is_match && self.filter.takes(&relative);
                    unused.push(Entry { path, relative });
                    if !is_taken {
                        continue;
                    }
                }
                Ok(_) if !is_match || !self.filter.opens(&relative) => continue,
                Ok(entry) if entry.file_type().is_symlink() => self.tree.links.push(Entry { path, relative }),
                Ok(_) => self.tree.files.push(Found::new(&path, &relative, false, fs::metadata(&path))),
                // A link back to a folder above holds nothing new.
                Err(error) if error.loop_ancestor().is_some() || self.filter.excludes(&relative) => continue,
                Err(error) if path.is_dir() || (is_match && self.filter.opens(&relative)) => {
                    let error = error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into());
                    self.tree.files.push(Found::failed(&path, error));
                }
                Err(_) => continue,
            }
            if self.is_for_mirror {
                self.tree.folders.append(&mut unused);
            }
        }
    }

    fn is_output_folder(&self, path: &Path) -> bool {
        self.output_folder.is_some()
            && fs::metadata(path).is_ok_and(|metadata| platform::identity(path, &metadata) == self.output_folder)
    }
}
