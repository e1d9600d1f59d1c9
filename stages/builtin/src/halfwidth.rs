//! The `halfwidth` stage.

use crate::non_ascii;
use hanpipe_stage::{Context, Editor, Hint, Offsets, Outcome, Reject, Stage};
use unicode_normalization::char::{compose, decompose_compatible};

manual! {
"Turns full-width letters, digits and signs into ASCII.

| Option | Default | Meaning |
|---|---|---|
| `fold` | `[\"alnum\", \"space\", \"symbols\"]` | The groups to change, from the list below. |
| `keep` | none | Characters to leave alone, as a string. |

- `alnum`: Ａ-Ｚ, ａ-ｚ and ０-９.
- `space`: U+3000.
- `symbols`: the rest of U+FF01-FF5E, such as ，！（）～. ￥ and ￣ stay.
- `punctuation`: 、。‘’′“”″—∶…〔〕〖〗【】.
- `brackets`: 「」 to `\"`, 『』 to `'`, 〈〉 to `<>` and 《》 to `<<>>`.
- `kana`: half-width katakana to full-width, as search engines do."
    #[serde(default)]
    pub struct Halfwidth {
        pub fold: Vec<Fold>,
        pub keep: String,
    }
}

impl Default for Halfwidth {
    fn default() -> Self {
        Self { fold: vec![Fold::Alnum, Fold::Space, Fold::Symbols], keep: String::new() }
    }
}

/// A group of characters to change; [`Halfwidth`] lists their members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Fold {
    Alnum,
    Space,
    Symbols,
    Punctuation,
    Brackets,
    Kana,
}

const SIGNS: &str = "!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~";

fn narrow(ch: char) -> Option<(Fold, &'static str)> {
    Some(match ch {
        '\u{3100}'..='\u{ff00}' => return None,
        '！'..='～' => {
            let ascii = &SIGNS[ch as usize - '！' as usize..][..1];
            (if ascii.as_bytes()[0].is_ascii_alphanumeric() { Fold::Alnum } else { Fold::Symbols }, ascii)
        }
        '\u{3000}' => (Fold::Space, " "),
        '、' => (Fold::Punctuation, ","),
        '。' => (Fold::Punctuation, "."),
        '‘' | '’' | '′' => (Fold::Punctuation, "'"),
        '“' | '”' | '″' => (Fold::Punctuation, "\""),
        '—' => (Fold::Punctuation, "-"),
        '∶' => (Fold::Punctuation, ":"),
        '…' => (Fold::Punctuation, "..."),
        '〔' | '〖' | '【' => (Fold::Punctuation, "["),
        '〕' | '〗' | '】' => (Fold::Punctuation, "]"),
        '「' | '」' => (Fold::Brackets, "\""),
        '『' | '』' => (Fold::Brackets, "'"),
        '〈' => (Fold::Brackets, "<"),
        '〉' => (Fold::Brackets, ">"),
        '《' => (Fold::Brackets, "<<"),
        '》' => (Fold::Brackets, ">>"),
        _ => return None,
    })
}

/// The full-width form of a half-width kana. That of a voicing mark is the combining one.
fn widen(kana: char) -> char {
    let mut wide = kana;
    decompose_compatible(kana, |ch| wide = ch);
    wide
}

impl Halfwidth {
    fn folds(&self, group: Fold, ch: char) -> bool {
        self.fold.contains(&group) && !self.keep.contains(ch)
    }

    fn narrowed(&self, ch: char) -> Option<&'static str> {
        narrow(ch).filter(|&(group, _)| self.folds(group, ch)).map(|(_, ascii)| ascii)
    }

    fn is_voicing_mark(&self, ch: char) -> bool {
        matches!(ch, 'ﾞ' | 'ﾟ') && self.folds(Fold::Kana, ch)
    }

    fn voiced(&self, kana: char, mark: char) -> Option<char> {
        if self.is_voicing_mark(mark) { compose(kana, widen(mark)) } else { None }
    }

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
        for (at, ch) in non_ascii(text) {
            let range = at..at + ch.len_utf8();
            if let Some(ascii) = self.narrowed(ch) {
                editor.replace(range).push_str(ascii);
            } else if self.is_voicing_mark(ch) && at >= done {
                // A half-width kana has taken its mark along, so only a full-width one can be before this.
                match text[..at].chars().next_back().and_then(|kana| Some((kana, self.voiced(kana, ch)?))) {
                    Some((kana, voiced)) => editor.replace(at - kana.len_utf8()..range.end).push(voiced),
                    None => editor.replace(range).push(if ch == 'ﾞ' { '゛' } else { '゜' }),
                }
            } else if matches!(ch, '｡'..='ﾝ') && self.folds(Fold::Kana, ch) {
                let wide = widen(ch);
                if let Some(mark) = text[range.end..].chars().next()
                    && let Some(voiced) = self.voiced(wide, mark)
                {
                    done = range.end + mark.len_utf8();
                    editor.replace(at..done).push(voiced);
                } else if let Some(ascii) = self.narrowed(wide) {
                    editor.replace(range).push_str(ascii);
                } else {
                    editor.replace(range).push(wide);
                }
            }
        }
        Ok(editor.finish())
    }
}

impl Stage for Halfwidth {
    apply_by_edit!();

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(self.is_voicing_mark(ch))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn the_default_changes_width_only() {
        check("halfwidth", "", &[("（Ａｚ）１，　￥５～＄￣。“好”ｱ", "(Az)1, ￥5~$￣。“好”ｱ")]);
    }

    #[test]
    fn groups_and_kept_characters() {
        check("halfwidth", r#"fold = ["punctuation"]"#, &[("【好】、…《Ａ》", "[好],...《Ａ》")]);
        check("halfwidth", r#"fold = ["brackets"]"#, &[("《甲》「乙」", "<<甲>>\"乙\"")]);
        check("halfwidth", r#"keep = "，！""#, &[("Ａ，Ｂ！？", "A，B！?")]);
    }

    #[test]
    fn voicing_marks_join_their_kana() {
        check("halfwidth", r#"fold = ["kana"]"#, &[("ｶﾞｲﾄﾞ ﾊﾟﾝｰ｡ ｱﾞ", "ガイド パンー。 ア゛"), ("ｱｲ", "アイ")]);
    }
}
