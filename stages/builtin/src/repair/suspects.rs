//! A quick look at which mistakes could have made a text, so that good text is not searched.

use super::atoms::is_usual;
use super::mistakes::{BIG5_AS_GBK, LEGACY_AS_WESTERN, MISTAKES, Mistake};
use super::unread::Unreader;
use crate::non_ascii;
use hanpipe_charset::{Encoding, Kind, Scorer};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a character says on its own. The masks have a bit for each of [`MISTAKES`].
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Traits {
    /// Its bytes start a UTF-8 character, or are a whole one.
    leads: u16,
    /// Its bytes go on with a UTF-8 character.
    follows: u16,
    /// Of those that it leads, the ones where it is a whole two-byte character and a usual one itself.
    weakly: u16,
    flags: u8,
    /// Bits by which its GBK code is likelier as Big5.
    as_big5: i8,
}

const KNOWN: u8 = 1;
const TRIGGER: u8 = 2;
/// windows-1252 has it.
const WESTERN: u8 = 4;
const LOWER_CASE: u8 = 8;
const CONTROL: u8 = 16;
const RUIN: u8 = 32;

/// A character that costs this many bits is rare in every language.
const RARE: f32 = 15.5;
/// A hanzi that costs less than this is no sign of mojibake, which always has rarer ones too.
const COMMON: f32 = 13.0;
/// Big5 read as GBK has a character that is this much likelier as Big5, and a stretch that is this much so.
const BIG5_CHARACTER: i8 = 7;
const BIG5_STRETCH: i32 = 18;

fn cost_alone(ch: char, mut scorer: Scorer) -> f32 {
    scorer.skip_to(if Kind::of(ch) == Kind::Katakana { 'ヸ' } else { ' ' });
    scorer.push(ch);
    scorer.cost()
}

impl Traits {
    #[inline]
    fn of(ch: char) -> Self {
        static KNOWN_TRAITS: [AtomicU64; 0x10000] = [const { AtomicU64::new(0) }; _];
        let Some(slot) = KNOWN_TRAITS.get(ch as usize) else { return Self::beyond_bmp(ch) };
        if slot.load(Relaxed) == 0 {
            slot.store(bytemuck::cast(Self::look_up(ch)), Relaxed);
        }
        bytemuck::cast(slot.load(Relaxed))
    }

    /// Big5 has hanzi there, whose first byte may go on with a UTF-8 character.
    fn beyond_bmp(ch: char) -> Self {
        if Kind::of(ch) == Kind::Han { Self::look_up(ch) } else { Self { as_big5: i8::MIN, ..Self::default() } }
    }

    #[cold]
    fn look_up(ch: char) -> Self {
        let mut traits = Self { flags: KNOWN, as_big5: i8::MIN, ..Self::default() };
        let cost = cost_alone(ch, Scorer::default());
        for (index, mistake) in MISTAKES.iter().enumerate().filter(|(_, mistake)| mistake.written == Encoding::UTF_8) {
            traits.add_utf8_role(1 << index, mistake, ch, cost);
        }
        let as_big5 =
            Unreader::of(Encoding::GBK).code(ch).and_then(|code| Encoding::BIG5.decode_one(&code.to_be_bytes()));
        if let Some(big5) = as_big5.filter(|big5| big5.len == 2) {
            traits.as_big5 = (cost - cost_alone(big5.ch, Encoding::BIG5.scorer())) as i8;
        }
        let is_western = ch < '\u{3000}' && Unreader::of(Encoding::WINDOWS_1252).code(ch).is_some();
        let is_ruin = ch == '锟' || ch == char::REPLACEMENT_CHARACTER;
        for (flag, holds) in [
            (WESTERN, is_western),
            (LOWER_CASE, Kind::of(ch) == Kind::LatinLower),
            (CONTROL, ch.is_control()),
            (RUIN, is_ruin),
            (TRIGGER, is_western || is_ruin || traits.as_big5 >= BIG5_CHARACTER),
        ] {
            traits.flags |= if holds { flag } else { 0 };
        }
        // Good text is full of these, and mojibake is never made of them alone.
        traits.flags &= if "“”‘’–—…·".contains(ch) { !TRIGGER } else { !0 };
        traits
    }

    fn add_utf8_role(&mut self, bit: u16, mistake: &Mistake, ch: char, cost: f32) {
        if ch == char::REPLACEMENT_CHARACTER {
            self.follows |= bit;
        }
        if !mistake.reads_pairs() && Kind::of(ch) == Kind::Han {
            return;
        }
        let Some(code) = Unreader::of(mistake.read).code(ch) else { return };
        match code.to_be_bytes() {
            [0, 0x80..=0xBF] | [0x80..=0xBF, _] => self.follows |= bit,
            [0, 0xC2..=0xF4] | [0xE0..=0xF4, 0x80..=0xBF] => {
                self.leads |= bit;
                self.flags |= if cost < COMMON && Kind::of(ch) == Kind::Han { 0 } else { TRIGGER };
            }
            [row @ 0xC2..=0xDF, 0x80..=0xBF] => {
                (self.leads, self.weakly) = (self.leads | bit, self.weakly | bit);
                // Row C3 holds the usual accented letters.
                let was_usual = Encoding::UTF_8.decode_one(&code.to_be_bytes()).is_some_and(|was| is_usual(was.ch));
                let is_telling = was_usual && cost >= RARE - if row == 0xC3 { 3.0 } else { 0.0 };
                self.flags |= if is_telling { TRIGGER } else { 0 };
            }
            _ => {}
        }
    }
}

/// Text without such a character is never changed.
pub fn is_trigger(ch: char) -> bool {
    !ch.is_ascii() && Traits::of(ch).flags & TRIGGER != 0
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
            let (traits, end) = (Traits::of(ch), at + ch.len_utf8());
            if at != previous_end {
                (before_that, previous) =
                    (if at == previous_end + 1 { previous } else { Traits::default() }, Traits::default());
            }
            mistakes |=
                previous.leads & !previous.weakly & traits.follows & if previous.flags & TRIGGER != 0 { !0 } else { 0 }
                    | before_that.weakly & previous.weakly & traits.weakly;
            if traits.leads != 0 {
                let (before, after) = (at.checked_sub(1).map(|at| bytes[at]), bytes.get(end).copied());
                let beside_letter = [before, after].iter().flatten().any(u8::is_ascii_alphabetic);
                mistakes |= if beside_letter { traits.weakly } else { 0 };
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

/// The mistakes in which `ch` leads a character that goes on with a lost byte or with A0 as a space.
/// Words end in most letters, so only these two count before a space.
fn lossy_leads(traits: Traits, ch: char, after: Option<u8>) -> u16 {
    if after == Some(b'?') || matches!(ch, 'Ã' | 'Â') { traits.leads & !traits.weakly } else { 0 }
}
