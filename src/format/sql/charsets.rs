//! What databases call an encoding.

use hanpipe_charset::Encoding;

/// Our name, MySQL's and PostgreSQL's. An empty one means that it has none.
const NAMES: &[[&str; 3]] = &[
    ["utf-8", "utf8mb4", "UTF8"],
    ["gbk", "gbk", "GBK"],
    ["cp936", "gbk", "GBK"],
    ["gb2312", "gb2312", "EUC_CN"],
    ["gb18030", "gb18030", "GB18030"],
    ["big5", "big5", "BIG5"],
    ["cp950", "big5", "BIG5"],
    ["big5-hkscs", "big5", "BIG5"],
    ["shift_jis", "cp932", "SJIS"],
    ["euc-jp", "eucjpms", "EUC_JP"],
    ["euc-kr", "euckr", "EUC_KR"],
    ["cp949", "euckr", "UHC"],
    ["ascii", "ascii", "UTF8"],
    ["latin1", "latin1", "LATIN1"],
    ["windows-1252", "latin1", "WIN1252"],
    ["windows-1250", "cp1250", "WIN1250"],
    ["windows-1251", "cp1251", "WIN1251"],
    ["windows-1253", "", "WIN1253"],
    ["windows-1254", "", "WIN1254"],
    ["windows-1255", "", "WIN1255"],
    ["windows-1256", "cp1256", "WIN1256"],
    ["windows-1257", "cp1257", "WIN1257"],
    ["windows-1258", "", "WIN1258"],
    ["windows-874", "", "WIN874"],
    ["tis-620", "tis620", "WIN874"],
    ["iso-8859-2", "latin2", "LATIN2"],
    ["iso-8859-5", "", "ISO_8859_5"],
    ["iso-8859-7", "greek", "ISO_8859_7"],
    ["iso-8859-8", "hebrew", "ISO_8859_8"],
    ["iso-8859-9", "latin5", "LATIN5"],
    ["iso-8859-13", "latin7", "LATIN7"],
    ["iso-8859-15", "", "LATIN9"],
    ["koi8-r", "koi8r", "KOI8R"],
    ["koi8-u", "koi8u", "KOI8U"],
    ["ibm866", "cp866", "WIN866"],
    ["cp850", "cp850", ""],
    ["macintosh", "macroman", ""],
];

pub fn name(encoding: Encoding, is_postgres: bool) -> Option<&'static str> {
    let [_, mysql, postgres] = *NAMES.iter().find(|names| names[0] == encoding.name())?;
    Some(if is_postgres { postgres } else { mysql }).filter(|name| !name.is_empty())
}
