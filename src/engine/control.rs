//! Watching and cancelling a job.

use crate::report::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Lets another thread watch and cancel a job.
#[derive(Debug, Default)]
pub struct Control {
    pub(crate) cancelled: Arc<AtomicBool>,
    pub(crate) bytes_read: AtomicU64,
    pub(crate) bytes_in_all: AtomicU64,
}

impl Control {
    /// Makes the job stop soon with `Error::Cancelled`.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether the job has been told to stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// The bytes read so far, and the size of all inputs if that is known. Both count compressed bytes.
    pub fn progress(&self) -> (u64, Option<u64>) {
        (self.bytes_read.load(Relaxed), Some(self.bytes_in_all.load(Relaxed)).filter(|&total| total > 0))
    }
}
