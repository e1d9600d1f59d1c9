//! What detection says of a line.

use crate::{Code, Encoding, Family, OnInvalid, utf16_32};
use std::ops::Range;

/// How one line is to be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    /// Where the line is in its block, line end included.
    pub line: Range<usize>,
    /// Its encoding or encodings.
    pub reading: Reading,
    /// The posterior: the chance that the line's text is right, from 0 to 1.
    pub confidence: f32,
}

/// The encoding of a line, or of each of its parts.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    /// One encoding reads the whole line. For UTF-16 and UTF-32, the line is what [`utf16_32::transcode`] wrote.
    Whole(Encoding),
    /// Each encoding reads from its offset in the line up to the next one's. The first offset is 0.
    Parts(Vec<(usize, Encoding)>),
}

impl Reading {
    /// The encoding that the line counts towards: of several, the first that is not UTF-8.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        match self {
            Self::Whole(encoding) => *encoding,
            Self::Parts(parts) => {
                parts.iter().map(|part| part.1).find(|&part| part != Encoding::UTF_8).unwrap_or(Encoding::UTF_8)
            }
        }
    }

    /// Each part of a line of `len` bytes, with its encoding.
    fn parts(&self, len: usize) -> impl Iterator<Item = (Range<usize>, Encoding)> {
        let (whole, parts) = match self {
            Self::Whole(encoding) => (Some((0..len, *encoding)), &[][..]),
            Self::Parts(parts) => (None, &parts[..]),
        };
        let ends = parts.iter().skip(1).map(|part| part.0).chain([len]);
        let part =
            move |(&(start, encoding), end): (&(usize, Encoding), usize)| (start.min(len)..end.min(len), encoding);
        whole.into_iter().chain(parts.iter().zip(ends).map(part))
    }

    /// Each code of `line` with its place, as [`decode`](Self::decode) reads them; `None` for a byte that does not decode.
    /// This is not for ISO-2022-JP, UTF-16 or UTF-32.
    pub fn codes(&self, line: &[u8]) -> Vec<(Range<usize>, Option<Code>)> {
        let mut codes = Vec::with_capacity(line.len());
        for (part, encoding) in self.parts(line.len()) {
            let mut done = part.start;
            if !matches!(encoding.family(), Family::Utf8 | Family::SingleByte) {
                encoding.for_each_fault(&line[part.clone()], |step, fault| {
                    let fault = part.start + fault.start..part.start + fault.end;
                    push_aligned_codes(encoding, line, done..fault.start, &mut codes);
                    done = fault.end;
                    codes.push((fault.clone(), step.split_code(encoding, &line[fault])));
                });
            }
            push_aligned_codes(encoding, line, done..part.end, &mut codes);
        }
        codes
    }

    /// Appends the text of `line`.
    pub fn decode(&self, line: &[u8], out: &mut String, invalid: &mut OnInvalid) {
        for (part, encoding) in self.parts(line.len()) {
            if encoding.family() == Family::Wide {
                utf16_32::decode_transcoded(&line[part], out, invalid);
            } else {
                encoding.decode(&line[part], out, invalid);
            }
        }
    }

    /// Has the line read in `encoding` from `offset` on, which is after the start of every part so far.
    pub(super) fn switch(&mut self, offset: usize, encoding: Encoding) {
        match self {
            Self::Whole(whole) if *whole != encoding => *self = Self::Parts(vec![(0, *whole), (offset, encoding)]),
            Self::Parts(parts) if parts.last().is_some_and(|last| last.1 != encoding) => parts.push((offset, encoding)),
            _ => {}
        }
    }
}

fn push_aligned_codes(
    encoding: Encoding,
    line: &[u8],
    part: Range<usize>,
    codes: &mut Vec<(Range<usize>, Option<Code>)>,
) {
    let mut at = part.start;
    while at < part.end {
        let code = encoding.decode_one(&line[at..part.end]);
        let len = code.map_or_else(|| encoding.invalid_len(&line[at..part.end]), |code| code.len);
        codes.push((at..at + len, code));
        at += len;
    }
}

impl std::fmt::Display for Reading {
    /// The encodings in the order of their first use, joined by `+`.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self::Parts(parts) = self else { return self.encoding().fmt(f) };
        let mut names = Vec::new();
        for (_, encoding) in parts {
            if !names.contains(&encoding.name()) {
                names.push(encoding.name());
            }
        }
        f.pad(&names.join("+"))
    }
}
