//! What the decoding stages share: runs of escaped bytes in a charset to be detected, and what is safe to write.

use hanpipe_charset::{BIT, Cost, Detector, Encoding, Reading};
use hanpipe_stage::{Context, Editor};
use nom::bytes::complete::take;
use nom::{IResult, Parser};
use std::ops::Range;

/// What becomes of escapes that stand for ASCII.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ascii {
    /// They stay as written.
    #[default]
    Keep,
    /// They are decoded, but for controls.
    Decode,
}

/// Whether `ch` can be written into a log without forging a line or reordering one.
pub fn is_safe(ch: char) -> bool {
    !ch.is_control() && !matches!(ch, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') && !Context::is_reserved(ch)
}

/// A number of exactly `count` digits.
#[inline]
pub fn digits<'a>(
    count: usize,
    radix: u32,
) -> impl Parser<&'a [u8], Output = u32, Error = nom::error::Error<&'a [u8]>> {
    take(count).map_opt(move |digits: &[u8]| {
        digits.iter().try_fold(0, |sum, &digit| Some(sum * radix + char::from(digit).to_digit(radix)?))
    })
}

/// The character of one `unit`, or of two that are a surrogate pair, and the input after it.
#[inline]
pub fn join_surrogates(unit: impl Fn(&[u8]) -> IResult<&[u8], u32>, input: &[u8]) -> Option<(&[u8], char)> {
    match unit(input).ok()? {
        (rest, high @ 0xD800..0xDC00) => {
            let (rest, low) = unit(rest).ok().filter(|(_, low)| (0xDC00..0xE000).contains(low))?;
            Some((rest, char::decode_utf16([high as u16, low as u16]).next()?.ok()?))
        }
        (rest, code) => Some((rest, char::from_u32(code)?)),
    }
}

/// One way to write bytes and characters.
pub trait Grammar {
    /// The byte that every escape starts with.
    const MARK: u8;

    /// An escaped byte within a run of non-ASCII ones.
    fn byte<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], u8>;
    /// An escaped byte that stands alone, and so is ASCII if it is anything.
    fn lone_byte<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], u8>;
    /// An escaped UTF-16 unit.
    fn unit<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], u32>;
    /// Whether `ch` is to be decoded, as far as this grammar is concerned.
    fn decodes(&self, ch: char) -> bool;
    /// How many bytes to pass over at a mark that starts no escape.
    fn literal_len(&self, _input: &[u8]) -> usize {
        1
    }
}

pub struct Decoder<G> {
    grammar: G,
    detector: Detector,
    takes_utf8: bool,
}

/// The bytes of a run, with some ASCII around them for context.
#[derive(Default)]
struct Run {
    bytes: Vec<u8>,
    /// Where the run is in `bytes`.
    range: Range<usize>,
    /// Where each byte of the run starts in the text, and where the last one ends.
    starts: Vec<usize>,
    escaped: usize,
}

/// Room for a run of more bytes than this is given back after use.
const KEPT_SCRATCH: usize = 1 << 12;
/// What a legacy reading may cost, in all and for each escaped byte. Beyond that, `50%face` was no escape.
const PLAUSIBLE_RUN: Cost = 8 * BIT;
const PLAUSIBLE_BYTE: Cost = 9 * BIT;

impl<G: Grammar> Decoder<G> {
    pub fn new(grammar: G, candidates: &[Encoding]) -> Self {
        let takes_utf8 = candidates.is_empty() || candidates.contains(&Encoding::UTF_8);
        Self { grammar, detector: Detector::new(candidates, takes_utf8.then_some(Encoding::UTF_8)), takes_utf8 }
    }

    fn wants(&self, ch: char) -> bool {
        is_safe(ch) && self.grammar.decodes(ch)
    }

    /// Decodes the escapes in `range` of the text.
    pub fn decode(&self, text: &str, range: Range<usize>, editor: &mut Editor) {
        let text = &text.as_bytes()[..range.end];
        let mut at = range.start;
        thread_local!(static RUN: std::cell::Cell<Run> = Default::default());
        let mut run = RUN.take();
        // Escapes often come in a row, and then a search would cost more than a look.
        let find_mark =
            |rest: &[u8]| if rest.first() == Some(&G::MARK) { Some(0) } else { memchr::memchr(G::MARK, rest) };
        while let Some(mark) = find_mark(&text[at..]) {
            at += mark;
            let input = &text[at..];
            if self.grammar.byte(input).is_ok_and(|(_, byte)| !byte.is_ascii()) {
                self.collect(text, at, &mut run);
                at = self.decode_run(&run, editor);
                continue;
            }
            let lone = || self.grammar.lone_byte(input).ok().map(|(rest, byte)| (rest, char::from(byte)));
            let Some((rest, ch)) = join_surrogates(|input| self.grammar.unit(input), input).or_else(lone) else {
                at += self.grammar.literal_len(input);
                continue;
            };
            if self.wants(ch) {
                editor.replace(at..text.len() - rest.len()).push(ch);
            }
            at = text.len() - rest.len();
        }
        if run.starts.capacity() <= KEPT_SCRATCH {
            RUN.set(run);
        }
    }

    /// Gathers escaped non-ASCII bytes, each perhaps with one ASCII byte after it, escaped or not.
    fn collect(&self, text: &[u8], mut at: usize, run: &mut Run) {
        run.bytes.clear();
        run.starts.clear();
        run.bytes.extend(text[..at].last().filter(|byte| byte.is_ascii_alphanumeric()));
        run.range.start = run.bytes.len();
        run.escaped = 0;
        loop {
            let follows_high = run.bytes.last().is_some_and(|byte| !byte.is_ascii());
            let (byte, len) = match (self.grammar.byte(&text[at..]), text.get(at)) {
                (Ok((rest, byte)), _) if !byte.is_ascii() || follows_high => (byte, text.len() - at - rest.len()),
                (Err(_), Some(&byte @ (b'+' | b'0'..=b'9' | b'@'..=b'~'))) if follows_high && byte != G::MARK => {
                    (byte, 1)
                }
                _ => break,
            };
            run.bytes.push(byte);
            run.starts.push(at);
            at += len;
            run.escaped += usize::from(len > 1);
        }
        run.starts.push(at);
        run.range.end = run.bytes.len();
        run.bytes.extend(text[at..].iter().take(2).take_while(|byte| byte.is_ascii_alphanumeric()));
    }

    /// Returns where to go on: before any last ASCII byte that was not part of a character.
    fn decode_run(&self, run: &Run, editor: &mut Editor) -> usize {
        let start_of = |at: usize| run.starts[at - run.range.start];
        let Some(reading) = self.read(run) else {
            return start_of(run.range.end - usize::from(run.bytes[run.range.end - 1].is_ascii()));
        };
        for (range, code) in reading.codes(&run.bytes[..run.range.end]).into_iter().skip(run.range.start) {
            let Some(code) = code else { continue };
            let source = start_of(range.start)..start_of(range.end);
            if code.ch.is_ascii() && range.end == run.range.end {
                return source.start;
            }
            if source.len() > 1 && self.wants(code.ch) {
                code.push_to(editor.replace(source));
            }
        }
        start_of(run.range.end)
    }

    /// How to read the run, if it is text at all.
    fn read(&self, run: &Run) -> Option<Reading> {
        // Legacy text that is valid UTF-8 by chance gives two-byte characters, hardly ever longer ones.
        if self.takes_utf8 && run.bytes[run.range.start] >= 0xE0 && simdutf8::basic::from_utf8(&run.bytes).is_ok() {
            return Some(Reading::Whole(Encoding::UTF_8));
        }
        Some(self.detector.detect(&run.bytes).reading)
            .filter(|reading| reading.encoding() == Encoding::UTF_8 || is_plausible(run, reading))
    }
}

fn is_plausible(run: &Run, reading: &Reading) -> bool {
    // Single-byte codes read anything, so they must give a word or a part of one.
    let is_in_word = run.bytes[0].is_ascii_alphabetic()
        || (run.range.start == 0 && run.bytes.last().is_some_and(u8::is_ascii_alphabetic));
    let codes = reading.codes(&run.bytes);
    if run.escaped < 3 && !is_in_word && codes.iter().all(|(range, _)| range.len() == 1) {
        return false;
    }
    let mut scorer = reading.encoding().languages().scorer(codes.iter().flat_map(|(_, code)| code).map(|code| code.ch));
    let mut decoded = run.escaped;
    for (_, code) in codes {
        match code {
            Some(code) if code.ch.is_ascii() => scorer.skip(code.ch),
            Some(code) => scorer.push(code.ch),
            None => decoded = decoded.saturating_sub(1),
        }
    }
    scorer.cost() <= PLAUSIBLE_RUN + PLAUSIBLE_BYTE * decoded as Cost
}
