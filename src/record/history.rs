//! The last values of a column, which stand to the next as a block's records do to each other.

use super::block::BLOCK;
use super::surroundings::{BlockText, Learnt, nothing_learnt};
use crate::plan::Plan;
use std::sync::Arc;

/// More of one value would crowd out the others.
const LONGEST_LINE: usize = 4 << 10;
/// Learning from a sample takes time, so single values renew it only once they come to this share of it.
const RENEWAL_SHARE: usize = 4;

/// Values on their way into a [`History`].
#[derive(Clone, Default)]
pub struct NewValues {
    /// One for each value that is not ASCII. The others are evidence of nothing.
    lines: String,
    /// The bytes of all.
    len: usize,
}

impl NewValues {
    #[inline]
    pub fn push(&mut self, value: &str) {
        self.len += value.len() + 1;
        if !value.is_ascii() {
            let start = hanpipe_charset::ascii_len(value.as_bytes()).saturating_sub(LONGEST_LINE / 2);
            self.lines.push_str(&value[start..value.floor_char_boundary(start + LONGEST_LINE)]);
            self.lines.push('\n');
        }
    }

    pub fn append(&mut self, later: &Self) {
        self.lines.push_str(&later.lines);
        self.len += later.len;
    }
}

/// What it holds depends only on the values and on how they were handed in, never on threads.
#[derive(Clone, Default)]
pub struct History {
    sample: Option<Arc<Sample>>,
    pub since: NewValues,
}

/// About a block of values, and what the stages have learnt from it.
pub struct Sample {
    lines: String,
    learnt: Arc<Learnt>,
}

impl History {
    /// The surroundings of a value that was added on its own. They may lag a little behind.
    #[inline]
    pub fn sample(&mut self, plan: &Plan) -> Option<&Arc<Sample>> {
        if self.since.len * RENEWAL_SHARE >= self.sampled_lines().len() {
            self.renew(plan);
        }
        self.sample.as_ref()
    }

    /// Brings all values so far into the sample, in place of its oldest.
    pub fn renew(&mut self, plan: &Plan) {
        if self.since.lines.is_empty() {
            return;
        }
        let new = std::mem::take(&mut self.since).lines;
        let mut kept = self.sampled_lines();
        let excess = (kept.len() + new.len()).saturating_sub(BLOCK);
        if excess > 0 {
            kept = kept[kept.ceil_char_boundary(excess)..].split_once('\n').map_or("", |(_, whole)| whole);
        }
        self.sample = Some(Sample { lines: [kept, &new].concat(), learnt: nothing_learnt(plan) }.into());
    }

    fn sampled_lines(&self) -> &str {
        self.sample.as_ref().map_or("", |sample| &sample.lines)
    }
}

/// Calls `work` with the text of any `sample`.
#[inline]
pub fn surrounded_by<T>(sample: Option<&Sample>, work: impl FnOnce(Option<&BlockText>) -> T) -> T {
    let decode = || sample.map(|sample| sample.lines.clone()).unwrap_or_default();
    work(sample.map(|sample| BlockText::resumed(&decode, sample.learnt.clone())).as_ref())
}
