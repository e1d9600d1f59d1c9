//! How far the prefilter's costs for a segment can be trusted.

use super::costs::{Costs, States};
use super::prefilter::{Segment, UTF8_LANE};
use super::{Detector, UTF8};
use crate::model::{BIT, Cost};

/// The prefilter knows no n-grams, so a gap between two of its costs may be too wide by this much for each pair.
const TOLERANCE: Cost = 3 * BIT / 2;
/// A smaller lead is none.
const LEAST_LEAD: Cost = 4 * BIT;
/// Text costs less than this for each pair of bytes. Beyond it, the pairs may be misaligned by a half character.
const FLUENT_PAIR: Cost = 13 * BIT;
/// What such text may cost once it is realigned: for each pair, and for the half character.
const REALIGNED_PAIR: Cost = 10 * BIT;
const HALF_CHARACTER: Cost = 12 * BIT;

pub struct Estimate {
    /// No state is further behind the best than the language model would put it.
    pub costs: Costs,
    /// Whether the best leads all others, and that can be trusted.
    pub has_leader: bool,
    /// Whether the double-byte encodings' costs are just what realigned text would cost.
    pub is_misaligned: bool,
}

impl Estimate {
    pub const PLAIN_UTF8: Self = Self { costs: Costs::only(UTF8), has_leader: true, is_misaligned: false };

    /// `is_utf8` tells whether the segment is valid as that, which only the language model can weigh.
    #[inline(always)]
    pub fn new(detector: &Detector, segment: &Segment, is_utf8: bool) -> Self {
        let mut costs = detector.estimates(segment.costs);
        let realigned = REALIGNED_PAIR * segment.pairs + HALF_CHARACTER;
        let best_legacy = costs.max(UTF8_LANE).least();
        let is_fluent = best_legacy <= FLUENT_PAIR * segment.pairs;
        let is_misaligned = !is_fluent && best_legacy > realigned;
        if is_misaligned {
            detector.double_byte.iter().for_each(|state| costs.set(state, realigned));
        }
        let least = costs.least();
        costs = costs.plus(Costs::all(-TOLERANCE * segment.pairs)).max(Costs::all(least));
        let is_alone = costs.up_to(least + LEAST_LEAD).len() == 1;
        let has_leader = is_fluent && is_alone && !is_utf8 && costs.get(UTF8) > least;
        Self { costs, has_leader, is_misaligned }
    }
}

/// Whether `segment` reads like text in some single-byte page.
#[inline(always)]
pub fn is_fluent_in_a_page(detector: &Detector, segment: &Segment) -> bool {
    let fluent = segment.costs.max(detector.unranked_lanes).max(UTF8_LANE).up_to(FLUENT_PAIR * segment.pairs);
    fluent.without(detector.double_byte) != States::NONE
}
