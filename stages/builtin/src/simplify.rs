//! The `simplify` stage.

use crate::chinese::{Converter, Japanese, tables};
use crate::phrases::Lexicon;
use hanpipe_stage::{Build, Setup, Stage};
use std::collections::BTreeMap;
use std::path::PathBuf;

manual! {
"Turns Traditional Chinese into Simplified, with the results of OpenCC 1.4.2.

The GBI rule: a character that the output encoding holds is never turned into one that it lacks.
Your own entries win over the built-in ones, and are not converted again.

| Option | Default | Meaning |
|---|---|---|
| `profile` | `t2s` | `t2s`; `tw2s` and `hk2s` know the variants of Taiwan and Hong Kong; `tw2sp` and `hk2sp` also change their terms (軟體 to 软件). |
| `phrases` | `true` | `false` uses the plain character table, which turns 乾隆 into 干隆. |
| `rare` | `false` | Adds conversions to characters that most fonts lack. |
| `japanese` | `keep` | `keep` or `convert` a record that was decoded from a Japanese encoding, and text in which a fifth or more of the CJK letters are kana. |
| `dictionary` | none | A list of UTF-8 files in OpenCC's format: on each line a key, a tab, and candidates with spaces between, of which the first is used. |
| `entries` | none | A table of your own, such as `{ \"乾豐\" = \"乾丰\" }`. It wins over the files. |"
    #[serde(default)]
    pub struct Simplify {
        pub profile: Profile,
        pub phrases: bool,
        pub rare: bool,
        pub japanese: Japanese,
        pub dictionary: Vec<PathBuf>,
        pub entries: BTreeMap<String, String>,
    }
}

impl Default for Simplify {
    fn default() -> Self {
        let (dictionary, entries) = Default::default();
        Self { profile: Profile::T2s, phrases: true, rare: false, japanese: Japanese::Keep, dictionary, entries }
    }
}

/// One of OpenCC's configurations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Profile {
    T2s,
    Tw2s,
    Tw2sp,
    Hk2s,
    Hk2sp,
}

impl Build for Simplify {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        let mut steps: Vec<&Lexicon> = match self.profile {
            Profile::T2s => vec![],
            Profile::Tw2s => vec![&tables::TS_SEGMENTS, &tables::FROM_TW],
            Profile::Tw2sp => vec![&tables::TS_SEGMENTS, &tables::FROM_TW_TERMS],
            Profile::Hk2s => vec![&tables::TS_SEGMENTS, &tables::FROM_HK],
            Profile::Hk2sp => vec![&tables::TS_SEGMENTS, &tables::FROM_HK_TERMS],
        };
        steps.push(if self.rare { &tables::TS_RARE } else { &tables::TS });
        Converter::build(steps, self.phrases, self.japanese, (&self.dictionary, &self.entries), setup)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_for};

    #[test]
    fn phrases_and_profiles_decide() {
        check(
            "simplify",
            "",
            &[("乾隆愛吃餅乾", "乾隆爱吃饼干"), ("\u{f900}有此理", "岂有此理"), ("⿰金隻隻", "⿰金隻只")],
        );
        check("simplify", "phrases = false", &[("乾隆", "干隆")]);
        check("simplify", "profile = 'tw2s'", &[("他拿著一本名著", "他拿着一本名著")]);
        check("simplify", "profile = 'tw2sp'", &[("滑鼠和軟體", "鼠标和软件")]);
    }

    #[test]
    fn user_entries_win_and_stay() {
        check("simplify", "entries = { '乾豐' = '乾豐', 'OK' = '好' }", &[("乾豐的餅乾", "乾豐的饼干"), ("OK", "好")]);
    }

    #[test]
    fn japanese_is_kept_unless_asked() {
        check(
            "simplify",
            "",
            &[("東京の時間", "東京の時間"), ("東京の時間表", "东京の时间表"), ("約翰・馬丁", "约翰・马丁")],
        );
        check("simplify", "japanese = 'convert'", &[("東京の時間", "东京の时间")]);
    }

    #[test]
    fn text_stays_inside_the_output_encoding() {
        check("simplify", "rare = true", &[("這個倲", "这个㑈")]);
        check_for("gbk", "simplify", "rare = true", &[("這個倲", "这个倲")]);
        check_for("big5", "simplify", "", &[("這臺灣", "這台灣")]);
    }
}
