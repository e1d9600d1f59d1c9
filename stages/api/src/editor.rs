//! Replacing parts of a text without copying one that stays the same.

use crate::{Layer, Offsets, Outcome};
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
    recorder: Option<Recorder<'a>>,
}

impl<'a> Editor<'a> {
    /// Starts on `text`, with the result to be appended to `out`.
    #[inline]
    pub fn new(text: &'a str, out: &'a mut String) -> Self {
        Self::aligned(text, out, None)
    }

    /// [`new`](Self::new), with the replacements added to any `offsets` at the finish.
    #[doc(hidden)]
    #[inline]
    pub fn aligned(text: &'a str, out: &'a mut String, offsets: Option<&'a mut Offsets>) -> Self {
        let recorder =
            offsets.map(|offsets| Recorder { offsets, layer: Layer::default(), open: None, counted: 0, chars: 0 });
        Self { text, out, copied: None, recorder }
    }

    /// Removes the bytes in `range`, and returns the output for their replacement to be appended.
    #[inline]
    pub fn replace(&mut self, range: Range<usize>) -> &mut String {
        if let Some(recorder) = &mut self.recorder {
            recorder.begin(self.text, self.out, range.clone());
        }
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
        if let Some(mut recorder) = self.recorder {
            recorder.end(self.text, self.out);
            recorder.offsets.push(recorder.layer);
        }
        self.out.push_str(&self.text[copied..]);
        Outcome::Changed
    }
}

/// Turns replacements into a layer of offsets.
struct Recorder<'a> {
    offsets: &'a mut Offsets,
    layer: Layer,
    /// The range being replaced, and where its replacement starts in the output.
    open: Option<(Range<usize>, usize)>,
    /// So many bytes of the text hold so many characters.
    counted: usize,
    chars: usize,
}

impl Recorder<'_> {
    /// `out` ends with the last replacement.
    fn begin(&mut self, text: &str, out: &str, range: Range<usize>) {
        let mut copied = 0;
        if let Some((open, _)) = &mut self.open {
            // An insertion beside a replacement comes from the same text, as when one character turns into two.
            if open.end == range.start && (range.is_empty() || open.start == open.end) {
                open.end = range.end;
                return;
            }
            copied = open.end;
        }
        self.end(text, out);
        let out_start = out.len() + range.start - copied;
        self.open = Some((range, out_start));
    }

    fn end(&mut self, text: &str, out: &str) {
        let Some((range, out_start)) = self.open.take() else { return };
        let old_len = count_chars(&text[range.clone()]);
        let new_len = count_chars(&out[out_start..]);
        if (old_len, new_len) != (1, 1) && text[range.clone()] != out[out_start..] {
            let start = self.chars + count_chars(&text[self.counted..range.start]);
            self.layer.push(start, old_len, new_len);
            self.counted = range.end;
            self.chars = start + old_len;
        }
    }
}

/// Most of these texts are a character or two, which a call would take longer to count.
#[inline]
fn count_chars(text: &str) -> usize {
    if text.len() > 16 {
        return text.chars().count();
    }
    (0..text.len()).filter(|&at| text.is_char_boundary(at)).count()
}
