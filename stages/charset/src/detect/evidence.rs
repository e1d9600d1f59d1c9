//! What an input has shown so far, and the costs of change that follow from it.

use super::costs::Costs;
use super::lattice::{Node, Novelty};
use super::{Detector, UTF8};
use crate::candidates::LANES;
use crate::model::{BIT, Cost};

/// How many doubtful segments are remembered from block to block.
const REMEMBERED: usize = 256;
/// An input with so many lines beyond ASCII is not short.
const MANY_LINES: u64 = 16;

/// What the blocks of an input so far say about the next.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub(super) utf8: Utf8Evidence,
    /// How far behind each legacy encoding is, if the input has just one.
    pub(super) as_main: Costs,
    pub(super) counts: Counts,
    /// The forward costs at the end of the last block.
    pub(super) forward: Option<Costs>,
    /// The key and state of a node, at a place that the key gives.
    remembered: [(u32, u8); REMEMBERED],
}

impl Default for Evidence {
    fn default() -> Self {
        Self {
            utf8: Utf8Evidence::default(),
            as_main: Costs::ZERO,
            counts: Counts::default(),
            forward: None,
            remembered: [(0, 0); REMEMBERED],
        }
    }
}

impl Evidence {
    pub(super) fn remember(&mut self, key: u32, state: usize) {
        self.remembered[(key >> 8) as usize % REMEMBERED] = (key, state as u8);
    }

    pub(super) fn recall(&self, key: u32) -> Option<usize> {
        let (known, state) = self.remembered[(key >> 8) as usize % REMEMBERED];
        (known == key).then_some(state.into())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Utf8Evidence {
    /// Some segment is valid UTF-8, or nearly.
    pub has_valid: bool,
    /// Some bytes are not.
    pub has_invalid: bool,
    /// A BOM or plain UTF-8 has settled it, and no other bytes have come since.
    pub is_believed: bool,
}

/// How many lines each state has had, and in how many stretches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    lines: [u64; LANES],
    stretches: [u64; LANES],
    last: Option<usize>,
}

impl Counts {
    pub fn add(&mut self, state: usize, lines: u64) {
        self.lines[state] += lines;
        if self.last != Some(state) {
            self.stretches[state] += 1;
            self.last = Some(state);
        }
    }

    pub fn all_lines(&self) -> u64 {
        self.lines.iter().sum()
    }

    /// These counts, and those of the path through `nodes`.
    pub fn with(&self, nodes: &[Node]) -> Self {
        let mut counts = self.clone();
        for node in nodes.iter().filter(|node| node.novelty == Novelty::New) {
            counts.add(node.label, node.lines.into());
        }
        counts
    }
}

/// What it costs to change to each state, and to stay in it from one line to the next.
#[derive(Clone, Copy, PartialEq)]
pub struct Transitions {
    pub enter: Costs,
    pub stay: Costs,
}

impl Transitions {
    /// Before any change is proved. An input is expected to have its `main` legacy encoding, any preferred one, and UTF-8 if it shows any.
    pub fn prior(detector: &Detector, main: usize, utf8: Utf8Evidence, lines: u64) -> Self {
        let penalties = &detector.penalties;
        let halvings = (MANY_LINES as f32 / lines.clamp(2, MANY_LINES) as f32).log2();
        let mut enter = Costs::all(penalties.foreign - (halvings * penalties.few_lines as f32) as Cost);
        enter.set(main, penalties.mix);
        enter.set(detector.preferred.unwrap_or(main), penalties.mix);
        if utf8.has_valid {
            enter.set(UTF8, penalties.mix);
        }
        if !utf8.has_invalid {
            enter = enter.plus(Costs::all(penalties.disbelief));
            enter.set(UTF8, penalties.mix);
        }
        Self { enter: enter.plus(detector.rarities), stay: Costs::ZERO }
    }

    /// These, with each change as cheap as `counts` have shown it to be.
    pub fn learn(mut self, detector: &Detector, counts: &Counts) -> Self {
        let cost_of = |probability: f32| (-probability.log2() * BIT as f32).round() as Cost;
        let first_stretch = (-detector.penalties.first_stretch as f32 / BIT as f32).exp2();
        let all_lines = counts.all_lines() as f32;
        for state in detector.states.iter().filter(|&state| counts.stretches[state] > 0) {
            let lines = counts.lines[state] as f32;
            let returns = (counts.stretches[state] - 1) as f32;
            let entering = (returns + first_stretch) / (all_lines - lines + 2.0).max(2.0 * returns);
            self.enter.set(state, cost_of(entering).min(self.enter.get(state)));
            self.stay.set(state, cost_of(((lines - returns).max(0.0) + 1.0) / (lines + 1.0)));
        }
        self
    }
}
