//! For tests, fuzzers and benchmarks: switching fast paths off, and seeing that they ran.

use crate::engine::{Control, Settings};
use crate::fast::{Kernels, Policy};
use crate::pipeline::Pipeline;
use crate::record::Counting;
use crate::report::InputReport;
use std::io::{Read, Write};

pub use crate::fast::FastPath;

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

    /// [`stream_on`](Self::stream_on) with a choice of counting, and with any error in the report.
    pub fn stream_counting(
        &self,
        threads: usize,
        counts_changes: bool,
        input: impl Read + Send,
        output: impl Write + Send,
    ) -> InputReport {
        let control = Control::default();
        let counting = Counting { changes: counts_changes, rejects: false };
        let settings = Settings { counting, ..Settings::new(threads, &control) };
        self.stream_with(&settings, input, output)
            .unwrap_or_else(|error| InputReport { error: Some(error), ..InputReport::default() })
    }
}
