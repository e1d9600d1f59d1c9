//! An output file that is whole or absent.

use super::platform::{self, Readers, identity, stream_identity, unbuffered};
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

enum Kind {
    /// A device, a FIFO or a standard stream, which is written in place.
    Direct,
    /// A file with no name yet, so that even a killed process leaves nothing behind.
    #[cfg(target_os = "linux")]
    Unnamed,
    Named(TempPath),
}

pub struct AtomicFile {
    file: File,
    path: PathBuf,
    kind: Kind,
}

/// The standard stream that `path` is another name of, as `/dev/stdout` is. Replacing it would lose what `>>` keeps.
fn standard_stream(path: &Path) -> Option<File> {
    let wanted = identity(path, &path.metadata().ok()?)?;
    let is_same = |stream: &File| {
        stream_identity(stream).or_else(|| identity(Path::new(""), &stream.metadata().ok()?)) == Some(wanted)
    };
    [unbuffered(io::stdout()), unbuffered(io::stderr())].into_iter().flatten().find(is_same)
}

/// Opens `path` if it is something to write in place, rather than a file to replace.
pub fn open_direct(path: &Path) -> io::Result<Option<File>> {
    match standard_stream(path) {
        None if platform::is_special(path) => OpenOptions::new().write(true).open(path).map(Some),
        stream => Ok(stream),
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn temporary_name() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".hanpipe-").suffix(".tmp");
    builder
}

/// `TempPath::persist` would clear the read-only attribute on Windows.
pub fn rename(mut temporary: TempPath, path: &Path) -> io::Result<()> {
    fs::rename(&temporary, path)?;
    temporary.disable_cleanup(true);
    Ok(())
}

/// A rename needs no leave to write the file that it replaces, so that is asked here.
pub fn check_is_replaceable(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(earlier) if earlier.is_file() && platform::is_read_only(path, &earlier) => {
            Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only; remove it, or write somewhere else"))
        }
        _ => Ok(()),
    }
}

impl AtomicFile {
    /// Makes any missing folders. A new file is for `readers`; one that is replaced keeps its owner and permissions.
    pub fn create(path: &Path, readers: Readers) -> io::Result<Self> {
        if let Some(file) = open_direct(path)? {
            return Ok(Self { file, path: path.into(), kind: Kind::Direct });
        }
        // A symbolic link stays one: the file behind it is replaced.
        match fs::symlink_metadata(path) {
            Ok(link) if link.is_symlink() => match path.metadata() {
                // Such as a loop of links.
                Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
                _ => Self::create(&folder_of(path).join(fs::read_link(path)?), readers),
            },
            Ok(earlier) => {
                let new = Self::replacing(path, Readers::Nobody)?;
                platform::copy_access(path, &earlier, &new.file)?;
                Ok(new)
            }
            Err(_) => {
                fs::create_dir_all(folder_of(path))?;
                let new = Self::replacing(path, readers)?;
                readers.admit_to(&new.file)?;
                Ok(new)
            }
        }
    }

    /// A file to take the place of whatever has the name `path`, even a symbolic link.
    pub fn replacing(path: &Path, readers: Readers) -> io::Result<Self> {
        check_is_replaceable(path)?;
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{Mode, OFlags};
            let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
            if let Ok(file) = rustix::fs::open(folder_of(path), flags, Mode::from_raw_mode(readers.mode())) {
                return Ok(Self { file: file.into(), path: path.into(), kind: Kind::Unnamed });
            }
        }
        Self::named(path, readers)
    }

    fn named(path: &Path, readers: Readers) -> io::Result<Self> {
        let create = |path: &Path| readers.creating(OpenOptions::new().write(true).create_new(true)).open(path);
        let (file, name) = temporary_name().make_in(folder_of(path), create)?.into_parts();
        Ok(Self { file, path: path.into(), kind: Kind::Named(name) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn is_direct(&self) -> bool {
        matches!(self.kind, Kind::Direct)
    }

    /// Gives the file its name, in one step that lasts through a power cut.
    pub fn commit(self) -> io::Result<()> {
        if self.is_direct() {
            return Ok(());
        }
        let folder = folder_of(&self.path).to_owned();
        self.file.sync_all()?;
        self.give_name()?;
        platform::sync_folder(&folder)
    }

    /// The file must be synced first, or a power cut could leave the name on an empty file.
    pub fn give_name(self) -> io::Result<()> {
        match self.kind {
            Kind::Direct => Ok(()),
            Kind::Named(name) => rename(name, &self.path),
            #[cfg(target_os = "linux")]
            Kind::Unnamed => self.link().or_else(|_| self.copy_to_name()),
        }
    }

    #[cfg(target_os = "linux")]
    fn link(&self) -> io::Result<()> {
        use rustix::fs::{AtFlags, CWD};
        let open_file = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.file));
        let link = |path: &Path| {
            rustix::fs::linkat(CWD, &open_file, CWD, path, AtFlags::SYMLINK_FOLLOW).map_err(io::Error::from)
        };
        match link(&self.path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                rename(temporary_name().make_in(folder_of(&self.path), link)?.into_temp_path(), &self.path)
            }
            linked => linked,
        }
    }

    /// For where there is no /proc, or the file system cannot link.
    #[cfg(target_os = "linux")]
    fn copy_to_name(&self) -> io::Result<()> {
        let copy = Self::named(&self.path, Readers::Nobody)?;
        let metadata = self.file.metadata()?;
        io::Seek::rewind(&mut &self.file)?;
        io::copy(&mut &self.file, &mut &copy.file)?;
        copy_metadata(Path::new(""), &metadata, &copy.file)?;
        copy.file.sync_all()?;
        copy.give_name()
    }
}

/// Gives `file` the times, owner and permissions of the `original` at `path`.
pub fn copy_metadata(path: &Path, original: &fs::Metadata, file: &File) -> io::Result<()> {
    match file.set_times(fs::FileTimes::new().set_accessed(original.accessed()?).set_modified(original.modified()?)) {
        // Only an owner may, and some file systems give every file to one user.
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported) => {}
        result => result?,
    }
    platform::copy_access(path, original, file)
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        platform::write_waiting(&self.file, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
