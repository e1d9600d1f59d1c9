//! Working out a table entry, by running one code through the parts of the record path.

use super::entry::{Entry, FILTER_BITS};
use super::store::LONGEST;
use super::{Kernel, TRACKED_STAGES};
use crate::plan::Plan;
use hanpipe_charset::Encoding;
use hanpipe_stage::{Context, Event, Hint, Outcome, catch_panic};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, Release};

/// The part of a pipeline that a kernel does.
#[derive(Clone, Debug)]
pub struct Route {
    pub source: Encoding,
    /// Whether the input is undecoded lines, rather than text.
    pub decodes: bool,
    pub stages: Range<usize>,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Text,
    /// Text that the output encoding holds.
    HeldText,
    Bytes,
}

impl Route {
    pub(super) fn ends_in_text(&self) -> bool {
        self.target != Target::Bytes
    }
}

/// The trigger pairs of all of a route's stages. Stopping at one stage's pair where another stage is
/// at work costs time, never correctness.
pub(super) struct Pairs {
    /// With the position of a stage that has each.
    all: FxHashMap<[char; 2], usize>,
    /// For each stage, the filters of the pairs that a character ends and starts. `None` if asking it panicked.
    filters: Vec<Option<FxHashMap<char, [u8; 2]>>>,
}

impl Pairs {
    pub fn new(plan: &Plan, route: &Route) -> Self {
        let mut all = FxHashMap::default();
        let filters = plan.stages[route.stages.clone()].iter().enumerate().map(|(position, stage)| {
            let mut filters = FxHashMap::<char, [u8; 2]>::default();
            for &[first, second] in stage.trigger_pairs()? {
                let bit = 1 << ((u32::from(second).wrapping_mul(0x9E37_79B9) >> 16) % FILTER_BITS);
                filters.entry(second).or_default()[0] |= bit;
                filters.entry(first).or_default()[1] |= bit;
                all.insert([first, second], position);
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
    pub fn trigger(&self, first: u64, second: u64) -> Option<usize> {
        self.all.get(&[char::from_u32((first >> 32) as u32)?, char::from_u32(second as u32)?]).copied()
    }
}

/// What a code is in pairs: the character that stages see at its start and at its end, each with its filter.
#[derive(Default)]
struct Roles([(char, u8); 2]);

impl Roles {
    /// Fails if two stages would need different characters.
    fn add(&mut self, text: &str, filters: &FxHashMap<char, [u8; 2]>) -> Option<()> {
        for (side, ch) in [text.chars().next()?, text.chars().next_back()?].into_iter().enumerate() {
            let (role, filter) = (&mut self.0[side], filters.get(&ch).map_or(0, |filters| filters[side]));
            if filter != 0 {
                *role = (role.1 == 0 || role.0 == ch).then_some((ch, role.1 | filter))?;
            }
        }
        Some(())
    }
}

impl Kernel {
    /// Fills and returns the entry at `index`, that of `code`. Threads that race here store entries that mean the same.
    #[cold]
    pub(super) fn fill(&self, plan: &Plan, index: usize, code: &[u8]) -> Entry {
        let entry = match code {
            // Stages never see a line end.
            b"\n" | b"\r" if self.route.decodes => Entry::new(code[0].into(), false, 0, 0, 0),
            // Only the slow step knows whether it starts a line.
            b"{" if self.route.decodes => {
                self.work_out(plan, index, code).filter(|entry| entry.is_fast()).map_or(Entry::RECORD, Entry::slowed)
            }
            b"\x1b" if self.route.source == Encoding::ISO_2022_JP => Entry::RECORD,
            _ => self.work_out(plan, index, code).unwrap_or(Entry::RECORD),
        };
        self.entries[index].store(entry.0, Release);
        entry
    }

    fn work_out(&self, plan: &Plan, index: usize, code: &[u8]) -> Option<Entry> {
        let (mut text, mut spare, mut cx) = (String::with_capacity(LONGEST), String::new(), Context::default());
        self.route.source.decode_one(code).filter(|found| found.len == code.len())?.push_to(&mut text);
        if self.route.decodes && text.starts_with(['\u{feff}', char::REPLACEMENT_CHARACTER]) {
            return None;
        }
        let (mut roles, mut changed) = (Roles::default(), 0);
        for (position, (stage, filters)) in
            plan.stages[self.route.stages.clone()].iter().zip(&self.pairs.filters).enumerate()
        {
            let filters = filters.as_ref()?;
            if !filters.is_empty() {
                // This fails for empty text too: a dropped character lets its neighbours pair up.
                roles.add(&text, filters)?;
                text.chars()
                    .zip(text.chars().skip(1))
                    .all(|pair| !self.pairs.all.contains_key(&<[char; 2]>::from(pair)))
                    .then_some(())?;
            }
            if !catch_panic(|| text.chars().all(|ch| stage.hint(ch) == Hint::Alone)).ok()? {
                return Some(Entry::triggering(position));
            }
            if stage.apply(&text, &mut spare, &mut cx).ok()? == Outcome::Changed {
                std::mem::swap(&mut text, &mut spare);
                changed |= 1 << position.min(TRACKED_STAGES - 1);
            }
        }
        let is_entity = cx != Context::default();
        if is_entity {
            let mut one_entity = Context::default();
            one_entity.count(Event::Entity, 1);
            (cx == one_entity).then_some(())?;
        }
        let output = self.output(plan, text)?;
        let [(ends_as, ends), (starts_as, starts)] = roles.0;
        if ends | starts != 0 {
            self.roles[index].store(u64::from(starts_as) << 32 | u64::from(ends_as), Relaxed);
        }
        Some(Entry::new(self.store.output(&output, is_entity)?, output != code, changed, ends, starts))
    }

    fn output(&self, plan: &Plan, text: String) -> Option<Vec<u8>> {
        if (self.route.decodes && text.contains(['\n', '\r'])) || text.contains(Context::is_reserved) {
            return None;
        }
        let output = match self.route.target {
            Target::Text => text.into_bytes(),
            Target::HeldText => text.chars().all(|ch| plan.encode.to.holds(ch)).then(|| text.into_bytes())?,
            Target::Bytes => {
                let mut bytes = Vec::new();
                (plan.encode.to.encode_held(&text, &mut bytes) == text.len()).then_some(bytes)?
            }
        };
        Some(output)
    }
}
