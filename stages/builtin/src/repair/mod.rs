//! The `repair` stage. The search for mojibake is in [`hanpipe_charset::mojibake`].

mod destroyed;

pub use destroyed::Destruction;

use crate::decode::Invalid;
use hanpipe_charset::Encoding;
use hanpipe_charset::mojibake::{self, Evidence, Mistake, Piece, Repairer};
use hanpipe_stage::{Build, Context, Editor, Event, Hint, Offsets, Outcome, Reject, Setup, Stage, Surroundings};
use std::borrow::Cow;
use std::cell::LazyCell;

manual! {
"Undoes mojibake, in a whole line or a part of it, where the result is clearly the likeliest.

Mojibake is text that was written in one encoding and read as another. Every pair of `candidates`
and `read_as` competes with leaving the text alone, and the input's other records are evidence.
Up to four mistakes are undone, side by side or on top of each other.

Inside mojibake, U+FFFD or `?` may stand for a lost byte, a space for A0, and a private-use character
for the code that Windows or Python gives it. A byte may also be gone with no mark. Stray C1 controls
are read as windows-1252. It never invents a character.

| Option | Default | Meaning |
|---|---|---|
| `candidates` | the default ones of `detect` | The encodings that the text may have been written in. |
| `read_as` | five CJK encodings, 13 single-byte pages | The encodings that it may have been read as. |
| `invalid` | `escape` | What becomes of a character that has lost a byte, as in `decode`. |
| `destroyed` | `keep` | What becomes of 锟斤拷, which cannot be undone: `keep`, `mark` (U+FFFD for what is gone, and what survived stays) or `reject` (also for U+FFFD). It is counted in any case. |"
    #[derive(Default)]
    #[serde(default)]
    pub struct Repair {
        pub candidates: Vec<Encoding>,
        pub read_as: Vec<Encoding>,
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

const MOST_MISTAKES: usize = 4;
const LONG_TEXT: usize = 16 << 10;
/// What makes C1 controls of quotes and dashes. No text has those, so it needs no proof.
const C1_CONTROLS: Mistake = Mistake { written: Encoding::WINDOWS_1252, read: Encoding::LATIN_1 };

impl Build for Repair {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        if let Some(encoding) = self.read_as.iter().find(|&&encoding| !Repairer::can_undo(encoding)) {
            return Err(format!(
                "text that was read as {encoding} cannot be restored; `read_as` takes legacy encodings"
            ));
        }
        setup.needs_rejects |= self.invalid == Invalid::Reject || self.destroyed == Destroyed::Reject;
        let repairer = Repairer::new(&self.candidates, &self.read_as);
        Ok(Box::new(RepairStage { repairer, invalid: self.invalid, destroyed: self.destroyed }))
    }
}

struct RepairStage {
    repairer: Repairer,
    invalid: Invalid,
    destroyed: Destroyed,
}

/// `text` after `repairs`. The replacement characters that come to light are counted.
fn mend(
    text: &str,
    repairs: &[mojibake::Repair],
    invalid: Invalid,
    cx: &mut Context,
    offsets: Option<&mut Offsets>,
) -> Result<String, Reject> {
    let mut out = String::with_capacity(text.len());
    let mut editor = Editor::aligned(text, &mut out, offsets);
    for repair in repairs {
        cx.note_repair(repair.mistake.number());
        for (range, piece) in &repair.pieces {
            let out = editor.replace(range.clone());
            match piece {
                Piece::Char(ch) => {
                    let is_new = *ch == char::REPLACEMENT_CHARACTER && !text[range.clone()].contains(*ch);
                    cx.count(Event::Destroyed, is_new.into());
                    out.push(*ch);
                }
                Piece::Broken(bytes) => {
                    let len = bytes.iter().take_while(|&&byte| byte != 0).count();
                    invalid.handle(&bytes[..len], out, cx)?;
                }
            }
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

impl RepairStage {
    /// For a text with no records around it. The parts of a long one are evidence for each other.
    fn run_alone(
        &self,
        text: &str,
        out: &mut String,
        cx: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        let own = LazyCell::new(|| self.repairer.evidence(text));
        self.run(&|| (text.len() > LONG_TEXT).then(|| &*own), text, out, cx, offsets)
    }

    fn run<'e>(
        &self,
        evidence: &dyn Fn() -> Option<&'e Evidence>,
        original: &str,
        out: &mut String,
        cx: &mut Context,
        mut offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        if !mojibake::is_suspect(original, evidence) {
            return Ok(Outcome::Unchanged);
        }
        let destroyed_before = cx.counted(Event::Destroyed);
        let mut text = Cow::Borrowed(original);
        for round in 0..MOST_MISTAKES {
            let repairs = self.repairer.repairs(&text, round, evidence);
            if repairs.is_empty() {
                break;
            }
            text = mend(&text, &repairs, self.invalid, cx, offsets.as_deref_mut())?.into();
        }
        if let Some(read) = with_c1_as_windows_1252(&text) {
            cx.note_repair(C1_CONTROLS.number());
            text = read.into();
        }
        let destructions = destroyed::find(&text);
        cx.count(Event::Destroyed, destructions.iter().map(|destruction| destruction.lost).sum());
        let is_destroyed =
            || cx.counted(Event::Destroyed) > destroyed_before || original.contains(char::REPLACEMENT_CHARACTER);
        match self.destroyed {
            Destroyed::Reject if is_destroyed() => return Err(Reject::Record("part of the text is destroyed".into())),
            Destroyed::Mark if !destructions.is_empty() => {
                let mut editor = Editor::aligned(&text, out, offsets);
                for destruction in &destructions {
                    editor.replace(destruction.range.clone()).push_str(&destruction.marked);
                }
                return Ok(editor.finish());
            }
            _ => {}
        }
        let Cow::Owned(text) = text else { return Ok(Outcome::Unchanged) };
        out.push_str(&text);
        Ok(Outcome::Changed)
    }
}

impl Stage for RepairStage {
    fn apply(&self, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
        self.run_alone(text, out, cx, None)
    }

    fn apply_aligned(
        &self,
        text: &str,
        out: &mut String,
        cx: &mut Context,
        offsets: &mut Offsets,
    ) -> Result<Outcome, Reject> {
        self.run_alone(text, out, cx, Some(offsets))
    }

    fn apply_in(
        &self,
        around: &Surroundings,
        text: &str,
        out: &mut String,
        cx: &mut Context,
    ) -> Result<Outcome, Reject> {
        self.run(&|| around.learn(|block| self.repairer.evidence(block)), text, out, cx, None)
    }

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(!ch.is_ascii())
    }
}

/// One mistake that [`diagnose`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

/// The mistakes that made `text`, the latest first, and then the parts that are destroyed for good. `records` are the
/// lines around it, if there are any.
pub fn diagnose(text: &str, records: &str) -> (Vec<Finding>, Vec<Destruction>) {
    let repairer = Repairer::default();
    let evidence = repairer.evidence(records);
    let mended = |text: &str, repairs: &[mojibake::Repair]| {
        mend(text, repairs, Invalid::Replace, &mut Context::default(), None).unwrap_or_default()
    };
    let mut text = text.to_owned();
    let mut findings = Vec::new();
    for round in 0..MOST_MISTAKES {
        let repairs = repairer.repairs(&text, round, &|| Some(&evidence));
        if repairs.is_empty() {
            break;
        }
        for repair in &repairs {
            let Some((first, last)) = repair.pieces.first().zip(repair.pieces.last()) else { continue };
            let whole = mended(&text, std::slice::from_ref(repair));
            let restored = whole[first.0.start..whole.len() - (text.len() - last.0.end)].into();
            let Mistake { written, read } = repair.mistake;
            findings.push(Finding { written, read, garbled: text[first.0.start..last.0.end].into(), restored });
        }
        text = mended(&text, &repairs);
    }
    if let Some(restored) = with_c1_as_windows_1252(&text) {
        let Mistake { written, read } = C1_CONTROLS;
        findings.push(Finding { written, read, garbled: text.clone(), restored });
    }
    (findings, destroyed::find(&text))
}

#[cfg(test)]
mod tests;
