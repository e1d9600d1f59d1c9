//! What kinds of characters a text has, counted on its bytes, which is much quicker than decoding it.

use hanpipe_vector::{Vector, WINDOW, with_best_vector};

pub fn is_compatibility(ch: char) -> bool {
    matches!(ch, '\u{f900}'..'\u{fb00}' | '\u{2f800}'..'\u{2fa20}')
}

/// The middle dot and the length mark are left out, as Chinese uses them too.
pub fn is_kana(ch: char) -> bool {
    matches!(ch, '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{30fa}' | '\u{ff66}'..='\u{ff9d}')
}

fn is_han(ch: char) -> bool {
    matches!(ch, '\u{3400}'..='\u{9fff}' | '\u{f900}'..'\u{fb00}' | '\u{20000}'..'\u{40000}')
}

/// Text with more is Chinese that borrows a kana, as in 東京の時間表.
const MAX_KANJI_PER_KANA: usize = 4;

#[derive(Debug, Default, PartialEq)]
pub struct CharCounts {
    kana: usize,
    han: usize,
    pub has_compatibility: bool,
    pub has_description: bool,
}

impl CharCounts {
    pub fn of(text: &str) -> Self {
        with_best_vector!(vector => Self::count(vector, text))
    }

    pub fn is_japanese(&self) -> bool {
        self.kana > 0 && MAX_KANJI_PER_KANA * self.kana >= self.han
    }

    #[inline(always)]
    fn count(vector: impl Vector, text: &str) -> Self {
        let mut counts = Self::default();
        // Windows overlap, so that each has all of the three-byte characters that start in its step.
        const STEP: usize = WINDOW - 2;
        for start in (0..text.len()).step_by(STEP) {
            let window = vector.padded(&text.as_bytes()[start..]);
            let in_step = u64::MAX >> (WINDOW - STEP);
            let e3 = vector.within(&window, 0xE3, 1);
            let ef = vector.within(&window, 0xEF, 1);
            let x81 = vector.within(&window, 0x81, 1);
            let x82 = vector.within(&window, 0x82, 1);
            let x83 = vector.within(&window, 0x83, 1);
            // U+3041-307F, U+3080-3096, U+30A1-30BF and U+30C0-30FA.
            let kana = x81 >> 1 & vector.within(&window, 0x81, 0x3F) >> 2
                | x82 >> 1 & !vector.within(&window, 0x97, 10) >> 2
                | x83 >> 1 & vector.within(&window, 0x80, 0x3B) >> 2;
            counts.kana += (e3 & kana & in_step).count_ones() as usize;
            counts.han += (vector.within(&window, 0xE4, 6) & in_step).count_ones() as usize;
            // Quotes, dashes and full-width punctuation are too common to look at one by one.
            let mut others = e3 & !vector.within(&window, 0x80, 4) >> 1
                | ef & !vector.within(&window, 0xBC, 1) >> 1
                | vector.within(&window, 0xE2, 1) & vector.within(&window, 0xBF, 1) >> 1
                | vector.within(&window, 0xF0, 1);
            others &= in_step;
            while others != 0 {
                text[start + others.trailing_zeros() as usize..].chars().take(1).for_each(|ch| counts.add(ch));
                others &= others - 1;
            }
        }
        counts
    }

    fn add(&mut self, ch: char) {
        self.kana += usize::from(is_kana(ch));
        self.han += usize::from(is_han(ch));
        self.has_compatibility |= is_compatibility(ch);
        self.has_description |= super::descriptions::is_operator(ch);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_counts_as_it_would_alone_wherever_it_is() {
        for ch in '\0'..'\u{40100}' {
            let text = format!("{}{ch}", " ".repeat(ch as usize % 130));
            let mut expected = CharCounts::default();
            expected.add(ch);
            hanpipe_vector::on_each_vector(|| assert_eq!(CharCounts::of(&text), expected, "{ch}"));
        }
    }
}
