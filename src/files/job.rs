//! What a run over files is to do.

use super::platform;
use crate::engine::Control;
use crate::plan::Format;
use crate::report::DamageLimit;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

/// What `Pipeline::run` is to read and write. Whatever is not set comes from the pipeline file.
///
/// It gains fields, so end a literal with `..Job::default()`.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Files, folders, globs, or `-` for standard input, which is also the last resort.
    pub inputs: Vec<PathBuf>,
    /// A file that joins the inputs, or a folder that mirrors them: one that exists, or a path that ends in `/`.
    /// `-`, like the last resort, is standard output.
    pub output: Option<PathBuf>,
    /// Globs that choose among the files in folders and archives. One without a slash matches at any depth.
    pub include: Vec<String>,
    /// Globs for the files and folders to leave out, even if they are included.
    pub exclude: Vec<String>,
    /// The file for rejected records.
    pub rejects: Option<PathBuf>,
    /// A file for the report: a page if it ends in `.html`, and else JSON. It is written even if inputs fail, or the job
    /// is cancelled. For a page, the stages see some records twice.
    pub report: Option<PathBuf>,
    /// The kind of records.
    pub format: Option<Format>,
    /// The number of workers; by default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// Leaves out each input whose output file exists.
    pub skip_existing: bool,
    /// An output with more damage than this is not kept, and a job with more fails.
    pub max_damaged: Option<DamageLimit>,
    /// Counts the records that each stage changes, as a `report` file does.
    pub count_changes: bool,
    /// For another thread to watch and cancel the job.
    pub control: Arc<Control>,
}

/// More would only take memory.
const MAX_THREADS: usize = 1024;
/// glibc reserves 64 MiB for each further thread. Under a limit on address space, fifteen times that is left for records.
const ADDRESS_SPACE_PER_THREAD: usize = 16 * (64 << 20);

pub fn thread_count(asked: Option<NonZeroUsize>) -> usize {
    let wanted = asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from).min(MAX_THREADS);
    match platform::address_space_limit() {
        Some(limit) => wanted.min(1 + limit.div_ceil(ADDRESS_SPACE_PER_THREAD)),
        None => wanted,
    }
}
