//! Every encoding. The build script reads this too.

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

pub struct Entry {
    pub name: &'static str,
    pub family: Family,
    pub codec: &'static rs::Encoding,
}

const fn entry(name: &'static str, family: Family, codec: &'static rs::Encoding) -> Entry {
    Entry { name, family, codec }
}

const fn page(name: &'static str, codec: &'static rs::Encoding) -> Entry {
    entry(name, Family::SingleByte, codec)
}

impl Entry {
    /// The text of `bytes`, with U+FFFD for what does not decode. This is slow, and only fills tables.
    pub fn text(&self, bytes: &[u8]) -> String {
        match self.name {
            "cp437" => yore::code_pages::CP437.decode(bytes).into(),
            "cp850" => yore::code_pages::CP850.decode(bytes).into(),
            _ => self.codec.decode_without_bom_handling(bytes).0.into(),
        }
    }
}

/// The codec of an entry that encoding_rs does not have.
const OURS: &rs::Encoding = rs::REPLACEMENT;

pub const CATALOG: [Entry; 55] = [
    entry("utf-8", Family::Utf8, rs::UTF_8),
    entry("gb18030", Family::Gb, rs::GB18030),
    entry("big5", Family::Big5, rs::BIG5),
    entry("shift_jis", Family::ShiftJis, rs::SHIFT_JIS),
    entry("euc-jp", Family::EucJp, rs::EUC_JP),
    entry("euc-kr", Family::EucKr, rs::EUC_KR),
    page("windows-1252", rs::WINDOWS_1252),
    page("windows-1250", rs::WINDOWS_1250),
    page("iso-8859-2", rs::ISO_8859_2),
    page("windows-1254", rs::WINDOWS_1254),
    page("windows-1257", rs::WINDOWS_1257),
    page("windows-1258", rs::WINDOWS_1258),
    page("iso-8859-15", rs::ISO_8859_15),
    page("iso-8859-13", rs::ISO_8859_13),
    page("iso-8859-4", rs::ISO_8859_4),
    page("windows-1251", rs::WINDOWS_1251),
    page("koi8-r", rs::KOI8_R),
    page("koi8-u", rs::KOI8_U),
    page("ibm866", rs::IBM866),
    page("iso-8859-5", rs::ISO_8859_5),
    page("windows-1253", rs::WINDOWS_1253),
    page("iso-8859-7", rs::ISO_8859_7),
    page("windows-1255", rs::WINDOWS_1255),
    page("windows-1256", rs::WINDOWS_1256),
    page("iso-8859-6", rs::ISO_8859_6),
    page("windows-874", rs::WINDOWS_874),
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
