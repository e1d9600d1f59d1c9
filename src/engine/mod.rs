//! Running inputs through a pipeline on worker threads.
//!
//! A [`source`] cuts an input into blocks of whole records, a worker puts each [`block`] through the pipeline,
//! and a [`writer`] restores the order. The [`relay`] hands these jobs around.

pub mod block;
pub mod compression;
mod cores;
mod pace;
mod pass;
pub mod pump;
mod relay;
mod sniff;
pub mod source;
mod writer;

pub use relay::run;
pub use sniff::IfBinary;
pub use writer::{finish_output, too_long};

use crate::files::RejectsFile;
use crate::{DamageLimit, Error, Format};
use compression::Compression;
use std::io::Read;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Lets another thread watch and cancel a job.
#[derive(Debug, Default)]
pub struct Control {
    pub(crate) cancelled: std::sync::Arc<AtomicBool>,
    pub(crate) bytes_read: AtomicU64,
    pub(crate) bytes_in_all: AtomicU64,
}

impl Control {
    /// Makes the job stop soon with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether the job has been told to stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// The bytes read so far, and the size of all inputs if that is known. Both count compressed bytes.
    pub fn progress(&self) -> (u64, Option<u64>) {
        (self.bytes_read.load(Relaxed), Some(self.bytes_in_all.load(Relaxed)).filter(|&total| total > 0))
    }
}

/// How an input ended.
pub enum End {
    Done,
    Skipped(String),
    Failed(Error),
    /// The record after the last block is over the limit. Only the writer knows its line.
    TooLong,
}

pub type Reader<'a> = Box<dyn Read + Send + 'a>;

pub struct Input<'a> {
    pub name: String,
    pub format: Format,
    pub if_binary: IfBinary,
    pub open: Box<dyn FnOnce() -> Result<Reader<'a>, End> + Send + 'a>,
}

/// Where output goes.
pub trait Sink: Send {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Error>;
    /// Whether what is written is out at once, and cannot be taken back.
    fn is_direct(&self) -> bool;
    /// Makes the output final. One that is dropped instead leaves nothing, unless it is direct.
    fn commit(self: Box<Self>) -> Result<(), Error>;
}

/// One output, and the inputs that go into it in turn. Lanes run side by side.
pub struct Lane<'a> {
    pub inputs: Vec<Input<'a>>,
    pub sink: Box<dyn Sink + 'a>,
    pub compression: Option<Compression>,
    /// Whether the output is made even if every input is skipped.
    pub is_always_made: bool,
}

pub struct Settings<'a> {
    pub threads: usize,
    pub counts_changes: bool,
    pub max_damaged: Option<DamageLimit>,
    pub rejects: Option<&'a RejectsFile>,
    pub control: &'a Control,
}

impl<'a> Settings<'a> {
    /// For a run with no rejects file and no limit on damage.
    pub fn new(threads: usize, control: &'a Control) -> Self {
        Self { threads, counts_changes: false, max_damaged: None, rejects: None, control }
    }
}
