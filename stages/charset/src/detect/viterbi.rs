//! The likeliest path through a lattice, with the costs of change learnt from that path.

use super::UTF8;
use super::costs::{Costs, States};
use super::evidence::{Evidence, Transitions};
use super::lattice::{Lattice, Novelty};
use crate::model::{BIT, Cost};
use hanpipe_vector::with_best_vector;

/// A state that the estimates put this far behind is not scored.
const BEAM: Cost = 16 * BIT;
/// The same for the main encoding, whose gaps add up the errors of many estimates.
const MAIN_BEAM: Cost = 28 * BIT;
/// How far behind as the main encoding a state can fall. With this, a long input can change its main encoding.
const FURTHEST_BEHIND: Cost = 2000 * BIT;
/// Learning mostly ends after two rounds, when the path stays the same.
const MOST_ROUNDS: usize = 8;

/// The outcome of a search. The path itself is in the nodes' labels.
pub struct Search {
    main: usize,
    /// The cost of each state as the main encoding, prior and all.
    as_main: Costs,
    transitions: Transitions,
    /// For each node, the cost of the best path up to and through it that ends in each state.
    forward: Vec<Costs>,
}

impl Lattice<'_> {
    /// Labels the nodes, which come after `evidence`, and adds them to it.
    pub fn search(&mut self, evidence: &mut Evidence) -> Search {
        with_best_vector!(_vector => self.search_inline(evidence))
    }

    #[inline(always)]
    fn search_inline(&mut self, evidence: &mut Evidence) -> Search {
        let detector = self.detector;
        for node in self.nodes.iter_mut().filter(|node| node.novelty == Novelty::New) {
            if let Some(state) = node.key.and_then(|key| evidence.recall(key)) {
                node.novelty = Novelty::Remembered(state);
            }
        }
        let as_main = self.compare_as_main(evidence);
        let main = as_main.best();
        let lines = evidence.counts.all_lines() + self.nodes.iter().map(|node| u64::from(node.lines)).sum::<u64>();
        let prior = Transitions::prior(detector, main, evidence.utf8, lines);
        let transitions = prior.learn(detector, &evidence.counts);
        let mut search = Search { main, as_main, transitions, forward: Vec::with_capacity(self.nodes.len()) };
        let mut counts = evidence.counts.clone();
        for round in 0..MOST_ROUNDS {
            self.forward(&mut search, evidence.forward, round > 0);
            let has_changed = self.trace_back(&search);
            counts = evidence.counts.with(&self.nodes);
            let learnt = prior.learn(detector, &counts);
            if round > 0 && !has_changed {
                break;
            }
            search.transitions = learnt;
        }
        evidence.counts = counts;
        evidence.forward = search.forward.last().copied().or(evidence.forward);
        for node in &self.nodes {
            if let (Some(key), Novelty::New) = (node.key, node.novelty) {
                evidence.remember(key, node.label);
            }
        }
        search
    }

    /// What the input costs if it has just one legacy encoding, and perhaps UTF-8, for each such encoding.
    #[inline(always)]
    fn compare_as_main(&mut self, evidence: &mut Evidence) -> Costs {
        let mut prior = self.detector.rarities;
        prior.set(UTF8, Cost::MAX);
        // A node that is in another encoding costs a change, however badly the main one reads it.
        let most = 2 * self.detector.penalties.foreign;
        for index in 0..self.nodes.len() {
            if self.nodes[index].novelty != Novelty::New {
                continue;
            }
            let leaders = evidence.as_main.plus(prior);
            let is_near = |lattice: &Self| leaders.plus(lattice.nodes[index].costs).within(MAIN_BEAM);
            while self.score_rivals(index, is_near(self)) {}
            let gaps = self.nodes[index].costs.gaps();
            let may_be_utf8 =
                evidence.utf8.has_valid && (gaps.get(UTF8) == 0 || self.nodes[index].scored.contains(UTF8));
            let limit = if may_be_utf8 { most.min(gaps.get(UTF8)) } else { most };
            let mut sums = evidence.as_main.plus(gaps.min(Costs::all(limit)));
            sums.set(UTF8, Cost::MAX);
            evidence.as_main = sums.gaps().min(Costs::all(FURTHEST_BEHIND));
        }
        evidence.as_main.plus(prior).gaps()
    }

    /// The cost of each state at node `index`, given the forward costs of the node before.
    #[inline(always)]
    fn reaching(&self, index: usize, before: Costs, transitions: &Transitions) -> Costs {
        if self.nodes[index].starts_line {
            before.plus(transitions.stay).min(transitions.enter)
        } else {
            before.min(transitions.enter.plus(Costs::all(self.detector.penalties.inline)))
        }
    }

    /// A repeat speaks for the state that its text had the first time, and never against it.
    #[inline(always)]
    fn emissions(&self, index: usize, has_labels: bool) -> Costs {
        let (costs, label) = match self.nodes[index].novelty {
            Novelty::New => return self.nodes[index].costs,
            Novelty::Repeat(_) if !has_labels => return Costs::ZERO,
            Novelty::Repeat(first) => (self.nodes[first].costs, self.nodes[first].label),
            Novelty::Remembered(state) => (self.nodes[index].costs, state),
        };
        costs.plus(Costs::all(-costs.get(label))).max(Costs::ZERO)
    }

    #[inline(always)]
    fn forward(&mut self, search: &mut Search, start: Option<Costs>, has_labels: bool) {
        search.forward.clear();
        let mut before = start.unwrap_or(Costs::IMPOSSIBLE);
        for index in 0..self.nodes.len() {
            let reaching = self.reaching(index, before, &search.transitions);
            if !matches!(self.nodes[index].novelty, Novelty::Repeat(_)) {
                self.score_contenders(index, reaching, BEAM);
            }
            before = reaching.plus(self.emissions(index, has_labels)).gaps();
            search.forward.push(before);
        }
    }

    /// Returns whether any label has changed.
    #[inline(always)]
    fn trace_back(&mut self, search: &Search) -> bool {
        let Transitions { enter, stay } = &search.transitions;
        let mut has_changed = false;
        let mut next: Option<(usize, bool)> = None;
        for (node, forward) in self.nodes.iter_mut().zip(&search.forward).rev() {
            let label = match next {
                Some((state, true)) if forward.get(state) + stay.get(state) <= enter.get(state) => state,
                Some((state, false)) if forward.get(state) <= enter.get(state) + self.detector.penalties.inline => {
                    state
                }
                _ => forward.best(),
            };
            has_changed |= node.label != label;
            node.label = label;
            next = Some((label, node.starts_line));
        }
        has_changed
    }

    /// For each node, the posterior probability of the text that its label gives, from a backward pass.
    pub fn confidences(&self, search: &Search) -> Vec<f32> {
        with_best_vector!(_vector => self.confidences_inline(search))
    }

    #[inline(always)]
    fn confidences_inline(&self, search: &Search) -> Vec<f32> {
        let Transitions { enter, stay } = search.transitions;
        let mut confidences = vec![1.0; self.nodes.len()];
        let mut backward = Costs::ZERO;
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let mut gaps = search.forward[index].plus(backward).gaps();
            if node.label == search.main {
                gaps = gaps.min(search.as_main);
            }
            let rivals = gaps.up_to(BEAM).without(States::of(node.label));
            if node.key.is_some() && rivals != States::NONE {
                confidences[index] = self.share_of_text(index, &gaps, rivals);
            }
            let onward = backward.plus(self.emissions(index, true)).gaps();
            let changing = onward.plus(enter).least();
            backward = if node.starts_line {
                onward.plus(stay).min(Costs::all(changing))
            } else {
                onward.min(Costs::all(changing + self.detector.penalties.inline))
            };
        }
        confidences
    }

    fn share_of_text(&self, index: usize, gaps: &Costs, rivals: States) -> f32 {
        let node = &self.nodes[index];
        let bytes = &self.block[node.line.clone()][node.segment.clone()];
        let odds = |state| (-gaps.get(state) as f32 / BIT as f32).exp2();
        let encodings = &self.detector.encodings;
        let mut same = odds(node.label);
        let mut different = 0.0;
        for rival in rivals.iter() {
            if encodings[rival].reads_as(encodings[node.label], bytes) {
                same += odds(rival);
            } else {
                different += odds(rival);
            }
        }
        1.0 - different / (same + different).max(f32::MIN_POSITIVE)
    }
}
