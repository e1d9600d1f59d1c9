//! What the first rows of a table say about the rest: its delimiter and its header.

use super::Table;
use crate::message::suggestion;
use crate::plan::{Field, Plan, StageSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows are asked about the delimiter.
const SAMPLE_ROWS: usize = 64;

/// The table that `sample` is the start of. The error is a reason.
pub fn infer_table(plan: &Plan, has_quoting: bool, sample: &str) -> Result<Table, String> {
    let mut tables: Vec<Table> = possible_delimiters(plan, has_quoting, sample)
        .into_iter()
        .map(|delimiter| Table::new(plan, delimiter, has_quoting))
        .collect();
    tables.sort_by_cached_key(|table| Reverse(agreement(table, sample)));
    for table in &mut tables {
        (_, table.width) = agreement(table, sample);
    }
    let fields: Vec<&Field> = plan.selection.fields().collect();
    let has_names = fields.iter().any(|field| matches!(field, Field::Name(_)));
    if !has_names || sample.trim().is_empty() {
        return Ok(tables.swap_remove(0).with_named_columns(named_columns(plan, &[])));
    }
    let header_of =
        |table: &Table| table.rows(sample).enumerate().find(|(_, row)| missing_names(&fields, row).is_empty());
    if let Some((choice, (index, row))) =
        tables.iter().enumerate().find_map(|(choice, table)| Some((choice, header_of(table)?)))
    {
        let table = tables.swap_remove(choice).with_named_columns(named_columns(plan, &row));
        let column_names = plan.selection.describes_fields.then_some(row);
        return Ok(Table { column_names, header_rows: index + 1, ..table });
    }
    Err(missing_column(&fields, &tables[0], sample))
}

fn possible_delimiters(plan: &Plan, has_quoting: bool, sample: &str) -> Vec<u8> {
    if !has_quoting {
        return vec![b'\t'];
    }
    if let Some(given) = plan.input.delimiter {
        return vec![given as u8];
    }
    match *sample.as_bytes() {
        // Excel writes and obeys a first line such as `sep=;`.
        [b's', b'e', b'p', b'=', declared, b'\r' | b'\n', ..] if DELIMITERS.contains(&declared) => vec![declared],
        _ => DELIMITERS.into(),
    }
}

/// How many of the first rows have the usual number of columns, if that is more than one; and that number.
fn agreement(table: &Table, text: &str) -> (usize, usize) {
    let mut rows_by_width = BTreeMap::new();
    for row in table.rows(text).take(SAMPLE_ROWS).filter(|row| row.len() > 1) {
        *rows_by_width.entry(row.len()).or_insert(0) += 1;
    }
    rows_by_width.into_iter().map(|(width, rows)| (rows, width)).max().unwrap_or_default()
}

/// The columns of `field`, from 0.
fn columns(field: &Field, header: &[String]) -> Vec<usize> {
    // R quotes the header of a TSV file too.
    let bare = |name: &str| name.trim().trim_matches('"').to_lowercase();
    match field {
        Field::Number(number) => vec![number.get() - 1],
        Field::Name(name) => {
            let wanted = bare(name);
            (0..header.len()).filter(|&column| bare(&header[column]) == wanted).collect()
        }
    }
}

fn named_columns(plan: &Plan, header: &[String]) -> Vec<(usize, StageSet)> {
    let stages_of = |column| plan.selection.stages_for(|field| columns(field, header).contains(&column));
    plan.selection.fields().flat_map(|field| columns(field, header)).map(|column| (column, stages_of(column))).collect()
}

fn missing_names<'a>(fields: &[&'a Field], header: &[String]) -> Vec<&'a str> {
    let if_missing = |field: &&'a Field| match field {
        Field::Name(name) if columns(field, header).is_empty() => Some(name.as_str()),
        _ => None,
    };
    fields.iter().filter_map(if_missing).collect()
}

/// Describes the row that is most like a header: the first of those with the most names, and then the most cells.
fn missing_column(fields: &[&Field], table: &Table, text: &str) -> String {
    let lacking = |row: &Vec<String>| missing_names(fields, row);
    let filled = |row: &Vec<String>| row.iter().filter(|cell| !cell.trim().is_empty()).count();
    let header = table
        .rows(text)
        .take(SAMPLE_ROWS)
        .min_by_key(|row| (lacking(row).len(), Reverse(filled(row))))
        .unwrap_or_default();
    let name = lacking(&header).first().copied().unwrap_or_default();
    let names = header.iter().map(|cell| cell.trim());
    let listed = || {
        format!(
            "; the columns seem to be {}",
            names.clone().take(30).map(|name| format!("`{name:.40}`")).collect::<Vec<_>>().join(", ")
        )
    };
    format!("there is no column `{name}`{}", suggestion(name, names.clone()).unwrap_or_else(listed))
}
