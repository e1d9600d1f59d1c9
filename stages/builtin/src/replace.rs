//! The `replace` stage.

use hanpipe_stage::{Build, Context, Editor, Hint, Offsets, Outcome, Reject, Setup, Stage};
use regex::Regex;
use regex_syntax::hir::literal::Extractor;

manual! {
"Replaces each match of a regular expression.

The syntax is that of the [regex](https://docs.rs/regex) crate: each search takes linear time, so there
are no backreferences or lookarounds. A pattern that compiles to over 10 MB is refused.

| Option | Default | Meaning |
|---|---|---|
| `pattern` | required | The regular expression. |
| `with` | required | The replacement. `${1}` and `${name}` stand for groups, and `$$` for `$`. |"
    pub struct Replace {
        pub pattern: String,
        pub with: String,
    }
}

impl Build for Replace {
    fn build(self, _: &mut Setup) -> Result<Box<dyn Stage>, String> {
        let regex = Regex::new(&self.pattern).map_err(|error| error.to_string())?;
        check_groups(&regex, &self.with)?;
        let prefixes = regex_syntax::parse(&self.pattern).ok().map(|pattern| Extractor::new().extract(&pattern));
        let prefixes =
            prefixes.and_then(|all| Some(all.literals()?.iter().map(|prefix| prefix.as_bytes().into()).collect()));
        Ok(Box::new(Replacer { regex, with: self.with, prefixes }))
    }
}

/// The regex crate writes nothing for a group that does not exist, as in `$1a`, and so would lose text.
fn check_groups(regex: &Regex, mut with: &str) -> Result<(), String> {
    while let Some((_, rest)) = with.split_once('$') {
        with = rest.strip_prefix('$').unwrap_or(rest);
        let bare =
            || rest.split(|ch: char| !ch.is_ascii_alphanumeric() && ch != '_').next().filter(|name| !name.is_empty());
        let Some(name) = rest.strip_prefix('{').and_then(|rest| Some(rest.split_once('}')?.0)).or_else(bare) else {
            continue;
        };
        let is_numbered = name.parse().is_ok_and(|number: usize| number < regex.captures_len());
        if !is_numbered && !regex.capture_names().any(|known| known == Some(name)) {
            return Err(format!(
                "`with` uses the group `{name}`, which the pattern lacks; write ${{1}} before a letter, and $$ for $"
            ));
        }
    }
    Ok(())
}

struct Replacer {
    regex: Regex,
    with: String,
    /// Every match starts with one of these, where that is known.
    prefixes: Option<Vec<Vec<u8>>>,
}

impl Replacer {
    #[inline]
    fn edit(
        &self,
        text: &str,
        out: &mut String,
        _: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        let mut editor = Editor::aligned(text, out, offsets);
        if !self.with.contains('$') {
            self.regex.find_iter(text).for_each(|found| editor.replace(found.range()).push_str(&self.with));
        } else if self.regex.is_match(text) {
            self.regex
                .captures_iter(text)
                .for_each(|groups| groups.expand(&self.with, editor.replace(groups.get_match().range())));
        }
        Ok(editor.finish())
    }
}

impl Stage for Replacer {
    apply_by_edit!();

    fn hint(&self, ch: char) -> Hint {
        let bytes = ch.to_string().into_bytes();
        let may_start = |prefix: &Vec<u8>| prefix.starts_with(&bytes) || bytes.starts_with(prefix);
        Hint::trigger_if(self.prefixes.as_ref().is_none_or(|prefixes| prefixes.iter().any(may_start)))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, try_stage};

    #[test]
    fn matches_and_groups() {
        check(
            "replace",
            r"pattern = '(?<area>\d{3})\d{4}', with = '${area}****$$'",
            &[("电话1381234", "电话138****$"), ("无", "无")],
        );
        check("replace", "pattern = '密码=.', with = ''", &[("a密码=1b", "ab"), ("用户", "用户")]);
        check("replace", "pattern = '^', with = '> '", &[("ab", "> ab")]);
    }

    #[test]
    fn mistakes_are_refused() {
        for options in [
            "pattern = '(', with = ''",
            "pattern = '(a)', with = '$1b'",
            "pattern = 'a', with = '${1}'",
            r"pattern = '(\pL{999}){999}', with = ''",
        ] {
            assert!(try_stage("replace", options, "utf-8").is_err(), "{options}");
        }
    }
}
