//! From places in a result back to places in the text that it was made of.

use std::ops::Range;

/// What has happened to a text, as far as positions go. They count characters, so that the usual change, of one
/// character into another, needs no record.
///
/// Each pass over the text keeps a layer of its own. Merging them would cost time, and join edits that only overlap.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Offsets {
    layers: Vec<Layer>,
}

/// The edits of one pass, from left to right.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Layer {
    edits: Vec<Edit>,
}

/// A run of replacements of one shape, such as a sentence in which each character became an entity.
#[derive(Clone, Debug)]
struct Edit {
    old: Range<usize>,
    new: Range<usize>,
    /// Of each replacement. All that it gives comes from all that it takes.
    old_len: usize,
    new_len: usize,
}

impl Layer {
    /// Takes note that `old_len` characters from `old_start` on became `new_len` others.
    #[inline]
    pub fn push(&mut self, old_start: usize, old_len: usize, new_len: usize) {
        self.push_run(old_start, old_len, new_len, 1);
    }

    /// [`push`](Self::push), so many `times` in a row.
    #[inline]
    pub fn push_run(&mut self, old_start: usize, old_len: usize, new_len: usize, times: usize) {
        if old_len == new_len && old_len <= 1 {
            return;
        }
        if let Some(last) = self.edits.last_mut()
            && last.old.end == old_start
            && last.old_len == old_len
            && last.new_len == new_len
        {
            last.old.end += times * old_len;
            last.new.end += times * new_len;
            return;
        }
        let new_start = self.new_position(old_start);
        let old = old_start..old_start + times * old_len;
        self.edits.push(Edit { old, new: new_start..new_start + times * new_len, old_len, new_len });
    }

    /// Where a position after all edits so far has moved to.
    #[inline]
    fn new_position(&self, old: usize) -> usize {
        self.edits.last().map_or(old, |last| old - last.old.end + last.new.end)
    }

    /// Where a position after all edits so far has come from.
    #[inline]
    pub fn old_position(&self, new: usize) -> usize {
        self.edits.last().map_or(new, |last| new - last.new.end + last.old.end)
    }

    /// What the character at `new` comes from.
    fn source(&self, new: usize) -> Range<usize> {
        let started = self.edits.partition_point(|edit| edit.new.start <= new);
        let old = match self.edits[..started].last() {
            Some(edit) if new < edit.new.end => {
                let start = edit.old.start + (new - edit.new.start) / edit.new_len * edit.old_len;
                return start..start + edit.old_len;
            }
            Some(edit) => new - edit.new.end + edit.old.end,
            None => new,
        };
        old..old + 1
    }

    fn span(&self, new: Range<usize>) -> Range<usize> {
        let start = self.source(new.start).start;
        if new.is_empty() { start..start } else { start..self.source(new.end - 1).end }
    }
}

impl Offsets {
    /// Whether each character is still in its place.
    #[inline]
    pub fn is_identity(&self) -> bool {
        self.layers.is_empty()
    }

    /// Adds a later pass.
    #[inline]
    pub fn push(&mut self, layer: Layer) {
        if !layer.edits.is_empty() {
            self.layers.push(layer);
        }
    }

    /// Adds later passes.
    #[inline]
    pub fn extend(&mut self, mut later: Self) {
        if self.is_identity() {
            *self = later;
        } else {
            self.layers.append(&mut later.layers);
        }
    }

    /// Adds what happened to a `part` of the text, which begins at `start`, after all the parts so far.
    pub fn append(&mut self, part: Self, mut start: usize) {
        if start == 0 && self.is_identity() {
            *self = part;
            return;
        }
        self.layers.resize_with(self.layers.len().max(part.layers.len()), Layer::default);
        for (whole, layer) in self.layers.iter_mut().zip(part.layers) {
            let next_start = whole.new_position(start);
            let shifted = |range: Range<usize>, by| range.start + by..range.end + by;
            let moved = |edit: Edit| Edit { old: shifted(edit.old, start), new: shifted(edit.new, next_start), ..edit };
            whole.edits.extend(layer.edits.into_iter().map(moved));
            start = next_start;
        }
    }

    /// Adds a pass of which only the texts are known, as one edit between what they share at either end.
    pub fn push_difference(&mut self, old: &str, new: &str) {
        let is_same = |(a, b): &(char, char)| a == b;
        let old_len = old.chars().count();
        let new_len = new.chars().count();
        let shorter = old_len.min(new_len);
        let mut prefix = old.chars().zip(new.chars()).take_while(is_same).count();
        let mut suffix = old.chars().rev().zip(new.chars().rev()).take(shorter - prefix).take_while(is_same).count();
        // What looks like a mere cut or insertion may be part of its neighbour's change, as in `&amp;` to `&`.
        if prefix + suffix == shorter && old_len != new_len {
            prefix = prefix.saturating_sub(1);
            suffix = suffix.saturating_sub(1);
        }
        let mut layer = Layer::default();
        layer.push(prefix, old_len - prefix - suffix, new_len - prefix - suffix);
        self.push(layer);
    }

    /// The characters of the original that those in `range` of the result come from.
    pub fn span(&self, range: Range<usize>) -> Range<usize> {
        self.layers.iter().rev().fold(range, |range, layer| layer.span(range))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(passes: &[&[(usize, usize, usize)]]) -> Offsets {
        let mut offsets = Offsets::default();
        for edits in passes {
            let mut layer = Layer::default();
            edits.iter().for_each(|&(start, old_len, new_len)| layer.push(start, old_len, new_len));
            offsets.push(layer);
        }
        offsets
    }

    #[test]
    fn a_cut_is_inside_a_span_but_never_at_its_edge() {
        let offsets = of(&[&[(0, 2, 0), (3, 1, 0), (5, 3, 0)]]);
        assert_eq!([0..1, 1..2, 0..2, 1..1].map(|range| offsets.span(range)), [2..3, 4..5, 2..5, 4..4]);
    }

    #[test]
    fn each_replacement_of_a_run_has_its_own_span() {
        let mut whole = of(&[&[(0, 1, 0), (1, 1, 0)]]);
        whole.append(of(&[&[(0, 2, 3), (2, 2, 3), (4, 2, 3), (6, 0, 1), (6, 0, 1)]]), 3);
        assert_eq!(whole.layers[0].edits.len(), 3);
        let spans = [0..1, 3..4, 4..5, 6..8, 11..12, 12..13].map(|range| whole.span(range));
        assert_eq!(spans, [2..3, 3..5, 5..7, 5..9, 9..9, 9..10]);
    }

    #[test]
    fn parts_may_have_any_number_of_passes() {
        let mut whole = of(&[&[(0, 1, 3)]]);
        whole.append(of(&[&[(0, 4, 2)], &[(2, 1, 2)]]), 5);
        assert_eq!(
            [2..3, 6..7, 8..9, 10..11, 11..12].map(|range| whole.span(range)),
            [0..1, 4..5, 5..9, 9..10, 10..11]
        );
    }

    #[test]
    fn a_difference_is_one_edit() {
        let span = |old, new, range| {
            let mut offsets = Offsets::default();
            offsets.push_difference(old, new);
            offsets.span(range)
        };
        assert_eq!(span("电话1234号", "电话#号", 2..3), 2..6);
        assert_eq!(span("电话1234号", "电话#号", 3..4), 6..7);
        assert_eq!(span("a&amp;", "a&", 1..2), 1..6);
    }
}
