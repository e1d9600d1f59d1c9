//! A quick look at which mistakes could have made a text, so that good text is not searched.

use super::baked;
use super::mistakes::{BIG5_AS_GBK, LEGACY_AS_WESTERN, MISTAKES, Mistake, UTF8_AS_PAIRS};
use super::search::looks_promising;
use super::traits::{BIG5_STRETCH, CONTROL, LOWER_CASE, RUIN, TRIGGER, Traits, WESTERN};
use crate::non_ascii;
use hanpipe_charset::Kind;

#[inline(always)]
fn traits_of(ch: char) -> Traits {
    match baked::traits(ch) {
        Some(traits) => traits,
        // Big5 has hanzi there, whose first byte may go on with a UTF-8 character.
        None if Kind::of(ch) == Kind::Han => Traits::look_up(ch),
        None => Traits { as_big5: i8::MIN, ..Traits::default() },
    }
}

/// Text without such a character is never changed.
pub fn is_trigger(ch: char) -> bool {
    !ch.is_ascii() && traits_of(ch).flags & TRIGGER != 0
}

/// What a text shows signs of.
#[derive(Clone, Copy)]
pub struct Signs {
    mistakes: u16,
    flags: u8,
}

impl Signs {
    pub fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        let (mut mistakes, mut flags, mut big5_stretch) = (0, 0, 0);
        let (mut previous, mut before_that, mut previous_end) = (Traits::default(), Traits::default(), usize::MAX - 1);
        for (at, ch) in non_ascii(text) {
            let (traits, end) = (traits_of(ch), at + ch.len_utf8());
            if at != previous_end {
                (before_that, previous) =
                    (if at == previous_end + 1 { previous } else { Traits::default() }, Traits::default());
            }
            let telling = if previous.flags & TRIGGER != 0 { previous.leads & !previous.weakly } else { 0 };
            let (after_lead, weak_row) =
                (telling & traits.follows, before_that.weakly & previous.weakly & traits.weakly);
            let (before, after) = (bytes.get(at.wrapping_sub(1)).copied(), bytes.get(end).copied());
            let touches_ascii = (at != previous_end) | after.is_some_and(|byte| byte.is_ascii());
            if (after_lead | weak_row | (traits.leads * u16::from(touches_ascii))) & !mistakes != 0 {
                let beside_letter = [before, after].iter().flatten().any(u8::is_ascii_alphabetic);
                for (signs, back) in
                    [(after_lead, 1), (weak_row, 2), (if beside_letter { traits.weakly } else { 0 }, 0)]
                {
                    mistakes |= confirmed(signs & !mistakes, text, at, back);
                }
                mistakes |= if matches!(after, Some(b'?' | b' ')) { lossy_leads(traits, ch, after) } else { 0 };
            }
            let lower_case =
                traits.flags & before_that.flags & if previous.flags == 0 { LOWER_CASE } else { previous.flags };
            if traits.flags & before_that.flags & WESTERN != 0 && lower_case & LOWER_CASE == 0 {
                mistakes |= LEGACY_AS_WESTERN;
            }
            big5_stretch = (big5_stretch + i32::from(traits.as_big5)).max(0);
            mistakes |= if big5_stretch >= BIG5_STRETCH { BIG5_AS_GBK } else { 0 };
            (flags, before_that, previous, previous_end) = (flags | traits.flags, previous, traits, end);
        }
        Self { mistakes: if flags & TRIGGER == 0 { 0 } else { mistakes }, flags }
    }

    pub fn is_empty(self) -> bool {
        self.mistakes == 0 && self.flags & (CONTROL | RUIN) == 0
    }

    pub fn has_control(self) -> bool {
        self.flags & CONTROL != 0
    }

    pub fn has_ruin(self) -> bool {
        self.flags & RUIN != 0
    }

    pub fn mistakes(self) -> impl Iterator<Item = &'static Mistake> {
        MISTAKES
            .iter()
            .enumerate()
            .filter(move |(index, _)| self.mistakes >> index & 1 != 0)
            .map(|(_, mistake)| mistake)
    }
}

/// Those of the mistakes `signs` that are worth a search, for a sign that starts `back` characters before `at`.
/// Good CJK text shows signs of misread pairs all the time, so those get a closer look.
#[inline]
fn confirmed(mut signs: u16, text: &str, at: usize, back: usize) -> u16 {
    let mut doubted = signs & UTF8_AS_PAIRS;
    while doubted != 0 {
        let (index, start) = (doubted.trailing_zeros(), text[..at].char_indices().rev().take(back).last());
        signs &=
            !(u16::from(!looks_promising(&MISTAKES[index as usize], text, start.map_or(at, |start| start.0))) << index);
        doubted &= doubted - 1;
    }
    signs
}

/// The mistakes in which `ch` leads a character that goes on with a lost byte or with A0 as a space.
/// Words end in most letters, so only these two count before a space.
fn lossy_leads(traits: Traits, ch: char, after: Option<u8>) -> u16 {
    if after == Some(b'?') || matches!(ch, 'Ã' | 'Â') { traits.leads & !traits.weakly } else { 0 }
}
