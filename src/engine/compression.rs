//! gzip, zstd, bzip2, xz and lz4: telling them apart, and writing them.

use liblzma::stream as xz;
use std::io::{self, Write};
use std::path::Path;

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
