//! What the engine is given to do.

use super::compression::Compression;
use super::control::Control;
use crate::plan::Format;
use crate::record::{Counting, Refused};
use crate::report::{DamageLimit, Error};
use std::io::{Read, Write};

/// One output, and the inputs that go into it in turn. Tasks run side by side.
pub struct Task<'a> {
    /// At least one. Each is made only when its turn comes, as there may be a million.
    pub inputs: Box<dyn ExactSizeIterator<Item = Input<'a>> + Send + 'a>,
    pub sink: Box<dyn Sink + 'a>,
    pub rejects: Option<Box<dyn Rejects + 'a>>,
    pub compression: Option<Compression>,
    /// Whether the output is made even if every input is skipped.
    pub is_always_made: bool,
}

impl<'a> Task<'a> {
    /// From one input to `sink`, with no rejects file.
    pub fn simple(input: Input<'a>, sink: impl Sink + 'a) -> Self {
        let inputs = Box::new(std::iter::once(input));
        Self { inputs, sink: Box::new(sink), rejects: None, compression: None, is_always_made: true }
    }
}

pub struct Settings<'a> {
    pub threads: usize,
    /// If rejects are counted, each task must have a place for them.
    pub counting: Counting,
    pub max_damaged: Option<DamageLimit>,
    pub control: &'a Control,
}

impl<'a> Settings<'a> {
    /// For a run with no rejects file and no limit on damage.
    pub fn new(threads: usize, control: &'a Control) -> Self {
        Self { threads, counting: Counting::default(), max_damaged: None, control }
    }
}

pub type Reader<'a> = Box<dyn Read + Send + 'a>;

/// What becomes of an input that is not text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfBinary {
    /// It was only found in a folder.
    Skip,
    /// It was asked for, so only a known kind of file is refused.
    Fail,
    Process,
}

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

/// Any writer, with its name for messages.
pub struct WriterSink<W>(pub W, pub &'static str);

impl<W: Write + Send> Sink for WriterSink<W> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.0.write_all(bytes).map_err(|error| Error::io("write to", self.1, error))
    }

    fn is_direct(&self) -> bool {
        true
    }

    fn commit(mut self: Box<Self>) -> Result<(), Error> {
        self.0.flush().map_err(|error| Error::io("write to", self.1, error))
    }
}

/// Where the rejected records of a task go.
pub trait Rejects: Send {
    /// Takes those of a block, each with its original bytes.
    fn add(&mut self, input: &str, lines_before: u64, rejected: &[(Refused, Vec<u8>)]) -> Result<(), Error>;
    /// Makes final what has been added. This comes before any output that it belongs to is final.
    fn flush(&mut self) -> Result<(), Error>;
}

/// How an input ended.
pub enum End {
    Done,
    Skipped(String),
    Failed(Error),
    /// The record after the last block is over the limit. Only the ledger knows its line.
    TooLong,
}
