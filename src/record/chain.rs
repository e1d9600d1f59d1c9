//! Running the text stages over one piece of text.

use crate::kernel::{Progress, TRACKED_STAGES};
use crate::plan::{NamedStage, Plan};
use hanpipe_stage::{Context, Event, Outcome, Reject};
use std::ops::Range;

/// A stage's refusal of a record.
pub struct Refusal<'p> {
    pub stage: &'p str,
    pub reject: Reject,
}

/// The new text if any stage changed it, with the context that tells its undecoded bytes.
type Changed<'a> = Option<(&'a str, &'a Context)>;

#[derive(Default)]
pub struct Chain {
    pub cx: Context,
    /// A bit for each stage that has changed the record.
    pub changed: u64,
    /// Whether a line of the record was decoded from a Japanese encoding.
    pub is_japanese: bool,
    counts_changes: bool,
    current: String,
    spare: String,
}

impl Chain {
    #[inline]
    pub fn start(&mut self, counts_changes: bool) {
        (self.cx, self.changed, self.counts_changes) = (Context::default(), 0, counts_changes);
        self.is_japanese = false;
    }

    /// Whether `stage` is not for this record.
    #[inline]
    pub fn skips(&self, stage: &NamedStage) -> bool {
        self.is_japanese && stage.skips_japanese()
    }

    /// Whether one kernel may stand for all stages.
    #[inline]
    pub fn can_fuse(&self, plan: &Plan) -> bool {
        let can_count = !self.counts_changes || plan.stages.len() <= TRACKED_STAGES;
        can_count && !plan.stages.iter().any(|stage| self.skips(stage))
    }

    /// Takes in what a kernel did for the stages from `first` on.
    #[inline]
    pub fn add(&mut self, progress: Progress, first: usize) {
        self.cx.count(Event::Entity, progress.entities);
        self.changed |= u64::from(progress.changed) << first;
    }

    /// Runs the stages over `text[range]`.
    #[inline]
    pub fn run<'p>(&mut self, plan: &'p Plan, text: &str, range: Range<usize>) -> Result<Changed<'_>, Refusal<'p>> {
        self.current.clear();
        if let Some(kernel) = plan.field_kernel().filter(|_| self.can_fuse(plan))
            && let Some(progress) = kernel.convert_text(plan, text.as_bytes(), range.clone(), &mut self.current)
        {
            self.add(progress, 0);
            return Ok((progress.changed != 0 && self.current != text[range]).then_some((&self.current, &self.cx)));
        }
        self.run_one_by_one(plan, &text[range])
    }

    /// For text at which a kernel of all stages has stopped already.
    pub fn run_one_by_one<'p>(&mut self, plan: &'p Plan, original: &str) -> Result<Changed<'_>, Refusal<'p>> {
        let mut is_changed = false;
        for (index, stage) in plan.stages.iter().enumerate() {
            if self.skips(stage) {
                continue;
            }
            let text = if is_changed { &self.current } else { original };
            self.spare.clear();
            let kernel =
                (plan.stages.len() > 1 && !self.cx.has_raw_bytes()).then(|| plan.stage_kernel(index)).flatten();
            let progress = match kernel
                .and_then(|kernel| kernel.convert_text(plan, text.as_bytes(), 0..text.len(), &mut self.spare))
            {
                Some(progress) => progress,
                None => {
                    let outcome = stage
                        .apply(text, &mut self.spare, &mut self.cx)
                        .map_err(|reject| Refusal { stage: &stage.name, reject })?;
                    Progress { changed: (outcome == Outcome::Changed).into(), ..Progress::default() }
                }
            };
            self.add(progress, index);
            if progress.changed != 0 {
                std::mem::swap(&mut self.current, &mut self.spare);
                is_changed = true;
            }
        }
        Ok((is_changed && self.current != original).then_some((&self.current, &self.cx)))
    }

    pub fn capacity(&self) -> usize {
        self.current.capacity().max(self.spare.capacity())
    }
}
