//! The reference behaviour, which defines what a pipeline does: each record is decoded, split into spans, put through
//! the stages, and encoded.

mod aligner;
mod block;
mod chain;
mod cut_cells;
mod detection;
mod edits;
mod history;
mod pieces;
mod rewrite;
mod steps;
mod surroundings;

pub use aligner::Aligner;
pub use block::{BLOCK, Block, Counting, Pass, Processed, Refused};
pub use chain::{Chain, Refusal};
pub use cut_cells::part_cut_cells;
pub use detection::{ASCII_READING, decode_lines, decode_sample, detect_lines, detect_values, known_encoding};
pub use history::{History, NewValues, surrounded_by};
pub use pieces::{PIECE, may_be_piece};
pub use rewrite::{KEPT_CAPACITY, Record, ValueInput};
pub use steps::{Reference, Steps};
pub use surroundings::{BlockText, call_stage};
