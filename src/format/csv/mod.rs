//! CSV and TSV. Stages see each cell without its quotes, and a changed one is quoted if it needs to be.

mod bulk;
mod cells;
mod formula;
mod header;
mod quotes;

use super::line_ends::line_end;
use super::lines::malformed_line;
use super::second_bytes::Leads;
use super::syntax::{Bulk, Quoting, RecordEnd, Span, Split, Syntax, Visit};
use super::{TextOut, copy_text};
use crate::plan::{ALL_STAGES, NO_STAGES, Plan, StageSet};
use bulk::RowGuard;
use cells::Cells;
use hanpipe_charset::Encoding;
use hanpipe_stage::FieldInfo;
use hanpipe_vector::find_near;
use quotes::{MAX_QUOTED_LEN, Quotes};
use std::ops::ControlFlow;
use std::sync::Arc;

pub struct Table {
    cells: Cells,
    /// The stages that see each column that a field names, by its number from 0.
    named_columns: Vec<(usize, StageSet)>,
    other_columns: StageSet,
    /// The cells of the header, if a stage must be told its field.
    column_names: Option<Vec<String>>,
    /// The number of cells that most of the first rows have.
    width: usize,
    /// The header and the rows above it.
    header_rows: usize,
    /// Those of the undecoded input.
    quotes: Quotes,
    has_stages: bool,
    output: Encoding,
    guard: RowGuard,
}

impl Table {
    /// `sample` is the start of the input. The error is a reason.
    pub fn csv(plan: &Plan, source: Option<Encoding>, sample: &str) -> Result<Self, String> {
        let may_shift = source.is_none_or(|source| source == Encoding::ISO_2022_JP);
        let table = header::infer_table(plan, true, sample)?;
        let leads = table.ambiguous_delimiter().and_then(|_| leads_of(source, sample));
        Ok(Self { quotes: Quotes { may_shift, leads, ..table.quotes }, ..table })
    }

    pub fn tsv(plan: &Plan, sample: &str) -> Result<Self, String> {
        header::infer_table(plan, false, sample)
    }

    fn new(plan: &Plan, delimiter: u8, has_quoting: bool) -> Self {
        let cells = Cells { delimiter, has_quoting };
        let other_columns = plan.selection.stages_for(|_| false);
        let converts_others = other_columns == ALL_STAGES || plan.stages.is_empty();
        Self {
            cells,
            named_columns: Vec::new(),
            other_columns,
            column_names: plan.selection.describes_fields.then(Vec::new),
            width: 0,
            header_rows: 0,
            quotes: Quotes::in_text(delimiter),
            has_stages: !plan.stages.is_empty(),
            output: plan.encode.to,
            guard: RowGuard { cells, converts_others, exceptions: Vec::new() },
        }
    }

    fn with_named_columns(mut self, named_columns: Vec<(usize, StageSet)>) -> Self {
        let is_exception = |stages| self.has_stages && (stages == ALL_STAGES) != self.guard.converts_others;
        self.guard.exceptions =
            named_columns.iter().filter(|named| is_exception(named.1)).map(|named| named.0).collect();
        Self { named_columns, ..self }
    }

    /// The values in each row of `text`.
    fn rows<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Vec<String>> + 'a {
        let bytes = text.as_bytes();
        let mut at = 0;
        std::iter::from_fn(move || {
            let mut row = Vec::new();
            while at < bytes.len() {
                let cell = self.cells.cell_at(bytes, at);
                let mut value = String::new();
                if cell.is_quoted {
                    unquote(&text[cell.value], &mut value);
                } else {
                    value.push_str(&text[cell.value]);
                }
                row.push(value);
                at = cell.end + if bytes[cell.end..].starts_with(b"\r\n") { 2 } else { 1 };
                if bytes.get(cell.end) != Some(&self.cells.delimiter) {
                    break;
                }
            }
            (!row.is_empty()).then_some(row)
        })
    }

    #[inline]
    fn stages_of(&self, column: usize) -> StageSet {
        self.named_columns.iter().find(|named| named.0 == column).map_or(self.other_columns, |named| named.1)
    }

    #[inline]
    fn field_of(&self, column: usize) -> Option<Arc<FieldInfo>> {
        let name = self.column_names.as_ref()?.get(column).map(|name| name.trim());
        Some(Arc::new(FieldInfo::cell(column + 1, name)))
    }

    /// The record is one row, or several with lone CRs between them.
    fn split_rows(&self, record: &str, header_rows: &mut usize, visit: &mut Visit) -> ControlFlow<()> {
        let bytes = record.as_bytes();
        let mut at = 0;
        let mut column = 0;
        while at <= bytes.len() {
            let cell = self.cells.cell_at(bytes, at);
            let value = &record[cell.value.clone()];
            let is_null = !self.cells.has_quoting && value == copy_text::NULL;
            let has_escapes = if self.cells.has_quoting {
                cell.is_quoted && find_near(*b"\"", value.as_bytes()).is_some()
            } else {
                copy_text::has_escapes(value)
            };
            let is_blank_line = record.is_empty();
            visit(Span {
                quoting: if cell.is_quoted { Quoting::Quoted } else { Quoting::Bare },
                has_escapes,
                range: cell.value,
                stages: if *header_rows > 0 || is_null || is_blank_line { NO_STAGES } else { self.stages_of(column) },
                field: self.field_of(column),
            })?;
            at = cell.end + 1;
            column += 1;
            if bytes.get(cell.end) != Some(&self.cells.delimiter) {
                column = 0;
                *header_rows = header_rows.saturating_sub(1);
            }
        }
        ControlFlow::Continue(())
    }

    /// Whether the delimiter is found in the output's bytes only where it is a character of its own.
    fn is_delimiter_unambiguous(&self) -> bool {
        match self.cells.delimiter {
            b'\t' | b' '..b'0' | b':'..b'@' => true,
            b'|' => self.output.is_unicode(),
            _ => false,
        }
    }
}

fn unquote(escaped: &str, out: &mut String) {
    out.push_str(&escaped.replace("\"\"", "\""));
}

/// Rows are cut before their encoding is detected, so a `sample` with Chinese or Japanese in it must speak for them.
fn leads_of(source: Option<Encoding>, sample: &str) -> Option<Leads> {
    match source {
        Some(source) => Leads::of(source.family()),
        None if sample.contains(|ch| matches!(ch, 'ぁ'..='ヿ' | 'ｦ'..='ﾟ')) => Some(Leads::ShiftJis),
        None => sample.contains(|ch| matches!(ch, '一'..='鿿')).then_some(Leads::Chinese),
    }
}

impl Syntax for Table {
    fn record_end(&self, bytes: &[u8], start: usize, more_may_come: bool) -> Option<RecordEnd> {
        if !self.cells.has_quoting {
            return line_end(bytes, start, more_may_come).map(RecordEnd::well_formed);
        }
        self.quotes.record_end(bytes, start, more_may_come)
    }

    fn lookahead(&self) -> usize {
        if self.cells.has_quoting { MAX_QUOTED_LEN } else { 0 }
    }

    fn header_rows(&self) -> usize {
        self.header_rows
    }

    fn ambiguous_delimiter(&self) -> Option<u8> {
        (self.cells.delimiter >= b'@').then_some(self.cells.delimiter)
    }

    fn missing_cells(&self, line: &str) -> usize {
        self.rows(line).next().map_or(0, |row| self.width.saturating_sub(row.len()))
    }

    fn split(&self, record: &str, split: &mut Split, visit: &mut Visit) -> ControlFlow<()> {
        if split.is_well_formed || split.header_rows > 0 {
            return self.split_rows(record, &mut split.header_rows, visit);
        }
        visit(malformed_line(record, 0..record.len(), split))
    }

    fn piece_end(&self, _: &str, span: &Span, wanted: usize) -> usize {
        // Only the whole of a changed cell tells whether it needs quotes.
        let may_change = self.has_stages && span.is_selected();
        if may_change && span.quoting != Quoting::Line { span.range.end } else { wanted }
    }

    fn unescape(&self, record: &str, span: &Span, out: &mut String) {
        let escaped = &record[span.range.clone()];
        if self.cells.has_quoting {
            unquote(escaped, out);
        } else {
            copy_text::unescape(escaped, out);
        }
    }

    fn escape(&self, record: &str, span: &Span, before: &str, after: &str, out: &mut TextOut) {
        let needs_quotes = self.cells.needs_quotes(after.as_bytes());
        let new_quote = if needs_quotes && span.quoting == Quoting::Bare { "\"" } else { "" };
        out.text.push_str(new_quote);
        let value = formula::disarm(before, after, out);
        if !self.cells.has_quoting {
            copy_text::escape(&record[span.range.clone()], value, out);
        } else if needs_quotes && value.contains('"') {
            out.push(&value.replace('"', "\"\""), b"");
        } else {
            out.push(value, b"");
        }
        out.text.push_str(new_quote);
    }

    fn reencode(&self, record: &str, span: &Span, out: &mut TextOut) {
        let cell = &record[span.range.clone()];
        if self.cells.has_quoting { out.push(cell, b"") } else { copy_text::reencode(cell, out) }
    }

    fn bulk(&self, _: &[u8]) -> Bulk<'_> {
        if !self.has_stages && !self.cells.has_quoting {
            Bulk::PlainLines { marker: None }
        } else if self.is_delimiter_unambiguous() {
            Bulk::Guarded(&self.guard)
        } else {
            Bulk::Never
        }
    }
}
