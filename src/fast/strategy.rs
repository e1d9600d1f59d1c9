//! The one place that picks how each stretch of a block is processed.

use super::backoff::{Backoff, GroupSize};
use super::cache::{Demand, Kernels};
use super::paths::FastPath;
use super::route::{Input, MAX_GROWTH, Output, Route};
use crate::format::{self, Bulk, Conversion, Guard, first_doubled, has_ascii_second_bytes, line_end};
use crate::kernel::{Kernel, TRACKED_STAGES};
use crate::plan::{NamedStage, Plan};
use crate::record::{BLOCK, Pass};
use hanpipe_builtin::encode::Newline;
use hanpipe_charset::Encoding;
use hanpipe_vector::whole_lines_len;
use std::ops::Range;

/// With no more than this much ASCII between triggers, it is quicker to show the stage every line than to stop at each.
const MAX_DENSE_GAP: usize = 400;
/// A full block promises this many more like it.
const FULL_BLOCK_WEIGHT: usize = 16;
/// A trigger comes from a kernel that has paid already, so the input is large: it counts for this many bytes at least.
const MIN_TRIGGER_DEMAND: usize = 320;

#[derive(Clone)]
pub enum Strategy<'a> {
    /// One kernel takes these plain lines from bytes to bytes.
    Lines { kernel: &'a Kernel, lines: Range<usize> },
    /// The same for records that are one line each, and have syntax.
    Guarded { kernel: &'a Kernel, guard: &'a dyn Guard, lines: Range<usize> },
    /// Kernels do all before and after the one stage that must see these plain lines.
    AroundStage { before: &'a Kernel, stage: usize, after: &'a Kernel, lines: Range<usize> },
    /// The record path takes one record.
    Record,
}

/// Where a strategy ended, which is always at the start of a record.
#[derive(Clone, Copy)]
pub enum Step {
    Done(usize),
    /// The next line must be shown to this stage.
    Trigger {
        at: usize,
        stage: usize,
    },
    /// The next record needs the record path.
    Fallback(usize),
}

impl Step {
    pub fn at(self) -> usize {
        let (Self::Done(at) | Self::Trigger { at, .. } | Self::Fallback(at)) = self;
        at
    }
}

pub struct Chooser<'a> {
    kernels: &'a Kernels,
    /// The lines up to `same_source_end` are in `source`.
    source: Encoding,
    same_source_end: usize,
    /// The lines up to here have no shape that rules out a kernel.
    regular_end: usize,
    /// The lines up to here have no doubled second byte.
    undoubled_end: usize,
    /// The lines up to here have been approved by their guard.
    convertible_end: usize,
    /// The bytes of those lines that have not been offered to a kernel yet.
    unoffered: usize,
    /// Where the last strategy started, and where the last record on the record path ended.
    last_start: usize,
    last_record_end: usize,
    backoff: Backoff,
    guarded_size: GroupSize,
    /// By source.
    around_sizes: [GroupSize; Encoding::COUNT],
    parser: format::Scratch,
}

impl<'a> Chooser<'a> {
    pub fn new(kernels: &'a Kernels) -> Self {
        Self {
            kernels,
            source: Encoding::UTF_8,
            same_source_end: 0,
            regular_end: 0,
            undoubled_end: 0,
            convertible_end: 0,
            unoffered: 0,
            last_start: 0,
            last_record_end: 0,
            backoff: Backoff::default(),
            guarded_size: GroupSize::default(),
            around_sizes: [GroupSize::default(); _],
            parser: format::Scratch::default(),
        }
    }

    /// How to go on after `last`.
    #[inline]
    pub fn choose(&mut self, pass: &mut Pass<'a>, last: Step) -> Strategy<'a> {
        let chosen = match last {
            Step::Done(_) if self.backoff.skips() => return Strategy::Record,
            Step::Done(at) => self.in_bulk(pass, at),
            Step::Trigger { at, stage } => self.around_stage(pass, at, stage),
            Step::Fallback(_) => None,
        };
        self.last_start = last.at();
        chosen.unwrap_or_else(|| {
            if last.at() > self.last_record_end {
                self.backoff.succeeded();
            } else if !matches!(last, Step::Done(_)) {
                self.backoff.failed();
            }
            Strategy::Record
        })
    }

    /// Takes note of how `strategy` ended.
    #[inline]
    pub fn learn(&mut self, strategy: &Strategy, step: Step) {
        match strategy {
            Strategy::Lines { .. } => {}
            Strategy::Guarded { lines, .. } => self.guarded_size.took(step.at() - lines.start, lines.len()),
            Strategy::AroundStage { lines, .. } => {
                self.around_sizes[self.source.index()].took(step.at() - lines.start, lines.len());
            }
            Strategy::Record => self.last_record_end = step.at(),
        }
    }

    fn in_bulk(&mut self, pass: &mut Pass<'a>, at: usize) -> Option<Strategy<'a>> {
        let Kernels { plan, policy, .. } = self.kernels;
        let all_stages = 0..plan.stages.len();
        if pass.header_rows > 0 || (pass.block.counting.changes && all_stages.len() > TRACKED_STAGES) {
            return None;
        }
        if plan.sees_empty_text() {
            return None;
        }
        match pass.block.layout.syntax.bulk(&pass.block.bytes[at..]) {
            Bulk::PlainLines { marker } if policy.allows(FastPath::Lines) => {
                let lines = self.stretch(pass, at)?;
                // Even a kernel that stops everywhere tells which stage the lines must be shown to.
                let kernel = self.kernel(Route::new(Input::lines(self.source, marker), all_stages, Output::Bytes))?;
                Some(Strategy::Lines { kernel, lines })
            }
            Bulk::Guarded(guard) if policy.allows(FastPath::Guarded) => {
                let stretch = self.stretch(pass, at)?;
                let route = Route::new(Input::lines(self.source, None), all_stages, Output::Guarded(guard));
                let kernel = self.kernel(route).filter(|kernel| !kernel.is_useless())?;
                let lines = self.convertible_lines(pass.block.bytes, stretch, kernel, guard)?;
                Some(Strategy::Guarded { kernel, guard, lines })
            }
            _ => None,
        }
    }

    /// The next group of lines from `stretch` that `guard` approves.
    fn convertible_lines(
        &mut self,
        bytes: &[u8],
        stretch: Range<usize>,
        kernel: &Kernel,
        guard: &dyn Guard,
    ) -> Option<Range<usize>> {
        let group = first_lines(bytes, stretch, self.guarded_size.grow())?;
        // What is approved stays so when a kernel stops early.
        let unjudged = group.start.max(self.convertible_end);
        if unjudged < group.end {
            let conversion = Conversion {
                source: self.source,
                changing: kernel.changing(),
                keeps_blanks: self.kernels.keeps_blanks(),
            };
            self.convertible_end =
                unjudged + guard.convertible_len(&bytes[unjudged..group.end], &conversion, &mut self.parser);
        }
        let lines = group.start..group.end.min(self.convertible_end);
        if lines.end < group.end {
            self.guarded_size.took(lines.len(), group.len());
        }
        Some(lines)
    }

    fn kernel(&mut self, route: Route) -> Option<&'a Kernel> {
        self.kernels.get(route, Demand::of_bytes(std::mem::take(&mut self.unoffered)))
    }

    fn around_stage(&mut self, pass: &mut Pass<'a>, at: usize, stage: usize) -> Option<Strategy<'a>> {
        let Kernels { plan, policy, .. } = self.kernels;
        let bytes = pass.block.bytes;
        let Bulk::PlainLines { marker } = pass.block.layout.syntax.bulk(&bytes[at..]) else { return None };
        let stretch = self.stretch(pass, at)?;
        // An ASCII line among Japanese ones is not Japanese, which a kernel over text could not tell.
        let is_unclear = self.source.is_japanese() && plan.stages.iter().any(NamedStage::skips_japanese);
        let size = &mut self.around_sizes[self.source.index()];
        if !policy.allows(FastPath::AroundStage) || is_unclear || size.backoff.skips() {
            return None;
        }
        let gap = &bytes[self.last_start..at];
        let len = if gap.len() < MAX_DENSE_GAP && gap.is_ascii() { size.grow() } else { size.shrink() };
        let lines = first_lines(bytes, stretch, len)?;
        let demand = Demand::of_bytes(lines.len().max(MIN_TRIGGER_DEMAND));
        let before = self.kernels.get(Route::new(Input::lines(self.source, marker), 0..stage, Output::Text), demand);
        let after = self.kernels.get(Route::new(Input::TextLines, stage + 1..plan.stages.len(), Output::Bytes), demand);
        if before?.is_useless() || after?.is_useless() {
            return None;
        }
        Some(Strategy::AroundStage { before: before?, stage, after: after?, lines })
    }

    /// The lines from `at` on that one kernel could take, if there are any.
    fn stretch(&mut self, pass: &mut Pass, at: usize) -> Option<Range<usize>> {
        let bytes = pass.block.bytes;
        if at >= self.same_source_end {
            let (source, other) = pass.readings.run_from(at);
            self.source = source;
            self.same_source_end = other.unwrap_or(bytes.len());
            let weight = if bytes.len() >= BLOCK { FULL_BLOCK_WEIGHT } else { 1 };
            self.unoffered = weight * (self.same_source_end - at);
        }
        if at >= self.regular_end {
            self.regular_end = at + regular_lines_len(&self.kernels.plan, &bytes[at..]);
        }
        let mut end = self.same_source_end.min(self.regular_end);
        if has_ascii_second_bytes(self.source) && pass.block.layout.syntax.undoubles_second_bytes() {
            if at >= self.undoubled_end {
                let lines = &bytes[at..self.same_source_end];
                self.undoubled_end =
                    at + first_doubled(lines).map_or(lines.len(), |len| whole_lines_len(&lines[..len]));
            }
            end = end.min(self.undoubled_end);
        }
        (at < end).then_some(at..end)
    }
}

/// The lines of `stretch` up to the one that holds the byte at `len`. `None` if that is very long: it would gain nothing
/// from company, and might be done twice.
fn first_lines(bytes: &[u8], stretch: Range<usize>, len: usize) -> Option<Range<usize>> {
    let end = line_end(&bytes[..stretch.end], stretch.end.min(stretch.start + len), false)?;
    (end - stretch.start <= BLOCK).then_some(stretch.start..end)
}

/// The longest line that cannot grow past `max_record`, even on two kernels in a row.
pub fn max_bulk_line(plan: &Plan) -> usize {
    plan.input.max_record / (2 * MAX_GROWTH)
}

/// The length of the first `lines` that need no check of their growth, and no closer look at their line ends.
fn regular_lines_len(plan: &Plan, lines: &[u8]) -> usize {
    let max_len = if plan.stages.is_empty() { usize::MAX } else { max_bulk_line(plan) };
    let mut end = 0;
    while end < lines.len() {
        let ahead = &lines[end..];
        let len = if ahead.len() <= max_len { ahead.len() } else { whole_lines_len(&ahead[..max_len]) };
        if plan.encode.newline != Newline::Keep
            && let Some(lone) = memchr::memchr_iter(b'\r', &ahead[..len]).find(|&at| ahead.get(at + 1) != Some(&b'\n'))
        {
            return end + whole_lines_len(&ahead[..lone]);
        }
        if len == 0 {
            break;
        }
        end += len;
    }
    end
}
