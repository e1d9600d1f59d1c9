//! Working out a table entry, by running one code through the parts of the record path.

use super::entry::{Entry, FILTER_BITS};
use super::store::Output;
use super::{Kernel, TRACKED_STAGES};
use crate::plan::Plan;
use crate::record::direct;
use hanpipe_charset::Encoding;
use hanpipe_stage::{Context, Event, Hint, Outcome, catch_panic};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, Release};

/// The part of a pipeline that a kernel does.
#[derive(Clone, Debug)]
pub struct Route {
    pub source: Encoding,
    /// Whether the input is undecoded, rather than text.
    pub decodes: bool,
    /// Whether the input is lines, rather than what a stage sees.
    pub has_line_ends: bool,
    pub stages: Range<usize>,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Text,
    /// Text that the output encoding holds.
    HeldText,
    Bytes,
    /// Bytes that leave the syntax of a table's rows, or of JSON, as it is: see [`direct`].
    Cells {
        delimiter: u8,
        has_quoting: bool,
    },
    Json,
}

impl Route {
    pub(super) fn ends_in_text(&self) -> bool {
        matches!(self.target, Target::Text | Target::HeldText)
    }

    pub(super) fn keeps_utf8(&self, plan: &Plan) -> bool {
        let is_utf8_out = self.target == Target::Text || (self.target == Target::Bytes && plan.encode.to.is_unicode());
        self.source == Encoding::UTF_8 && self.stages.is_empty() && is_utf8_out
    }
}

/// The trigger pairs of all of a route's stages. Stopping at one stage's pair where another stage is
/// at work costs time, never correctness.
pub(super) struct Pairs {
    /// With the position of a stage that has each.
    all: FxHashMap<u32, u8>,
    /// For each stage, the filters of the pairs that a key ends and starts. `None` if asking it panicked.
    filters: Vec<Option<FxHashMap<Key, [u8; 2]>>>,
}

/// Beside the filter of the pairs that a key ends: some start with ASCII, which the inner loop may never see.
const AFTER_ASCII: u8 = 1 << FILTER_BITS;

/// A character in a pair. Characters beyond the BMP share theirs with others.
type Key = u16;

fn joined(first: Key, second: Key) -> u32 {
    u32::from(first) << 16 | u32::from(second)
}

impl Pairs {
    pub fn new(plan: &Plan, route: &Route) -> Self {
        let mut all = FxHashMap::default();
        let filters = plan.stages[route.stages.clone()].iter().zip(0..).map(|(stage, position)| {
            let (mut filters, pairs) = (FxHashMap::<Key, [u8; 2]>::default(), stage.trigger_pairs()?);
            all.reserve(pairs.len());
            for [first, second] in pairs.iter().map(|pair| pair.map(|ch| ch as Key)) {
                let after_ascii = if first < 0x80 { AFTER_ASCII } else { 0 };
                let bit = 1 << ((u32::from(second).wrapping_mul(0x9E37_79B9) >> 16) % FILTER_BITS);
                filters.entry(second).or_default()[0] |= bit | after_ascii;
                filters.entry(first).or_default()[1] |= bit;
                all.insert(joined(first, second), position);
            }
            Some(filters)
        });
        let filters = filters.collect();
        Self { all, filters }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The stage that the codes with these roles trigger, if they are a pair.
    #[inline]
    pub fn trigger(&self, first: u32, second: u32) -> Option<usize> {
        self.all.get(&joined((first >> 16) as Key, second as Key)).map(|&stage| stage.into())
    }
}

/// What a code is in pairs: the character that stages see at its start and at its end, each with its filter.
#[derive(Default)]
struct Roles([(Key, u8); 2]);

impl Roles {
    /// Fails if two stages would need different characters, or if `text` holds a pair itself.
    fn add(&mut self, text: &str, filters: &FxHashMap<Key, [u8; 2]>, pairs: &Pairs) -> Option<()> {
        let mut keys = text.chars().map(|ch| ch as Key);
        let first = keys.next()?;
        let last =
            keys.try_fold(first, |before, key| (!pairs.all.contains_key(&joined(before, key))).then_some(key))?;
        let of_first = filters.get(&first);
        for (side, key, filters) in
            [(0, first, of_first), (1, last, if last == first { of_first } else { filters.get(&last) })]
        {
            let (role, filter) = (&mut self.0[side], filters.map_or(0, |filters| filters[side]));
            if filter != 0 {
                *role = (role.1 == 0 || role.0 == key).then_some((key, role.1 | filter))?;
            }
        }
        Some(())
    }
}

/// The buffers of [`Kernel::work_out`], which runs thousands of times at the start of a job.
#[derive(Default)]
struct Scratch {
    text: String,
    spare: String,
    bytes: Vec<u8>,
}

impl Kernel {
    /// Fills and returns the entry at `index`, that of `code`. Threads that race here store entries that mean the same.
    #[cold]
    pub(super) fn fill(&self, plan: &Plan, index: usize, code: &[u8]) -> Entry {
        thread_local!(static SCRATCH: Cell<Scratch> = Cell::default());
        let mut scratch = SCRATCH.take();
        let mut work_out = || catch_panic(|| self.work_out(plan, index, code, &mut scratch)).ok().flatten();
        let entry = match code {
            // Stages never see a line end.
            b"\n" | b"\r" if self.route.has_line_ends => Entry::new(Output(code[0].into()), false, 0, 0, 0),
            // Only a close look tells whether it starts a line.
            b"{" if self.route.decodes => {
                work_out().filter(|entry| entry.is_fast()).map_or(Entry::RECORD, Entry::slowed)
            }
            b"\x1b" if self.route.source == Encoding::ISO_2022_JP => Entry::RECORD,
            _ => work_out().unwrap_or(Entry::RECORD),
        };
        SCRATCH.set(scratch);
        self.entries[index].store(entry.0, Release);
        entry
    }

    fn work_out(&self, plan: &Plan, index: usize, code: &[u8], scratch: &mut Scratch) -> Option<Entry> {
        let (Scratch { text, spare, bytes }, mut cx) = (scratch, Context::default());
        text.clear();
        self.route.source.decode_one(code).filter(|found| found.len == code.len())?.push_to(text);
        if self.route.decodes && text.starts_with(['\u{feff}', char::REPLACEMENT_CHARACTER]) {
            return None;
        }
        let (mut roles, mut changed) = (Roles::default(), 0);
        for (position, (stage, filters)) in
            plan.stages[self.route.stages.clone()].iter().zip(&self.pairs.filters).enumerate()
        {
            // ASCII may stand in a Japanese line or in a line of its own, so it must come out alike with the stage.
            let is_skipped = self.route.source.is_japanese() && stage.skips_japanese();
            if is_skipped && !code.is_ascii() {
                continue;
            }
            let filters = filters.as_ref()?;
            if !filters.is_empty() {
                // This fails for empty text too: a dropped character lets its neighbours pair up.
                roles.add(text, filters, &self.pairs)?;
            }
            if !text.chars().all(|ch| stage.hint(ch) == Hint::Alone) {
                return Some(Entry::triggering(position));
            }
            if stage.apply(text, spare, &mut cx).ok()? == Outcome::Changed {
                if is_skipped {
                    return None;
                }
                std::mem::swap(text, spare);
                changed |= 1 << position.min(TRACKED_STAGES - 1);
            }
        }
        let is_entity = cx != Context::default();
        if is_entity {
            let mut one_entity = Context::default();
            one_entity.count(Event::Entity, 1);
            (cx == one_entity).then_some(())?;
        }
        let output = self.output(plan, text, (changed != 0).then_some(code), bytes)?;
        let [(ends_as, ends), (starts_as, starts)] = roles.0;
        if ends | starts != 0 {
            self.roles[index].store(joined(starts_as, ends_as), Relaxed);
        }
        let entry =
            Entry::new(self.store.output(output, is_entity)?, output != code, changed, ends & !AFTER_ASCII, starts);
        Some(if ends & AFTER_ASCII == 0 { entry } else { entry.slowed() })
    }

    fn output<'a>(
        &self,
        plan: &Plan,
        text: &'a str,
        changed_from: Option<&[u8]>,
        bytes: &'a mut Vec<u8>,
    ) -> Option<&'a [u8]> {
        if text.chars().any(|ch| Context::is_reserved(ch) || (self.route.has_line_ends && matches!(ch, '\n' | '\r'))) {
            return None;
        }
        bytes.clear();
        match self.route.target {
            Target::Text => Some(text.as_bytes()),
            Target::HeldText => text.chars().all(|ch| plan.encode.to.holds(ch)).then_some(text.as_bytes()),
            _ if plan.encode.to.encode_held(text, bytes) < text.len() => None,
            Target::Bytes => Some(bytes),
            Target::Cells { delimiter, has_quoting } => {
                direct::amend_for_cell(delimiter, has_quoting, text, changed_from, bytes).map(|()| &bytes[..])
            }
            Target::Json => direct::suits_json(text, changed_from.is_some()).then_some(bytes),
        }
    }
}
