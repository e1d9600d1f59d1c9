//! The reference behaviour, which defines what a pipeline does: each record is decoded, split into spans, put through
//! the stages, and encoded.

mod block;
mod chain;
mod detection;
mod edits;
mod pieces;
mod rewrite;
mod steps;

pub use block::{BLOCK, Block, Counting, Pass, Processed, Refused};
pub use chain::{Chain, Refusal, call_stage};
pub use detection::{ASCII_READING, decode_sample, detect_lines, detect_values};
pub use pieces::PIECE;
pub use rewrite::{KEPT_CAPACITY, Record, ValueInput};
pub use steps::{Reference, Steps};
