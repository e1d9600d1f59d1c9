//! The syntax of inputs. Each format is one module behind [`Syntax`], and nothing else knows its rules.

mod csv;
mod json;
mod line_ends;
mod lines;
mod syntax;
mod text_out;
mod value;

pub use line_ends::{line_end, line_end_len, split_line_end};
pub use syntax::{Bulk, Guard, RecordEnd, Scratch, Span, Split, Syntax};
pub use text_out::TextOut;
pub use value::Value;

use crate::plan::{Format, Plan};
use hanpipe_charset::Encoding;

/// What the start of an input says about the rest.
pub struct Layout {
    /// The encoding of every line, unless it is detected.
    pub source: Option<Encoding>,
    pub syntax: Box<dyn Syntax>,
}

impl Layout {
    /// `sample` decodes the input's first bytes, for a format that needs them. The error is a reason.
    pub fn new(
        plan: &Plan,
        format: Format,
        source: Option<Encoding>,
        sample: impl FnOnce() -> String,
    ) -> Result<Self, String> {
        plan.input.check_fields(format)?;
        let syntax: Box<dyn Syntax> = match format {
            Format::Lines => Box::new(lines::Lines),
            Format::Auto => Box::new(json::JsonLines::among_plain_lines(plan)),
            Format::Jsonl => Box::new(json::JsonLines::strict(plan)),
            Format::Csv => Box::new(csv::Table::csv(plan, source, &sample())?),
            Format::Tsv => Box::new(csv::Table::tsv(plan, &sample())?),
        };
        Ok(Self { source, syntax })
    }
}
