//! A job from start to end.

use super::atomic::AtomicFile;
use super::finder::{Tree, find};
use super::guard::{Claimant, Guard};
use super::inputs::Found;
use super::job::{Job, thread_count};
use super::mirror::Mirror;
use super::outputs::{self, TaskMaker};
use super::platform::{self, Readers};
use super::rejects::RejectsFile;
use crate::engine::{self, Filter, Inspection, Settings};
use crate::fast::Kernels;
use crate::message::{PrintableJson, name_of};
use crate::record::Counting;
use crate::report::{Error, FirstSamples, Report, page};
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

impl Surroundings<'_> {
    /// The inputs of `job`, of which there must be some.
    pub fn find(&self, job: &Job, filter: &Filter, mirror: Option<&Path>) -> Result<Tree, Error> {
        let tree = match (&job.inputs[..], self.inputs) {
            ([], []) => find(Path::new(""), &["-".into()], filter, mirror),
            ([], paths) => find(self.folder, paths, filter, mirror),
            (paths, _) => find(Path::new(""), paths, filter, mirror),
        };
        if tree.files.is_empty() && tree.links.is_empty() {
            let has_filter = !job.include.is_empty() || !job.exclude.is_empty();
            let which = if has_filter { " that are included, and not excluded" } else { "" };
            return Err(Error::Usage(format!("there are no files in the input folder{which}")));
        }
        job.control.bytes_in_all.store(tree.files.iter().map(Found::size).sum::<Option<u64>>().unwrap_or(0), Relaxed);
        Ok(tree)
    }
}

pub fn run(kernels: &Kernels, job: &Job, surroundings: Surroundings) -> Result<Report, Error> {
    if kernels.plan.needs_rejects && job.rejects.is_none() {
        return Err(Error::Usage(NEEDS_REJECTS.into()));
    }
    let filter = Filter::new(&job.include, &job.exclude)?;
    let output = job.output.as_deref().filter(|path| *path != Path::new("-"));
    let output_folder = output.filter(|path| outputs::is_folder(path));
    let mut tree = surroundings.find(job, &filter, output_folder)?;
    let readers = tree.files.iter().fold(Readers::All, |readers, found| readers.and(found.readers()));
    let task_count = if output_folder.is_some() { tree.files.len() } else { 1 };
    let (threads, spare_files) = within_file_limit(thread_count(job.threads), task_count);
    let mut mirror =
        output_folder.map(|root| Mirror::new(&kernels.plan, root, &mut tree, threads, spare_files, &job.control));

    let mut guard = Guard::new(&tree.files, &surroundings.files_read);
    for path in [&job.rejects, &job.report].into_iter().flatten() {
        guard.claim(path, Claimant::Named("the report or rejects"))?;
    }
    match &mirror {
        Some(mirror) => mirror.check(&tree, guard)?,
        None => outputs::check_joined(output, job, guard)?,
    }
    if let Some(mirror) = &mut mirror {
        mirror.create_folders(tree.folders)?;
    }
    let report_file = match &job.report {
        Some(path) => {
            Some(AtomicFile::create(path, readers).map_err(|error| Error::io("write", name_of(path), error))?)
        }
        None => None,
    };
    let rejects = job.rejects.clone().map(|path| RejectsFile::new(path, readers, job.skip_existing));
    rejects.iter().try_for_each(RejectsFile::check_is_writable)?;

    let writes_page = job.report.as_deref().is_some_and(is_page);
    let samples = FirstSamples::default();
    let format = job.format.unwrap_or(kernels.plan.input.format);
    let maker = TaskMaker { format, filter: &filter, job, rejects: rejects.as_ref() };
    let tasks = match &mirror {
        Some(mirror) => maker.mirrored(tree.files, mirror),
        None => maker.joined(tree.files, output, readers)?,
    };
    let inspection = Inspection { observer: &samples, is_diff: false };
    let settings = Settings {
        inspection: writes_page.then_some(inspection),
        counting: Counting { changes: job.count_changes || report_file.is_some(), rejects: rejects.is_some() },
        max_damaged: job.max_damaged,
        ..Settings::new(threads, &job.control)
    };
    let mut report = engine::run_until_cancelled(kernels, tasks, &settings);
    if let Some(mirror) = &mirror {
        report.add_failures(mirror.finish(job.skip_existing));
    }

    if let Some(limit) = job.max_damaged
        && report.errors().next().is_none()
    {
        report.error = limit.check(report.damaged_records(), report.records(), true).err();
    }
    if let Some(Err(error)) = rejects.as_ref().map(RejectsFile::put_in_order) {
        report.error.get_or_insert(error);
    }
    if let Some(Err(error)) = report_file.map(|file| write_report(&report, samples, file, writes_page)) {
        report.error = Some(error);
    }
    if matches!(report.error, Some(Error::Cancelled)) {
        return Err(Error::Cancelled);
    }
    report.into_result()
}

/// Fewer threads than `wanted`, if their tasks could have more files open than the process may; and how many finished
/// files may wait for a sync beside those.
fn within_file_limit(wanted: usize, tasks: usize) -> (usize, usize) {
    /// An input, an output, the members of an archive, and rejects that wait for it.
    const FILES_PER_TASK: usize = 4;
    /// The standard streams, the report, the rejects file, and some for the program around.
    const OTHER_FILES: usize = 16;
    const MAX_WAITING: usize = 512;
    let limit = platform::open_file_limit().unwrap_or(usize::MAX);
    let needed = |threads: usize| OTHER_FILES + FILES_PER_TASK * engine::max_open_tasks(threads).min(tasks);
    let threads = (1..=wanted).rfind(|&threads| needed(threads) <= limit).unwrap_or(1);
    // Half is left to a program that embeds us.
    (threads, (limit.saturating_sub(needed(threads)) / 2).min(MAX_WAITING))
}

fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["html", "htm"].iter().any(|page| extension.eq_ignore_ascii_case(page)))
}

fn write_report(report: &Report, samples: FirstSamples, mut file: AtomicFile, is_page: bool) -> Result<(), Error> {
    let name = name_of(file.path());
    let write = || -> io::Result<()> {
        let mut buffered = BufWriter::new(&mut file);
        if is_page {
            buffered.write_all(page(report, &samples.into_kept()).as_bytes())?;
        } else {
            serde_json::to_writer_pretty(PrintableJson(&mut buffered), report)?;
        }
        buffered.write_all(b"\n")?;
        buffered.flush()?;
        drop(buffered);
        file.commit()
    };
    write().map_err(|error| Error::io("write", name, error))
}
