//! Choosing among the explanations of a passage.

use super::explanation::Explanation;
use super::{BEYOND_DOUBT, Evidence, LEAST_PRIOR, Mistake, Repair};
use crate::model::{BIT, Cost};

/// A repair must be this much likelier than every other that gives other text.
const CLEARLY: Cost = 3 * BIT;

/// The explanation that is clearly the best of all, if leaving the text is not.
pub fn choose<'e>(mut explanations: Vec<Explanation>, evidence: &dyn Fn() -> Option<&'e Evidence>) -> Option<Repair> {
    explanations.retain(|explanation| explanation.gain > LEAST_PRIOR);
    let mut winner = Winner::among(&explanations, &Evidence::default())?;
    if winner.over_leaving.min(winner.over_rivals) < BEYOND_DOUBT
        && let Some(evidence) = evidence()
    {
        winner = Winner::among(&explanations, evidence)?;
    }
    winner.is_clear().then(|| Repair { mistake: winner.mistake, pieces: explanations.swap_remove(winner.index).pieces })
}

/// The likeliest explanation, and its leads.
struct Winner {
    index: usize,
    mistake: Mistake,
    over_leaving: Cost,
    over_rivals: Cost,
}

impl Winner {
    /// Of those that are clearly better than leaving the text and than their rivals, or else of all.
    fn among(explanations: &[Explanation], evidence: &Evidence) -> Option<Self> {
        let priors: Vec<(Cost, Mistake)> = explanations.iter().map(|each| each.mistake(evidence)).collect();
        let contender = |(index, explanation): (usize, &Explanation)| {
            let (prior, mistake) = priors[index];
            let over_leaving = explanation.gain - prior;
            let rivals = explanations.iter().zip(&priors).filter(|(other, _)| other.contradicts(explanation));
            let leads = rivals.map(|(rival, its)| explanation.claim(prior, rival) - rival.claim(its.0, explanation));
            Self { index, mistake, over_leaving, over_rivals: leads.min().unwrap_or(Cost::MAX) }
        };
        let rank = |each: &Self| (each.is_clear(), explanations[each.index].raw_gain - priors[each.index].0);
        explanations.iter().enumerate().rev().map(contender).max_by_key(rank)
    }

    fn is_clear(&self) -> bool {
        self.over_leaving > 0 && self.over_rivals >= CLEARLY
    }
}
