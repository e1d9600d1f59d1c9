//! A checked pipeline, with the kernels that are derived from it.

use crate::kernel::{Kernel, Route, Target};
use crate::record::InputSettings;
use hanpipe_builtin::{decode::Decode, encode::Encode};
use hanpipe_charset::{Detector, Encoding, Family};
use hanpipe_stage::{Context, Hint, Outcome, Reject, Stage, catch_panic};
use std::ops::Range;
use std::sync::OnceLock;

/// Each record has a bit for each stage that changed it.
pub const MAX_STAGES: usize = u64::BITS as usize;

pub struct Plan {
    pub detector: Detector,
    pub decode: Decode,
    pub stages: Vec<NamedStage>,
    pub encode: Encode,
    pub input: InputSettings,
    pub needs_rejects: bool,
    /// Off only to test the kernels against the record path.
    pub uses_kernels: bool,
    pub kernels: Kernels,
}

pub struct NamedStage {
    pub name: String,
    stage: Box<dyn Stage>,
    pairs: OnceLock<Option<Vec<[char; 2]>>>,
    kernel: OnceLock<Kernel>,
}

impl NamedStage {
    pub fn new(name: String, stage: Box<dyn Stage>) -> Self {
        Self { name, stage, pairs: OnceLock::new(), kernel: OnceLock::new() }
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

    /// `None` if the stage panicked.
    pub fn trigger_pairs(&self) -> Option<&[[char; 2]]> {
        self.pairs.get_or_init(|| catch_panic(|| self.stage.trigger_pairs()).ok()).as_deref()
    }
}

type PerEncoding = [OnceLock<Box<Kernel>>; Encoding::COUNT];

/// Each is made when it is first needed.
pub struct Kernels {
    lines: PerEncoding,
    decoding: PerEncoding,
    fields: OnceLock<Kernel>,
    values: OnceLock<Kernel>,
    encoding: OnceLock<Kernel>,
}

impl Default for Kernels {
    fn default() -> Self {
        let (fields, values, encoding) = Default::default();
        Self {
            lines: [const { OnceLock::new() }; _],
            decoding: [const { OnceLock::new() }; _],
            fields,
            values,
            encoding,
        }
    }
}

impl Plan {
    fn usable<'a>(&self, kernel: impl FnOnce() -> &'a Kernel) -> Option<&'a Kernel> {
        self.uses_kernels.then(kernel).filter(|kernel| !kernel.is_useless())
    }

    #[inline]
    fn kernel_from<'a>(
        &self,
        slots: &'a PerEncoding,
        source: Encoding,
        stages: Range<usize>,
        target: Target,
    ) -> Option<&'a Kernel> {
        // UTF-16 and UTF-32 have been transcoded by now.
        let source = if source.family() == Family::Wide { Encoding::UTF_8 } else { source };
        self.usable(|| {
            slots[source.index()]
                .get_or_init(|| Kernel::new(self, Route { source, decodes: true, stages, target }).into())
        })
    }

    #[inline]
    fn kernel_over_text<'a>(
        &self,
        slot: &'a OnceLock<Kernel>,
        stages: Range<usize>,
        target: Target,
    ) -> Option<&'a Kernel> {
        self.usable(|| {
            slot.get_or_init(|| Kernel::new(self, Route { source: Encoding::UTF_8, decodes: false, stages, target }))
        })
    }

    /// The whole pipeline, for plain lines in `source`.
    #[inline]
    pub fn line_kernel(&self, source: Encoding) -> Option<&Kernel> {
        self.kernel_from(&self.kernels.lines, source, 0..self.stages.len(), Target::Bytes)
    }

    #[inline]
    pub fn decode_kernel(&self, source: Encoding) -> Option<&Kernel> {
        self.kernel_from(&self.kernels.decoding, source, 0..0, Target::Text)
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

    #[inline]
    pub fn encode_kernel(&self) -> Option<&Kernel> {
        self.kernel_over_text(&self.kernels.encoding, 0..0, Target::Bytes)
    }
}
