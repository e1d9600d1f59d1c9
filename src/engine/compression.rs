//! gzip, zstd, bzip2, xz and lz4.

use super::pipe::Blocking;
use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::GzDecoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream as xz;
use std::io::{self, BufRead, BufReader, Chain, Cursor, ErrorKind, Read, Write};
use std::path::Path;

/// The most that the xz decoder may take. It fits a dictionary of 128 MiB, which is zstd's limit too.
const XZ_MEMORY: u64 = 130 << 20;
/// Each block is a stream of its own, so a larger dictionary would only take memory.
const XZ_DICTIONARY: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
    Lz4,
}

impl Compression {
    pub fn of_content(start: &[u8]) -> Option<Self> {
        match start {
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            // pzstd starts with a skippable frame.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            // Text can start with "BZh9" too. What follows here is the mark of a block, or of the end.
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
                if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE") =>
            {
                Some(Self::Bzip2)
            }
            [0xFD, b'7', b'z', b'X', b'Z', ..] => Some(Self::Xz),
            [0x04, 0x22, 0x4D, 0x18, ..] | [0x02, 0x21, 0x4C, 0x18, ..] => Some(Self::Lz4),
            _ => None,
        }
    }

    pub fn of_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "gz" | "tgz" => Some(Self::Gzip),
            "zst" | "tzst" => Some(Self::Zstd),
            "bz2" | "tbz" | "tbz2" => Some(Self::Bzip2),
            "xz" | "txz" => Some(Self::Xz),
            "lz4" => Some(Self::Lz4),
            _ => None,
        }
    }

    /// The name of what a file of this name holds: `a.csv` for `a.csv.gz`.
    pub fn inner_name(path: &Path) -> &Path {
        match (Self::of_name(path), path.file_stem()) {
            (Some(_), Some(stem)) => stem.as_ref(),
            _ => path,
        }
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
            Self::Bzip2 => {
                let mut encoder = bzip2::write::BzEncoder::new(out, bzip2::Compression::best());
                encoder.write_all(bytes).and_then(|()| encoder.try_finish())
            }
            Self::Xz => {
                let mut options = xz::LzmaOptions::new_preset(liblzma::stream::PRESET_DEFAULT)?;
                let mut filters = xz::Filters::new();
                filters.lzma2(options.dict_size(XZ_DICTIONARY));
                let stream = xz::Stream::new_stream_encoder(&filters, xz::Check::Crc64)?;
                let mut encoder = liblzma::write::XzEncoder::new_stream(out, stream);
                encoder.write_all(bytes).and_then(|()| encoder.try_finish())
            }
            Self::Lz4 => {
                let frame = lz4_flex::frame::FrameInfo::new().content_checksum(true);
                let mut encoder = lz4_flex::frame::FrameEncoder::with_frame_info(frame, out);
                encoder.write_all(bytes)?;
                Ok(encoder.try_finish()?)
            }
        }
    }
}

/// A reader, after those of its bytes that have been looked at already.
pub type Rewound<R> = Chain<Cursor<Vec<u8>>, R>;
type Compressed<R> = BufReader<Rewound<R>>;

/// A reader that can turn into a decompressor once its first bytes have been seen.
pub enum Stream<R: Read> {
    Plain(R),
    /// `None` only between two members.
    Gzip(Option<Box<GzDecoder<Compressed<R>>>>),
    Zstd(zstd::Decoder<'static, Compressed<R>>),
    Bzip2(Box<MultiBzDecoder<Compressed<R>>>),
    Xz(Box<XzDecoder<Compressed<R>>>),
    /// This decoder cannot go on from the middle of a block.
    Lz4(Box<lz4_flex::frame::FrameDecoder<BufReader<Blocking<Rewound<R>>>>>),
    Closed,
}

impl<R: Read> Stream<R> {
    /// `start` is what has been read so far.
    pub fn decompress(&mut self, compression: Compression, start: Vec<u8>) -> io::Result<()> {
        fn buffered<R: Read>(reader: R) -> BufReader<R> {
            BufReader::with_capacity(64 << 10, reader)
        }
        let Self::Plain(rest) = std::mem::replace(self, Self::Closed) else { return Ok(()) };
        let all = Cursor::new(start).chain(rest);
        *self = match compression {
            Compression::Gzip => Self::Gzip(Some(GzDecoder::new(buffered(all)).into())),
            Compression::Zstd => Self::Zstd(zstd::Decoder::with_buffer(buffered(all))?),
            Compression::Bzip2 => Self::Bzip2(MultiBzDecoder::new(buffered(all)).into()),
            Compression::Xz => {
                let stream = xz::Stream::new_stream_decoder(XZ_MEMORY, xz::CONCATENATED)?;
                Self::Xz(XzDecoder::new_stream(buffered(all), stream).into())
            }
            Compression::Lz4 => Self::Lz4(lz4_flex::frame::FrameDecoder::new(buffered(Blocking(all))).into()),
        };
        Ok(())
    }

    /// The reader that it was made of, wherever that has got to.
    pub fn into_inner(self) -> Option<R> {
        let rewound = match self {
            Self::Plain(reader) => return Some(reader),
            Self::Gzip(decoder) => decoder?.into_inner().into_inner(),
            Self::Zstd(decoder) => decoder.finish().into_inner(),
            Self::Bzip2(decoder) => decoder.into_inner().into_inner(),
            Self::Xz(decoder) => decoder.into_inner().into_inner(),
            Self::Lz4(decoder) => decoder.into_inner().into_inner().0,
            Self::Closed => return None,
        };
        Some(rewound.into_inner().1)
    }
}

impl<R: Read> Read for Stream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (name, result) = match self {
            Self::Plain(reader) => return reader.read(buffer),
            Self::Gzip(member) => ("gzip", read_gzip(member, buffer)),
            Self::Zstd(reader) => ("zstd", reader.read(buffer)),
            Self::Bzip2(reader) => ("bzip2", reader.read(buffer)),
            Self::Xz(reader) => ("xz", reader.read(buffer)),
            Self::Lz4(reader) => ("lz4", read_lz4(reader, buffer)),
            Self::Closed => return Ok(0),
        };
        result.map_err(|error| explained(name, error))
    }
}

/// Reads member after member, and passes over the zeros that tapes and `tar -z` pad them with.
fn read_gzip<R: BufRead>(slot: &mut Option<Box<GzDecoder<R>>>, buffer: &mut [u8]) -> io::Result<usize> {
    while let Some(member) = slot {
        let len = member.read(buffer)?;
        if len > 0 || buffer.is_empty() {
            return Ok(len);
        }
        let rest = member.get_mut().fill_buf()?;
        match rest.iter().take_while(|&&byte| byte == 0).count() {
            _ if rest.is_empty() => break,
            0 => *slot = slot.take().map(|member| GzDecoder::new(member.into_inner()).into()),
            zeros => member.get_mut().consume(zeros),
        }
    }
    Ok(0)
}

/// The decoder gives nothing at the end of each frame, and not only of the last.
fn read_lz4<R: BufRead>(decoder: &mut lz4_flex::frame::FrameDecoder<R>, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        let len = decoder.read(buffer)?;
        if len > 0 || buffer.is_empty() || decoder.get_mut().fill_buf()?.is_empty() {
            return Ok(len);
        }
    }
}

/// Says what is wrong with data in the format `name`, and what to do. Errors from below the decoder stay as they are.
pub fn explained(name: &str, error: io::Error) -> io::Error {
    #[derive(Debug, thiserror::Error)]
    #[error("{0}")]
    struct BadData(String);

    let cause = error.get_ref();
    let message = match error.kind() {
        _ if error.raw_os_error().is_some() || cause.is_some_and(|cause| cause.is::<BadData>()) => return error,
        ErrorKind::WouldBlock | ErrorKind::Interrupted => return error,
        ErrorKind::UnexpectedEof => format!("the {name} data is truncated; get a whole copy"),
        _ if error.to_string().contains("too much memory") => {
            "the zstd data needs a window over 128 MiB; pipe it in from `zstd -dc --long=31`".into()
        }
        _ if cause.and_then(|cause| cause.downcast_ref()) == Some(&xz::Error::MemLimit) => {
            "the xz data needs a dictionary over 128 MiB; pipe it in from `xz -dc`".into()
        }
        _ => format!("the {name} data is corrupt ({error}); get a good copy"),
    };
    io::Error::new(error.kind(), BadData(message))
}
