//! Following the statements of a script: its dialect, its declarations, and what each literal is.

use super::charsets;
use super::lexer::{Kind, Quote, Token};
use super::literal::mysql_bytes;
use super::rows::PlainRows;
use super::tables::Tables;
use crate::format::declaration::parse_label;
use crate::format::prescan::{Amendments, RawBlock};
use crate::format::second_bytes::Leads;
use hanpipe_charset::Encoding;
use std::ops::Range;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Unknown,
    MySql,
    Postgres {
        has_backslash_escapes: bool,
    },
    Sqlite,
}

/// The rows after a `COPY … FROM stdin`.
#[derive(Clone, Copy, PartialEq)]
pub enum CopyRows {
    Text,
    /// CSV, or text with options.
    Other,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Statement {
    #[default]
    NotBegun,
    Set(Setting),
    Create,
    CreateTable,
    Insert,
    Values,
    Copy(Option<CopyRows>),
    /// A call of one of PostgreSQL's own functions, whose literals are names.
    Catalog,
    Other,
}

/// What the next value of a `SET` is for.
#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Nothing,
    Names,
    ClientCharset,
    ConformingStrings,
    /// A charset has been rewritten, so its `COLLATE` must go.
    OldCollation,
}

#[derive(Default)]
pub struct Statements {
    pub dialect: Dialect,
    /// What the script says it is in, once it has. `binary` is no encoding.
    pub declared: Option<Option<Encoding>>,
    pub copy_rows: Option<CopyRows>,
    statement: Statement,
    depth: usize,
    /// The commas so far in the outermost brackets, and the tokens since the last.
    position: usize,
    tokens_in_item: usize,
    tables: Tables,
}

/// The line in hand.
pub struct Line<'a> {
    pub block: &'a RawBlock<'a>,
    pub amendments: &'a mut Amendments,
    pub leads: Option<Leads>,
    /// The token before the one in hand, if that is a word.
    pub word_before: Option<Range<usize>>,
    /// For each quoted token that is left in the block, whether it is text.
    pub texts: &'a mut Vec<bool>,
}

impl Line<'_> {
    #[inline]
    pub fn pass(&mut self, rows: PlainRows) {
        if rows.len > 0 {
            self.word_before = None;
        }
        if self.block.has_stages() {
            self.texts.resize(self.texts.len() + rows.literals, true);
        }
    }
}

fn is(word: &[u8], keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword.as_bytes())
}

impl Statements {
    /// Whether a row of an `INSERT` may come next, into a table that is not known to have a binary column.
    #[inline]
    pub fn expects_row_of_text(&self) -> bool {
        self.statement == Statement::Values && self.depth == 0 && !self.tables.has_binary_values()
    }

    #[inline]
    pub fn read(&mut self, token: Token, line: &mut Line) {
        match token.kind {
            Kind::Sign(sign) => self.read_sign(sign),
            Kind::MySqlOnly => self.dialect = Dialect::MySql,
            Kind::Word if self.statement == Statement::Values => {}
            Kind::Word => self.read_word(token.range.clone(), line),
            Kind::Quoted { quote, is_whole } => self.read_quoted(token.range.clone(), quote, is_whole, line),
        }
        line.word_before = (token.kind == Kind::Word).then_some(token.range);
    }

    #[inline]
    fn read_sign(&mut self, sign: u8) {
        match sign {
            b',' if self.depth == 1 => {
                self.position += 1;
                self.tokens_in_item = 0;
            }
            b'(' => {
                if self.depth == 0 {
                    self.position = 0;
                    self.tokens_in_item = 0;
                }
                self.depth += 1;
            }
            b')' => {
                self.depth = self.depth.saturating_sub(1);
                if self.depth == 0 && self.statement == Statement::CreateTable {
                    self.tables.end_definition();
                    self.statement = Statement::Other;
                }
            }
            b';' => {
                if let Statement::Copy(rows) = self.statement {
                    self.copy_rows = rows;
                }
                self.statement = Statement::NotBegun;
                self.depth = 0;
            }
            _ => {}
        }
    }

    fn read_word(&mut self, range: Range<usize>, line: &mut Line) {
        let word = &line.block.bytes[range.clone()];
        self.statement = match self.statement {
            Statement::NotBegun => self.begin(word),
            Statement::Set(setting) => Statement::Set(self.read_setting(setting, range, line)),
            Statement::Create if is(word, "table") => Statement::CreateTable,
            Statement::Insert if self.depth == 0 && (is(word, "values") || is(word, "value")) => {
                self.tables.begin_values();
                Statement::Values
            }
            Statement::Copy(None) if is(word, "stdin") => Statement::Copy(Some(CopyRows::Text)),
            Statement::Copy(Some(_)) => Statement::Copy(Some(CopyRows::Other)),
            Statement::Other if is(word, "pg_catalog") => Statement::Catalog,
            same => {
                self.read_name(word);
                same
            }
        };
    }

    fn begin(&mut self, word: &[u8]) -> Statement {
        match &word.to_ascii_lowercase()[..] {
            b"set" => return Statement::Set(Setting::Nothing),
            b"create" => return Statement::Create,
            b"insert" | b"replace" => return Statement::Insert,
            b"copy" => return Statement::Copy(None),
            b"delimiter" => self.dialect = Dialect::MySql,
            b"pragma" => self.dialect = Dialect::Sqlite,
            _ => {}
        }
        Statement::Other
    }

    fn read_name(&mut self, name: &[u8]) {
        if !matches!(self.statement, Statement::CreateTable | Statement::Insert) {
            return;
        }
        match (self.depth, self.tokens_in_item) {
            (0, _) => self.tables.name_table(name),
            (1, 0) => self.tables.name_column(name),
            (1, 1) => self.tables.set_type(name),
            _ => {}
        }
        self.tokens_in_item += 1;
    }

    /// Reads a word or a literal of a `SET`, and returns what the next is for.
    fn read_setting(&mut self, setting: Setting, range: Range<usize>, line: &mut Line) -> Setting {
        let word = &line.block.bytes[range.clone()];
        match setting {
            _ if is(word, "to") => return setting,
            _ if word.starts_with(b"@") || is(word, "default") => {}
            Setting::Names | Setting::ClientCharset => {
                if setting == Setting::Names {
                    self.declared = Some(parse_label(word));
                    line.amendments.note_label(word);
                }
                if let Some(name) = self.new_charset(word, line) {
                    line.amendments.declare(range, name.into());
                    return Setting::OldCollation;
                }
            }
            Setting::ConformingStrings => self.dialect = Dialect::Postgres { has_backslash_escapes: is(word, "off") },
            Setting::OldCollation if is(word, "collate") => return setting,
            Setting::OldCollation
                if line.word_before.clone().is_some_and(|before| is(&line.block.bytes[before], "collate")) =>
            {
                let start = line.word_before.as_ref().map_or(range.start, |collate| collate.start);
                let quote_len = usize::from(line.block.bytes[range.start - 1] == b'\'');
                line.amendments.replace(start..range.end + quote_len, String::new());
            }
            _ if is(word, "names") || is(word, "charset") => {
                self.assume(Dialect::MySql);
                return Setting::Names;
            }
            _ if is(word, "client_encoding") => {
                self.assume(Dialect::Postgres { has_backslash_escapes: false });
                return Setting::Names;
            }
            // The second is that of `SET CHARACTER SET`.
            _ if is(word, "character_set_client") || is(word, "set") => return Setting::ClientCharset,
            _ if is(word, "standard_conforming_strings") => return Setting::ConformingStrings,
            _ => {}
        }
        Setting::Nothing
    }

    fn assume(&mut self, dialect: Dialect) {
        if self.dialect == Dialect::Unknown {
            self.dialect = dialect;
        }
    }

    fn new_charset(&self, label: &[u8], line: &Line) -> Option<&'static str> {
        let declarer = line.block.declarer();
        let name = charsets::name(declarer.output(), matches!(self.dialect, Dialect::Postgres { .. }))?;
        (!is(label, name) && declarer.is_outdated(parse_label(label))).then_some(name)
    }

    #[inline]
    fn read_quoted(&mut self, range: Range<usize>, quote: Quote, is_whole: bool, line: &mut Line) {
        let bytes = line.block.bytes;
        if quote.mark == b'`' {
            self.assume(Dialect::MySql);
        }
        let is_mysql_value = self.dialect == Dialect::MySql && self.statement == Statement::Values;
        let is_literal = quote.mark == b'\'' || (quote.mark == b'"' && is_mysql_value && self.depth > 0);
        let is_text = match self.statement {
            _ if !is_literal => {
                self.read_name(&bytes[range]);
                false
            }
            Statement::Set(setting) if is_whole && setting != Setting::Nothing => {
                self.statement = Statement::Set(self.read_setting(setting, range, line));
                false
            }
            Statement::Set(_) | Statement::Catalog | Statement::Copy(_) => false,
            _ => match self.read_literal(range, is_whole && quote.mark == b'\'', line) {
                Some(is_text) => is_text,
                None => return,
            },
        };
        if line.block.has_stages() {
            line.texts.push(is_text);
        }
    }

    /// Returns whether the literal is text, or `None` if it has been replaced.
    #[inline]
    fn read_literal(&self, range: Range<usize>, is_whole: bool, line: &mut Line) -> Option<bool> {
        let bytes = line.block.bytes;
        let prefix_range = line.word_before.clone().unwrap_or(0..0);
        let prefix = &bytes[prefix_range.clone()];
        let literal = &bytes[range.clone()];
        if is(prefix, "x") || is(prefix, "b") {
            return Some(prefix_range.end + 1 != range.start);
        }
        let has_introducer = is(prefix, "_binary");
        if has_introducer || self.is_binary_value(literal, line) {
            if literal.is_ascii() || !is_whole {
                return Some(false);
            }
            let start = if has_introducer { prefix_range.start } else { range.start - 1 };
            let blank = if has_introducer || prefix.is_empty() { "" } else { " " };
            let digits = hex::encode_upper(mysql_bytes(literal, line.leads));
            line.amendments.replace(start..range.end + 1, format!("{blank}0x{digits}"));
            return None;
        }
        if let Some(label) = prefix.strip_prefix(b"_")
            && !literal.is_ascii()
            && parse_label(label).is_some()
            && let Some(name) = self.new_charset(label, line)
        {
            line.amendments.declare(prefix_range, format!("_{name}"));
        }
        Some(true)
    }

    #[inline]
    fn is_binary_value(&self, literal: &[u8], line: &Line) -> bool {
        if self.dialect != Dialect::MySql || self.statement != Statement::Values || self.depth != 1 {
            return false;
        }
        self.tables.is_binary(self.position).unwrap_or_else(|| self.looks_binary(literal, line))
    }

    /// For a column of unknown type: text that is merely damaged has no NUL, no control and no FF.
    fn looks_binary(&self, literal: &[u8], line: &Line) -> bool {
        // A fold has no early exit, and so is vectorised.
        let is_unusual = |byte: u8| (byte < b'\t') | (byte.wrapping_sub(0x0E) < 0x12) | (byte == 0xFF);
        let may_be = literal.iter().fold(false, |seen, &byte| seen | is_unusual(byte) | (byte == b'\\'));
        if !may_be {
            return false;
        }
        let value = mysql_bytes(literal, line.leads);
        let named = line.block.source.or(self.declared.flatten()).map(Encoding::superset);
        let decodes = |encoding: Encoding| encoding.decode_valid(&value, &mut String::new()) == value.len();
        value.iter().any(|&byte| is_unusual(byte))
            && !decodes(Encoding::UTF_8)
            && !decodes(named.unwrap_or(Encoding::GB18030))
    }
}
