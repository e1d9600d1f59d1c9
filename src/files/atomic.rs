//! An output file that is whole or absent.

use super::platform::{identity, unbuffered, with_mode};
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

enum Kind {
    /// A device, a FIFO or a standard stream, which is written in place.
    Direct,
    /// A file with no name yet, so that even a killed process leaves nothing behind.
    #[cfg(target_os = "linux")]
    Unnamed,
    Named(tempfile::TempPath),
}

pub struct AtomicFile {
    file: File,
    path: PathBuf,
    kind: Kind,
}

/// The standard stream that `path` is another name of, as `/dev/stdout` is. Replacing it would lose what `>>` keeps.
fn standard_stream(path: &Path, metadata: &fs::Metadata) -> Option<File> {
    let is_same =
        |stream: &File| stream.metadata().is_ok_and(|own| identity(Path::new(""), &own) == identity(path, metadata));
    [unbuffered(io::stdout()), unbuffered(io::stderr())].into_iter().flatten().find(is_same)
}

/// Opens `path` if it is something to write in place, rather than a file to replace.
pub fn open_direct(path: &Path) -> io::Result<Option<File>> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => Ok(standard_stream(path, &metadata)),
        Ok(metadata) => {
            standard_stream(path, &metadata).map_or_else(|| OpenOptions::new().write(true).open(path), Ok).map(Some)
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn temporary_name() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".hanpipe-").suffix(".tmp");
    builder
}

impl AtomicFile {
    /// Makes any missing folders. A new file gets `mode` less the umask; one that is replaced keeps its permissions.
    pub fn create(path: &Path, mode: u32) -> io::Result<Self> {
        if let Some(file) = open_direct(path)? {
            return Ok(Self { file, path: path.into(), kind: Kind::Direct });
        }
        // A symbolic link stays one: the file behind it is replaced.
        let (path, earlier) = match fs::symlink_metadata(path) {
            Ok(link) if !path.exists() && link.is_symlink() => {
                return Self::create(&folder_of(path).join(fs::read_link(path)?), mode);
            }
            Ok(_) => (path.canonicalize()?, Some(fs::metadata(path)?.permissions())),
            Err(_) => (path.into(), None),
        };
        let (file, kind) = Self::temporary(folder_of(&path), mode).or_else(|_| {
            fs::create_dir_all(folder_of(&path))?;
            Self::temporary(folder_of(&path), mode)
        })?;
        earlier.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok(Self { file, path, kind })
    }

    fn temporary(folder: &Path, mode: u32) -> io::Result<(File, Kind)> {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{Mode, OFlags};
            static CAN_LINK: std::sync::LazyLock<bool> =
                std::sync::LazyLock::new(|| Path::new("/proc/self/fd").is_dir());
            let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
            if *CAN_LINK && let Ok(file) = rustix::fs::open(folder, flags, Mode::from_raw_mode(mode)) {
                return Ok((file.into(), Kind::Unnamed));
            }
        }
        let create = |path: &Path| with_mode(OpenOptions::new().write(true).create_new(true), mode).open(path);
        let (file, name) = temporary_name().make_in(folder, create)?.into_parts();
        Ok((file, Kind::Named(name)))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_direct(&self) -> bool {
        matches!(self.kind, Kind::Direct)
    }

    /// Gives the file its name, in one step.
    pub fn commit(self) -> io::Result<()> {
        let name = match self.kind {
            Kind::Direct => return Ok(()),
            Kind::Named(name) => name,
            #[cfg(target_os = "linux")]
            Kind::Unnamed => {
                use rustix::fs::{AtFlags, CWD};
                let open_file = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.file));
                let link = |path: &Path| {
                    rustix::fs::linkat(CWD, &open_file, CWD, path, AtFlags::SYMLINK_FOLLOW).map_err(io::Error::from)
                };
                match link(&self.path) {
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                        temporary_name().make_in(folder_of(&self.path), link)?.into_temp_path()
                    }
                    linked => return linked,
                }
            }
        };
        Ok(name.persist(&self.path)?)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
