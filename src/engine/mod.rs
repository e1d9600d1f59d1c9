//! Running inputs through a pipeline.
//!
//! There is one way, for files, streams and readers: a [`Cutter`] cuts an input into blocks of whole records, a
//! [`Worker`] processes each, and a [`Ledger`] adds up what became of them. A reader takes these steps in a loop. For
//! files and streams the [`scheduler`] spreads them over threads, and a [`writer`] restores the order.

mod blocks;
mod compression;
mod control;
mod cores;
mod ledger;
mod pipe;
mod scheduler;
mod sniff;
mod source;
mod task;
mod writer;

pub use blocks::{Cutter, Worker};
pub use compression::Compression;
pub use control::Control;
pub use ledger::Ledger;
pub use pipe::Pipe;
pub use scheduler::{max_open_tasks, run};
pub use task::{End, IfBinary, Input, Reader, Rejects, Settings, Sink, Task, WriterSink};
