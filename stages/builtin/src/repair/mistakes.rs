//! The ways in which text gets garbled.

use hanpipe_charset::{Encoding, Family};

/// Text in one encoding, read as another.
#[derive(Debug)]
pub struct Mistake {
    pub written: Encoding,
    pub read: Encoding,
    /// The bits by which the repaired text must be likelier. The rarer the mistake, and the more
    /// often good text looks like it, the more.
    pub margin: f32,
}

impl Mistake {
    pub fn reads_pairs(&self) -> bool {
        self.read.family() != Family::SingleByte
    }
}

const fn mistake(written: Encoding, read: Encoding, margin: f32) -> Mistake {
    Mistake { written, read, margin }
}

/// windows-1252 stands for Latin-1 too: a C1 control is taken for its own byte in every single-byte page.
pub static MISTAKES: [Mistake; 15] = [
    mistake(Encoding::UTF_8, Encoding::WINDOWS_1252, 5.0),
    mistake(Encoding::UTF_8, Encoding::WINDOWS_1250, 12.0),
    mistake(Encoding::UTF_8, Encoding::WINDOWS_1251, 16.0),
    mistake(Encoding::UTF_8, Encoding::WINDOWS_1257, 17.0),
    mistake(Encoding::UTF_8, Encoding::ISO_8859_2, 16.0),
    mistake(Encoding::UTF_8, Encoding::MACINTOSH, 14.0),
    mistake(Encoding::UTF_8, Encoding::CP437, 14.0),
    mistake(Encoding::UTF_8, Encoding::GBK, 14.0),
    mistake(Encoding::UTF_8, Encoding::BIG5, 20.0),
    mistake(Encoding::UTF_8, Encoding::SHIFT_JIS, 16.0),
    mistake(Encoding::GBK, Encoding::WINDOWS_1252, 18.0),
    mistake(Encoding::BIG5, Encoding::WINDOWS_1252, 18.5),
    mistake(Encoding::SHIFT_JIS, Encoding::WINDOWS_1252, 19.0),
    mistake(Encoding::EUC_KR, Encoding::WINDOWS_1252, 19.0),
    mistake(Encoding::BIG5, Encoding::GBK, 21.0),
];

/// Bits for the positions in [`MISTAKES`].
pub const UTF8_AS_PAIRS: u16 = 0b111 << 7;
pub const LEGACY_AS_WESTERN: u16 = 0b1111 << 10;
pub const BIG5_AS_GBK: u16 = 1 << 14;
