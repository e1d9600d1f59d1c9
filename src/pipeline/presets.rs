//! The pipelines that are built in.

use super::PipelineSource;
use crate::message::suggestion;
use crate::report::{Error, PipelineError};

macro_rules! presets {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../pipelines/", $name, ".toml")))),*] };
}

const PRESETS: [(&str, &str); 7] =
    presets!["to-utf8", "gbi", "big5-to-gbk", "gbk-to-big5", "access-log", "repair", "search-index"];

/// The names that [`Pipeline::preset`](super::Pipeline::preset) takes.
pub fn preset_names() -> impl Iterator<Item = &'static str> {
    PRESETS.iter().map(|preset| preset.0)
}

pub fn preset_toml(name: &str) -> Result<&'static str, Error> {
    PRESETS.iter().find(|preset| preset.0 == name).map(|preset| preset.1).ok_or_else(|| {
        let listed = || format!("; the presets are {}", preset_names().collect::<Vec<_>>().join(", "));
        let message = format!("there is no preset `{name}`{}", suggestion(name, preset_names()).unwrap_or_else(listed));
        PipelineError { message, place: None }.into()
    })
}

impl PipelineSource {
    /// The source of a built-in pipeline.
    pub fn preset(name: &str) -> Result<Self, Error> {
        Ok(Self { name: format!("<{name}>"), ..Self::new(preset_toml(name)?) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Pipeline;

    #[test]
    fn each_preset_has_tests_and_passes_them() {
        for name in preset_names() {
            let preset = Pipeline::preset(name).unwrap();
            assert!(preset.test_count() > 0 && !preset.description().is_empty(), "{name}");
            assert_eq!(preset.run_tests(), [], "{name}");
        }
    }

    #[test]
    fn each_file_in_the_folder_is_a_preset() {
        assert_eq!(
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/pipelines")).unwrap().count(),
            PRESETS.len()
        );
    }
}
