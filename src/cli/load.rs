//! The pipeline that an argument names.

use crate::message::name_of;
use crate::pipeline::preset_toml;
use crate::{Error, Pipeline, PipelineError, PipelineSource, Registry};
use std::path::Path;

const NO_PIPELINE: &str =
    "there is no pipeline.toml here; name a preset, as in `hanpipe run to-utf8`, or write one with `hanpipe init`";

/// A file, or else a preset.
pub fn load(path: &Path, registry: &Registry) -> Result<Pipeline, Error> {
    /// No pipeline is this long, so it is an input, and reading it would only take time.
    const LONGEST: u64 = 64 << 20;
    let name = name_of(path);
    let metadata = path.metadata().ok().filter(|metadata| !metadata.is_dir());
    let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let is_word = path.extension().is_none() && !name.contains(std::path::is_separator) && name != "-";
    let advise = |error| match error {
        Error::Pipeline(PipelineError { message, place }) if !is_toml => {
            let advice = format!("the pipeline comes before the inputs, as in `hanpipe run to-utf8 {name}`");
            PipelineError { message: format!("{message}\n{advice}"), place }.into()
        }
        other => other,
    };
    match metadata {
        None if is_word && (!path.exists() || preset_toml(&name).is_ok()) => {
            PipelineSource::preset(&name)?.build(registry)
        }
        None if path == Path::new("pipeline.toml") => Err(Error::Usage(NO_PIPELINE.into())),
        Some(metadata) if metadata.len() > LONGEST => {
            let message = format!("{name} is too long for a pipeline");
            Err(advise(PipelineError { message, place: None }.into()))
        }
        _ => PipelineSource::read(path).and_then(|source| source.build(registry)).map_err(advise),
    }
}
