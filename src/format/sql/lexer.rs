//! Cutting SQL into tokens, in bytes or in decoded text. It can stop and resume at any line end.

use super::rows::{PlainRows, plain_rows};
use crate::format::second_bytes::Leads;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

/// How a line is read.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Rules {
    pub is_mysql: bool,
    /// Whether a backslash starts an escape in an ordinary literal.
    pub has_backslash_escapes: bool,
    /// The bytes after which its writer knew that a `\` or a backtick is a second byte.
    pub leads: Option<Leads>,
}

/// What a line starts in.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Context {
    #[default]
    Code,
    Comment,
    Quoted(Quote),
    /// PostgreSQL's `$tag$`, by the hash of the tag.
    DollarQuoted(u64),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Quote {
    pub mark: u8,
    pub has_backslash_escapes: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    Sign(u8),
    /// The part of a literal or a quoted name that is on this line, without its quotes.
    Quoted {
        quote: Quote,
        is_whole: bool,
    },
    /// The `/*!` before code that only MySQL runs.
    MySqlOnly,
}

pub struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

/// Signs that a line is being read by the wrong rules. Less is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Faults {
    /// Literals with a word right after them.
    pub run_ons: usize,
    pub ends_in_quotes: bool,
    pub odd_escapes: usize,
}

impl Faults {
    pub fn is_well_formed(self) -> bool {
        self.run_ons == 0 && !self.ends_in_quotes
    }
}

pub struct Lexer<'a> {
    /// It ends where the line does.
    bytes: &'a [u8],
    start: usize,
    at: usize,
    pub context: Context,
    pub rules: Rules,
    pub faults: Faults,
}

#[inline]
fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'@'..=b'Z' | b'a'..=b'z' | b'_' | b'$' | 0x80..)
}

impl<'a> Lexer<'a> {
    pub fn new(bytes: &'a [u8], line: Range<usize>, context: Context, rules: Rules) -> Self {
        Self { bytes: &bytes[..line.end], start: line.start, at: line.start, context, rules, faults: Faults::default() }
    }

    /// Passes the plain rows that come next. They have no faults, by any rules.
    #[inline]
    pub fn skip_plain_rows(&mut self) -> PlainRows {
        if self.context != Context::Code {
            return PlainRows::default();
        }
        let rows = plain_rows(&self.bytes[self.at..]);
        self.at += rows.len;
        rows
    }

    /// Reads the rest of the line, and returns its last token that is not in a plain row.
    pub fn finish(&mut self) -> Option<Token> {
        let mut last = None;
        while let Some(token) = self.next() {
            if token.kind == Kind::Sign(b')') {
                self.skip_plain_rows();
            }
            last = Some(token);
        }
        last
    }

    pub fn into_faults(mut self) -> Faults {
        self.finish();
        self.faults
    }

    #[inline]
    fn is_second_byte(&self, from: usize, at: usize) -> bool {
        self.bytes[at] >= b'@' && self.rules.leads.is_some_and(|leads| leads.end(&self.bytes[from..at]))
    }

    #[inline]
    fn token(&mut self, kind: Kind, len: usize) -> Option<Token> {
        self.at += len;
        Some(Token { kind, range: self.at - len..self.at })
    }

    /// Reads up to the closing quote, or to the line's end.
    #[inline]
    fn quoted(&mut self, quote: Quote, has_opened_here: bool) -> Token {
        let start = self.at;
        let escape = if quote.has_backslash_escapes { b'\\' } else { quote.mark };
        while let Some(len) = hanpipe_vector::find_near([quote.mark, escape], &self.bytes[self.at..]) {
            let stop = self.at + len;
            let next = self.bytes.get(stop + 1).copied();
            if self.is_second_byte(self.at, stop) {
                self.at = stop + 1;
            } else if self.bytes[stop] == b'\\' {
                self.faults.odd_escapes += usize::from(next.is_some_and(|next| !br#"\'"nrt0Z"#.contains(&next)));
                self.at = self.bytes.len().min(stop + 2);
            } else if next == Some(quote.mark) {
                self.at = stop + 2;
            } else {
                self.at = stop + 1;
                self.context = Context::Code;
                self.faults.run_ons += usize::from(
                    quote.mark == b'\'' && next.is_some_and(|next| is_in_word(next) && next != b'@' || next == b'\\'),
                );
                return Token { kind: Kind::Quoted { quote, is_whole: has_opened_here }, range: start..stop };
            }
        }
        self.at = self.bytes.len();
        self.context = Context::Quoted(quote);
        self.faults.ends_in_quotes = true;
        Token { kind: Kind::Quoted { quote, is_whole: false }, range: start..self.at }
    }

    #[inline]
    fn open(&mut self, mark: u8) -> Token {
        let has_backslash_escapes = match mark {
            b'\'' => self.rules.has_backslash_escapes || self.follows_prefix(b'e'),
            b'"' => self.rules.is_mysql,
            _ => false,
        };
        self.at += 1;
        self.quoted(Quote { mark, has_backslash_escapes }, true)
    }

    fn follows_prefix(&self, letter: u8) -> bool {
        match self.bytes[self.start..self.at] {
            [.., before, _] if is_in_word(before) => false,
            [.., last] => last.to_ascii_lowercase() == letter,
            [] => false,
        }
    }

    #[inline]
    fn word_len(&self) -> usize {
        let mut end = self.at + 1;
        while end < self.bytes.len() && (is_in_word(self.bytes[end]) || self.is_second_byte(self.at, end)) {
            end += 1;
        }
        end - self.at
    }

    /// Passes the `$tag$` that comes next, if one does, and returns its hash.
    fn dollar_tag(&mut self) -> Option<u64> {
        let rest = &self.bytes[self.at + 1..];
        let len = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        if rest.get(len) != Some(&b'$') {
            return None;
        }
        self.at += len + 2;
        Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(&rest[..len]))
    }

    /// Passes what is left of a comment or a function's body. `None` if the line ends first.
    fn skip_to_code(&mut self) -> Option<()> {
        while let Context::DollarQuoted(tag) = self.context {
            self.at += memchr::memchr(b'$', &self.bytes[self.at..])?;
            let dollar = self.at;
            if self.dollar_tag() == Some(tag) {
                self.context = Context::Code;
            } else {
                self.at = dollar + 1;
            }
        }
        if self.context == Context::Comment {
            self.at += memchr::memmem::find(&self.bytes[self.at..], b"*/")? + 2;
            self.context = Context::Code;
        }
        Some(())
    }

    fn skip_line(&mut self) {
        self.at = memchr::memchr(b'\r', &self.bytes[self.at..]).map_or(self.bytes.len(), |len| self.at + len);
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        while self.at < self.bytes.len() {
            match self.context {
                Context::Code => {}
                Context::Quoted(quote) => return Some(self.quoted(quote, false)),
                _ => self.skip_to_code()?,
            }
            let rest = &self.bytes[self.at..];
            match *rest {
                [] => break,
                [sign @ (b',' | b'(' | b')'), ..] => return self.token(Kind::Sign(sign), 1),
                [mark @ (b'\'' | b'"' | b'`'), ..] => return Some(self.open(mark)),
                [b'\t'..=b' ', ..] => self.at += 1,
                [b'/', b'*', b'!', ..] => {
                    let version_len = rest[3..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                    return self.token(Kind::MySqlOnly, 3 + version_len);
                }
                [b'/', b'*', ..] => {
                    self.at += 2;
                    self.context = Context::Comment;
                }
                [b'-', b'-', ..] if !self.rules.is_mysql || rest.get(2).is_none_or(|&next| next <= b' ') => {
                    self.skip_line()
                }
                [b'#', ..] if self.rules.is_mysql || self.at == self.start => self.skip_line(),
                // A command of psql.
                [b'\\', ..] if self.at == self.start => self.skip_line(),
                [b'$', ..] if !self.rules.is_mysql => match self.dollar_tag() {
                    Some(tag) => self.context = Context::DollarQuoted(tag),
                    None => self.at += 1,
                },
                [first, ..] if is_in_word(first) => return self.token(Kind::Word, self.word_len()),
                [sign, ..] => return self.token(Kind::Sign(sign), 1),
            }
        }
        None
    }
}
