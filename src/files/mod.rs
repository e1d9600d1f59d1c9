//! Running a pipeline over files.

mod atomic;
mod inputs;
mod outputs;
mod platform;
mod rejects;

pub(crate) use inputs::{Found, find};
#[cfg(feature = "cli")]
pub(crate) use outputs::OUTPUT_EXISTS;
pub(crate) use outputs::WriterSink;
pub(crate) use rejects::{RejectsFile, RejectsSpool};

use crate::engine::{self, Settings};
use crate::error::name_of;
use crate::{Control, DamageLimit, Error, Format, Pipeline, Report};
use atomic::AtomicFile;
use outputs::Guard;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// What [`Pipeline::run`] is to read and write. Whatever is not set comes from the pipeline file.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Files, folders, globs, or `-` for standard input, which is also the last resort.
    pub inputs: Vec<PathBuf>,
    /// A file that joins the inputs, or a folder that mirrors them: one that exists, or a path that ends in `/`.
    /// `-`, like the last resort, is standard output.
    pub output: Option<PathBuf>,
    /// The file for rejected records.
    pub rejects: Option<PathBuf>,
    /// A file for the report, as JSON. It is written even if inputs fail.
    pub report: Option<PathBuf>,
    /// The kind of records.
    pub format: Option<Format>,
    /// The number of workers; by default, one for each core.
    pub threads: Option<std::num::NonZeroUsize>,
    /// Leaves out each input whose output file exists.
    pub skip_existing: bool,
    /// An output with more damage than this is not kept, and a job with more fails.
    pub max_damaged: Option<DamageLimit>,
    /// Counts the records that each stage changes, as a `report` file does. It costs some speed.
    pub count_changes: bool,
    /// For another thread to watch and cancel the job.
    pub control: Arc<Control>,
}

pub(crate) fn thread_count(asked: Option<std::num::NonZeroUsize>) -> usize {
    /// More would only take memory.
    const MOST: usize = 1024;
    asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from).min(MOST)
}

impl Pipeline {
    /// Runs over files on worker threads, as `hanpipe run` does.
    ///
    /// One bad input does not stop the others; the error is then [`Error::Failed`], with the whole report.
    pub fn run(&self, job: &Job) -> Result<Report, Error> {
        let (plan, file) = (&*self.plan, &*self.file);
        let given_or = |given: &Option<PathBuf>, in_file: &Option<PathBuf>| {
            given.clone().or_else(|| Some(file.resolve(in_file.as_ref()?)))
        };
        let output = given_or(&job.output, &file.output.path).filter(|path| path != Path::new("-"));
        let (rejects, report) =
            (given_or(&job.rejects, &file.output.rejects), given_or(&job.report, &file.output.report));
        if plan.needs_rejects && rejects.is_none() {
            return Err(Error::Usage("the pipeline rejects records, so it needs a rejects file: add --rejects FILE, or `rejects` under [output]".into()));
        }
        let format = job.format.unwrap_or(plan.input.format);
        let folder = output.as_deref().filter(|path| outputs::is_folder(path));
        let found = match (&job.inputs[..], &file.input_paths[..]) {
            ([], []) => find(Path::new(""), &["-".into()], folder),
            ([], paths) => find(&file.folder, paths, folder),
            (paths, _) => find(Path::new(""), paths, folder),
        };
        job.control.bytes_in_all.store(found.iter().map(Found::size).sum::<Option<u64>>().unwrap_or(0), Relaxed);
        let mut guard = Guard::new(&found, file.files_read());
        let mode = found.iter().fold(platform::OPEN_MODE, |mode, found| mode & found.mode());
        [&rejects, &report].into_iter().flatten().try_for_each(|path| guard.claim(path, "the report or rejects"))?;
        let rejects = rejects.map(|path| RejectsFile::new(path, mode, job.skip_existing));
        let lanes = outputs::lanes(found, output.as_deref(), mode, format, job, &mut guard)?;
        let report_file = report
            .map(|path| AtomicFile::create(&path, mode).map_err(|error| Error::io("write", name_of(&path), error)))
            .transpose()?;
        rejects.iter().try_for_each(RejectsFile::check_is_writable)?;
        let settings = Settings {
            threads: thread_count(job.threads),
            counts_changes: job.count_changes || report_file.is_some(),
            max_damaged: job.max_damaged,
            rejects: rejects.as_ref(),
            control: &job.control,
        };
        let mut report = engine::run(plan, lanes, &settings)?;
        if report.errors().any(|error| matches!(error, Error::Cancelled)) {
            return Err(Error::Cancelled);
        }
        if let Some(limit) = job.max_damaged.filter(|_| report.errors().next().is_none()) {
            report.error = limit.check(report.damaged_records(), report.records(), true).err();
        }
        report.error = report.error.or(rejects.as_ref().and_then(|rejects| rejects.put_in_order().err()));
        report.error = report_file.and_then(|file| write_report(&report, file).err()).or(report.error);
        if report.errors().next().is_some() { Err(Error::Failed(report.into())) } else { Ok(report) }
    }
}

fn write_report(report: &Report, mut file: AtomicFile) -> Result<(), Error> {
    let name = name_of(file.path());
    let json = serde_json::to_string_pretty(report).map_err(std::io::Error::from);
    json.and_then(|json| file.write_all((json + "\n").as_bytes()))
        .and_then(|()| file.commit())
        .map_err(|error| Error::io("write", name, error))
}
