//! One record, from its bytes to its output.

use super::chain::{Chain, Refusal};
use super::detection::Readings;
use super::edits::Edits;
use super::pieces::{PIECE, piece_end};
use super::steps::Steps;
use crate::format::{self, Span, Split, Syntax, TextOut, line_end, split_line_end};
use crate::plan::Plan;
use hanpipe_builtin::decode::{carry_reserved, count_reserved};
use hanpipe_charset::{Encoding, Reading};
use hanpipe_stage::{Context, Event, Outcome};
use std::ops::{ControlFlow, Range};

/// Buffers that have grown past this are given back after their block.
pub const KEPT_CAPACITY: usize = 4 << 20;

/// A record of a block.
pub struct RawRecord<'a> {
    pub bytes: &'a [u8],
    /// With its line end.
    pub range: Range<usize>,
    pub readings: &'a Readings<'a>,
    /// As in [`Split`].
    pub line: usize,
    pub is_one_line: bool,
    pub is_well_formed: bool,
}

/// A value that the caller has in memory.
#[derive(Clone)]
pub enum ValueInput<'a> {
    Text(&'a str),
    Bytes { bytes: &'a [u8], range: Range<usize>, reading: &'a Reading },
}

/// How the characters that stand for undecoded bytes are treated when they are really in the input.
#[derive(Clone, Copy, PartialEq)]
enum Reserved {
    /// This is right unless the record turns out to have undecoded bytes too, which a stage may be the first to make.
    AsText,
    AsBytes,
}

/// The buffers and counts of the record in hand. It can serve any pipeline.
#[derive(Default)]
pub struct Record {
    pub chain: Chain,
    decoded: String,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    /// The record after the stages, if it differs.
    result: String,
    unescaped: String,
    parser: format::Scratch,
}

impl Record {
    /// Appends the output of `raw`. Returns how many of `header_rows` are left after it.
    #[inline]
    pub fn process(
        &mut self,
        steps: &impl Steps,
        syntax: &dyn Syntax,
        raw: &RawRecord,
        header_rows: usize,
        out: &mut Vec<u8>,
    ) -> Result<usize, Refusal> {
        let written = out.len();
        let mut reserved = Reserved::AsText;
        loop {
            let source = self.decode_record(steps, raw, reserved)?;
            let carried = carried_bytes(&self.chain.cx);
            let (body, line_end) = split_line_end(self.decoded.as_bytes());
            let Buffers { result, unescaped, parser } = &mut self.buffers;
            let mut split = Split {
                is_well_formed: raw.is_well_formed,
                line: raw.line,
                header_rows,
                malformed: 0,
                scratch: parser,
            };
            let text = &self.decoded[..body.len()];
            let mended = syntax.mended(text, source, &mut split);
            let text = mended.as_deref().unwrap_or(text);
            let edits = Edits::new(text, result, Some(out));
            let rewritten = Rewriter { steps, syntax, text, edits, chain: &mut self.chain, unescaped }.run(&mut split);
            if reserved == Reserved::AsText && is_ambiguous(text, carried, &self.chain.cx) {
                reserved = Reserved::AsBytes;
                out.truncate(written);
                continue;
            }
            rewritten?;
            out.extend_from_slice(steps.plan().encode.newline.replacing(line_end));
            return Ok(split.header_rows);
        }
    }

    /// Returns the encoding of the first line.
    #[inline]
    fn decode_record(&mut self, steps: &impl Steps, raw: &RawRecord, reserved: Reserved) -> Result<Encoding, Refusal> {
        let Range { start: mut at, end } = raw.range;
        self.start(steps.plan(), end - at);
        let mut readings = raw.readings.clone();
        let source = readings.of_line(at).encoding();
        while at < end {
            let next = if raw.is_one_line { end } else { line_end(&raw.bytes[..end], at, false).unwrap_or(end) };
            self.decode_line(steps, raw.bytes, at..next, readings.of_line(at), reserved)?;
            at = next;
        }
        if self.decoded.len() > KEPT_CAPACITY {
            self.decoded.shrink_to_fit();
        }
        Ok(source)
    }

    #[inline]
    fn start(&mut self, plan: &Plan, len: usize) {
        self.decoded.clear();
        self.chain.start(plan, len);
    }

    #[inline]
    fn decode_line(
        &mut self,
        steps: &impl Steps,
        bytes: &[u8],
        line: Range<usize>,
        reading: &Reading,
        reserved: Reserved,
    ) -> Result<(), Refusal> {
        self.chain.is_japanese |= reading.encoding().is_japanese();
        let Self { decoded, chain, .. } = self;
        let result = match reserved {
            Reserved::AsText => steps.decode(bytes, line, reading, decoded, &mut chain.cx),
            Reserved::AsBytes => {
                steps.plan().decode.line_carrying_reserved(&bytes[line], reading, decoded, &mut chain.cx)
            }
        };
        result.map_err(|reject| Refusal::new("decode", reject))
    }

    /// Runs one value through the stages and `encode`'s `unmappable` rule. Text that stays the same is returned itself.
    #[inline]
    pub fn process_value<'a, 't: 'a>(
        &'a mut self,
        steps: &impl Steps,
        value: ValueInput<'t>,
    ) -> Result<(&'a str, &'a Context), Refusal> {
        let plan = steps.plan();
        let syntax = &format::Value(plan);
        let mut reserved = Reserved::AsText;
        let (given, is_changed) = loop {
            let given = self.decode_value(steps, value.clone(), reserved)?;
            let carried = carried_bytes(&self.chain.cx);
            let Buffers { result, unescaped, parser } = &mut self.buffers;
            let mut split = Split { is_well_formed: true, line: 0, header_rows: 0, malformed: 0, scratch: parser };
            let text = given.unwrap_or(&self.decoded);
            if let Some(aligner) = steps.aligner()
                && let ValueInput::Text(original) = &value
            {
                aligner.borrow_mut().start(original, text);
            }
            let edits = Edits::new(text, result, None);
            let rewritten = Rewriter { steps, syntax, text, edits, chain: &mut self.chain, unescaped }.run(&mut split);
            if reserved == Reserved::AsBytes || !is_ambiguous(text, carried, &self.chain.cx) {
                break (given, rewritten?);
            }
            reserved = Reserved::AsBytes;
        };
        let Buffers { result, unescaped: held, .. } = &mut self.buffers;
        let text = if is_changed { result } else { given.unwrap_or(&self.decoded) };
        let held =
            plan.encode.held_text(text, held, &mut self.chain.cx).map_err(|reject| Refusal::new("encode", reject))?;
        if let Some(aligner) = steps.aligner() {
            aligner.borrow_mut().finish(plan, text, held);
        }
        Ok((held, &self.chain.cx))
    }

    /// Returns the value if it needs no decoding.
    #[inline]
    fn decode_value<'t>(
        &mut self,
        steps: &impl Steps,
        value: ValueInput<'t>,
        reserved: Reserved,
    ) -> Result<Option<&'t str>, Refusal> {
        match value {
            ValueInput::Text(text) => {
                self.start(steps.plan(), text.len());
                if reserved == Reserved::AsText {
                    return Ok(Some(text));
                }
                carry_reserved(text, &mut self.decoded, &mut self.chain.cx);
            }
            ValueInput::Bytes { bytes, range, reading } => {
                self.start(steps.plan(), range.len());
                self.decode_line(steps, bytes, range, reading, reserved)?;
            }
        }
        Ok(None)
    }

    /// Gives back the memory that a very long record took.
    #[inline]
    pub fn release_if_large(&mut self) {
        let Buffers { result, unescaped, parser } = &self.buffers;
        let capacities = [
            self.decoded.capacity(),
            self.chain.capacity(),
            result.capacity(),
            unescaped.capacity(),
            parser.capacity(),
        ];
        if capacities.iter().any(|&capacity| capacity > KEPT_CAPACITY) {
            *self = Self::default();
        }
    }
}

/// How many characters stand for bytes in a record that has just been decoded.
#[inline]
fn carried_bytes(cx: &Context) -> u64 {
    if cx.has_raw_bytes() { cx.counted(Event::InvalidByte) } else { 0 }
}

/// Whether real characters of `decoded` have been taken for bytes.
#[inline]
fn is_ambiguous(decoded: &str, carried: u64, cx: &Context) -> bool {
    cx.has_raw_bytes() && count_reserved(decoded) as u64 > carried
}

/// A decoded record on its way through the stages. Only the spans that change are written anew.
struct Rewriter<'a, S, F: ?Sized> {
    steps: &'a S,
    syntax: &'a F,
    text: &'a str,
    edits: Edits<'a>,
    chain: &'a mut Chain,
    unescaped: &'a mut String,
}

impl<S: Steps, F: Syntax + ?Sized> Rewriter<'_, S, F> {
    /// Returns what [`Edits::finish`] does.
    #[inline]
    fn run(mut self, split: &mut Split) -> Result<bool, Refusal> {
        let mut refusal = None;
        let _ = self.syntax.split(self.text, split, &mut |span| match self.rewrite_in_pieces(span) {
            Ok(()) => ControlFlow::Continue(()),
            Err(refused) => {
                refusal = Some(refused);
                ControlFlow::Break(())
            }
        });
        if let Some(refusal) = refusal {
            return Err(refusal);
        }
        self.chain.cx.count(Event::Malformed, split.malformed);
        self.edits.finish(self.steps, &mut self.chain.cx)
    }

    #[inline]
    fn rewrite_in_pieces(&mut self, mut span: Span) -> Result<(), Refusal> {
        let end = span.range.end;
        loop {
            span.range.end = end;
            // Each piece is written before the next is begun.
            if span.range.len() > PIECE && self.steps.plan().accepts_pieces() {
                span.range.end = self.syntax.piece_end(self.text, &span, piece_end(self.text, span.range.clone()));
            }
            self.edits.settle_before(span.range.start, self.steps, &mut self.chain.cx)?;
            self.rewrite(&span)?;
            if span.range.end == end {
                return Ok(());
            }
            span.range.start = span.range.end;
        }
    }

    #[inline]
    fn rewrite(&mut self, span: &Span) -> Result<(), Refusal> {
        let Self { steps, syntax, text, edits, chain, unescaped } = self;
        let encoding = steps.plan().encode.to;
        if span.is_selected() {
            let (source, range) = if span.has_escapes {
                unescaped.clear();
                syntax.unescape(text, span, unescaped);
                (unescaped.as_str(), 0..unescaped.len())
            } else {
                (*text, span.range.clone())
            };
            chain.stages = span.stages;
            chain.field.clone_from(&span.field);
            if steps.run_stages(source, range.clone(), chain)? == Outcome::Changed {
                let mut out = TextOut { text: edits.replace(span.range.clone()), encoding, cx: &chain.cx };
                let start = out.text.len();
                syntax.escape(text, span, &source[range], chain.result(), &mut out);
                if let Some(aligner) = steps.aligner() {
                    aligner.borrow_mut().add_span(
                        steps.plan(),
                        text,
                        span,
                        Some(chain.result()),
                        &out.text[start..],
                        &chain.cx,
                    );
                }
                return Ok(());
            }
        }
        if chain.cx.has_raw_bytes() || (!encoding.is_unicode() && syntax.needs_reencoding(text, span, encoding)) {
            let mut out = TextOut { text: edits.replace(span.range.clone()), encoding, cx: &chain.cx };
            let start = out.text.len();
            syntax.reencode(text, span, &mut out);
            if let Some(aligner) = steps.aligner() {
                aligner.borrow_mut().add_span(steps.plan(), text, span, None, &out.text[start..], &chain.cx);
            }
        }
        Ok(())
    }
}
