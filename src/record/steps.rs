//! The three steps that a record's text goes through.

use super::aligner::Aligner;
use super::chain::{Chain, Refusal};
use super::surroundings::call_stage;
use crate::plan::Plan;
use hanpipe_charset::Reading;
use hanpipe_stage::{Context, Outcome, Reject};
use std::cell::RefCell;
use std::ops::Range;

/// [`Reference`] defines these, and any other implementation must give the same.
///
/// Input comes as a range of something longer, since reading ahead can be quicker than stopping short.
pub trait Steps {
    fn plan(&self) -> &Plan;

    /// Appends the text of the line `bytes[line]`.
    fn decode(
        &self,
        bytes: &[u8],
        line: Range<usize>,
        reading: &Reading,
        out: &mut String,
        cx: &mut Context,
    ) -> Result<(), Reject>;

    /// Runs the text stages over `text[span]`. If that changes it, `chain` has the result.
    fn run_stages(&self, text: &str, span: Range<usize>, chain: &mut Chain) -> Result<Outcome, Refusal>;

    /// Appends the bytes of `text`, as they are before `Encoding::finish`.
    fn encode(&self, text: &str, out: &mut Vec<u8>, cx: &mut Context) -> Result<(), Reject>;

    /// What keeps the offsets of a value, if they are wanted.
    #[inline(always)]
    fn aligner(&self) -> Option<&RefCell<Aligner>> {
        None
    }
}

/// Calls the plan's own stages, and nothing else, on a record with no others around it.
#[derive(Clone, Copy)]
pub struct Reference<'a>(pub &'a Plan);

impl Steps for Reference<'_> {
    fn plan(&self) -> &Plan {
        self.0
    }

    fn decode(
        &self,
        bytes: &[u8],
        line: Range<usize>,
        reading: &Reading,
        out: &mut String,
        cx: &mut Context,
    ) -> Result<(), Reject> {
        self.0.decode.line(&bytes[line], reading, out, cx)
    }

    fn run_stages(&self, text: &str, span: Range<usize>, chain: &mut Chain) -> Result<Outcome, Refusal> {
        chain.run(self.0, &text[span], |index, text, out, cx| call_stage(self.0, index, None, text, out, cx))
    }

    fn encode(&self, text: &str, out: &mut Vec<u8>, cx: &mut Context) -> Result<(), Reject> {
        self.0.encode.text(text, out, cx)
    }
}
