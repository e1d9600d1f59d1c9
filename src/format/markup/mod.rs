//! HTML, XML and server pages. Stages see text and attribute values, in the runs between references.
//!
//! No run holds a `<`, `>` or `&`, so each that comes back is new, and is escaped.

mod declarations;
mod lexer;

use super::TextOut;
use super::declaration::starts_ignoring_case;
use super::lines::{Lines, line_span};
use super::prescan::{Amendments, Prescan, RawBlock, lines};
use super::syntax::{Quoting, Span, Split, Syntax, Visit};
use crate::plan::{ALL_STAGES, NO_STAGES};
use hanpipe_builtin::entity_decode::reference;
use lexer::{State, Token};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

/// Declarations come early, so a conversion with no stages reads no further than this.
const HEAD_LEN: usize = 64 << 10;

#[derive(Default)]
pub struct Scanner {
    state: State,
    scanned_len: usize,
    is_xml: bool,
    is_html: bool,
}

impl Prescan for Scanner {
    fn scan(&mut self, block: &RawBlock, amendments: &mut Amendments) -> Arc<dyn Syntax> {
        let start = self.state;
        if !block.has_stages() && self.scanned_len > HEAD_LEN {
            return Arc::new(Lines);
        }
        self.scanned_len = self.scanned_len.saturating_add(block.bytes.len());
        let mut is_xml = self.is_xml;
        let mut is_html = self.is_html;
        let mut line_starts = self.follow(block.bytes, |at| {
            declarations::rewrite(block, at, amendments);
            is_xml |= block.bytes[at..].starts_with(b"<?xml");
            is_html |= starts_ignoring_case(&block.bytes[at..], b"<html");
        });
        self.is_xml = is_xml;
        self.is_html = is_html;
        if !block.has_stages() {
            return Arc::new(Lines);
        }
        if block.may_shift() {
            self.state = start;
            line_starts = self.follow(block.text().as_bytes(), drop);
        }
        let has_stage = |name: &str| block.plan.stages.iter().any(|stage| stage.name == name);
        let shows_references = has_stage("entity-decode");
        Arc::new(Markup {
            line_starts,
            knows_names: is_html && !is_xml,
            shows_references,
            keeps_references: shows_references || has_stage("entity-escape"),
        })
    }
}

impl Scanner {
    /// Returns the state at the start of each line, and tells `opening` where each tag is.
    fn follow(&mut self, bytes: &[u8], mut opening: impl FnMut(usize)) -> Vec<State> {
        let mut line_starts = Vec::new();
        for Range { start: mut at, end } in lines(bytes) {
            line_starts.push(self.state);
            while at < end {
                let (token, next) = self.state.next(&bytes[..end], at);
                if token == Token::Opening {
                    opening(at);
                }
                at = next;
            }
        }
        line_starts
    }
}

/// The lines of one block.
struct Markup {
    line_starts: Vec<State>,
    /// Whether references to characters beyond ASCII are part of the runs, for a stage that decodes them.
    shows_references: bool,
    /// Whether such references are meant when they come back from the stages.
    keeps_references: bool,
    /// Whether the reader will know names such as `&copy;`, which XML lacks.
    knows_names: bool,
}

/// The length of the reference that `text` starts with, if that cannot stand for syntax.
fn harmless_reference_len(text: &str) -> Option<usize> {
    reference(text.as_bytes()).filter(|(ch, _)| !ch.is_ascii()).map(|(_, len)| len)
}

/// The length of the expression that `text` starts with, such as `${user.name}`.
fn expression_len(text: &str) -> Option<usize> {
    let is_expression = text.starts_with("${") || text.starts_with("#{");
    is_expression.then(|| text.find('}').map_or(text.len(), |last| last + 1))
}

impl Markup {
    /// The length of what `text` starts with, if that is for no stage.
    fn syntax_len(&self, text: &str) -> Option<usize> {
        match text.as_bytes()[0] {
            b'&' if self.shows_references && harmless_reference_len(text).is_some() => None,
            b'&' => {
                // HTML reads some names with no `;`, and XML may define its own.
                let is_in_name = |ch: char| ch.is_ascii_alphanumeric() || "#_-.".contains(ch);
                let rest = text[1..].trim_start_matches(is_in_name);
                Some(text.len() - rest.strip_prefix(';').unwrap_or(rest).len())
            }
            b'<' | b'>' | b'\r' => Some(1),
            _ => expression_len(text),
        }
    }

    /// The character and the length of the reference that `text` starts with, if a stage meant to write one there.
    fn new_reference(&self, before: &str, text: &str) -> Option<(char, usize)> {
        if !self.keeps_references || !text.starts_with('&') {
            return None;
        }
        reference(text.as_bytes()).filter(|&(_, len)| !before.contains(&text[..len]))
    }

    /// A CDATA section can hold neither its own end nor a reference, so it is closed around them.
    fn escape_cdata(&self, before: &str, after: &str, out: &mut TextOut) {
        let after = after.replace("]]>", "]]]]><![CDATA[>");
        let mut done = 0;
        for (at, _) in after.match_indices('&') {
            if let Some((meant, len)) = self.new_reference(before, &after[at..]) {
                out.push(&after[done..at], b"\n");
                out.text.push_str("]]>");
                push_reference(meant, out.text);
                out.text.push_str("<![CDATA[");
                done = at + len;
            }
        }
        out.push(&after[done..], b"\n");
    }

    fn split_text(&self, record: &str, text: Range<usize>, quoting: Quoting, visit: &mut Visit) -> ControlFlow<()> {
        let mut visit_run = |run: Range<usize>| {
            // Blanks around text are layout.
            let start = run.end - record[run.clone()].trim_ascii_start().len();
            let range = start..start + record[run].trim_ascii().len();
            if range.is_empty() {
                return ControlFlow::Continue(());
            }
            visit(Span { range, quoting, has_escapes: false, stages: ALL_STAGES, field: None })
        };
        let mut start = text.start;
        if quoting != Quoting::Cdata {
            for at in text.clone().filter(|&at| b"&<>\r$#".contains(&record.as_bytes()[at])) {
                if at >= start
                    && let Some(len) = self.syntax_len(&record[at..text.end])
                {
                    visit_run(start..at)?;
                    start = at + len;
                }
            }
        }
        visit_run(start..text.end)
    }
}

impl Syntax for Markup {
    fn depends_on_line(&self) -> bool {
        true
    }

    fn split(&self, record: &str, split: &mut Split, visit: &mut Visit) -> ControlFlow<()> {
        let Some(mut state) = self.line_starts.get(split.line).copied() else {
            return visit(line_span(0..record.len(), NO_STAGES));
        };
        let mut at = 0;
        while at < record.len() {
            let (token, end) = state.next(record.as_bytes(), at);
            if let Token::Text(quoting) = token {
                self.split_text(record, at..end, quoting, visit)?;
            }
            at = end;
        }
        ControlFlow::Continue(())
    }

    fn piece_end(&self, _: &str, span: &Span, wanted: usize) -> usize {
        if span.quoting == Quoting::Cdata { span.range.end } else { wanted }
    }

    fn escape(&self, record: &str, span: &Span, before: &str, after: &str, out: &mut TextOut) {
        let before_span = &record[..span.range.start];
        let after_span = &record[span.range.end..];
        if span.quoting == Quoting::Cdata {
            return self.escape_cdata(before, after, out);
        }
        if after.is_empty()
            && span.quoting == Quoting::Bare
            && before_span.ends_with('=')
            && !after_span.starts_with('&')
        {
            return out.text.push_str("\"\"");
        }
        let mut done = 0;
        for (at, ch) in after.char_indices() {
            if let Some((meant, len)) = self.new_reference(before, &after[at..])
                && !meant.is_ascii()
                && !self.knows_names
                && !after[at..].starts_with("&#")
            {
                out.push(&after[done..at], b"");
                push_reference(meant, out.text);
                done = at + len;
                continue;
            }
            let previous = if at == 0 { before_span } else { &after[..at] };
            let is_syntax = match ch {
                '&' => !(self.keeps_references && harmless_reference_len(&after[at..]).is_some()),
                '<' | '>' | '\n' | '\r' => true,
                '"' => matches!(span.quoting, Quoting::Quoted | Quoting::Bare),
                '\'' => matches!(span.quoting, Quoting::SingleQuoted | Quoting::Bare),
                ' ' | '\t' => span.quoting == Quoting::Bare,
                '{' => previous.ends_with(['$', '#']),
                // It would finish a tag or a reference that the input only began.
                _ => {
                    at == 0
                        && ch.is_ascii()
                        && before_span.ends_with(['<', '&'])
                        && !record[span.range.start..].starts_with(ch)
                }
            };
            // `]]>` may not stand in XML's text.
            if is_syntax || (ch == ']' && at + 1 == after.len() && after_span.starts_with('>')) {
                out.push(&after[done..at], b"");
                push_reference(ch, out.text);
                done = at + 1;
            }
        }
        out.push(&after[done..], b"");
    }
}

fn push_reference(ch: char, out: &mut String) {
    match ch {
        '&' => out.push_str("&amp;"),
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        '"' => out.push_str("&quot;"),
        _ => out.push_str(&format!("&#{};", u32::from(ch))),
    }
}
