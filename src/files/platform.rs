//! What differs between Unix and other systems.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::path::Path;

/// The permissions of a file that anyone may read and write, before the umask.
pub const OPEN_MODE: u32 = 0o666;

#[cfg(unix)]
mod unix {
    use super::*;
    use std::os::fd::AsFd;
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

    /// Equal for two names of one file.
    pub type Identity = (u64, u64);

    pub fn identity(_: &Path, metadata: &Metadata) -> Option<Identity> {
        Some((metadata.dev(), metadata.ino()))
    }

    /// The most that a file made from this one may allow, so that a private log has no public copy.
    pub fn derived_mode(metadata: &Metadata) -> u32 {
        let readers = metadata.mode() & 0o044;
        0o600 | readers | readers >> 1
    }

    pub fn with_mode(options: &mut OpenOptions, mode: u32) -> &mut OpenOptions {
        options.mode(mode)
    }

    /// How many files the process may have open.
    pub fn open_file_limit() -> Option<usize> {
        rustix::process::getrlimit(rustix::process::Resource::Nofile).current?.try_into().ok()
    }

    /// How many bytes of address space the process may have.
    pub fn address_space_limit() -> Option<usize> {
        rustix::process::getrlimit(rustix::process::Resource::As).current?.try_into().ok()
    }

    /// A standard stream as a file, without the standard library's buffer.
    pub fn unbuffered(stream: impl AsFd) -> io::Result<File> {
        Ok(stream.as_fd().try_clone_to_owned()?.into())
    }
}
#[cfg(unix)]
pub use unix::*;

#[cfg(windows)]
mod windows {
    use super::*;

    pub type Identity = std::path::PathBuf;

    pub fn identity(path: &Path, _: &Metadata) -> Option<Identity> {
        path.canonicalize().ok()
    }

    pub fn derived_mode(_: &Metadata) -> u32 {
        OPEN_MODE
    }

    pub fn with_mode(options: &mut OpenOptions, _: u32) -> &mut OpenOptions {
        options
    }

    pub fn open_file_limit() -> Option<usize> {
        None
    }

    pub fn address_space_limit() -> Option<usize> {
        None
    }

    pub fn unbuffered(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
        Ok(stream.as_handle().try_clone_to_owned()?.into())
    }
}
#[cfg(windows)]
pub use windows::*;
