//! The `allow` stage.

use crate::remove_chars;
use hanpipe_stage::{Build, Context, Editor, Hint, Offsets, Outcome, Reject, Setup, Stage};
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

manual! {
"Restricts the text to a set of characters.

| Option | Default | Meaning |
|---|---|---|
| `classes` | none | A list from `han`, `kana`, `hangul`, `letters` (of all other scripts, with their marks), `digits` and `ascii`. |
| `chars` | none | More characters, as a string. |
| `otherwise` | required | What any other character leads to: `drop`, `reject` or `fail`. |"
    pub struct Allow {
        #[serde(default)]
        pub classes: Vec<Class>,
        #[serde(default)]
        pub chars: String,
        pub otherwise: Otherwise,
    }
}

/// A class of characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Class {
    Han,
    Kana,
    Hangul,
    Letters,
    Digits,
    Ascii,
}

/// What a character outside the set leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Otherwise {
    /// It is left out.
    Drop,
    /// The record goes to the rejects file.
    Reject,
    /// The input fails.
    Fail,
}

fn class(ch: char) -> Option<Class> {
    match ch {
        '々' | '〇' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323ff}' => {
            Some(Class::Han)
        }
        '・' | '゠' | '〆' | '\u{302a}'..='\u{303c}' => None,
        'ぁ'..='ヿ' | 'ㇰ'..='ㇿ' | 'ｦ'..='ﾟ' => Some(Class::Kana),
        '가'..='힣' | 'ㄱ'..='ㆎ' | '\u{1100}'..='\u{11ff}' => Some(Class::Hangul),
        _ if matches!(ch.general_category_group(), GeneralCategoryGroup::Letter | GeneralCategoryGroup::Mark) => {
            Some(Class::Letters)
        }
        _ => (ch.general_category() == GeneralCategory::DecimalNumber).then_some(Class::Digits),
    }
}

impl Build for Allow {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        if self.classes.is_empty() && self.chars.is_empty() {
            return Err("allow needs `classes` or `chars`".into());
        }
        setup.needs_rejects |= self.otherwise == Otherwise::Reject;
        let mut chars: Vec<char> = self.chars.chars().collect();
        chars.sort_unstable();
        Ok(Box::new(Filter { classes: self.classes, chars, otherwise: self.otherwise }))
    }
}

struct Filter {
    classes: Vec<Class>,
    chars: Vec<char>,
    otherwise: Otherwise,
}

impl Filter {
    fn allows(&self, ch: char) -> bool {
        (ch.is_ascii() && self.classes.contains(&Class::Ascii))
            || class(ch).is_some_and(|class| self.classes.contains(&class))
            || self.chars.binary_search(&ch).is_ok()
    }

    #[inline]
    fn edit(
        &self,
        text: &str,
        out: &mut String,
        cx: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        let is_foreign = |ch| !self.allows(ch) && cx.raw_byte(ch).is_none();
        if self.otherwise == Otherwise::Drop {
            return Ok(remove_chars(text, Editor::aligned(text, out, offsets), |_, ch| is_foreign(ch)));
        }
        let Some(ch) = text.chars().find(|&ch| is_foreign(ch)) else { return Ok(Outcome::Unchanged) };
        let reason = format!("U+{:04X} {ch:?} is not allowed", u32::from(ch));
        Err(match self.otherwise {
            Otherwise::Reject => Reject::Record(reason),
            _ => Reject::Fail(format!("{reason}; add it to `chars`, or change `otherwise`")),
        })
    }
}

impl Stage for Filter {
    apply_by_edit!();

    fn hint(&self, _: char) -> Hint {
        Hint::Alone
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, stage, try_apply};
    use hanpipe_stage::{Context, Reject};

    #[test]
    fn each_class_keeps_its_own() {
        let text = "a1 é好𠮷のｱー한，_①９";
        for (class, kept) in [
            ("han", "好𠮷"),
            ("kana", "のｱー"),
            ("hangul", "한"),
            ("letters", "aé"),
            ("digits", "1９"),
            ("ascii", "a1 _"),
        ] {
            check("allow", &format!("classes = ['{class}'], otherwise = 'drop'"), &[(text, kept)]);
        }
        check("allow", "chars = '_，', otherwise = 'drop'", &[(text, "，_")]);
    }

    #[test]
    fn a_refusal_names_the_character() {
        let allow = stage("allow", "classes = ['ascii'], otherwise = 'reject'");
        assert_eq!(
            try_apply(&*allow, "a好", &mut Context::default()),
            Err(Reject::Record("U+597D '好' is not allowed".into()))
        );
    }
}
