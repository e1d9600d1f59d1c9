//! The encodings that are detected by default, and what is expected of each. The build script reads this too.

use crate::model::Language::{self, *};
use crate::model::Languages;

/// The most encodings that the detector chooses among. Each has a lane in its vectors.
pub const LANES: usize = 32;

/// Those of the double-byte encodings.
pub const DOUBLE_BYTE_LANES: std::ops::Range<usize> = 1..6;

pub struct Candidate {
    pub name: &'static str,
    /// The prior, in bits. This is a statement about hanpipe's users' files, which no corpus can give.
    pub rarity: u8,
    pub languages: Languages,
}

const fn candidate(name: &'static str, rarity: u8, languages: &[Language]) -> Candidate {
    Candidate { name, rarity, languages: Languages::of(languages) }
}

/// In the order of their lanes.
pub const CANDIDATES: [Candidate; 29] = [
    Candidate { name: "utf-8", rarity: 0, languages: Languages::ANY },
    candidate("gb18030", 0, &[Simplified, Traditional, Signs]),
    candidate("big5", 1, &[Traditional, Signs]),
    candidate("shift_jis", 1, &[Japanese, Signs]),
    candidate("euc-kr", 1, &[Korean, Signs]),
    candidate("euc-jp", 3, &[Japanese, Signs]),
    candidate("windows-1252", 0, &[Western, Signs]),
    candidate("windows-1251", 3, &[Cyrillic, Signs]),
    candidate("windows-1250", 4, &[Central, Signs]),
    candidate("iso-8859-2", 5, &[Central, Signs]),
    candidate("windows-1254", 5, &[Turkish, Signs]),
    candidate("windows-1253", 5, &[Greek, Signs]),
    candidate("windows-1255", 5, &[Hebrew, Signs]),
    candidate("windows-1256", 5, &[Arabic, Signs]),
    candidate("windows-874", 5, &[Thai, Signs]),
    candidate("koi8-r", 5, &[Cyrillic, Signs]),
    candidate("windows-1257", 6, &[Baltic, Signs]),
    candidate("iso-8859-7", 6, &[Greek, Signs]),
    candidate("ibm866", 6, &[Cyrillic, Signs]),
    candidate("cp437", 6, &[Signs, Western]),
    candidate("cp850", 6, &[Western, Signs]),
    candidate("macintosh", 6, &[Western, Signs]),
    candidate("iso-8859-15", 7, &[Western, Signs]),
    candidate("koi8-u", 7, &[Cyrillic, Signs]),
    candidate("windows-1258", 8, &[Vietnamese, Signs]),
    candidate("iso-8859-5", 8, &[Cyrillic, Signs]),
    candidate("iso-8859-6", 8, &[Arabic, Signs]),
    candidate("iso-8859-13", 9, &[Baltic, Signs]),
    candidate("iso-8859-4", 10, &[Baltic, Signs]),
];
