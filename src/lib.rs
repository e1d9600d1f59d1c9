//! Text normalization pipelines for logs that mix GBK, Big5 and UTF-8, and hold cut characters and mojibake.
//!
//! A [`Pipeline`] comes from a preset, from TOML, or from stages in code. It processes one value, a batch, a stream or files.
//!
//! ```
//! use hanpipe::stages::{halfwidth::Halfwidth, simplify::Simplify};
//! use hanpipe::Pipeline;
//!
//! let pipeline = Pipeline::builder()
//!     .stage(Halfwidth::default())
//!     .stage(Simplify::default())
//!     .map("trim", |text| text.trim().into())
//!     .build()?;
//! assert_eq!(pipeline.process(" ＧＰＵ顯卡 ")?, "GPU显卡");
//!
//! let mut output = Vec::new();
//! let report = pipeline.stream(&b"\xb7\x7c\xc4\xb3\xb0\x4f\xbf\xfd\n"[..], &mut output)?;
//! assert_eq!(output, "会议记录\n".as_bytes());
//! assert_eq!(report.encodings["big5"].count, 1);
//! # Ok::<(), hanpipe::Error>(())
//! ```
//!
//! To write a stage of your own, see [`Stage`], and [`Registry`] for its use from TOML.

#[cfg(feature = "cli")]
pub mod cli;
mod engine;
mod fast;
mod files;
mod format;
mod kernel;
mod message;
mod pipeline;
mod plan;
#[cfg(test)]
mod properties;
mod record;
mod report;
#[cfg(feature = "testing")]
pub mod testing;

pub use engine::Control;
pub use files::Job;
pub use pipeline::{
    Aligned, Builder, Pipeline, PipelineSource, Processor, Reader, Rejected, Streaming, TestFailure, preset_names,
};
#[doc(hidden)]
pub use pipeline::{column, is_worth_splitting};
pub use plan::{Field, Format, InputSettings};
pub use report::{
    Changes, Count, DamageLimit, Encodings, Error, InputReport, PipelineError, Place, RecordError, Repairs, Report,
};

pub use hanpipe_builtin as stages;
pub use hanpipe_builtin::Registry;
pub use hanpipe_charset::{Detector, Encoding, Guess, Reading};
#[doc(hidden)]
pub use hanpipe_stage::Offsets;
pub use hanpipe_stage::{Build, Context, Editor, Event, FieldInfo, Hint, Outcome, Reject, Setup, Stage};
