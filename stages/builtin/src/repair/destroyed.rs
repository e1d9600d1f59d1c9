//! 锟斤拷: GBK that was read as UTF-8, saved with U+FFFD for what did not decode, and read as GBK again.

use hanpipe_charset::Encoding;
use std::ops::Range;

/// U+FFFD in UTF-8.
const MARK: &[u8] = b"\xEF\xBF\xBD";
/// The character that the first two bytes of that are read as.
const FIRST: &[u8] = "锟".as_bytes();

/// A stretch of text whose characters are gone for good.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destruction {
    /// Where it is in the text.
    pub range: Range<usize>,
    /// How many times U+FFFD was written in place of one or two bytes.
    pub lost: usize,
    /// The runs of original bytes between those.
    pub survivors: Vec<Vec<u8>>,
    /// U+FFFD for each loss, and the characters that survived whole.
    pub marked: String,
}

/// The destroyed parts of `text`. One mark alone is none, since 曹锟将军 holds one by chance.
pub fn find(text: &str) -> Vec<Destruction> {
    let mut found = Vec::new();
    let mut done = 0;
    for last in memchr::memchr_iter(FIRST[2], text.as_bytes()) {
        let start = last.saturating_sub(2);
        if start >= done && text.as_bytes()[start..].starts_with(FIRST) {
            let destruction = destruction_from(text, start);
            done = destruction.range.end;
            found.extend((destruction.lost > 1).then_some(destruction));
        }
    }
    found
}

/// Reads on from a 锟 while marks keep coming.
fn destruction_from(text: &str, start: usize) -> Destruction {
    /// Valid UTF-8 comes by chance, so few characters survive in a row.
    const MOST_SURVIVORS: usize = 4;
    let mut destruction = Destruction { range: start..start, lost: 0, survivors: Vec::new(), marked: String::new() };
    let mut bytes = Vec::new();
    let mut whole = Vec::new();
    for (at, ch) in text[start..].char_indices() {
        // The last byte of an odd number of marks has no partner, and is lost in its turn.
        let ends_mark = bytes.ends_with(&MARK[..2]) && matches!(ch, '?' | char::REPLACEMENT_CHARACTER);
        let code = Encoding::GBK.encode_one(ch).filter(|code| code.len() == 2);
        let Some(code) = code.as_deref().or(ends_mark.then_some(&MARK[2..])) else { break };
        let seen = bytes.len();
        bytes.extend_from_slice(code);
        whole.push(ch);
        let Some(mark) = (seen.saturating_sub(2)..bytes.len()).find(|&at| bytes[at..].starts_with(MARK)) else {
            if whole.len() > MOST_SURVIVORS + 1 {
                break;
            }
            continue;
        };
        // The mark takes up this character and the one before.
        destruction.marked.extend(whole.drain(..).rev().skip(2).rev().chain([char::REPLACEMENT_CHARACTER]));
        destruction.survivors.extend((mark > 0).then(|| bytes[..mark].to_vec()));
        bytes.drain(..mark + MARK.len());
        destruction.lost += 1;
        destruction.range.end = start + at + ch.len_utf8();
    }
    destruction
}
