//! An input's lines by encoding.

use super::Count;
use serde::Serialize;

/// A map from the names of encodings to their lines, in the order of the names.
// A job may have a million inputs, and the smallest `BTreeMap` takes half a kilobyte.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Encodings(Box<[(&'static str, Count)]>);

impl Encodings {
    pub(crate) fn new(mut entries: Box<[(&'static str, Count)]>) -> Self {
        entries.sort_unstable_by_key(|entry| entry.0);
        Self(entries)
    }

    /// The lines in the encoding of this name, if there are any.
    pub fn get(&self, name: &str) -> Option<&Count> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    /// Whether any line is in the encoding of this name.
    pub fn contains_key(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Each name with its lines.
    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    /// The names.
    pub fn keys(&self) -> impl Iterator<Item = &&'static str> {
        self.0.iter().map(|entry| &entry.0)
    }

    /// The lines of each.
    pub fn values(&self) -> impl Iterator<Item = &Count> {
        self.0.iter().map(|entry| &entry.1)
    }

    /// The number of encodings.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether the input had no lines.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> IntoIterator for &'a Encodings {
    type Item = (&'a &'static str, &'a Count);
    type IntoIter =
        std::iter::Map<std::slice::Iter<'a, (&'static str, Count)>, fn(&'a (&'static str, Count)) -> Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().map(|(name, count)| (name, count))
    }
}

impl std::ops::Index<&str> for Encodings {
    type Output = Count;

    /// Panics if no line is in that encoding.
    fn index(&self, name: &str) -> &Count {
        self.get(name).unwrap_or_else(|| panic!("no line is in {name}"))
    }
}

impl Serialize for Encodings {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self)
    }
}
