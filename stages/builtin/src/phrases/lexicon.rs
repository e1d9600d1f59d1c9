//! Longest-match lookup over code points, in four flat arrays, so that the build script can embed one in the binary.
//!
//! A walk in a trie would miss the cache at each character. Here a small filter finds the longest key that may match,
//! and a hash table confirms it.

use std::borrow::Cow;

/// Codes from here up are not characters, and match nothing.
pub const NOT_A_CHAR: u32 = 0x11_0000;
/// In `singles`: the character's value is in a record.
pub const IN_RECORD: u32 = 1;
/// This many codes can be read from the start of any value in a record.
const SLACK: usize = 8;
const BMP_END: u32 = 0x1_0000;
/// The prime nearest to 2^32 over the golden ratio, which spreads near keys over the high bits.
const FIBONACCI_MULTIPLIER: u32 = 0x9E37_79B1;
const PREFIXES_PER_FILTER_WORD: usize = 4;
const MIN_FILTER_WORDS: usize = 1024;

pub struct Lexicon {
    /// For each character of the BMP, half a word: the character that it becomes, [`IN_RECORD`], or 0 for none. The last
    /// word is 0.
    pub singles: Cow<'static, [u32]>,
    /// All other entries, each as the length of its key, that of its value, and then those.
    pub records: Cow<'static, [u32]>,
    /// A hash table, two words to a slot: a key's hash, and where that key is in `records`, or 0 for none.
    pub slots: Cow<'static, [u32]>,
    /// A Bloom filter of the keys of two or more characters, and of their starts. Its length is a power of two.
    pub filter: Cow<'static, [u32]>,
}

/// The replacement for a key.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    One(u32),
    /// Its length, and its codes with [`SLACK`] or more after them.
    Many(usize, &'a [u32]),
}

impl Value<'_> {
    #[inline]
    pub fn codes(&self) -> &[u32] {
        match self {
            Self::One(code) => std::slice::from_ref(code),
            Self::Many(len, codes) => &codes[..*len],
        }
    }

    #[inline(always)]
    pub fn push_to(self, output: &mut Vec<u32>) {
        match self {
            Self::One(code) => output.push(code),
            // Appending too many and taking some back is quicker than a copy of unknown length.
            Self::Many(len @ ..=SLACK, codes) => {
                output.extend_from_slice(&codes[..SLACK]);
                output.truncate(output.len() - SLACK + len);
            }
            Self::Many(..) => output.extend_from_slice(self.codes()),
        }
    }
}

/// A rolling hash of the codes from a key's start.
#[derive(Clone, Copy)]
pub struct KeyHash(u32);

impl KeyHash {
    pub const EMPTY: Self = Self(0);

    #[inline(always)]
    pub fn then(self, code: u32) -> Self {
        Self((self.0.rotate_left(13) ^ code).wrapping_mul(FIBONACCI_MULTIPLIER))
    }

    /// Its word in a filter of `len`.
    #[inline(always)]
    pub fn word(self, len: usize) -> u32 {
        self.0 >> (len as u32).leading_zeros() >> 1
    }

    /// Its bits in that word as a key.
    #[inline(always)]
    pub fn as_key(self) -> u32 {
        1 << (self.0 >> 3 & 31) | 1 << (self.0 >> 8 & 31)
    }

    /// Its bits as the start of a longer key.
    #[inline(always)]
    pub fn as_prefix(self) -> u32 {
        self.as_key().rotate_left(11)
    }

    #[inline]
    fn of(codes: &[u32]) -> Self {
        codes.iter().fold(Self::EMPTY, |hash, &code| hash.then(code))
    }
}

/// The half of a `word` of singles that belongs to `code`.
#[inline(always)]
pub fn half_of(word: u32, code: u32) -> u32 {
    word >> (code % 2 * 16) & 0xFFFF
}

#[inline(always)]
pub fn is_beyond_bmp(code: u32) -> bool {
    (BMP_END..NOT_A_CHAR).contains(&code)
}

impl Lexicon {
    /// Of entries with the same key, the last wins. Keys are not empty.
    pub fn new(entries: &[(&str, Vec<u32>)]) -> Self {
        let prefixes: usize = entries.iter().map(|(key, _)| key.chars().count() - 1).sum();
        let mut lexicon = Self {
            singles: vec![0; BMP_END as usize / 2 + 1].into(),
            records: Vec::new().into(),
            slots: vec![0; 2 * (entries.len() + entries.len() / 2 + 1)].into(),
            filter: vec![0; (prefixes / PREFIXES_PER_FILTER_WORD).max(MIN_FILTER_WORDS).next_power_of_two()].into(),
        };
        let mut key = Vec::new();
        for (text, value) in entries.iter().rev() {
            key.clear();
            key.extend(text.chars().map(u32::from));
            lexicon.add_if_new(&key, value);
        }
        lexicon.records.to_mut().extend([0; SLACK]);
        lexicon
    }

    fn add_if_new(&mut self, key: &[u32], value: &[u32]) {
        if let [code @ ..BMP_END] = *key {
            let word = &mut self.singles.to_mut()[code as usize / 2];
            let single = if let [single @ 2..BMP_END] = *value { single } else { IN_RECORD };
            if half_of(*word, code) != 0 {
                return;
            }
            *word |= single << (code % 2 * 16);
            if single != IN_RECORD {
                return;
            }
        }
        let Err(slot) = self.find(KeyHash::of(key), key) else { return };
        let records = self.records.to_mut();
        records.extend([key.len() as u32, value.len() as u32]);
        let start = records.len() as u32;
        records.extend(key.iter().chain(value));
        let mut hash = KeyHash::EMPTY.then(key[0]);
        for (&code, len) in key[1..].iter().zip(2..) {
            hash = hash.then(code);
            let word = hash.word(self.filter.len()) as usize;
            self.filter.to_mut()[word] |= if len == key.len() { hash.as_key() } else { hash.as_prefix() };
        }
        self.slots.to_mut()[2 * slot..][..2].copy_from_slice(&[hash.0, start]);
    }

    /// Where the search for `hash` starts.
    #[inline(always)]
    pub fn first_slot(&self, hash: KeyHash) -> usize {
        ((u64::from(hash.0) * (self.slots.len() / 2) as u64) >> 32) as usize
    }

    /// The value of `key`, which has this `hash`, if it is in a record; or else the empty slot where it would go.
    #[inline(always)]
    pub fn find(&self, hash: KeyHash, key: &[u32]) -> Result<Value<'_>, usize> {
        let (slots, _) = self.slots.as_chunks::<2>();
        let mut slot = self.first_slot(hash);
        while let [its_hash, start @ 1..=u32::MAX] = slots[slot] {
            if its_hash == hash.0
                && let [key_len, value_len, rest @ ..] = &self.records[start as usize - 2..]
                && *key_len as usize == key.len()
                && rest.iter().zip(key).all(|(ours, theirs)| ours == theirs)
            {
                return Ok(Value::Many(*value_len as usize, &rest[key.len()..]));
            }
            slot = if slot + 1 == slots.len() { 0 } else { slot + 1 };
        }
        Err(slot)
    }

    /// The value of the key that is just `code`.
    #[inline]
    pub fn single(&self, code: u32) -> Option<Value<'_>> {
        match half_of(self.singles[(code as usize / 2).min(self.singles.len() - 1)], code) {
            0 if !is_beyond_bmp(code) => None,
            0 | IN_RECORD => self.find(KeyHash::of(&[code]), &[code]).ok(),
            single => Some(Value::One(single)),
        }
    }

    /// The length and value of the longest key that `codes` start with; or else 1, and the first code. It tries each length.
    #[inline]
    pub fn longest(&self, codes: &[u32]) -> (usize, Value<'_>) {
        let phrase = |len| Some((len, self.find(KeyHash::of(&codes[..len]), &codes[..len]).ok()?));
        let single = || (1, self.single(codes[0]).unwrap_or(Value::One(codes[0])));
        (2..=codes.len()).rev().find_map(phrase).unwrap_or_else(single)
    }

    /// The length of the longest key of two or more characters that `codes` start with, or 0.
    pub fn longest_phrase_len(&self, codes: &[u32]) -> usize {
        let mut longest = 0;
        let mut hash = KeyHash::of(&codes[..1]);
        for (&code, len) in codes[1..].iter().zip(2..) {
            hash = hash.then(code);
            let absent = !self.filter[hash.word(self.filter.len()) as usize];
            if hash.as_key() & absent == 0 && self.find(hash, &codes[..len]).is_ok() {
                longest = len;
            }
            if hash.as_prefix() & absent != 0 {
                break;
            }
        }
        longest
    }

    fn records(&self) -> impl Iterator<Item = (&[u32], Value<'_>)> {
        let mut rest = &*self.records;
        std::iter::from_fn(move || {
            let &[key_len @ 1..=u32::MAX, value_len, ref codes @ ..] = rest else { return None };
            let (key, value) = codes.split_at(key_len as usize);
            rest = &value[value_len as usize..];
            Some((key, Value::Many(value_len as usize, value)))
        })
    }

    /// The keys of one character, with their values.
    pub fn singles(&self) -> impl Iterator<Item = (u32, Value<'_>)> {
        let pairs = self.singles.iter().zip((0..).step_by(2)).filter(|(word, _)| **word != 0);
        let beyond = self.records().filter(|(key, _)| key.len() == 1 && is_beyond_bmp(key[0])).map(|(key, _)| key[0]);
        pairs.flat_map(|(_, code)| [code, code + 1]).chain(beyond).filter_map(|code| Some((code, self.single(code)?)))
    }

    /// The keys of two or more characters, with their values.
    pub fn phrases(&self) -> impl Iterator<Item = (&[u32], Value<'_>)> {
        self.records().filter(|(key, _)| key.len() > 1)
    }
}
