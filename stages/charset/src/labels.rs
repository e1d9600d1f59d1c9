//! The labels by which other programs know each encoding.

use crate::Encoding;
use std::{fmt, str::FromStr};

/// The labels of iconv, Python, Java, MySQL, PostgreSQL and Oracle that encoding_rs lacks or gives another meaning,
/// in lower case and without punctuation.
const ALIASES: &[(&str, &str)] = &[
    ("utf-8", "utf8mb4 utf8mb3 cp65001 u8 cesu8 al32utf8 unicode11utf8 unicode20utf8 xunicode20utf8"),
    ("gb2312", "euccn cngb gb231280 csgb2312 chinese zhs16cgb231280"),
    ("gbk", "xgbk zhs16gbk"),
    ("cp936", "ms936 windows936 win936 936 xmswin936"),
    ("gb18030", "gb180302000 gb180302005 gb180302022 cp54936 zhs32gb18030"),
    ("big5", "big5tw bigfive cnbig5 xxbig5 zht16big5"),
    ("cp950", "ms950 windows950 xwindows950 win950 950 zht16mswin950"),
    ("big5-hkscs", "hkscs big5hk ms950hkscs xms950hkscs zht16hkscs zht16hkscs31"),
    ("shift_jis", "cp932 windows932 win932 932 sjiswin mskanji windows31j cswindows31j xsjis ja16sjis ja16sjistilde"),
    ("euc-jp", "ujis cp51932 eucjpms eucjpwin xeucjp ja16euc ja16euctilde"),
    ("iso-2022-jp", "cp50220 xwindows50220"),
    ("euc-kr", "ksc5601 ksc56011987 ksc56011989 ksx1001 cp51949 ko16ksc5601"),
    ("cp949", "ms949 mscp949 windows949 xwindows949 win949 949 uhc ko16mswin949"),
    ("ascii", "usascii cp367 ibm367 ansix341968 646 iso646us csascii us7ascii"),
    ("latin1", "iso88591 iso885911987 88591 l1 latin cp819 ibm819 isoir100 csisolatin1 we8iso8859p1"),
    ("iso-8859-2", "88592 ee8iso8859p2"),
    ("iso-8859-3", "88593 se8iso8859p3"),
    ("iso-8859-4", "88594 nee8iso8859p4"),
    ("iso-8859-5", "88595 cl8iso8859p5"),
    ("iso-8859-6", "88596 ar8iso8859p6"),
    ("iso-8859-7", "88597 el8iso8859p7"),
    ("iso-8859-8", "88598 iso88598i csiso88598i logical iw8iso8859p8"),
    ("iso-8859-9", "88599 iso885991989 latin5 l5 isoir148 csisolatin5 we8iso8859p9"),
    ("iso-8859-10", "ne8iso8859p10"),
    ("iso-8859-11", "xiso885911"),
    ("iso-8859-13", "885913 latin7 l7 blt8iso8859p13"),
    ("iso-8859-14", "latin8 l8 cel8iso8859p14"),
    ("iso-8859-15", "885915 latin9 we8iso8859p15"),
    ("iso-8859-16", "latin10 l10"),
    ("tis-620", "th8tisascii"),
    ("windows-874", "874 cp874 ms874 win874 xwindows874"),
    ("windows-1250", "win1250 ee8mswin1250"),
    ("windows-1251", "win1251 cl8mswin1251"),
    ("windows-1252", "win1252 we8mswin1252"),
    ("windows-1253", "win1253 el8mswin1253"),
    ("windows-1254", "win1254 tr8mswin1254"),
    ("windows-1255", "win1255 iw8mswin1255"),
    ("windows-1256", "win1256 ar8mswin1256"),
    ("windows-1257", "win1257 blt8mswin1257"),
    ("windows-1258", "win1258 vn8mswin1258"),
    ("koi8-r", "cl8koi8r"),
    ("koi8-u", "cl8koi8u"),
    ("cp437", "ibm437 437 cspc8codepage437 us8pc437"),
    ("cp850", "ibm850 850 cspc850multilingual we8pc850"),
    ("ibm866", "win866 ru8pc866"),
    ("macintosh", "macroman xmacroman we8macroman8"),
    ("x-mac-cyrillic", "maccyrillic cl8maccyrillic"),
    ("utf-16", "ucs2 unicode unicodelittle xutf16lebom"),
    ("utf-16le", "ucs2le unicodelittleunmarked al16utf16le"),
    ("utf-16be", "ucs2be unicodebigunmarked al16utf16"),
    ("utf-32le", "ucs4le"),
    ("utf-32be", "ucs4 ucs4be"),
];

/// In a shorter word, one other letter may name another encoding: `euc-kp`, `koi8-t`.
const MIN_WORD_WITH_TYPO: usize = 6;

fn bare(label: &str) -> String {
    label.chars().filter(|ch| !"-_.: ".contains(*ch)).map(|ch| ch.to_ascii_lowercase()).collect()
}

/// Each bare label of our own, with its encoding.
fn known_labels() -> impl Iterator<Item = (String, Encoding)> {
    let names = Encoding::all().map(|known| (bare(known.name()), known));
    let aliases = ALIASES
        .iter()
        .flat_map(|&(name, aliases)| aliases.split(' ').map(move |alias| (alias.to_owned(), Encoding::named(name))));
    names.chain(aliases)
}

fn by_web_label(label: &str) -> Option<Encoding> {
    let codec = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())?;
    Encoding::all().find(|known| known.entry().codec == codec)
}

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(label: &str) -> Result<Self, UnknownEncoding> {
        let wanted = bare(label);
        let ours = known_labels().find(|(known, _)| *known == wanted).map(|(_, encoding)| encoding);
        ours.or_else(|| by_web_label(label))
            .or_else(|| by_web_label(&wanted))
            .ok_or_else(|| UnknownEncoding(label.into()))
    }
}

impl TryFrom<String> for Encoding {
    type Error = UnknownEncoding;

    fn try_from(label: String) -> Result<Self, UnknownEncoding> {
        label.parse()
    }
}

/// Whether one bare label can only be a slip for the other. Numbers and short words tell encodings apart, so they
/// must agree, but for two letters that have changed places.
fn is_typo(typed: &str, known: &str) -> bool {
    fn split_word(label: &str) -> (&str, &str) {
        label.split_at(label.find(|ch: char| !ch.is_ascii_alphabetic()).unwrap_or(label.len()))
    }
    let (typed_word, typed_rest) = split_word(typed);
    let (known_word, known_rest) = split_word(known);
    if typed_rest != known_rest || strsim::damerau_levenshtein(typed_word, known_word) != 1 {
        return false;
    }
    let is_swap = strsim::levenshtein(typed_word, known_word) == 2;
    let is_in_long_word = known_word.len() >= MIN_WORD_WITH_TYPO;
    is_swap || is_in_long_word
}

/// A label that names no supported encoding. The message corrects a slip in spelling, and else lists the encodings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownEncoding(String);

impl fmt::Display for UnknownEncoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown encoding {:?}; ", self.0)?;
        let typed = bare(&self.0);
        match Encoding::all().find(|known| is_typo(&typed, &bare(known.name()))) {
            Some(meant) => write!(f, "did you mean \"{meant}\"?"),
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
            ("MS936", "cp936"),
            ("ZHS16GBK", "gbk"),
            ("GB2312", "gb2312"),
            ("euc-cn", "gb2312"),
            ("utf_8", "utf-8"),
            ("Big5-HKSCS", "big5-hkscs"),
            ("x-windows-950", "cp950"),
            ("ms932", "shift_jis"),
            ("euc_jp", "euc-jp"),
            ("cp51932", "euc-jp"),
            ("UHC", "cp949"),
            ("ks_c_5601-1987", "euc-kr"),
            ("ISO-8859-1", "latin1"),
            ("latin_1", "latin1"),
            ("latin5", "iso-8859-9"),
            ("latin7", "iso-8859-13"),
            ("iso-8859-8-i", "iso-8859-8"),
            ("cp1251", "windows-1251"),
            ("WIN1252", "windows-1252"),
            ("ISO8859_2", "iso-8859-2"),
            ("koi8_r", "koi8-r"),
            ("cp866", "ibm866"),
            ("IBM850", "cp850"),
            ("utf_16_le", "utf-16le"),
            ("UCS-2LE", "utf-16le"),
            ("AL16UTF16", "utf-16be"),
            ("US-ASCII", "ascii"),
        ] {
            assert_eq!(label.parse().map(Encoding::name), Ok(name), "{label}");
        }
    }

    #[test]
    fn no_label_has_two_meanings() {
        for (label, encoding) in known_labels() {
            assert_eq!(label.parse(), Ok(encoding), "{label}");
        }
    }

    #[test]
    fn labels_that_would_destroy_the_input_are_refused() {
        for label in ["hz-gb-2312", "iso-2022-kr", "replacement", ""] {
            assert!(label.parse::<Encoding>().is_err(), "{label}");
        }
    }

    fn message(label: &str) -> String {
        label.parse::<Encoding>().unwrap_err().to_string()
    }

    #[test]
    fn a_misspelt_label_gets_a_suggestion() {
        for (label, meant) in [("gkb", "gbk"), ("uft-8", "utf-8"), ("windos-1251", "windows-1251")] {
            assert!(message(label).ends_with(&format!("did you mean \"{meant}\"?")), "{label}");
        }
    }

    #[test]
    fn another_encoding_is_never_suggested() {
        for label in ["cp852", "euc-tw", "euc-kp", "koi8-t", "utf-7", "iso-2022-kr", "iso-8859-12", "latin11", "cp473"]
        {
            assert!(message(label).contains("the encodings are"), "{label}");
        }
    }
}
