//! The type that names an encoding.

use crate::catalog::{CATALOG, Entry, Family};
use std::fmt;

/// A character encoding. Parse one from a label, in the spelling of the web, iconv, Python, Java or a database.
///
/// ```
/// use hanpipe_charset::Encoding;
/// assert_eq!("ZHS16GBK".parse(), Ok(Encoding::GBK));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Encoding(u8);

macro_rules! named_encodings {
    ($($constant:ident = $name:literal,)*) => {
        $(#[doc = concat!("`", $name, "`")] pub const $constant: Self = Self::named($name);)*
    };
}

impl Encoding {
    named_encodings! {
        UTF_8 = "utf-8", UTF_8_SIG = "utf-8-sig", GB18030 = "gb18030", GBK = "gbk", GB2312 = "gb2312", BIG5 = "big5",
        SHIFT_JIS = "shift_jis", EUC_JP = "euc-jp", EUC_KR = "euc-kr", ISO_2022_JP = "iso-2022-jp",
        WINDOWS_1250 = "windows-1250", WINDOWS_1251 = "windows-1251", WINDOWS_1252 = "windows-1252",
        WINDOWS_1257 = "windows-1257", ISO_8859_2 = "iso-8859-2", MACINTOSH = "macintosh", CP437 = "cp437",
        ASCII = "ascii", LATIN_1 = "latin1", UTF_16 = "utf-16", UTF_16LE = "utf-16le", UTF_16BE = "utf-16be",
        UTF_32 = "utf-32", UTF_32LE = "utf-32le", UTF_32BE = "utf-32be",
        CP850 = "cp850", CP936 = "cp936", CP949 = "cp949", CP950 = "cp950", BIG5_HKSCS = "big5-hkscs",
        ISO_8859_9 = "iso-8859-9", ISO_8859_11 = "iso-8859-11", TIS_620 = "tis-620", WINDOWS_874 = "windows-874",
        WINDOWS_1254 = "windows-1254",
    }

    /// How many encodings there are.
    pub const COUNT: usize = CATALOG.len();

    pub(crate) const fn named(name: &str) -> Self {
        let mut index = 0;
        while !CATALOG[index].name.as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
            index += 1;
        }
        Self(index as u8)
    }

    /// Every encoding, in the order of [`index`](Self::index).
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT).map(Self::from_index)
    }

    /// A number below [`COUNT`](Self::COUNT), for tables. It may change between versions.
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    pub(crate) fn from_index(index: usize) -> Self {
        Self(index as u8)
    }

    #[inline]
    pub(crate) fn entry(self) -> &'static Entry {
        static ENTRIES: [Entry; Encoding::COUNT] = CATALOG;
        &ENTRIES[self.index()]
    }

    /// The usual label, in lower case.
    pub fn name(self) -> &'static str {
        self.entry().name
    }

    /// How characters are laid out in bytes.
    #[inline]
    pub fn family(self) -> Family {
        self.entry().family
    }

    /// Whether every character can be written.
    #[inline]
    pub fn is_unicode(self) -> bool {
        matches!(self.family(), Family::Utf8 | Family::Wide)
    }

    /// Whether this is Shift_JIS, EUC-JP or ISO-2022-JP.
    #[inline]
    pub fn is_japanese(self) -> bool {
        matches!(self.family(), Family::ShiftJis | Family::EucJp | Family::Iso2022Jp)
    }

    /// Whether the label itself asks for a byte order mark, as it does of iconv and Python.
    pub fn implies_bom(self) -> bool {
        matches!(self, Self::UTF_8_SIG | Self::UTF_16 | Self::UTF_32)
    }

    /// The encoding that input with this label is read in: files often hold more than their label says.
    pub fn superset(self) -> Self {
        match self {
            Self::GBK | Self::CP936 | Self::GB2312 => Self::GB18030,
            Self::BIG5_HKSCS => Self::BIG5,
            Self::ISO_8859_9 => Self::WINDOWS_1254,
            Self::ISO_8859_11 | Self::TIS_620 => Self::WINDOWS_874,
            Self::LATIN_1 => Self::WINDOWS_1252,
            Self::UTF_8_SIG => Self::UTF_8,
            exact => exact,
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
