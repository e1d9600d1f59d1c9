//! The `traditionalize` stage.

use crate::chinese::{Conversion, Converted, Japanese, Script, tables};
use crate::phrases::Lexicon;
use hanpipe_stage::{Build, Setup, Stage};
use std::collections::BTreeMap;
use std::path::PathBuf;

manual! {
"Turns Simplified Chinese into Traditional, and leaves what is Traditional already.

It tells the scripts apart as `simplify` does, and gives the bytes of OpenCC 1.4.2 with the same options.
A character that the output encoding holds is never turned into one that it lacks.

| Option | Default | Meaning |
|---|---|---|
| `profile` | `s2t` | `s2t`; `s2tw` and `s2hk` write the variants of Taiwan and Hong Kong; `s2twp` and `s2hkp` also their terms. |
| `converted` | `keep` | `keep` or `convert` text that is Traditional already (范志明, 萬里). |
| `phrases` | `true` | `false` uses the plain character table, which turns 头发 into 頭發. |
| `rare` | `false` | Has no effect: OpenCC has no rare table in this direction. |
| `japanese` | `keep` | As in `simplify`. |
| `dictionary` | none | As in `simplify`. |
| `entries` | none | As in `simplify`. |"
    #[serde(default)]
    pub struct Traditionalize {
        pub profile: Profile,
        pub phrases: bool,
        pub rare: bool,
        pub japanese: Japanese,
        pub converted: Converted,
        pub dictionary: Vec<PathBuf>,
        pub entries: BTreeMap<String, String>,
    }
}

impl Default for Traditionalize {
    fn default() -> Self {
        Self {
            profile: Profile::S2t,
            phrases: true,
            rare: false,
            japanese: Japanese::Keep,
            converted: Converted::Keep,
            dictionary: Vec::new(),
            entries: BTreeMap::new(),
        }
    }
}

/// One of OpenCC's configurations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Profile {
    S2t,
    S2tw,
    S2twp,
    S2hk,
    S2hkp,
}

impl Build for Traditionalize {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        let steps: Vec<&Lexicon> = match self.profile {
            Profile::S2t => vec![&tables::ST],
            Profile::S2tw => vec![&tables::ST, &tables::TO_TW],
            Profile::S2twp => vec![&tables::ST, &tables::TO_TW_TERMS],
            Profile::S2hk => vec![&tables::ST, &tables::TO_HK],
            Profile::S2hkp => vec![&tables::ST, &tables::TO_HK_TERMS],
        };
        let Self { phrases, japanese, converted, dictionary, entries, .. } = self;
        Conversion { target: Script::Traditional, steps, phrases, japanese, converted, dictionary, entries }
            .build(setup)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_for, check_unchanged};

    #[test]
    fn phrases_and_profiles_decide() {
        check("traditionalize", "", &[("理发以后发现里面", "理髮以後發現裏面")]);
        check("traditionalize", "phrases = false", &[("头发", "頭發")]);
        check("traditionalize", "profile = 's2twp'", &[("里面的鼠标", "裡面的滑鼠")]);
    }

    #[test]
    fn traditional_text_is_left() {
        for profile in ["s2t", "s2tw", "s2twp", "s2hk"] {
            let texts = ["聯絡人：范志明，台北市萬里區", "范志明", "卑南庄廢庄併入臺東", "這份文件干擾了呂后"];
            check_unchanged("traditionalize", &format!("profile = '{profile}'"), &texts);
        }
        check(
            "traditionalize",
            "",
            &[("联系人 范例: 萬里區", "聯繫人 範例: 萬里區"), ("以后", "以後"), ("村庄", "村莊"), ("完成后", "完成後")],
        );
        check("traditionalize", "converted = 'convert'", &[("萬里區", "萬裏區")]);
    }

    #[test]
    fn what_the_output_lacks_is_converted_in_traditional_text_too() {
        check("traditionalize", "profile = 's2tw'", &[("因爲", "因爲")]);
        check_for("big5", "traditionalize", "profile = 's2tw'", &[("因爲", "因為")]);
    }

    #[test]
    fn text_stays_inside_the_output_encoding() {
        check("traditionalize", "", &[("这人群", "這人羣")]);
        check_for("big5", "traditionalize", "", &[("这人群", "這人群")]);
        check_for("big5", "traditionalize", "profile = 's2tw'", &[("因为人群", "因為人群")]);
    }
}
