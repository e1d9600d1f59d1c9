//! The `hanpipe` command, for a binary that adds stages of its own.

mod args;
mod check;
mod convert;
mod detect;
mod diff;
mod explain;
mod init;
mod lines;
mod load;
mod run;
mod stages;
mod summary;

use crate::files::{NEEDS_OUTPUT, NEEDS_REJECTS, standard_error, standard_output};
use crate::message::Printable;
use crate::{Error, Registry};
use args::Command;
use clap::{CommandFactory, Parser};
use hanpipe_builtin::is_safe;
use load::load;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};

const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Runs the command with `args`, of which the first is its name, and returns its exit status.
pub fn main(args: impl IntoIterator<Item = OsString>, registry: &Registry) -> u8 {
    let args: Vec<_> = args.into_iter().collect();
    let command = match Command::try_parse_from(&args) {
        Ok(command) => command,
        Err(error) => {
            // It may quote an argument, and a shell's glob makes arguments of any file's name.
            if error.use_stderr() && args.iter().any(|arg| !arg.to_string_lossy().chars().all(is_safe)) {
                error.to_string().lines().for_each(|line| say(Printable(line)));
            } else {
                let _ = error.print();
            }
            return if error.use_stderr() { BAD_USAGE } else { 0 };
        }
    };
    let result = match command {
        Command::Run { pipeline, job } => load(&pipeline, registry).and_then(|pipeline| run::run(&pipeline, job)),
        Command::Convert(args) => convert::convert(args),
        Command::Diff(args) => load(&args.pipeline, registry).and_then(|pipeline| diff::diff(&pipeline, args)),
        Command::Detect(args) => detect::detect(&args),
        Command::Explain(args) => {
            load(&args.pipeline, registry).and_then(|pipeline| explain::explain(&pipeline, &args))
        }
        Command::Check { pipelines } => {
            return pipelines.iter().map(|path| check::check(path, registry)).max().unwrap_or(0);
        }
        Command::Stages { name, markdown } => stages::stages(name, markdown, registry).and_then(print),
        Command::Init { preset } => init::init(&preset),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "hanpipe", &mut script);
            print(String::from_utf8_lossy(&script))
        }
    };
    result.map_or_else(|error| fail(&error), |()| 0)
}

/// Writes to standard error, and goes on if that is closed.
fn say(message: impl Display) {
    let _ = standard_error().and_then(|mut stderr| stderr.write_all(format!("{message}\n").as_bytes()));
}

fn print(text: impl Display) -> Result<(), Error> {
    let mut stdout = standard_output().map_err(stdout_failure)?;
    stdout.write_all(text.to_string().as_bytes()).and_then(|()| stdout.flush()).map_err(stdout_failure)
}

fn stdout_failure(error: io::Error) -> Error {
    Error::io("write to", "standard output", error)
}

/// Reports `error`, and returns the exit status for it. A closed pipe is no failure.
fn fail(error: &Error) -> u8 {
    match error {
        Error::Failed(report) => return report.errors().map(fail).max().unwrap_or(FAILED),
        _ if error.is_closed_pipe() => return 0,
        _ => say(format_args!("error: {error}{}", advice(error))),
    }
    match error {
        Error::Pipeline(_) | Error::Usage(_) => BAD_USAGE,
        Error::Cancelled => INTERRUPTED,
        _ => FAILED,
    }
}

/// The library does not know the command's options, so they are named here.
fn advice(error: &Error) -> &'static str {
    match error {
        Error::Usage(message) if message == NEEDS_REJECTS => ": add --rejects FILE, or `rejects` under [output]",
        Error::Usage(message) if message == NEEDS_OUTPUT => "; add -o, or leave out --skip-existing",
        _ => "",
    }
}
