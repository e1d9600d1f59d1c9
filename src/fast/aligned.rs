//! The steps of the record path, with offsets.
//!
//! Where a kernel has done the work, each character came out on its own, so the offsets follow from how many characters
//! each becomes. Elsewhere the stages tell them.

use super::cache::Kernels;
use super::route::Output;
use super::tables::Tables;
use crate::format::Value;
use crate::plan::{NamedStage, Plan};
use crate::record::{Aligner, Chain, Record, Refusal, Steps, ValueInput, may_be_piece};
use hanpipe_charset::{Reading, ascii_len};
use hanpipe_stage::{Context, FieldInfo, Hint, Layer, Offsets, Outcome, Reject};
use std::cell::RefCell;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// [`Tables::process_text`], with the offsets of the result.
#[inline]
pub fn align<'r>(
    kernels: &Kernels,
    lengths: &CharLengths,
    record: &'r mut Record,
    text: &'r str,
) -> Result<(&'r str, Offsets), Refusal> {
    let plan = &*kernels.plan;
    let mut steps =
        Aligning { tables: Tables::new(kernels, false, None), lengths, may_fuse: true, aligner: RefCell::default() };
    // This kernel stops at a character that `encode` would drop, so the stages' lengths are all there is to know.
    if !Value(plan).may_be_json(text) {
        record.chain.start(plan, text.len());
        match steps.tables.run_fused(text, 0..text.len(), Output::HeldText, &mut record.chain) {
            Some(Outcome::Unchanged) => return Ok((text, Offsets::default())),
            Some(Outcome::Changed) => return Ok((record.chain.result(), lengths.of_all.offsets(&plan.stages, text))),
            None => steps.may_fuse = false,
        }
    }
    let (result, _) = record.process_value(&steps, ValueInput::Text(text))?;
    Ok((result, steps.aligner.into_inner().offsets))
}

/// How many characters each character becomes on its own. Nothing is worked out before it is asked for.
pub struct CharLengths {
    of_all: LengthTable,
    by_stage: Vec<LengthTable>,
}

impl CharLengths {
    pub fn new(plan: &Plan) -> Self {
        Self { of_all: LengthTable::default(), by_stage: plan.stages.iter().map(|_| LengthTable::default()).collect() }
    }
}

/// Emoji and the rarer hanzi are below this too.
const CACHED_CHARS: usize = 0x3_0000;

#[derive(Default)]
struct LengthTable {
    /// One more than each length, or 0 if it is not known.
    entries: OnceLock<Box<[AtomicU8]>>,
    is_ascii_one_to_one: OnceLock<bool>,
}

impl LengthTable {
    /// Those of `text`, which a kernel for `stages` has converted.
    fn offsets(&self, stages: &[NamedStage], text: &str) -> Offsets {
        let entries = self.entries.get_or_init(|| bytemuck::zeroed_slice_box(CACHED_CHARS));
        let skips_ascii =
            *self.is_ascii_one_to_one.get_or_init(|| ('\0'..='\x7f').all(|ch| length_after(stages, ch) == 1));
        let mut layer = Layer::default();
        let mut rest = text.chars();
        let mut at = 0;
        // The characters from `run_start` up to `at` each have this length.
        let mut run_length = 1;
        let mut run_start = 0;
        while let Some(ch) = rest.next() {
            let mut taken = 1;
            let length = if ch.is_ascii() && skips_ascii {
                let more = ascii_len(rest.as_str().as_bytes());
                rest = rest.as_str()[more..].chars();
                taken += more;
                1
            } else {
                let entry = entries.get(ch as usize);
                match entry.map_or(0, |entry| entry.load(Relaxed)) {
                    0 => fill(entry, stages, ch),
                    known => usize::from(known) - 1,
                }
            };
            if length != run_length {
                layer.push_run(run_start, 1, run_length, at - run_start);
                run_length = length;
                run_start = at;
            }
            at += taken;
        }
        layer.push_run(run_start, 1, run_length, at - run_start);
        let mut offsets = Offsets::default();
        offsets.push(layer);
        offsets
    }
}

#[cold]
fn fill(entry: Option<&AtomicU8>, stages: &[NamedStage], ch: char) -> usize {
    let length = length_after(stages, ch);
    if let Some(entry) = entry {
        entry.store(u8::try_from(length + 1).unwrap_or(0), Relaxed);
    }
    length
}

/// A kernel stops at a trigger and at a refusal, so any length will do for those.
fn length_after(stages: &[NamedStage], ch: char) -> usize {
    let mut text = String::from(ch);
    let mut out = String::new();
    for stage in stages {
        if ch.is_ascii() && text.chars().any(|ch| stage.hint(ch) == Hint::Trigger) {
            return 1;
        }
        match stage.apply(&text, &mut out, &mut Context::default()) {
            Ok(Outcome::Changed) => std::mem::swap(&mut text, &mut out),
            Ok(Outcome::Unchanged) => {}
            Err(_) => return 1,
        }
    }
    text.chars().count()
}

struct Aligning<'a> {
    tables: Tables<'a>,
    lengths: &'a CharLengths,
    may_fuse: bool,
    aligner: RefCell<Aligner>,
}

impl Aligning<'_> {
    #[inline]
    fn run_stage(
        &self,
        index: usize,
        field: Option<&FieldInfo>,
        text: &str,
        out: &mut String,
        cx: &mut Context,
    ) -> Result<Option<Offsets>, Reject> {
        let stages = &self.plan().stages[index..=index];
        let mut offsets = Offsets::default();
        let outcome = if let Some(field) = field {
            let outcome = stages[0].apply_to_field(field, text, out, cx)?;
            if outcome == Outcome::Changed {
                offsets.push_difference(text, out);
            }
            outcome
        } else if let Some(outcome) = self.tables.convert_stage(index, text, out, cx) {
            if outcome == Outcome::Changed {
                offsets = self.lengths.by_stage[index].offsets(stages, text);
            }
            outcome
        } else {
            stages[0].apply_aligned(text, out, cx, &mut offsets)?
        };
        Ok((outcome == Outcome::Changed).then_some(offsets))
    }
}

impl Steps for Aligning<'_> {
    #[inline]
    fn plan(&self) -> &Plan {
        self.tables.plan()
    }

    fn decode(
        &self,
        bytes: &[u8],
        line: Range<usize>,
        reading: &Reading,
        out: &mut String,
        cx: &mut Context,
    ) -> Result<(), Reject> {
        self.tables.decode(bytes, line, reading, out, cx)
    }

    fn run_stages(&self, text: &str, span: Range<usize>, chain: &mut Chain) -> Result<Outcome, Refusal> {
        let plan = self.plan();
        let of_stages = &mut self.aligner.borrow_mut().of_stages;
        *of_stages = Offsets::default();
        if self.may_fuse
            && !chain.cx.has_raw_bytes()
            && let Some(outcome) = self.tables.run_fused(text, span.clone(), Output::Text, chain)
        {
            if outcome == Outcome::Changed {
                *of_stages = self.lengths.of_all.offsets(&plan.stages, &text[span]);
            }
            return Ok(outcome);
        }
        // A stage gets a very long text in pieces, and so may be called several times in a row.
        let mut in_hand = None;
        let mut of_pieces = Offsets::default();
        let mut chars = 0;
        let outcome = chain.run_each(plan, &text[span], |index, field, piece, out, cx| {
            if in_hand.replace(index) != Some(index) {
                of_stages.extend(std::mem::take(&mut of_pieces));
                chars = 0;
            }
            let offsets = self.run_stage(index, field, piece, out, cx)?;
            let outcome = if offsets.is_some() { Outcome::Changed } else { Outcome::Unchanged };
            of_pieces.append(offsets.unwrap_or_default(), chars);
            if may_be_piece(piece) {
                chars += piece.chars().count();
            }
            Ok(outcome)
        });
        of_stages.extend(of_pieces);
        outcome
    }

    fn encode(&self, text: &str, out: &mut Vec<u8>, cx: &mut Context) -> Result<(), Reject> {
        self.tables.encode(text, out, cx)
    }

    #[inline(always)]
    fn aligner(&self) -> Option<&RefCell<Aligner>> {
        Some(&self.aligner)
    }
}
