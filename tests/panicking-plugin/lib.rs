//! A plugin that panics at `!`.

use hanpipe_stage::{Context, Outcome, Reject, Stage};

#[derive(serde::Deserialize)]
struct Panicking {}

impl Stage for Panicking {
    fn apply(&self, text: &str, _: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
        assert!(!text.contains('!'), "too loud");
        Ok(Outcome::Unchanged)
    }
}

hanpipe_stage::export_stage!(Panicking);
