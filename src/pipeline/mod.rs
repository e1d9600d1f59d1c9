//! The pipeline as its users see it.

mod aligned;
mod batch;
mod builder;
pub mod column;
mod file;
mod members;
mod presets;
mod processor;
mod reader;
mod self_test;
mod split;
mod stream;
mod values;

pub use aligned::Aligned;
pub use builder::Builder;
pub use file::PipelineSource;
pub use presets::preset_names;
pub use processor::Processor;
pub use reader::Reader;
pub use self_test::TestFailure;
pub use split::is_worth_splitting;
pub use stream::{Rejected, Streaming};
#[cfg(feature = "cli")]
pub(crate) use {
    presets::preset_toml,
    self_test::{as_input, parse_hex},
};

use crate::fast::{CharLengths, Kernels, Policy};
use crate::files::{self, Job, Surroundings};
use crate::plan::Plan;
use crate::report::{Error, Report};
use file::FileSettings;
use hanpipe_builtin::Registry;
use hanpipe_charset::Encoding;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A checked chain of stages. It is `Send + Sync`, and a clone shares its tables.
#[derive(Clone)]
pub struct Pipeline {
    pub(crate) plan: Arc<Plan>,
    pub(crate) kernels: Arc<Kernels>,
    pub(crate) file: Arc<FileSettings>,
    pub(crate) lengths: Arc<CharLengths>,
    /// Whether a stage takes other records as evidence.
    pub(crate) needs_surroundings: bool,
}

impl Pipeline {
    fn new(plan: Plan, file: FileSettings, needs_surroundings: bool) -> Self {
        let plan = Arc::new(plan);
        let kernels = Kernels::new(plan.clone(), Policy::default()).into();
        Self { kernels, lengths: CharLengths::new(&plan).into(), plan, file: file.into(), needs_surroundings }
    }

    /// Starts a pipeline in code.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// A built-in pipeline: one of [`preset_names`].
    pub fn preset(name: &str) -> Result<Self, Error> {
        PipelineSource::preset(name)?.build(&Registry::default())
    }

    /// Reads a pipeline file. Paths in it start from its folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        PipelineSource::read(path)?.build(&Registry::default())
    }

    /// Reads the text of a pipeline file. Paths in it start from the working folder.
    ///
    /// ```
    /// let pipeline = hanpipe::Pipeline::from_toml("[[stage]]\ntype = 'simplify'")?;
    /// assert_eq!(pipeline.process("餅乾")?, "饼干");
    /// # Ok::<(), hanpipe::Error>(())
    /// ```
    pub fn from_toml(toml: &str) -> Result<Self, Error> {
        PipelineSource::new(toml).build(&Registry::default())
    }

    /// What it was built from, with the dictionaries that it read; `None` if it was built in code.
    pub fn source(&self) -> Option<&PipelineSource> {
        self.file.source.as_ref()
    }

    /// The `description` of its file.
    pub fn description(&self) -> &str {
        &self.file.description
    }

    /// The encoding of its output.
    pub fn output_encoding(&self) -> Encoding {
        self.plan.encode.to
    }

    /// The encoding of its input, unless that is detected.
    pub fn input_encoding(&self) -> Option<Encoding> {
        self.plan.decode.from
    }

    /// Runs over files on worker threads, as `hanpipe run` does.
    ///
    /// One bad input does not stop the others; the error is then [`Error::Failed`], with the whole report.
    pub fn run(&self, job: &Job) -> Result<Report, Error> {
        let file = &*self.file;
        let given_or = |given: &Option<PathBuf>, in_file: &Option<PathBuf>| {
            given.clone().or_else(|| Some(file.resolve(in_file.as_ref()?)))
        };
        let job = Job {
            output: given_or(&job.output, &file.output.path),
            rejects: given_or(&job.rejects, &file.output.rejects),
            report: given_or(&job.report, &file.output.report),
            ..job.clone()
        };
        let surroundings =
            Surroundings { inputs: &file.input_paths, folder: &file.folder, files_read: file.files_read().collect() };
        files::run(&self.kernels, &job, surroundings)
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let stages: Vec<_> = self.plan.stages.iter().map(|stage| &stage.name).collect();
        f.debug_struct("Pipeline")
            .field("from", &self.input_encoding())
            .field("stages", &stages)
            .field("to", &self.output_encoding())
            .finish()
    }
}
