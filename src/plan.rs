//! A checked pipeline, with the kernels that are derived from it.

use crate::kernel::{Kernel, Route, Target};
use crate::record::InputSettings;
use hanpipe_builtin::{decode::Decode, encode::Encode};
use hanpipe_charset::{Detector, Encoding, Family};
use hanpipe_stage::{Context, Hint, Outcome, Reject, Stage, catch_panic};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Each record has a bit for each stage that changed it.
pub const MAX_STAGES: usize = u64::BITS as usize;

pub struct Plan {
    pub detector: Detector,
    pub decode: Decode,
    pub stages: Vec<NamedStage>,
    pub encode: Encode,
    pub input: InputSettings,
    pub needs_rejects: bool,
    pub kernel_use: KernelUse,
    pub kernels: Kernels,
}

pub struct NamedStage {
    pub name: String,
    stage: Box<dyn Stage>,
    pairs: OnceLock<Option<Vec<[char; 2]>>>,
    kernel: Slot,
    /// From lines to the text that this stage sees, and from its result to the output.
    before: OnceLock<Box<PerEncoding>>,
    after: Slot,
}

impl NamedStage {
    pub fn new(name: String, stage: Box<dyn Stage>) -> Self {
        Self {
            name,
            stage,
            pairs: OnceLock::new(),
            kernel: Slot::default(),
            before: OnceLock::new(),
            after: Slot::default(),
        }
    }

    /// [`Stage::apply`] for any text and `out`, where `Changed` means that the result differs, and a panic is a failure.
    #[inline]
    pub fn apply(&self, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
        if text.is_empty() {
            return Ok(Outcome::Unchanged);
        }
        out.clear();
        let outcome = catch_panic(|| self.stage.apply(text, out, cx)).map_err(Reject::Fail)??;
        Ok(if outcome == Outcome::Changed && out == text { Outcome::Unchanged } else { outcome })
    }

    pub fn hint(&self, ch: char) -> Hint {
        self.stage.hint(ch)
    }

    pub fn skips_japanese(&self) -> bool {
        self.stage.skips_japanese()
    }

    /// `None` if the stage panicked.
    pub fn trigger_pairs(&self) -> Option<&[[char; 2]]> {
        self.pairs.get_or_init(|| catch_panic(|| self.stage.trigger_pairs()).ok()).as_deref()
    }
}

/// When kernels are used. Only tests choose, to hold the kernels equal to the record path.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(test), expect(dead_code))]
pub enum KernelUse {
    Never,
    WhenItPays,
    Always,
}

/// Filling a kernel's table takes about as long as it saves on this many records.
const RECORDS_TO_PAY: u32 = 2000;

/// How many records `len` bytes of lines count for.
fn worth_of(len: usize) -> u32 {
    (len / 16).clamp(1, RECORDS_TO_PAY as usize) as u32
}

/// A kernel that is made once it has been asked for often enough.
#[derive(Default)]
struct Slot {
    kernel: OnceLock<Box<Kernel>>,
    asked: AtomicU32,
}

struct PerEncoding([Slot; Encoding::COUNT]);

impl Default for PerEncoding {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Slot::default()))
    }
}

#[derive(Default)]
pub struct Kernels {
    lines: PerEncoding,
    /// The first few kinds of CSV and JSON that turn up.
    direct: [OnceLock<(Target, Box<PerEncoding>)>; 4],
    decoding: PerEncoding,
    fields: Slot,
    values: Slot,
    encoding: Slot,
}

impl Plan {
    /// `worth` is the number of records that the caller has for it.
    #[inline]
    fn kernel<'a>(&self, slot: &'a Slot, worth: u32, route: Route) -> Option<&'a Kernel> {
        let is_due = || match self.kernel_use {
            KernelUse::WhenItPays => slot.asked.fetch_add(worth, Relaxed) >= RECORDS_TO_PAY - worth,
            other => other == KernelUse::Always,
        };
        // One for whole lines still tells which stage they must be shown to.
        let is_for_lines = route.decodes && route.target == Target::Bytes;
        let kernel = slot
            .kernel
            .get()
            .or_else(|| is_due().then(|| slot.kernel.get_or_init(|| Kernel::new(self, route).into())))?;
        (is_for_lines || !kernel.is_useless()).then_some(kernel)
    }

    #[inline]
    fn kernel_from<'a>(
        &self,
        slots: &'a PerEncoding,
        worth: u32,
        source: Encoding,
        stages: Range<usize>,
        target: Target,
    ) -> Option<&'a Kernel> {
        // UTF-16 and UTF-32 have been transcoded by now.
        let source = if source.family() == Family::Wide { Encoding::UTF_8 } else { source };
        self.kernel(
            &slots.0[source.index()],
            worth,
            Route { source, decodes: true, has_line_ends: true, stages, target },
        )
    }

    #[inline]
    fn kernel_over_text<'a>(&self, slot: &'a Slot, stages: Range<usize>, target: Target) -> Option<&'a Kernel> {
        self.kernel(slot, 1, Route { source: Encoding::UTF_8, decodes: false, has_line_ends: false, stages, target })
    }

    /// The whole pipeline, for `len` bytes of plain lines in `source`.
    #[inline]
    pub fn line_kernel(&self, source: Encoding, len: usize) -> Option<&Kernel> {
        self.kernel_from(&self.kernels.lines, worth_of(len), source, 0..self.stages.len(), Target::Bytes)
    }

    /// The same, for records with the syntax of `target`.
    #[inline]
    pub fn direct_kernel(&self, source: Encoding, target: Target, len: usize) -> Option<&Kernel> {
        // These never come second in a character.
        if let Target::Cells { delimiter, .. } = target
            && !(matches!(delimiter, b'\t' | b' '..b'0' | b':'..b'@')
                || (delimiter == b'|' && self.encode.to.is_unicode()))
        {
            return None;
        }
        let mut kinds = self.kernels.direct.iter().map(|kind| kind.get_or_init(|| (target, Box::default())));
        let (_, slots) = kinds.find(|kind| kind.0 == target)?;
        self.kernel_from(slots, worth_of(len), source, 0..self.stages.len(), target)
    }

    #[inline]
    pub fn decode_kernel(&self, source: Encoding) -> Option<&Kernel> {
        self.kernel_from(&self.kernels.decoding, 1, source, 0..0, Target::Text)
    }

    /// All text stages.
    #[inline]
    pub fn field_kernel(&self) -> Option<&Kernel> {
        self.kernel_over_text(&self.kernels.fields, 0..self.stages.len(), Target::Text)
    }

    /// All text stages, and the check that the output encoding holds the result.
    #[inline]
    pub fn value_kernel(&self) -> Option<&Kernel> {
        self.kernel_over_text(&self.kernels.values, 0..self.stages.len(), Target::HeldText)
    }

    /// One stage, so that another's trigger does not slow it down.
    #[inline]
    pub fn stage_kernel(&self, index: usize) -> Option<&Kernel> {
        self.kernel_over_text(&self.stages[index].kernel, index..index + 1, Target::Text)
    }

    /// The parts of [`line_kernel`](Self::line_kernel) before and after one stage, for lines that trigger only that.
    #[inline]
    pub fn kernels_around(&self, index: usize, source: Encoding, len: usize) -> Option<(&Kernel, &Kernel)> {
        // An ASCII line among Japanese ones is not Japanese, which a kernel over text could not tell.
        if source.is_japanese() && self.stages.iter().any(NamedStage::skips_japanese) {
            return None;
        }
        // These are asked for only in a large input, where one for whole lines has paid already.
        let worth = worth_of(len).max(RECORDS_TO_PAY / 100);
        let (stage, stages) = (&self.stages[index], index + 1..self.stages.len());
        let before = self.kernel_from(stage.before.get_or_init(Box::default), worth, source, 0..index, Target::Text);
        let rest =
            Route { source: Encoding::UTF_8, decodes: false, has_line_ends: true, stages, target: Target::Bytes };
        before.zip(self.kernel(&stage.after, worth, rest))
    }

    #[inline]
    pub fn encode_kernel(&self) -> Option<&Kernel> {
        self.kernel_over_text(&self.kernels.encoding, 0..0, Target::Bytes)
    }
}
