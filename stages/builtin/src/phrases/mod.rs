//! The phrase matcher of `map`, `simplify` and `traditionalize`, and the user's dictionaries for it.

mod alignment;
mod lexicon;
mod matching;

pub use alignment::Phrases;
pub use lexicon::{Lexicon, NOT_A_CHAR, Value};
pub use matching::{Codes, Constraint};

use hanpipe_stage::Setup;
use nom::branch::alt;
use nom::bytes::complete::{is_not, take_till};
use nom::character::complete::{char, space0};
use nom::combinator::{eof, value};
use nom::sequence::separated_pair;
use nom::{IResult, Parser};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// How a dictionary file's values are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Values {
    /// All up to the line end or the next tab.
    Whole,
    /// As in OpenCC: candidates with spaces between, of which the first is used.
    FirstCandidate,
}

/// One line of a dictionary: a blank, a comment, or a key, a tab and a value.
fn dictionary_line(line: &str) -> IResult<&str, Option<(&str, &str)>> {
    let entry = separated_pair(is_not("\t"), char('\t'), take_till(|ch| ch == '\t'));
    let comment = (char('#'), alt((eof, nom::bytes::complete::tag(" "))));
    alt((value(None, comment), value(None, (space0, eof)), entry.map(Some), value(None, char('#')))).parse(line)
}

/// The user's dictionary `files` and then `entries`, a later one winning. `mark` is added to each code of a value.
pub fn user_table(
    files: &[PathBuf],
    entries: &BTreeMap<String, String>,
    values: Values,
    mark: u32,
    setup: &mut Setup,
) -> Result<Lexicon, String> {
    for file in files {
        setup.read_text(file)?;
    }
    let codes = |text: &str| text.chars().map(|ch| u32::from(ch) | mark).collect();
    let mut table = Vec::new();
    for file in files {
        let text = setup.files[file].trim_start_matches('\u{feff}');
        for (line, number) in text.lines().flat_map(|line| line.split('\r')).zip(1..) {
            let Ok((_, entry)) = dictionary_line(line) else {
                return Err(format!("{}:{number}: expected a key, a tab and its replacement", file.display()));
            };
            table.extend(entry.map(|(key, value)| match values {
                Values::Whole => (key, codes(value)),
                Values::FirstCandidate => (key, codes(value.trim_start().split(' ').next().unwrap_or(value))),
            }));
        }
    }
    if entries.contains_key("") {
        return Err("`entries` has an empty key".into());
    }
    table.extend(entries.iter().map(|(key, value)| (key.as_str(), codes(value))));
    Ok(Lexicon::new(&table))
}

/// Two adjacent characters that every text with `key` in it has. They include the one at `required`,
/// and are both ASCII only if they must be, since a search for ASCII stops more often.
pub fn trigger_pair(key: &[u32], required: usize) -> [char; 2] {
    let near = required.saturating_sub(1).min(key.len() - 2);
    let at = (near..key.len() - 1).find(|&at| key[at + 1] >= 0x80).unwrap_or(near);
    [key[at], key[at + 1]].map(|code| char::from_u32(code).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(text: &str, values: Values) -> Result<Vec<(String, String)>, String> {
        let mut setup = Setup::new("utf-8", ".".as_ref());
        setup.files.insert("words.txt".into(), text.into());
        let lexicon = user_table(&["words.txt".into()], &BTreeMap::new(), values, 0, &mut setup)?;
        let text = |codes: &[u32]| codes.iter().filter_map(|&code| char::from_u32(code)).collect::<String>();
        let mut entries: Vec<_> = lexicon.phrases().map(|(key, value)| (text(key), text(value.codes()))).collect();
        entries.sort();
        Ok(entries)
    }

    #[test]
    fn a_dictionary_reads_the_same_however_it_was_saved() {
        let expected =
            [("#1", "one"), ("乾豐", "乾丰 干丰"), ("删除", ""), ("𠮷野", "吉野")].map(|(k, v)| (k.into(), v.into()));
        let clean = "# key\tvalue\n#note\n乾豐\t乾丰 干丰\n\n𠮷野\t吉野\n删除\t\n#1\tone\n";
        for text in [clean.into(), format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean.replace('\n', "\r")] {
            assert_eq!(table(&text, Values::Whole).unwrap(), expected);
        }
        assert_eq!(table(clean, Values::FirstCandidate).unwrap()[1].1, "乾丰");
    }

    #[test]
    fn a_line_without_a_tab_is_named() {
        assert_eq!(
            table("甲乙\t丙\n甲 乙\n", Values::Whole).unwrap_err(),
            "words.txt:2: expected a key, a tab and its replacement"
        );
    }
}
