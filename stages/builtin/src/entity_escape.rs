//! The `entity-escape` stage.

use crate::entity_decode::{named_reference, numeric_reference};
use crate::{non_ascii, output_encoding};
use hanpipe_charset::Encoding;
use hanpipe_stage::{Build, Context, Editor, Event, Hint, Offsets, Outcome, Reject, Setup, Stage};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::sync::LazyLock;

manual! {
"Writes each character that the output encoding lacks as a reference, such as `&#54620;`.

For GBK that includes €: Windows added it as the byte 80, which Java and Python refuse.

| Option | Default | Meaning |
|---|---|---|
| `style` | `decimal` | `decimal`, `hex` (`&#xD55C;`) or `named` (`&copy;`, and decimal where HTML has no name). |
| `charset` | the output's | The encoding whose characters stay as they are. |
| `existing` | `escape` | `escape` writes the `&` of a numeric reference that was already in the text as `&#38;`, so that `entity-decode` can undo the step; with `named`, that of a named one too. `keep` suits HTML. |"
    #[derive(Default)]
    #[serde(default)]
    pub struct EntityEscape {
        pub style: Style,
        pub charset: Option<Encoding>,
        pub existing: Existing,
    }
}

/// How a reference is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    /// `&#169;`
    #[default]
    Decimal,
    /// `&#xA9;`
    Hex,
    /// `&copy;`
    Named,
}

/// What becomes of references that were already in the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Existing {
    /// Their `&` is escaped.
    #[default]
    Escape,
    /// They stay.
    Keep,
}

impl Build for EntityEscape {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        let charset = self.charset.map_or_else(|| output_encoding(setup), Ok)?;
        Ok(Box::new(Escaper { style: self.style, charset, existing: self.existing }))
    }
}

/// HTML 4's names, which old readers know, where HTML5 added a shorter or equally short one.
const CLASSIC: &str = "&plusmn;&frac12;&Aring;&divide;&Omega;&epsilon;&sigmaf;&upsilon;&thetasym;&upsih;&hellip;&image;&weierp;&real;\
                       &alefsym;&hArr;&nabla;&isin;&radic;&asymp;&perp;";

static NAMES: LazyLock<FxHashMap<char, &str>> = LazyLock::new(|| {
    let text = |bytes: &'static [u8]| str::from_utf8(bytes).unwrap_or_default();
    let entities = htmlize::ENTITIES.entries().map(|(name, value)| (text(name), text(value)));
    let mut named: Vec<(char, &str)> = entities
        .filter(|(name, _)| name.ends_with(';'))
        .filter_map(|(name, value)| Some((value.parse().ok()?, name)))
        .collect();
    // The best name comes last, and so wins.
    named.sort_by_cached_key(|&(_, name)| (CLASSIC.contains(name), Reverse(name.len()), name));
    named.into_iter().collect()
});

struct Escaper {
    style: Style,
    charset: Encoding,
    existing: Existing,
}

impl Escaper {
    fn write(&self, ch: char, out: &mut String) {
        match self.style {
            Style::Named if NAMES.contains_key(&ch) => out.push_str(NAMES[&ch]),
            Style::Hex => write_number::<16>("&#x", ch, out),
            _ => write_number::<10>("&#", ch, out),
        }
    }

    /// € is Windows' addition to GBK, and the GBK readers of Java and Python refuse its byte.
    #[inline]
    fn lacks(&self, ch: char) -> bool {
        !self.charset.holds(ch) || (ch == '€' && matches!(self.charset, Encoding::GBK | Encoding::CP936))
    }

    fn is_reference(&self, input: &[u8]) -> bool {
        numeric_reference(input).is_ok() || (self.style == Style::Named && named_reference(input).is_ok())
    }

    fn escape_lacking(&self, text: &str, range: std::ops::Range<usize>, editor: &mut Editor, cx: &mut Context) {
        let mut escape = |(at, ch): (usize, char)| {
            if self.lacks(ch) && cx.raw_byte(ch).is_none() {
                self.write(ch, editor.replace(range.start + at..range.start + at + ch.len_utf8()));
                cx.count(Event::Entity, 1);
            }
        };
        match self.charset {
            charset if charset.is_unicode() => {}
            // The only encoding that lacks part of ASCII.
            Encoding::ISO_2022_JP => text[range.clone()].char_indices().for_each(&mut escape),
            _ => non_ascii(&text[range.clone()]).for_each(&mut escape),
        }
    }

    #[inline]
    fn edit(
        &self,
        text: &str,
        out: &mut String,
        cx: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        let mut editor = Editor::aligned(text, out, offsets);
        let mut done = 0;
        if self.existing == Existing::Escape {
            for at in memchr::memchr_iter(b'&', text.as_bytes()).filter(|&at| self.is_reference(&text.as_bytes()[at..]))
            {
                self.escape_lacking(text, done..at, &mut editor, cx);
                editor.replace(at..at + 1).push_str("&#38;");
                done = at + 1;
            }
        }
        self.escape_lacking(text, done..text.len(), &mut editor, cx);
        Ok(editor.finish())
    }
}

fn write_number<const RADIX: u32>(prefix: &str, ch: char, out: &mut String) {
    let code = u32::from(ch);
    out.push_str(prefix);
    let digits = (0..=code.max(1).ilog(RADIX)).rev().map(|place| code / RADIX.pow(place) % RADIX);
    out.extend(digits.map(|digit| char::from(b"0123456789ABCDEF"[digit as usize])).chain([';']));
}

impl Stage for Escaper {
    apply_by_edit!();

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(ch == ';' && self.style == Style::Named && self.existing == Existing::Escape)
    }

    fn trigger_pairs(&self) -> Vec<[char; 2]> {
        if self.existing == Existing::Escape { vec![['&', '#']] } else { Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use crate::escapes::is_safe;
    use crate::testing::{apply, check_for, stage, try_stage};
    use proptest::prelude::*;

    #[test]
    fn styles() {
        check_for("gbk", "entity-escape", "", &[("好한😀€", "好&#54620;&#128512;&#8364;")]);
        check_for("shift_jis", "entity-escape", "style = 'hex'", &[("¥5", "&#xA5;5")]);
        check_for(
            "ascii",
            "entity-escape",
            "style = 'named'",
            &[("©…½\u{a0}한 &lt;", "&copy;&hellip;&frac12;&nbsp;&#54620; &#38;lt;")],
        );
        check_for("utf-8", "entity-escape", "charset = 'big5'", &[("這这", "這&#36825;")]);
    }

    #[test]
    fn existing_references() {
        check_for("gbk", "entity-escape", "", &[("&#54620; a&b &#x; &lt;", "&#38;#54620; a&b &#x; &lt;")]);
        check_for("gbk", "entity-escape", "existing = 'keep'", &[("&#54620;한", "&#54620;&#54620;")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn entity_decode_undoes_it(text in "(&|#|x|;|[0-9]{1,5}|amp|lt|&#38;|好|한|©|\\PC){1,20}", style in "decimal|hex|named", to in "gbk|ascii|big5") {
            prop_assume!(text.chars().all(is_safe));
            let escaped = apply(&*try_stage("entity-escape", &format!("style = '{style}'"), &to).unwrap(), &text);
            prop_assert_eq!(apply(&*stage("entity-decode", &format!("named = {}", style == "named")), &escaped), text);
        }
    }
}
