//! The offsets of a pass through a lexicon.

use super::{Codes, Constraint, Lexicon, NOT_A_CHAR};
use hanpipe_stage::{Layer, Offsets};
use std::cell::RefCell;

/// How a phrase and a value of the same length correspond.
#[derive(Clone, Copy, PartialEq)]
pub enum Phrases {
    /// Place by place, as 頭髮 and 头发.
    Spellings,
    /// As wholes, such as 滑鼠 and 鼠标, unless the value is just what the characters become alone.
    Terms,
    /// As wholes.
    Whole,
}

impl Codes {
    /// [`replace`](Self::replace), which adds a layer to any `offsets`.
    #[inline]
    pub fn replace_aligned(
        &mut self,
        lexicon: &Lexicon,
        matches_phrases: bool,
        constraint: &impl Constraint,
        phrases: Phrases,
        offsets: Option<&mut Offsets>,
    ) {
        let Some(offsets) = offsets else { return self.replace(lexicon, matches_phrases, constraint) };
        let recorder = Recorder { constraint, lexicon, phrases, progress: RefCell::default() };
        self.replace(lexicon, matches_phrases, &recorder);
        offsets.push(recorder.progress.into_inner().layer);
    }
}

/// A constraint sees each match but those of one character for another, which is just what offsets need.
struct Recorder<'a, C> {
    constraint: &'a C,
    lexicon: &'a Lexicon,
    phrases: Phrases,
    progress: RefCell<Progress>,
}

#[derive(Default)]
struct Progress {
    layer: Layer,
    /// So many codes of the output hold so many characters.
    counted: usize,
    chars: usize,
}

fn chars(codes: &[u32]) -> impl Iterator<Item = u32> {
    codes.iter().copied().filter(|&code| code != NOT_A_CHAR)
}

impl<C> Recorder<'_, C> {
    fn is_place_by_place(&self, key: &[u32], value: &[u32]) -> bool {
        let is_as_alone = |(&code, result)| self.lexicon.longest(&[code]).1.codes() == [result];
        match self.phrases {
            Phrases::Spellings => true,
            Phrases::Terms => key == value || key.iter().zip(chars(value)).all(is_as_alone),
            Phrases::Whole => false,
        }
    }
}

impl<C: Constraint> Constraint for Recorder<'_, C> {
    #[inline(always)]
    fn may_refuse(&self, code: u32) -> bool {
        self.constraint.may_refuse(code)
    }

    fn amend(&self, key: &[u32], output: &mut Vec<u32>, start: usize) {
        self.constraint.amend(key, output, start);
        let value = &output[start..];
        let old_len = chars(key).count();
        let new_len = chars(value).count();
        if old_len == new_len && (old_len <= 1 || self.is_place_by_place(key, value)) {
            return;
        }
        let progress = &mut *self.progress.borrow_mut();
        progress.chars += chars(&output[progress.counted..start]).count();
        progress.counted = start;
        progress.layer.push(progress.layer.old_position(progress.chars), old_len, new_len);
    }
}
