//! The syntax of inputs. Each format is one module behind [`Syntax`], and nothing else knows its rules.

mod copy_text;
mod csv;
mod declaration;
mod json;
mod line_ends;
mod lines;
mod markup;
mod prescan;
mod second_bytes;
mod source_code;
mod sql;
mod syntax;
mod text_out;
mod value;

pub use line_ends::{line_end, line_end_len, split_line_end};
pub use prescan::{Amendments, Prescan, RawBlock};
pub use second_bytes::{first_doubled, has_ascii_second_bytes};
pub use syntax::{Bulk, Conversion, Guard, RecordEnd, Scratch, Span, Split, Syntax};
pub use text_out::TextOut;
pub use value::Value;

use crate::plan::{Format, Plan};
use hanpipe_charset::Encoding;
use std::sync::Arc;

/// What the start of an input says about the rest.
pub struct Layout {
    /// The encoding of every line, unless it is detected.
    pub source: Option<Encoding>,
    pub syntax: Arc<dyn Syntax>,
    /// The lines of the block in hand whose declaration has been rewritten.
    pub declarations: Vec<u64>,
    /// The encoding that this block says it is in, which is evidence for detection.
    pub declared: Option<Encoding>,
}

impl Layout {
    /// `sample` decodes the input's first bytes, for a format that needs them. The error is a reason.
    pub fn new(
        plan: &Plan,
        format: Format,
        source: Option<Encoding>,
        sample: impl FnOnce() -> String,
    ) -> Result<Self, String> {
        plan.check_format(format)?;
        let syntax: Arc<dyn Syntax> = match format {
            // The others get a syntax for each block, from their prescan.
            Format::Lines | Format::Json | Format::Sql | Format::Markup | Format::Css | Format::Python => {
                Arc::new(lines::Lines)
            }
            Format::Auto => Arc::new(json::JsonLines::among_plain_lines(plan)),
            Format::Jsonl => Arc::new(json::JsonLines::strict(plan)),
            Format::Csv => Arc::new(csv::Table::csv(plan, source, &sample())?),
            Format::Tsv => Arc::new(csv::Table::tsv(plan, &sample())?),
        };
        Ok(Self::undeclared(source, syntax))
    }

    fn undeclared(source: Option<Encoding>, syntax: Arc<dyn Syntax>) -> Self {
        Self { source, syntax, declarations: Vec::new(), declared: None }
    }

    /// For a later stretch of the same input, which is in `source`.
    pub fn with_source(&self, source: Option<Encoding>) -> Self {
        Self::undeclared(source, self.syntax.clone())
    }

    /// For a piece of a hole, which has no syntax.
    pub fn of_hole(&self) -> Self {
        Self::undeclared(self.source, Arc::new(lines::Lines))
    }
}

/// The prescan for one input, if its format needs one.
pub fn prescan(format: Format) -> Option<Box<dyn Prescan>> {
    match format {
        Format::Json => Some(Box::<json::Nesting>::default()),
        Format::Sql => Some(Box::<sql::Scanner>::default()),
        Format::Markup => Some(Box::<markup::Scanner>::default()),
        Format::Css => Some(Box::new(source_code::Css)),
        Format::Python => Some(Box::new(source_code::Python)),
        Format::Auto | Format::Lines | Format::Csv | Format::Tsv | Format::Jsonl => None,
    }
}
