//! Putting a record's changed spans back among the rest of its text.

use super::chain::Refusal;
use super::pieces::PIECE;
use super::steps::Steps;
use hanpipe_stage::Context;
use std::ops::Range;

/// Replacements in a text, given from left to right.
pub struct Edits<'a> {
    text: &'a str,
    /// What `text[encoded..edited]` has become.
    result: &'a mut String,
    encoded: usize,
    edited: usize,
    is_changed: bool,
    /// Where the text goes once it is encoded, if it is to be.
    out: Option<&'a mut Vec<u8>>,
}

impl<'a> Edits<'a> {
    #[inline]
    pub fn new(text: &'a str, result: &'a mut String, out: Option<&'a mut Vec<u8>>) -> Self {
        result.clear();
        Self { text, result, encoded: 0, edited: 0, is_changed: false, out }
    }

    /// Removes `range`, and returns the text for its replacement to be appended to.
    #[inline]
    pub fn replace(&mut self, range: Range<usize>) -> &mut String {
        self.result.push_str(&self.text[self.edited..range.start]);
        self.edited = range.end;
        self.is_changed = true;
        self.result
    }

    /// Takes note that nothing before `at` will be replaced any more, so that it need not be kept.
    #[inline]
    pub fn settle_before(&mut self, at: usize, steps: &impl Steps, cx: &mut Context) -> Result<(), Refusal> {
        if at - self.encoded > PIECE / 2 { self.encode_before(at, steps, cx) } else { Ok(()) }
    }

    /// Ends the edits. Without an output, it returns whether the result holds a changed text.
    #[inline]
    pub fn finish(mut self, steps: &impl Steps, cx: &mut Context) -> Result<bool, Refusal> {
        let end = self.text.len();
        self.settle_before(end, steps, cx)?;
        // One call for the whole is quicker than two.
        if self.is_changed && self.edited < end {
            self.replace(end..end);
        }
        self.encode_before(end, steps, cx)?;
        Ok(self.is_changed)
    }

    #[inline]
    fn encode_before(&mut self, at: usize, steps: &impl Steps, cx: &mut Context) -> Result<(), Refusal> {
        let Some(out) = &mut self.out else { return Ok(()) };
        for text in [self.result.as_str(), &self.text[self.edited..at]] {
            let mut done = 0;
            while done < text.len() {
                let end = text.floor_char_boundary(done + PIECE);
                if out.len() > PIECE {
                    // Doubling, as a `Vec` would, can ask for hundreds of megabytes too many.
                    reserve_in_steps(out, 2 * (end - done));
                }
                steps.encode(&text[done..end], out, cx).map_err(|reject| Refusal::new("encode", reject))?;
                done = end;
            }
        }
        self.result.clear();
        self.encoded = at;
        self.edited = at;
        Ok(())
    }
}

#[cold]
fn reserve_in_steps(out: &mut Vec<u8>, additional: usize) {
    if out.capacity() - out.len() < additional + PIECE {
        out.reserve_exact(additional + PIECE + out.len() / 16);
    }
}
