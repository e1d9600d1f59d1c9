//! JSON in any layout. No string holds a line end, so each line is a record of whole tokens.

use super::bulk::JsonGuard;
use super::escapes::{self, unescape};
use super::mend::mended;
use super::scanner::{field_at, scalar_end, skip_space, string};
use crate::format::TextOut;
use crate::format::lines::{line_span, malformed_line};
use crate::format::prescan::{Amendments, Prescan, RawBlock, lines};
use crate::format::second_bytes::Leads;
use crate::format::syntax::{Bulk, Span, Split, Syntax, Visit};
use crate::plan::{ALL_STAGES, NO_STAGES, Selection, StageSet};
use hanpipe_charset::Encoding;
use hanpipe_stage::FieldInfo;
use hanpipe_vector::find_near;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

enum Token {
    Sign(u8),
    /// With its quotes.
    String(Range<usize>),
}

/// Gives `visit` the brackets, commas, colons and strings of `line`, up to anything that is not JSON.
fn tokens(line: &[u8], mut visit: impl FnMut(Token)) -> Option<()> {
    let mut at = skip_space(line, 0);
    while let Some(&byte) = line.get(at) {
        let end = match byte {
            b'"' => string(line, at, NO_STAGES, drop).inspect(|&end| visit(Token::String(at..end)))?,
            b'{' | b'}' | b'[' | b']' | b',' | b':' => {
                visit(Token::Sign(byte));
                at + 1
            }
            _ => scalar_end(line, at)?,
        };
        at = skip_space(line, end);
    }
    Some(())
}

pub fn parses<T: AsRef<[u8]> + ?Sized>(line: &T) -> bool {
    tokens(line.as_ref(), drop).is_some()
}

fn next_token(bytes: &[u8], at: usize) -> Option<u8> {
    bytes.get(skip_space(bytes, at)).copied()
}

/// Which stages see a string, and what they are told of it.
#[derive(Clone)]
struct Role {
    stages: StageSet,
    field: Option<Arc<FieldInfo>>,
}

impl Role {
    const KEY: Self = Self { stages: NO_STAGES, field: None };
    const VALUE: Self = Self { stages: ALL_STAGES, field: None };
}

/// Follows the nesting, to tell which stages see each string.
#[derive(Default)]
pub struct Nesting {
    /// For each open bracket: the length of the path at an object, and `None` for an array.
    open: Vec<Option<usize>>,
    /// The keys that lead to the value in hand, each with a dot after it.
    path: String,
    expects_key: bool,
}

impl Nesting {
    /// `rest` is the block after the line.
    fn read_line(&mut self, line: &[u8], rest: &[u8], selection: &Selection, strings: &mut Vec<Role>) {
        tokens(line, |token| match token {
            Token::String(range) if self.is_key(next_token(line, range.end).or_else(|| next_token(rest, 0))) => {
                self.expects_key = false;
                if !selection.is_everything()
                    && let Some(&Some(len)) = self.open.last()
                {
                    self.path.truncate(len);
                    unescape(&String::from_utf8_lossy(&line[range.start + 1..range.end - 1]), &mut self.path);
                    self.path.push('.');
                }
                strings.push(Role::KEY);
            }
            Token::String(_) => {
                strings.push(Role { stages: selection.stages_at(&self.path), field: field_at(selection, &self.path) })
            }
            Token::Sign(sign) => self.read_sign(sign),
        });
    }

    /// Whether the string in hand is a key, given the token after it if the block has one.
    fn is_key(&self, next: Option<u8>) -> bool {
        next.map_or(self.expects_key, |next| next == b':')
    }

    fn read_sign(&mut self, sign: u8) {
        match sign {
            b'{' => self.open.push(Some(self.path.len())),
            b'[' => self.open.push(None),
            b'}' | b']' => {
                if let Some(Some(len)) = self.open.pop() {
                    self.path.truncate(len);
                }
            }
            _ => {}
        }
        self.expects_key = matches!(sign, b'{' | b',') && matches!(self.open.last(), Some(Some(_)));
    }
}

/// The end of the last comma outside strings, if `leads` are those of these undecoded `bytes`.
fn last_comma_end(bytes: &[u8], leads: Option<Leads>) -> Option<usize> {
    let mut last = None;
    let mut is_in_string = false;
    let mut at = 0;
    while let Some(len) = find_near(*b"\"\\,", bytes.get(at..).unwrap_or_default()) {
        let stop = at + len;
        let is_escape = bytes[stop] == b'\\' && !leads.is_some_and(|leads| leads.end(&bytes[at..stop]));
        at = stop + 1 + usize::from(is_escape);
        is_in_string ^= bytes[stop] == b'"';
        if bytes[stop] == b',' && !is_in_string {
            last = Some(at);
        }
    }
    last
}

/// Whether the keys matter, or the undecoded bytes may have other tokens than their text.
fn needs_decoding(block: &RawBlock) -> bool {
    let bytes = block.bytes;
    !block.plan.selection.is_everything()
        || block.may_shift()
        || memchr::memchr_iter(b'\\', bytes).any(|at| at > 0 && !bytes[at - 1].is_ascii())
        || !lines(bytes).all(|line| parses(&bytes[line]))
}

fn mended_in_any_encoding(line: &str) -> Option<String> {
    let sources = [Encoding::GB18030, Encoding::BIG5, Encoding::SHIFT_JIS];
    sources.into_iter().find_map(|source| mended(line, source, true, parses))
}

impl Prescan for Nesting {
    fn piece_len(&mut self, start: &RawBlock) -> Option<usize> {
        let ends = [None, Some(Leads::Chinese), Some(Leads::ShiftJis)].into_iter();
        ends.filter_map(|leads| last_comma_end(start.bytes, leads))
            .find(|&end| parses(start.up_to(end).text().trim_start_matches('\u{feff}')))
    }

    fn scan(&mut self, block: &RawBlock, _: &mut Amendments) -> Arc<dyn Syntax> {
        let mut document = Document {
            has_stages: block.has_stages(),
            has_fields: !block.plan.selection.is_everything(),
            first_strings: Vec::new(),
            strings: Vec::new(),
        };
        if !document.has_stages {
            return Arc::new(document);
        }
        let selection = &block.plan.selection;
        let text = needs_decoding(block).then(|| block.text());
        let bytes = text.as_ref().map_or(block.bytes, |text| text.as_bytes());
        for range in lines(bytes) {
            let (line, rest) = bytes[range.start..].split_at(range.len());
            document.first_strings.push(document.strings.len());
            if text.is_none() || parses(line) {
                self.read_line(line, rest, selection, &mut document.strings);
            } else if let Some(line) = mended_in_any_encoding(&String::from_utf8_lossy(line)) {
                self.read_line(line.as_bytes(), rest, selection, &mut document.strings);
            }
        }
        document.first_strings.push(document.strings.len());
        Arc::new(document)
    }
}

/// The lines of one block.
struct Document {
    has_stages: bool,
    has_fields: bool,
    /// For each line and the end, how many strings come before it. Empty if there are no stages.
    first_strings: Vec<usize>,
    strings: Vec<Role>,
}

impl Syntax for Document {
    fn depends_on_line(&self) -> bool {
        self.has_stages
    }

    fn undoubles_second_bytes(&self) -> bool {
        true
    }

    fn mended(&self, record: &str, source: Encoding, _: &mut Split) -> Option<String> {
        mended(record, source, self.has_stages, parses)
    }

    fn split(&self, record: &str, split: &mut Split, visit: &mut Visit) -> ControlFlow<()> {
        if !parses(record) {
            // A plain conversion reads most lines on a kernel, which could not count them.
            let whole = 0..record.len();
            return visit(if self.has_stages {
                malformed_line(record, whole, split)
            } else {
                line_span(whole, NO_STAGES)
            });
        }
        let mut planned = match self.first_strings.get(split.line..split.line + 2) {
            Some(&[first, end]) => self.strings[first..end].iter(),
            _ => [].iter(),
        };
        let mut flow = ControlFlow::Continue(());
        tokens(record.as_bytes(), |token| {
            let Token::String(range) = token else { return };
            let is_unplanned_value = !self.has_stages && next_token(record.as_bytes(), range.end) != Some(b':');
            let role = if is_unplanned_value { Role::VALUE } else { planned.next().cloned().unwrap_or(Role::KEY) };
            string(record.as_bytes(), range.start, role.stages, |span| {
                if flow.is_continue() {
                    flow = visit(Span { field: role.field.clone(), ..span });
                }
            });
        });
        flow
    }

    fn piece_end(&self, record: &str, span: &Span, wanted: usize) -> usize {
        super::piece_end(record, span, wanted)
    }

    fn unescape(&self, record: &str, span: &Span, out: &mut String) {
        unescape(&record[span.range.clone()], out);
    }

    fn escape(&self, record: &str, span: &Span, _: &str, after: &str, out: &mut TextOut) {
        escapes::escape(record, span, after, out);
    }

    fn needs_reencoding(&self, record: &str, span: &Span, output: Encoding) -> bool {
        escapes::needs_reencoding(record, span, output)
    }

    fn reencode(&self, record: &str, span: &Span, out: &mut TextOut) {
        escapes::reencode(record, span, out);
    }

    fn bulk(&self, _: &[u8]) -> Bulk<'_> {
        if !self.has_stages {
            Bulk::PlainLines { marker: None }
        } else if self.has_fields {
            Bulk::Never
        } else {
            Bulk::Guarded(&JsonGuard::Document)
        }
    }
}
