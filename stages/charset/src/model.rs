//! How likely a text is, as a cost in bits. The build script uses this too.
//!
//! `tools/model/build.py` writes the tables. Costs in them are quarter bits.
//!
//! - `characters.bin`: for each BMP character its [`Kind`], its row in `accents.bin` (0: none), its
//!   lower case, and its cost in each CJK language.
//! - `accents.bin`: a cost for each group of Latin languages; row 0 is that of being in the group.
//! - `transitions.bin`: the signed cost of each kind after each kind.
//! - `pairs.bin`: a hash table, two 16-bit slots to a bucket, of 11 check bits and the half bits that a pair saves.

use crate::catalog::{ANY_LANGUAGE, Languages};

static CHARACTERS: &[u8; 8 << 16] = include_bytes!("../data/characters.bin");
static ACCENTS: &[u8] = include_bytes!("../data/accents.bin");
static TRANSITIONS: &[u8; KINDS.len() * KINDS.len()] = include_bytes!("../data/transitions.bin");
static PAIRS: &[u8; 4 << 18] = include_bytes!("../data/pairs.bin");

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        /// A class of characters that behave alike beside their neighbours.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[allow(missing_docs)]
        pub enum Kind { $($(#[$doc])* $kind,)* }
        const KINDS: [Kind; 31] = [$(Kind::$kind,)*];
    };
}

kinds! {
    /// The start or end of the text, a tab or a line end.
    Edge,
    Space, Digit, Punctuation, AsciiLower, AsciiUpper, LatinLower, LatinUpper, CyrillicLower, CyrillicUpper,
    GreekLower, GreekUpper, Hebrew, Arabic, Thai, OtherLetter, Han, Hiragana, Katakana, HalfKana, Hangul,
    WidePunctuation, WideAlnum,
    /// A sign that comes before a word, such as « or ¿.
    Opener,
    /// A sign that comes after a word, such as … or ™.
    Closer,
    /// A sign that may stand between letters, such as ’ or —.
    Joiner,
    Symbol, Box, Mark,
    /// Controls, private-use and unassigned characters.
    Junk,
    Jamo,
}

impl Kind {
    /// The kind of `ch`.
    #[inline]
    pub fn of(ch: char) -> Self {
        Character::of(ch).kind
    }

    /// A number for the script (0: none), and the bits that it costs to start using it.
    #[inline]
    fn script(self) -> (u8, f32) {
        static SCRIPTS: [(u8, f32); KINDS.len()] = {
            let mut scripts = [(0, 0.0); KINDS.len()];
            let mut index = 0;
            while index < KINDS.len() {
                scripts[index] = match KINDS[index] {
                    Kind::LatinLower | Kind::LatinUpper => (1, 0.0),
                    Kind::CyrillicLower | Kind::CyrillicUpper => (2, 5.0),
                    Kind::GreekLower | Kind::GreekUpper => (3, 6.0),
                    Kind::Hebrew => (4, 7.0),
                    Kind::Arabic => (5, 7.0),
                    Kind::Thai => (6, 7.0),
                    Kind::OtherLetter => (7, 8.0),
                    Kind::HalfKana => (8, 8.0),
                    Kind::Han | Kind::Hiragana | Kind::Katakana | Kind::Hangul | Kind::Jamo => (9, 0.0),
                    _ => (0, 0.0),
                };
                index += 1;
            }
            scripts
        };
        SCRIPTS[self as usize]
    }

    #[inline]
    fn is_letter(self) -> bool {
        (Self::AsciiLower..=Self::Hangul).contains(&self)
    }
}

#[derive(Clone, Copy)]
struct Character {
    kind: Kind,
    accent: u8,
    lower: u16,
    costs: [u8; 4],
}

impl Character {
    #[inline]
    fn of(ch: char) -> Self {
        let Some(&[kind, accent, low, high, costs @ ..]) = CHARACTERS.as_chunks::<8>().0.get(ch as usize) else {
            let (kind, bits) = match ch as u32 {
                0x1F000..0x1FB00 => (Kind::Symbol, 8),
                0x1D400..0x1D800 => (Kind::Symbol, 12),
                0x20000..0x32400 => (Kind::Han, 24),
                0x10000..0x1F000 => (Kind::OtherLetter, 20),
                _ => (Kind::Junk, 30),
            };
            return Self { kind, accent: 0, lower: 0, costs: [bits * 4; 4] };
        };
        Self { kind: KINDS[usize::from(kind)], accent, lower: u16::from_le_bytes([low, high]), costs }
    }
}

/// The two slots that a pair may be in, and its check bits.
#[inline(always)]
fn bucket(first: u16, second: u16) -> (&'static [u8; 4], u32) {
    let hash = (u64::from(first) << 16 | u64::from(second)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (&PAIRS.as_chunks().0[(hash >> 46) as usize], (hash >> 35) as u32 & 0x7FF)
}

#[inline]
fn pair_saving(first: u16, second: u16) -> f32 {
    let (&bucket, check) = bucket(first, second);
    let (bucket, saving) = (u32::from_le_bytes(bucket), |slot: u32| if slot >> 5 == check { slot & 31 } else { 0 });
    saving(bucket & 0xFFFF).max(saving(bucket >> 16)) as f32 * 0.5
}

/// What scoring `second` after `first` reads, if they have no case.
#[inline(always)]
pub fn bytes_read(first: char, second: char) -> [&'static u8; 2] {
    [&bucket(first as u16, second as u16).0[0], &CHARACTERS[8 * usize::from(second as u16)]]
}

const SCRIPT_CHANGE: f32 = 6.0;
/// The most that a character costs when it comes a second time, and a third.
const REPEATED: [f32; 2] = [8.0, 1.0];

/// Adds up the cost of a text, character by character, in the language that suits it best.
///
/// ```
/// use hanpipe_charset::Scorer;
/// assert!(Scorer::cost_of("测试报告") < Scorer::cost_of("娴嬭瘯鎶ュ憡"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Scorer {
    by_cjk_language: [f32; 4],
    /// Quarter bits beyond what `shared` has paid for the best group.
    by_latin_group: [u8; 16],
    shared: f32,
    previous: char,
    previous_lower: u16,
    previous_kind: Kind,
    script: u8,
    repeats: u8,
}

impl Default for Scorer {
    fn default() -> Self {
        Self::expecting(ANY_LANGUAGE)
    }
}

impl Scorer {
    #[inline]
    pub(crate) fn expecting(languages: Languages) -> Self {
        Self {
            by_cjk_language: languages,
            by_latin_group: ACCENTS.as_chunks().0[0],
            shared: 0.0,
            previous: '\n',
            previous_lower: 0,
            previous_kind: Kind::Edge,
            script: 0,
            repeats: 0,
        }
    }

    /// The cost of a whole line.
    pub fn cost_of(text: &str) -> f32 {
        let mut scorer = Self::default();
        text.chars().chain(['\n']).for_each(|ch| scorer.push(ch));
        scorer.cost()
    }

    /// The bits so far.
    #[inline]
    pub fn cost(&self) -> f32 {
        let (least, [a, b, c, d]) = (|a: f32, b: f32| if a < b { a } else { b }, self.by_cjk_language);
        self.shared + least(least(a, c), least(b, d))
    }

    /// Adds bits for something that is not a character, such as damage.
    #[inline]
    pub fn add(&mut self, bits: f32) {
        self.shared += bits;
    }

    /// Goes on after `ch` without paying for it, as after ASCII that all readings share.
    #[inline]
    pub fn skip_to(&mut self, ch: char) {
        let character = Character::of(ch);
        (self.previous, self.previous_lower, self.previous_kind) = (ch, character.lower, character.kind);
        self.repeats = 0;
    }

    /// Pays for the next character.
    #[inline(always)]
    pub fn push(&mut self, ch: char) {
        let character = Character::of(ch);
        let kind = character.kind;
        if ch == self.previous && !ch.is_ascii() && kind != Kind::Junk {
            return self.repeat(character);
        }
        let mut bits = self.transition_to(kind);
        if kind.is_letter() && self.previous_kind.is_letter() && (character.lower | self.previous_lower) >= 0x80 {
            bits -= pair_saving(self.previous_lower, character.lower);
        }
        let (script, entry) = kind.script();
        if script != self.script && script != 0 {
            bits += if self.script == 0 { entry } else { entry + SCRIPT_CHANGE };
            self.script = script;
        }
        for (sum, &cost) in self.by_cjk_language.iter_mut().zip(&character.costs) {
            *sum += f32::from(cost) * 0.25;
        }
        if character.accent != 0 {
            bits += self.add_accent(character.accent);
        }
        self.shared += bits;
        (self.previous, self.previous_lower, self.previous_kind, self.repeats) = (ch, character.lower, kind, 0);
    }

    /// Returns what that costs in the group that is now best.
    #[inline]
    fn add_accent(&mut self, accent: u8) -> f32 {
        let groups = &mut self.by_latin_group;
        for (sum, &cost) in groups.iter_mut().zip(&ACCENTS.as_chunks::<16>().0[usize::from(accent)]) {
            *sum = sum.saturating_add(cost);
        }
        let least = groups.iter().fold(u8::MAX, |least, &sum| least.min(sum));
        groups.iter_mut().for_each(|sum| *sum -= least);
        f32::from(least) * 0.25
    }

    #[inline]
    fn transition_to(&self, kind: Kind) -> f32 {
        f32::from(TRANSITIONS[self.previous_kind as usize * KINDS.len() + kind as usize] as i8) * 0.25
    }

    /// A rule or a row of stars is about as likely in every reading, however long it is.
    #[cold]
    fn repeat(&mut self, character: Character) {
        let alone = self.transition_to(character.kind) + f32::from(character.costs[0]) * 0.25;
        let accent = if character.accent == 0 { 0.0 } else { 2.0 };
        let known = pair_saving(character.lower, character.lower);
        self.shared += (alone + accent - known).clamp(0.5, REPEATED[usize::from(self.repeats)]);
        self.repeats = 1;
    }
}
