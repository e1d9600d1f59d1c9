//! The language model: how likely a text is, as a cost. The build script uses this too.
//!
//! Each language has a back-off model of character trigrams and bigrams. `tools/model/build.py` writes the tables:
//!
//! - `characters.bin`: for each BMP character, its folded form, its class and its case.
//! - `unigrams.bin`: for each BMP character, its cost in each language.
//! - `back_off.bin`: for each language and two classes, what the transition costs beyond the second character's
//!   unigram, and what it costs more that the bigram is unknown.
//! - `cases.bin`: the cost of each case after each two.
//! - `ngrams.bin`: a hash table with four slots in a bucket, each of 24 check bits and a cost.

static CHARACTERS: &[u8; 4 << 16] = include_bytes!("../data/characters.bin");
static UNIGRAMS: &[u8; LANGUAGES << 16] = include_bytes!("../data/unigrams.bin");
static BACK_OFF: &[u8; 4 * LANGUAGES * CLASSES * CLASSES] = include_bytes!("../data/back_off.bin");
static CASES: &[u8; 27] = include_bytes!("../data/cases.bin");
static NGRAMS: &[u8; 16 * BUCKETS] = include_bytes!("../data/ngrams.bin");

const LANGUAGES: usize = 16;
const CLASSES: usize = 48;
const BUCKETS: usize = 3 << 16;

/// A negative logarithm of a probability, in quarter bits.
pub type Cost = i32;
/// The cost of a probability of one half.
pub const BIT: Cost = 4;

/// As `TRIGRAM_BACK_OFF` in `tools/model/ngrams.py`.
const UNKNOWN_TRIGRAM: Cost = 2 * BIT;
/// As `RARE_CONTEXT` there: after a rarer character, an unknown n-gram is no surprise.
const RARE_CONTEXT: Cost = 16 * BIT;
/// The model knows only the block of 1,024 that a character beyond the BMP is in.
const WITHIN_BLOCK: Cost = 9 * BIT;
/// The most that a character costs straight after itself. Any character may be doubled.
const DOUBLED: Cost = 8 * BIT;
/// A ruler or a border repeats up to this many characters.
const LONGEST_PERIOD: u32 = 6;
/// What each place down an encoding's list of languages costs, and what a language costs that is not on it.
const NEXT_LANGUAGE: u16 = 2 * BIT as u16;
const UNLISTED_LANGUAGE: u16 = 9 * BIT as u16;
/// A few languages this close by their unigrams are all tried.
const LANGUAGE_BEAM: u16 = 6 * BIT as u16;
/// More for each accented letter, since how common that is in a group says little of each of its languages.
const ACCENT_BEAM: u16 = 3 * BIT as u16;
const MOST_CONTENDERS: usize = 3;
/// What it costs that a word is in another language than its line. Its unigrams must gain twice that.
const CHANGE_OF_LANGUAGE: u16 = 5 * BIT as u16;

/// A language, or a group of languages that share a code page. The order is that of `tools/model/corpus.py`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// English, with its units, prices, formulas and boxes.
    Signs,
    Simplified,
    Traditional,
    Japanese,
    Korean,
    Western,
    Central,
    Baltic,
    Turkish,
    Vietnamese,
    Cyrillic,
    Greek,
    Hebrew,
    Arabic,
    Thai,
}

/// The prior cost of each language. The last one has all those that no legacy encoding is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Languages([u16; LANGUAGES]);

impl Languages {
    /// For Unicode text.
    pub const ANY: Self = Self([NEXT_LANGUAGE; LANGUAGES]);

    /// For an encoding that is used for the `listed` languages, the commonest first.
    pub(crate) const fn of(listed: &[Language]) -> Self {
        let mut costs = [UNLISTED_LANGUAGE; LANGUAGES];
        let mut place = 0;
        while place < listed.len() {
            costs[listed[place] as usize] = place as u16 * NEXT_LANGUAGE;
            place += 1;
        }
        Self(costs)
    }

    /// What up to 256 characters of `text` cost in each language, from their frequencies alone, prior and all.
    #[inline]
    fn unigram_costs(&self, text: impl Iterator<Item = char>) -> [u16; LANGUAGES] {
        let mut sums = self.0;
        for ch in text.filter(|ch| !ch.is_ascii()).take(256) {
            for (sum, &cost) in sums.iter_mut().zip(unigrams(table_index(ch))) {
                *sum = sum.saturating_add(cost.into());
            }
        }
        sums
    }

    /// A quick estimate for up to 256 characters, from each one's frequency alone. ASCII is left out.
    #[inline]
    pub fn unigram_cost(&self, text: impl Iterator<Item = char>) -> Cost {
        cheapest(&self.unigram_costs(text)).1.into()
    }

    /// A scorer at the start of a line, in the language that suits `sample`, with that language's prior paid.
    #[inline]
    pub fn scorer(&self, sample: impl Iterator<Item = char>) -> Scorer {
        self.start(cheapest(&self.unigram_costs(sample)).0)
    }

    /// The same for each language that may suit `sample` best, the likeliest first. A few signs or accents leave several.
    #[inline]
    pub fn scorers(&self, sample: impl Iterator<Item = char>) -> impl Iterator<Item = Scorer> {
        let mut beam = LANGUAGE_BEAM;
        let mut costs =
            self.unigram_costs(sample.inspect(|ch| beam += if matches!(ch, 'À'..='ɏ') { ACCENT_BEAM } else { 0 }));
        let limit = cheapest(&costs).1.saturating_add(beam);
        let contenders = std::iter::from_fn(move || {
            let (language, cost) = cheapest(&costs);
            costs[usize::from(language)] = u16::MAX;
            (cost <= limit).then(|| self.start(language))
        });
        contenders.take(MOST_CONTENDERS)
    }

    #[inline]
    fn start(&self, language: u8) -> Scorer {
        let cost = self.0[usize::from(language)].into();
        Scorer {
            language,
            cost,
            history: u128::from(b'\n') * 0x1_0001,
            before: [Character::of('\n'); 2],
            last_beyond_bmp: '\0',
        }
    }

    /// Has `scorer` go on in another language, if `sample` is plainly in one.
    #[inline]
    pub fn follow(&self, scorer: &mut Scorer, sample: impl Iterator<Item = char>) {
        let costs = self.unigram_costs(sample);
        let (language, least) = cheapest(&costs);
        if costs[usize::from(scorer.language)] - least > 2 * CHANGE_OF_LANGUAGE {
            scorer.language = language;
            scorer.add((CHANGE_OF_LANGUAGE + self.0[usize::from(language)]).into());
        }
    }

    /// The cost of `text` as a whole line.
    ///
    /// ```
    /// use hanpipe_charset::Languages;
    /// assert!(Languages::ANY.line_cost("测试报告") < Languages::ANY.line_cost("娴嬭瘯鎶ュ憡"));
    /// ```
    pub fn line_cost(&self, text: &str) -> Cost {
        let mut scorer = self.scorer(text.chars());
        text.chars().chain(['\n']).for_each(|ch| scorer.push(ch));
        scorer.cost()
    }
}

/// The first language with the least of `costs`, and that.
#[inline(always)]
fn cheapest(costs: &[u16; LANGUAGES]) -> (u8, u16) {
    let least = costs.iter().fold(u16::MAX, |least, &cost| least.min(cost));
    (costs.iter().position(|&cost| cost == least).unwrap_or(0) as u8, least)
}

/// The cost of `ch` in the CJK language that has it most often.
#[allow(dead_code, reason = "only the build script calls it")]
pub(crate) fn cjk_unigram(ch: char) -> Cost {
    let costs = &unigrams(table_index(ch))[Language::Simplified as usize..=Language::Korean as usize];
    costs.iter().fold(u8::MAX, |least, &cost| least.min(cost)).into()
}

/// Each block beyond the BMP has the place of a surrogate.
#[inline(always)]
fn table_index(ch: char) -> u16 {
    u16::try_from(ch).unwrap_or_else(|_| 0xD800 + (ch as u32 >> 10).min(0x100) as u16)
}

#[inline(always)]
fn unigrams(index: u16) -> &'static [u8; LANGUAGES] {
    &UNIGRAMS.as_chunks().0[usize::from(index)]
}

#[derive(Clone, Copy, Debug)]
struct Character {
    /// In lower case, with one form for all digits, and one for all that ends a field.
    folded: u16,
    class: u8,
    /// The case (none, lower or upper) in two bits, and above them whether it is Han or Hangul.
    flags: u8,
}

impl Character {
    #[inline(always)]
    fn of(ch: char) -> Self {
        let [low, high, class, flags] = CHARACTERS.as_chunks().0[usize::from(table_index(ch))];
        Self { folded: u16::from_le_bytes([low, high]), class, flags }
    }

    #[inline(always)]
    fn case(self) -> usize {
        usize::from(self.flags & 3)
    }

    /// There are too many Han and Hangul characters for trigrams.
    #[inline(always)]
    fn has_trigrams(self) -> bool {
        self.flags & 4 == 0
    }
}

/// Adds up the cost of a text in one language, character by character.
#[derive(Clone, Copy, Debug)]
pub struct Scorer {
    language: u8,
    cost: Cost,
    /// The last eight folded characters, the latest lowest.
    history: u128,
    /// The last two characters, the latest last.
    before: [Character; 2],
    last_beyond_bmp: char,
}

impl Scorer {
    /// The cost so far.
    #[inline]
    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// Adds the cost of something that is not a character, such as damage.
    #[inline]
    pub fn add(&mut self, cost: Cost) {
        self.cost = self.cost.saturating_add(cost);
    }

    /// Takes `ch` as context without paying for it, as for ASCII that all readings share.
    #[inline]
    pub fn skip(&mut self, ch: char) {
        self.advance(Character::of(ch));
    }

    /// Pays for the next character.
    #[inline]
    pub fn push(&mut self, ch: char) {
        let next = Character::of(ch);
        if ch > '\u{ffff}' && ch != self.last_beyond_bmp {
            self.last_beyond_bmp = ch;
            self.add(WITHIN_BLOCK);
        }
        if !self.continues_a_pattern(next) {
            let [first, second] = self.before;
            let case = CASES[9 * first.case() + 3 * second.case() + next.case()];
            self.add(self.trigram(next) + Cost::from(case));
        }
        self.advance(next);
    }

    #[inline(always)]
    fn advance(&mut self, next: Character) {
        self.history = self.history << 16 | u128::from(next.folded);
        self.before = [self.before[1], next];
    }

    /// Repeats are not evidence: once a pattern has begun again, the rest of it is free in every reading.
    #[inline(always)]
    fn continues_a_pattern(&self, next: Character) -> bool {
        let history = self.history << 16 | u128::from(next.folded);
        (1..=LONGEST_PERIOD).any(|period| (history >> (16 * period)) as u32 == history as u32)
    }

    #[inline(always)]
    fn trigram(&self, next: Character) -> Cost {
        let [first, second] = self.before;
        let is_ascii = (first.folded | second.folded | next.folded) < 0x80;
        if is_ascii || !(first.has_trigrams() && second.has_trigrams() && next.has_trigrams()) {
            return self.bigram(next);
        }
        match self.look_up([first.folded, second.folded, next.folded]) {
            Some(cost) => cost,
            None => self.bigram(next) + UNKNOWN_TRIGRAM.min(self.surprise(first)).min(self.surprise(second)),
        }
    }

    #[inline(always)]
    fn bigram(&self, next: Character) -> Cost {
        let [_, previous] = self.before;
        let is_ascii = (previous.folded | next.folded) < 0x80;
        // How much syntax there is around a text says nothing of its language. Latin letters do.
        let language = if is_ascii && next.case() == 0 {
            Language::Signs as usize
        } else {
            usize::from(self.language) % LANGUAGES
        };
        let classes = usize::from(previous.class) * CLASSES + usize::from(next.class);
        let [low, high, left_over, _] = BACK_OFF.as_chunks().0[language * CLASSES * CLASSES + classes];
        let left_over = Cost::from(left_over).min(self.surprise(previous));
        let unknown =
            Cost::from(i16::from_le_bytes([low, high])) + left_over + Cost::from(unigrams(next.folded)[language]);
        if is_ascii {
            return unknown;
        }
        let cost = self.look_up([u16::MAX, previous.folded, next.folded]).unwrap_or(unknown);
        if next.folded == previous.folded { cost.min(DOUBLED) } else { cost }
    }

    /// The most that it can cost that an n-gram after `context` is unknown.
    #[inline(always)]
    fn surprise(&self, context: Character) -> Cost {
        (RARE_CONTEXT - Cost::from(unigrams(context.folded)[usize::from(self.language) % LANGUAGES])).max(0)
    }

    #[inline(always)]
    fn look_up(&self, ngram: [u16; 3]) -> Option<Cost> {
        let key = ngram.iter().fold(u64::from(self.language), |key, &ch| key << 16 | u64::from(ch));
        let hash = key.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let bucket: &[u8; 16] = &NGRAMS.as_chunks().0[(((hash >> 40) * BUCKETS as u64) >> 24) as usize];
        let check = ((hash >> 16) as u32 | 1) << 8;
        // Only a slot with these check bits is left with nothing but its cost.
        let slots = bucket.as_chunks().0.iter().map(|&slot| u32::from_le_bytes(slot) ^ check);
        let least = slots.fold(u32::MAX, u32::min);
        (least < 0x100).then_some(least as Cost)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_costs_less_than_its_misreadings() {
        for (text, misread) in
            [("señal", "seńal"), ("25°C", "25蚓"), ("¥37", "楼37"), ("5 μs", "5 關s"), ("图片", "ͼƬ")]
        {
            assert!(Languages::ANY.line_cost(text) < Languages::ANY.line_cost(misread), "{text}");
        }
    }

    #[test]
    fn a_long_ruler_costs_what_a_short_one_does() {
        for pattern in ["啊", "◆◇", "°Ў"] {
            assert_eq!(Languages::ANY.line_cost(&pattern.repeat(3)), Languages::ANY.line_cost(&pattern.repeat(40)));
        }
    }
}
