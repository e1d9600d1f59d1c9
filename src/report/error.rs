//! What can go wrong.

use super::{DamageLimit, Report};
use crate::message::Printable;
use std::{fmt, io};

/// Why a pipeline could not be built or run. Messages never hold a control character from the data.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The pipeline is wrong.
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    /// The job cannot work as asked, such as one whose output is an input. Nothing was read or written.
    #[error("{}", Printable(.0))]
    Usage(String),
    /// A stage failed at a record.
    #[error(transparent)]
    Record(RecordError),
    /// A stage rejected a record, and there is no rejects file to keep it in.
    #[error("{0}; it was rejected, and there is no rejects file")]
    Rejected(RecordError),
    /// An input is not what the pipeline expects.
    #[error("{}: {}", Printable(.input), Printable(.reason))]
    Input {
        /// The input's name, with a line number where one is known.
        input: String,
        /// The cause, and a way out.
        reason: String,
    },
    /// Reading or writing failed.
    #[error("{}: {}", Printable(.action), Printable(&.source.to_string()))]
    Io {
        /// What was being done, and to which file.
        action: String,
        /// The system's error.
        source: io::Error,
    },
    /// More records were damaged than the job allows.
    #[error(
        "{damaged} of {records} records are damaged, which is over the limit of {limit}; fix the input, or raise the limit"
    )]
    TooDamaged {
        /// The damaged records so far.
        damaged: u64,
        /// All records so far.
        records: u64,
        /// The limit.
        limit: DamageLimit,
    },
    /// The job was cancelled through its `Control`.
    #[error("interrupted; no unfinished output file was kept")]
    Cancelled,
    /// Some of a job's inputs failed. The report has the error of each, and the counts of all.
    #[error("{}", .0.errors().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Failed(Box<Report>),
}

impl Error {
    pub(crate) fn io(verb: &str, name: impl fmt::Display, source: io::Error) -> Self {
        Self::Io { action: format!("cannot {verb} {name}"), source }
    }

    /// Whether the output is a pipe that its reader has closed.
    pub fn is_closed_pipe(&self) -> bool {
        /// The standard library gives this error of Windows no kind.
        const PIPE_NOT_CONNECTED: i32 = 233;
        let Self::Io { source, .. } = self else { return false };
        source.kind() == io::ErrorKind::BrokenPipe
            || (cfg!(windows) && source.raw_os_error() == Some(PIPE_NOT_CONNECTED))
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = if let Error::Io { source, .. } = &error { source.kind() } else { io::ErrorKind::InvalidData };
        Self::new(kind, error)
    }
}

/// A record that a stage refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{line}: {stage}: {}", Printable(.input), Printable(.reason))]
#[non_exhaustive]
pub struct RecordError {
    /// The input's name.
    pub input: String,
    /// The line that the record starts on, or the position of a value among those processed, from 1.
    pub line: u64,
    /// The stage's type.
    pub stage: String,
    /// The cause.
    pub reason: String,
}

/// A fault in a pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PipelineError {
    /// The cause.
    pub message: String,
    /// Where it is, if the pipeline came from TOML.
    pub place: Option<Place>,
}

/// A place in a pipeline file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// The text of that line.
    pub text: String,
}

impl fmt::Display for PipelineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = self.message.lines().map(|line| Printable(line).to_string()).collect::<Vec<_>>().join("\n");
        let Some(Place { file, line, column, text }) = &self.place else { return f.write_str(&message) };
        write!(f, "{}:{line}:{column}: {message}\n{line:>5} | {}", Printable(file), Printable(text.trim()))
    }
}

impl std::error::Error for PipelineError {}
