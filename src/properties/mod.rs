//! Seeded property tests, over random bytes and random chains of stages. `PROPTEST_CASES` makes them longer.

mod kernel;
mod promises;
mod random;

use crate::testing::FastPath;
use crate::{InputReport, Pipeline};
use proptest::test_runner::{Config, RngSeed};
use std::io::{self, Read};

fn config(cases: u32) -> Config {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { cases };
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// How a pipeline is run. None of this may change its output.
#[derive(Clone, Copy, Debug)]
struct Way {
    paths: &'static [FastPath],
    is_eager: bool,
    threads: usize,
    read_size: usize,
    counts_changes: bool,
}

const RECORD_PATH: Way = Way { paths: &[], is_eager: true, threads: 1, read_size: usize::MAX, counts_changes: false };
const KERNEL: Way = Way { paths: &FastPath::ALL, ..RECORD_PATH };

impl Way {
    fn build(self, toml: &str) -> Pipeline {
        Pipeline::from_toml(toml).unwrap().with_fast_paths(self.paths, self.is_eager)
    }

    fn run(self, toml: &str, input: &[u8]) -> (Vec<u8>, InputReport) {
        let mut output = Vec::new();
        let input = ShortReads(input, self.read_size);
        let report = self.build(toml).stream_counting(self.threads, self.counts_changes, input, &mut output);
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
