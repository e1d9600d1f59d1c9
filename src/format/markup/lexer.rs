//! Cutting HTML, XML and templates into text and all else. It can stop and resume at any line end, and refuses nothing.

use crate::format::declaration::{find_ignoring_case, starts_ignoring_case};
use crate::format::syntax::Quoting;

/// Where the lexer is.
#[derive(Clone, Copy, Default)]
pub struct State {
    place: Place,
    /// What ends the comment or the template's code that interrupts `place`.
    skips_to: Option<&'static str>,
    /// The end tag of the script or style sheet that the tag in hand opens.
    raw_text_end: Option<&'static str>,
    /// Whether the attribute in hand is a namespace's name.
    is_namespace: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Content,
    Tag,
    AfterEquals,
    Value(u8),
    BareValue,
    Cdata,
    /// In `<!DOCTYPE`, with the brackets that are open.
    Doctype(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    Text(Quoting),
    /// The start of a tag, a processing instruction or a directive.
    Opening,
    Other,
}

impl State {
    /// Reads the token at `at`, and returns its end. A token is empty only where the state changes.
    pub fn next(&mut self, bytes: &[u8], at: usize) -> (Token, usize) {
        let (token, len) = self.read(&bytes[at..]);
        (token, at + len)
    }

    fn read(&mut self, rest: &[u8]) -> (Token, usize) {
        if let Some(end) = self.skips_to {
            let Some(len) = find_ignoring_case(rest, end.as_bytes()) else { return (Token::Other, rest.len()) };
            self.skips_to = None;
            if end.starts_with("</") {
                self.place = Place::Tag;
            }
            return (Token::Other, len + end.len());
        }
        if self.place != Place::Cdata
            && let Some((start, end)) = self.skipped_section(rest)
        {
            self.skips_to = Some(end);
            if self.place == Place::AfterEquals {
                self.place = Place::BareValue;
            }
            return (Token::Opening, start.len());
        }
        match self.place {
            Place::Content if rest[0] == b'<' => self.read_opening(rest),
            Place::Content => (Token::Text(Quoting::Content), memchr::memchr(b'<', rest).unwrap_or(rest.len())),
            Place::Tag => (Token::Other, self.read_in_tag(rest)),
            Place::AfterEquals => match rest[0] {
                quote @ (b'"' | b'\'') => self.enter(Place::Value(quote), 1),
                byte if byte.is_ascii_whitespace() => (Token::Other, 1),
                _ => self.enter(Place::BareValue, 0),
            },
            Place::Value(quote) if rest[0] == quote => self.enter(Place::Tag, 1),
            Place::Value(quote) => {
                let len = memchr::memchr2(quote, b'<', &rest[1..]).map_or(rest.len(), |len| len + 1);
                (self.value(if quote == b'"' { Quoting::Quoted } else { Quoting::SingleQuoted }), len)
            }
            Place::BareValue => {
                let len = rest.iter().take_while(|byte| !byte.is_ascii_whitespace() && !b"<>".contains(byte)).count();
                self.place = Place::Tag;
                (self.value(Quoting::Bare), len)
            }
            Place::Cdata => match memchr::memmem::find(rest, b"]]>") {
                Some(0) => self.enter(Place::Content, "]]>".len()),
                len => (Token::Text(Quoting::Cdata), len.unwrap_or(rest.len())),
            },
            Place::Doctype(depth) => {
                match rest[0] {
                    b'"' => self.skips_to = Some("\""),
                    b'\'' => self.skips_to = Some("'"),
                    b'[' => self.place = Place::Doctype(depth + 1),
                    b']' => self.place = Place::Doctype(depth.saturating_sub(1)),
                    b'>' if depth == 0 => self.place = Place::Content,
                    _ => {}
                }
                (Token::Other, 1)
            }
        }
    }

    fn enter(&mut self, place: Place, len: usize) -> (Token, usize) {
        self.place = place;
        (Token::Other, len)
    }

    fn value(&self, quoting: Quoting) -> Token {
        if self.is_namespace { Token::Other } else { Token::Text(quoting) }
    }

    /// The start and the end of a comment or of code, if `rest` starts with one.
    fn skipped_section(&self, rest: &[u8]) -> Option<(&'static str, &'static str)> {
        match rest {
            [b'<', b'%', b'-', b'-', ..] => Some(("<%--", "--%>")),
            [b'<', b'%', ..] => Some(("<%", "%>")),
            [b'<', b'?', ..] => Some(("<?", "?>")),
            [b'<', b'!', b'-', b'-', ..] if matches!(self.place, Place::Content | Place::Doctype(_)) => {
                Some(("<!--", "-->"))
            }
            _ => None,
        }
    }

    fn read_opening(&mut self, rest: &[u8]) -> (Token, usize) {
        const CDATA: &[u8] = b"<![CDATA[";
        match rest.get(1) {
            _ if rest.starts_with(CDATA) => self.enter(Place::Cdata, CDATA.len()),
            Some(b'!') if starts_ignoring_case(rest, b"<!doctype") => self.enter(Place::Doctype(0), 2),
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'/' | b'!' | 0x80..) => {
                let len = 2 + name_len(&rest[2..]);
                let opens = |end: &&str| rest[1..len].eq_ignore_ascii_case(&end.as_bytes()[2..]);
                self.raw_text_end = ["</script", "</style"].into_iter().find(opens);
                self.place = Place::Tag;
                (Token::Opening, len)
            }
            _ => (Token::Other, 1),
        }
    }

    fn read_in_tag(&mut self, rest: &[u8]) -> usize {
        match rest {
            [b'/', b'>', ..] => self.raw_text_end = None,
            [b'>', ..] => {
                self.place = Place::Content;
                self.skips_to = self.raw_text_end.take();
            }
            [b'=', ..] => self.place = Place::AfterEquals,
            _ if name_len(rest) > 0 => {
                self.is_namespace = rest.starts_with(b"xmlns");
                return name_len(rest);
            }
            _ => {}
        }
        1
    }
}

fn name_len(rest: &[u8]) -> usize {
    rest.iter().take_while(|byte| !byte.is_ascii_whitespace() && !b"<>/=".contains(byte)).count()
}
