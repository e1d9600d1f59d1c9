//! The `strip` stage.

use crate::remove_chars;
use hanpipe_stage::{Context, Hint, Outcome, Reject, Stage};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while, take_while_m_n};
use nom::character::complete::{char, one_of};
use nom::combinator::recognize;
use nom::{IResult, Parser};
use std::ops::RangeInclusive;

manual! {
"Removes terminal escapes and invisible characters.

| Option | Default | Meaning |
|---|---|---|
| `remove` | `[\"ansi\", \"controls\"]` | The groups to remove, from the list below. |

- `ansi`: colours, cursor moves, titles and links.
- `controls`: control characters but tab, line ends and NUL, which some files use as a separator.
- `nul`: NUL.
- `zero-width`: zero-width spaces, soft hyphens and direction marks. Joiners stay inside emoji, and
  in the scripts that need them, such as Persian and those of India."
    #[serde(default)]
    pub struct Strip {
        pub remove: Vec<Group>,
    }
}

impl Default for Strip {
    fn default() -> Self {
        Self { remove: vec![Group::Ansi, Group::Controls] }
    }
}

/// A group of things to remove; [`Strip`] lists their members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Group {
    Ansi,
    Controls,
    Nul,
    ZeroWidth,
}

const ESCAPE: char = '\x1b';

/// An escape sequence of ECMA-48. Of the short ones, only those that terminals use, so that a stray ESC takes no letter with it.
fn ansi_sequence(input: &[u8]) -> IResult<&[u8], ()> {
    let any = |range: RangeInclusive<u8>| take_while(move |byte| range.contains(&byte));
    let one = |range: RangeInclusive<u8>| take_while_m_n(1, 1, move |byte| range.contains(&byte));
    let control = recognize((char('['), any(b'0'..=b'?'), any(b' '..=b'/'), one(b'@'..=b'~')));
    let string = recognize((one_of("]P^_"), any(b' '..=0xFF), alt((tag("\x07"), tag("\x1b\\")))));
    let short = alt((recognize((one_of("()*+#"), one(b'0'..=b'~'))), recognize(one_of("78=>DEHMc"))));
    (char(ESCAPE), alt((control, string, short))).map(|_| ()).parse(input)
}

fn group(ch: char) -> Option<Group> {
    match ch {
        ' '..='~' | '\t' | '\n' | '\r' => None,
        '\0' => Some(Group::Nul),
        '\x01'..='\u{9f}' => Some(Group::Controls),
        '\u{ad}'
        | '\u{61c}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2064}'
        | '\u{2066}'..='\u{2069}'
        | '\u{feff}' => Some(Group::ZeroWidth),
        _ => None,
    }
}

fn is_joiner(ch: char) -> bool {
    matches!(ch, '\u{200c}' | '\u{200d}')
}

fn needs_joiner(before: &str, joiner: char, after: &str) -> bool {
    let is_emoji = |ch| matches!(ch, '\u{2190}'..='\u{2bff}' | '\u{fe0f}' | '\u{1f000}'..='\u{1faff}');
    let shapes = |ch| matches!(ch, '\u{600}'..='\u{dff}' | '\u{f00}'..='\u{109f}' | '\u{1780}'..='\u{18af}');
    before.ends_with(shapes)
        || after.starts_with(shapes)
        || (joiner == '\u{200d}' && before.ends_with(is_emoji) && after.starts_with(is_emoji))
}

impl Stage for Strip {
    fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
        let mut sequence_end = 0;
        Ok(remove_chars(text, out, |at, ch| {
            if at < sequence_end {
                return true;
            }
            let Some(group) = group(ch) else { return false };
            if ch == ESCAPE
                && self.remove.contains(&Group::Ansi)
                && let Ok((rest, ())) = ansi_sequence(&text.as_bytes()[at..])
            {
                sequence_end = text.len() - rest.len();
                return true;
            }
            self.remove.contains(&group)
                && !(is_joiner(ch) && needs_joiner(&text[..at], ch, &text[at + ch.len_utf8()..]))
        }))
    }

    fn hint(&self, ch: char) -> Hint {
        let removes = |group| self.remove.contains(&group);
        Hint::trigger_if((ch == ESCAPE && removes(Group::Ansi)) || (is_joiner(ch) && removes(Group::ZeroWidth)))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_unchanged};

    #[test]
    fn terminal_escapes_and_controls() {
        check(
            "strip",
            "",
            &[
                ("\x1b[1;31m错误\x1b(B\x1b[m\tcode\x07=5\0\u{85}", "错误\tcode=5\0"),
                ("\x1b]0;标题\x07a\x1bz\x1b]0;open", "az]0;open"),
            ],
        );
        check("strip", "remove = ['nul']", &[("a\0\x07\x1b[0m", "a\x07\x1b[0m")]);
    }

    #[test]
    fn joiners_stay_where_they_matter() {
        check("strip", "remove = ['zero-width']", &[("a\u{200b}b\u{200d}好\u{200c}\u{feff}\u{200e}", "ab好")]);
        check_unchanged(
            "strip",
            "remove = ['zero-width']",
            &["👩🏽\u{200d}💻 ❤\u{fe0f}\u{200d}🔥", "می\u{200c}خواهم", "क्\u{200d}ष"],
        );
    }
}
