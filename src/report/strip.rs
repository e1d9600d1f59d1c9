//! Where in an input its encodings and its damage lie.

use hanpipe_charset::Encoding;
use std::ops::Range;

const CELLS: u64 = u128::BITS as u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lane {
    Encoding(Encoding),
    Damage,
}

/// The lines of an input in a fixed number of cells, each of which takes twice as many when the input outgrows them.
#[derive(Debug, Default)]
pub struct Strip {
    pub lines: u64,
    /// A cell has 2 to this power of lines.
    scale: u32,
    /// A bit for each cell that has any.
    lanes: Vec<(Lane, u128)>,
}

impl Strip {
    /// `lines` count from 0, and are not empty.
    pub fn mark(&mut self, lane: Lane, lines: Range<u64>) {
        while (lines.end - 1) >> self.scale >= CELLS {
            self.scale += 1;
            for (_, cells) in &mut self.lanes {
                *cells =
                    (0..CELLS / 2).fold(0, |halved, cell| halved | u128::from(*cells >> (2 * cell) & 3 != 0) << cell);
            }
        }
        let first = lines.start >> self.scale;
        let last = (lines.end - 1) >> self.scale;
        let marked = u128::MAX << first & u128::MAX >> (CELLS - 1 - last);
        match self.lanes.iter_mut().find(|known| known.0 == lane) {
            Some((_, cells)) => *cells |= marked,
            None => self.lanes.push((lane, marked)),
        }
    }

    /// Each lane with the stretches of lines that have any of it.
    pub fn lanes(&self) -> impl Iterator<Item = (Lane, Vec<Range<u64>>)> {
        self.lanes.iter().map(|&(lane, cells)| {
            let marked: Vec<u64> = (0..CELLS).filter(|cell| cells >> cell & 1 != 0).collect();
            let lines = |run: &[u64]| run[0] << self.scale..self.lines.min((run[run.len() - 1] + 1) << self.scale);
            (lane, marked.chunk_by(|a, b| a + 1 == *b).map(lines).collect())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_keeps_its_place_as_the_cells_grow() {
        let mut strip = Strip { lines: 1001, ..Strip::default() };
        for lines in [3..4, 100..120, 1000..1001] {
            strip.mark(Lane::Damage, lines);
        }
        assert_eq!(strip.lanes().collect::<Vec<_>>(), [(Lane::Damage, vec![0..8, 96..120, 1000..1001])]);
    }
}
