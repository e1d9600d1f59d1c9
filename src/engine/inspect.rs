//! A second look at a block that has been processed, for people: which records changed, how, and where damage lies.

use super::replay::{Replayed, is_reencoded, replay};
use crate::fast::Kernels;
use crate::plan::Plan;
use crate::record::Block;
use crate::report::{Cause, Lane, Observer, Sample, Tally};
use hanpipe_vector::count_lines;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

#[derive(Clone, Copy)]
pub struct Inspection<'a> {
    pub observer: &'a dyn Observer,
    /// A diff has every record that changes counted. A page has damage placed, and sampled even if it stays as it is.
    pub is_diff: bool,
}

/// Its lines start from the block's first: those of samples from 1, and those of marks from 0.
#[derive(Default)]
pub struct Inspected {
    pub samples: Vec<Sample>,
    pub marks: Vec<(Lane, Range<u64>)>,
    pub changed_records: u64,
}

/// What a worker has when it has processed a block.
pub struct Subject<'a> {
    pub kernels: &'a Kernels,
    pub block: Block<'a>,
    /// The block's bytes before a prescan amended them.
    pub original: &'a [u8],
    pub tally: &'a Tally,
}

impl Inspection<'_> {
    pub fn inspect(self, task: usize, subject: Subject) -> Inspected {
        if self.is_diff { self.for_diff(task, subject) } else { self.for_page(task, subject) }
    }

    fn for_diff(self, task: usize, subject: Subject) -> Inspected {
        let mut inspected = Inspected::default();
        let mut rooms = Rooms::default();
        replay(subject.kernels, subject.block, subject.original, |record| {
            if record.is_changed() {
                inspected.changed_records += 1;
                inspected.samples.extend(rooms.sample(record, |cause| self.observer.room(task, cause)));
            }
            ControlFlow::Continue(())
        });
        inspected
    }

    /// This goes record by record only for as long as the tally says that there is more to find.
    fn for_page(self, task: usize, subject: Subject) -> Inspected {
        let Subject { kernels, block, original, tally } = subject;
        let mut inspected = Inspected { marks: encoding_marks(block, tally.lines), ..Inspected::default() };
        let room = |(cause, count): (Cause, u64)| (cause, self.observer.room(task, cause).min(count as usize));
        let mut rooms = Rooms(counted_causes(&kernels.plan, tally).map(room).collect());
        let mut unplaced_damage = tally.damaged.count;
        if unplaced_damage == tally.damaged.first_lines.len() as u64 {
            inspected.marks.extend(tally.damaged.first_lines.iter().map(|&line| (Lane::Damage, line - 1..line)));
            unplaced_damage = 0;
        }
        if unplaced_damage == 0 && rooms.are_full() {
            return inspected;
        }
        replay(kernels, block, original, |record| {
            if record.is_damaged && unplaced_damage > 0 {
                unplaced_damage -= 1;
                inspected.marks.push((Lane::Damage, record.line - 1..record.line));
            }
            if !rooms.are_full() && (record.is_damaged || record.is_changed()) {
                inspected.samples.extend(rooms.sample(record, |_| 0));
            }
            if unplaced_damage == 0 && rooms.are_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        inspected
    }
}

/// How many more samples of each cause are wanted from the block.
#[derive(Default)]
struct Rooms(HashMap<Cause, usize>);

impl Rooms {
    fn are_full(&self) -> bool {
        self.0.values().all(|&room| room == 0)
    }

    /// `initial` gives the room of a cause that is met for the first time.
    fn sample(&mut self, record: &Replayed, initial: impl Fn(Cause) -> usize) -> Option<Sample> {
        let causes = record.causes();
        let mut is_wanted = false;
        for &cause in &causes {
            let room = self.0.entry(cause).or_insert_with(|| initial(cause));
            is_wanted |= *room > 0;
            *room = room.saturating_sub(1);
        }
        is_wanted.then(|| record.sample(causes))
    }
}

fn counted_causes(plan: &Plan, tally: &Tally) -> impl Iterator<Item = (Cause, u64)> {
    let stages = tally.changes_by_stage().iter().enumerate().map(|(stage, &count)| (Cause::Stage(stage), count));
    let encodings = tally.lines_by_encoding().filter(|&(encoding, _)| is_reencoded(plan, encoding));
    let encodings = encodings.map(|(encoding, count)| (Cause::Encoding(encoding), count));
    stages.chain(encodings).chain([(Cause::Damage, tally.damaged.count)])
}

/// Those of the first `lines` of the block that are not plain ASCII, by encoding.
fn encoding_marks(block: Block, lines: u64) -> Vec<(Lane, Range<u64>)> {
    if let Some(source) = block.layout.source {
        return Vec::from_iter((lines > 0).then_some((Lane::Encoding(source), 0..lines)));
    }
    let mut counted = 0;
    let mut line = 0;
    let marks = block.guesses.iter().map(|guess| {
        line += count_lines(&block.bytes[counted..guess.line.start]) as u64;
        counted = guess.line.start;
        (Lane::Encoding(guess.reading.encoding()), line..line + 1)
    });
    marks.take_while(|(_, marked)| marked.start < lines).collect()
}
