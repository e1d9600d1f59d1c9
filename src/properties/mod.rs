//! Seeded property tests, over random bytes and random chains of stages. `PROPTEST_CASES` makes them longer.

mod kernel;
mod promises;
mod random;

use crate::engine::Settings;
use crate::plan::KernelUse;
use crate::{Control, InputReport, Pipeline};
use proptest::test_runner::{Config, RngSeed};
use std::io::{self, Read};
use std::sync::Arc;

fn config(cases: u32) -> Config {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { cases };
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// How a pipeline is run. None of this may change its output.
#[derive(Clone, Copy, Debug)]
struct Way {
    kernel_use: KernelUse,
    threads: usize,
    read_size: usize,
    counts_changes: bool,
}

const RECORD_PATH: Way = Way { kernel_use: KernelUse::Never, threads: 1, read_size: usize::MAX, counts_changes: false };
const KERNEL: Way = Way { kernel_use: KernelUse::Always, ..RECORD_PATH };

impl Way {
    fn build(self, toml: &str) -> Pipeline {
        let mut pipeline = Pipeline::from_toml(toml).unwrap();
        Arc::get_mut(&mut pipeline.plan).unwrap().kernel_use = self.kernel_use;
        pipeline
    }

    fn run(self, toml: &str, input: &[u8]) -> (Vec<u8>, InputReport) {
        let (Self { threads, counts_changes, .. }, control) = (self, Control::default());
        let settings = Settings { counts_changes, ..Settings::new(threads, &control) };
        let mut output = Vec::new();
        let report = self.build(toml).stream_with(&settings, ShortReads(input, self.read_size), &mut output).unwrap();
        (output, report)
    }

    /// The output and the report, in a form that can be compared and read.
    fn outcome(self, toml: &str, input: &[u8]) -> (String, String) {
        let (output, report) = self.run(toml, input);
        (output.escape_ascii().to_string(), serde_json::to_string(&report).unwrap())
    }
}

struct ShortReads<'a>(&'a [u8], usize);

impl Read for ShortReads<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}
