//! The steps of the record path, each tried on a kernel first.

use super::cache::{Demand, Kernels};
use super::paths::FastPath;
use super::route::{Input, MAX_GROWTH, Output, Route};
use crate::format::Value;
use crate::kernel::{Kernel, Progress, TRACKED_STAGES};
use crate::plan::Plan;
use crate::record::{BlockText, Chain, Record, Reference, Refusal, Steps, ValueInput, call_stage};
use hanpipe_charset::Reading;
use hanpipe_stage::{Context, Event, Outcome, Reject};
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Tables<'a> {
    kernels: &'a Kernels,
    /// Whether one kernel may stand for all the stages.
    may_fuse: bool,
    block: Option<&'a BlockText<'a>>,
}

impl<'a> Tables<'a> {
    #[inline]
    pub fn new(kernels: &'a Kernels, counts_changes: bool, block: Option<&'a BlockText<'a>>) -> Self {
        Self { kernels, block, may_fuse: !counts_changes || kernels.plan.stages.len() <= TRACKED_STAGES }
    }

    /// [`Record::process_value`] for text. A plain value is one span, so one kernel can do all that there is to do.
    #[inline]
    pub fn process_text<'r>(self, record: &'r mut Record, text: &'r str) -> Result<(&'r str, &'r Context), Refusal> {
        let is_plain = !Value(self.plan()).may_be_json(text);
        if is_plain {
            record.chain.start(self.plan(), text.len());
            match self.run_fused(text, 0..text.len(), Output::HeldText, &mut record.chain) {
                Some(Outcome::Unchanged) => return Ok((text, &record.chain.cx)),
                Some(Outcome::Changed) => return Ok((record.chain.result(), &record.chain.cx)),
                None => {}
            }
        }
        record.process_value(&Self { may_fuse: self.may_fuse && !is_plain, ..self }, ValueInput::Text(text))
    }

    #[inline(always)]
    fn kernel(&self, input: Input, stages: Range<usize>, output: Output, len: usize) -> Option<&'a Kernel> {
        if !self.kernels.policy.allows(FastPath::Tables) {
            return None;
        }
        self.kernels
            .get(Route::new(input, stages, output), Demand::of_record(len))
            .filter(|kernel| !kernel.is_useless())
    }

    /// Appends all of what `bytes[range]` becomes, or nothing.
    #[inline]
    fn convert(&self, kernel: &Kernel, bytes: &[u8], range: Range<usize>, out: &mut String) -> Option<Progress> {
        let progress = kernel.convert_text(bytes, range.clone(), out)?;
        self.kernels.usage.add(FastPath::Tables, range.len());
        Some(progress)
    }

    /// One kernel for all the stages.
    #[inline(always)]
    pub(super) fn run_fused(
        &self,
        text: &str,
        span: Range<usize>,
        output: Output,
        chain: &mut Chain,
    ) -> Option<Outcome> {
        let stages = &self.plan().stages;
        if !self.may_fuse || span.len() > chain.room() / MAX_GROWTH || stages.iter().any(|stage| chain.skips(stage)) {
            return None;
        }
        if span.is_empty() && self.plan().sees_empty_text() {
            return None;
        }
        let kernel = self.kernel(Input::Span, 0..stages.len(), output, span.len())?;
        if kernel.copied_len(&text.as_bytes()[span.clone()]) == span.len() {
            return Some(Outcome::Unchanged);
        }
        chain.run_at_once(&text[span.clone()], |out, cx| {
            let progress = self.convert(kernel, text.as_bytes(), span, out)?;
            cx.count(Event::Entity, progress.entities);
            Some(progress.changed.into())
        })
    }

    /// A kernel for one stage, so that another's trigger does not slow it down.
    #[inline(always)]
    pub(super) fn convert_stage(
        &self,
        index: usize,
        text: &str,
        out: &mut String,
        cx: &mut Context,
    ) -> Option<Outcome> {
        if self.plan().stages.len() == 1 || text.is_empty() || cx.has_raw_bytes() {
            return None;
        }
        out.clear();
        let kernel = self.kernel(Input::Span, index..index + 1, Output::Text, text.len())?;
        let progress = self.convert(kernel, text.as_bytes(), 0..text.len(), out)?;
        cx.count(Event::Entity, progress.entities);
        Some(if progress.changed == 0 { Outcome::Unchanged } else { Outcome::Changed })
    }

    #[inline]
    fn run_stage(&self, index: usize, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
        match self.convert_stage(index, text, out, cx) {
            Some(outcome) => Ok(outcome),
            None => call_stage(self.plan(), index, self.block, text, out, cx),
        }
    }
}

impl Steps for Tables<'_> {
    #[inline]
    fn plan(&self) -> &Plan {
        &self.kernels.plan
    }

    #[inline]
    fn decode(
        &self,
        bytes: &[u8],
        line: Range<usize>,
        reading: &Reading,
        out: &mut String,
        cx: &mut Context,
    ) -> Result<(), Reject> {
        if let Reading::Whole(source) = *reading
            && let Some(kernel) = self.kernel(Input::lines(source, None), 0..0, Output::Text, line.len())
            && self.convert(kernel, bytes, line.clone(), out).is_some()
        {
            return Ok(());
        }
        Reference(self.plan()).decode(bytes, line, reading, out, cx)
    }

    #[inline]
    fn run_stages(&self, text: &str, span: Range<usize>, chain: &mut Chain) -> Result<Outcome, Refusal> {
        if self.plan().stages.is_empty() {
            return Ok(Outcome::Unchanged);
        }
        if !chain.cx.has_raw_bytes()
            && let Some(outcome) = self.run_fused(text, span.clone(), Output::Text, chain)
        {
            return Ok(outcome);
        }
        chain.run(self.plan(), &text[span], |index, text, out, cx| self.run_stage(index, text, out, cx))
    }

    #[inline]
    fn encode(&self, text: &str, out: &mut Vec<u8>, cx: &mut Context) -> Result<(), Reject> {
        let mut done = 0;
        if !self.plan().encode.to.is_unicode()
            && let Some(kernel) = self.kernel(Input::Span, 0..0, Output::Bytes, text.len())
        {
            done = kernel.convert(text.as_bytes(), 0..text.len(), out).at;
            self.kernels.usage.add(FastPath::Tables, done);
        }
        Reference(self.plan()).encode(&text[done..], out, cx)
    }
}
