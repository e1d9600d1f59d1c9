//! A set of encodings.

use crate::Encoding;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Set(u64);

impl Set {
    pub const EMPTY: Self = Self(0);

    pub fn of(encoding: Encoding) -> Self {
        Self(1 << encoding.index())
    }

    pub fn insert(&mut self, encoding: Encoding) {
        *self = *self | Self::of(encoding);
    }

    pub fn contains(self, encoding: Encoding) -> bool {
        !(self & Self::of(encoding)).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The member of a set of one.
    pub fn only(self) -> Option<Encoding> {
        self.into_iter().next().filter(|_| self.0.is_power_of_two())
    }
}

impl std::ops::BitOr for Set {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Set {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl FromIterator<Encoding> for Set {
    fn from_iter<I: IntoIterator<Item = Encoding>>(encodings: I) -> Self {
        encodings.into_iter().map(Self::of).fold(Self::EMPTY, |set, one| set | one)
    }
}

impl IntoIterator for Set {
    type Item = Encoding;
    type IntoIter = Members;

    fn into_iter(self) -> Members {
        Members(self.0)
    }
}

pub(super) struct Members(u64);

impl Iterator for Members {
    type Item = Encoding;

    fn next(&mut self) -> Option<Encoding> {
        let lowest = (self.0 != 0).then(|| Encoding::from_index(self.0.trailing_zeros() as usize));
        self.0 &= self.0.wrapping_sub(1);
        lowest
    }
}
