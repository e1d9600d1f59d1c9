//! Faster ways to the output of the record path, all made of kernels. [`strategy`] picks one for each stretch of a block.

mod aligned;
mod around;
mod backoff;
mod block;
mod bulk;
mod cache;
mod paths;
mod route;
mod strategy;
mod tables;

pub use aligned::{CharLengths, align};
pub use block::{Scratch, process_block};
pub use cache::Kernels;
#[cfg(feature = "testing")]
pub use paths::FastPath;
pub use paths::Policy;
pub use tables::Tables;
