//! The `traditionalize` stage.

use crate::chinese::{Converter, Japanese, tables};
use crate::phrases::Lexicon;
use hanpipe_stage::{Build, Setup, Stage};
use std::collections::BTreeMap;
use std::path::PathBuf;

manual! {
"Turns Simplified Chinese into Traditional, with the results of OpenCC 1.4.2.

As in `simplify`, a character that the output encoding holds is never turned into one that it lacks.

| Option | Default | Meaning |
|---|---|---|
| `profile` | `s2t` | `s2t`; `s2tw` and `s2hk` write the variants of Taiwan and Hong Kong; `s2twp` and `s2hkp` also their terms. |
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
        pub dictionary: Vec<PathBuf>,
        pub entries: BTreeMap<String, String>,
    }
}

impl Default for Traditionalize {
    fn default() -> Self {
        let (dictionary, entries) = Default::default();
        Self { profile: Profile::S2t, phrases: true, rare: false, japanese: Japanese::Keep, dictionary, entries }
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
        Converter::build(steps, self.phrases, self.japanese, (&self.dictionary, &self.entries), setup)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_for};

    #[test]
    fn phrases_and_profiles_decide() {
        check("traditionalize", "", &[("理发以后发现里面", "理髮以後發現裏面")]);
        check("traditionalize", "phrases = false", &[("头发", "頭發")]);
        check("traditionalize", "profile = 's2twp'", &[("里面的鼠标", "裡面的滑鼠")]);
    }

    #[test]
    fn text_stays_inside_the_output_encoding() {
        check("traditionalize", "", &[("人群", "人羣")]);
        check_for("big5", "traditionalize", "", &[("人群", "人群")]);
        check_for("big5", "traditionalize", "profile = 's2tw'", &[("因为人群", "因為人群")]);
    }
}
