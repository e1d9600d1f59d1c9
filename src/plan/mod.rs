//! A checked pipeline: its stages and settings.

mod input;
mod selection;

pub use input::{Field, Format, InputSettings};
pub use selection::{ALL_STAGES, NO_STAGES, Selection, StageSet};

use hanpipe_builtin::{decode::Decode, encode::Encode};
use hanpipe_charset::Detector;
use hanpipe_stage::{Context, FieldInfo, Hint, Offsets, Outcome, Reject, Setup, Stage, Surroundings, catch_panic};

/// Each record has a bit for each stage that changed it.
pub const MAX_STAGES: usize = StageSet::BITS as usize;

pub struct Plan {
    pub detector: Detector,
    pub decode: Decode,
    pub stages: Vec<NamedStage>,
    pub encode: Encode,
    pub input: InputSettings,
    pub selection: Selection,
    pub needs_rejects: bool,
}

impl Plan {
    /// Whether the settings suit an input in `format`. The error is a reason.
    pub fn check_format(&self, format: Format) -> Result<(), String> {
        self.input.check_delimiter(format)?;
        format.check_fields(self.selection.fields())
    }

    /// Whether a stage acts on empty text, of which a table of characters knows nothing.
    pub fn sees_empty_text(&self) -> bool {
        self.stages.iter().any(|stage| stage.sees_empty_text)
    }

    pub fn accepts_pieces(&self) -> bool {
        self.stages.iter().all(|stage| stage.accepts_pieces)
    }
}

pub struct NamedStage {
    pub name: String,
    /// Whether it may be given a very long text in pieces.
    pub accepts_pieces: bool,
    pub sees_empty_text: bool,
    pub needs_field: bool,
    /// The set of this stage alone.
    pub bit: StageSet,
    stage: Box<dyn Stage>,
}

impl NamedStage {
    /// Takes from `setup` what the stage has said of itself there.
    pub fn new(name: String, position: usize, stage: Box<dyn Stage>, setup: &mut Setup) -> Self {
        Self {
            name,
            accepts_pieces: std::mem::take(&mut setup.accepts_pieces),
            sees_empty_text: std::mem::take(&mut setup.sees_empty_text),
            needs_field: stage.needs_field(),
            bit: 1 << position,
            stage,
        }
    }

    /// [`Stage::apply`] for any text and `out`, where `Changed` means that the result differs, and a panic is a failure.
    #[inline]
    pub fn apply(&self, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
        self.apply_in(None, text, out, cx)
    }

    /// The same, with any records that are around the text.
    #[inline]
    pub fn apply_in(
        &self,
        around: Option<&Surroundings>,
        text: &str,
        out: &mut String,
        cx: &mut Context,
    ) -> Result<Outcome, Reject> {
        self.call(text, out, |out| match around {
            Some(around) => self.stage.apply_in(around, text, out, cx),
            None => self.stage.apply(text, out, cx),
        })
    }

    /// The same, for a stage that needs its field.
    pub fn apply_to_field(
        &self,
        field: &FieldInfo,
        text: &str,
        out: &mut String,
        cx: &mut Context,
    ) -> Result<Outcome, Reject> {
        self.call(text, out, |out| self.stage.apply_to_field(field, text, out, cx))
    }

    /// [`apply`](Self::apply), with what it has moved in `offsets`.
    pub fn apply_aligned(
        &self,
        text: &str,
        out: &mut String,
        cx: &mut Context,
        offsets: &mut Offsets,
    ) -> Result<Outcome, Reject> {
        self.call(text, out, |out| self.stage.apply_aligned(text, out, cx, offsets))
    }

    #[inline]
    fn call(
        &self,
        text: &str,
        out: &mut String,
        apply: impl FnOnce(&mut String) -> Result<Outcome, Reject>,
    ) -> Result<Outcome, Reject> {
        if text.is_empty() && !self.sees_empty_text {
            return Ok(Outcome::Unchanged);
        }
        out.clear();
        let outcome = catch_panic(|| apply(out)).map_err(Reject::Fail)??;
        Ok(if outcome == Outcome::Changed && out == text { Outcome::Unchanged } else { outcome })
    }

    pub fn hint(&self, ch: char) -> Hint {
        if self.needs_field { Hint::Trigger } else { self.stage.hint(ch) }
    }

    pub fn skips_japanese(&self) -> bool {
        self.stage.skips_japanese()
    }

    /// `None` if the stage panicked.
    pub fn trigger_pairs(&self) -> Option<Vec<[char; 2]>> {
        catch_panic(|| self.stage.trigger_pairs()).ok()
    }
}
