//! Running the text stages, one after another, over the spans of a record.

use super::pieces::{PIECE, piece_end};
use crate::plan::{ALL_STAGES, NamedStage, Plan, StageSet};
use hanpipe_stage::{Context, FieldInfo, Outcome, Reject};
use std::sync::Arc;

/// A stage's refusal of a record.
pub struct Refusal {
    pub stage: String,
    pub reject: Reject,
}

impl Refusal {
    #[cold]
    pub fn new(stage: &str, reject: Reject) -> Self {
        Self { stage: stage.into(), reject }
    }
}

/// What the stages have done to the record in hand.
#[derive(Default)]
pub struct Chain {
    pub cx: Context,
    /// A bit for each stage that has changed the record.
    pub changed: u64,
    /// Whether a line of the record was decoded from a Japanese encoding.
    pub is_japanese: bool,
    /// Those that see the span in hand.
    pub stages: StageSet,
    pub field: Option<Arc<FieldInfo>>,
    /// How many bytes the stages may still add before the record is over `max_record`.
    room: usize,
    /// The last span that changed, and a buffer for the next stage to write to.
    result: String,
    spare: String,
}

impl Chain {
    /// Starts on a record of `len` bytes.
    #[inline]
    pub fn start(&mut self, plan: &Plan, len: usize) {
        self.cx = Context::default();
        self.changed = 0;
        self.is_japanese = false;
        self.stages = ALL_STAGES;
        self.field = None;
        self.room = plan.input.max_record.saturating_sub(len);
    }

    /// Whether `stage` is not for the span in hand.
    #[inline]
    pub fn skips(&self, stage: &NamedStage) -> bool {
        self.stages & stage.bit == 0 || (self.is_japanese && stage.skips_japanese())
    }

    #[inline]
    pub fn room(&self) -> usize {
        self.room
    }

    #[inline]
    pub fn result(&self) -> &str {
        &self.result
    }

    /// Runs the stages over one span. `apply` does the work of the stage with a given index.
    #[inline]
    pub fn run(
        &mut self,
        plan: &Plan,
        span: &str,
        mut apply: impl FnMut(usize, &str, &mut String, &mut Context) -> Result<Outcome, Reject>,
    ) -> Result<Outcome, Refusal> {
        self.run_each(plan, span, |index, field, text, out, cx| match field {
            Some(field) => plan.stages[index].apply_to_field(field, text, out, cx),
            None => apply(index, text, out, cx),
        })
    }

    /// The same, where `apply` also does the work of a stage that is to be told its field.
    #[inline]
    pub fn run_each(
        &mut self,
        plan: &Plan,
        span: &str,
        mut apply: impl FnMut(usize, Option<&FieldInfo>, &str, &mut String, &mut Context) -> Result<Outcome, Reject>,
    ) -> Result<Outcome, Refusal> {
        let mut is_changed = false;
        for (index, stage) in plan.stages.iter().enumerate() {
            if self.skips(stage) {
                continue;
            }
            let text = if is_changed { &self.result } else { span };
            let max_len = self.room.saturating_add(span.len());
            let field = if stage.needs_field { self.field.as_deref() } else { None };
            let mut apply = |text: &str, out: &mut String| apply(index, field, text, out, &mut self.cx);
            let outcome = if text.len() > PIECE && stage.accepts_pieces {
                apply_in_pieces(text, max_len, &mut self.spare, &mut apply)
            } else {
                apply(text, &mut self.spare)
            };
            match outcome {
                Ok(Outcome::Changed) if self.spare.len() > max_len => {
                    return Err(grown_too_long(plan, stage));
                }
                Ok(Outcome::Changed) => {
                    std::mem::swap(&mut self.result, &mut self.spare);
                    self.changed |= 1 << index;
                    is_changed = true;
                }
                Ok(Outcome::Unchanged) => {}
                Err(reject) => return Err(Refusal::new(&stage.name, reject)),
            }
        }
        Ok(if is_changed { self.accept_result(span) } else { Outcome::Unchanged })
    }

    /// Lets `write` stand in for all the stages on one span, which it must not grow past the [room](Self::room). It
    /// returns a bit for each stage that changed the span, or `None` if it cannot do the job.
    #[inline]
    pub fn run_at_once(
        &mut self,
        span: &str,
        write: impl FnOnce(&mut String, &mut Context) -> Option<u64>,
    ) -> Option<Outcome> {
        self.result.clear();
        let changed = write(&mut self.result, &mut self.cx)?;
        self.changed |= changed;
        Some(if changed == 0 { Outcome::Unchanged } else { self.accept_result(span) })
    }

    #[inline]
    fn accept_result(&mut self, span: &str) -> Outcome {
        self.room = self.room.saturating_add(span.len()) - self.result.len();
        if self.result == span { Outcome::Unchanged } else { Outcome::Changed }
    }

    pub fn capacity(&self) -> usize {
        self.result.capacity().max(self.spare.capacity())
    }
}

/// Lets a stage do `text` piece by piece, and gives up as soon as `out` is over `max_len`.
#[cold]
fn apply_in_pieces(
    text: &str,
    max_len: usize,
    out: &mut String,
    mut apply: impl FnMut(&str, &mut String) -> Result<Outcome, Reject>,
) -> Result<Outcome, Reject> {
    out.clear();
    let mut result = String::new();
    let mut start = 0;
    while start < text.len() && out.len() <= max_len {
        let piece = &text[start..piece_end(text, start..text.len())];
        out.push_str(if apply(piece, &mut result)? == Outcome::Changed { &result } else { piece });
        start += piece.len();
    }
    Ok(if out == text { Outcome::Unchanged } else { Outcome::Changed })
}

#[cold]
fn grown_too_long(plan: &Plan, stage: &NamedStage) -> Refusal {
    let reason = format!(
        "it makes the record longer than {} bytes; if that is right, raise `max_record` under [input]",
        plan.input.max_record
    );
    Refusal::new(&stage.name, Reject::Fail(reason))
}
