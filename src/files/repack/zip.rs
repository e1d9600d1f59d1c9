//! Writing a zip archive.

use super::{Contents, Repacker};
use crate::engine::archive::{Member, zip as reading};
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use zip::read::ZipFile;
use zip::write::FullFileOptions;
use zip::{CompressionMethod, ExtraField, ZIP64_BYTES_THR, ZipWriter};

/// No path is longer.
const MAX_LINK_TARGET: u64 = 64 << 10;

pub fn repack(repacker: &mut Repacker, original: File, output: &File) -> io::Result<()> {
    let mut archive = reading::open(Box::new(original))?;
    let paths: Vec<Vec<u8>> = archive.file_names_raw().map(Vec::from).collect();
    let names = repacker.names(&paths)?;
    let mut failure = None;
    let mut writer = ZipWriter::new(Hushed { file: BufWriter::new(output), position: 0, failure: &mut failure });
    writer.set_raw_comment(archive.comment().into())?;
    for (index, path) in paths.into_iter().enumerate() {
        let name = names.decode(&path).into_owned();
        let entry = archive.by_index_raw(index)?;
        let member = Member { index, path, kind: reading::kind_of(&entry.entry()) };
        match repacker.contents(&member, &name)? {
            Contents::LeftOut => {}
            Contents::Converted(mut text) => {
                // Deflate can make a member a little longer.
                let is_large = text.limit() >= ZIP64_BYTES_THR / 2;
                writer.start_file_with_options(options_like(&entry)?.large_file(is_large).name(&name))?;
                io::copy(&mut text, &mut writer)?;
            }
            Contents::Original if entry.is_symlink() && !entry.encrypted() => {
                let options = options_like(&entry)?;
                drop(entry);
                let mut target = Vec::new();
                archive.by_index(index)?.take(MAX_LINK_TARGET).read_to_end(&mut target)?;
                writer.start_file_with_options(options.name(&name))?;
                writer.write_all(&names.decode_target(&target))?;
            }
            Contents::Original => match String::from_utf8(name) {
                Ok(name) if name.as_bytes() != member.path => writer.raw_copy_file_rename(entry, name)?,
                _ => writer.raw_copy_file(entry)?,
            },
        }
    }
    writer.finish()?.flush()?;
    failure.map_or(Ok(()), Err)
}

/// The times, permissions and comment of `entry`, with a method that every program reads.
fn options_like<R: Read>(entry: &ZipFile<R>) -> io::Result<FullFileOptions<'static, 'static>> {
    let is_stored = entry.compression() == CompressionMethod::Stored;
    let method = if is_stored { CompressionMethod::Stored } else { CompressionMethod::Deflated };
    let mut options = entry.options().compression_method(method).into_full_options();
    if !entry.comment().is_empty() {
        options = options.with_file_comment(entry.comment());
    }
    for field in entry.extra_data_fields() {
        options = match field {
            ExtraField::ExtendedTimestamp(times) => options.with_extended_timestamp(times.mod_time(), None, None)?,
            ExtraField::Ntfs(times) => options.with_ntfs_times(times.mtime(), times.atime(), times.ctime())?,
            _ => options,
        };
    }
    Ok(options)
}

/// Fails only once. A `ZipWriter` that is dropped after an error tries to finish, and prints to standard error if it cannot.
struct Hushed<'a, W> {
    file: W,
    position: u64,
    failure: &'a mut Option<io::Error>,
}

impl<W> Hushed<'_, W> {
    /// After a failure, each call is said to have given `pretended`.
    fn call<T>(&mut self, pretended: T, call: impl FnOnce(&mut W) -> io::Result<T>) -> io::Result<T> {
        if self.failure.is_some() {
            return Ok(pretended);
        }
        call(&mut self.file).inspect_err(|error| *self.failure = Some(error.kind().into()))
    }
}

impl<W: Write> Write for Hushed<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.position += bytes.len() as u64;
        self.call((), |file| file.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.call((), Write::flush)
    }
}

impl<W: Seek> Seek for Hushed<'_, W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let pretended = if let SeekFrom::Start(position) = to { position } else { self.position };
        self.position = self.call(pretended, |file| file.seek(to))?;
        Ok(self.position)
    }
}
