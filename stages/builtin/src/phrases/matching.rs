//! Replacing the longest matches in a text.
//!
//! A search from each place would cost cache misses and mispredicted branches. So characters are looked up a group at a
//! time, and the lexicon's Bloom filter marks the few places where a longer key may start.

use super::lexicon::{IN_RECORD, KeyHash, Lexicon, NOT_A_CHAR, half_of, is_beyond_bmp};
use hanpipe_vector::{GROUP, Vector, gather, prefetch, utf8, with_best_vector};
use std::cell::RefCell;
use std::hint::select_unpredictable;

/// Places are marked this many at a time, a bit for each.
const WINDOW: usize = 64;
/// Kernels are filled from thousands of single characters, for which vectors do not pay.
const ONE_CHARACTER: usize = 4;
/// After the codes, so that whole groups can be read.
const PADDING: [u32; GROUP] = [NOT_A_CHAR; _];
/// Scratch space beyond this many codes is given back after use.
const KEPT_SCRATCH: usize = 1 << 16;

/// What may amend the values that keys get.
pub trait Constraint {
    /// Whether [`amend`](Self::amend) may object to a character becoming `code`.
    fn may_refuse(&self, code: u32) -> bool;
    /// The value that `key` got is in `output` from `start` on.
    fn amend(&self, key: &[u32], output: &mut Vec<u32>, start: usize);
}

/// Accepts every value.
impl Constraint for () {
    fn may_refuse(&self, _: u32) -> bool {
        false
    }

    fn amend(&self, _: &[u32], _: &mut Vec<u32>, _: usize) {}
}

/// A text as code points, on its way through lexicons. Codes that are not characters match nothing.
#[derive(Default)]
pub struct Codes {
    pub codes: Vec<u32>,
    spare: Vec<u32>,
}

impl Codes {
    /// Appends what `work` makes of `text`: the codes that are characters once `mark` is taken off.
    #[inline]
    pub fn edit(text: &str, mark: u32, out: &mut String, work: impl FnOnce(&mut Self)) {
        thread_local!(static SCRATCH: RefCell<Codes> = RefCell::default());
        SCRATCH.with_borrow_mut(|this| {
            this.codes.clear();
            if text.len() <= ONE_CHARACTER {
                this.codes.extend(text.chars().map(u32::from));
                work(this);
                return out.extend(this.codes.iter().filter_map(|code| char::from_u32(code & !mark)));
            }
            with_best_vector!(vector => utf8::decode(vector, text, &mut this.codes));
            work(this);
            this.codes.extend_from_slice(&PADDING[1..]);
            with_best_vector!(vector => for &(mut group) in this.codes.as_chunks::<GROUP>().0 {
                group.iter_mut().for_each(|code| *code &= !mark);
                utf8::encode(vector, &group, out);
            });
            if this.codes.capacity().max(this.spare.capacity()) > KEPT_SCRATCH {
                *this = Self::default();
            }
        })
    }

    /// Replaces each longest match, or without `phrases`, each character that is a key.
    pub fn replace(&mut self, lexicon: &Lexicon, phrases: bool, constraint: &impl Constraint) {
        if let [code] = self.codes[..] {
            if let Some(value) = lexicon.single(code) {
                self.codes.clear();
                value.push_to(&mut self.codes);
                constraint.amend(&[code], &mut self.codes, 0);
            }
            return;
        }
        with_best_vector!(vector => self.replace_with(vector, lexicon, phrases, constraint))
    }

    #[inline(always)]
    fn replace_with(&mut self, vector: impl Vector, lexicon: &Lexicon, phrases: bool, constraint: &impl Constraint) {
        let Self { codes, spare: output } = self;
        let mut window = Window::new();
        output.clear();
        codes.extend_from_slice(&PADDING);
        let mut rest = &codes[..];
        while rest.len() > PADDING.len() {
            let len = (rest.len() - PADDING.len()).min(WINDOW);
            let (mut marks, mut changed) = window.look_up(vector, lexicon, rest, len, phrases);
            while changed != 0 {
                let at = changed.trailing_zeros() as usize;
                marks |= u64::from(constraint.may_refuse(window.singles[at])) << at;
                changed &= changed - 1;
            }
            let mut done = 0;
            while marks != 0 {
                let at = marks.trailing_zeros() as usize;
                window.copy(done, at, output);
                let key = &rest[at..][..window.lens[at] as usize];
                let (key_len, value) = if key.len() > 1
                    && let Ok(value) = lexicon.find(window.hashes[at], key)
                {
                    (key.len(), value)
                } else {
                    // One character, or a false positive of the filter.
                    lexicon.longest(&key[..(key.len() - 1).max(1)])
                };
                let start = output.len();
                value.push_to(output);
                done = at + key_len;
                constraint.amend(&rest[at..done], output, start);
                marks &= u64::MAX.unbounded_shl(done.min(WINDOW) as u32);
            }
            window.copy(done.min(len), len, output);
            rest = &rest[done.max(len)..];
        }
        std::mem::swap(codes, output);
    }
}

/// For each place: what its character becomes on its own, and the longest key that may start there.
struct Window {
    singles: [u32; WINDOW + GROUP],
    lens: [u32; WINDOW],
    hashes: [KeyHash; WINDOW],
}

impl Window {
    #[inline(always)]
    fn new() -> Self {
        Self { singles: [0; _], lens: [0; _], hashes: [KeyHash::EMPTY; _] }
    }

    /// Appends singles in whole groups and takes some back, which is quicker than a copy of unknown length.
    #[inline(always)]
    fn copy(&self, mut from: usize, to: usize, output: &mut Vec<u32>) {
        let end = output.len() + to - from;
        loop {
            output.extend_from_slice(&self.singles[from..from + GROUP]);
            from += GROUP;
            if from >= to {
                return output.truncate(end);
            }
        }
    }

    /// Of the first `len` of `codes`, a bit for each that takes a search, and one for each other that changes.
    #[inline(always)]
    fn look_up(
        &mut self,
        vector: impl Vector,
        lexicon: &Lexicon,
        codes: &[u32],
        len: usize,
        phrases: bool,
    ) -> (u64, u64) {
        let filter = &*lexicon.filter;
        let mut marks = 0;
        let mut changed = 0;
        let mut keys = 0;
        let mut prefixes = 0;
        for at in (0..len).step_by(GROUP) {
            let group = |at: usize| codes[at..].first_chunk().copied().unwrap_or([0; GROUP]);
            let firsts = group(at);
            let seconds = group(at + 1);
            let mut places = [0; GROUP];
            let mut singles = [0; GROUP];
            let mut lens = [0; GROUP];
            let mut hashes = [KeyHash::EMPTY; GROUP];
            let mut needs_search = [0; GROUP];
            let mut missing_key_bits = [0; GROUP];
            let mut missing_prefix_bits = [0; GROUP];
            for lane in 0..GROUP {
                places[lane] = firsts[lane] / 2;
            }
            let mut values = gather(&lexicon.singles, &places);
            for lane in 0..GROUP {
                hashes[lane] = KeyHash::EMPTY.then(firsts[lane]).then(seconds[lane]);
                places[lane] = hashes[lane].word(filter.len());
            }
            let words = if phrases { gather(filter, &places) } else { [0; GROUP] };
            for lane in 0..GROUP {
                let code = firsts[lane];
                values[lane] = half_of(values[lane], code);
                singles[lane] = if values[lane] == 0 { code } else { values[lane] };
                needs_search[lane] = u32::from((values[lane] == IN_RECORD) | is_beyond_bmp(code));
                missing_key_bits[lane] = hashes[lane].as_key() & !words[lane];
                missing_prefix_bits[lane] = hashes[lane].as_prefix() & !words[lane];
                lens[lane] = if missing_key_bits[lane] == 0 { 2 } else { 1 };
            }
            self.singles[at..at + GROUP].copy_from_slice(&singles);
            self.lens[at..at + GROUP].copy_from_slice(&lens);
            self.hashes[at..at + GROUP].copy_from_slice(&hashes);
            marks |= u64::from(!vector.zeros(&needs_search)) << at;
            keys |= u64::from(vector.zeros(&missing_key_bits)) << at;
            changed |= u64::from(!vector.zeros(&values)) << at;
            prefixes |= u64::from(vector.zeros(&missing_prefix_bits)) << at;
        }
        let within = u64::MAX >> (WINDOW - len);
        keys = (keys | self.follow_prefixes(filter, codes, prefixes & within)) & within;
        marks = marks & within | keys;
        while keys != 0 {
            prefetch(&lexicon.slots[2 * lexicon.first_slot(self.hashes[keys.trailing_zeros() as usize])]);
            keys &= keys - 1;
        }
        (marks, changed & !marks & within)
    }

    /// Follows the `prefixes` of keys of three or more characters. Returns the places that may have such a key.
    #[inline(always)]
    fn follow_prefixes(&mut self, filter: &[u32], codes: &[u32], mut prefixes: u64) -> u64 {
        let mut keys = 0;
        let mut hashes = self.hashes;
        let mut len = 2;
        while prefixes != 0 {
            let mut left = std::mem::take(&mut prefixes);
            len += 1;
            while left != 0 {
                let at = left.trailing_zeros() as usize;
                let code = codes[at + len as usize - 1];
                let hash = hashes[at].then(code);
                let absent = if code == NOT_A_CHAR { u32::MAX } else { !filter[hash.word(filter.len()) as usize] };
                let is_key = hash.as_key() & absent == 0;
                self.lens[at] = select_unpredictable(is_key, len, self.lens[at]);
                self.hashes[at] = select_unpredictable(is_key, hash, self.hashes[at]);
                keys |= u64::from(is_key) << at;
                hashes[at] = hash;
                prefixes |= u64::from(hash.as_prefix() & absent == 0) << at;
                left &= left - 1;
            }
        }
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced_plainly(mut text: &str, entries: &[(String, String)]) -> String {
        let mut out = String::new();
        while let Some(ch) = text.chars().next() {
            let own = &text[..ch.len_utf8()];
            let matching = entries.iter().filter(|(key, _)| text.starts_with(key));
            let (key, value) =
                matching.max_by_key(|(key, _)| key.len()).map_or((own, own), |(key, value)| (key, value));
            out += value;
            text = &text[key.len()..];
        }
        out
    }

    #[test]
    fn the_result_is_that_of_trying_every_key_at_every_place() {
        let mut state = 1_usize;
        let mut next = move |below: usize| {
            state = state * 48271 % 0x7FFF_FFFF;
            state % below
        };
        for round in 0..60 {
            let letters = &['中', 'a', '𠮷', '\0', '\u{1}', '\u{ffff}', '文', 'é'][..2 + round % 7];
            let mut word = |least: usize, most: usize| -> String {
                (0..least + next(most)).map(|_| letters[next(letters.len())]).collect()
            };
            // The most entries crowd the filter, so that it often errs.
            let (count, longest) = [(3, 80), (20, 3), (1000, 12)][round % 3];
            let entries: Vec<_> = (0..count).map(|_| (word(1, longest), word(0, longest))).collect();
            let coded = entries.iter().map(|(key, value)| (key.as_str(), value.chars().map(u32::from).collect()));
            let lexicon = Lexicon::new(&coded.collect::<Vec<_>>());
            for text in [word(1, 1), word(1, 3), word(1, 200) + &entries[0].0 + &word(0, 200)] {
                let expected = replaced_plainly(&text, &entries);
                hanpipe_vector::on_each_vector(|| {
                    let mut out = String::new();
                    Codes::edit(&text, 0, &mut out, |codes| codes.replace(&lexicon, true, &()));
                    assert_eq!(out, expected);
                });
            }
        }
    }
}
