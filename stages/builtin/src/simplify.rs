//! The `simplify` stage.

use crate::chinese::{Conversion, Converted, Japanese, Script, tables};
use crate::phrases::Lexicon;
use hanpipe_stage::{Build, Setup, Stage};
use std::collections::BTreeMap;
use std::path::PathBuf;

manual! {
"Turns Traditional Chinese into Simplified, and leaves what is Simplified already.

Characters that only one script has tell which script each part of a text is in. Where there are
none, only known words are converted (看著, but not 王乾). With `converted = \"convert\"`,
`japanese = \"convert\"` and `rare = true`, a profile of OpenCC gives the bytes of OpenCC 1.4.2.

The GBI rule: a character that the output encoding holds is never turned into one that it lacks.
Your own entries win over the built-in ones, and are not converted again.

| Option | Default | Meaning |
|---|---|---|
| `profile` | `auto` | `auto` reads the spellings of Taiwan and Hong Kong alike. Of OpenCC's, `t2s` knows no regional variants; `tw2s` and `hk2s` know those of one region; `tw2sp` and `hk2sp` also change its terms (軟體 to 软件). `key` makes search keys, not prose: characters that any conversion may exchange become one (乾, 幹 and 干; 著 and 着), and so do radicals. |
| `converted` | `keep` | `keep` or `convert` text that is Simplified already (乾县, 显著). A character that the output encoding lacks is converted in any case. |
| `phrases` | `true` | `false` uses the plain character table, which turns 乾隆皇帝的畫 into 干隆皇帝的画. |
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
        pub converted: Converted,
        pub dictionary: Vec<PathBuf>,
        pub entries: BTreeMap<String, String>,
    }
}

impl Default for Simplify {
    fn default() -> Self {
        Self {
            profile: Profile::Auto,
            phrases: true,
            rare: false,
            japanese: Japanese::Keep,
            converted: Converted::Keep,
            dictionary: Vec::new(),
            entries: BTreeMap::new(),
        }
    }
}

/// A set of tables: two of hanpipe's own, and OpenCC's configurations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Profile {
    Auto,
    Key,
    T2s,
    Tw2s,
    Tw2sp,
    Hk2s,
    Hk2sp,
}

impl Build for Simplify {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        let t2s: &Lexicon = if self.rare { &tables::TS_RARE } else { &tables::TS };
        let steps: Vec<&Lexicon> = match self.profile {
            Profile::Auto if self.rare => vec![&tables::AUTO_RARE],
            Profile::Auto => vec![&tables::AUTO],
            Profile::Key => vec![&tables::KEY],
            Profile::T2s => vec![t2s],
            Profile::Tw2s => vec![&tables::TS_SEGMENTS, &tables::FROM_TW, t2s],
            Profile::Tw2sp => vec![&tables::TS_SEGMENTS, &tables::FROM_TW_TERMS, t2s],
            Profile::Hk2s => vec![&tables::TS_SEGMENTS, &tables::FROM_HK, t2s],
            Profile::Hk2sp => vec![&tables::TS_SEGMENTS, &tables::FROM_HK_TERMS, t2s],
        };
        let Self { phrases, japanese, converted, dictionary, entries, .. } = self;
        Conversion { target: Script::Simplified, steps, phrases, japanese, converted, dictionary, entries }.build(setup)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_for, check_unchanged};

    #[test]
    fn phrases_and_profiles_decide() {
        check(
            "simplify",
            "",
            &[
                ("乾隆愛吃餅乾", "乾隆爱吃饼干"),
                ("\u{f900}有此理", "岂有此理"),
                ("⿰金隻隻", "⿰金隻只"),
                ("⿰山\u{f900}", "⿰山\u{f900}"),
            ],
        );
        check("simplify", "phrases = false", &[("乾隆皇帝的畫", "干隆皇帝的画")]);
        check("simplify", "profile = 'tw2s'", &[("他拿著一本名著", "他拿着一本名著")]);
        check("simplify", "profile = 'tw2sp'", &[("滑鼠和軟體", "鼠标和软件")]);
    }

    #[test]
    fn auto_reads_the_spellings_of_both_regions() {
        check(
            "simplify",
            "",
            &[
                ("他看著這本名著", "他看着这本名著"),
                ("土著的專著貢獻卓著", "土著的专著贡献卓著"),
                ("牠的姪子在屋簷下", "它的侄子在屋檐下"),
                ("衞生署職員在枱上化粧", "卫生署职员在台上化妆"),
                ("他拿著書", "他拿着书"),
                ("紛紛著書", "纷纷著书"),
            ],
        );
        check("simplify", "profile = 't2s'", &[("他看著這本名著", "他看著这本名著")]);
    }

    #[test]
    fn auto_matches_no_phrase_across_two_words() {
        check(
            "simplify",
            "",
            &[
                ("屬於單一國家", "属于单一国家"),
                ("設計畫面的計畫", "设计画面的计划"),
                ("大家討論著", "大家讨论着"),
                ("意味著作者錯了", "意味着作者错了"),
            ],
        );
    }

    #[test]
    fn simplified_text_is_left() {
        let texts =
            ["咸阳市乾县", "成绩显著，还有什么问题", "秧苗打坏了", "负责人张乾和沈重", "於潜镇", "王乾", "金庸 著"];
        check_unchanged("simplify", "", &texts);
        for profile in ["t2s", "tw2s", "hk2s", "tw2sp"] {
            check_unchanged("simplify", &format!("profile = '{profile}'"), &texts[..4]);
        }
        check("simplify", "profile = 'tw2s', converted = 'convert'", &[("显著", "显着")]);
    }

    #[test]
    fn without_proof_only_words_are_converted() {
        check("simplify", "", &[("看著", "看着"), ("乾燥", "干燥"), ("回覆王乾", "回复王乾"), ("名著", "名著")]);
    }

    #[test]
    fn the_scripts_of_one_line_meet_at_the_clearest_break() {
        check(
            "simplify",
            "",
            &[
                ("负责人王乾: 他拿著，不說", "负责人王乾: 他拿着，不说"),
                ("這是很乾，很乾。王乾，已确认", "这是很干，很干。王乾，已确认"),
            ],
        );
    }

    #[test]
    fn keys_ignore_context_and_are_their_own_keys() {
        let options = "profile = 'key', converted = 'convert'";
        check("simplify", options, &[("乾縣 乾县 幹 看著 名著 沈默 ⼿⻓", "干县 干县 干 看着 名着 沉默 手长")]);
        let key = &crate::chinese::tables::KEY;
        assert!(key.singles().all(|(_, value)| key.single(value.codes()[0]).is_none()));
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
