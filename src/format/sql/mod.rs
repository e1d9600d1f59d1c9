//! SQL scripts and dumps. Stages see string literals, and the cells of `COPY`.

mod charsets;
mod lexer;
mod literal;
mod rows;
mod scanner;
mod statements;
mod tables;

pub use scanner::Scanner;

use super::lines::{line_span, malformed_line};
use super::second_bytes::undouble;
use super::syntax::{Bulk, Quoting, Span, Split, Syntax, Visit};
use super::{TextOut, copy_text};
use crate::plan::{ALL_STAGES, NO_STAGES};
use hanpipe_charset::Encoding;
use lexer::{Context, Kind, Lexer, Quote, Rules};
use std::ops::ControlFlow;

/// The lines of one block.
struct Script {
    has_stages: bool,
    line_starts: Vec<LineStart>,
    /// For each quoted token, whether it is text. Empty if there are no stages.
    texts: Vec<bool>,
}

#[derive(Clone, Copy)]
enum LineStart {
    Code { context: Context, rules: Rules, first_quoted: usize, is_malformed: bool },
    CopyRow,
    Opaque,
}

fn quote_of(span: &Span) -> Option<Quote> {
    match span.quoting {
        Quoting::Literal { mark, has_backslash_escapes } => Some(Quote { mark, has_backslash_escapes }),
        _ => None,
    }
}

impl Script {
    fn line_start(&self, split: &Split) -> LineStart {
        self.line_starts.get(split.line).copied().unwrap_or(LineStart::Opaque)
    }

    fn split_code(&self, record: &str, lexer: Lexer, first_quoted: usize, visit: &mut Visit) -> ControlFlow<()> {
        let is_mysql = lexer.rules.is_mysql;
        let mut texts = self.texts.get(first_quoted..).unwrap_or_default().iter();
        for token in lexer {
            let Kind::Quoted { quote, .. } = token.kind else { continue };
            let is_text = texts.next() == Some(&true) && (is_mysql || !literal::is_bytea(&record[token.range.clone()]));
            for range in literal::runs(record, token.range, quote, is_mysql) {
                visit(Span {
                    quoting: Quoting::Literal { mark: quote.mark, has_backslash_escapes: quote.has_backslash_escapes },
                    has_escapes: memchr::memchr2(quote.mark, b'\\', record[range.clone()].as_bytes()).is_some(),
                    range,
                    stages: if is_text { ALL_STAGES } else { NO_STAGES },
                    field: None,
                })?;
            }
        }
        ControlFlow::Continue(())
    }
}

fn split_copy_row(record: &str, visit: &mut Visit) -> ControlFlow<()> {
    let mut start = 0;
    for cell in record.split('\t') {
        let has_escapes = copy_text::has_escapes(cell);
        // Any other backslash is that of NULL, or of an escape that only PostgreSQL should read.
        let is_text = (has_escapes || !cell.contains('\\')) && !literal::is_bytea(cell);
        let stages = if is_text { ALL_STAGES } else { NO_STAGES };
        visit(Span { range: start..start + cell.len(), quoting: Quoting::Bare, has_escapes, stages, field: None })?;
        start += cell.len() + 1;
    }
    ControlFlow::Continue(())
}

impl Syntax for Script {
    fn depends_on_line(&self) -> bool {
        true
    }

    fn undoubles_second_bytes(&self) -> bool {
        true
    }

    fn mended(&self, record: &str, source: Encoding, split: &mut Split) -> Option<String> {
        match self.line_start(split) {
            LineStart::Code { rules: Rules { has_backslash_escapes: true, leads: None, .. }, .. } => {
                undouble(record, source)
            }
            _ => None,
        }
    }

    fn split(&self, record: &str, split: &mut Split, visit: &mut Visit) -> ControlFlow<()> {
        match self.line_start(split) {
            // A plain conversion reads most lines on a kernel, which could not count them.
            LineStart::Code { is_malformed: true, .. } if self.has_stages => {
                visit(malformed_line(record, 0..record.len(), split))
            }
            LineStart::Code { context, rules, first_quoted, .. } => {
                let lexer = Lexer::new(record.as_bytes(), 0..record.len(), context, Rules { leads: None, ..rules });
                self.split_code(record, lexer, first_quoted, visit)
            }
            LineStart::CopyRow => split_copy_row(record, visit),
            LineStart::Opaque => visit(line_span(0..record.len(), NO_STAGES)),
        }
    }

    fn piece_end(&self, _: &str, span: &Span, wanted: usize) -> usize {
        if span.has_escapes { span.range.end } else { wanted }
    }

    fn unescape(&self, record: &str, span: &Span, out: &mut String) {
        let escaped = &record[span.range.clone()];
        match quote_of(span) {
            Some(quote) => literal::unescape(escaped, quote, out),
            None => copy_text::unescape(escaped, out),
        }
    }

    fn escape(&self, record: &str, span: &Span, _: &str, after: &str, out: &mut TextOut) {
        match quote_of(span) {
            Some(quote) => literal::escape(after, quote, out),
            None => copy_text::escape(&record[span.range.clone()], after, out),
        }
    }

    fn reencode(&self, record: &str, span: &Span, out: &mut TextOut) {
        let text = &record[span.range.clone()];
        match quote_of(span) {
            Some(quote) => out.push_with_byte_prefix(text, literal::byte_prefix(quote)),
            None if span.quoting == Quoting::Line => out.push(text, b""),
            None => copy_text::reencode(text, out),
        }
    }

    fn bulk(&self, _: &[u8]) -> Bulk<'_> {
        if self.has_stages { Bulk::Never } else { Bulk::PlainLines { marker: None } }
    }
}
