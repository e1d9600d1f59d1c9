//! Reading compressed data, and saying what is wrong with it.

use super::compression::Compression;
use super::pipe::Blocking;
use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::GzDecoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream as xz;
use std::io::{self, BufRead, BufReader, Chain, Cursor, ErrorKind, Read};

/// The most that the xz decoder may take. It fits a dictionary of 128 MiB, which is zstd's limit too.
const XZ_MEMORY: u64 = 130 << 20;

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
