//! ISO-2022-JP, line by line. Unlike encoding_rs, this takes two escapes in a row, as in joined files.

use crate::{Encoding, OnInvalid};

pub(crate) const ESCAPE: u8 = 0x1B;

#[derive(Clone, Copy)]
enum Set {
    Ascii,
    Roman,
    Kana,
    Jis0208,
    Jis0212,
}

fn escape(bytes: &[u8]) -> Option<(Set, usize)> {
    match bytes {
        [ESCAPE, b'(', b'B', ..] => Some((Set::Ascii, 3)),
        [ESCAPE, b'(', b'J', ..] => Some((Set::Roman, 3)),
        [ESCAPE, b'(', b'I', ..] => Some((Set::Kana, 3)),
        [ESCAPE, b'$', b'@' | b'B', ..] => Some((Set::Jis0208, 3)),
        [ESCAPE, b'$', b'(', b'D', ..] => Some((Set::Jis0212, 4)),
        _ => None,
    }
}

/// Whether `bytes` start with a switch to Japanese. Terminals write the switch back to ASCII too, so that is no sign.
pub fn starts_japanese(bytes: &[u8]) -> bool {
    matches!(escape(bytes), Some((Set::Kana | Set::Jis0208 | Set::Jis0212, _)))
}

pub(crate) fn decode(mut bytes: &[u8], out: &mut String, invalid: &mut OnInvalid) {
    let as_euc = |code: &[u8], len| Encoding::EUC_JP.decode_one(code).map(|code| (code.ch, len));
    let mut set = Set::Ascii;
    while let Some(&first) = bytes.first() {
        if let Some((next, len)) = escape(bytes) {
            set = next;
            bytes = &bytes[len..];
            continue;
        }
        let (decoded, invalid_len) = match (set, bytes) {
            (_, [0x80..=0xFF, ..]) => (None, 1),
            (Set::Roman, [b'\\', ..]) => (Some(('¥', 1)), 1),
            (Set::Roman, [b'~', ..]) => (Some(('‾', 1)), 1),
            (Set::Ascii | Set::Roman, _) | (_, [..=b' ', ..]) => (Some((first.into(), 1)), 1),
            (Set::Kana, _) => (as_euc(&[0x8E, first | 0x80], 1), 1),
            (Set::Jis0208, [b'!'..=b'~', second @ b'!'..=b'~', ..]) => (as_euc(&[first | 0x80, second | 0x80], 2), 2),
            (Set::Jis0212, [_, second @ b'!'..=b'~', ..]) => (as_euc(&[0x8F, first | 0x80, second | 0x80], 2), 2),
            _ => (None, 1),
        };
        match decoded {
            Some((ch, _)) => out.push(ch),
            None => invalid(&bytes[..invalid_len], out),
        }
        bytes = &bytes[decoded.map_or(invalid_len, |(_, len)| len)..];
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn sets_switch_and_half_characters_are_reported() {
        let mut text = String::new();
        super::decode(b"a\x1b$BF|K\\\x1b(B\x1b$B8l8\x1b(I1\x1b(Bz\r\n", &mut text, &mut |_, out| out.push('?'));
        assert_eq!(text, "a日本語?ｱz\r\n");
    }
}
