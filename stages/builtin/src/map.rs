//! The `map` stage.

use crate::phrases::{Codes, Lexicon, Phrases, Values, trigger_pair, user_table};
use hanpipe_stage::{Build, Context, Hint, Offsets, Outcome, Reject, Setup, Stage};
use std::collections::BTreeMap;
use std::path::PathBuf;

manual! {
"Replaces text by your own table, the longest match first.

A replacement is not looked up again. Before `encode`, this fills gaps in a code table.

| Option | Default | Meaning |
|---|---|---|
| `entries` | none | A table, such as `{ \"・\" = \"·\" }`. It wins over the files. |
| `dictionary` | none | A list of UTF-8 files with a key, a tab and its replacement on each line. Lines that start with `# ` are comments. |"
    #[derive(Default)]
    #[serde(default)]
    pub struct Map {
        pub entries: BTreeMap<String, String>,
        pub dictionary: Vec<PathBuf>,
    }
}

impl Build for Map {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        if self.entries.is_empty() && self.dictionary.is_empty() {
            return Err("map needs `entries` or a `dictionary`".into());
        }
        Ok(Box::new(Mapper(user_table(&self.dictionary, &self.entries, Values::Whole, 0, setup)?)))
    }
}

struct Mapper(Lexicon);

impl Mapper {
    #[inline]
    fn edit(
        &self,
        text: &str,
        out: &mut String,
        _: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        Codes::edit(text, 0, out, |codes| codes.replace_aligned(&self.0, true, &(), Phrases::Whole, offsets));
        Ok(Outcome::Changed)
    }
}

impl Stage for Mapper {
    apply_by_edit!();

    fn hint(&self, _: char) -> Hint {
        Hint::Alone
    }

    fn trigger_pairs(&self) -> Vec<[char; 2]> {
        self.0.phrases().map(|(key, _)| trigger_pair(key, 0)).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, try_stage};

    #[test]
    fn the_longest_match_wins_once() {
        let entries = "entries = { a = 'b', b = 'c', abc = '', 'ab𠮷d' = 'X', '😀' = ':)' }";
        check("map", entries, &[("ab abc ab𠮷 ab𠮷d", "bc  bc𠮷 X"), ("a😀", "b:)")]);
    }

    #[test]
    fn useless_tables_are_refused() {
        for options in ["", "entries = { '' = 'x' }", "dictionary = ['missing.txt']"] {
            assert!(try_stage("map", options, "utf-8").is_err(), "{options}");
        }
    }
}
