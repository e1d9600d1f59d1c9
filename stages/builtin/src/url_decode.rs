//! The `url-decode` stage.

use crate::escapes::{Ascii, Decoder, Grammar, digits};
use hanpipe_charset::Encoding;
use hanpipe_stage::{Build, Context, Editor, Hint, Offsets, Outcome, Reject, Setup, Stage};
use nom::bytes::complete::tag;
use nom::character::complete::char;
use nom::multi::fold_many_m_n;
use nom::sequence::preceded;
use nom::{IResult, Parser};

manual! {
"Decodes `%XX` and `%uXXXX`, with the charset detected for each run.

By default only non-ASCII characters other than spaces are decoded, so a URL keeps its meaning and a
line its columns. A second byte may be unescaped ASCII, as in `%A5x`. What is incomplete or does not
decode stays as written, as do controls, line separators and bidi overrides.

| Option | Default | Meaning |
|---|---|---|
| `ascii` | `keep` | `decode` also decodes ASCII and spaces. |
| `rounds` | `1` | Each further round decodes `%25` where a non-ASCII character results. |
| `plus` | `false` | Turns `+` into a space between a `?` and the end of its URL. |
| `candidates` | as in `detect` | The encodings to choose from. |"
    #[serde(default)]
    pub struct UrlDecode {
        pub ascii: Ascii,
        pub rounds: u8,
        pub plus: bool,
        pub candidates: Vec<Encoding>,
    }
}

impl Default for UrlDecode {
    fn default() -> Self {
        Self { ascii: Ascii::Keep, rounds: 1, plus: false, candidates: Vec::new() }
    }
}

impl Build for UrlDecode {
    fn build(self, _: &mut Setup) -> Result<Box<dyn Stage>, String> {
        let further_rounds = self.rounds.checked_sub(1).ok_or("`rounds` must be 1 or more")?.into();
        let decoder = Decoder::new(Percent { ascii: self.ascii, further_rounds }, &self.candidates);
        Ok(Box::new(UrlDecoder { decoder, plus: self.plus }))
    }
}

/// That of a four-byte code of GB18030.
const LOWEST_SECOND_BYTE: u32 = 0x30;

struct Percent {
    ascii: Ascii,
    further_rounds: usize,
}

impl Percent {
    /// `%`, itself escaped once for each further round.
    #[inline]
    fn percent<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], ()> {
        preceded(char('%'), fold_many_m_n(0, self.further_rounds, tag("25"), || (), |(), _| ())).parse(input)
    }
}

impl Grammar for Percent {
    const MARK: u8 = b'%';

    #[inline]
    fn byte<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], u8> {
        let (rest, byte) = preceded(|input| self.percent(input), digits(2, 16)).parse(input)?;
        // Only a second byte is ASCII after a further round; `%2520` stands for the text `%20`.
        if byte < LOWEST_SECOND_BYTE { self.lone_byte(input) } else { Ok((rest, byte as u8)) }
    }

    fn lone_byte<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], u8> {
        preceded(char('%'), digits(2, 16)).map(|byte| byte as u8).parse(input)
    }

    fn unit<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], u32> {
        let unit = preceded((|input| self.percent(input), char('u')), digits(4, 16));
        nom::combinator::verify(unit, |&unit| unit >= 0x80 || input[1] == b'u').parse(input)
    }

    #[inline]
    fn decodes(&self, ch: char) -> bool {
        self.ascii == Ascii::Decode || !(ch.is_ascii() || ch.is_whitespace())
    }
}

struct UrlDecoder {
    decoder: Decoder<Percent>,
    plus: bool,
}

/// The position of each `+` between a `?` and the end of its URL.
fn pluses_in_queries(text: &str) -> impl Iterator<Item = usize> {
    let mut in_query = false;
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        match byte {
            b'?' => in_query = true,
            ..=b' ' | b'"' | b'#' | b'<' | b'>' => in_query = false,
            _ => {}
        }
        (in_query && byte == b'+').then_some(at)
    })
}

impl UrlDecoder {
    #[inline]
    fn edit(
        &self,
        text: &str,
        out: &mut String,
        _: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        let mut editor = Editor::aligned(text, out, offsets);
        let mut done = 0;
        if self.plus {
            for at in pluses_in_queries(text) {
                self.decoder.decode(text, done..at, &mut editor);
                editor.replace(at..at + 1).push(' ');
                done = at + 1;
            }
        }
        self.decoder.decode(text, done..text.len(), &mut editor);
        Ok(editor.finish())
    }
}

impl Stage for UrlDecoder {
    apply_by_edit!();

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(ch == '%' || (ch == '+' && self.plus))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_unchanged};

    #[test]
    fn the_charset_is_detected_for_each_run() {
        check(
            "url-decode",
            "",
            &[
                ("/%E4%B8%AD%E5%9B%BD.html?kw=%D6%D0%B9%FA&t=%CD%BC%C6%AC", "/中国.html?kw=中国&t=图片"),
                ("maria%C2%B7sharapova caf%C3%A9 caf%E9 %C2%A35", "maria·sharapova café café £5"),
                ("q=%A5x%A5_%A5%AB%ACF%A9%B2", "q=台北市政府"),
                ("q=%EF%F0%E8%E2%E5%F2&a=%u65B0%uD83D%uDE00", "q=привет&a=新😀"),
                ("q=%E7%94%B5%20%E5%BD%B1%2F%E5%BD%B", "q=电%20影%2F%E5%BD%B"),
            ],
        );
    }

    #[test]
    fn what_is_not_text_stays() {
        let texts = [
            "95% 50%face 100%de",
            "a%2Fb%20c%E3%80%80",
            "%FF%FE %E4%B8 %E9",
            "%uD83D %C2%85%E2%80%AE",
            "%",
            "%25E8%258C%25B6",
        ];
        check_unchanged("url-decode", "", &texts);
    }

    #[test]
    fn options() {
        check("url-decode", "ascii = 'decode'", &[("a%20b%0A%E9%A1%B5%1B%2541%E9%A1%B5%2F", "a b%0A页%1B%41页/")]);
        check("url-decode", "rounds = 2", &[("%25E8%258C%25B6&p=50%25&s=%2520%25u8336", "茶&p=50%25&s=%2520茶")]);
        check("url-decode", "plus = true", &[("/c++?q=a+%E8%8C%B6+b%2B#x+y +0800", "/c++?q=a 茶 b%2B#x+y +0800")]);
        check("url-decode", "candidates = ['big5']", &[("%B1%A6", "惘")]);
    }
}
