//! A job from start to end.

use super::atomic::AtomicFile;
use super::guard::{Claimant, Guard};
use super::inputs::{Found, find};
use super::job::{Job, thread_count};
use super::outputs;
use super::platform;
use super::rejects::RejectsFile;
use crate::engine::{self, Settings};
use crate::fast::Kernels;
use crate::message::name_of;
use crate::record::Counting;
use crate::report::{Error, Report};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

pub const NEEDS_REJECTS: &str = "the pipeline rejects records, so it needs a rejects file";

/// What a job takes from its pipeline's file.
pub struct Surroundings<'a> {
    /// The inputs if the job has none, and the folder that they start from.
    pub inputs: &'a [PathBuf],
    pub folder: &'a Path,
    /// The pipeline file and its dictionaries, which must not be written to.
    pub files_read: Vec<PathBuf>,
}

pub fn run(kernels: &Kernels, job: &Job, surroundings: Surroundings) -> Result<Report, Error> {
    if kernels.plan.needs_rejects && job.rejects.is_none() {
        return Err(Error::Usage(NEEDS_REJECTS.into()));
    }
    let output = job.output.as_deref().filter(|path| *path != Path::new("-"));
    let output_folder = output.filter(|path| outputs::is_folder(path));
    let found = match (&job.inputs[..], surroundings.inputs) {
        ([], []) => find(Path::new(""), &["-".into()], output_folder),
        ([], paths) => find(surroundings.folder, paths, output_folder),
        (paths, _) => find(Path::new(""), paths, output_folder),
    };
    job.control.bytes_in_all.store(found.iter().map(Found::size).sum::<Option<u64>>().unwrap_or(0), Relaxed);
    let mode = found.iter().fold(platform::OPEN_MODE, |mode, found| mode & found.mode());

    let mut guard = Guard::new(&found, &surroundings.files_read);
    for path in [&job.rejects, &job.report].into_iter().flatten() {
        guard.claim(path, Claimant::Named("the report or rejects"))?;
    }
    let target = outputs::check_target(&found, output, job, guard)?;
    let report_file = match &job.report {
        Some(path) => Some(AtomicFile::create(path, mode).map_err(|error| Error::io("write", name_of(path), error))?),
        None => None,
    };
    let rejects = job.rejects.clone().map(|path| RejectsFile::new(path, mode, job.skip_existing));
    rejects.iter().try_for_each(RejectsFile::check_is_writable)?;

    let format = job.format.unwrap_or(kernels.plan.input.format);
    let tasks = outputs::tasks(found, target, mode, format, job, rejects.as_ref());
    let settings = Settings {
        threads: threads_within_file_limit(thread_count(job.threads), tasks.len()),
        counting: Counting { changes: job.count_changes || report_file.is_some(), rejects: rejects.is_some() },
        max_damaged: job.max_damaged,
        control: &job.control,
    };
    let mut report = engine::run(kernels, tasks, &settings)?;
    if report.errors().any(|error| matches!(error, Error::Cancelled)) {
        return Err(Error::Cancelled);
    }

    if let Some(limit) = job.max_damaged
        && report.errors().next().is_none()
    {
        report.error = limit.check(report.damaged_records(), report.records(), true).err();
    }
    if let Some(Err(error)) = rejects.as_ref().map(RejectsFile::put_in_order) {
        report.error.get_or_insert(error);
    }
    if let Some(Err(error)) = report_file.map(|file| write_report(&report, file)) {
        report.error = Some(error);
    }
    if report.errors().next().is_some() { Err(Error::Failed(report.into())) } else { Ok(report) }
}

/// Fewer threads than `wanted`, if their tasks could have more files open than the process may.
fn threads_within_file_limit(wanted: usize, tasks: usize) -> usize {
    /// An input, an output, and rejects that wait for it.
    const FILES_PER_TASK: usize = 3;
    /// The standard streams, the report, the rejects file, and some for the program around.
    const OTHER_FILES: usize = 16;
    let Some(limit) = platform::open_file_limit() else { return wanted };
    let fits = |&threads: &usize| OTHER_FILES + FILES_PER_TASK * engine::max_open_tasks(threads).min(tasks) <= limit;
    (1..=wanted).rfind(fits).unwrap_or(1)
}

fn write_report(report: &Report, mut file: AtomicFile) -> Result<(), Error> {
    let name = name_of(file.path());
    let write = || -> io::Result<()> {
        let mut buffered = BufWriter::new(&mut file);
        serde_json::to_writer_pretty(&mut buffered, report)?;
        buffered.write_all(b"\n")?;
        buffered.flush()?;
        drop(buffered);
        file.commit()
    };
    write().map_err(|error| Error::io("write", name, error))
}
