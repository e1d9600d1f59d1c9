//! Ideographic description sequences, such as ⿰金隻. They spell one character, so their parts are not converted.

/// OpenCC's limits.
const MAX_DEPTH: usize = 16;
const MAX_LEN: usize = 64;

pub fn is_operator(ch: char) -> bool {
    matches!(ch, '\u{2ff0}'..='\u{2fff}')
}

/// The length of the complete description or single part that `codes` start with.
fn len(codes: &[u32], depth: usize) -> Option<usize> {
    if depth == 0 {
        return None;
    }
    let operands = match *codes.first()? {
        0x2FF2 | 0x2FF3 => 3,
        0x2FFE | 0x2FFF => 1,
        0x2FF0..=0x2FFD => 2,
        _ => 0,
    };
    (0..operands).try_fold(1, |used, _| Some(used + len(&codes[used..], depth - 1)?))
}

pub fn for_each(codes: &mut [u32], mut found: impl FnMut(&mut [u32])) {
    let mut at = 0;
    while at < codes.len() {
        let end = codes.len().min(at + MAX_LEN);
        let length = len(&codes[at..end], MAX_DEPTH).unwrap_or(1);
        if length > 1 {
            found(&mut codes[at..at + length]);
        }
        at += length;
    }
}
