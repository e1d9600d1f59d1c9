//! The other records of an input as evidence: it has few mistakes, and most often none.

use super::{LEAST_PRIOR, Mistake, Repairer, VERY_ODD, passage, prefilter};
use crate::model::{BIT, Cost};
use crate::runs::ascii_len;

/// Each doubling of an input's clean records beyond these few counts a bit against a new mistake, up to a limit.
const FEW_RECORDS: usize = 8;
const MOST_FOR_UNSEEN: Cost = 6 * BIT;
/// How many records are examined as evidence: the fewer are enough if most of them are mojibake.
const SAMPLE: usize = 192;
const FIRST_SAMPLE: usize = 32;
/// How many bytes of each are.
const EXAMINED_LEN: usize = 256;
/// A mistake is usual if so many of the examined records have it.
const USUAL: usize = 8;

/// What an input's records say about each other.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The mistakes that they show, each with the prior that its rate gives it.
    rates: Vec<(Mistake, Cost)>,
    usual: Vec<Mistake>,
    /// What it counts against a mistake that so many records are without it.
    unseen: Cost,
}

impl Evidence {
    /// Whether the records are too few to show that there is no mojibake, or show some. That is reason to doubt a
    /// record as it came, but not what a `round` of repair has made of it.
    pub(super) fn leaves_doubt(&self, round: usize) -> bool {
        if self.rates.is_empty() { self.unseen == 0 } else { round == 0 }
    }

    pub(super) fn usual_mistakes(&self) -> &[Mistake] {
        &self.usual
    }

    /// The prior of `mistake`, which is `usual` in a text on its own.
    pub(super) fn prior(&self, mistake: Mistake, usual: Cost) -> Cost {
        let rate = self.rates.iter().find(|known| known.0 == mistake).map_or(Cost::MAX, |known| known.1);
        rate.min(usual + self.unseen)
    }
}

impl Repairer {
    /// What the lines of `records` say about each other.
    pub fn evidence(&self, records: &str) -> Evidence {
        let (mut count, mut mistakes) = self.sample(records, FIRST_SAMPLE);
        if 2 * mistakes.len() < FIRST_SAMPLE {
            (count, mistakes) = self.sample(records, SAMPLE);
        }
        mistakes.sort();
        let kinds = || mistakes.chunk_by(|a, b| a == b);
        // One record is no evidence for itself.
        let rate = |same: &[Mistake]| (same.len() - 1) as f32 / count as f32;
        let prior = |same: &[Mistake]| ((-rate(same).log2() * BIT as f32) as Cost).max(LEAST_PRIOR);
        let clean = count.saturating_sub(mistakes.len());
        Evidence {
            rates: kinds().filter(|same| same.len() > 1).map(|same| (same[0], prior(same))).collect(),
            usual: kinds().filter(|same| same.len() >= USUAL).map(|same| same[0]).collect(),
            unseen: ((1 + clean / FEW_RECORDS).ilog2() as Cost * BIT).min(MOST_FOR_UNSEEN),
        }
    }

    /// Examines up to `size` records that are not ASCII, evenly spaced. Returns how many, and their mistakes.
    fn sample(&self, records: &str, size: usize) -> (usize, Vec<Mistake>) {
        let mut count = 0_usize;
        let mut mistakes = Vec::new();
        let mut at = ascii_len(records.as_bytes());
        while at < records.len() {
            let start = records.floor_char_boundary(at.saturating_sub(passage::CONTEXT));
            let start = records[start..at].rfind('\n').map_or(start, |feed| start + feed + 1);
            // A very long line counts as many records.
            let rest = &records[at..records.floor_char_boundary(at + passage::LONGEST)];
            let end = at + rest.find('\n').unwrap_or(rest.len());
            let record = &records[start..records.floor_char_boundary(end.min(at + EXAMINED_LEN))];
            count += 1;
            if prefilter::oddness(record) > VERY_ODD {
                mistakes.extend(self.repairs(record, 0, &|| None).iter().map(|repair| repair.mistake));
            }
            at = records.ceil_char_boundary(end.max(start + records.len() / size));
            at += ascii_len(&records.as_bytes()[at..]);
        }
        (count, mistakes)
    }
}
