//! Running inputs through a pipeline.
//!
//! There is one way, for files, streams and readers: an [`Unpacker`] finds the texts in an input, a [`Cutter`] cuts
//! each into blocks of whole records, a [`Worker`] processes each block, and a [`Ledger`] adds up what became of them.
//! A reader takes these steps in a loop. For files and streams the [`scheduler`] spreads them over threads, and a
//! [`writer`] restores the order.

pub mod archive;
mod binary;
mod blocks;
mod buffer;
mod compression;
mod control;
mod cores;
mod decompression;
mod feed;
mod filter;
mod inspect;
mod ledger;
mod names;
mod opening;
mod pipe;
mod replay;
mod scheduler;
mod sniff;
mod source;
mod task;
mod task_reader;
mod unpacker;
mod writer;

pub use blocks::Worker;
pub use compression::Compression;
pub use control::Control;
pub use decompression::Stream;
pub use filter::Filter;
pub use inspect::Inspection;
pub use ledger::Ledger;
pub use names::Names;
pub use pipe::Pipe;
pub use scheduler::{max_open_tasks, run, run_until_cancelled};
pub use task::{End, Fate, IfBinary, Input, Reader, Rejects, Settings, Sink, Task, WriterSink};
pub use unpacker::{Step, Unpacker};
