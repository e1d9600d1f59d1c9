//! The `unicode` stage.

use crate::non_ascii;
use hanpipe_stage::{Build, Context, Editor, Hint, Offsets, Outcome, Reject, Setup, Stage};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use unicode_normalization::char::{canonical_combining_class, compose, decompose_canonical, decompose_compatible};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

manual! {
"Applies a Unicode normalization form.

`nfkc` also folds width, so ，becomes a comma. It can turn a character that GBK holds into one that it
lacks (￥ into ¥); `halfwidth` never does.

| Option | Default | Meaning |
|---|---|---|
| `form` | `nfc` | `nfc`, `nfd`, `nfkc` or `nfkd`. |"
    #[derive(Default)]
    #[serde(default)]
    pub struct Unicode {
        pub form: Form,
    }
}

/// A normalization form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Form {
    #[default]
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}

impl Form {
    fn composes(self) -> bool {
        matches!(self, Self::Nfc | Self::Nfkc)
    }

    fn normalize(self, text: &str, out: &mut String) {
        match self {
            Self::Nfc => out.extend(text.nfc()),
            Self::Nfd => out.extend(text.nfd()),
            Self::Nfkc => out.extend(text.nfkc()),
            Self::Nfkd => out.extend(text.nfkd()),
        }
    }
}

impl Build for Unicode {
    fn build(self, _: &mut Setup) -> Result<Box<dyn Stage>, String> {
        Ok(Box::new(Normalizer { form: self.form, known: bytemuck::zeroed_slice_box(CACHED_CHARS) }))
    }
}

/// What a character becomes alone, if that is one character; and these flags.
#[derive(Clone, Copy)]
struct Facts(u32);

/// The first two planes.
const CACHED_CHARS: usize = 0x2_0000;

const KNOWN: u32 = 1 << 31;
/// It may reorder or combine with the character before it.
const JOINS: u32 = 1 << 30;
const SEVERAL: u32 = 1 << 29;
const HAS_MARKS: u32 = 1 << 28;

impl Facts {
    fn has(self, flags: u32) -> bool {
        self.0 & flags != 0
    }

    fn single(self) -> Option<char> {
        char::from_u32(self.0 & !(KNOWN | JOINS | HAS_MARKS))
    }
}

/// Normalizes only the short stretches that need it, since the library's iterators are slow to start and to run.
struct Normalizer {
    form: Form,
    known: Box<[AtomicU32]>,
}

impl Normalizer {
    #[inline]
    fn facts(&self, ch: char) -> Facts {
        let slot = self.known.get(ch as usize);
        match slot.map_or(0, |slot| slot.load(Relaxed)) {
            0 => {
                let facts = self.look_up(ch);
                if let Some(slot) = slot {
                    slot.store(facts.0, Relaxed);
                }
                facts
            }
            known => Facts(known),
        }
    }

    #[cold]
    fn look_up(&self, ch: char) -> Facts {
        let mut parts = Vec::new();
        match self.form {
            Form::Nfc | Form::Nfd => decompose_canonical(ch, |part| parts.push(part)),
            Form::Nfkc | Form::Nfkd => decompose_compatible(ch, |part| parts.push(part)),
        }
        let may_compose = self.form.composes() && is_nfc_quick(parts.iter().copied().take(1)) == IsNormalized::Maybe;
        let joins = may_compose || canonical_combining_class(parts[0]) != 0;
        let has_marks = parts.len() > 1 && parts.iter().any(|&part| canonical_combining_class(part) != 0);
        let mut alone = String::new();
        self.form.normalize(ch.encode_utf8(&mut [0; 4]), &mut alone);
        let flags = KNOWN | (u32::from(joins) * JOINS) | (u32::from(has_marks) * HAS_MARKS);
        Facts(flags | alone.parse::<char>().map_or(SEVERAL, u32::from))
    }

    /// A plain letter and what joins it, where that makes one character step by step.
    fn compose_simply(&self, stretch: &str) -> Option<char> {
        let mut facts = stretch.chars().map(|ch| self.facts(ch));
        let mut whole = facts.next().filter(|first| !first.has(JOINS | HAS_MARKS))?.single()?;
        let mut last_class = 0;
        for next in facts {
            let mark = next.single()?;
            let class = canonical_combining_class(mark);
            if !self.form.composes() || class < last_class {
                return None;
            }
            whole = compose(whole, mark)?;
            last_class = class;
        }
        Some(whole)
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
        let joined_len =
            |rest: &str| rest.find(|ch: char| ch.is_ascii() || !self.facts(ch).has(JOINS)).unwrap_or(rest.len());
        let mut done = 0;
        for (at, ch) in non_ascii(text) {
            let facts = self.facts(ch);
            if at < done || (!facts.has(JOINS) && facts.single() == Some(ch)) {
                continue;
            }
            let start = if facts.has(JOINS) { text.floor_char_boundary(at.saturating_sub(1)) } else { at };
            done = at + ch.len_utf8() + joined_len(&text[at + ch.len_utf8()..]);
            let out = editor.replace(start..done);
            let is_alone = done - start == ch.len_utf8();
            let single = if is_alone { facts.single() } else { self.compose_simply(&text[start..done]) };
            match single {
                Some(single) => out.push(single),
                None => self.form.normalize(&text[start..done], out),
            }
        }
        Ok(editor.finish())
    }
}

impl Stage for Normalizer {
    apply_by_edit!();

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(self.facts(ch).has(JOINS))
    }
}

#[cfg(test)]
mod tests {
    use super::Form;
    use crate::testing::{apply, check, stage};
    use proptest::prelude::*;

    #[test]
    fn forms() {
        check("unicode", "", &[("e\u{301}，", "é，")]);
        check("unicode", "form = 'nfkc'", &[("ｶﾞｲﾄﾞ ㈱ ，", "ガイド (株) ,")]);
        check("unicode", "form = 'nfd'", &[("é한", "e\u{301}\u{1112}\u{1161}\u{11ab}")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_normalizing_the_whole_text(text in "([aeoüêÅ가각ㄱㅏｶﾞか㈱ﬁ]|[\u{300}-\u{345}]|[\u{301}\u{302}\u{323}\u{1100}\u{1161}\u{11a8}\u{3099}\u{9c7}\u{9be}\u{f73}\u{212b}]|\\PC){1,8}") {
            for (name, form) in [("nfc", Form::Nfc), ("nfd", Form::Nfd), ("nfkc", Form::Nfkc), ("nfkd", Form::Nfkd)] {
                let mut expected = String::new();
                form.normalize(&text, &mut expected);
                prop_assert_eq!(apply(&*stage("unicode", &format!("form = '{name}'")), &text), expected);
            }
        }
    }
}
