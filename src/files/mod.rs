//! Running a pipeline over files.

mod atomic;
mod guard;
mod inputs;
mod job;
mod outputs;
mod platform;
mod rejects;
mod run;

#[cfg(feature = "cli")]
pub use inputs::{Found, find};
pub use job::{Job, thread_count};
pub use run::{Surroundings, run};
#[cfg(feature = "cli")]
pub use {
    outputs::{NEEDS_OUTPUT, OUTPUT_EXISTS},
    run::NEEDS_REJECTS,
};
