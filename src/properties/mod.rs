//! Seeded property tests, over random bytes and random chains of stages. `PROPTEST_CASES` makes them longer.

mod codes;
mod detection;
mod documents;
mod embedded;
mod offsets;
mod paths;
mod promises;
mod random;

use crate::testing::{FastPath, Observed, Run};
use crate::{InputReport, Pipeline};
use proptest::test_runner::{Config, RngSeed};
use std::io::{self, Read};

fn config(cases: u32) -> Config {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { cases };
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// How a pipeline is run. Only the last two may change what it does.
#[derive(Clone, Copy, Debug)]
struct Way {
    paths: &'static [FastPath],
    is_eager: bool,
    threads: usize,
    read_size: usize,
    counts_changes: bool,
    keeps_rejects: bool,
}

const RECORD_PATH: Way =
    Way { paths: &[], is_eager: true, threads: 1, read_size: usize::MAX, counts_changes: false, keeps_rejects: false };
const FAST: Way = Way { paths: &FastPath::ALL, ..RECORD_PATH };

impl Way {
    fn counting(self, counts_changes: bool) -> Self {
        Self { counts_changes, ..self }
    }

    fn prepare(self, pipeline: &Pipeline) -> Pipeline {
        pipeline.with_fast_paths(self.paths, self.is_eager)
    }

    fn run_prepared(self, pipeline: &Pipeline, input: &[u8]) -> (Vec<u8>, Observed) {
        let run = Run { threads: self.threads, counts_changes: self.counts_changes, keeps_rejects: self.keeps_rejects };
        let mut output = Vec::new();
        let observed = pipeline.observe(run, ShortReads(input, self.read_size), &mut output);
        (output, observed)
    }

    fn run(self, toml: &str, input: &[u8]) -> (Vec<u8>, InputReport) {
        let (output, observed) = self.run_prepared(&self.prepare(&Pipeline::from_toml(toml).unwrap()), input);
        (output, observed.report)
    }

    /// The output, the report and the rejects, in a form that can be compared and read.
    fn outcome(self, pipeline: &Pipeline, input: &[u8]) -> [String; 2] {
        self.outcome_of_prepared(&self.prepare(pipeline), input)
    }

    fn outcome_of_prepared(self, pipeline: &Pipeline, input: &[u8]) -> [String; 2] {
        let (output, observed) = self.run_prepared(pipeline, input);
        [output.escape_ascii().to_string(), format!("{observed:?}")]
    }
}

struct ShortReads<'a>(&'a [u8], usize);

impl Read for ShortReads<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}
