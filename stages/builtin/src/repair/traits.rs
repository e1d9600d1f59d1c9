//! What a character says about the mistakes that could have made it. The build script bakes this for the BMP.

use super::mistakes::{MISTAKES, Mistake};
use super::unread::Unreader;
use hanpipe_charset::{Encoding, Kind, Scorer};

/// The masks have a bit for each of [`MISTAKES`].
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Traits {
    /// Its bytes start a UTF-8 character, or are a whole one.
    pub leads: u16,
    /// Its bytes go on with a UTF-8 character.
    pub follows: u16,
    /// Of those that it leads, the ones where it is a whole two-byte character and a usual one itself.
    pub weakly: u16,
    pub flags: u8,
    /// Bits by which its GBK code is likelier as Big5.
    pub as_big5: i8,
}

pub const TRIGGER: u8 = 1;
/// windows-1252 has it.
pub const WESTERN: u8 = 2;
pub const LOWER_CASE: u8 = 4;
pub const CONTROL: u8 = 8;
pub const RUIN: u8 = 16;
/// Tells a character from a gap, which has no flags.
const PRESENT: u8 = 32;

/// A character that costs this many bits is rare in every language.
const RARE: f32 = 15.5;
/// A hanzi that costs less than this is no sign of mojibake, which always has rarer ones too.
const COMMON: f32 = 13.0;
/// Big5 read as GBK has a character that is this much likelier as Big5, and a stretch that is this much so.
const BIG5_CHARACTER: i8 = 7;
pub const BIG5_STRETCH: i32 = 18;

fn cost_alone(ch: char, mut scorer: Scorer) -> f32 {
    scorer.skip_to(if Kind::of(ch) == Kind::Katakana { 'ヸ' } else { ' ' });
    scorer.push(ch);
    scorer.cost()
}

impl Traits {
    #[cold]
    pub fn look_up(ch: char) -> Self {
        let mut traits = Self { flags: PRESENT, as_big5: i8::MIN, ..Self::default() };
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

    #[inline(always)]
    pub fn swapped_if_big_endian(self) -> Self {
        Self { leads: self.leads.to_le(), follows: self.follows.to_le(), weakly: self.weakly.to_le(), ..self }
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

/// Whether `ch` is not one of the two-byte characters that two signs make by chance more often than any text has them.
pub fn is_usual(ch: char) -> bool {
    !matches!(ch, 'ſ'..='Ɵ' | 'Ʊ'..='ȗ' | 'Ȝ'..='\u{2ff}' | '\u{324}'..='\u{385}' | 'Ϗ'..='Ͽ' | 'Ѡ'..='ҏ' | 'Ӫ'..='\u{5af}' | '\u{6d5}'..='\u{7ff}')
}
