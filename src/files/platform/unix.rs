//! Unix.

use rustix::event::{PollFd, PollFlags};
use rustix::process::{Resource, getrlimit};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

/// Equal for two names of one file.
pub type Identity = (u64, u64);

pub fn identity(_: &Path, metadata: &Metadata) -> Option<Identity> {
    Some((metadata.dev(), metadata.ino()))
}

/// That of a standard stream, if it is a file.
pub fn stream_identity(stream: &File) -> Option<Identity> {
    identity(Path::new(""), &stream.metadata().ok().filter(Metadata::is_file)?)
}

/// The size of a standard stream, if it is a file.
pub fn stream_size(stream: &File) -> Option<u64> {
    stream.metadata().ok().filter(Metadata::is_file).map(|metadata| metadata.len())
}

/// Whether something that is no regular file has this name.
pub fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// Who besides its owner may read a file, so that a private log has no public copy.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Readers {
    #[default]
    All,
    Group(u32),
    Nobody,
}

impl Readers {
    pub fn of(path: &Path, metadata: &Metadata) -> Self {
        match metadata.mode() & 0o044 {
            0o044 => Self::All,
            0o040 if !has_acl(path) => Self::Group(metadata.gid()),
            _ => Self::Nobody,
        }
    }

    /// Those who may read both.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::All, readers) | (readers, Self::All) => readers,
            _ if self == other => self,
            _ => Self::Nobody,
        }
    }

    /// What to create a file with, before the umask.
    pub fn mode(self) -> u32 {
        if self == Self::All { 0o666 } else { 0o600 }
    }

    pub fn creating(self, options: &mut OpenOptions) -> &mut OpenOptions {
        options.mode(self.mode())
    }

    /// Lets the group in to a new file, if the file can be given to it.
    pub fn admit_to(self, file: &File) -> io::Result<()> {
        match self {
            Self::Group(group) if fchown(file, None, Some(group)).is_ok() => set_mode(file, 0o640),
            _ => Ok(()),
        }
    }
}

/// With an ACL, the group's bits are the most that any named user has, and not what the group has.
#[cfg(target_os = "linux")]
fn has_acl(path: &Path) -> bool {
    rustix::fs::getxattr(path, "system.posix_acl_access", &mut [0_u8; 0]).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn has_acl(_: &Path) -> bool {
    false
}

fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    match file.set_permissions(Permissions::from_mode(mode)) {
        // FAT and some network file systems have no modes to set, and a folder may be someone else's.
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

/// Gives `file` the owner, group and mode of the `original` at `path`. Where it may not, nobody gains access.
pub fn copy_access(path: &Path, original: &Metadata, file: &File) -> io::Result<()> {
    let has_both = fchown(file, Some(original.uid()), Some(original.gid())).is_ok();
    let has_group = has_both || fchown(file, None, Some(original.gid())).is_ok();
    let mut mode = original.mode() & 0o7777;
    if !has_both {
        // A program must not come to run as someone else.
        mode &= if has_group && original.is_dir() { !0o4000 } else { !0o6000 };
    }
    if !has_group || has_acl(path) {
        let of_everyone = mode & mode >> 3 & 0o7;
        mode = mode & !0o77 | of_everyone << 3 | of_everyone;
    }
    set_mode(file, mode)
}

/// [`copy_access`] for a folder that is yet to be filled, which its owner must be able to do.
pub fn copy_access_to_fill(path: &Path, original: &Metadata, folder: &File) -> io::Result<()> {
    copy_access(path, original, folder)?;
    set_mode(folder, folder.metadata()?.mode() & 0o7777 | 0o700)
}

/// Makes a folder that only its owner may enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().mode(0o700).create(path)
}

/// Opens a folder, to set its times and permissions.
pub fn open_folder(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Makes the names in a folder durable.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    match File::open(path).and_then(|folder| folder.sync_all()) {
        // A folder may be for writing only, and some file systems sync only files.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::PermissionDenied | ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        result => result,
    }
}

/// Makes a symbolic link to `target`, with the owner and times of the `original` link.
pub fn create_link(target: &Path, path: &Path, original: &Metadata) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};
    std::os::unix::fs::symlink(target, path)?;
    let _ = std::os::unix::fs::lchown(path, Some(original.uid()), Some(original.gid()));
    let times = Timestamps {
        last_access: Timespec { tv_sec: original.atime(), tv_nsec: original.atime_nsec() as _ },
        last_modification: Timespec { tv_sec: original.mtime(), tv_nsec: original.mtime_nsec() as _ },
    };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

/// Whether the file is not for us to write. Even root heeds a mode that lets nobody write.
pub fn is_read_only(path: &Path, metadata: &Metadata) -> bool {
    metadata.permissions().readonly() || rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err()
}

/// `path` with its bytes changed by `change`.
pub fn respell(path: &Path, change: impl Fn(&[u8]) -> Cow<[u8]>) -> PathBuf {
    OsStr::from_bytes(&change(path.as_os_str().as_bytes())).into()
}

/// How many files the process may have open.
pub fn open_file_limit() -> Option<usize> {
    getrlimit(Resource::Nofile).current?.try_into().ok()
}

/// How many bytes of address space the process may have.
pub fn address_space_limit() -> Option<usize> {
    getrlimit(Resource::As).current?.try_into().ok()
}

/// A standard stream as a file, without the standard library's buffer.
pub fn unbuffered(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

/// Waits for a stream even if another process that shares it, such as Node.js or ssh, has made it non-blocking.
fn when_ready(file: &File, ready: PollFlags, mut call: impl FnMut(&File) -> io::Result<usize>) -> io::Result<usize> {
    loop {
        match call(file) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                rustix::event::poll(&mut [PollFd::new(file, ready)], None)?;
            }
            result => return result,
        }
    }
}

pub fn write_waiting(file: &File, bytes: &[u8]) -> io::Result<usize> {
    when_ready(file, PollFlags::OUT, |mut file| file.write(bytes))
}

struct Waiting(File);

impl Read for Waiting {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        when_ready(&self.0, PollFlags::IN, |mut file| file.read(buffer))
    }
}

impl Write for Waiting {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        write_waiting(&self.0, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn standard_output() -> io::Result<impl Write + Send> {
    unbuffered(io::stdout()).map(Waiting)
}

#[cfg(feature = "cli")]
pub fn standard_error() -> io::Result<impl Write> {
    unbuffered(io::stderr()).map(Waiting)
}

/// A pipe or a device, to read.
pub fn waiting(file: File) -> impl Read {
    Waiting(file)
}
