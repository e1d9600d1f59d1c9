//! All that a hanpipe stage needs: the [`Stage`] trait, and [`export_stage!`] to make a plugin of it.
//!
//! ```
//! use hanpipe_stage::{Context, Hint, Outcome, Reject, Stage};
//!
//! /// The fields are the stage's options in a pipeline file.
//! #[derive(serde::Deserialize)]
//! struct HideDigits {
//!     with: String,
//! }
//!
//! impl Stage for HideDigits {
//!     fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
//!         out.push_str(&text.replace(char::is_numeric, &self.with));
//!         Ok(Outcome::Changed)
//!     }
//!
//!     fn hint(&self, _: char) -> Hint {
//!         Hint::Alone
//!     }
//! }
//! ```

pub mod abi;
mod context;
mod editor;
mod field;
mod offsets;
mod setup;
mod surroundings;

pub use context::{Context, Event};
pub use editor::Editor;
pub use field::FieldInfo;
pub use offsets::{Layer, Offsets};
pub use setup::{Build, Setup};
pub use surroundings::Surroundings;

/// One step from text to text.
///
/// A stage keeps no state between calls, so its results do not depend on which thread gets which record.
pub trait Stage: Send + Sync {
    /// Processes one line, field or JSON string. `out` starts empty, and `text` is not, unless the stage has set
    /// [`Setup::sees_empty_text`].
    fn apply(&self, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject>;

    /// [`apply`](Self::apply), for a built-in stage that takes the records around as evidence.
    #[doc(hidden)]
    fn apply_in(&self, _: &Surroundings, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
        self.apply(text, out, cx)
    }

    /// [`apply`](Self::apply), which also notes what it has moved in `offsets`. They start empty.
    #[doc(hidden)]
    fn apply_aligned(
        &self,
        text: &str,
        out: &mut String,
        cx: &mut Context,
        offsets: &mut Offsets,
    ) -> Result<Outcome, Reject> {
        let outcome = self.apply(text, out, cx)?;
        if outcome == Outcome::Changed {
            offsets.push_difference(text, out);
        }
        Ok(outcome)
    }

    /// Whether a text that is a field should go to [`apply_to_field`](Self::apply_to_field). The stage then sees every
    /// text whole, whatever its hints. The plugin interface does not carry this.
    fn needs_field(&self) -> bool {
        false
    }

    /// [`apply`](Self::apply), told which field `text` is.
    fn apply_to_field(&self, _: &FieldInfo, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
        self.apply(text, out, cx)
    }

    /// Says whether `ch` can be processed without its neighbours. A true hint changes only speed.
    ///
    /// For text with no [`Hint::Trigger`] and none of the [`trigger_pairs`](Stage::trigger_pairs),
    /// `apply` must give what it gives for each character in turn. Such text runs from a table, or else is
    /// given to `apply` one character at a time: so a wrong hint, too, gives the same output in every run.
    fn hint(&self, ch: char) -> Hint {
        let _ = ch;
        Hint::Trigger
    }

    /// Pairs of adjacent characters that are a trigger together, though each is [`Hint::Alone`].
    fn trigger_pairs(&self) -> Vec<[char; 2]> {
        Vec::new()
    }

    /// Whether the pipeline should pass this stage by in a record that was decoded from a Japanese encoding.
    ///
    /// The plugin interface does not carry this, so a plugin sees every record.
    fn skips_japanese(&self) -> bool {
        false
    }
}

/// What a stage needs in order to process a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// The character always comes out the same way, changed or not.
    Alone,
    /// The stage must see the whole text around the character.
    Trigger,
}

impl Hint {
    /// [`Hint::Trigger`] if `needs_context`, else [`Hint::Alone`].
    pub fn trigger_if(needs_context: bool) -> Self {
        if needs_context { Self::Trigger } else { Self::Alone }
    }
}

/// Where the result of [`Stage::apply`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The text stays as it is; `out` is ignored.
    Unchanged,
    /// `out` holds the result, which may equal the text.
    Changed,
}

/// A stage's refusal of a record, with the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reject {
    /// The record goes to the rejects file, and the run goes on.
    Record(String),
    /// The input fails at this record.
    Fail(String),
}

impl Reject {
    /// Why the record was refused.
    pub fn reason(&self) -> &str {
        let (Self::Record(reason) | Self::Fail(reason)) = self;
        reason
    }
}

/// Runs plugin or user code so that a panic in it becomes a message.
#[doc(hidden)]
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        format!("panicked: {}", text.or(payload.downcast_ref().copied()).unwrap_or("no message"))
    })
}
