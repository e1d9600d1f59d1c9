//! The trigger pairs of a kernel's stages.
//!
//! Each entry has a small Bloom filter of the pairs that its code may end, and one of those that it may start. Only
//! where the filters of two neighbours meet are the codes looked up here.

use super::entry::FILTER_BITS;
use rustc_hash::FxHashMap;

/// A character in a pair. Characters beyond the BMP share theirs with others.
type Key = u16;

fn joined(first: Key, second: Key) -> u32 {
    u32::from(first) << 16 | u32::from(second)
}

/// A bit beside the filter of the pairs that a key ends: some start with ASCII, which the inner loop may never see.
const AFTER_ASCII: u8 = 1 << FILTER_BITS;

#[derive(Clone, Copy, Default)]
struct Filters {
    ends: u8,
    starts: u8,
}

/// Stopping at one stage's pair where another stage is at work costs time, never correctness.
pub struct Pairs {
    /// With the position of a stage that has each.
    all: FxHashMap<u32, u8>,
    /// For each stage, unless its pairs are unknown.
    filters: Vec<Option<FxHashMap<Key, Filters>>>,
}

impl Pairs {
    /// From the pairs of each stage. With a stage whose pairs are unknown, a kernel stops at every code.
    pub fn new<'a>(stages: impl Iterator<Item = Option<&'a [[char; 2]]>>) -> Self {
        let mut all = FxHashMap::default();
        let mut add_stage = |pairs: &[[char; 2]], position: u8| {
            let mut filters = FxHashMap::<Key, Filters>::default();
            all.reserve(pairs.len());
            for [first, second] in pairs.iter().map(|pair| pair.map(|ch| ch as Key)) {
                let after_ascii = if first < 0x80 { AFTER_ASCII } else { 0 };
                let bit = 1 << ((u32::from(second).wrapping_mul(0x9E37_79B9) >> 16) % FILTER_BITS);
                filters.entry(second).or_default().ends |= bit | after_ascii;
                filters.entry(first).or_default().starts |= bit;
                all.insert(joined(first, second), position);
            }
            filters
        };
        let filters = stages.zip(0..).map(|(pairs, position)| Some(add_stage(pairs?, position))).collect();
        Self { all, filters }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The stage that two neighbours trigger, if they are a pair. Each is given by its [`Edges::keys`].
    #[inline]
    pub(super) fn trigger(&self, first: u32, second: u32) -> Option<usize> {
        self.all.get(&joined((first >> 16) as Key, second as Key)).map(|&stage| stage.into())
    }

    /// Adds to `edges` that the stage at `position` sees a code as `text`. Returns whether that stage has pairs; or
    /// `None` if an entry cannot tell where the code is in one.
    pub(super) fn note(&self, position: usize, text: &str, edges: &mut Edges) -> Option<bool> {
        let filters = self.filters[position].as_ref()?;
        if filters.is_empty() {
            return Some(false);
        }
        let mut keys = text.chars().map(|ch| ch as Key);
        // A dropped character lets its neighbours pair up.
        let first = keys.next()?;
        let mut last = first;
        for key in keys {
            if self.all.contains_key(&joined(last, key)) {
                return None;
            }
            last = key;
        }
        let of_first = filters.get(&first).copied().unwrap_or_default();
        let of_last = if last == first { of_first } else { filters.get(&last).copied().unwrap_or_default() };
        edges.first.add(first, of_first.ends)?;
        edges.last.add(last, of_last.starts)?;
        Some(true)
    }
}

/// The characters that stages see at the start and the end of a code.
#[derive(Default)]
pub struct Edges {
    first: Edge,
    last: Edge,
}

#[derive(Default)]
struct Edge {
    key: Key,
    filter: u8,
}

impl Edge {
    /// Fails if two stages would need different characters.
    fn add(&mut self, key: Key, filter: u8) -> Option<()> {
        if filter == 0 {
            return Some(());
        }
        if self.filter != 0 && self.key != key {
            return None;
        }
        self.key = key;
        self.filter |= filter;
        Some(())
    }
}

impl Edges {
    /// Both characters, if the code may be in any pair.
    pub fn keys(&self) -> Option<u32> {
        (self.first.filter | self.last.filter != 0).then_some(joined(self.last.key, self.first.key))
    }

    pub fn ends_filter(&self) -> u8 {
        self.first.filter & !AFTER_ASCII
    }

    pub fn starts_filter(&self) -> u8 {
        self.last.filter
    }

    pub fn pairs_after_ascii(&self) -> bool {
        self.first.filter & AFTER_ASCII != 0
    }
}
