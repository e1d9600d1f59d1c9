//! What the fuzz targets share.

use hanpipe::{InputReport, Pipeline};
use std::sync::OnceLock;

/// Pipelines that are built once, so that their kernels come into use. The first byte of an input picks one.
pub struct Choice(&'static [&'static str], OnceLock<Vec<Pipeline>>);

impl Choice {
    pub const fn new(tomls: &'static [&'static str]) -> Self {
        Self(tomls, OnceLock::new())
    }

    /// The pipeline's TOML, the pipeline, and the rest of the input.
    pub fn pick<'a>(&self, data: &'a [u8]) -> Option<(&str, &Pipeline, &'a [u8])> {
        let pipelines = self.1.get_or_init(|| self.0.iter().map(|toml| Pipeline::from_toml(toml).unwrap()).collect());
        let (&first, rest) = data.split_first()?;
        let index = usize::from(first) % pipelines.len();
        Some((self.0[index], &pipelines[index], rest))
    }
}

/// Runs a pipeline that writes UTF-8, and checks that it does, with as many lines as it read. `None` if the input is refused.
pub fn run(pipeline: &Pipeline, input: &[u8]) -> Option<(String, InputReport)> {
    let mut output = Vec::new();
    let report = pipeline.stream(input, &mut output).ok()?;
    let output = String::from_utf8(output).unwrap();
    let lines: u64 = report.encodings.values().map(|lines| lines.count).sum();
    // The last line may have no line feed.
    assert!((0..=1).contains(&(lines - output.matches('\n').count() as u64)));
    Some((output, report))
}
