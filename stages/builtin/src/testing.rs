//! Helpers for the stages' unit tests.

use crate::{Registry, Step};
use hanpipe_stage::{Context, Hint, Outcome, Reject, Setup, Stage};
use toml::de::ValueDeserializer;

/// Builds a stage from its options, given as the inside of a TOML inline table.
pub fn try_stage(name: &str, options: &str, output: &str) -> Result<Box<dyn Stage>, String> {
    let table = format!("{{ {options} }}");
    let step = Registry::default().get(name).unwrap().parse(ValueDeserializer::parse(&table).unwrap());
    let Step::Text(build) = step.map_err(|error| error.to_string())? else { panic!("{name} is not a text stage") };
    build(&mut Setup::new(output, ".".as_ref()))
}

pub fn stage(name: &str, options: &str) -> Box<dyn Stage> {
    try_stage(name, options, "utf-8").unwrap()
}

pub fn try_apply(stage: &dyn Stage, text: &str, cx: &mut Context) -> Result<String, Reject> {
    let mut out = String::new();
    Ok(if stage.apply(text, &mut out, cx)? == Outcome::Changed { out } else { text.into() })
}

/// Applies a stage, and checks that its hints are true of `text`.
#[track_caller]
pub fn apply(stage: &dyn Stage, text: &str) -> String {
    let apply = |text: &str| try_apply(stage, text, &mut Context::default()).unwrap();
    let whole = apply(text);
    let chars: Vec<char> = text.chars().collect();
    let pairs = stage.trigger_pairs();
    let has_pair = chars.array_windows().any(|pair| pairs.contains(pair));
    if !has_pair && chars.iter().all(|&ch| stage.hint(ch) == Hint::Alone) {
        assert_eq!(whole, chars.iter().map(|ch| apply(&ch.to_string())).collect::<String>(), "the hints are wrong");
    }
    whole
}

#[track_caller]
pub fn check(name: &str, options: &str, cases: &[(&str, &str)]) {
    check_for("utf-8", name, options, cases);
}

#[track_caller]
pub fn check_for(output: &str, name: &str, options: &str, cases: &[(&str, &str)]) {
    let stage = try_stage(name, options, output).unwrap();
    for (text, expected) in cases {
        assert_eq!(apply(&*stage, text), *expected);
    }
}

#[track_caller]
pub fn check_unchanged(name: &str, options: &str, texts: &[&str]) {
    check(name, options, &texts.iter().map(|&text| (text, text)).collect::<Vec<_>>());
}
