//! Choosing among single-byte pages for a whole input.
//!
//! Most short Lithuanian words are passable French in windows-1252, so line by line a Lithuanian file would come
//! out as a mix. But files hardly ever mix two pages for Latin letters, or two for other alphabets. So in each of
//! those groups, the page that reads all lines best has a lead.

use super::Score;
use super::evidence::PerEncoding;
use crate::{Encoding, Family};

/// The most bits that one line holds against a page, and the most that all lines do.
const PER_LINE: f32 = 16.0;
const MOST: f32 = 16.0;
/// What a line that was not weighed adds to its page.
const UNWEIGHED: f32 = 3.0;
/// A line says nothing about a group that reads it this much worse than another encoding does.
const IRRELEVANT: f32 = 6.0;

/// 0 for a page of Latin letters and 1 for another alphabet's, among the default candidates.
#[inline]
fn group(encoding: Encoding) -> Option<usize> {
    let (lane, _) = encoding.entry().detected.filter(|_| encoding.family() == Family::SingleByte)?;
    Some(usize::from(lane >= Encoding::WINDOWS_1251.entry().detected?.0))
}

/// How well each page has read the lines so far.
#[derive(Clone, Debug)]
pub(super) struct Pages(pub PerEncoding);

impl Pages {
    #[inline]
    pub fn add_unweighed(&mut self, encoding: Encoding, lines: f32) {
        self.0[encoding.index()] += UNWEIGHED * lines;
    }

    pub fn add(&mut self, scores: &[Score], weight: f32) {
        let (mut best, mut best_in_group) = (f32::INFINITY, [f32::INFINITY; 2]);
        for score in scores {
            best = best.min(score.bits);
            group(score.encoding).inspect(|&group| best_in_group[group] = best_in_group[group].min(score.bits));
        }
        for score in scores {
            if let Some(leader) =
                group(score.encoding).map(|group| best_in_group[group]).filter(|&leader| leader < best + IRRELEVANT)
            {
                self.0[score.encoding.index()] += weight * (PER_LINE - (score.bits - leader)).max(0.0);
            }
        }
    }

    /// The bits by which each page is behind the best of its group.
    pub fn handicaps(&self) -> PerEncoding {
        let pages = || Encoding::all().filter_map(|page| Some((page.index(), group(page)?)));
        let (mut leaders, mut handicaps) = ([0.0_f32; 2], [0.0; Encoding::COUNT]);
        pages().for_each(|(page, group)| leaders[group] = leaders[group].max(self.0[page]));
        for (page, group) in pages() {
            // A line is in the sums itself, so a few lines count for less.
            let lines = leaders[group] / PER_LINE;
            handicaps[page] = ((leaders[group] - self.0[page]) * lines / (lines + 3.0)).min(MOST);
        }
        handicaps
    }
}
