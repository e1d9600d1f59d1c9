//! The `entity-decode` stage.

use crate::escapes::{is_safe, join_surrogates};
use hanpipe_charset::Encoding;
use hanpipe_stage::{Context, Editor, Hint, Offsets, Outcome, Reject, Stage};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n};
use nom::character::complete::{char, one_of};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

manual! {
"Decodes numeric and HTML5 named character references, once.

The `;` is required, so `&region=` in a URL is safe. A surrogate pair is joined. As in HTML,
`&#128;` to `&#159;` are the characters of windows-1252. A reference to a control, a line separator
or a bidi override stays as written, so logged text cannot forge a line.

| Option | Default | Meaning |
|---|---|---|
| `named` | `true` | `false` decodes numeric references only. |"
    #[serde(default)]
    pub struct EntityDecode {
        pub named: bool,
    }
}

impl Default for EntityDecode {
    fn default() -> Self {
        Self { named: true }
    }
}

/// No reference is longer, in bytes.
pub(crate) const LONGEST_REFERENCE: usize = 40;
/// Nor is any name, or any number with its leading zeros.
const MAX_NAME_LEN: usize = 32;

/// `&#27721;` or `&#x6C49;`
pub(crate) fn numeric_reference(input: &[u8]) -> IResult<&[u8], u32> {
    let number = |radix: u32| {
        let digits = take_while_m_n(1, MAX_NAME_LEN, move |byte| char::from(byte).is_digit(radix));
        let add = move |sum: u32, &byte: &u8| {
            sum.saturating_mul(radix).saturating_add(char::from(byte).to_digit(radix).unwrap_or(0))
        };
        digits.map(move |digits: &[u8]| digits.iter().fold(0, add))
    };
    delimited(tag("&#"), alt((number(10), preceded(one_of("xX"), number(16)))), char(';')).parse(input)
}

/// `&copy;`
pub(crate) fn named_reference(input: &[u8]) -> IResult<&[u8], &'static str> {
    let name = (char('&'), take_while_m_n(2, MAX_NAME_LEN, |byte: u8| byte.is_ascii_alphanumeric()), char(';'));
    nom::combinator::recognize(name)
        .map_opt(|name: &[u8]| str::from_utf8(htmlize::ENTITIES.get(name)?).ok())
        .parse(input)
}

/// The code point that HTML gives a numeric reference: pages wrote bytes of windows-1252 for those of the C1 controls.
fn referenced_code(input: &[u8]) -> IResult<&[u8], u32> {
    let (rest, number) = numeric_reference(input)?;
    let code = match u8::try_from(number) {
        Ok(byte @ 0x80..=0x9F) => Encoding::WINDOWS_1252.decode_one(&[byte]).map_or(number, |code| code.ch.into()),
        _ => number,
    };
    Ok((rest, code))
}

/// The first character of the reference that `input` starts with, and the reference's length.
#[doc(hidden)]
pub fn reference(input: &[u8]) -> Option<(char, usize)> {
    let named = || named_reference(input).ok().and_then(|(rest, value)| Some((rest, value.chars().next()?)));
    let (rest, ch) = join_surrogates(referenced_code, input).or_else(named)?;
    Some((ch, input.len() - rest.len()))
}

impl EntityDecode {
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
        for at in memchr::memchr_iter(b'&', text.as_bytes()) {
            let input = &text.as_bytes()[at..];
            if at < done {
                continue;
            }
            if let Some((rest, ch)) = join_surrogates(referenced_code, input)
                && is_safe(ch)
            {
                done = text.len() - rest.len();
                editor.replace(at..done).push(ch);
            } else if self.named
                && let Ok((rest, value)) = named_reference(input)
                && value.chars().all(is_safe)
            {
                editor.replace(at..text.len() - rest.len()).push_str(value);
            }
        }
        Ok(editor.finish())
    }
}

impl Stage for EntityDecode {
    apply_by_edit!();

    fn hint(&self, _: char) -> Hint {
        Hint::Alone
    }

    /// A reference's last character and its `;`. A URL is full of `&`, but has few of these.
    fn trigger_pairs(&self) -> Vec<[char; 2]> {
        ('0'..='z').filter(char::is_ascii_alphanumeric).map(|last| [last, ';']).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{apply, check, check_unchanged, stage};

    #[test]
    fn references_are_decoded_once() {
        check("entity-decode", "", &[("&#20070;&#x4E66;&amp;lt;&copy;&#55357;&#56832;&#38;#38;", "书书&lt;©😀&#38;")]);
        check("entity-decode", "", &[("don&#146;t &#128;5 &#x96; &#159;", "don’t €5 – Ÿ")]);
        check("entity-decode", "named = false", &[("&copy;&#169;", "&copy;©")]);
    }

    #[test]
    fn what_is_incomplete_or_unsafe_stays() {
        let texts = [
            "?a=1&region=cn&copy=2",
            "&#20070 &#; &#x; &nope;",
            "&#10;&#0;&#x202E;&#x2028;&#129;&NewLine;",
            "&#55357;&#99999999999;",
        ];
        check_unchanged("entity-decode", "", &texts);
    }

    #[test]
    fn every_name_with_a_semicolon_is_decoded() {
        let decode = stage("entity-decode", "");
        let names =
            htmlize::ENTITIES.keys().map(|name| str::from_utf8(name).unwrap()).filter(|name| name.ends_with(';'));
        let (mut left, decoded): (Vec<_>, Vec<_>) = names.partition(|name| apply(&*decode, name) == *name);
        left.sort_unstable();
        assert_eq!((left, decoded.len()), (vec!["&NewLine;", "&Tab;"], 2123));
    }
}
