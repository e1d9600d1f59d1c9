//! The prescan of SQL: by which rules each line was written, and what it starts in.

use super::lexer::{Context, Faults, Kind, Lexer, Rules};
use super::statements::{CopyRows, Dialect, Line, Statements};
use super::{LineStart, Script};
use crate::format::prescan::{Amendments, Prescan, RawBlock, lines};
use crate::format::second_bytes::Leads;
use crate::format::syntax::Syntax;
use hanpipe_charset::Family;
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct Scanner {
    context: Context,
    statements: Statements,
    /// What earlier lines have shown of a script that does not say.
    has_plain_backslashes: bool,
    doubles_second_bytes: bool,
}

/// How many places that look like the end of a row are tried. The others may be inside a literal.
const MAX_CUT_TRIES: usize = 4;

impl Prescan for Scanner {
    fn piece_len(&mut self, start: &RawBlock) -> Option<usize> {
        if self.statements.copy_rows.is_some() || start.may_shift() {
            return None;
        }
        let row_ends = memchr::memmem::rfind_iter(start.bytes, b"),").map(|at| at + 2);
        row_ends.take(MAX_CUT_TRIES).find(|&end| {
            let rules = self.rules_of(start, 0..end);
            let mut lexer = Lexer::new(start.bytes, 0..end, self.context, rules);
            let last = lexer.finish();
            lexer.faults.is_well_formed()
                && last.is_some_and(|last| last.kind == Kind::Sign(b',') && last.range.end == end)
        })
    }

    fn scan(&mut self, block: &RawBlock, amendments: &mut Amendments) -> Arc<dyn Syntax> {
        let mut script = Script { has_stages: block.has_stages(), line_starts: Vec::new(), texts: Vec::new() };
        // Undecoded ISO-2022-JP has quotes inside its characters.
        let text = block.may_shift().then(|| block.text());
        let decoded = text.as_ref().map(|text| RawBlock { bytes: text.as_bytes(), ..*block });
        let amendments = if decoded.is_some() { &mut Amendments::default() } else { amendments };
        let block = decoded.as_ref().unwrap_or(block);
        for range in lines(block.bytes) {
            let start = match self.statements.copy_rows {
                Some(_) if block.bytes[range.clone()] == *br"\." => {
                    self.statements.copy_rows = None;
                    LineStart::Opaque
                }
                Some(CopyRows::Text) => LineStart::CopyRow,
                Some(CopyRows::Other) => LineStart::Opaque,
                None => self.scan_line(block, range, amendments, &mut script.texts),
            };
            script.line_starts.push(start);
        }
        Arc::new(script)
    }
}

impl Scanner {
    fn scan_line(
        &mut self,
        block: &RawBlock,
        range: Range<usize>,
        amendments: &mut Amendments,
        texts: &mut Vec<bool>,
    ) -> LineStart {
        let rules = self.rules_of(block, range.clone());
        let context = self.context;
        let first_quoted = texts.len();
        let mut lexer = Lexer::new(block.bytes, range, context, rules);
        let mut line = Line { block, amendments, leads: rules.leads, word_before: None, texts };
        loop {
            if self.statements.expects_row_of_text() {
                line.pass(lexer.skip_plain_rows());
            }
            let Some(token) = lexer.next() else { break };
            self.statements.read(token, &mut line);
        }
        self.context = lexer.context;
        LineStart::Code { context, rules, first_quoted, is_malformed: lexer.faults.run_ons > 0 }
    }

    /// The rules that the script declares, unless the line parses better by others.
    fn rules_of(&mut self, block: &RawBlock, line: Range<usize>) -> Rules {
        let Statements { dialect, declared, .. } = self.statements;
        let has_backslash_escapes = match dialect {
            Dialect::MySql => true,
            Dialect::Postgres { has_backslash_escapes } => has_backslash_escapes,
            Dialect::Sqlite => false,
            // A doubled backslash is harmless to any database, and a single one is not.
            Dialect::Unknown => !self.has_plain_backslashes,
        };
        let bytewise = Rules { is_mysql: dialect == Dialect::MySql, has_backslash_escapes, leads: None };
        let bytes = &block.bytes[line.clone()];
        if memchr::memchr2(b'\\', b'`', bytes).is_none() {
            return bytewise;
        }
        let declared_leads = declared.flatten().and_then(|encoding| match encoding.family() {
            Family::Big5 if bytewise.is_mysql => Some(Leads::MySqlBig5),
            family => Leads::of(family),
        });
        let leads = match block.source {
            Some(source) => Leads::of(source.family()).map(|leads| declared_leads.unwrap_or(leads)),
            None => Some(declared_leads.unwrap_or(Leads::Chinese)),
        };
        let may_have_second_bytes = || {
            memchr::memchr2_iter(b'\\', b'`', bytes).any(|at| at > 0 && !bytes[at - 1].is_ascii())
                && (block.source.is_some() || simdutf8::basic::from_utf8(bytes).is_err())
        };
        let mut candidates = vec![bytewise];
        if leads.is_some() && may_have_second_bytes() {
            let expects_doubling =
                if declared.is_some() { declared_leads.is_none() } else { self.doubles_second_bytes };
            candidates.insert(usize::from(expects_doubling), Rules { leads, ..bytewise });
        }
        let has_choice_of_leads = candidates.len() > 1;
        if dialect == Dialect::Unknown {
            let others = candidates.clone().into_iter();
            candidates.extend(others.map(|rules| Rules { has_backslash_escapes: !has_backslash_escapes, ..rules }));
        }
        let faults = |rules: &Rules| Lexer::new(block.bytes, line.clone(), self.context, *rules).into_faults();
        if candidates.len() == 1 || (declared_leads.is_some() && faults(&candidates[0]).is_well_formed()) {
            return candidates[0];
        }
        // Odd escapes tell how second bytes were written, but by the standard's rules there are never any.
        let rank = |rules: &Rules| {
            let Faults { run_ons, ends_in_quotes, odd_escapes } = faults(rules);
            (run_ons, ends_in_quotes, rules.has_backslash_escapes != has_backslash_escapes, odd_escapes)
        };
        let mut best = candidates[0];
        let mut best_rank = rank(&best);
        for &rules in &candidates[1..] {
            if best_rank == Default::default() {
                break;
            }
            let rank = rank(&rules);
            if rank < best_rank {
                best = rules;
                best_rank = rank;
            }
        }
        self.has_plain_backslashes = !best.has_backslash_escapes;
        if has_choice_of_leads {
            self.doubles_second_bytes = best.leads.is_none();
        }
        best
    }
}
