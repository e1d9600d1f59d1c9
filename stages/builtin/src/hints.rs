//! Holding a stage from outside to its hints.

use hanpipe_stage::{Context, Editor, FieldInfo, Hint, Offsets, Outcome, Reject, Stage, catch_panic};
use rustc_hash::FxHashSet;
use std::sync::OnceLock;

/// Gives the stage any text that has no trigger one character at a time, as a kernel's table does.
///
/// So a wrong hint gives the same output on every path and in every run, and shows in the shortest test. The built-in
/// stages do without this, as tests check their hints.
pub struct HeldToHints {
    stage: Box<dyn Stage>,
    pairs: FxHashSet<[char; 2]>,
    ascii: [OnceLock<AsciiRule>; 128],
}

/// What the stage does with an ASCII character. Most text is ASCII, and this spares it two calls for each.
#[derive(Clone, Copy, PartialEq)]
enum AsciiRule {
    Trigger,
    Keeps,
    Acts,
}

impl HeldToHints {
    pub fn new(stage: Box<dyn Stage>) -> Self {
        Self { pairs: stage.trigger_pairs().into_iter().collect(), stage, ascii: [const { OnceLock::new() }; _] }
    }

    #[inline]
    fn ascii_rule(&self, ch: char) -> Option<AsciiRule> {
        Some(*self.ascii.get(ch as usize)?.get_or_init(|| self.learn_rule(ch)))
    }

    fn learn_rule(&self, ch: char) -> AsciiRule {
        if self.stage.hint(ch) == Hint::Trigger {
            return AsciiRule::Trigger;
        }
        let mut cx = Context::default();
        let outcome = catch_panic(|| self.stage.apply(ch.encode_utf8(&mut [0; 4]), &mut String::new(), &mut cx));
        if outcome == Ok(Ok(Outcome::Unchanged)) && cx == Context::default() {
            AsciiRule::Keeps
        } else {
            AsciiRule::Acts
        }
    }

    fn is_triggered(&self, text: &str) -> bool {
        let mut previous = None;
        text.chars().any(|ch| {
            let is_trigger = match self.ascii_rule(ch) {
                Some(rule) => rule == AsciiRule::Trigger,
                None => self.stage.hint(ch) == Hint::Trigger,
            };
            is_trigger || previous.replace(ch).is_some_and(|first| self.pairs.contains(&[first, ch]))
        })
    }

    #[inline]
    fn edit(
        &self,
        text: &str,
        out: &mut String,
        cx: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        if text.is_empty() || self.needs_field() || self.is_triggered(text) {
            return match offsets {
                Some(offsets) => self.stage.apply_aligned(text, out, cx, offsets),
                None => self.stage.apply(text, out, cx),
            };
        }
        let mut editor = Editor::aligned(text, out, offsets);
        let mut result = String::new();
        for (at, ch) in text.char_indices().filter(|&(_, ch)| self.ascii_rule(ch) != Some(AsciiRule::Keeps)) {
            let range = at..at + ch.len_utf8();
            result.clear();
            if self.stage.apply(&text[range.clone()], &mut result, cx)? == Outcome::Changed {
                editor.replace(range).push_str(&result);
            }
        }
        Ok(editor.finish())
    }
}

impl Stage for HeldToHints {
    apply_by_edit!();

    fn needs_field(&self) -> bool {
        self.stage.needs_field()
    }

    fn apply_to_field(
        &self,
        field: &FieldInfo,
        text: &str,
        out: &mut String,
        cx: &mut Context,
    ) -> Result<Outcome, Reject> {
        self.stage.apply_to_field(field, text, out, cx)
    }

    fn hint(&self, ch: char) -> Hint {
        self.stage.hint(ch)
    }

    fn trigger_pairs(&self) -> Vec<[char; 2]> {
        self.pairs.iter().copied().collect()
    }

    fn skips_japanese(&self) -> bool {
        self.stage.skips_japanese()
    }
}
