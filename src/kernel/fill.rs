//! How a kernel learns what a code becomes.

use super::pairs::{Edges, Pairs};

/// Gives a kernel its rules. It must give the same answer each time.
pub trait Fill: Send + Sync {
    /// Writes into `entry` what `code` becomes.
    fn translate(&self, code: &[u8], entry: &mut Translation) -> Result<(), Untranslatable>;
}

/// Why a kernel must stop at a code.
pub enum Untranslatable {
    /// The stage at this position among the kernel's must see the text around it.
    Trigger(usize),
    Other,
}

/// What one code becomes. All of it starts empty.
pub struct Translation<'a> {
    /// The code's text on its way through the stages, and a buffer for them to write to.
    pub text: &'a mut String,
    pub spare: &'a mut String,
    /// What the kernel is to write.
    pub output: &'a mut Vec<u8>,
    /// A bit for each stage that changed it.
    pub changed: u8,
    pub is_entity: bool,
    pub(super) pairs: &'a Pairs,
    pub(super) edges: Edges,
}

impl Translation<'_> {
    /// Takes note that the stage at `position` sees the text as it is now. Returns whether that stage has trigger pairs.
    pub fn note_pairs(&mut self, position: usize) -> Result<bool, Untranslatable> {
        self.pairs.note(position, self.text, &mut self.edges).ok_or(Untranslatable::Other)
    }
}
