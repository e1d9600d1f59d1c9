//! The constants of the Markov model. `examples/fit` fits them, and prints the values below.

use crate::model::Cost;

/// What the detector holds against each unusual event, in quarter bits.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Penalties {
    /// Changing to an encoding that the input has given no reason to expect.
    pub foreign: Cost,
    /// How much less that is for each halving of a short input, whose few lines say little of what to expect.
    pub few_lines: Cost,
    /// Changing between UTF-8 and the input's main legacy encoding, which many logs do.
    pub mix: Cost,
    /// Leaving UTF-8 in an input that is all valid UTF-8.
    pub disbelief: Cost,
    /// That a change is inside a line.
    pub inline: Cost,
    /// How much less an encoding's first stretch says of its rate than each further one does.
    pub first_stretch: Cost,
    /// That a segment is binary junk.
    pub junk: Cost,
    /// A cut UTF-8 character beside a whole one.
    pub cut_utf8: Cost,
    /// Other bytes that are no code, in UTF-8 or a single-byte page.
    pub bad_bytes: Cost,
}

impl Default for Penalties {
    fn default() -> Self {
        Self {
            foreign: 260,
            few_lines: 28,
            mix: 24,
            disbelief: 72,
            inline: 32,
            first_stretch: 24,
            junk: 144,
            cut_utf8: 44,
            bad_bytes: 56,
        }
    }
}
