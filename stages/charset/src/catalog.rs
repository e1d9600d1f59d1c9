//! Every encoding, and what the detector expects of it. The build script reads this too.

use encoding_rs as rs;

/// How an encoding lays characters out in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// GB2312, GBK and GB18030: one, two or four bytes.
    Gb,
    /// Big5 with HKSCS: one or two bytes.
    Big5,
    /// Shift_JIS as Windows has it: one or two bytes.
    ShiftJis,
    /// EUC-JP: one to three bytes.
    EucJp,
    /// EUC-KR as Windows has it: one or two bytes.
    EucKr,
    /// UTF-8.
    Utf8,
    /// One byte for each character.
    SingleByte,
    /// ISO-2022-JP: seven bits, with escape sequences that switch sets.
    Iso2022Jp,
    /// UTF-16 and UTF-32, in which ASCII is not single bytes.
    Wide,
}

/// The families with two-byte codes, in the order of their tables and of their values.
pub const DOUBLE_BYTE: [&rs::Encoding; 5] = [rs::GB18030, rs::BIG5, rs::SHIFT_JIS, rs::EUC_JP, rs::EUC_KR];

/// Bits to add for text in Simplified Chinese, Traditional Chinese, Japanese and Korean.
pub type Languages = [f32; 4];

pub const ANY_LANGUAGE: Languages = [0.0; 4];
const NEVER: f32 = 1e6;

/// The readings that the quick first look scores at once.
pub const LANES: usize = 16;
/// Quarter bits that a pair costs in fluent text, at most.
pub const USUAL_PAIR_COST: u8 = 4 * 13;
/// GB18030 has three lanes, one for each of these.
pub const GB_LANES: [Languages; 3] =
    [[0.0, NEVER, NEVER, NEVER], [NEVER, 0.0, NEVER, NEVER], [NEVER, NEVER, 0.0, NEVER]];

/// Among the costs of byte pairs: a pair that is not a code, and one that may start a longer code.
pub const NO_CODE: u8 = 254;
pub const LONG_CODE: u8 = 255;

pub struct Entry {
    pub name: &'static str,
    pub family: Family,
    pub codec: &'static rs::Encoding,
    pub languages: Languages,
    /// For a default candidate: its lane, and how rare it is in bits.
    pub detected: Option<(usize, f32)>,
}

const fn entry(name: &'static str, family: Family, codec: &'static rs::Encoding) -> Entry {
    let languages = match family {
        Family::Gb => [0.0, 1.5, 7.0, 10.0],
        Family::Big5 => [7.0, 0.0, 9.0, 12.0],
        Family::ShiftJis | Family::EucJp => [12.0, 8.0, 0.0, 12.0],
        Family::EucKr => [12.0, 8.0, 9.0, 0.0],
        _ => ANY_LANGUAGE,
    };
    Entry { name, family, codec, languages, detected: None }
}

const fn page(name: &'static str, codec: &'static rs::Encoding) -> Entry {
    entry(name, Family::SingleByte, codec)
}

impl Entry {
    const fn detected(mut self, lane: usize, rarity: f32) -> Self {
        self.detected = Some((lane, rarity));
        self
    }
}

/// The codec of an entry that encoding_rs does not have.
const OURS: &rs::Encoding = rs::REPLACEMENT;

pub const CATALOG: [Entry; 55] = [
    entry("utf-8", Family::Utf8, rs::UTF_8),
    entry("gb18030", Family::Gb, rs::GB18030).detected(0, 0.0),
    entry("big5", Family::Big5, rs::BIG5).detected(3, 0.5),
    entry("shift_jis", Family::ShiftJis, rs::SHIFT_JIS).detected(4, 1.0),
    entry("euc-jp", Family::EucJp, rs::EUC_JP).detected(5, 2.0),
    entry("euc-kr", Family::EucKr, rs::EUC_KR).detected(6, 1.0),
    page("windows-1252", rs::WINDOWS_1252).detected(7, 1.0),
    page("windows-1250", rs::WINDOWS_1250).detected(8, 4.0),
    page("iso-8859-2", rs::ISO_8859_2).detected(8, 5.5),
    page("windows-1254", rs::WINDOWS_1254).detected(8, 5.0),
    page("windows-1257", rs::WINDOWS_1257).detected(8, 6.0),
    page("windows-1258", rs::WINDOWS_1258).detected(8, 8.0),
    page("iso-8859-15", rs::ISO_8859_15).detected(8, 7.0),
    page("iso-8859-13", rs::ISO_8859_13).detected(8, 9.0),
    page("iso-8859-4", rs::ISO_8859_4).detected(8, 10.0),
    page("windows-1251", rs::WINDOWS_1251).detected(9, 2.0),
    page("koi8-r", rs::KOI8_R).detected(10, 5.0),
    page("koi8-u", rs::KOI8_U).detected(10, 7.0),
    page("ibm866", rs::IBM866).detected(11, 6.0),
    page("iso-8859-5", rs::ISO_8859_5).detected(11, 8.0),
    page("windows-1253", rs::WINDOWS_1253).detected(12, 5.0),
    page("iso-8859-7", rs::ISO_8859_7).detected(12, 6.0),
    page("windows-1255", rs::WINDOWS_1255).detected(13, 5.0),
    page("windows-1256", rs::WINDOWS_1256).detected(14, 5.0),
    page("iso-8859-6", rs::ISO_8859_6).detected(14, 8.0),
    page("windows-874", rs::WINDOWS_874).detected(15, 5.0),
    entry("gbk", Family::Gb, rs::GBK),
    entry("gb2312", Family::Gb, rs::GBK),
    entry("cp936", Family::Gb, rs::GBK),
    entry("cp950", Family::Big5, rs::BIG5),
    entry("big5-hkscs", Family::Big5, rs::BIG5),
    entry("cp949", Family::EucKr, rs::EUC_KR),
    entry("iso-2022-jp", Family::Iso2022Jp, rs::ISO_2022_JP),
    page("ascii", OURS),
    page("latin1", rs::WINDOWS_1252),
    page("iso-8859-9", rs::WINDOWS_1254),
    page("iso-8859-11", rs::WINDOWS_874),
    page("tis-620", rs::WINDOWS_874),
    page("cp437", OURS),
    page("cp850", OURS),
    page("macintosh", rs::MACINTOSH),
    page("x-mac-cyrillic", rs::X_MAC_CYRILLIC),
    page("iso-8859-3", rs::ISO_8859_3),
    page("iso-8859-8", rs::ISO_8859_8),
    page("iso-8859-10", rs::ISO_8859_10),
    page("iso-8859-14", rs::ISO_8859_14),
    page("iso-8859-16", rs::ISO_8859_16),
    page("x-user-defined", rs::X_USER_DEFINED),
    entry("utf-8-sig", Family::Utf8, rs::UTF_8),
    entry("utf-16", Family::Wide, OURS),
    entry("utf-16le", Family::Wide, rs::UTF_16LE),
    entry("utf-16be", Family::Wide, rs::UTF_16BE),
    entry("utf-32", Family::Wide, OURS),
    entry("utf-32le", Family::Wide, OURS),
    entry("utf-32be", Family::Wide, OURS),
];
