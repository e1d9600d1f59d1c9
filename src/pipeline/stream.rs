//! Running a stream on worker threads.

use super::Pipeline;
use super::members::sum;
use crate::engine::{self, Control, Input, Rejects, Settings, Task, WriterSink};
use crate::files::thread_count;
use crate::record::{Counting, Refused};
use crate::report::{Error, InputReport, Report};
use std::io::{self, Read, Write};
use std::num::NonZeroUsize;

pub(super) const STREAM_NAME: &str = "<input>";

/// A record that a stage has rejected. As JSON it is a line of a rejects file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Rejected<'a> {
    /// The name of the input, or of its member.
    pub input: &'a str,
    /// The line that the record starts on, from 1.
    pub line: u64,
    /// The stage's type.
    pub stage: &'a str,
    /// The cause.
    pub reason: &'a str,
    /// The record as it was read, with its line end.
    #[serde(rename = "hex", serialize_with = "as_hex")]
    pub bytes: &'a [u8],
}

fn as_hex<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&hex::encode(bytes))
}

type Take<'a> = dyn FnMut(Rejected) -> io::Result<()> + Send + 'a;

/// The caller's own place for rejected records.
pub(super) struct RejectsSink<'a>(pub Box<Take<'a>>);

impl Rejects for RejectsSink<'_> {
    fn add(&mut self, input: &str, lines_before: u64, rejected: &[(Refused, Vec<u8>)]) -> Result<(), Error> {
        for (Refused { line, refusal }, bytes) in rejected {
            let line = lines_before + line;
            let record = Rejected { input, line, stage: &refusal.stage, reason: refusal.reject.reason(), bytes };
            (self.0)(record).map_err(|error| Error::io("keep a rejected record of", input, error))?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

/// [`Pipeline::stream`] with options.
///
/// ```
/// use hanpipe::{Control, Pipeline};
///
/// let pipeline = Pipeline::from_toml("stage = [{ type = 'encode', to = 'gbk', unmappable = 'reject' }]")?;
/// let control = Control::default();
/// let mut lines = Vec::new();
/// let mut output = Vec::new();
/// let stream = pipeline.streaming().control(&control).rejects(|record| {
///     lines.push(record.line);
///     Ok(())
/// });
/// let report = stream.run("a\n한\nb\n".as_bytes(), &mut output)?;
/// assert_eq!((&output[..], &lines[..], report.records()), (&b"a\nb\n"[..], &[2][..], 3));
/// # Ok::<(), hanpipe::Error>(())
/// ```
#[must_use]
pub struct Streaming<'a> {
    pipeline: &'a Pipeline,
    threads: Option<NonZeroUsize>,
    control: Option<&'a Control>,
    rejects: Option<RejectsSink<'a>>,
}

impl<'a> Streaming<'a> {
    /// Sets the number of workers. By default there is one for each core.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Lets another thread cancel the stream. It then ends with [`Error::Cancelled`], after the reads and the blocks that
    /// are under way.
    pub fn control(self, control: &'a Control) -> Self {
        Self { control: Some(control), ..self }
    }

    /// Gives `take` each rejected record in order, before the output of its block is written. Its error ends the stream.
    pub fn rejects(self, take: impl FnMut(Rejected) -> io::Result<()> + Send + 'a) -> Self {
        Self { rejects: Some(RejectsSink(Box::new(take))), ..self }
    }

    /// Runs from `input` to `output`. The report has one input, or one for each member of an archive.
    pub fn run(self, input: impl Read + Send, output: impl Write + Send) -> Result<Report, Error> {
        let own_control = Control::default();
        let settings = Settings {
            counting: Counting { rejects: self.rejects.is_some(), ..Counting::default() },
            ..Settings::new(thread_count(self.threads), self.control.unwrap_or(&own_control))
        };
        let rejects = self.rejects.map(|sink| Box::new(sink) as Box<dyn Rejects>);
        let mut report = self.pipeline.run_stream(&settings, input, output, rejects)?;
        report.inputs.iter_mut().find_map(|input| input.error.take()).map_or(Ok(report), Err)
    }
}

impl Pipeline {
    /// Runs from `input` to `output` on one worker for each core. The input may be compressed, or an archive, whose
    /// members are joined and counted as one; [`streaming`](Self::streaming) tells of each, also of those that are not text.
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
        Streaming { threads, ..self.streaming() }.run(input, output).map(as_one)
    }

    /// Starts a [`stream`](Self::stream) that can be cancelled, or keeps its rejected records.
    pub fn streaming(&self) -> Streaming<'_> {
        Streaming { pipeline: self, threads: None, control: None, rejects: None }
    }

    #[cfg(feature = "testing")]
    pub(crate) fn stream_with(
        &self,
        settings: &Settings,
        input: impl Read + Send,
        output: impl Write + Send,
        rejects: Option<Box<dyn Rejects + '_>>,
    ) -> Result<InputReport, Error> {
        self.run_stream(settings, input, output, rejects).map(as_one)
    }

    fn run_stream(
        &self,
        settings: &Settings,
        input: impl Read + Send,
        output: impl Write + Send,
        rejects: Option<Box<dyn Rejects + '_>>,
    ) -> Result<Report, Error> {
        let input = Input::of_stream(STREAM_NAME, input, self.plan.input.format);
        let task = Task {
            rejects: rejects.map(|rejects| rejects as _),
            ..Task::simple(input, WriterSink(output, "the output"))
        };
        engine::run(&self.kernels, std::iter::once(task), settings)
    }
}

fn as_one(report: Report) -> InputReport {
    sum(STREAM_NAME, report.inputs)
}
