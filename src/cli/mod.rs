//! The `hanpipe` command, for a binary that adds stages of its own.

mod args;
mod convert;
mod detect;
mod diff;
mod explain;
mod lines;
mod run;
mod summary;

use crate::files::{NEEDS_OUTPUT, NEEDS_REJECTS, standard_error, standard_output};
use crate::message::{Printable, name_of, suggestion};
use crate::pipeline::preset_toml;
use crate::report::counted;
use crate::{Error, Pipeline, PipelineError, PipelineSource, Registry};
use args::Command;
use clap::{CommandFactory, Parser};
use hanpipe_builtin::is_safe;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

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
        Command::Check { pipelines } => return pipelines.iter().map(|path| check(path, registry)).max().unwrap_or(0),
        Command::Stages { name, markdown } => stages(name, markdown, registry).and_then(print),
        Command::Init { preset } => init(&preset),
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

/// A file, or else a preset.
fn load(path: &Path, registry: &Registry) -> Result<Pipeline, Error> {
    /// No pipeline is this long, so it is an input, and reading it would only take time.
    const LONGEST: u64 = 64 << 20;
    let name = name_of(path);
    let metadata = path.metadata().ok().filter(|metadata| !metadata.is_dir());
    let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let is_word = path.extension().is_none() && !name.contains(std::path::is_separator) && name != "-";
    let advise = |error| match error {
        Error::Pipeline(PipelineError { message, place }) if !is_toml => {
            let advice = format!("the pipeline comes before the inputs, as in `hanpipe run to-utf8 {name}`");
            PipelineError { message: format!("{message}\n{advice}"), place }.into()
        }
        other => other,
    };
    match metadata {
        None if is_word && (!path.exists() || preset_toml(&name).is_ok()) => PipelineSource::preset(&name)?.build(registry),
        None if path == Path::new("pipeline.toml") => {
            Err(Error::Usage("there is no pipeline.toml here; name a preset, as in `hanpipe run to-utf8`, or write one with `hanpipe init`".into()))
        }
        Some(metadata) if metadata.len() > LONGEST => Err(advise(PipelineError { message: format!("{name} is too long for a pipeline"), place: None }.into())),
        _ => PipelineSource::read(path).and_then(|source| source.build(registry)).map_err(advise),
    }
}

fn check(path: &Path, registry: &Registry) -> u8 {
    let pipeline = match load(path, registry) {
        Ok(pipeline) => pipeline,
        Err(error) => return fail(&error),
    };
    let name = name_of(path);
    let failures = pipeline.run_tests();
    let name = Printable(&name);
    for failure in &failures {
        let expected = Printable(&failure.expected);
        let actual = Printable(&failure.actual);
        say(format_args!(
            "error: {name}:{}: the test failed\n  expected: {expected}\n    actual: {actual}",
            failure.line
        ));
    }
    let tests = pipeline.test_count();
    say(format_args!("{name}: valid; {} of {} passed", tests - failures.len(), counted(tests as u64, "test")));
    if failures.is_empty() { 0 } else { FAILED }
}

fn stages(name: Option<String>, markdown: bool, registry: &Registry) -> Result<String, Error> {
    let types = registry.types();
    if let Some(name) = name {
        let nearest = || suggestion(&name, types.iter().map(|known| known.name.as_str())).unwrap_or_default();
        let stage =
            registry.get(&name).ok_or_else(|| Error::Usage(format!("unknown stage type `{name}`{}", nearest())))?;
        return Ok(format!("{}: {}\n", stage.name, stage.manual));
    }
    if markdown {
        let pages: String = types.iter().map(|stage| format!("\n## `{}`\n\n{}\n", stage.name, stage.manual)).collect();
        return Ok(format!(
            "# Stages\n\n<!-- Written by `hanpipe stages --markdown`. Edit the stage's source instead. -->\n{pages}"
        ));
    }
    let rows: String = types
        .iter()
        .map(|stage| format!("{:15} {}\n", stage.name, stage.manual.lines().next().unwrap_or_default()))
        .collect();
    Ok(rows + "\n`hanpipe stages TYPE` shows a stage's options.\n")
}

fn init(preset: &str) -> Result<(), Error> {
    let toml = preset_toml(preset)?;
    let path = PathBuf::from("pipeline.toml");
    std::fs::File::create_new(&path).and_then(|mut file| file.write_all(toml.as_bytes())).map_err(
        |error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::Usage("pipeline.toml exists already; move it away first".into()),
            _ => Error::io("write", name_of(&path), error),
        },
    )?;
    say(format_args!(
        "Wrote pipeline.toml from the preset `{preset}`. Next: `hanpipe run pipeline.toml FILE`, or `hanpipe stages`."
    ));
    Ok(())
}
