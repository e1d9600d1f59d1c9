//! The `decode` stage.

use crate::Step;
use hanpipe_charset::{Encoding, Reading};
use hanpipe_stage::{Context, Event, Reject};

manual! {
"Turns bytes into text.

GB2312 and GBK are read as GB18030, Big5 with HKSCS, EUC-KR with all Hangul syllables, and Latin-1 as
windows-1252. A BOM at the start of any line is dropped, and CESU-8 pairs are joined. In double-byte
text that does not decode, the half character is found and the rest is realigned; text that decodes
is never realigned. A user-defined code is a private-use character, as in Windows; under `big5` and
`euc-kr`, unlike `cp950` and `cp949`, it is two bytes that do not decode.

| Option | Default | Meaning |
|---|---|---|
| `from` | detected | The encoding of every line. |
| `invalid` | `escape` | What becomes of bytes that do not decode: `escape` (`\\xhh` for each, written after all stages), `replace` (U+FFFD), `drop`, `reject` or `fail`. |"
    #[derive(Default)]
    #[serde(default)]
    pub struct Decode {
        pub from: Option<Encoding>,
        pub invalid: Invalid,
    }
}

/// What becomes of bytes that do not decode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Invalid {
    /// Each is written as `\xhh`.
    #[default]
    Escape,
    /// They become U+FFFD.
    Replace,
    /// They are left out.
    Drop,
    /// The record goes to the rejects file.
    Reject,
    /// The input fails.
    Fail,
}

impl Invalid {
    /// Counts `bytes` and appends what stands for them, or says why the record cannot go on.
    pub(crate) fn handle(self, bytes: &[u8], out: &mut String, cx: &mut Context) -> Result<(), Reject> {
        cx.count(Event::InvalidByte, bytes.len());
        let reason = || format!("{} does not decode", bytes.escape_ascii());
        match self {
            Self::Escape => out.extend(bytes.iter().map(|&byte| cx.carry_raw_byte(byte))),
            Self::Replace => out.push(char::REPLACEMENT_CHARACTER),
            Self::Drop => {}
            Self::Reject => return Err(Reject::Record(reason())),
            Self::Fail => {
                return Err(Reject::Fail(format!("{}; set invalid = \"escape\" to keep such bytes visible", reason())));
            }
        }
        Ok(())
    }
}

/// In UTF-8, the last byte of U+FFFD.
const REPLACEMENT_LAST_BYTE: u8 = 0xBD;
/// In UTF-8, the first byte of a character that stands for an undecoded byte.
const RESERVED_LEAD: u8 = 0xF4;

impl Decode {
    /// Appends the text of one line.
    #[doc(hidden)]
    pub fn line(&self, bytes: &[u8], reading: &Reading, out: &mut String, cx: &mut Context) -> Result<(), Reject> {
        self.decode_line(bytes, reading, out, cx, |_, _, _| ())
    }

    /// [`line`](Self::line) for a record that holds both undecoded bytes and the very characters that stand for such bytes.
    #[doc(hidden)]
    pub fn line_carrying_reserved(
        &self,
        bytes: &[u8],
        reading: &Reading,
        out: &mut String,
        cx: &mut Context,
    ) -> Result<(), Reject> {
        self.decode_line(bytes, reading, out, cx, |out, start, cx| carry_reserved(&out.split_off(start), out, cx))
    }

    /// `amend` may change each run of decoded text, which ends `out` and starts at the given position.
    fn decode_line(
        &self,
        bytes: &[u8],
        reading: &Reading,
        out: &mut String,
        cx: &mut Context,
        amend: impl Fn(&mut String, usize, &mut Context),
    ) -> Result<(), Reject> {
        let start = out.len();
        let mut run_start = start;
        let mut result = Ok(());
        let mut replaced = 0;
        reading.decode(bytes, out, &mut |invalid, out| {
            if result.is_ok() {
                amend(out, run_start, cx);
                result = self.invalid.handle(invalid, out, cx);
                replaced += usize::from(self.invalid == Invalid::Replace);
                run_start = out.len();
            }
        });
        result.map_err(|reject| match reject {
            Reject::Record(reason) => Reject::Record(format!("in {reading}, {reason}")),
            other => Reject::Fail(format!("in {reading}, {}", other.reason())),
        })?;
        amend(out, run_start, cx);
        let boms = out[start..].len() - out[start..].trim_start_matches('\u{feff}').len();
        if boms > 0 {
            out.drain(start..start + boms);
        }
        cx.count(Event::Destroyed, count_replacement_characters(&out[start..]) - replaced);
        Ok(())
    }
}

fn count_replacement_characters(text: &str) -> usize {
    let ends_one = |&last: &usize| text.as_bytes()[..=last].ends_with("\u{fffd}".as_bytes());
    memchr::memchr_iter(REPLACEMENT_LAST_BYTE, text.as_bytes()).filter(ends_one).count()
}

/// How many characters of `text` are of those that can stand for bytes.
#[doc(hidden)]
pub fn count_reserved(text: &str) -> usize {
    memchr::memchr_iter(RESERVED_LEAD, text.as_bytes())
        .filter(|&at| text[at..].starts_with(Context::is_reserved))
        .count()
}

/// Appends `text` with each of those characters carried as its UTF-8 bytes, so that none is taken for one byte.
#[doc(hidden)]
pub fn carry_reserved(text: &str, out: &mut String, cx: &mut Context) {
    for ch in text.chars() {
        if Context::is_reserved(ch) {
            out.extend(ch.encode_utf8(&mut [0; 4]).bytes().map(|byte| cx.carry_raw_byte(byte)));
        } else {
            out.push(ch);
        }
    }
}

impl From<Decode> for Step {
    fn from(options: Decode) -> Self {
        Self::Decode(options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(invalid: Invalid, bytes: &[u8]) -> (Result<String, Reject>, Context) {
        let mut text = String::new();
        let mut cx = Context::default();
        let result = Decode { from: None, invalid }.line(bytes, &Reading::Whole(Encoding::UTF_8), &mut text, &mut cx);
        let shown = text.chars().map(|ch| cx.raw_byte(ch).map_or(ch.to_string(), |byte| format!("<{byte:x}>")));
        (result.map(|()| shown.collect()), cx)
    }

    #[test]
    fn each_policy_counts_the_bytes() {
        for (invalid, expected) in
            [(Invalid::Escape, "a<e6><80>b"), (Invalid::Replace, "a\u{fffd}b"), (Invalid::Drop, "ab")]
        {
            let (text, cx) = decode(invalid, b"\xef\xbb\xbfa\xe6\x80b");
            assert_eq!(text.unwrap(), expected);
            assert_eq!((cx.counted(Event::InvalidByte), cx.counted(Event::Destroyed)), (2, 0));
        }
        assert_eq!(decode(Invalid::Reject, b"\xff").0, Err(Reject::Record(r"in utf-8, \xff does not decode".into())));
    }

    #[test]
    fn replacement_characters_in_the_input_count_as_destroyed() {
        assert_eq!(decode(Invalid::Replace, b"\xef\xbf\xbd\xff\xe5\xa5\xbd").1.counted(Event::Destroyed), 1);
    }
}
