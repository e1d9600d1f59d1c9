//! The command line's grammar and help.

use super::convert::{Label, parse_invalid};
use crate::{DamageLimit, Format};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser};
use hanpipe_builtin::decode::Invalid;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Normalizes text that mixes GBK, Big5 and UTF-8 line by line, and loses nothing
#[derive(Parser)]
#[command(
    name = "hanpipe",
    bin_name = "hanpipe",
    version,
    after_help = "\
Examples:
  hanpipe run to-utf8 app.log               any mix of encodings to UTF-8
  hanpipe run gbi dumps/ -o clean/          a whole folder to Simplified Chinese in GBK
  hanpipe diff gbi dumps/                   what would that change?
  hanpipe detect app.log                    which encodings are in it?
  hanpipe explain '鏂囨。'                  why does it look like this?
  hanpipe init gbi && hanpipe run app.log   start a pipeline.toml of your own

Exit status: 0 done, 1 the run failed, 2 bad usage or pipeline."
)]
pub enum Command {
    /// Run a pipeline over files, folders or standard input
    #[command(after_help = format!("\
Presets: {}

Examples:
  hanpipe run to-utf8 app.log -o app.utf8.log
  hanpipe run pipeline.toml 'dumps/**/*.log.gz' -o clean/ --report report.json
  tail -f app.log | hanpipe run to-utf8", crate::preset_names().collect::<Vec<_>>().join(", ")))]
    Run {
        /// A pipeline file, or a preset's name
        #[arg(default_value = "pipeline.toml")]
        pipeline: PathBuf,
        #[command(flatten)]
        job: JobArgs,
    },
    /// Change only the encoding, like iconv
    #[command(
        after_help = "Examples:\n  hanpipe convert app.log\n  hanpipe convert -f big5 -t utf-8-sig old.csv -o excel.csv"
    )]
    Convert(ConvertArgs),
    /// Show the records that a pipeline would change, and write nothing
    #[command(after_help = "Examples:\n  hanpipe diff gbi dumps/\n  hanpipe diff pipeline.toml app.log --all | less")]
    Diff(DiffArgs),
    /// Show each encoding's share of the lines, and any damage
    #[command(after_help = "Examples:\n  hanpipe detect dumps/\n  hanpipe detect --lines --json app.log")]
    Detect(DetectArgs),
    /// Show why a text looks as it does, and what a pipeline does to it
    #[command(after_help = "\
Examples:
  hanpipe explain '娴嬭瘯鎶ュ憡'
  hanpipe explain --hex 'cd bc c6 ac'
  hanpipe explain -p gbi --file app.log --line 17")]
    Explain(ExplainArgs),
    /// Validate pipelines, and run their [[test]] tables
    Check {
        /// Pipeline files, or presets' names
        #[arg(default_value = "pipeline.toml")]
        pipelines: Vec<PathBuf>,
    },
    /// List the stages, or describe one
    Stages {
        /// The stage to describe
        #[arg(value_name = "TYPE")]
        name: Option<String>,
        /// Describe them all, as one Markdown page
        #[arg(long, conflicts_with = "name")]
        markdown: bool,
    },
    /// Write a pipeline.toml to start from
    Init {
        /// The preset to copy
        #[arg(default_value = "to-utf8")]
        preset: String,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct JobArgs {
    /// Files, folders, globs, or - for standard input [default: the pipeline's paths, else standard input]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub filter: FilterArgs,
    /// A file that joins the inputs, or a folder/ that mirrors them; .gz, .zst, .bz2, .xz and .lz4 are compressed [default: standard output]
    #[arg(short, long, value_name = "FILE|DIR/")]
    pub output: Option<PathBuf>,
    /// Keep rejected records here, as JSON lines
    #[arg(long, value_name = "FILE")]
    pub rejects: Option<PathBuf>,
    /// Write the counts of each input here: as a page if it ends in .html, else as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// The kind of records [default: the pipeline's, else auto]
    #[arg(long)]
    pub format: Option<Format>,
    /// The number of workers [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Leave out each input whose output exists, to resume a run
    #[arg(long)]
    pub skip_existing: bool,
    /// Fail if more records than this are damaged
    #[arg(long, value_name = "N|P%")]
    pub max_damaged: Option<DamageLimit>,
    /// Print only errors, and what is left out
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Args)]
pub struct ConvertArgs {
    /// The input's encoding [default: detected for each line]
    #[arg(short, long, visible_alias = "from-code", value_name = "ENCODING")]
    pub from: Option<Label>,
    /// The output's encoding; ENCODING//IGNORE is as -c
    #[arg(short, long, visible_alias = "to-code", value_name = "ENCODING", default_value = "utf-8")]
    pub to: Label,
    /// What becomes of bytes that do not decode [default: escape, or drop under -c]
    #[arg(long, value_name = "RULE")]
    #[arg(value_parser = PossibleValuesParser::new(["escape", "replace", "drop", "reject", "fail"]).try_map(parse_invalid))]
    pub invalid: Option<Invalid>,
    /// Drop bytes that do not decode, and characters that the output lacks
    #[arg(short = 'c')]
    pub discard: bool,
    /// The same as --quiet
    #[arg(short, long)]
    pub silent: bool,
    /// List the encodings
    #[arg(short, long)]
    pub list: bool,
    #[command(flatten)]
    pub job: JobArgs,
}

#[derive(Args)]
pub struct DiffArgs {
    /// A pipeline file, or a preset's name
    #[arg(default_value = "pipeline.toml")]
    pub pipeline: PathBuf,
    /// Files, folders, globs, or - for standard input [default: the pipeline's paths, else standard input]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Show every record that would change, and not only a few for each stage and encoding
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub filter: FilterArgs,
    /// The kind of records [default: the pipeline's, else auto]
    #[arg(long)]
    pub format: Option<Format>,
    /// The number of workers [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct FilterArgs {
    /// In folders and archives, take only what matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub include: Vec<String>,
    /// In folders and archives, leave out what matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
}

#[derive(Args)]
pub struct DetectArgs {
    /// Files, folders, globs, or - for standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub filter: FilterArgs,
    /// Show every line, with its encoding and a confidence
    #[arg(long)]
    pub lines: bool,
    /// Write JSON; with --lines, an object for each line
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(group(clap::ArgGroup::new("subject").required(true)))]
pub struct ExplainArgs {
    /// The text
    #[arg(group = "subject")]
    pub text: Option<OsString>,
    /// Bytes in hexadecimal, instead
    #[arg(long, group = "subject")]
    pub hex: Option<String>,
    /// A file, instead
    #[arg(long, group = "subject", requires = "line")]
    pub file: Option<PathBuf>,
    /// The line of that file, from 1
    #[arg(long, value_name = "N", requires = "file")]
    pub line: Option<std::num::NonZeroU64>,
    /// A pipeline file or a preset, to show what each stage changes
    #[arg(short, long, default_value = "to-utf8")]
    pub pipeline: PathBuf,
}
