//! A checked pipeline: its stages and settings.

mod input;

pub use input::{Field, Format, InputSettings};

use hanpipe_builtin::{decode::Decode, encode::Encode};
use hanpipe_charset::Detector;
use hanpipe_stage::{Context, Hint, Outcome, Reject, Stage, Surroundings, catch_panic};

/// Each record has a bit for each stage that changed it.
pub const MAX_STAGES: usize = u64::BITS as usize;

pub struct Plan {
    pub detector: Detector,
    pub decode: Decode,
    pub stages: Vec<NamedStage>,
    pub encode: Encode,
    pub input: InputSettings,
    pub needs_rejects: bool,
}

impl Plan {
    pub fn accepts_pieces(&self) -> bool {
        self.stages.iter().all(|stage| stage.accepts_pieces)
    }
}

pub struct NamedStage {
    pub name: String,
    /// Whether it may be given a very long text in pieces.
    pub accepts_pieces: bool,
    stage: Box<dyn Stage>,
}

impl NamedStage {
    pub fn new(name: String, stage: Box<dyn Stage>, accepts_pieces: bool) -> Self {
        Self { name, accepts_pieces, stage }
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
        if text.is_empty() {
            return Ok(Outcome::Unchanged);
        }
        out.clear();
        let apply = || match around {
            Some(around) => self.stage.apply_in(around, text, out, cx),
            None => self.stage.apply(text, out, cx),
        };
        let outcome = catch_panic(apply).map_err(Reject::Fail)??;
        Ok(if outcome == Outcome::Changed && out == text { Outcome::Unchanged } else { outcome })
    }

    pub fn hint(&self, ch: char) -> Hint {
        self.stage.hint(ch)
    }

    pub fn skips_japanese(&self) -> bool {
        self.stage.skips_japanese()
    }

    /// `None` if the stage panicked.
    pub fn trigger_pairs(&self) -> Option<Vec<[char; 2]>> {
        catch_panic(|| self.stage.trigger_pairs()).ok()
    }
}
