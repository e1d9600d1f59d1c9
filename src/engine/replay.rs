//! Putting a block through the record path again, to see each record beside its output.

use crate::fast::{Kernels, Tables};
use crate::format::line_end;
use crate::plan::Plan;
use crate::record::{BLOCK, Block, BlockText, Pass, Record, decode_lines};
use crate::report::{Cause, Sample, Unit, compare};
use hanpipe_charset::{Encoding, Family, Reading, utf16_32};
use hanpipe_stage::Event;
use std::borrow::Cow;
use std::ops::ControlFlow;

pub struct Replayed<'a> {
    plan: &'a Plan,
    /// The number of its first line in the block, from 1.
    pub line: u64,
    pub is_damaged: bool,
    is_rejected: bool,
    /// A bit for each stage that changed it.
    stages: u64,
    /// The bytes of each line, transcoded if they are UTF-16 or UTF-32, and how they are read.
    lines: &'a [(&'a [u8], Reading)],
    /// As it is before `Encoding::finish`.
    output: &'a [u8],
}

/// Calls `each` with the records of `block`, up to one that fails. `original` has the same lines, not amended.
pub fn replay(kernels: &Kernels, block: Block, original: &[u8], mut each: impl FnMut(&Replayed) -> ControlFlow<()>) {
    let plan = &*kernels.plan;
    // The stages see the same surroundings as they did the first time.
    let decode = || decode_lines(block.layout.source, block.guesses, &block.bytes[..block.bytes.len().min(2 * BLOCK)]);
    let text = BlockText::new(plan, &decode);
    let tables = Tables::new(kernels, true, Some(&text));
    let mut output = Vec::new();
    let mut pass = Pass::new(plan, block, &mut output);
    let mut record = Record::default();
    let mut originals = original.split_inclusive(|&byte| byte == b'\n');
    let mut lines = Vec::new();
    let mut start = 0;
    let mut line = 1;
    while start < block.bytes.len() {
        let mut readings = pass.readings.clone();
        let damaged_before = pass.tally.damaged.count;
        let rejected_before = pass.tally.count(Event::Rejected);
        pass.out.clear();
        let end = pass.process_record(&tables, &mut record, start);
        lines.clear();
        while start < end {
            lines.push((originals.next().unwrap_or_default(), readings.of_line(start).clone()));
            start = line_end(&block.bytes[..end], start, false).unwrap_or(end);
        }
        let is_damaged = pass.tally.damaged.count > damaged_before;
        let is_rejected = pass.tally.count(Event::Rejected) > rejected_before;
        let stages = if is_rejected { 0 } else { record.chain.changed };
        let replayed = Replayed { plan, line, is_damaged, is_rejected, stages, lines: &lines, output: pass.out };
        if pass.has_failed() || each(&replayed).is_break() {
            return;
        }
        line += lines.len() as u64;
    }
}

/// Whether the characters of a line in `source` have other bytes in the output.
pub fn is_reencoded(plan: &Plan, source: Encoding) -> bool {
    let target = plan.encode.to;
    match source.family() {
        _ if source == Encoding::ASCII => target.family() == Family::Wide,
        Family::Utf8 => target.family() != Family::Utf8,
        _ => source.superset() != target.superset(),
    }
}

impl Replayed<'_> {
    /// That of its first line that is not plain ASCII.
    fn encoding(&self) -> Encoding {
        let is_plain = |(bytes, reading): &&(&[u8], Reading)| bytes.is_ascii() && !reading.encoding().needs_finish();
        self.lines.iter().find(|line| !is_plain(line)).map_or(Encoding::ASCII, |(_, reading)| reading.encoding())
    }

    fn input_bytes(&self) -> Cow<'_, [u8]> {
        let form = self.encoding();
        let bytes = match self.lines {
            [(only, _)] => Cow::Borrowed(*only),
            lines => lines.iter().flat_map(|line| line.0).copied().collect(),
        };
        if form.family() == Family::Wide { utf16_32::original(form, &bytes).into() } else { bytes }
    }

    pub fn is_changed(&self) -> bool {
        if !self.plan.encode.to.needs_finish() {
            return *self.input_bytes() != *self.output;
        }
        let mut finished = Vec::new();
        self.plan.encode.to.finish(self.output, &mut finished);
        *self.input_bytes() != *finished
    }

    pub fn causes(&self) -> Vec<Cause> {
        let stages = (0..self.plan.stages.len()).filter(|stage| self.stages >> stage & 1 != 0);
        let mut causes: Vec<_> = stages.map(Cause::Stage).collect();
        if is_reencoded(self.plan, self.encoding()) && !self.is_rejected {
            causes.push(Cause::Encoding(self.encoding()));
        }
        if self.is_damaged {
            causes.push(Cause::Damage);
        }
        if causes.is_empty() {
            causes.push(Cause::Other);
        }
        causes
    }

    pub fn sample(&self, causes: Vec<Cause>) -> Sample {
        let target = self.plan.encode.to;
        let mut before: Vec<_> = self.lines.iter().flat_map(|(bytes, reading)| units(bytes, reading)).collect();
        let written = Reading::Whole(if target.needs_finish() { Encoding::UTF_8 } else { target.superset() });
        let mut after = units(self.output, &written);
        let is_same_text = before == after;
        // A line end is shown only if it changes.
        for end in ['\n', '\r'].map(Unit::Char) {
            if before.last() == Some(&end) && (self.is_rejected || after.last() == Some(&end)) {
                before.pop();
                after.pop();
            }
        }
        if is_same_text && self.is_changed() {
            let unit =
                |&byte: &u8| if matches!(byte, b' '..=b'~') { Unit::Char(byte.into()) } else { Unit::Byte(byte) };
            let bytes = self.input_bytes();
            let len = bytes.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |last| last + 1);
            before = bytes[..len].iter().map(unit).collect();
        }
        let [before, after] = compare(&before, &after);
        Sample {
            line: self.line,
            encoding: self.encoding(),
            causes,
            before,
            after: (!self.is_rejected).then_some(after),
        }
    }
}

fn units(bytes: &[u8], reading: &Reading) -> Vec<Unit> {
    let mut units = Vec::new();
    let mut text = String::new();
    let mut taken = 0;
    reading.decode(bytes, &mut text, &mut |invalid, text| {
        units.extend(text[taken..].chars().map(Unit::Char));
        units.extend(invalid.iter().copied().map(Unit::Byte));
        taken = text.len();
    });
    units.extend(text[taken..].chars().map(Unit::Char));
    units
}
