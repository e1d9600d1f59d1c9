//! Windows, where a new file takes its ACL from its folder, and names are Unicode already.

use std::borrow::Cow;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, IsTerminal, Read, Write};
use std::os::windows::fs::{FileTypeExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::os::windows::io::AsHandle;
use std::path::{Component, Path, PathBuf, Prefix};

const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
/// Without it, a folder cannot be opened.
const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;

/// Equal for two names of one file.
pub type Identity = (u64, u64);

pub fn identity(path: &Path, _: &Metadata) -> Option<Identity> {
    stream_identity(&OpenOptions::new().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?)
}

/// That of a standard stream, if it is a file.
pub fn stream_identity(stream: &File) -> Option<Identity> {
    if !is_on_disk(stream) {
        return None;
    }
    let information = winapi_util::file::information(stream).ok()?;
    Some((information.volume_serial_number(), information.file_index()))
}

/// The size of a standard stream, if it is a file.
pub fn stream_size(stream: &File) -> Option<u64> {
    if is_on_disk(stream) { Some(stream.metadata().ok()?.len()) } else { None }
}

/// The metadata of a pipe says that it is a file.
fn is_on_disk(stream: &File) -> bool {
    winapi_util::file::typ(stream).is_ok_and(|kind| kind.is_disk())
}

/// Whether something that is no regular file has this name. A device, such as `NUL`, has no metadata to tell by.
pub fn is_special(path: &Path) -> bool {
    let is_device =
        |part: Component| matches!(part, Component::Prefix(prefix) if matches!(prefix.kind(), Prefix::DeviceNS(_)));
    std::path::absolute(path).is_ok_and(|path| path.components().any(is_device)) || path.is_dir()
}

/// Who may read a file is up to its folder.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Readers {
    #[default]
    All,
    Nobody,
}

impl Readers {
    pub fn of(_: &Path, _: &Metadata) -> Self {
        Self::All
    }

    pub fn and(self, _: Self) -> Self {
        self
    }

    pub fn creating(self, options: &mut OpenOptions) -> &mut OpenOptions {
        options
    }

    pub fn admit_to(self, _: &File) -> io::Result<()> {
        Ok(())
    }
}

/// Makes `file` read-only if the `original` is. On a folder that attribute means something else.
pub fn copy_access(_: &Path, original: &Metadata, file: &File) -> io::Result<()> {
    if original.is_dir() || !original.permissions().readonly() {
        return Ok(());
    }
    let mut permissions = file.metadata()?.permissions();
    permissions.set_readonly(true);
    file.set_permissions(permissions)
}

pub fn copy_access_to_fill(_: &Path, _: &Metadata, _: &File) -> io::Result<()> {
    Ok(())
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

/// Opens a folder, to set its times.
pub fn open_folder(path: &Path) -> io::Result<File> {
    OpenOptions::new().access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// NTFS journals names by itself.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Makes a symbolic link to `target`, of the kind of the `original` link.
pub fn create_link(target: &Path, path: &Path, original: &Metadata) -> io::Result<()> {
    if original.file_type().is_symlink_dir() { symlink_dir(target, path) } else { symlink_file(target, path) }
}

pub fn is_read_only(_: &Path, metadata: &Metadata) -> bool {
    metadata.permissions().readonly()
}

pub fn respell(path: &Path, _: impl Fn(&[u8]) -> Cow<[u8]>) -> PathBuf {
    path.into()
}

pub fn open_file_limit() -> Option<usize> {
    None
}

pub fn address_space_limit() -> Option<usize> {
    None
}

/// A standard stream as a file, without the standard library's buffer.
pub fn unbuffered(stream: impl AsHandle) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}

/// A console would take bytes to be in its code page, so the standard library writes UTF-16 to it.
pub fn standard_output() -> io::Result<Box<dyn Write + Send>> {
    Ok(if io::stdout().is_terminal() { Box::new(io::stdout()) } else { Box::new(unbuffered(io::stdout())?) })
}

#[cfg(feature = "cli")]
pub fn standard_error() -> io::Result<impl Write> {
    Ok(io::stderr())
}

/// A pipe or a device, to read.
pub fn waiting(file: File) -> impl Read {
    file
}

pub fn write_waiting(mut file: &File, bytes: &[u8]) -> io::Result<usize> {
    file.write(bytes)
}
