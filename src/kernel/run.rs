//! The inner loops.
//!
//! Text switches between ASCII and other characters too often for a branch to predict. So a batch takes three
//! passes, none of which has such a branch: its codes are found, they are looked up, and their outputs are merged
//! with the plain bytes.

use super::batch::{Batch, LONGEST_BATCH, PADDING, Padded};
use super::codes::{self, DOUBLE, SINGLE, UTF8, starts_line};
use super::entry::Entry;
use super::progress::{LineNote, LineNotes, Progress, Stop};
use super::store::{LONGEST, Output};
use super::table::Table;
use super::write;
use hanpipe_vector::{Vector, WINDOW, with_best_vector};
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::fence;

/// Batches start this short and grow, so that an early stop wastes little.
const FIRST_BATCH: usize = 16 * WINDOW;
/// Codes are looked up in groups of this many, the last filled up with entries that write nothing.
const GROUP: usize = PADDING;

/// A code that a batch's indexes do not show: a long one, or one of the batch before.
#[derive(Clone, Copy)]
struct UnlistedCode {
    end: usize,
    index: usize,
}

/// One call of a kernel.
pub struct Run<'a> {
    table: &'a Table,
    input: &'a [u8],
    range: Range<usize>,
    /// Its `at` is where the batch in hand starts.
    progress: Progress,
    /// The entries of the batch so far, or-ed together.
    seen: u64,
    last_unlisted: UnlistedCode,
    notes: Option<&'a mut LineNotes>,
    /// What has happened so far in the line that the last batch ended in.
    open_line: LineNote,
}

impl<'a> Run<'a> {
    #[inline]
    pub fn new(table: &'a Table, input: &'a [u8], range: Range<usize>, notes: Option<&'a mut LineNotes>) -> Self {
        assert!(range.start <= range.end && range.end <= input.len() && !table.options.is_verbatim);
        Self {
            table,
            input,
            progress: Progress { at: range.start, ..Progress::default() },
            range,
            seen: 0,
            last_unlisted: UnlistedCode { end: usize::MAX, index: 0 },
            notes,
            open_line: LineNote::default(),
        }
    }

    #[inline]
    pub fn convert(mut self, out: &mut Vec<u8>) -> Progress {
        match (codes::shape(self.table.options.family), self.table.has_pairs()) {
            (UTF8, false) => with_best_vector!(vector => self.all_batches::<UTF8, false>(vector, out)),
            (UTF8, true) => with_best_vector!(vector => self.all_batches::<UTF8, true>(vector, out)),
            (DOUBLE, false) => with_best_vector!(vector => self.all_batches::<DOUBLE, false>(vector, out)),
            (DOUBLE, true) => with_best_vector!(vector => self.all_batches::<DOUBLE, true>(vector, out)),
            (_, false) => with_best_vector!(vector => self.all_batches::<SINGLE, false>(vector, out)),
            (_, true) => with_best_vector!(vector => self.all_batches::<SINGLE, true>(vector, out)),
        }
        if let Some(notes) = self.notes
            && self.progress.stop.is_none()
            && !self.open_line.is_empty()
        {
            notes.notes.push(LineNote { at: self.range.end - 1, ..self.open_line });
        }
        self.progress
    }

    #[inline(always)]
    fn all_batches<const SHAPE: u8, const PAIRS: bool>(&mut self, vector: impl Vector, out: &mut Vec<u8>) {
        let stops = self.table.stops;
        let lone_kana = codes::lone_kana(self.table.options.family);
        let wants_changes = self.notes.as_ref().is_some_and(|notes| notes.wants_changes);
        let mut padded = Padded::uninit();
        let mut size = FIRST_BATCH;
        while self.progress.at < self.range.end && self.progress.stop.is_none() {
            let left = self.range.end - self.progress.at;
            let mut batch = Batch::new(&self.input[self.progress.at..], size.min(left), &mut padded);
            batch.find_codes::<SHAPE>(vector, &stops, lone_kana);
            if batch.len() > left {
                // The range ends inside the last code.
                batch.end_before::<SHAPE>(batch.count() - 1);
                if batch.len() == 0 {
                    self.progress.stop = Some(Stop::Other);
                }
            }
            out.reserve(batch.next() + batch.count() * LONGEST + 2 * WINDOW);
            // SAFETY: the batch has the table's shape, and `look_up` gives each code an output from the table. Each has
            // room for the longest, with a window to spare, and all up to the end that `write` gives has been written.
            unsafe {
                if wants_changes {
                    self.look_up::<SHAPE, PAIRS, true>(&mut batch);
                } else {
                    self.look_up::<SHAPE, PAIRS, false>(&mut batch);
                }
                let seen = Entry(self.seen);
                self.progress.changed |= seen.changed();
                if seen.is_stored() {
                    fence(Acquire);
                }
                let changes = if wants_changes && seen.changed() != 0 { batch.changes() } else { &[] };
                let entities = if seen.is_entity() { batch.outputs() } else { &[] };
                self.count(vector, &batch, changes, entities);
                let start = out.spare_capacity_mut().as_mut_ptr().cast();
                let end = write::write(&mut batch, vector, seen, self.table, start);
                out.set_len(out.len() + end.offset_from_unsigned(start));
            }
            self.progress.at += batch.next();
            size = (2 * batch.next()).clamp(FIRST_BATCH, LONGEST_BATCH);
        }
    }

    /// Gives each code its output, and with `CHANGES` its changes; or ends the batch early.
    ///
    /// # Safety
    /// `SHAPE` must be that of the table, and of the batch's codes.
    #[inline(always)]
    unsafe fn look_up<const SHAPE: u8, const PAIRS: bool, const CHANGES: bool>(&mut self, batch: &mut Batch) {
        let entries = &*self.table.entries;
        let mut next = 0;
        let mut previous = Entry::NOTHING;
        if PAIRS && self.last_unlisted.end == self.progress.at {
            previous = Entry(entries[self.last_unlisted.index].load(Relaxed));
        }
        self.seen = 0;
        while next < batch.count() {
            let count = batch.count();
            let mut seen = self.seen;
            'groups: while next < count {
                for _ in 0..GROUP {
                    // SAFETY: a group is no longer than the padding, and each index is in the table of its shape.
                    let entry = Entry(unsafe { entries.get_unchecked(batch.index_unchecked(next)) }.load(Relaxed));
                    let is_fast = if PAIRS { entry.is_fast_after(previous) } else { entry.is_fast() };
                    if !is_fast {
                        break 'groups;
                    }
                    // SAFETY: as above.
                    unsafe { batch.set_entry_unchecked::<CHANGES>(next, entry) };
                    seen |= entry.0;
                    previous = entry;
                    next += 1;
                }
            }
            self.seen = seen;
            if next < count {
                (next, previous) = self.look_up_slowly::<SHAPE>(batch, next);
            }
        }
        if PAIRS && let Some(index) = self.index_before(batch, batch.count(), batch.next()) {
            self.last_unlisted = UnlistedCode { end: self.progress.at + batch.next(), index };
        }
    }

    /// The index of the code that ends at `offset`, where the code `number` starts or would.
    #[inline(always)]
    fn index_before(&self, batch: &Batch, number: usize, offset: usize) -> Option<usize> {
        if self.last_unlisted.end == self.progress.at + offset {
            return Some(self.last_unlisted.index);
        }
        if batch.has_code_before(offset) {
            return number.checked_sub(1).map(|before| batch.index(before));
        }
        // A plain byte is its own index.
        self.input[self.range.start..self.progress.at + offset].last().map(|&byte| byte.into())
    }

    /// Does the code `number`, which the inner loop cannot, or ends the batch before it. Returns the number of the code
    /// to go on with, and the entry before that.
    #[inline(never)]
    fn look_up_slowly<const SHAPE: u8>(&mut self, batch: &mut Batch, mut number: usize) -> (usize, Entry) {
        fence(Acquire);
        // With many pairs, the filters in the entries often have false positives.
        if number > 0
            && let Some(entry) = self.table.fast_unless_pair(batch.index(number - 1), batch.index(number))
        {
            self.seen |= entry.0;
            batch.set_entry(number, entry);
            return (number + 1, entry);
        }
        loop {
            let (len, entry) = match self.entry_of(batch, number) {
                Ok(found) => found,
                Err(stop) => {
                    batch.end_before::<SHAPE>(number);
                    self.progress.stop = Some(stop);
                    return (number, Entry::NOTHING);
                }
            };
            self.seen |= entry.0;
            batch.set_entry(number, entry);
            number = if SHAPE == DOUBLE && len > 2 { batch.lengthen(number, len) } else { number + 1 };
            // Long codes come together, as emoji or as Korean in GB18030 do.
            if len < 4 || number == batch.count() || !codes::is_long::<SHAPE>(batch.index(number)) {
                return (number, entry);
            }
        }
    }

    /// The length and entry of the code `number`, filled if need be.
    #[inline(always)]
    fn entry_of(&mut self, batch: &mut Batch, number: usize) -> Result<(usize, Entry), Stop> {
        let table = self.table;
        let offset = batch.offsets()[number].into();
        let at = self.progress.at + offset;
        let rest = &self.input[at..self.range.end];
        let (index, len) = codes::code_at(table.options.family, rest).ok_or(Stop::Other)?;
        if Some(rest[0]) == table.options.line_marker && starts_line(&self.input[self.range.start..at]) {
            return Err(Stop::Marker);
        }
        let known = Entry(table.entries.get(index).ok_or(Stop::Other)?.load(Acquire));
        let entry = if known.is_filled() { known } else { table.fill(index, &rest[..len]) };
        if entry.is_stop() {
            return Err(entry.trigger().map_or(Stop::Other, Stop::Trigger));
        }
        if entry.ends_pairs()
            && let Some(previous) = self.index_before(batch, number, offset)
            && let Some(stage) = table.pair_trigger(previous, index)
        {
            return Err(Stop::Trigger(stage));
        }
        self.last_unlisted = UnlistedCode { end: at + len, index };
        Ok((len, entry))
    }

    /// Counts what happened in the batch, by line if there are notes. `changes` and `outputs` are those of its codes, or
    /// empty if they hold nothing to count.
    #[inline(always)]
    fn count(&mut self, vector: impl Vector, batch: &Batch, changes: &[u8], outputs: &[Output]) {
        let Some(notes) = &mut self.notes else {
            self.progress.entities += count_entities(outputs);
            return;
        };
        if changes.is_empty() && outputs.is_empty() && self.open_line.is_empty() {
            return;
        }
        let add_codes = |line: &mut LineNote, codes: Range<usize>| {
            line.changed |= changes.get(codes.clone()).map_or(0, |changes| union(vector, changes));
            line.entities += outputs.get(codes).map_or(0, count_entities);
        };
        let mut line = self.open_line;
        let mut counted = 0;
        batch.for_each_line_feed(
            vector,
            #[inline(always)]
            |offset, codes_before| {
                if codes_before > counted {
                    add_codes(&mut line, counted..codes_before);
                    counted = codes_before;
                }
                if !line.is_empty() {
                    notes.notes.push(LineNote { at: self.progress.at + offset, ..line });
                    line = LineNote::default();
                }
            },
        );
        add_codes(&mut line, counted..batch.count());
        self.open_line = line;
    }
}

#[inline(always)]
fn count_entities(outputs: &[Output]) -> usize {
    outputs.iter().map(|output| u32::from(output.is_entity())).sum::<u32>() as usize
}

/// All of `bytes`, or-ed together.
#[inline(always)]
fn union(vector: impl Vector, bytes: &[u8]) -> u8 {
    let mut all = 0;
    for chunk in bytes.chunks(WINDOW) {
        all = bytemuck::cast::<_, [u64; WINDOW / 8]>(vector.padded(chunk)).iter().fold(all, |all, word| all | word);
    }
    all |= all >> 32;
    all |= all >> 16;
    (all | all >> 8) as u8
}
