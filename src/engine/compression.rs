//! gzip and zstd.

use flate2::bufread::MultiGzDecoder;
use std::io::{self, BufReader, Chain, Cursor, Read, Write};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of_content(start: &[u8]) -> Option<Self> {
        match start {
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            // pzstd starts with a skippable frame.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn of_name(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [("gz", Self::Gzip), ("zst", Self::Zstd)]
            .into_iter()
            .find(|(known, _)| extension.eq_ignore_ascii_case(known))
            .map(|found| found.1)
    }

    /// Appends `bytes` as a member or frame of their own. Any number of these make a valid file, so workers can share the job.
    pub fn compress(self, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(out, flate2::Compression::new(4));
                encoder.write_all(bytes).and_then(|()| encoder.try_finish())
            }
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.set_pledged_src_size(Some(bytes.len() as u64))?;
                encoder.include_checksum(true)?;
                encoder.write_all(bytes).and_then(|()| encoder.do_finish())
            }
        }
    }
}

type Compressed<R> = BufReader<Chain<Cursor<Vec<u8>>, R>>;

/// A reader that can turn into a decompressor once its first bytes have been seen.
pub enum Stream<R> {
    Plain(R),
    Gzip(Box<MultiGzDecoder<Compressed<R>>>),
    Zstd(zstd::Decoder<'static, Compressed<R>>),
    Closed,
}

impl<R: Read> Stream<R> {
    /// `start` is what has been read so far.
    pub fn decompress(&mut self, compression: Compression, start: Vec<u8>) -> io::Result<()> {
        if let Self::Plain(rest) = std::mem::replace(self, Self::Closed) {
            let compressed = BufReader::with_capacity(64 << 10, Cursor::new(start).chain(rest));
            *self = match compression {
                Compression::Gzip => Self::Gzip(MultiGzDecoder::new(compressed).into()),
                Compression::Zstd => Self::Zstd(zstd::Decoder::with_buffer(compressed)?),
            };
        }
        Ok(())
    }
}

impl<R: Read> Read for Stream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (name, result) = match self {
            Self::Plain(reader) => return reader.read(buffer),
            Self::Gzip(reader) => ("gzip", reader.read(buffer)),
            Self::Zstd(reader) => ("zstd", reader.read(buffer)),
            Self::Closed => return Ok(0),
        };
        result.map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted => error,
            io::ErrorKind::UnexpectedEof => {
                io::Error::new(error.kind(), format!("the {name} data is truncated; get a whole copy"))
            }
            kind if error.to_string().contains("too much memory") => {
                io::Error::new(kind, "the zstd data needs a window over 128 MiB; pipe it in from `zstd -dc --long=31`")
            }
            kind => io::Error::new(kind, format!("the {name} data is corrupt ({error}); get a good copy")),
        })
    }
}
