//! Running a pipeline over files.

mod atomic;
mod batch;
mod finder;
mod guard;
mod inputs;
mod job;
mod mirror;
mod mirror_sinks;
mod outputs;
mod platform;
mod rejects;
mod repack;
mod run;

pub use job::{Job, thread_count};
pub use run::{Surroundings, run};
#[cfg(feature = "cli")]
pub use {
    finder::find,
    inputs::Found,
    outputs::{NEEDS_OUTPUT, OUTPUT_EXISTS},
    platform::{standard_error, standard_output, stdout_identity},
    run::NEEDS_REJECTS,
};
