//! Replacing parts of a text without copying one that stays the same.

use crate::Outcome;
use std::ops::Range;

/// Builds a stage's output from replacements, given from left to right.
///
/// ```
/// use hanpipe_stage::{Editor, Outcome};
///
/// let mut out = String::new();
/// let mut editor = Editor::new("pin=1234;", &mut out);
/// editor.replace(4..8).push_str("****");
/// assert_eq!(editor.finish(), Outcome::Changed);
/// assert_eq!(out, "pin=****;");
/// ```
pub struct Editor<'a> {
    text: &'a str,
    out: &'a mut String,
    copied: Option<usize>,
}

impl<'a> Editor<'a> {
    /// Starts on `text`, with the result to be appended to `out`.
    #[inline]
    pub fn new(text: &'a str, out: &'a mut String) -> Self {
        Self { text, out, copied: None }
    }

    /// Removes the bytes in `range`, and returns the output for their replacement to be appended.
    #[inline]
    pub fn replace(&mut self, range: Range<usize>) -> &mut String {
        let copied = self.copied.replace(range.end).unwrap_or(0);
        if copied != range.start {
            self.out.push_str(&self.text[copied..range.start]);
        }
        self.out
    }

    /// Copies the rest of the text, if anything was replaced.
    #[inline]
    pub fn finish(self) -> Outcome {
        let Some(copied) = self.copied else { return Outcome::Unchanged };
        self.out.push_str(&self.text[copied..]);
        Outcome::Changed
    }
}
