//! Going through the lines of a block, and making the nodes of its lattice.

use super::costs::{Costs, States};
use super::estimate::{self, Estimate};
use super::evidence::Utf8Evidence;
use super::lattice::{Lattice, Node, Novelty};
use super::lines::{first_foreign, for_each_foreign};
use super::prefilter::{self, Segment};
use super::settled::Monitor;
use super::{Detector, Evidence, Guess, Reading, UTF8, repeats, utf8};
use crate::Encoding;
use crate::model::{BIT, Cost};
use crate::runs::ascii_len;
use hanpipe_vector::{Vector, with_best_vector};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Leads that add up to this, with no segment between them that speaks against it, outweigh any cost of change.
const CERTAIN: Cost = 96 * BIT;
/// After this many segments with no other leader, an input has settled.
const SETTLED: usize = 64;
/// A very long line is decided this many nodes at a time, which bounds the memory.
const MOST_NODES: usize = 1 << 16;

/// A block whose lines have been scored, and wait for the evidence of the blocks before.
pub struct ScoredBlock<'a> {
    lattice: Lattice<'a>,
    /// One for each line that is not plain ASCII. They are UTF-8 until they are decided.
    guesses: Vec<Guess>,
    utf8: Utf8Evidence,
    /// The first node with each key.
    keys: FxHashMap<u32, usize>,
    /// The state that the latest segments lead in, and the sum of their leads.
    leader: usize,
    leads: Cost,
    /// How many segments have had that leader.
    streak: usize,
    /// Set while the input has settled in it.
    monitor: Option<Monitor>,
    /// What the nodes that are decided already have shown, if there are any.
    own_evidence: Option<Box<Evidence>>,
}

#[inline(always)]
fn without_line_end(line: &[u8]) -> &[u8] {
    match line {
        [text @ .., b'\r', b'\n'] | [text @ .., b'\n' | b'\r'] | text => text,
    }
}

impl Detector {
    /// Scores the lines of `block`. This needs no other block, so blocks can be scored in parallel.
    pub fn score_lines<'a>(&'a self, block: &'a [u8]) -> ScoredBlock<'a> {
        let mut scored = ScoredBlock::new(self, block, std::iter::once(block));
        with_best_vector!(vector => for_each_foreign(vector, block, #[inline(always)] |line, first| scored.add_line(vector, line, first)));
        scored
    }

    /// Like [`score_lines`](Self::score_lines), where each of `values` is taken as one line, whatever line feeds it holds.
    pub fn score_values<'a>(
        &'a self,
        block: &'a [u8],
        values: impl Iterator<Item = Range<usize>> + Clone,
    ) -> ScoredBlock<'a> {
        let mut scored = ScoredBlock::new(self, block, values.clone().map(|value| &block[value]));
        with_best_vector!(vector => for value in values {
            if let Some(first) = first_foreign(&block[value.clone()]) {
                scored.add_line(vector, value, first);
            }
        });
        scored
    }
}

impl<'a> ScoredBlock<'a> {
    fn new(detector: &'a Detector, block: &'a [u8], mut texts: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        let is_valid =
            detector.states.contains(UTF8) && texts.clone().all(|text| simdutf8::compat::from_utf8(text).is_ok());
        let is_believed = is_valid && texts.any(|text| text.starts_with("\u{feff}".as_bytes()) || utf8::is_plain(text));
        Self {
            lattice: Lattice { detector, block, nodes: Vec::new() },
            guesses: Vec::new(),
            utf8: Utf8Evidence { has_valid: is_believed, has_invalid: !is_valid, is_believed },
            keys: FxHashMap::default(),
            leader: UTF8,
            leads: 0,
            streak: 0,
            monitor: None,
            own_evidence: None,
        }
    }

    /// `first_foreign` is the place in the line of its first byte that is not ASCII, or that starts ISO-2022-JP.
    #[inline(always)]
    fn add_line(&mut self, vector: impl Vector, line: Range<usize>, first_foreign: usize) {
        let text = without_line_end(&self.lattice.block[line.clone()]);
        let mut at = first_foreign;
        if text[at].is_ascii() {
            at += ascii_len(&text[at..]);
        }
        let encoding = if at == text.len() { Encoding::ISO_2022_JP } else { Encoding::UTF_8 };
        self.guesses.push(Guess { line: line.clone(), reading: Reading::Whole(encoding), confidence: 1.0 });
        if self.utf8.is_believed {
            return;
        }
        let line = line.start..line.start + text.len();
        let mut starts_line = true;
        // The text up to here has failed the monitor's test.
        let mut unlikely_end = 0;
        while at < text.len() {
            if at >= unlikely_end
                && let Some(monitor) = &mut self.monitor
                && let Some(last) = self.lattice.nodes.last_mut().filter(|last| last.key.is_none())
            {
                let (end, is_likely) = monitor.test(text, at);
                if is_likely {
                    last.lines += u32::from(starts_line);
                    starts_line = false;
                    at = end;
                    continue;
                }
                unlikely_end = end;
            }
            let segment = prefilter::segment(vector, text, at);
            let end = segment.end;
            self.add_segment(&line, at, segment, starts_line);
            starts_line = false;
            at = if end < text.len() { end + ascii_len(&text[end..]) } else { end };
        }
    }

    #[inline(always)]
    fn add_segment(&mut self, line: &Range<usize>, start: usize, segment: Segment, starts_line: bool) {
        let detector = self.lattice.detector;
        let bytes = &self.lattice.block[line.start + start..line.start + segment.end];
        let is_utf8 =
            segment.may_be_utf8 && detector.states.contains(UTF8) && simdutf8::basic::from_utf8(bytes).is_ok();
        self.utf8.has_valid |= is_utf8;
        let is_marked = start == 0 && bytes.starts_with("\u{feff}".as_bytes());
        // Chance is not all that makes valid UTF-8: "уже совсем" in IBM866 is three characters of it.
        let is_plain = || utf8::is_plain(bytes) && !estimate::is_fluent_in_a_page(detector, &segment);
        let estimate = if is_utf8 && (is_marked || is_plain()) {
            Estimate::PLAIN_UTF8
        } else {
            Estimate::new(detector, &segment, is_utf8)
        };

        let leader_gap = estimate.costs.get(self.leader) - estimate.costs.least();
        self.streak += 1;
        if self.streak == SETTLED
            && detector.double_byte.contains(self.leader)
            && !detector.unranked.contains(self.leader)
        {
            self.monitor = Some(Monitor::new(self.leader));
        }
        // A change inside a line is so rare that there the leader need only not be behind.
        let follows = estimate.has_leader || !(starts_line || is_utf8 || estimate.is_misaligned);
        if leader_gap == 0
            && follows
            && let Some(last) = self.lattice.nodes.last_mut().filter(|last| last.key.is_none())
        {
            last.lines += u32::from(starts_line);
            return;
        }
        // A cut character or CESU-8 leaves UTF-8 invalid, but still the likeliest.
        self.utf8.has_valid |=
            utf8::starts_with_three_bytes(bytes) && estimate.costs.get(UTF8) == estimate.costs.least();
        // A doubtful segment may lean to another encoding, and prove nothing.
        if leader_gap > 0 && (estimate.has_leader || self.monitor.is_none()) {
            self.streak = 0;
            self.monitor = None;
            self.leader = estimate.costs.best();
            self.leads = 0;
        }
        let mut node = Node {
            costs: estimate.costs,
            scored: States::NONE,
            is_misaligned: estimate.is_misaligned,
            line: line.clone(),
            segment: start..segment.end,
            guess: self.guesses.len() as u32 - 1,
            lines: starts_line.into(),
            starts_line,
            key: None,
            novelty: Novelty::New,
            label: self.leader,
        };
        if starts_line && self.continues_the_line_before(bytes) {
            node.costs.set(UTF8, node.costs.least());
            node.costs = node.costs.gaps();
            node.scored = States::ALL;
        }
        let lead = if estimate.has_leader { estimate.costs.gaps().least_but(self.leader) } else { 0 };
        self.add_node(node, lead);
    }

    /// Whether `bytes` start with the rest of a UTF-8 character that the last line with a guess ends in.
    #[inline(always)]
    fn continues_the_line_before(&self, bytes: &[u8]) -> bool {
        let [.., before, _] = &self.guesses[..] else { return false };
        self.lattice.detector.states.contains(UTF8)
            && utf8::continues(without_line_end(&self.lattice.block[before.line.clone()]), bytes)
    }

    fn add_node(&mut self, mut node: Node, lead: Cost) {
        if self.lattice.nodes.len() == MOST_NODES {
            let mut evidence = self.own_evidence.take().unwrap_or_default();
            self.decide_nodes(&mut evidence, |_| (), self.guesses.len() - usize::from(node.starts_line));
            self.own_evidence = Some(evidence);
        }
        if lead == 0 || self.leads.max(lead) < CERTAIN {
            let index = self.lattice.nodes.len();
            let key = repeats::key(&self.lattice.block[node.line.clone()], &node.segment);
            let first = *self.keys.entry(key).or_insert(index);
            node.key = Some(key);
            if first < index {
                node.novelty = Novelty::Repeat(first);
            }
        }
        if lead > 0 && node.novelty == Novelty::New {
            self.leads = CERTAIN.min(self.leads + lead);
            if self.leads == CERTAIN {
                node.costs = Costs::only(self.leader);
                node.scored = States::ALL;
                node.key = None;
            }
        }
        self.lattice.nodes.push(node);
    }

    /// Returns a guess for each line that is not plain ASCII, in order.
    ///
    /// `evidence` comes from the block before. As soon as this block's lines are in it, `hand_on` gets it
    /// for the next block.
    pub fn decide(mut self, evidence: &mut Evidence, hand_on: impl FnOnce(&Evidence)) -> Vec<Guess> {
        if let Some(own) = self.own_evidence.take() {
            *evidence = *own;
        }
        self.decide_nodes(evidence, hand_on, self.guesses.len());
        self.guesses
    }

    /// Decides the nodes so far, which cover the guesses before `end`, and drops them.
    fn decide_nodes(&mut self, evidence: &mut Evidence, hand_on: impl FnOnce(&Evidence), end: usize) {
        let known = &mut evidence.utf8;
        known.has_valid |= self.utf8.has_valid;
        known.has_invalid |= self.utf8.has_invalid;
        known.is_believed = !self.utf8.has_invalid && (known.is_believed || self.utf8.is_believed);
        if known.is_believed && !self.guesses.is_empty() {
            evidence.counts.add(UTF8, self.guesses.len() as u64);
            evidence.forward = Some(Costs::only(UTF8));
            self.lattice.nodes.clear();
        }
        if self.lattice.nodes.is_empty() {
            self.keys.clear();
            return hand_on(evidence);
        }
        let search = self.lattice.search(evidence);
        hand_on(evidence);
        let confidences = self.lattice.confidences(&search);
        let nodes = &self.lattice.nodes;
        for (index, (node, confidence)) in nodes.iter().zip(confidences).enumerate() {
            let encoding = self.lattice.detector.encodings[node.label];
            let end = nodes.get(index + 1).map_or(end, |next| next.guess as usize + usize::from(!next.starts_line));
            let [first, later @ ..] = &mut self.guesses[node.guess as usize..end] else { continue };
            first.confidence = first.confidence.min(confidence);
            if node.starts_line {
                first.reading = Reading::Whole(encoding);
            } else {
                first.reading.switch(node.segment.start, encoding);
            }
            for guess in later.iter_mut().filter(|guess| guess.reading == Reading::Whole(Encoding::UTF_8)) {
                guess.reading = Reading::Whole(encoding);
            }
        }
        self.lattice.nodes.clear();
        self.keys.clear();
    }
}
