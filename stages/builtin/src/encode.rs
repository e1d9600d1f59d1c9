//! The `encode` stage.

use crate::Step;
use hanpipe_charset::Encoding;
use hanpipe_stage::{Context, Event, Reject};

manual! {
"Turns text into bytes. Without this stage the output is UTF-8.

A character that would read back as another (¥ in Shift_JIS) is unmappable. A label means what
iconv and Python take it to mean:

| Label | Writes |
|---|---|
| `gb2312`, `euc-kr`, `ascii`, `latin1`, `iso-8859-9`, `iso-8859-11`, `tis-620` | Exactly that set. |
| `gbk` | GBK without what GB18030 added, such as FE50-FEA0. € is 80. |
| `big5` | Big5 with € and F9D6-F9FD, without C6A1-C8FE or HKSCS. |
| `big5-hkscs` | Big5 and HKSCS, without € and eleven signs that its readers take for others. |
| `cp936`, `cp950` | `gbk` and `big5` with the user-defined characters of Windows, but for codes that HKSCS has taken. |
| `cp949` | `euc-kr` with all Hangul syllables and the user-defined characters. |
| any other | The bytes of the WHATWG standard, or of the DOS code page. |

| Option | Default | Meaning |
|---|---|---|
| `to` | `utf-8` | The output encoding. `utf-16` and `utf-32` are little-endian with a BOM, and `utf-8-sig` has one too. |
| `unmappable` | `fail` | What becomes of a character that the encoding lacks: `fail`, `reject`, `replace` (`?`) or `drop`. |
| `bom` | `false` | Starts each output with a byte order mark. |
| `newline` | `keep` | The line end of each record: `keep`, `lf` or `crlf`. |"
    #[serde(default)]
    pub struct Encode {
        pub to: Encoding,
        pub unmappable: Unmappable,
        pub bom: bool,
        pub newline: Newline,
    }
}

impl Default for Encode {
    fn default() -> Self {
        Self { to: Encoding::UTF_8, unmappable: Unmappable::Fail, bom: false, newline: Newline::Keep }
    }
}

/// What becomes of a character that the output encoding lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Unmappable {
    /// The input fails.
    Fail,
    /// The record goes to the rejects file.
    Reject,
    /// It becomes `?`.
    Replace,
    /// It is left out.
    Drop,
}

/// The line end to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Newline {
    /// That of the input.
    Keep,
    /// `\n`
    Lf,
    /// `\r\n`
    Crlf,
}

impl Newline {
    /// What to write for a line end of the input, which may be missing.
    #[doc(hidden)]
    #[inline]
    pub fn replacing(self, line_end: &[u8]) -> &[u8] {
        match self {
            Self::Lf if line_end.ends_with(b"\n") => b"\n",
            Self::Crlf if line_end.ends_with(b"\n") => b"\r\n",
            _ => line_end,
        }
    }
}

impl Encode {
    /// The bytes that start an output, before [`Encoding::finish`]. The error says why there cannot be a BOM.
    #[doc(hidden)]
    pub fn preamble(&self) -> Result<Vec<u8>, String> {
        if !self.bom && !self.to.implies_bom() {
            return Ok(Vec::new());
        }
        let bom = self.to.encode_one('\u{feff}').map(|bytes| bytes.to_vec());
        bom.ok_or_else(|| format!("{} has no byte order mark; remove `bom`, or write utf-8", self.to))
    }

    /// Appends the bytes of `text`, as they are before [`Encoding::finish`].
    #[doc(hidden)]
    pub fn text(&self, mut text: &str, out: &mut Vec<u8>, cx: &mut Context) -> Result<(), Reject> {
        loop {
            let mut rest = text[self.to.encode_held(text, out)..].chars();
            let Some(ch) = rest.next() else { return Ok(()) };
            text = rest.as_str();
            out.extend(self.in_place_of(ch, cx)?.map(|ascii| ascii as u8));
        }
    }

    /// `text` as it will read once it is encoded. `buffer` is used if that differs.
    #[doc(hidden)]
    #[inline]
    pub fn held_text<'a>(&self, text: &'a str, buffer: &'a mut String, cx: &mut Context) -> Result<&'a str, Reject> {
        if self.to.is_unicode() || text.chars().all(|ch| self.to.holds(ch)) {
            return Ok(text);
        }
        buffer.clear();
        for ch in text.chars() {
            buffer.extend(if self.to.holds(ch) { Some(ch) } else { self.in_place_of(ch, cx)? });
        }
        Ok(buffer)
    }

    /// Counts a character that the encoding lacks and returns what stands for it, or says why the record cannot go on.
    fn in_place_of(&self, ch: char, cx: &mut Context) -> Result<Option<char>, Reject> {
        cx.count(Event::Unmappable, 1);
        let reason = || format!("{} has no U+{:04X} {ch:?}", self.to, u32::from(ch));
        match self.unmappable {
            Unmappable::Replace => Ok(Some('?')),
            Unmappable::Drop => Ok(None),
            Unmappable::Reject => Err(Reject::Record(reason())),
            Unmappable::Fail => {
                let ways_out = "add an entity-escape stage before encode, or set `unmappable` there";
                Err(Reject::Fail(format!("{}; {ways_out}", reason())))
            }
        }
    }
}

impl From<Encode> for Step {
    fn from(options: Encode) -> Self {
        Self::Encode(options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unmappable_characters_follow_the_policy() {
        let encode = |unmappable| {
            let mut out = Vec::new();
            let mut cx = Context::default();
            let result = Encode { to: Encoding::GBK, unmappable, ..Encode::default() }.text("a한好", &mut out, &mut cx);
            result.map(|()| (out, cx.counted(Event::Unmappable)))
        };
        assert_eq!(encode(Unmappable::Replace), Ok((b"a?\xba\xc3".into(), 1)));
        assert_eq!(encode(Unmappable::Drop), Ok((b"a\xba\xc3".into(), 1)));
        assert_eq!(encode(Unmappable::Reject), Err(Reject::Record("gbk has no U+D55C '한'".into())));
        std::assert_matches!(encode(Unmappable::Fail), Err(Reject::Fail(reason)) if reason.contains("entity-escape"));
    }

    #[test]
    fn only_unicode_has_a_bom() {
        let preamble = |to| Encode { to, bom: true, ..Encode::default() }.preamble();
        assert_eq!(preamble(Encoding::GB18030), Ok(vec![0x84, 0x31, 0x95, 0x33]));
        assert!(preamble(Encoding::GBK).is_err());
    }
}
