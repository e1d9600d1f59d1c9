//! For tests, fuzzers and benchmarks: switching fast paths off, and seeing that they ran.

use crate::engine::{Control, Rejects, Settings};
use crate::fast::{Kernels, Policy};
use crate::pipeline::Pipeline;
use crate::record::{Counting, Refused};
use crate::report::{Error, InputReport};
use std::io::{Read, Write};

pub use crate::fast::FastPath;

/// How [`Pipeline::observe`] runs.
#[derive(Clone, Copy)]
pub struct Run {
    /// The number of workers.
    pub threads: usize,
    /// Whether the records that each stage changes are counted.
    pub counts_changes: bool,
    /// Whether rejected records are kept. If not, the first is an error.
    pub keeps_rejects: bool,
}

/// What [`Pipeline::observe`] saw.
#[derive(Debug)]
pub struct Observed {
    /// With any error.
    pub report: InputReport,
    /// Each rejected record, with its line, stage and reason.
    pub rejects: Vec<String>,
}

impl Pipeline {
    /// A copy with only these fast paths, and no kernels yet. With none, all goes through the record path.
    ///
    /// If it `is_eager`, each kernel is built at once, rather than when there has been enough work to pay for it.
    pub fn with_fast_paths(&self, paths: &[FastPath], is_eager: bool) -> Self {
        let policy = Policy { enabled: FastPath::ALL.map(|path| paths.contains(&path)), is_eager };
        Self { kernels: Kernels::new(self.plan.clone(), policy).into(), ..self.clone() }
    }

    /// How many bytes `path` has taken so far.
    pub fn bytes_on(&self, path: FastPath) -> usize {
        self.kernels.usage.of(path)
    }

    /// [`stream_on`](Self::stream_on) with all that a run over files could tell.
    pub fn observe(&self, run: Run, input: impl Read + Send, output: impl Write + Send) -> Observed {
        let control = Control::default();
        let counting = Counting { changes: run.counts_changes, rejects: run.keeps_rejects };
        let settings = Settings { counting, ..Settings::new(run.threads, &control) };
        let mut rejects = Vec::new();
        let report = self.stream_with(&settings, input, output, Some(Box::new(&mut rejects)));
        let report = report.unwrap_or_else(|error| InputReport { error: Some(error), ..InputReport::default() });
        Observed { report, rejects }
    }
}

impl Rejects for &mut Vec<String> {
    fn add(&mut self, _: &str, lines_before: u64, rejected: &[(Refused, Vec<u8>)]) -> Result<(), Error> {
        for (Refused { line, refusal }, bytes) in rejected {
            let reason = refusal.reject.reason();
            self.push(format!("{}: {}: {reason}: {}", lines_before + line, refusal.stage, bytes.escape_ascii()));
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}
