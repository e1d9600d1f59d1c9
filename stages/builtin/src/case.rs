//! The `case` stage.

use hanpipe_stage::{Context, Hint, Layer, Offsets, Outcome, Reject, Stage};

manual! {
"Changes letter case, by Unicode's rules for no language in particular.

| Option | Default | Meaning |
|---|---|---|
| `to` | `lower` | `lower` or `upper`. |"
    #[derive(Default)]
    #[serde(default)]
    pub struct Case {
        pub to: To,
    }
}

/// The case to change to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum To {
    #[default]
    Lower,
    Upper,
}

/// Most CJK text lies here, and looking it up would be slow.
fn is_caseless(ch: char) -> bool {
    matches!(ch, '\u{2e00}'..='\u{a5ff}' | '\u{ac00}'..='\u{faff}')
}

impl Stage for Case {
    fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
        if crate::non_ascii(text).all(|(_, ch)| is_caseless(ch) || matches!(ch, '！'..='＠')) {
            out.push_str(text);
            if self.to == To::Lower { out.make_ascii_lowercase() } else { out.make_ascii_uppercase() }
        } else {
            out.push_str(&if self.to == To::Lower { text.to_lowercase() } else { text.to_uppercase() });
        }
        Ok(Outcome::Changed)
    }

    /// Σ becomes ς at the end of a word.
    fn apply_aligned(
        &self,
        text: &str,
        out: &mut String,
        cx: &mut Context,
        offsets: &mut Offsets,
    ) -> Result<Outcome, Reject> {
        self.apply(text, out, cx)?;
        // No character is lost, so the same number means that none has become several, as ß does.
        if out.chars().count() != text.chars().count() {
            let mut layer = Layer::default();
            for (at, ch) in text.chars().enumerate().filter(|(_, ch)| !ch.is_ascii()) {
                layer.push(at, 1, if self.to == To::Lower { ch.to_lowercase().len() } else { ch.to_uppercase().len() });
            }
            offsets.push(layer);
        }
        Ok(Outcome::Changed)
    }

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(ch == 'Σ' && self.to == To::Lower)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn both_ways() {
        check("case", "", &[("GPU显卡，Ok", "gpu显卡，ok"), ("ＧÉ ΟΔΟΣ", "ｇé οδος")]);
        check("case", "to = 'upper'", &[("straße 好", "STRASSE 好"), ("ok好", "OK好")]);
    }

    #[test]
    fn caseless_ranges_have_no_case() {
        assert!(
            ('\0'..='\u{ffff}')
                .filter(|&ch| super::is_caseless(ch))
                .all(|ch| ch.to_lowercase().eq([ch]) && ch.to_uppercase().eq([ch]))
        );
    }
}
