//! The `hanpipe` command with one more stage type, `redact`.
//!
//! `cargo run --example custom_stage -- stages redact`

use hanpipe::{Context, Hint, Outcome, Registry, Reject, Stage};

/// The fields are the stage's options.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Redact {
    word: String,
}

impl Stage for Redact {
    fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
        out.push_str(&text.replace(&self.word, "███"));
        Ok(Outcome::Changed)
    }

    fn hint(&self, ch: char) -> Hint {
        Hint::trigger_if(self.word.is_empty() || self.word.starts_with(ch))
    }
}

fn main() -> std::process::ExitCode {
    let mut registry = Registry::default();
    registry.add::<Redact>("redact", "Blacks out `word`.");
    hanpipe::cli::main(std::env::args_os(), &registry).into()
}
