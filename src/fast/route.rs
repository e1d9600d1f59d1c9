//! The part of a pipeline that a kernel does, and how its entries are worked out: by running one code through that part.

use crate::format::Guard;
use crate::kernel::{self, Fill, TRACKED_STAGES, Translation, Untranslatable};
use crate::plan::{NamedStage, Plan};
use hanpipe_builtin::encode::Newline;
use hanpipe_charset::{Encoding, Family};
use hanpipe_stage::{Context, Event, Hint, Outcome};
use std::ops::Range;
use std::sync::Arc;

/// On a kernel, no code is longer than this after any stage. That bounds how much a text can grow there.
pub const MAX_GROWTH: usize = 32;

#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub input: Input,
    /// The first stage, and the one after the last.
    pub stages: (usize, usize),
    pub output: Output<'a>,
}

#[derive(Clone, Copy)]
pub enum Input {
    /// Undecoded lines. The kernel stops at any that starts with `marker`.
    Lines { source: Encoding, marker: Option<u8> },
    /// Lines that are decoded already.
    TextLines,
    /// What a stage sees, in which a line end is a character like any other.
    Span,
}

#[derive(Clone, Copy)]
pub enum Output<'a> {
    Text,
    /// Text that the output encoding holds.
    HeldText,
    Bytes,
    Guarded(&'a dyn Guard),
}

impl Output<'_> {
    fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::HeldText)
    }
}

impl Input {
    #[inline]
    pub fn lines(source: Encoding, marker: Option<u8>) -> Self {
        // UTF-16 and UTF-32 have been transcoded by now.
        Self::Lines { source: if source.family() == Family::Wide { Encoding::UTF_8 } else { source }, marker }
    }

    fn encoding(self) -> Encoding {
        match self {
            Self::Lines { source, .. } => source,
            Self::TextLines | Self::Span => Encoding::UTF_8,
        }
    }

    fn is_undecoded(self) -> bool {
        matches!(self, Self::Lines { .. })
    }

    fn has_line_ends(self) -> bool {
        !matches!(self, Self::Span)
    }
}

impl<'a> Route<'a> {
    #[inline]
    pub fn new(input: Input, stages: Range<usize>, output: Output<'a>) -> Self {
        Self { input, stages: (stages.start, stages.end), output }
    }

    pub fn stages(&self) -> Range<usize> {
        self.stages.0..self.stages.1
    }

    /// Equal only for routes that do the same.
    #[inline(always)]
    pub fn key(&self) -> u64 {
        let [input, source, marker] = match self.input {
            Input::Lines { source, marker } => [0, source.index() as u8, marker.unwrap_or(0)],
            Input::TextLines => [1, 0, 0],
            Input::Span => [2, 0, 0],
        };
        let [output, format, variant] = match self.output {
            Output::Text => [0, 0, 0],
            Output::HeldText => [0, 0, 1],
            Output::Bytes => [1, 0, 0],
            Output::Guarded(guard) => {
                let (format, variant) = guard.dialect();
                [2, format as u8, variant]
            }
        };
        u64::from_le_bytes([input, source, marker, self.stages.0 as u8, self.stages.1 as u8, output, format, variant])
    }

    /// What line ends become on this route.
    fn newline(&self, plan: &Plan) -> Newline {
        if self.input.has_line_ends() && !self.output.is_text() { plan.encode.newline } else { Newline::Keep }
    }

    pub fn options(&self, plan: &Plan) -> kernel::Options {
        let writes_utf8 = match self.output {
            Output::Text => true,
            Output::HeldText | Output::Bytes => plan.encode.to.is_unicode(),
            Output::Guarded(_) => false,
        };
        let changes_nothing = self.stages().is_empty() && self.newline(plan) == Newline::Keep;
        kernel::Options {
            family: self.input.encoding().family(),
            reads_text: !self.input.is_undecoded(),
            writes_text: self.output.is_text(),
            is_verbatim: self.input.encoding() == Encoding::UTF_8 && writes_utf8 && changes_nothing,
            line_marker: if let Input::Lines { marker, .. } = self.input { marker } else { None },
            has_long_outputs: !self.stages().is_empty(),
            must_copy: if let Output::Guarded(guard) = self.output { guard.syntax_bytes() } else { Vec::new() },
        }
    }
}

/// Fills the entries of one route's kernel.
pub struct Translator {
    plan: Arc<Plan>,
    input: Input,
    stages: Range<usize>,
    newline: Newline,
    writes_text: bool,
    must_be_held: bool,
    guard: Option<Box<dyn Guard>>,
}

impl Translator {
    pub fn new(plan: &Arc<Plan>, route: Route) -> Self {
        Self {
            plan: plan.clone(),
            input: route.input,
            stages: route.stages(),
            newline: route.newline(plan),
            writes_text: route.output.is_text(),
            must_be_held: matches!(route.output, Output::HeldText),
            guard: if let Output::Guarded(guard) = route.output { Some(guard.boxed()) } else { None },
        }
    }

    /// Stages never see a line end. Where `newline` is set, a kernel is given no lone CR.
    fn line_end(&self, code: &[u8]) -> Option<&'static [u8]> {
        match code {
            _ if !self.input.has_line_ends() => None,
            b"\n" => Some(self.newline.replacing(b"\n")),
            b"\r" if self.newline == Newline::Keep => Some(b"\r"),
            b"\r" => Some(b""),
            _ => None,
        }
    }

    fn decode(&self, code: &[u8], text: &mut String) -> Result<(), Untranslatable> {
        let source = self.input.encoding();
        match source.decode_one(code) {
            Some(found) if found.len == code.len() => found.push_to(text),
            _ => return Err(Untranslatable::Other),
        }
        let shifts = source == Encoding::ISO_2022_JP && code == b"\x1b";
        // `decode` may drop a BOM, and counts U+FFFD.
        let is_special = self.input.is_undecoded() && text.starts_with(['\u{feff}', char::REPLACEMENT_CHARACTER]);
        if shifts || is_special || text.starts_with(Context::is_reserved) { Err(Untranslatable::Other) } else { Ok(()) }
    }

    fn run_stages(&self, code: &[u8], entry: &mut Translation) -> Result<(), Untranslatable> {
        let mut cx = Context::default();
        for (position, stage) in self.plan.stages[self.stages.clone()].iter().enumerate() {
            let is_skipped = self.input.encoding().is_japanese() && stage.skips_japanese();
            // ASCII may stand in a Japanese line or in a line of its own, so it must come out alike with the stage.
            if is_skipped && !code.is_ascii() {
                continue;
            }
            if run_stage(stage, position, entry, &mut cx)? == Outcome::Changed {
                if is_skipped || entry.text.len() > MAX_GROWTH {
                    return Err(Untranslatable::Other);
                }
                entry.changed |= 1 << position.min(TRACKED_STAGES - 1);
            }
        }
        // An entry can count one entity, and nothing else.
        let mut one_entity = Context::default();
        one_entity.count(Event::Entity, 1);
        entry.is_entity = cx == one_entity;
        if entry.is_entity || cx == Context::default() { Ok(()) } else { Err(Untranslatable::Other) }
    }

    fn encode(&self, code: &[u8], entry: &mut Translation) -> Result<(), Untranslatable> {
        let Translation { text, output, changed, .. } = entry;
        let needs_escape = |ch| Context::is_reserved(ch) || (self.input.has_line_ends() && matches!(ch, '\n' | '\r'));
        let encoding = if self.writes_text { Encoding::UTF_8 } else { self.plan.encode.to };
        let changed_from = (*changed != 0).then_some(code);
        let is_written = !text.contains(needs_escape)
            && (!self.must_be_held || text.chars().all(|ch| self.plan.encode.to.holds(ch)))
            && encoding.encode_held(text, output) == text.len()
            && self.guard.as_ref().is_none_or(|guard| guard.admits(text, changed_from, output));
        if is_written { Ok(()) } else { Err(Untranslatable::Other) }
    }
}

/// Leaves the result in the entry's text.
fn run_stage(
    stage: &NamedStage,
    position: usize,
    entry: &mut Translation,
    cx: &mut Context,
) -> Result<Outcome, Untranslatable> {
    let has_pairs = entry.note_pairs(position)?;
    if entry.text.chars().any(|ch| stage.hint(ch) != Hint::Alone) {
        return Err(Untranslatable::Trigger(position));
    }
    let outcome = stage.apply(entry.text, entry.spare, cx).map_err(|_| Untranslatable::Other)?;
    if outcome == Outcome::Changed {
        std::mem::swap(entry.text, entry.spare);
        // A stage that works in several passes may find a pair where it has dropped a character.
        if has_pairs && entry.text.is_empty() {
            return Err(Untranslatable::Trigger(position));
        }
    }
    Ok(outcome)
}

impl Fill for Translator {
    fn translate(&self, code: &[u8], entry: &mut Translation) -> Result<(), Untranslatable> {
        if let Some(line_end) = self.line_end(code) {
            entry.output.extend_from_slice(line_end);
            return Ok(());
        }
        self.decode(code, entry.text)?;
        self.run_stages(code, entry)?;
        self.encode(code, entry)
    }
}
