//! The record path, which defines what a pipeline does: one record goes through decode, split, the stages and encode.

mod around;
mod chain;
pub mod csv;
pub mod direct;
mod json;
mod layout;
mod lines;
mod settings;

pub use chain::Refusal;
pub use layout::{Layout, Shape};
pub use lines::Lines;
pub use settings::{Field, Format, InputSettings};

use crate::kernel::StopAt;
use crate::plan::Plan;
use chain::Chain;
use hanpipe_charset::{Encoding, Reading};
use hanpipe_stage::{Context, Editor, Event, Outcome};
use std::ops::Range;

/// Buffers that have grown past this are given back after their block.
pub const KEPT_CAPACITY: usize = 4 << 20;

/// The scratch space and counts of the record in hand. It can serve any pipeline.
#[derive(Default)]
pub struct Record {
    /// The decoded record.
    pub text: String,
    /// The record after the stages, if it differs.
    result: String,
    pub chain: Chain,
    json: json::Scanner,
    unescaped: String,
    /// What a kernel for cells wrote.
    staged: Vec<u8>,
}

impl Record {
    #[inline]
    pub fn start(&mut self, counts_changes: bool) {
        self.text.clear();
        self.chain.start(counts_changes);
    }

    /// Appends the text of one line of `block`.
    #[inline]
    pub fn decode<'p>(
        &mut self,
        plan: &'p Plan,
        block: &[u8],
        line: Range<usize>,
        reading: &Reading,
    ) -> Result<(), Refusal<'p>> {
        self.chain.is_japanese |= reading.encoding().is_japanese();
        if let Reading::Whole(encoding) = *reading
            && plan
                .decode_kernel(encoding)
                .is_some_and(|kernel| kernel.convert_text(plan, block, line.clone(), &mut self.text).is_some())
        {
            return Ok(());
        }
        plan.decode
            .line(&block[line], reading, &mut self.text, &mut self.chain.cx)
            .map_err(|reject| Refusal { stage: "decode", reject })
    }

    /// Runs the decoded record through the stages, and appends its bytes. `rows_to_skip` counts down a CSV header.
    pub fn finish<'p>(
        &mut self,
        plan: &'p Plan,
        shape: &Shape,
        rows_to_skip: &mut usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Refusal<'p>> {
        let Self { text, result, chain, json, unescaped, .. } = self;
        let (body, _) = split_line_end(text.as_bytes());
        result.clear();
        let mut edit = Edit { plan, text, editor: Editor::new(text, result), chain, unescaped };
        match shape {
            Shape::Table(table) => edit.table(table, body.len(), rows_to_skip)?,
            _ => edit.lines(shape, json, body.len())?,
        }
        let finished = if edit.editor.finish() == Outcome::Changed { &*result } else { &*text };
        let (body, line_end) = finished.split_at(finished.len() - (text.len() - body.len()));
        encode(plan, body, out, &mut chain.cx)?;
        out.extend_from_slice(plan.encode.newline.replacing(line_end.as_bytes()));
        Ok(())
    }

    /// Runs one value through the stages, line ends and all. The value is `text`, or else the decoded record.
    pub fn value<'a, 'p>(
        &'a mut self,
        plan: &'p Plan,
        text: Option<&'a str>,
    ) -> Result<(&'a str, &'a Context), Refusal<'p>> {
        let Self { text: decoded, result, chain, json, unescaped, .. } = self;
        let text = text.unwrap_or(decoded);
        let may_be_json = matches!(plan.input.format, Format::Auto | Format::Jsonl) && json::may_be_object(text);
        result.clear();
        if let Some(kernel) = plan.value_kernel().filter(|_| !may_be_json && chain.can_fuse(plan))
            && let Some(progress) = kernel.convert_text(plan, text.as_bytes(), 0..text.len(), result)
        {
            chain.add(progress, 0);
            return Ok((if progress.changed == 0 { text } else { result }, &chain.cx));
        }
        let mut edit = Edit { plan, text, editor: Editor::new(text, result), chain, unescaped };
        if may_be_json && json.scan(text.as_bytes(), 0, &plan.input.fields) {
            edit.json_strings(json)?;
        } else {
            edit.plain(0..text.len(), false)?;
        }
        let finished = if edit.editor.finish() == Outcome::Changed { &*result } else { text };
        if plan.encode.to.is_unicode() || finished.chars().all(|ch| plan.encode.to.holds(ch)) {
            return Ok((finished, &chain.cx));
        }
        unescaped.clear();
        for ch in finished.chars() {
            let kept = if plan.encode.to.holds(ch) { Ok(Some(ch)) } else { plan.encode.in_place_of(ch, &mut chain.cx) };
            unescaped.extend(kept.map_err(|reject| Refusal { stage: "encode", reject })?);
        }
        Ok((unescaped, &chain.cx))
    }

    /// Gives back the memory that a very long record took.
    pub fn release_if_large(&mut self) {
        if self.text.capacity().max(self.result.capacity()).max(self.chain.capacity()).max(self.staged.capacity())
            > KEPT_CAPACITY
        {
            *self = Self::default();
        }
    }
}

/// A line without its LF or CRLF, and that.
#[inline]
pub fn split_line_end(line: &[u8]) -> (&[u8], &[u8]) {
    line.split_at(line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line)).len())
}

#[inline]
pub fn encode<'p>(plan: &'p Plan, mut text: &str, out: &mut Vec<u8>, cx: &mut Context) -> Result<(), Refusal<'p>> {
    if let Some(kernel) = (!plan.encode.to.is_unicode()).then(|| plan.encode_kernel()).flatten() {
        text = &text[kernel.convert(plan, text.as_bytes(), 0..text.len(), StopAt::default(), out).at..];
    }
    if text.is_empty() {
        Ok(())
    } else {
        plan.encode.text(text, out, cx).map_err(|reject| Refusal { stage: "encode", reject })
    }
}

/// A record's text on its way through the stages. Only the parts that change are written anew.
struct Edit<'a, 'p> {
    plan: &'p Plan,
    text: &'a str,
    editor: Editor<'a>,
    chain: &'a mut Chain,
    unescaped: &'a mut String,
}

impl<'p> Edit<'_, 'p> {
    /// A lone CR ends a line too, as in old Mac files and progress bars. Only a malformed CSV record holds line feeds.
    fn lines(&mut self, shape: &Shape, json: &mut json::Scanner, len: usize) -> Result<(), Refusal<'p>> {
        let fields = &self.plan.input.fields;
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\r', b'\n', &self.text.as_bytes()[..len]).chain([len]) {
            let (line, range) = (&self.text[start..end], start..end);
            start = end + 1;
            let may_be_json =
                matches!(shape, Shape::Json) || (matches!(shape, Shape::LinesOrJson) && json::may_be_object(line));
            if may_be_json && json.scan(&self.text.as_bytes()[..end], range.start, fields) {
                self.json_strings(json)?;
                continue;
            }
            let must_parse = matches!(shape, Shape::Json | Shape::Malformed) || !fields.is_empty();
            if must_parse && !line.trim_ascii().is_empty() {
                self.chain.cx.count(Event::Malformed, 1);
            }
            if fields.is_empty() { self.plain(range, true)? } else { self.keep(range) }
        }
        Ok(())
    }

    /// Text with no syntax. Where it `is_line`, a line end that a stage makes is escaped, so that records keep their count.
    #[inline]
    fn plain(&mut self, range: Range<usize>, is_line: bool) -> Result<(), Refusal<'p>> {
        let Some((changed, cx)) = self.chain.run_one_by_one(self.plan, &self.text[range.clone()])? else {
            self.keep(range);
            return Ok(());
        };
        write_unquoted(changed, if is_line { b"\n\r" } else { b"" }, cx, self.editor.replace(range));
        Ok(())
    }

    /// Text that no stage changed, or may see.
    #[inline]
    fn keep(&mut self, range: Range<usize>) {
        if self.chain.cx.has_raw_bytes() {
            write_unquoted(&self.text[range.clone()], b"", &self.chain.cx, self.editor.replace(range));
        }
    }
}

/// Appends `text` with `\xhh` for its undecoded bytes, and a backslash escape for each of `separators`, which are controls.
#[inline]
fn write_unquoted(text: &str, separators: &[u8], cx: &Context, out: &mut String) {
    const RESERVED_LEAD: u8 = 0xF4;
    let (bytes, mut done) = (text.as_bytes(), 0);
    let mut escape = |at: usize| {
        let raw = text[at..].chars().next().and_then(|ch| cx.raw_byte(ch));
        if raw.is_some() || separators.contains(&bytes[at]) {
            out.push_str(&text[done..at]);
            done = at + if raw.is_some() { 4 } else { 1 };
            match raw {
                Some(raw) => write_raw_byte(raw, out),
                None => out.extend(bytes[at].escape_ascii().map(char::from)),
            }
        }
    };
    if bytes.iter().fold(u8::MAX, |least, &byte| least.min(byte)) < b' ' {
        (0..bytes.len()).filter(|&at| bytes[at] == RESERVED_LEAD || bytes[at] < b' ').for_each(escape);
    } else if cx.has_raw_bytes() {
        memchr::memchr_iter(RESERVED_LEAD, bytes).for_each(&mut escape);
    }
    out.push_str(&text[done..]);
}

/// Appends `\xhh`.
fn write_raw_byte(byte: u8, out: &mut String) {
    let digit = |half: u8| char::from(b"0123456789abcdef"[usize::from(half)]);
    out.extend(['\\', 'x', digit(byte >> 4), digit(byte & 15)]);
}

/// The reading of a line that detection found to be plain ASCII, which every candidate reads alike.
pub const ASCII_READING: Reading = Reading::Whole(Encoding::UTF_8);
