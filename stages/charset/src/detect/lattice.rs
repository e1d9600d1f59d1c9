//! The nodes of the chain, each with what it costs in each state.

use super::costs::{Costs, States};
use super::{Detector, UTF8};
use crate::model::{BIT, Cost};
use std::ops::Range;

/// What the ASCII beside a segment adds to its cost at most.
const MOST_FOR_CONTEXT: Cost = 28 * BIT;

/// A segment that is in doubt, or a stretch of them that is not.
pub struct Node {
    /// The prefilter's estimates, but for the states that are `scored`.
    pub costs: Costs,
    pub scored: States,
    /// Whether the estimates are only a hope, and so at least the likeliest state must be scored.
    pub is_misaligned: bool,
    /// Its line in the block, without the line end, and its first segment in that line.
    pub line: Range<usize>,
    pub segment: Range<usize>,
    /// The number of its line's guess.
    pub guess: u32,
    /// How many lines start in it.
    pub lines: u32,
    pub starts_line: bool,
    /// A hash of its text, unless it is not in doubt.
    pub key: Option<u32>,
    pub novelty: Novelty,
    /// Its state on the likeliest path so far.
    pub label: usize,
}

/// Whether the input has had a node's text before. A repeat is no new evidence.
#[derive(Clone, Copy, PartialEq)]
pub enum Novelty {
    New,
    /// The node with this number has it.
    Repeat(usize),
    /// An earlier block had it, in this state.
    Remembered(usize),
}

pub struct Lattice<'a> {
    pub detector: &'a Detector,
    pub block: &'a [u8],
    pub nodes: Vec<Node>,
}

impl Lattice<'_> {
    /// Has the language model score node `index` in those of `states` that it has not yet.
    #[inline(never)]
    fn score(&mut self, index: usize, states: States) {
        let node = &mut self.nodes[index];
        let line = &self.block[node.line.clone()];
        let emission = |state| self.detector.emission(state, line, node.segment.clone());
        if node.scored == States::NONE {
            // The estimates leave out the context, so they are moved to the scale of the scores.
            let best = (node.costs.within(0) & states).iter().next().unwrap_or(node.costs.best());
            let score = emission(best);
            node.costs = node.costs.plus(Costs::all((score - node.costs.get(best)).min(MOST_FOR_CONTEXT)));
            node.costs.set(best, score);
            node.scored.insert(best);
        }
        for state in (states & self.detector.states).without(node.scored).iter() {
            node.costs.set(state, emission(state));
            node.scored.insert(state);
        }
    }

    /// Scores node `index` in the states that may be within `beam` of the best, given the cost of reaching each.
    #[inline(always)]
    pub fn score_contenders(&mut self, index: usize, reaching: Costs, beam: Cost) {
        if self.nodes[index].is_misaligned {
            // One score often shows that the others cannot matter.
            self.score(index, States::of(reaching.best()));
        }
        loop {
            let node = &self.nodes[index];
            let totals = reaching.plus(node.costs);
            let mut contenders = totals.within(beam);
            // The winner's gap is only a lower bound, and for UTF-8 a loose one. So it may not be the winner.
            let winner = totals.best();
            let trusted_gap = if winner == UTF8 { 0 } else { beam / 2 };
            if node.costs.get(winner) - node.costs.least() > trusted_gap {
                contenders.insert(node.costs.best());
            }
            if winner == UTF8 {
                contenders.insert(reaching.best());
            }
            if !self.score_rivals(index, contenders) {
                return;
            }
        }
    }

    /// Scores node `index` in `rivals`, unless that is done, or they give the same text. Returns whether it did.
    #[inline(always)]
    pub fn score_rivals(&mut self, index: usize, rivals: States) -> bool {
        let node = &self.nodes[index];
        let is_needed =
            rivals.len() > 1 && rivals.without(node.scored) != States::NONE && !self.read_alike(node, rivals);
        if is_needed {
            self.score(index, rivals);
        }
        is_needed
    }

    /// Whether `states` all give the same text for `node`, as pages that differ in a few letters mostly do.
    #[inline(always)]
    fn read_alike(&self, node: &Node, states: States) -> bool {
        let Detector { encodings, languages, double_byte, .. } = self.detector;
        let mut others = states.iter();
        let Some(first) = others.next() else { return true };
        if states & *double_byte != States::NONE || first == UTF8 {
            return false;
        }
        let bytes = &self.block[node.line.clone()][node.segment.clone()];
        others.all(|other| languages[other] == languages[first] && encodings[first].reads_as(encodings[other], bytes))
    }
}
