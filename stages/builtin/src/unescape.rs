//! The `unescape` stage.

use crate::escapes::{Ascii, Decoder, Grammar, digits};
use hanpipe_charset::Encoding;
use hanpipe_stage::{Build, Context, Editor, Hint, Offsets, Outcome, Reject, Setup, Stage};
use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case};
use nom::character::complete::char;
use nom::combinator::{value, verify};
use nom::sequence::preceded;
use nom::{IResult, Parser};

manual! {
"Decodes the backslash escapes of servers and programs: `\\xHH`, octal `\\344` and `\\uXXXX`.

The charset of `\\xHH` and octal escapes is detected for each run, and octal ones count only for
non-ASCII bytes. `\\udc80` to `\\udcff` are bytes too, as Python writes them, unless they end a surrogate
pair. An escaped backslash starts no escape. What is incomplete or does not decode stays as
written, as do controls, line separators and bidi overrides.

| Option | Default | Meaning |
|---|---|---|
| `ascii` | `keep` | `decode` also decodes ASCII, such as `\\x22`. |
| `candidates` | as in `detect` | The encodings to choose from. |"
    #[derive(Default)]
    #[serde(default)]
    pub struct Unescape {
        pub ascii: Ascii,
        pub candidates: Vec<Encoding>,
    }
}

impl Build for Unescape {
    fn build(self, _: &mut Setup) -> Result<Box<dyn Stage>, String> {
        Ok(Box::new(Unescaper(Decoder::new(Backslash { ascii: self.ascii }, &self.candidates))))
    }
}

struct Backslash {
    ascii: Ascii,
}

impl Grammar for Backslash {
    const MARK: u8 = b'\\';

    #[inline]
    fn byte<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], u8> {
        let octal = verify(preceded(char('\\'), digits(3, 8)), |byte| (0x80..=0xFF).contains(byte));
        let surrogate = verify(preceded((tag(r"\u"), tag_no_case("dc")), digits(2, 16)), |byte| *byte >= 0x80);
        let high = alt((octal, surrogate)).map(|byte| byte as u8);
        // Apache writes a second byte of 5C as an escaped backslash.
        alt((|input| self.lone_byte(input), high, value(b'\\', tag(r"\\")))).parse(input)
    }

    #[inline]
    fn lone_byte<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], u8> {
        preceded((char('\\'), char('x')), digits(2, 16)).map(|byte| byte as u8).parse(input)
    }

    fn unit<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], u32> {
        preceded((char('\\'), char('u')), digits(4, 16)).parse(input)
    }

    #[inline]
    fn decodes(&self, ch: char) -> bool {
        !ch.is_ascii() || self.ascii == Ascii::Decode
    }

    fn literal_len(&self, input: &[u8]) -> usize {
        if input.starts_with(br"\\") { 2 } else { 1 }
    }
}

struct Unescaper(Decoder<Backslash>);

impl Unescaper {
    #[inline]
    fn edit(
        &self,
        text: &str,
        out: &mut String,
        _: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        let mut editor = Editor::aligned(text, out, offsets);
        self.0.decode(text, 0..text.len(), &mut editor);
        Ok(editor.finish())
    }
}

impl Stage for Unescaper {
    apply_by_edit!();

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(ch == '\\')
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_unchanged};

    #[test]
    fn each_form_is_decoded() {
        check(
            "unescape",
            "",
            &[
                (r#"a="\xE9\x9B\xA8\xE4\xBC\x9E\x22" b=\xbb\xf0\xb3\xb5\xc6\xb1"#, r#"a="雨伞\x22" b=火车票"#),
                (r"\344\270\255\346\226\207.txt \u8336\ud83d\ude00", "中文.txt 茶😀"),
                (r"\x95\\\x8e\xa6\x82\xb5\x82\xdc\x82\xb7", "表示します"),
            ],
        );
        check("unescape", "ascii = 'decode'", &[(r"\x22a\x0a\u0041\101", r#""a\x0aA\101"#)]);
    }

    #[test]
    fn pythons_surrogate_escapes_are_bytes() {
        check(
            "unescape",
            "",
            &[
                (r"'\udcc4\udcea\udcb6\udcc8\udcd7\udcdc\udcbd\udce1.txt'", "'年度总结.txt'"),
                (r"\uDCE8\uDC8C\uDCB6", "茶"),
                (r"\ud83d\udc8c\ud83d\udcb6", "💌💶"),
                (r"\udc41 \udcff", r"\udc41 \udcff"),
            ],
        );
    }

    #[test]
    fn paths_and_broken_escapes_stay() {
        check_unchanged(
            "unescape",
            "",
            &[r"C:\users\new\2023\300", r"\\xe4\\xb8\\xad \\u8336", r"\xe4\xb8 \xff \u12 \ud83d \u202e \"],
        );
    }
}
