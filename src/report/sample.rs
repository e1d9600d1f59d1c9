//! A record before and after the pipeline, with the change marked.

use super::Error;
use crate::message::Printable;
use hanpipe_charset::Encoding;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

/// So many are shown for each cause, unless all are asked for.
pub const FEW_SAMPLES: usize = 3;
/// A long record is shown from this many characters before its first change, and for this many in all.
const CONTEXT: usize = 60;
const MAX_SHOWN: usize = 400;

/// What a record is a sample of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// The stage at this position changed it.
    Stage(usize),
    /// Its characters have other bytes in the output.
    Encoding(Encoding),
    Damage,
    /// It changed for none of those: by its BOM, its line end or a declaration.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    Char(char),
    /// It does not decode, or is shown undecoded.
    Byte(u8),
}

/// A stretch of a record, safe to print.
#[derive(Clone)]
pub struct Segment {
    pub text: String,
    pub is_changed: bool,
}

#[derive(Clone)]
pub struct Sample {
    pub line: u64,
    pub encoding: Encoding,
    pub causes: Vec<Cause>,
    pub before: Vec<Segment>,
    /// `None` if the record is rejected.
    pub after: Option<Vec<Segment>>,
}

/// The segments of both sides.
pub fn compare(before: &[Unit], after: &[Unit]) -> [Vec<Segment>; 2] {
    let common = before.iter().zip(after).take_while(|(a, b)| a == b).count();
    let is_long = before.len().max(after.len()) > MAX_SHOWN;
    let start = if is_long { common.saturating_sub(CONTEXT) } else { 0 };
    let shown = [before, after].map(|units| &units[start..units.len().min(start + MAX_SHOWN)]);
    // Myers is quadratic in the changed characters, which may be all. This takes time only for those that match.
    let mut ops = capture_diff_slices(Algorithm::Hunt, shown[0], shown[1]);
    // Where the sides are cut off they differ for that reason alone.
    if before.len().max(after.len()) > start + MAX_SHOWN && ops.len() > 2 {
        ops.pop_if(|op| op.tag() != DiffTag::Equal);
    }
    [(0, before), (1, after)].map(|(side, whole)| {
        let ellipsis = || Segment { text: "…".into(), is_changed: false };
        let mut segments = Vec::from_iter((start > 0).then(ellipsis));
        let mut end = 0;
        for op in &ops {
            let range = if side == 0 { op.old_range() } else { op.new_range() };
            if !range.is_empty() {
                end = range.end;
                segments.push(Segment { text: printable(&shown[side][range]), is_changed: op.tag() != DiffTag::Equal });
            }
        }
        segments.extend((start + end < whole.len()).then(ellipsis));
        segments
    })
}

fn printable(units: &[Unit]) -> String {
    let mut text = String::new();
    for unit in units {
        let _ = match *unit {
            Unit::Char('\u{feff}') => write!(text, "\\u{{feff}}"),
            Unit::Char(ch) => write!(text, "{}", Printable(ch.encode_utf8(&mut [0; 4]))),
            Unit::Byte(byte) => write!(text, "\\x{byte:02x}"),
        };
    }
    text
}

/// Takes the samples of a run. Those of one task come in order.
pub trait Observer: Sync {
    /// How many more of `cause` could be of use from this task.
    fn room(&self, task: usize, cause: Cause) -> usize;
    fn add(&self, task: usize, input: &str, sample: Sample) -> Result<(), Error>;
}

/// Keeps the first few of each cause, in whatever order the tasks run.
#[derive(Default)]
pub struct FirstSamples(Mutex<Vec<Kept>>);

pub struct Kept {
    pub cause: Cause,
    task: usize,
    pub input: String,
    pub sample: Sample,
}

impl FirstSamples {
    pub fn into_kept(self) -> Vec<Kept> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for FirstSamples {
    fn room(&self, task: usize, cause: Cause) -> usize {
        let kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        FEW_SAMPLES - kept.iter().filter(|kept| kept.cause == cause && kept.task <= task).count()
    }

    fn add(&self, task: usize, input: &str, sample: Sample) -> Result<(), Error> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for &cause in &sample.causes {
            let position = kept.partition_point(|kept| kept.task <= task);
            kept.insert(position, Kept { cause, task, input: input.into(), sample: sample.clone() });
            let mut count = 0;
            kept.retain(|kept| {
                count += usize::from(kept.cause == cause);
                kept.cause != cause || count <= FEW_SAMPLES
            });
        }
        Ok(())
    }
}
