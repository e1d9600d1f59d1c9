//! The `strip` stage.

use crate::remove_chars;
use hanpipe_stage::{Context, Editor, Hint, Offsets, Outcome, Reject, Stage};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{char, satisfy};
use nom::combinator::{not, recognize, verify};
use nom::sequence::preceded;
use nom::{IResult, Parser};
use std::ops::RangeInclusive;

manual! {
"Removes terminal escapes and invisible characters.

| Option | Default | Meaning |
|---|---|---|
| `remove` | `[\"ansi\", \"controls\"]` | The groups to remove, from the list below. |

- `ansi`: every sequence of ECMA-48, such as colours, cursor moves, titles and links, in its 7-bit or
  C1 form, and the titles of screen and tmux.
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

/// Whether `ch` is ESC, or a C1 control that starts a longer sequence: DCS, SOS, CSI, OSC, PM or APC.
fn starts_sequence(ch: char) -> bool {
    matches!(ch, ESCAPE | '\u{90}' | '\u{98}' | '\u{9b}' | '\u{9d}'..='\u{9f}')
}

/// A C1 control in either form, as the character that follows ESC in its 7-bit one.
fn c1_control(input: &str) -> IResult<&str, char> {
    let eight_bit = satisfy(|ch| matches!(ch, '\u{80}'..='\u{9f}')).map(|ch| char::from(ch as u8 - 0x40));
    alt((preceded(char(ESCAPE), satisfy(|ch| matches!(ch, '@'..='_'))), eight_bit)).parse(input)
}

/// A control sequence, a control string or an escape sequence of ECMA-48, or a title for screen or tmux.
/// A sequence or string that was cut short is none, so that its text stays.
fn ansi_sequence(input: &str) -> IResult<&str, &str> {
    let any = |range: RangeInclusive<char>| take_while(move |ch| range.contains(&ch));
    let one = |range: RangeInclusive<char>| satisfy(move |ch| range.contains(&ch));
    let c1 = |names: &'static str| verify(c1_control, move |&name| names.contains(name));
    let control = (c1("["), any('0'..='?'), any(' '..='/'), one('@'..='~'));
    let opener = alt((recognize(c1("]PX^_")), tag("\x1bk")));
    let content = take_while(|ch: char| !ch.is_control() || ch == '\t');
    let string = (opener, content, alt((c1("\\"), char('\x07'))));
    let escape = (not(c1("[]PX^_")), char(ESCAPE), any(' '..='/'), one('0'..='~'));
    alt((recognize(control), recognize(string), recognize(escape))).parse(input)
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

impl Strip {
    #[inline]
    fn edit(
        &self,
        text: &str,
        out: &mut String,
        _: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        let mut sequence_end = 0;
        Ok(remove_chars(text, Editor::aligned(text, out, offsets), |at, ch| {
            if at < sequence_end {
                return true;
            }
            let Some(group) = group(ch) else { return false };
            if starts_sequence(ch)
                && self.remove.contains(&Group::Ansi)
                && let Ok((rest, _)) = ansi_sequence(&text[at..])
            {
                sequence_end = text.len() - rest.len();
                return true;
            }
            self.remove.contains(&group)
                && !(is_joiner(ch) && needs_joiner(&text[..at], ch, &text[at + ch.len_utf8()..]))
        }))
    }
}

impl Stage for Strip {
    apply_by_edit!();

    fn hint(&self, ch: char) -> Hint {
        let removes = |group| self.remove.contains(&group);
        Hint::trigger_if((starts_sequence(ch) && removes(Group::Ansi)) || (is_joiner(ch) && removes(Group::ZeroWidth)))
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
                ("\x1b]0;标题\x07a\x1bz\x1b]0;open", "a]0;open"),
            ],
        );
        check("strip", "remove = ['nul']", &[("a\0\x07\x1b[0m", "a\x07\x1b[0m")]);
    }

    #[test]
    fn every_kind_of_sequence_goes_whole() {
        for sequence in [
            "\x1b%G",
            "\x1b F",
            "\x1b$)C",
            "\x1bN",
            "\u{9b}31m",
            "\x1b[?25l",
            "\x1b[2 q",
            "\x1bk标题\x1b\\",
            "\x1bXnote\x1b\\",
            "\u{9d}0;標題\u{9c}",
            "\x1bP1$r\u{9c}",
            "\x1b]8;;file:///a\x1b\\",
        ] {
            check("strip", "remove = ['ansi']", &[(&format!("a{sequence}b"), "ab")]);
        }
        check_unchanged("strip", "remove = ['ansi']", &["a\x1b[31", "a\x1b]0;open", "a\x1b好", "\u{9d}好"]);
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
