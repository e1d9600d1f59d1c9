//! The records around the one in hand.

use std::any::Any;
use std::sync::OnceLock;

/// The other records of a block, as evidence for a stage. Blocks are cut by their content alone, so what a stage makes of
/// these does not depend on the threads.
#[doc(hidden)]
pub struct Surroundings<'a> {
    /// Decodes the block.
    pub text: &'a dyn Fn() -> String,
    /// What the stage has learnt from it, which is kept until the block ends.
    pub learnt: &'a OnceLock<Box<dyn Any + Send + Sync>>,
}

impl<'a> Surroundings<'a> {
    /// What `learn` makes of the block's text, which has a line for each record. It is called once for a block.
    pub fn learn<T: Any + Send + Sync>(&self, learn: impl FnOnce(&str) -> T) -> Option<&'a T> {
        self.learnt.get_or_init(|| Box::new(learn(&(self.text)()))).downcast_ref()
    }
}
