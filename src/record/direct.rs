//! A short cut for CSV and JSON records that need no taking apart: one kernel takes them from bytes to bytes.
//!
//! Such a kernel stops at any output that would upset the syntax, but for two that are common in CSV. For those it
//! writes a stand-in, which is settled here.

use super::csv::{ESCAPE, Table, is_formula_sign};
use super::lines::line_end_len;
use super::{Lines, Record, Shape, json};
use crate::kernel::{Kernel, StopAt, Target};
use crate::plan::Plan;
use hanpipe_vector::{Vector, WINDOW, with_best_vector};
use std::ops::Range;

/// Stands for a delimiter that a stage made, so that its cell may need quotes.
const NEW_DELIMITER: u8 = 1;
/// Comes before a result that may make a formula of its cell, if it is at the start.
const MAY_START_FORMULA: u8 = 2;

/// The bytes that a kernel for `target` must simply copy. If stages changed numbers, one might become a formula.
pub fn syntax(target: Target) -> Vec<u8> {
    match target {
        Target::Cells { delimiter, .. } => [&[delimiter][..], b"\" 0123456789.,%eE+-=@"].concat(),
        Target::Json => b"{}[]:,\" 0123456789.eE+-truefalsenullNaNInfinity".into(),
        _ => Vec::new(),
    }
}

/// Amends `bytes`, which are `text`, for a kernel for cells. `changed_from` is the code, if stages changed it. `None` if
/// the kernel must stop there.
pub fn amend_for_cell(
    delimiter: u8,
    has_quoting: bool,
    text: &str,
    changed_from: Option<&[u8]>,
    bytes: &mut Vec<u8>,
) -> Option<()> {
    let (is_changed, special) = (changed_from.is_some(), if has_quoting { b'"' } else { delimiter });
    let is_refused =
        |byte| matches!(byte, NEW_DELIMITER | MAY_START_FORMULA | ESCAPE) || (is_changed && byte == special);
    // A blank may be what ends a number.
    if text.bytes().any(is_refused) || changed_from.is_some_and(|code| code[0].is_ascii_whitespace()) {
        return None;
    }
    if is_changed {
        bytes.iter_mut().filter(|byte| **byte == delimiter).for_each(|byte| *byte = NEW_DELIMITER);
        if text.trim_ascii_start().bytes().next().is_none_or(is_formula_sign) {
            bytes.insert(0, MAY_START_FORMULA);
        }
    }
    Some(())
}

/// Whether a kernel for JSON may write `text`.
pub fn suits_json(text: &str, is_changed: bool) -> bool {
    json::is_bare(text) || (text == "\"" && !is_changed)
}

/// What [`Record::directly`] did.
#[derive(Clone, Copy)]
pub struct Done {
    pub end: usize,
    pub records: usize,
    pub entities: usize,
}

impl Record {
    /// Does as many of `lines` as it can. They start at a record, and stages must see all fields.
    #[inline]
    pub fn directly(&mut self, plan: &Plan, shape: &Shape, lines: Lines, out: &mut Vec<u8>) -> Option<Done> {
        let target = match *shape {
            Shape::Table(Table { delimiter, has_quoting, .. }) => Target::Cells { delimiter, has_quoting },
            _ => Target::Json,
        };
        let kernel = plan.direct_kernel(lines.source, target, lines.range.len())?;
        let Lines { block, mut range, stop_at, .. } = lines.clone();
        let stop_at = StopAt { json: false, ..stop_at };
        let Shape::Table(table) = shape else {
            range.end = range.start + self.plain_json_len(kernel, matches!(shape, Shape::Json), &block[range.clone()]);
            let progress = kernel.convert_lines(plan, block, range, stop_at, out);
            return Some(Done { end: progress.at, records: 0, entities: progress.entities });
        };
        self.staged.clear();
        let mut progress = kernel.convert_lines(plan, block, range.clone(), stop_at, &mut self.staged);
        let (len, records) = with_best_vector!(vector => settle_rows(vector, table, &self.staged, out));
        if len < self.staged.len() {
            progress.at = lines.end_of(&self.staged[..len]);
            // The entities of the rows that are left must not count.
            if progress.entities > 0 {
                progress = kernel.convert_lines(plan, block, range.start..progress.at, stop_at, &mut self.staged);
            }
        }
        Some(Done { end: progress.at, records, entities: progress.entities })
    }

    /// The length of the first `lines` that are the same whether read as JSON or as plain text, if `kernel` takes them.
    fn plain_json_len(&mut self, kernel: &Kernel, must_parse: bool, lines: &[u8]) -> usize {
        let (mut done, mut untouched) = (0, 0);
        let copied_from = |at: usize| at + kernel.copied_len(&lines[at..], StopAt::default());
        while done < lines.len() {
            // Without a backslash, which may be a second byte, quotes are where they will be once it is decoded.
            let stop = memchr::memchr3(b'\n', b'\r', b'\\', &lines[done..]).map_or(lines.len(), |len| done + len);
            let Some(end_len) = line_end_len(&lines[stop..]) else { break };
            untouched = if untouched <= done { copied_from(done) } else { untouched };
            if must_parse || untouched < stop {
                let is_plain = match self.json.scan(&lines[..stop], done, &[]) {
                    true => self.json.keys().all(|key| {
                        untouched = if untouched < key.start { copied_from(key.start) } else { untouched };
                        key.end <= untouched
                    }),
                    false => !must_parse,
                };
                if !is_plain {
                    break;
                }
            }
            done = stop + end_len;
        }
        done
    }
}

/// Appends the first rows of `staged` that are simple, with their stand-ins settled. Returns their length and number.
///
/// A simple row ends at its first line end, and has quotes only around whole cells or doubled inside them.
#[inline(always)]
fn settle_rows(vector: impl Vector, table: &Table, staged: &[u8], out: &mut Vec<u8>) -> (usize, usize) {
    let Table { delimiter, has_quoting, .. } = *table;
    let (mut editor, mut cell) = (Editor { staged, out, copied: 0 }, Cell::default());
    let (mut rows, mut row_start, mut row_place) = (0, 0, editor.place(0));
    cell.place = row_place;
    'rows: for start in (0..staged.len()).step_by(WINDOW) {
        let window = vector.padded(&staged[start..]);
        let mut stops = vector.within(&window, NEW_DELIMITER, 2)
            | vector.within(&window, b'\n', 1)
            | vector.within(&window, b'\r', 1)
            | vector.within(&window, delimiter, 1)
            | if has_quoting { vector.within(&window, b'"', 1) } else { 0 };
        while stops != 0 {
            let at = start + stops.trailing_zeros() as usize;
            stops &= stops - 1;
            let (byte, next) = (staged[at], staged.get(at + 1).copied());
            match byte {
                _ if byte == delimiter && cell.is_open => {}
                _ if byte == delimiter
                    || (byte == b'\n' || (byte == b'\r' && next == Some(b'\n'))) && !cell.is_open =>
                {
                    if cell.has_new_quote {
                        editor.replace(at..at).push(b'"');
                    }
                    cell = Cell { start: at + 1, place: editor.place(at + 1), ..Cell::default() };
                    if byte == b'\n' {
                        (rows, row_start, row_place) = (rows + 1, cell.start, cell.place);
                    }
                }
                b'"' if at == cell.start => (cell.is_quoted, cell.is_open) = (true, true),
                b'"' if cell.is_quoted
                    && (!cell.is_open
                        || next.is_some_and(|next| next == delimiter || matches!(next, b'"' | b'\r' | b'\n'))) =>
                {
                    cell.is_open = !cell.is_open
                }
                NEW_DELIMITER => {
                    let out = editor.replace(at..at + 1);
                    out.push(delimiter);
                    if !cell.is_quoted && !std::mem::replace(&mut cell.has_new_quote, true) {
                        out.insert(cell.place, b'"');
                    }
                }
                MAY_START_FORMULA
                    if !staged[cell.start + usize::from(cell.is_quoted)..at].trim_ascii_start().is_empty() =>
                {
                    editor.replace(at..at + 1);
                }
                _ => break 'rows,
            }
        }
    }
    editor.replace(row_start.max(editor.copied)..staged.len()).truncate(row_place);
    (row_start, rows)
}

/// The cell that [`settle_rows`] is in.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// Where it starts in the staged bytes, and in the output.
    start: usize,
    place: usize,
    is_quoted: bool,
    is_open: bool,
    has_new_quote: bool,
}

/// Copies staged bytes to the output only when something is to go between them.
struct Editor<'a> {
    staged: &'a [u8],
    out: &'a mut Vec<u8>,
    copied: usize,
}

impl Editor<'_> {
    /// Where the staged byte at `at` will be in the output.
    #[inline(always)]
    fn place(&self, at: usize) -> usize {
        self.out.len() + at - self.copied
    }

    #[inline(always)]
    fn replace(&mut self, range: Range<usize>) -> &mut Vec<u8> {
        self.out.extend_from_slice(&self.staged[std::mem::replace(&mut self.copied, range.end)..range.start]);
        self.out
    }
}
