//! What a format must say about its records.

use super::line_ends::line_end;
use super::text_out::TextOut;
use crate::plan::{Format, NO_STAGES, StageSet};
use hanpipe_charset::Encoding;
use hanpipe_stage::FieldInfo;
use hanpipe_vector::ByteSet;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

/// A format finds the spans of a record that are text, unescapes them, and escapes what comes back from the stages.
/// All between the spans is copied.
///
/// Only [`split`](Self::split) is required: the defaults are those of lines with no escapes.
pub trait Syntax: Send + Sync {
    /// Where the record at `start` ends, in bytes that are not decoded yet. `None` if that cannot be told from `bytes`,
    /// and `more_may_come`.
    #[inline]
    fn record_end(&self, bytes: &[u8], start: usize, more_may_come: bool) -> Option<RecordEnd> {
        line_end(bytes, start, more_may_come).map(RecordEnd::well_formed)
    }

    /// How far past a record's end [`record_end`](Self::record_end) may have to look. 0 means that each line is a record.
    fn lookahead(&self) -> usize {
        0
    }

    /// Whether this syntax is for one block, and knows what each of its lines starts in.
    fn depends_on_line(&self) -> bool {
        false
    }

    /// How many rows at the start of the input are a header.
    fn header_rows(&self) -> usize {
        0
    }

    /// The byte between cells, if that can also be the second byte of a character.
    fn ambiguous_delimiter(&self) -> Option<u8> {
        None
    }

    /// How many cells a decoded `line` has fewer than the input's rows do.
    fn missing_cells(&self, line: &str) -> usize {
        let _ = line;
        0
    }

    /// Whether [`mended`](Self::mended) may change a line with a doubled second byte, which no kernel must then be given.
    fn undoubles_second_bytes(&self) -> bool {
        false
    }

    /// What a decoded `record` was meant to be, if its writer escaped it wrongly. It was read in `source`.
    fn mended(&self, record: &str, source: Encoding, split: &mut Split) -> Option<String> {
        let _ = (record, source, split);
        None
    }

    /// Gives `visit` each span of a decoded `record`, from left to right. The record comes without its line end.
    fn split(&self, record: &str, split: &mut Split, visit: &mut Visit) -> ControlFlow<()>;

    /// Where the first piece of a very long `span` can end, at `wanted` or soon after, so that each piece is unescaped and
    /// escaped on its own. The span's own end means that it must stay whole.
    fn piece_end(&self, record: &str, span: &Span, wanted: usize) -> usize {
        let _ = record;
        if span.quoting == Quoting::Line { wanted } else { span.range.end }
    }

    /// Appends the text that `span` stands for. It is asked only of a span that [has escapes](Span::has_escapes).
    fn unescape(&self, record: &str, span: &Span, out: &mut String) {
        out.push_str(&record[span.range.clone()]);
    }

    /// Writes what is to replace `span` of `record`, whose text the stages changed from `before` to `after`.
    fn escape(&self, record: &str, span: &Span, before: &str, after: &str, out: &mut TextOut) {
        let _ = (record, span, before);
        out.push_line(after);
    }

    /// Whether a span that no stage changed must be written anew for the output encoding.
    fn needs_reencoding(&self, record: &str, span: &Span, output: Encoding) -> bool {
        let _ = (record, span, output);
        false
    }

    /// Writes a span that no stage changed, but that needs reencoding or may hold bytes that did not decode.
    fn reencode(&self, record: &str, span: &Span, out: &mut TextOut) {
        out.push(&record[span.range.clone()], b"");
    }

    /// Whether the records that `upcoming` starts with can be converted without being split. This changes speed, never
    /// results.
    fn bulk(&self, upcoming: &[u8]) -> Bulk<'_> {
        let _ = upcoming;
        Bulk::Never
    }
}

#[derive(Clone, Copy)]
pub struct RecordEnd {
    /// After the line end.
    pub end: usize,
    pub is_well_formed: bool,
}

impl RecordEnd {
    pub fn well_formed(end: usize) -> Self {
        Self { end, is_well_formed: true }
    }
}

/// A part of a record that is text.
#[derive(Clone)]
pub struct Span {
    /// Without any quotes around it.
    pub range: Range<usize>,
    pub quoting: Quoting,
    pub has_escapes: bool,
    /// Those that see it.
    pub stages: StageSet,
    /// Only if a stage needs to know.
    pub field: Option<Arc<FieldInfo>>,
}

impl Span {
    /// Whether it is for the stages. If not, it is only re-encoded.
    #[inline]
    pub fn is_selected(&self) -> bool {
        self.stages != NO_STAGES
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// A line with no syntax, or one that did not parse.
    Line,
    /// A field with no quotes.
    Bare,
    /// In double quotes.
    Quoted,
    SingleQuoted,
    /// Between tags.
    Content,
    Cdata,
    /// In SQL.
    Literal {
        mark: u8,
        has_backslash_escapes: bool,
    },
}

/// Takes a span. It breaks when a stage has refused the record.
pub type Visit<'a> = dyn FnMut(Span) -> ControlFlow<()> + 'a;

/// What [`Syntax::split`] needs and finds, beyond the spans.
pub struct Split<'a> {
    /// What [`Syntax::record_end`] said of the record.
    pub is_well_formed: bool,
    /// The record's line in its block, from 0, for a syntax that [depends on it](Syntax::depends_on_line).
    pub line: usize,
    /// The rows of the header that are still to come. `split` counts them down.
    pub header_rows: usize,
    /// `split` counts here the parts that did not parse.
    pub malformed: usize,
    pub scratch: &'a mut Scratch,
}

/// Buffers that a parser of nested syntax keeps from record to record.
#[derive(Default)]
pub struct Scratch {
    /// The spans that wait until the whole is known to parse.
    pub(super) spans: Vec<Span>,
    /// The byte that will close each open bracket.
    pub(super) closers: Vec<u8>,
    /// The keys that lead to the value in hand, each with a dot after it; and its length before each.
    pub(super) path: String,
    pub(super) path_lens: Vec<usize>,
}

impl Scratch {
    /// In bytes.
    pub fn capacity(&self) -> usize {
        self.spans.capacity() * size_of::<Span>() + self.closers.capacity() + self.path.capacity()
    }
}

/// How records can be converted many at a time, one character after another.
#[derive(Clone, Copy)]
pub enum Bulk<'a> {
    Never,
    /// They are plain lines, but for any whose first byte after blanks is `marker`.
    PlainLines {
        marker: Option<u8>,
    },
    /// They have syntax, which the guard keeps from harm.
    Guarded(&'a dyn Guard),
}

/// Tells guards apart: a format, and the byte that it may vary in.
pub type Dialect = (Format, u8);

/// What a guard is told of the conversion.
pub struct Conversion<'a> {
    pub source: Encoding,
    /// The bytes that it does not simply copy.
    pub changing: &'a ByteSet,
    /// Whether the stages leave a tab or a line end alone, wherever it stands in a text.
    pub keeps_blanks: bool,
}

/// Lets records be converted as if they were lines, for as long as that gives what splitting them would.
///
/// The lines that it is shown are in encodings that keep ASCII as it is, but may have `@` and up as second bytes.
pub trait Guard: Send + Sync {
    fn dialect(&self) -> Dialect;

    fn boxed(&self) -> Box<dyn Guard>;

    /// The bytes that the stages must leave alone, or nothing is converted this way.
    fn syntax_bytes(&self) -> Vec<u8>;

    /// Whether `text` may be written for one character, wherever that is. `changed_from` is the character's code, if
    /// stages changed it. `bytes` are `text` in the output encoding, and may be marked for [`finish`](Self::finish).
    fn admits(&self, text: &str, changed_from: Option<&[u8]>, bytes: &mut Vec<u8>) -> bool;

    /// The length of the first `lines` that may be converted. Each is judged on its own, as the start of a record.
    fn convertible_len(&self, lines: &[u8], conversion: &Conversion, scratch: &mut Scratch) -> usize;

    /// Appends the first of the `converted` lines that turned out right, with their marks resolved. Returns their length
    /// in `converted`.
    fn finish(&self, converted: &[u8], out: &mut Vec<u8>) -> usize {
        out.extend_from_slice(converted);
        converted.len()
    }
}
