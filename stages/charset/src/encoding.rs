//! Encodings and their labels.

use crate::catalog::{CATALOG, Entry, Family};
use std::{fmt, str::FromStr};

/// A character encoding. Parse one from a label, in the spelling of the web, iconv, Python or Java.
///
/// ```
/// use hanpipe_charset::Encoding;
/// assert_eq!("CP936".parse(), Ok(Encoding::GBK));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Encoding(u8);

macro_rules! named_encodings {
    ($($constant:ident = $name:literal,)*) => {
        $(#[doc = concat!("`", $name, "`")] pub const $constant: Self = Self::named($name);)*
    };
}

/// Labels that encoding_rs lacks or gives another meaning, in lower case and without punctuation.
const ALIASES: [(Encoding, &str); 16] = [
    (Encoding::UTF_8, "utf8mb4 utf8mb3 cp65001 u8 cesu8"),
    (Encoding::GBK, "cp936 ms936 windows936 936 xmswin936"),
    (Encoding::GB2312, "euccn gb231280 csgb2312 chinese"),
    (Encoding::GB18030, "gb180302000 gb180302005 gb180302022 cp54936"),
    (Encoding::BIG5, "cp950 ms950 windows950 xwindows950 950 big5hkscs hkscs big5tw ms950hkscs"),
    (Encoding::SHIFT_JIS, "cp932 windows932 932 sjis sjiswin mskanji windows31j"),
    (Encoding::EUC_JP, "ujis"),
    (Encoding::EUC_KR, "cp949 ms949 windows949 xwindows949 949 uhc ksc5601"),
    (Encoding::ASCII, "usascii ansix341968 646 iso646us"),
    (Encoding::LATIN_1, "iso88591 iso885911987 88591 l1 latin cp819 ibm819 isoir100 csisolatin1"),
    (Encoding::CP437, "ibm437 437"),
    (Encoding::MACINTOSH, "macroman xmacroman"),
    (Encoding::named("x-mac-cyrillic"), "maccyrillic"),
    (Encoding::named("iso-8859-15"), "latin9"),
    (Encoding::named("windows-874"), "cp874 ms874 xwindows874 tis620 iso885911"),
    (Encoding::UTF_16, "ucs2 unicode"),
];

impl Encoding {
    named_encodings! {
        UTF_8 = "utf-8", UTF_8_SIG = "utf-8-sig", GB18030 = "gb18030", GBK = "gbk", GB2312 = "gb2312", BIG5 = "big5",
        SHIFT_JIS = "shift_jis", EUC_JP = "euc-jp", EUC_KR = "euc-kr", ISO_2022_JP = "iso-2022-jp",
        WINDOWS_1250 = "windows-1250", WINDOWS_1251 = "windows-1251", WINDOWS_1252 = "windows-1252",
        WINDOWS_1257 = "windows-1257", ISO_8859_2 = "iso-8859-2", MACINTOSH = "macintosh", CP437 = "cp437",
        ASCII = "ascii", LATIN_1 = "latin1", UTF_16 = "utf-16", UTF_16LE = "utf-16le", UTF_16BE = "utf-16be",
        UTF_32 = "utf-32", UTF_32LE = "utf-32le", UTF_32BE = "utf-32be",
    }

    /// How many encodings there are.
    pub const COUNT: usize = CATALOG.len();

    const fn named(name: &str) -> Self {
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
            Self::GBK | Self::GB2312 => Self::GB18030,
            Self::LATIN_1 => Self::WINDOWS_1252,
            Self::UTF_8_SIG => Self::UTF_8,
            exact => exact,
        }
    }
}

fn bare(label: &str) -> String {
    label.chars().filter(|ch| !"-_.: ".contains(*ch)).map(|ch| ch.to_ascii_lowercase()).collect()
}

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(label: &str) -> Result<Self, UnknownEncoding> {
        let wanted = bare(label);
        let by_name = || Self::all().find(|known| bare(known.name()) == wanted);
        let by_alias = || ALIASES.iter().find(|(_, names)| names.split(' ').any(|name| name == wanted));
        let by_web_label = || {
            let spellings =
                [label, &wanted].map(|spelling| encoding_rs::Encoding::for_label_no_replacement(spelling.as_bytes()));
            Self::all().find(|known| spellings.contains(&Some(known.entry().codec)))
        };
        by_name().or_else(|| Some(by_alias()?.0)).or_else(by_web_label).ok_or_else(|| UnknownEncoding(label.into()))
    }
}

impl TryFrom<String> for Encoding {
    type Error = UnknownEncoding;

    fn try_from(label: String) -> Result<Self, UnknownEncoding> {
        label.parse()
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

/// A label that names no supported encoding. The message suggests the nearest one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownEncoding(String);

impl fmt::Display for UnknownEncoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let distance = |known: &Encoding| strsim::damerau_levenshtein(&bare(known.name()), &bare(&self.0));
        write!(f, "unknown encoding {:?}; ", self.0)?;
        match Encoding::all().min_by_key(distance).filter(|nearest| distance(nearest) <= 2) {
            Some(nearest) => write!(f, "did you mean \"{nearest}\"?"),
            None => {
                write!(f, "the encodings are {}", Encoding::all().map(Encoding::name).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

impl std::error::Error for UnknownEncoding {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_take_other_tools_spellings() {
        for (label, name) in [
            ("CP936", "gbk"),
            ("GB2312", "gb2312"),
            ("euc-cn", "gb2312"),
            ("utf_8", "utf-8"),
            ("Big5-HKSCS", "big5"),
            ("x-windows-950", "big5"),
            ("ms932", "shift_jis"),
            ("euc_jp", "euc-jp"),
            ("UHC", "euc-kr"),
            ("ISO-8859-1", "latin1"),
            ("latin_1", "latin1"),
            ("cp1251", "windows-1251"),
            ("ISO8859_2", "iso-8859-2"),
            ("koi8_r", "koi8-r"),
            ("cp866", "ibm866"),
            ("utf_16_le", "utf-16le"),
            ("US-ASCII", "ascii"),
        ] {
            assert_eq!(label.parse().map(Encoding::name), Ok(name), "{label}");
        }
    }

    #[test]
    fn labels_that_would_destroy_the_input_are_refused() {
        for label in ["hz-gb-2312", "iso-2022-kr", "replacement", "x-user-defined", ""] {
            assert!(label.parse::<Encoding>().is_err(), "{label}");
        }
    }

    #[test]
    fn a_misspelt_label_gets_a_suggestion() {
        assert!("gkb".parse::<Encoding>().unwrap_err().to_string().ends_with("did you mean \"gbk\"?"));
    }
}
