//! `hanpipe run` and `hanpipe convert`.

use super::args::JobArgs;
use super::{say, summary};
use crate::files::stdout_identity;
use crate::{Control, Error, Job, Pipeline};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

pub fn run(pipeline: &Pipeline, args: JobArgs) -> Result<(), Error> {
    let quiet = args.quiet;
    let job = Job {
        inputs: args.inputs,
        include: args.filter.include,
        exclude: args.filter.exclude,
        output: args.output,
        rejects: args.rejects,
        report: args.report,
        format: args.format,
        threads: args.threads,
        skip_existing: args.skip_existing,
        max_damaged: args.max_damaged,
        ..Job::default()
    };
    let writes_stdout =
        job.output.as_ref().or(pipeline.file.output.path.as_ref()).is_none_or(|path| path.as_os_str() == "-");
    let reads_stdin = job.inputs.is_empty() && pipeline.file.input_paths.is_empty();
    if reads_stdin && io::stdin().is_terminal() && !quiet {
        say(format_args!("Reading standard input; end it with {}.", if cfg!(windows) { "Ctrl-Z" } else { "Ctrl-D" }));
    }
    cancel_on_signals(&job.control);
    // A bar would get mixed up with data on the same terminal, even through a pager.
    let shares_screen = writes_stdout && stdout_identity().is_none();
    let started = Instant::now();
    let (finished, waiting) = crossbeam_channel::bounded::<()>(0);
    let result = std::thread::scope(|scope| {
        if !quiet && io::stderr().is_terminal() && !shares_screen {
            scope.spawn(|| show_progress(&job.control, waiting));
        }
        let _finished = finished;
        pipeline.run(&job)
    });
    let report = match &result {
        Err(Error::Failed(report)) => Some(&**report).filter(|report| !report.errors().all(Error::is_closed_pipe)),
        other => other.as_ref().ok(),
    };
    if let Some(report) = report {
        summary::left_out(report).for_each(say);
        if !quiet {
            summary::lines(report, job.control.progress().0, started.elapsed()).iter().for_each(say);
        }
    }
    result.map(drop)
}

/// The first signal lets the job clean up. A second ends the process, in case a write is stuck.
#[cfg(unix)]
fn cancel_on_signals(control: &Control) {
    use signal_hook::consts::signal;
    for signal in [signal::SIGINT, signal::SIGTERM] {
        let _ = signal_hook::flag::register_conditional_default(signal, control.cancelled.clone());
        let _ = signal_hook::flag::register(signal, control.cancelled.clone());
    }
    // With a handler, a file size limit is an error like a full disk, rather than the end of the process.
    let _ = signal_hook::flag::register(signal::SIGXFSZ, std::sync::Arc::default());
}

/// The same for Ctrl-C and Ctrl-Break.
#[cfg(windows)]
fn cancel_on_signals(control: &Control) {
    let cancelled = control.cancelled.clone();
    let _ = ctrlc::set_handler(move || {
        if cancelled.swap(true, std::sync::atomic::Ordering::Relaxed) {
            std::process::exit(super::INTERRUPTED.into());
        }
    });
}

/// Until `finished` is disconnected. A short run shows nothing.
fn show_progress(control: &Control, finished: Receiver<()>) {
    let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr());
    while finished.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
        let (read, total) = control.progress();
        let template = match total {
            Some(_) => "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left",
            None => "{spinner} {decimal_bytes}, {decimal_bytes_per_sec}",
        };
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.update(|state| {
            state.set_len(total.unwrap_or(read));
            state.set_pos(read);
        });
    }
    bar.finish_and_clear();
}
