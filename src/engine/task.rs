//! What the engine is given to do.

use super::compression::Compression;
use super::control::Control;
use super::inspect::Inspection;
use super::unpacker::Unpacker;
use crate::plan::Format;
use crate::record::{Counting, Refused};
use crate::report::{DamageLimit, Error};
use std::io::{Read, Write};

pub type Inputs<'a> = Box<dyn ExactSizeIterator<Item = Input<'a>> + Send + 'a>;

/// One output, and the inputs that go into it in turn. Tasks run side by side.
pub struct Task<'a> {
    /// At least one. Each is made only when its turn comes, as there may be a million.
    pub inputs: Inputs<'a>,
    pub sink: Box<dyn Sink + 'a>,
    pub rejects: Option<Box<dyn Rejects + 'a>>,
    /// Without one, a [mirror](Sink::is_mirror) compresses each text as it was.
    pub compression: Option<Compression>,
}

impl<'a> Task<'a> {
    /// From one input to `sink`, with no rejects file.
    pub fn simple(input: Input<'a>, sink: impl Sink + 'a) -> Self {
        Self::joining(std::iter::once(input), sink)
    }

    /// The same from one or more inputs.
    pub fn joining(inputs: impl ExactSizeIterator<Item = Input<'a>> + Send + 'a, sink: impl Sink + 'a) -> Self {
        Self { inputs: Box::new(inputs), sink: Box::new(sink), rejects: None, compression: None }
    }
}

pub struct Settings<'a> {
    pub threads: usize,
    /// If rejects are counted, a task without a place for them drops them.
    pub counting: Counting,
    pub max_damaged: Option<DamageLimit>,
    /// It needs the changes to be counted.
    pub inspection: Option<Inspection<'a>>,
    pub control: &'a Control,
}

impl<'a> Settings<'a> {
    /// For a run with no rejects file and no limit on damage.
    pub fn new(threads: usize, control: &'a Control) -> Self {
        Self { threads, counting: Counting::default(), max_damaged: None, inspection: None, control }
    }
}

pub type Reader<'a> = Box<dyn Read + Send + 'a>;

/// What becomes of an input that is not text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfBinary {
    /// It was only found in a folder, or goes to a mirror.
    Skip,
    /// It was asked for by name.
    Fail,
    Process,
}

pub struct Input<'a> {
    pub name: String,
    pub open: Box<dyn FnOnce() -> Result<Unpacker<Reader<'a>>, End> + Send + 'a>,
}

impl<'a> Input<'a> {
    /// For a stream that is not a file's.
    pub fn of_stream(name: &str, reader: impl Read + Send + 'a, format: Format) -> Self {
        let unpacker = Unpacker::new(Box::new(reader) as Reader, name.into(), format, IfBinary::Process);
        Self { name: name.into(), open: Box::new(move || Ok(unpacker)) }
    }
}

/// What a mirror is to have for a text.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// What has been written since the text before.
    Converted,
    Copied,
}

/// Where output goes.
pub trait Sink: Send {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Error>;
    /// Whether what is written is out at once, and cannot be taken back.
    fn is_direct(&self) -> bool;
    /// Whether each text is an output of its own, and what is not text is kept too.
    fn is_mirror(&self) -> bool {
        false
    }
    /// Tells a mirror that a text has ended well: the input, or the member of it with this number.
    fn end_text(&mut self, _member: Option<usize>, _fate: Fate) -> Result<(), Error> {
        Ok(())
    }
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
    /// It is skipped for this reason, but a mirror copies it.
    NotText(String),
    /// It fails, as it may hold text that cannot be reached. A mirror copies it all the same.
    Unopened(Error),
    Failed(Error),
    /// The record after the last block is over the limit. Only the ledger knows its line.
    TooLong,
}
