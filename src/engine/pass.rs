//! Putting one block through the pipeline: on a kernel where that can do it, and on the record path where not.

use super::block::{Block, LineCounter, Processed, Refused, original_bytes};
use super::pace::{Backoff, Pace};
use super::source::BLOCK;
use crate::kernel::{Kernel, StopAt, TRACKED_STAGES};
use crate::plan::Plan;
use crate::record::csv::line_end;
use crate::record::{ASCII_READING, Lines, Record, Refusal, Shape, split_line_end};
use crate::report::Tally;
use hanpipe_builtin::encode::Newline;
use hanpipe_charset::{Encoding, Guess, Reading};
use hanpipe_stage::{Context, Event, Reject};
use std::ops::Range;

/// Returns where it ended: at the block's end, or after the record that failed.
pub fn run(block: &Block, plan: &Plan, record: &mut Record, out: &mut Vec<u8>) -> (usize, Processed) {
    let tally = Tally::counting_changes_of(if block.counts_changes { plan.stages.len() } else { 0 });
    let mut pass = Pass {
        block,
        plan,
        record,
        out,
        guesses: block.guesses,
        rows_to_skip: if block.is_first { block.layout.header_rows } else { 0 },
        lines: LineCounter::default(),
        direct_pace: Pace::default(),
        paces: [Pace::default(); _],
        processed: Processed { tally, ..Processed::default() },
    };
    (pass.run(), pass.processed)
}

struct Pass<'a> {
    block: &'a Block<'a>,
    plan: &'a Plan,
    record: &'a mut Record,
    out: &'a mut Vec<u8>,
    /// Those not yet passed.
    guesses: &'a [Guess],
    rows_to_skip: usize,
    lines: LineCounter,
    paces: [Pace; Encoding::COUNT],
    direct_pace: Pace,
    processed: Processed,
}

impl<'a> Pass<'a> {
    fn run(&mut self) -> usize {
        let (Block { bytes, layout, counts_changes, .. }, plan) = (*self.block, self.plan);
        let has_kernel = match layout.shape {
            Shape::Lines | Shape::LinesOrJson => {
                plan.input.fields.is_empty() && (!counts_changes || plan.stages.len() <= TRACKED_STAGES)
            }
            Shape::Table(_) => plan.stages.is_empty(),
            Shape::Json | Shape::Malformed => false,
        };
        let needs_each_record = plan.encode.newline != Newline::Keep || (counts_changes && !plan.stages.is_empty());
        let is_by_record = needs_each_record || !layout.is_by_line();
        let is_direct = !needs_each_record && plan.input.fields.is_empty();
        // A full block promises more like it.
        let promise = if bytes.len() >= BLOCK { 16 } else { 1 };
        let (mut at, mut stretch_end, mut encoding, mut kernel) = (0, 0, Encoding::UTF_8, None);
        let mut backoff = Backoff::default();
        while at < bytes.len() {
            if (has_kernel || is_direct) && at >= stretch_end {
                (encoding, stretch_end) = self.stretch(at);
                kernel = has_kernel.then(|| plan.line_kernel(encoding, promise * (stretch_end - at))).flatten();
            }
            if let Some(kernel) = kernel.filter(|_| !is_by_record && at < stretch_end && !backoff.rests()) {
                let start = at;
                at = self.many_on_kernel(kernel, encoding, at..stretch_end);
                backoff.note(at > start);
                if at == stretch_end {
                    continue;
                }
            }
            let is_structured = match layout.shape {
                Shape::Lines => false,
                Shape::LinesOrJson => self.stop_at().json && bytes[at] == b'{',
                _ => true,
            };
            if is_direct && is_structured && at < stretch_end {
                let is_whole;
                (at, is_whole) = self.directly(encoding, at..stretch_end);
                if is_whole {
                    continue;
                }
            }
            let (end, is_well_formed) = layout.record_end(bytes, at, false).unwrap_or((bytes.len(), true));
            self.processed.tally.records += 1;
            let kernel =
                kernel.filter(|kernel| is_by_record && !kernel.is_useless() && is_well_formed && end <= stretch_end);
            if !kernel.is_some_and(|kernel| self.one_on_kernel(kernel, at..end))
                && !self.on_record_path(at..end, is_well_formed)
            {
                return end;
            }
            at = end;
        }
        at
    }

    #[inline]
    fn pass_guesses_before(&mut self, at: usize) {
        while let [passed, rest @ ..] = self.guesses
            && passed.line.start < at
        {
            self.guesses = rest;
        }
    }

    /// The encoding of the lines from `at` on, and where one with another reading starts.
    fn stretch(&mut self, at: usize) -> (Encoding, usize) {
        self.pass_guesses_before(at);
        let first = self.guesses.first().map(|guess| guess.reading.encoding());
        let encoding = self.block.layout.source.or(first).unwrap_or(Encoding::UTF_8);
        let other =
            self.guesses.iter().find(|guess| !matches!(guess.reading, Reading::Whole(whole) if whole == encoding));
        (encoding, other.map_or(self.block.bytes.len(), |guess| guess.line.start))
    }

    #[inline]
    fn stop_at(&self) -> StopAt {
        let json = matches!(self.block.layout.shape, Shape::LinesOrJson) && !self.plan.stages.is_empty();
        StopAt { json, entities: !self.block.has_entity_places && self.processed.tally.wants_entity_places() }
    }

    /// Returns the start of the first line that needs the record path.
    fn many_on_kernel(&mut self, kernel: &Kernel, source: Encoding, lines: Range<usize>) -> usize {
        let (plan, block, mut at) = (self.plan, self.block.bytes, lines.start);
        while at < lines.end {
            let progress = kernel.convert_lines(plan, block, at..lines.end, self.stop_at(), self.out);
            self.processed.tally.add_entities(progress.entities);
            let pace = &mut self.paces[source.index()];
            let Some((stage, len)) =
                progress.trigger.and_then(|stage| Some((stage, pace.next_len(&block[at..progress.at])?)))
            else {
                return progress.at;
            };
            at = progress.at;
            let group = Lines { block, range: at..lines.end, source, stop_at: self.stop_at() }.first(len);
            let end = group.range.end;
            if end - at > BLOCK {
                // So long a line gains nothing here, and would be done twice if another stage needs it too.
                break;
            }
            let Some((done, entities)) = self.record.around_stage(plan, stage, group, self.out) else { break };
            self.paces[source.index()].took(done - at, end - at);
            if done == at {
                break;
            }
            self.processed.tally.add_events(&self.record.chain.cx, || self.lines.line_of(block, done - 1));
            self.processed.tally.add_entities(entities);
            at = done;
        }
        at
    }

    /// Takes some CSV or JSON records on a kernel. Returns where they end, and false if the next needs the record path.
    fn directly(&mut self, source: Encoding, lines: Range<usize>) -> (usize, bool) {
        let (Block { bytes: block, layout, .. }, pace) = (*self.block, &mut self.direct_pace);
        let Some(len) = pace.next_len(&[]) else { return (lines.start, false) };
        let group = Lines { block, range: lines.clone(), source, stop_at: self.stop_at() }.first(len);
        let end = group.range.end;
        let Some(done) = self.record.directly(self.plan, &layout.shape, group, self.out) else {
            return (lines.start, false);
        };
        self.direct_pace.took(done.end - lines.start, end - lines.start);
        self.processed.tally.records += done.records as u64;
        self.processed.tally.add_entities(done.entities);
        (done.end, done.end == end)
    }

    #[inline]
    fn one_on_kernel(&mut self, kernel: &Kernel, record: Range<usize>) -> bool {
        let ((body, line_end), written) = (split_line_end(&self.block.bytes[record.clone()]), self.out.len());
        let progress = kernel.convert(
            self.plan,
            self.block.bytes,
            record.start..record.start + body.len(),
            self.stop_at(),
            self.out,
        );
        if progress.at < record.start + body.len() {
            self.out.truncate(written);
            return false;
        }
        self.out.extend_from_slice(self.plan.encode.newline.replacing(line_end));
        self.processed.tally.add_entities(progress.entities);
        self.processed.tally.add_changes(progress.changed.into());
        true
    }

    fn decode(&mut self, record: Range<usize>) -> Result<(), Refusal<'a>> {
        let (Block { bytes, layout, .. }, mut at) = (*self.block, record.start);
        while at < record.end {
            let end = if layout.is_by_line() {
                record.end
            } else {
                line_end(&bytes[..record.end], at, false).unwrap_or(record.end)
            };
            self.pass_guesses_before(at);
            let unguessed = layout.source.map_or(ASCII_READING, Reading::Whole);
            let reading =
                self.guesses.first().filter(|guess| guess.line.start == at).map_or(&unguessed, |guess| &guess.reading);
            self.record.decode(self.plan, bytes, at..end, reading)?;
            at = end;
        }
        Ok(())
    }

    /// False if the input fails here.
    fn on_record_path(&mut self, range: Range<usize>, is_well_formed: bool) -> bool {
        let (Block { bytes, layout, .. }, written) = (*self.block, self.out.len());
        self.record.start(self.block.counts_changes);
        let is_header = self.rows_to_skip > 0;
        let shape = if is_well_formed || is_header { &layout.shape } else { &Shape::Malformed };
        let rows_left = self.rows_to_skip.saturating_sub(1);
        let result = self
            .decode(range.clone())
            .and_then(|()| self.record.finish(self.plan, shape, &mut self.rows_to_skip, self.out));
        self.rows_to_skip = self.rows_to_skip.min(rows_left);
        let Processed { tally, rejected, failure } = &mut self.processed;
        let mut line = || self.lines.line_of(bytes, range.start);
        let Err(refusal) = result else {
            tally.add_events(&self.record.chain.cx, line);
            tally.add_changes(self.record.chain.changed);
            return true;
        };
        self.out.truncate(written);
        let refused = Refused::new(refusal, line());
        if !(self.block.keeps_rejects && matches!(refused.reject, Reject::Record(_))) {
            *failure = Some(refused);
            return false;
        }
        let mut cx = Context::default();
        cx.count(Event::Rejected, 1);
        tally.add_events(&cx, line);
        rejected.push((refused, original_bytes(layout, &bytes[range])));
        true
    }
}
