//! Encodings, a language model, and the detector that picks an encoding for each line.
//!
//! ```
//! use hanpipe_charset::{Detector, Encoding};
//!
//! let bytes = b"tag=\xcd\xbc\xc6\xac";
//! let guess = Detector::default().detect(bytes);
//! assert_eq!(guess.reading.encoding(), Encoding::GB18030);
//!
//! let mut text = String::new();
//! guess.reading.decode(bytes, &mut text, &mut |_invalid, out| out.push('\u{fffd}'));
//! assert_eq!(text, "tag=图片");
//! ```

mod candidates;
mod catalog;
mod decode;
mod detect;
mod encode;
mod encoding;
mod iso2022;
mod labels;
mod likelihood;
mod model;
pub mod mojibake;
mod realign;
mod repertoire;
mod runs;
mod user_defined;
pub mod utf16_32;

pub use catalog::Family;
pub use decode::{Code, OnInvalid};
pub use detect::{Detector, Evidence, Guess, Penalties, Reading, Score, ScoredBlock};
pub use encode::Bytes;
pub use encoding::Encoding;
pub use iso2022::starts_japanese;
pub use labels::UnknownEncoding;
pub use model::{BIT, Cost, Languages, Scorer};
pub use runs::{ascii_len, real_leads};
