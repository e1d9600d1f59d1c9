//! The kernels of a plan, each built once it has been asked for often enough.

use super::paths::{FastPath, Policy, Usage};
use super::route::{Route, Translator};
use crate::kernel::{Kernel, Pairs};
use crate::plan::{NamedStage, Plan};
use hanpipe_stage::{Context, Hint, Outcome, catch_panic};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Filling a kernel's table takes about as long as it saves on this many records.
const RECORDS_TO_PAY: usize = 2000;
/// Lines that come in bulk count for a record in so many bytes.
const BYTES_PER_RECORD: usize = 16;
const LONG_RECORD: usize = 256;

/// A pipeline seldom has more than a few dozen routes. One that finds no slot gets no kernel.
const SLOT_BITS: u32 = 9;
const MAX_PROBES: usize = 16;

/// The work that a caller has for a kernel.
#[derive(Clone, Copy)]
pub struct Demand {
    records: usize,
}

impl Demand {
    /// A record or a span of `len` bytes. A very long one, as a dump has, counts for many.
    #[inline]
    pub fn of_record(len: usize) -> Self {
        Self { records: (1 + len / LONG_RECORD).min(RECORDS_TO_PAY) }
    }

    pub fn of_bytes(len: usize) -> Self {
        Self { records: (len / BYTES_PER_RECORD).clamp(1, RECORDS_TO_PAY) }
    }
}

struct Slot {
    key: u64,
    demand: AtomicUsize,
    kernel: OnceLock<Kernel>,
}

/// All the threads of a pipeline share this. It is a hash table that only grows, so that reading it takes no lock.
pub struct Kernels {
    pub plan: Arc<Plan>,
    pub(super) policy: Policy,
    pub usage: Usage,
    slots: Box<[OnceLock<Box<Slot>>; 1 << SLOT_BITS]>,
    /// Those of each stage, which can take milliseconds to list. `None` if asking for them panicked.
    trigger_pairs: Vec<OnceLock<Option<Vec<[char; 2]>>>>,
    keeps_blanks: OnceLock<bool>,
}

impl Kernels {
    pub fn new(plan: Arc<Plan>, policy: Policy) -> Self {
        let trigger_pairs = plan.stages.iter().map(|_| OnceLock::new()).collect();
        Self {
            plan,
            policy,
            usage: Usage::default(),
            slots: Box::new([const { OnceLock::new() }; _]),
            trigger_pairs,
            keeps_blanks: OnceLock::new(),
        }
    }

    fn pairs_of(&self, stage: usize) -> Option<&[[char; 2]]> {
        self.trigger_pairs[stage].get_or_init(|| self.plan.stages[stage].trigger_pairs()).as_deref()
    }

    /// Whether every stage leaves a tab or a line end alone, wherever it stands in a text.
    pub(super) fn keeps_blanks(&self) -> bool {
        const BLANKS: &str = "\t\n\r";
        let keeps = |(index, stage): (usize, &NamedStage)| {
            let mut cx = Context::default();
            catch_panic(|| BLANKS.chars().all(|blank| stage.hint(blank) == Hint::Alone)) == Ok(true)
                && self.pairs_of(index).is_some_and(|pairs| !pairs.as_flattened().iter().any(|&ch| BLANKS.contains(ch)))
                && stage.apply(BLANKS, &mut String::new(), &mut cx) == Ok(Outcome::Unchanged)
                && cx == Context::default()
        };
        *self.keeps_blanks.get_or_init(|| self.plan.stages.iter().enumerate().all(keeps))
    }

    /// The kernel for `route`, unless it would not pay yet.
    #[inline(always)]
    pub(super) fn get(&self, route: Route, demand: Demand) -> Option<&Kernel> {
        let slot = self.slot(route.key())?;
        slot.kernel.get().or_else(|| self.build_if_due(slot, route, demand))
    }

    #[inline(always)]
    fn slot(&self, key: u64) -> Option<&Slot> {
        // Fibonacci hashing, and linear probing.
        let first = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - SLOT_BITS)) as usize;
        let new_slot = || Box::new(Slot { key, demand: 0.into(), kernel: OnceLock::new() });
        (first..first + MAX_PROBES)
            .map(|index| &**self.slots[index % self.slots.len()].get_or_init(new_slot))
            .find(|slot| slot.key == key)
    }

    #[cold]
    fn build_if_due<'a>(&self, slot: &'a Slot, route: Route, demand: Demand) -> Option<&'a Kernel> {
        let records = slot.demand.fetch_add(demand.records, Relaxed) + demand.records;
        if records < RECORDS_TO_PAY && !self.policy.is_eager {
            return None;
        }
        Some(slot.kernel.get_or_init(|| {
            let pairs = Pairs::new(route.stages().map(|stage| self.pairs_of(stage)));
            let mut options = route.options(&self.plan);
            options.is_verbatim &= self.policy.allows(FastPath::Verbatim);
            Kernel::new(options, pairs, Box::new(Translator::new(&self.plan, route)))
        }))
    }
}
