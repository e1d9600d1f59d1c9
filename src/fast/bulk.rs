//! Many lines at once on one kernel, from bytes to bytes.

use super::strategy::Step;
use crate::format::Guard;
use crate::kernel::{Kernel, LineNotes, Stop};
use crate::record::{KEPT_CAPACITY, Pass};
use hanpipe_stage::Event;
use hanpipe_vector::count_lines;
use std::ops::Range;

#[derive(Default)]
pub struct Buffers {
    notes: LineNotes,
    /// What the kernel wrote, for a guard to look over.
    converted: Vec<u8>,
}

#[inline]
pub fn plain(kernel: &Kernel, lines: Range<usize>, pass: &mut Pass, buffers: &mut Buffers) -> Step {
    let notes = buffers.notes.start(pass.block.counting.changes);
    let progress = kernel.convert_lines(pass.block.bytes, lines.clone(), notes, pass.out);
    count_notes(notes, progress.at, pass);
    if progress.stop.is_some() && pass.out.capacity() - pass.out.len() > KEPT_CAPACITY {
        // A very long line has been taken back, and the record path will need the memory.
        pass.out.shrink_to_fit();
    }
    match progress.stop {
        None => Step::Done(progress.at),
        Some(Stop::Marker) if progress.at > lines.start => Step::Done(progress.at),
        Some(Stop::Trigger(stage)) => Step::Trigger { at: progress.at, stage },
        Some(_) => Step::Fallback(progress.at),
    }
}

#[inline]
pub fn guarded(
    kernel: &Kernel,
    guard: &dyn Guard,
    lines: Range<usize>,
    pass: &mut Pass,
    buffers: &mut Buffers,
) -> Step {
    let bytes = pass.block.bytes;
    let Buffers { notes, converted } = buffers;
    converted.clear();
    let notes = notes.start(pass.block.counting.changes);
    let mut end = kernel.convert_lines(bytes, lines.clone(), notes, converted).at;
    let finished = guard.finish(converted, pass.out);
    if finished < converted.len() {
        end = end_of_lines(bytes, lines.start, count_lines(&converted[..finished]));
    }
    count_notes(notes, end, pass);
    if end == lines.end && !lines.is_empty() { Step::Done(end) } else { Step::Fallback(end) }
}

/// Counts what a kernel noted of the block's lines before `end`.
#[inline]
pub fn count_notes(notes: &LineNotes, end: usize, pass: &mut Pass) {
    for note in notes.before(end) {
        pass.tally.add_changes(note.changed.into());
        pass.tally.add_event(Event::Entity, note.entities as u64, || pass.lines.line_of(pass.block.bytes, note.at));
    }
}

/// Where the `count` lines from `start` end. Each has a line feed.
pub fn end_of_lines(bytes: &[u8], start: usize, count: usize) -> usize {
    memchr::memchr_iter(b'\n', &bytes[start..]).take(count).last().map_or(start, |feed| start + feed + 1)
}
