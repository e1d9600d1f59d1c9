//! The part of a text that is searched at once, and what it costs as it is.

use hanpipe_charset::{Kind, Scorer, ascii_len};

/// A text of up to this many characters is searched as a whole.
const WHOLE: usize = 1024;
/// A longer one goes in windows so small that in good text most show no sign. What is found near the end of one is left
/// to the next.
const WINDOW: usize = 192;
const OVERLAP: usize = 32;
/// Of a long run of ASCII, this many characters at each end are context enough.
const CONTEXT: usize = 3;
/// Bits for an end of a span that touches other non-ASCII text, since whole runs get garbled, not parts of them.
const MID_RUN: f32 = 6.0;
/// Bits for an end of a span beyond which the same mistake could be undone again, and is not.
const MID_LINE: f32 = 9.0;
/// Bits for a character that has lost a byte, or is U+FFFD: about what the lost one would have cost.
const BROKEN: f32 = 13.0;

/// A part of a text as characters, without the middles of its ASCII runs.
#[derive(Default)]
pub struct Window {
    /// The first is the character before the window, and the last is a line end.
    pub chars: Vec<char>,
    pub offsets: Vec<usize>,
    /// The cost of the characters before each, as they are.
    pub costs: Vec<f32>,
}

impl Window {
    pub fn fill(&mut self, text: &str, at: usize) {
        if at > 0 || self.take(text, 0, WHOLE) < text.len() {
            self.take(text, at, WINDOW);
        }
    }

    /// Takes up to `most` characters from `at` on, and returns where they end.
    fn take(&mut self, text: &str, mut at: usize, most: usize) -> usize {
        let Self { chars, offsets, .. } = self;
        chars.clear();
        offsets.clear();
        chars.push(text[..at].chars().next_back().unwrap_or('\n'));
        offsets.push(at);
        let mut ascii_run = 0;
        while let Some(ch) = text[at..].chars().next().filter(|_| chars.len() < most) {
            chars.push(ch);
            offsets.push(at);
            at += ch.len_utf8();
            ascii_run = if ch.is_ascii() { ascii_run + 1 } else { 0 };
            if ascii_run == CONTEXT + 1 {
                at += ascii_len(&text.as_bytes()[at..]).saturating_sub(CONTEXT);
            }
        }
        chars.push('\n');
        offsets.push(at);
        at
    }

    /// Where its text ends.
    pub fn end(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    /// Up to where in `text` a span may start, and up to where it is surely not cut short by the window's end.
    pub fn limits(&self, text: &str) -> [usize; 2] {
        [OVERLAP, OVERLAP / 4]
            .map(|back| if self.end() == text.len() { text.len() } else { self.offsets[WINDOW - back] })
    }

    /// Fills in the costs.
    pub fn score(&mut self) {
        let Self { chars, costs, .. } = self;
        let mut scorer = Scorer::default();
        scorer.skip_to(chars[0]);
        costs.clear();
        costs.extend([0.0, 0.0]);
        costs.extend(chars[1..].iter().map(|&ch| {
            push_as_it_is(&mut scorer, ch);
            scorer.cost()
        }));
    }

    /// Bits for a span's end beside `chars[neighbour]`.
    pub fn edge(&self, neighbour: usize, has_more: bool) -> f32 {
        let touches = (Kind::LatinLower..=Kind::Hangul).contains(&Kind::of(self.chars[neighbour]));
        f32::from(touches) * MID_RUN + f32::from(has_more) * MID_LINE
    }
}

/// U+FFFD says nothing for or against the text around it.
#[inline(always)]
pub fn push_as_it_is(scorer: &mut Scorer, ch: char) {
    if ch == char::REPLACEMENT_CHARACTER { push_broken(scorer, ' ') } else { scorer.push(ch) }
}

pub fn push_broken(scorer: &mut Scorer, like: char) {
    scorer.add(BROKEN);
    scorer.skip_to(like);
}
