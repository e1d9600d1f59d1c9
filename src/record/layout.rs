//! What the start of an input says about the rest: its delimiter and its header.

use super::csv::{self, Table};
use super::{ASCII_READING, Field, Format};
use crate::error::suggestion;
use crate::plan::Plan;
use hanpipe_charset::{Encoding, Evidence, Reading};
use std::collections::BTreeMap;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows are asked about the delimiter.
const ROWS: usize = 64;

/// The syntax of a record.
pub enum Shape {
    Lines,
    LinesOrJson,
    Json,
    Table(Table),
    /// A CSV record whose quotes do not pair up.
    Malformed,
}

pub struct Layout {
    /// The encoding of every line, unless it is detected.
    pub source: Option<Encoding>,
    pub shape: Shape,
    /// The header and the rows above it.
    pub header_rows: usize,
}

impl Layout {
    /// `start` is the input's first bytes, after any transcoding. The error is a reason.
    pub fn new(plan: &Plan, format: Format, source: Option<Encoding>, start: &[u8]) -> Result<Self, String> {
        plan.input.check_fields(format)?;
        let (shape, header_rows) = match format {
            Format::Auto => (Shape::LinesOrJson, 0),
            Format::Lines => (Shape::Lines, 0),
            Format::Jsonl => (Shape::Json, 0),
            Format::Csv | Format::Tsv => {
                let (table, header_rows) = table(plan, format == Format::Csv, &decode(plan, source, start))?;
                (Shape::Table(table), header_rows)
            }
        };
        Ok(Self { source, shape, header_rows })
    }

    /// The end of the record at `start` and whether it is well formed; `None` if that takes more bytes, which `may_come`.
    #[inline]
    pub fn record_end(&self, bytes: &[u8], start: usize, may_come: bool) -> Option<(usize, bool)> {
        match &self.shape {
            Shape::Table(table) if table.has_quoting => {
                let may_shift = self.source.is_none_or(|source| source == Encoding::ISO_2022_JP);
                csv::record_end(bytes, start, csv::Syntax { delimiter: table.delimiter, may_shift }, may_come)
            }
            _ => csv::line_end(bytes, start, may_come).map(|end| (end, true)),
        }
    }

    /// Whether every line is a record.
    pub fn is_by_line(&self) -> bool {
        !matches!(&self.shape, Shape::Table(table) if table.has_quoting)
    }
}

/// Text is decoded before it is split, since `|` can be the second byte of a character.
fn decode(plan: &Plan, source: Option<Encoding>, start: &[u8]) -> String {
    let guesses = if source.is_none() {
        plan.detector.survey(start).decide(&mut Evidence::default(), |_| ())
    } else {
        Vec::new()
    };
    let (mut text, mut done) = (String::new(), 0);
    let mut append = |bytes: &[u8], reading: &Reading| {
        reading.decode(bytes, &mut text, &mut |_, out| out.push(char::REPLACEMENT_CHARACTER))
    };
    for guess in guesses {
        append(&start[done..guess.line.start], &ASCII_READING);
        append(&start[guess.line.clone()], &guess.reading);
        done = guess.line.end;
    }
    append(&start[done..], &source.map_or(ASCII_READING, Reading::Whole));
    text.replace('\u{feff}', "")
}

fn table(plan: &Plan, has_quoting: bool, text: &str) -> Result<(Table, usize), String> {
    // Excel writes and obeys a first line such as `sep=;`.
    let declared = match text.as_bytes() {
        [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] if DELIMITERS.contains(delimiter) => Some(*delimiter),
        _ => None,
    };
    let given = plan
        .input
        .delimiter
        .map(|ch| ch as u8)
        .or(declared)
        .filter(|_| has_quoting)
        .or((!has_quoting).then_some(b'\t'));
    let mut tables: Vec<Table> = given
        .as_ref()
        .map_or(&DELIMITERS[..], std::slice::from_ref)
        .iter()
        .map(|&delimiter| Table { delimiter, has_quoting, columns: None })
        .collect();
    tables.sort_by_cached_key(|table| std::cmp::Reverse(agreement(table, text)));
    let fields = &plan.input.fields;
    let has_names = fields.iter().any(|field| matches!(field, Field::Name(_)));
    if !has_names || text.trim().is_empty() {
        let columns = (!fields.is_empty()).then(|| columns(fields, &[]).unwrap_or_default());
        return Ok((Table { columns, ..tables.swap_remove(0) }, 0));
    }
    let with_header = |table: &Table| {
        let (index, columns) =
            table.rows(text).enumerate().find_map(|(index, row)| Some((index, columns(fields, &row).ok()?)))?;
        Some((Table { columns: Some(columns), ..*table }, index + 1))
    };
    tables.iter().find_map(with_header).ok_or_else(|| missing_column(fields, &tables[0], text))
}

/// How many of the first rows have the usual number of columns, if that is more than one; and that number.
fn agreement(table: &Table, text: &str) -> (usize, usize) {
    let mut rows_by_width = BTreeMap::new();
    for row in table.rows(text).take(ROWS).filter(|row| row.len() > 1) {
        *rows_by_width.entry(row.len()).or_insert(0) += 1;
    }
    rows_by_width.into_iter().map(|(width, rows)| (rows, width)).max().unwrap_or_default()
}

/// The columns of `fields` from 0, if `header` has every name; else the names that it lacks.
fn columns<'a>(fields: &'a [Field], header: &[String]) -> Result<Vec<usize>, Vec<&'a str>> {
    let (mut columns, mut missing) = (Vec::new(), Vec::new());
    for field in fields {
        match field {
            Field::Number(number) => columns.push(number.get() - 1),
            Field::Name(name) => {
                // R quotes the header of a TSV file too.
                let bare = |name: &str| name.trim().trim_matches('"').to_lowercase();
                let (wanted, before) = (bare(name), columns.len());
                columns.extend((0..header.len()).filter(|&column| bare(&header[column]) == wanted));
                missing.extend((columns.len() == before).then_some(name.as_str()));
            }
        }
    }
    if missing.is_empty() { Ok(columns) } else { Err(missing) }
}

/// Describes the row that is most like a header: the first of those with the most names, and then the most cells.
fn missing_column(fields: &[Field], table: &Table, text: &str) -> String {
    let lacking = |row: &Vec<String>| columns(fields, row).err().unwrap_or_default();
    let filled = |row: &Vec<String>| row.iter().filter(|cell| !cell.trim().is_empty()).count();
    let header = table
        .rows(text)
        .take(ROWS)
        .min_by_key(|row| (lacking(row).len(), std::cmp::Reverse(filled(row))))
        .unwrap_or_default();
    let (name, names) = (lacking(&header).first().copied().unwrap_or_default(), header.iter().map(|cell| cell.trim()));
    let listed = || {
        format!(
            "; the columns seem to be {}",
            names.clone().take(30).map(|name| format!("`{name:.40}`")).collect::<Vec<_>>().join(", ")
        )
    };
    format!("there is no column `{name}`{}", suggestion(name, names.clone()).unwrap_or_else(listed))
}
