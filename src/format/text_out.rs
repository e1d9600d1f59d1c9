//! Writing text that may hold bytes that did not decode.

use hanpipe_charset::Encoding;
use hanpipe_stage::Context;

/// The first byte, in UTF-8, of each character that may stand for a byte.
const RESERVED_LEAD: u8 = 0xF4;

/// Where a format writes a span.
pub struct TextOut<'a> {
    pub text: &'a mut String,
    /// The encoding that the text is bound for.
    pub encoding: Encoding,
    pub cx: &'a Context,
}

impl TextOut<'_> {
    /// Appends `text` with `\xhh` for its undecoded bytes, and a backslash escape for each of `separators`, which are controls.
    #[inline]
    pub fn push(&mut self, text: &str, separators: &[u8]) {
        let bytes = text.as_bytes();
        // A fold has no early exit, and so is vectorised.
        let has_controls = !separators.is_empty() && bytes.iter().fold(u8::MAX, |least, &byte| least.min(byte)) < b' ';
        if has_controls {
            let stops = (0..bytes.len()).filter(|&at| bytes[at] == RESERVED_LEAD || separators.contains(&bytes[at]));
            self.push_escaping_at(text, stops);
        } else if self.cx.has_raw_bytes() {
            self.push_escaping_at(text, memchr::memchr_iter(RESERVED_LEAD, bytes));
        } else {
            self.text.push_str(text);
        }
    }

    /// Appends a plain line. A line end in it is escaped, so that records keep their count.
    #[inline]
    pub fn push_line(&mut self, line: &str) {
        self.push(line, b"\n\r");
    }

    /// Appends `text` with the hex of each undecoded byte after `byte_prefix`.
    pub fn push_with_byte_prefix(&mut self, text: &str, byte_prefix: &str) {
        self.push_escaped(text, byte_prefix, |_| None::<[char; 0]>);
    }

    /// The same, with what `escape` gives in place of a character.
    #[inline]
    pub fn push_escaped<E>(&mut self, text: &str, byte_prefix: &str, escape: impl Fn(char) -> Option<E>)
    where
        E: IntoIterator<Item = char>,
    {
        let mut done = 0;
        for (at, ch) in text.char_indices() {
            if at < done {
                continue;
            }
            if self.cx.raw_byte(ch).is_some() {
                self.text.push_str(&text[done..at]);
                done = at + self.push_raw_byte(&text[at..], byte_prefix);
            } else if let Some(escaped) = escape(ch) {
                self.text.push_str(&text[done..at]);
                self.text.extend(escaped);
                done = at + ch.len_utf8();
            }
        }
        self.text.push_str(&text[done..]);
    }

    fn push_escaping_at(&mut self, text: &str, stops: impl Iterator<Item = usize>) {
        let mut done = 0;
        for at in stops {
            if at < done {
                continue;
            }
            self.text.push_str(&text[done..at]);
            done = at;
            let byte = text.as_bytes()[at];
            if byte == RESERVED_LEAD {
                done += self.push_raw_byte(&text[at..], r"\x");
            } else {
                self.text.extend(byte.escape_ascii().map(char::from));
                done += 1;
            }
        }
        self.text.push_str(&text[done..]);
    }

    /// If `text` starts with an undecoded byte, appends it in hex after `prefix`. Returns how much of `text` that took.
    pub fn push_raw_byte(&mut self, text: &str, prefix: &str) -> usize {
        const LEN: usize = char::MAX.len_utf8();
        let Some(byte) = text.chars().next().and_then(|ch| self.cx.raw_byte(ch)) else { return 0 };
        if byte == RESERVED_LEAD
            && let Some(ch) = self.reserved_character(text)
        {
            self.text.push(ch);
            return ch.len_utf8() * LEN;
        }
        let digit = |half: u8| char::from(b"0123456789abcdef"[usize::from(half)]);
        self.text.push_str(prefix);
        self.text.extend([digit(byte >> 4), digit(byte & 15)]);
        LEN
    }

    /// Beside undecoded bytes, a real character of the reserved range travels as its UTF-8 bytes. This puts it together.
    fn reserved_character(&self, text: &str) -> Option<char> {
        let bytes: Vec<u8> = text.chars().take(4).map_while(|ch| self.cx.raw_byte(ch)).collect();
        let ch = str::from_utf8(&bytes).ok()?.chars().next()?;
        (Context::is_reserved(ch) && self.encoding.holds(ch)).then_some(ch)
    }
}
