//! The `repair` stage.
//!
//! `suspects` says which mistakes could have made a text, `search` finds the spans that each would
//! make likelier, and the best spans are replaced. That is one layer.

mod atoms;
mod baked;
mod destroyed;
mod mistakes;
mod search;
mod suspects;
mod traits;
mod unread;
mod window;

pub use destroyed::Ruin;

use crate::decode::Invalid;
use atoms::Piece;
use hanpipe_charset::Encoding;
use hanpipe_stage::{Build, Context, Editor, Event, Hint, Outcome, Reject, Setup, Stage};
use search::Span;
use std::borrow::Cow;
use suspects::Signs;

manual! {
"Undoes mojibake, in a whole line or a part of it, where the result is clearly more likely.

It knows these mistakes, up to three on top of each other:

- UTF-8 read as GBK, Big5, Shift_JIS, windows-1250, -1251, -1252 or -1257, ISO-8859-1 or -2, MacRoman or cp437;
- GBK, Big5, Shift_JIS or EUC-KR read as Latin-1 or windows-1252;
- Big5 read as GBK.

Inside mojibake, U+FFFD or `?` may stand for a lost byte, a space for A0, and a private-use character
for the code that Windows or Python gives it. Stray C1 controls are read as windows-1252. It never
invents a character.

| Option | Default | Meaning |
|---|---|---|
| `invalid` | `escape` | What becomes of a character that has lost a byte, as in `decode`. |
| `destroyed` | `keep` | What becomes of 锟斤拷, which cannot be undone: `keep`, `mark` (U+FFFD for what is gone, and what survived stays) or `reject` (also for U+FFFD). It is counted in any case. |"
    #[derive(Default)]
    #[serde(default)]
    pub struct Repair {
        pub invalid: Invalid,
        pub destroyed: Destroyed,
    }
}

/// What becomes of text that cannot be restored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Destroyed {
    /// It stays.
    #[default]
    Keep,
    /// It becomes U+FFFD.
    Mark,
    /// The record goes to the rejects file.
    Reject,
}

const LAYERS: usize = 3;
/// A text of this many bytes is likely to show some sign, so only its windows are looked at.
const LONG: usize = 8 << 10;

impl Build for Repair {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        setup.needs_rejects |= self.invalid == Invalid::Reject || self.destroyed == Destroyed::Reject;
        Ok(Box::new(Repairer(self)))
    }
}

struct Repairer(Repair);

/// Replaces `spans` of `text`, and counts the replacement characters that come to light.
fn mend(text: &str, spans: &[Span], invalid: Invalid, cx: &mut Context) -> Result<String, Reject> {
    let mut out = String::with_capacity(text.len());
    let mut editor = Editor::new(text, &mut out);
    // A reserved character of the text itself would turn into an escape.
    let invalid = match invalid {
        Invalid::Escape
            if !cx.has_raw_bytes() && text.as_bytes().contains(&0xF4) && text.contains(Context::is_reserved) =>
        {
            Invalid::Replace
        }
        asked => asked,
    };
    for (range, piece) in spans.iter().flat_map(|span| &span.pieces) {
        let out = editor.replace(range.clone());
        match piece {
            Piece::Char(ch) => {
                cx.count(Event::Destroyed, usize::from(*ch == char::REPLACEMENT_CHARACTER));
                out.push(*ch);
            }
            Piece::Broken(bytes, len) => invalid.handle(&bytes[..usize::from(*len)], out, cx)?,
        }
    }
    editor.finish();
    Ok(out)
}

fn with_c1_as_windows_1252(text: &str) -> Option<String> {
    let mut out = String::new();
    let mut editor = Editor::new(text, &mut out);
    let bytes = text.as_bytes();
    for at in memchr::memchr_iter(0xC2, bytes).filter(|&at| bytes[at + 1] < 0xA0) {
        editor.replace(at..at + 2).extend(Encoding::WINDOWS_1252.decode_one(&[bytes[at + 1]]).map(|code| code.ch));
    }
    (editor.finish() == Outcome::Changed).then_some(out)
}

impl Stage for Repairer {
    fn apply(&self, original: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
        let destroyed_before = cx.counted(Event::Destroyed);
        let mut text = Cow::Borrowed(original);
        let signs_if_short = |text: &str| (text.len() < LONG).then(|| Signs::of(text));
        let mut signs = signs_if_short(original);
        if signs.is_some_and(Signs::is_empty) {
            return Ok(Outcome::Unchanged);
        }
        for _ in 0..LAYERS {
            let spans = search::best_spans(&text, signs);
            if spans.is_empty() {
                break;
            }
            text = mend(&text, &spans, self.0.invalid, cx)?.into();
            signs = signs_if_short(&text);
        }
        if signs.is_none_or(Signs::has_control)
            && let Some(read) = with_c1_as_windows_1252(&text)
        {
            text = read.into();
        }
        let ruins = if signs.is_none_or(Signs::has_ruin) { destroyed::ruins(&text) } else { Vec::new() };
        cx.count(Event::Destroyed, ruins.iter().map(|ruin| ruin.lost).sum());
        let is_destroyed =
            || cx.counted(Event::Destroyed) > destroyed_before || original.contains(char::REPLACEMENT_CHARACTER);
        match self.0.destroyed {
            Destroyed::Reject if is_destroyed() => return Err(Reject::Record("part of the text is destroyed".into())),
            Destroyed::Mark if !ruins.is_empty() => {
                let mut editor = Editor::new(&text, out);
                ruins.iter().for_each(|ruin| editor.replace(ruin.range.clone()).push_str(&ruin.marked));
                return Ok(editor.finish());
            }
            _ => {}
        }
        let Cow::Owned(text) = text else { return Ok(Outcome::Unchanged) };
        out.push_str(&text);
        Ok(Outcome::Changed)
    }

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(suspects::is_trigger(ch))
    }
}

/// One mistake that [`diagnose`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The encoding that the text was in.
    pub written: Encoding,
    /// The encoding that it was read as.
    pub read: Encoding,
    /// The mojibake.
    pub garbled: String,
    /// What it was before, with U+FFFD for each character that has lost a byte.
    pub restored: String,
}

/// The mistakes that made `text`, the latest first, and then the parts that are destroyed for good.
pub fn diagnose(text: &str) -> (Vec<Finding>, Vec<Ruin>) {
    let (mut text, mut findings) = (text.to_owned(), Vec::new());
    let mended =
        |text: &str, spans: &[Span]| mend(text, spans, Invalid::Replace, &mut Context::default()).unwrap_or_default();
    for _ in 0..LAYERS {
        let spans = search::best_spans(&text, None);
        if spans.is_empty() {
            break;
        }
        for span in spans.chunks(1) {
            let (range, mistake, whole) = (span[0].range(), span[0].mistake, mended(&text, span));
            let restored = whole[range.start..whole.len() - (text.len() - range.end)].into();
            findings.push(Finding {
                written: mistake.written,
                read: mistake.read,
                garbled: text[range].into(),
                restored,
            });
        }
        text = mended(&text, &spans);
    }
    (findings, destroyed::ruins(&text))
}

#[cfg(test)]
mod tests;
