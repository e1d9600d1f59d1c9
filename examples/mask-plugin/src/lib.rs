//! Masks mainland China's mobile and ID-card numbers, in half or full width.

use hanpipe_stage::{Context, Editor, Hint, Outcome, Reject, Stage, export_stage};
use std::ops::Range;

export_stage!(Mask);

/// The stage, and its `options` in a pipeline file.
#[derive(serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mask {
    /// What stands for each hidden digit.
    pub with: char,
}

impl Default for Mask {
    fn default() -> Self {
        Self { with: '*' }
    }
}

fn narrow(ch: char) -> char {
    if matches!(ch, '！'..='～') { char::from((ch as u32 - 0xFEE0) as u8) } else { ch }
}

/// Each kind of number, and the characters to hide. `#` is any digit; the letters are in [`starts_with_shape`].
const SHAPES: [(&str, Range<usize>); 5] = [
    ("######Y##########X", 6..14),
    ("1M#########", 3..7),
    ("861M#########", 5..9),
    ("1M#-####-####", 4..8),
    ("1M# #### ####", 4..8),
];

fn starts_with_shape(text: &str, shape: &str) -> bool {
    let mut chars = text.chars().map(narrow);
    let fits = |wanted: char, ch: char| match wanted {
        '#' => ch.is_ascii_digit(),
        'M' => matches!(ch, '3'..='9'),
        'Y' => matches!(ch, '1' | '2'),
        'X' => matches!(ch, '0'..='9' | 'X' | 'x'),
        _ => ch == wanted,
    };
    shape.chars().all(|wanted| chars.next().is_some_and(|ch| fits(wanted, ch)))
        && !chars.next().is_some_and(|ch| ch.is_ascii_digit())
}

impl Stage for Mask {
    fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
        let mut editor = Editor::new(text, out);
        let mut is_in_number = false;
        for (start, ch) in text.char_indices() {
            let was_in_number = std::mem::replace(&mut is_in_number, narrow(ch).is_ascii_digit());
            if is_in_number
                && !was_in_number
                && let Some((_, hidden)) = SHAPES.iter().find(|(shape, _)| starts_with_shape(&text[start..], shape))
            {
                for (at, digit) in text[start..].char_indices().take(hidden.end).skip(hidden.start) {
                    editor.replace(start + at..start + at + digit.len_utf8()).push(self.with);
                }
            }
        }
        Ok(editor.finish())
    }

    /// A line without a digit never reaches `apply`.
    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(narrow(ch).is_ascii_digit())
    }
}
