//! A kernel converts text by one table lookup for each code, with SIMD for all the rest.
//!
//! It has no rules of its own, and knows no format. It asks its [`Fill`] about each code when that is first seen, and
//! stops at any that needs more than an entry can hold.
#![allow(unsafe_code)]

mod batch;
mod codes;
mod entry;
mod fill;
mod pairs;
mod progress;
mod run;
mod store;
mod table;
mod verbatim;
mod write;

pub use fill::{Fill, Translation, Untranslatable};
pub use pairs::Pairs;
pub use progress::{LineNotes, Progress, Stop, TRACKED_STAGES};
pub use table::Options;

use hanpipe_vector::{ByteSet, whole_lines_len};
use std::ops::Range;
use table::Table;

/// Each method takes a range of `input` that starts at a code. Bytes after it are only read ahead, which is quicker than
/// stopping short.
pub struct Kernel(Table);

impl Kernel {
    pub fn new(options: Options, pairs: Pairs, filler: Box<dyn Fill>) -> Self {
        Self(Table::new(options, pairs, filler))
    }

    /// Whether it stops at all of ASCII, as it does for a stage without hints, or at a byte that it must copy.
    #[inline]
    pub fn is_useless(&self) -> bool {
        self.0.is_useless
    }

    pub fn is_verbatim(&self) -> bool {
        self.0.options.is_verbatim
    }

    /// The bytes that it does not just copy.
    pub fn changing(&self) -> &ByteSet {
        &self.0.stops
    }

    /// How many bytes at the start of `input` would just be copied.
    #[inline]
    pub fn copied_len(&self, input: &[u8]) -> usize {
        hanpipe_vector::len_before(input, &self.0.stops)
    }

    #[inline]
    fn run(&self, input: &[u8], range: Range<usize>, notes: Option<&mut LineNotes>, out: &mut Vec<u8>) -> Progress {
        if self.is_verbatim() {
            verbatim::copy(input, range, &self.0.options, out)
        } else {
            run::Run::new(&self.0, input, range, notes).convert(out)
        }
    }

    /// Appends what `input[range]` becomes, up to the first code that it stops at.
    #[inline]
    pub fn convert(&self, input: &[u8], range: Range<usize>, out: &mut Vec<u8>) -> Progress {
        self.run(input, range, None, out)
    }

    /// [`convert`](Self::convert) for a kernel that writes text. It appends all or nothing.
    #[inline]
    pub fn convert_text(&self, input: &[u8], range: Range<usize>, out: &mut String) -> Option<Progress> {
        assert!(self.0.options.writes_text);
        let written = out.len();
        // SAFETY: such a kernel writes only ASCII, entries that were checked to be UTF-8, and validated input.
        let progress = self.convert(input, range, unsafe { out.as_mut_vec() });
        if progress.stop.is_some() {
            out.truncate(written);
            return None;
        }
        Some(progress)
    }

    /// [`convert`](Self::convert) for whole lines, with notes on them. It takes back any line that it stops in.
    ///
    /// Its [`Fill`] must write one line feed for a line feed, and none for anything else.
    #[inline]
    pub fn convert_lines(
        &self,
        input: &[u8],
        lines: Range<usize>,
        notes: &mut LineNotes,
        out: &mut Vec<u8>,
    ) -> Progress {
        let written = out.len();
        let mut progress = self.run(input, lines.clone(), Some(notes), out);
        if progress.stop.is_some() {
            progress.at = lines.start + whole_lines_len(&input[lines.start..progress.at]);
            out.truncate(written + whole_lines_len(&out[written..]));
        }
        progress
    }

    /// [`convert_lines`](Self::convert_lines) for a kernel that writes text.
    #[inline]
    pub fn convert_text_lines(
        &self,
        input: &[u8],
        lines: Range<usize>,
        notes: &mut LineNotes,
        out: &mut String,
    ) -> Progress {
        assert!(self.0.options.writes_text);
        // SAFETY: as in `convert_text`, and the output is cut only after a line feed.
        self.convert_lines(input, lines, notes, unsafe { out.as_mut_vec() })
    }
}
