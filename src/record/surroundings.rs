//! Calling a stage, with the other records of its block at hand.

use crate::plan::Plan;
use hanpipe_stage::{Context, Outcome, Reject, Surroundings};
use std::any::Any;
use std::sync::{Arc, OnceLock};

/// A block's text for the stages that ask for it, and what each has learnt from it.
pub struct BlockText<'a> {
    decode: &'a dyn Fn() -> String,
    learnt: Arc<Learnt>,
}

/// By stage.
pub(super) type Learnt = [OnceLock<Box<dyn Any + Send + Sync>>];

pub(super) fn nothing_learnt(plan: &Plan) -> Arc<Learnt> {
    plan.stages.iter().map(|_| OnceLock::new()).collect()
}

impl<'a> BlockText<'a> {
    pub fn new(plan: &Plan, decode: &'a dyn Fn() -> String) -> Self {
        Self { decode, learnt: nothing_learnt(plan) }
    }

    /// For a text that has been looked at before.
    pub(super) fn resumed(decode: &'a dyn Fn() -> String, learnt: Arc<Learnt>) -> Self {
        Self { decode, learnt }
    }
}

/// The one place where a stage is called on the text of an input. A value on its own has no `block`.
#[inline]
pub fn call_stage(
    plan: &Plan,
    index: usize,
    block: Option<&BlockText>,
    text: &str,
    out: &mut String,
    cx: &mut Context,
) -> Result<Outcome, Reject> {
    let surroundings = block.map(|block| Surroundings { text: block.decode, learnt: &block.learnt[index] });
    plan.stages[index].apply_in(surroundings.as_ref(), text, out, cx)
}
