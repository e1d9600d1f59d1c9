//! The pipeline as its users see it.

mod aligned;
mod builder;
mod file;
mod presets;
mod reader;
mod self_test;
mod values;

pub use aligned::Aligned;
pub use builder::Builder;
pub use file::PipelineSource;
pub use presets::preset_names;
pub use reader::Reader;
pub use self_test::TestFailure;
pub use values::Processor;
#[cfg(feature = "cli")]
pub(crate) use {
    presets::preset_toml,
    self_test::{as_input, parse_hex},
};

use crate::engine::{self, Control, Input, Rejects, Settings, Task, WriterSink};
use crate::fast::{CharLengths, Kernels, Policy};
use crate::files::{self, Job, Surroundings, thread_count};
use crate::plan::Plan;
use crate::report::{Error, InputReport, Report};
use file::FileSettings;
use hanpipe_builtin::Registry;
use hanpipe_charset::Encoding;
use std::io::{Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A checked chain of stages. It is `Send + Sync`, and a clone shares its tables.
#[derive(Clone)]
pub struct Pipeline {
    pub(crate) plan: Arc<Plan>,
    pub(crate) kernels: Arc<Kernels>,
    pub(crate) file: Arc<FileSettings>,
    pub(crate) lengths: Arc<CharLengths>,
}

impl Pipeline {
    fn new(plan: Plan, file: FileSettings) -> Self {
        let plan = Arc::new(plan);
        let kernels = Kernels::new(plan.clone(), Policy::default()).into();
        Self { kernels, lengths: CharLengths::new(&plan).into(), plan, file: file.into() }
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

    /// Runs from `input` to `output` on one worker for each core. gzip and zstd input is decompressed.
    ///
    /// It reads a block at a time, so use [`run`](Self::run) for a slow pipe. A rejected record is an error here.
    pub fn stream(&self, input: impl Read + Send, output: impl Write + Send) -> Result<InputReport, Error> {
        self.stream_on(None, input, output)
    }

    /// [`stream`](Self::stream) with a number of workers.
    pub fn stream_on(
        &self,
        threads: Option<NonZeroUsize>,
        input: impl Read + Send,
        output: impl Write + Send,
    ) -> Result<InputReport, Error> {
        let control = Control::default();
        let settings = Settings::new(thread_count(threads), &control);
        let mut report = self.stream_with(&settings, input, output, None)?;
        report.error.take().map_or(Ok(report), Err)
    }

    pub(crate) fn stream_with(
        &self,
        settings: &Settings,
        input: impl Read + Send,
        output: impl Write + Send,
        rejects: Option<Box<dyn Rejects + '_>>,
    ) -> Result<InputReport, Error> {
        let input = Input::of_stream("<input>", input, self.plan.input.format);
        let task = Task {
            rejects: rejects.map(|rejects| rejects as _),
            ..Task::simple(input, WriterSink(output, "the output"))
        };
        Ok(engine::run(&self.kernels, std::iter::once(task), settings)?.inputs.pop().unwrap_or_default())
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
