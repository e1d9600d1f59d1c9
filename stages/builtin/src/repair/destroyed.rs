//! 锟斤拷: GBK that was read as UTF-8, saved with U+FFFD for what did not decode, and read as GBK again.

use hanpipe_charset::Encoding;
use std::ops::Range;

/// U+FFFD in UTF-8.
const MARK: &[u8] = b"\xEF\xBF\xBD";

/// A stretch of text whose characters are gone for good.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ruin {
    /// Where it is in the text.
    pub range: Range<usize>,
    /// How many times U+FFFD was written in place of one or two bytes.
    pub lost: usize,
    /// The runs of original bytes between those.
    pub survivors: Vec<Vec<u8>>,
    /// U+FFFD for each loss, and the characters that survived whole.
    pub marked: String,
}

/// The ruins in `text`. One mark alone is none, since 曹锟将军 holds one by chance.
pub fn ruins(text: &str) -> Vec<Ruin> {
    let mut found = Vec::new();
    let mut done = 0;
    for (start, _) in text.match_indices('锟') {
        if start >= done {
            let ruin = ruin_from(text, start);
            done = ruin.range.end;
            found.extend((ruin.lost > 1).then_some(ruin));
        }
    }
    found
}

/// Reads on from a 锟 while marks keep coming.
fn ruin_from(text: &str, start: usize) -> Ruin {
    /// Valid UTF-8 comes by chance, so few characters survive in a row.
    const MOST_SURVIVORS: usize = 4;
    let mut ruin = Ruin { range: start..start, lost: 0, survivors: Vec::new(), marked: String::new() };
    let (mut bytes, mut whole) = (Vec::new(), Vec::new());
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
        ruin.marked.extend(whole.drain(..).rev().skip(2).rev().chain([char::REPLACEMENT_CHARACTER]));
        ruin.survivors.extend((mark > 0).then(|| bytes[..mark].to_vec()));
        bytes.drain(..mark + MARK.len());
        (ruin.lost, ruin.range.end) = (ruin.lost + 1, start + at + ch.len_utf8());
    }
    ruin
}
