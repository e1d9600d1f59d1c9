//! How much damage a job accepts.

use super::Error;

/// The most damaged records that a job accepts. Parse one from `100` or `0.5%`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum DamageLimit {
    /// This many.
    Records(u64),
    /// This share of all records, from 0 to 100.
    Percent(f64),
}

impl DamageLimit {
    /// A share can be judged only once all records are in.
    pub(crate) fn check(self, damaged: u64, records: u64, is_complete: bool) -> Result<(), Error> {
        let is_over = match self {
            Self::Records(most) => damaged > most,
            Self::Percent(most) => is_complete && 100.0 * damaged as f64 > most * records as f64,
        };
        if is_over { Err(Error::TooDamaged { damaged, records, limit: self }) } else { Ok(()) }
    }
}

impl std::str::FromStr for DamageLimit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let limit = match text.strip_suffix('%') {
            Some(share) => share.parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(Self::Percent),
            None => text.parse().ok().map(Self::Records),
        };
        limit.ok_or_else(|| Error::Usage("expected a number of records, such as 100, or a share, such as 0.5%".into()))
    }
}

impl std::fmt::Display for DamageLimit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Records(most) => write!(f, "{most}"),
            Self::Percent(most) => write!(f, "{most}%"),
        }
    }
}
