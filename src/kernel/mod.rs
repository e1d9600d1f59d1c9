//! The fast path: decoding, every stage that maps one character at a time, and encoding, as one table lookup.
//!
//! A kernel has no rules of its own. [`fill`] gets each entry from the record path's parts when its code is
//! first seen, and the kernel stops at anything that needs more.
#![allow(unsafe_code)]

mod batch;
mod codes;
mod entry;
mod fill;
mod run;
mod store;
mod verbatim;
mod weave;

pub use fill::{Route, Target};

use crate::plan::Plan;
use entry::Entry;
use hanpipe_charset::Family;
use hanpipe_vector::ByteSet;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64};
use store::Store;

/// A kernel tells apart the changes of this many stages.
pub const TRACKED_STAGES: usize = 8;

/// Codes with long outputs beyond this many take the record path.
const MOST_STORED: usize = 1 << 15;

pub struct Kernel {
    route: Route,
    /// By [`codes::code_at`]'s index.
    entries: Box<[AtomicU64]>,
    store: Store,
    /// See [`codes::lens`].
    lens: [u8; 256],
    /// For each entry, the characters that it is in a pair.
    roles: Box<[AtomicU32]>,
    pairs: fill::Pairs,
    /// The bytes that cannot simply be copied; and those with `{`, where a line may be JSON.
    stops: [ByteSet; 2],
    is_useless: bool,
    /// Whether [`verbatim`] stands in for the table.
    is_verbatim: bool,
}

/// What makes a kernel stop, beyond what it cannot do.
#[derive(Clone, Copy, Default)]
pub struct StopAt {
    /// A line that starts with `{`.
    pub json: bool,
    /// A character that is written as an entity.
    pub entities: bool,
}

/// What a kernel did.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The end of the range, or the code that it stopped at.
    pub at: usize,
    pub entities: usize,
    /// A bit for each stage of the route that changed something. The last bit stands for all further stages.
    pub changed: u8,
    /// The stage of the route whose hint it stopped at, if that is known.
    pub trigger: Option<usize>,
}

impl Kernel {
    pub fn new(plan: &Plan, route: Route) -> Self {
        let is_verbatim = route.keeps_utf8(plan);
        let len = codes::table_len(if is_verbatim { Family::SingleByte } else { route.source.family() });
        // Without stages, only NUL is stored.
        let store = Store::with_room_for(if route.stages.is_empty() { 1 } else { len.min(MOST_STORED) });
        let pairs = fill::Pairs::new(plan, &route);
        let (entries, roles) = (
            new_table(len, route.source.family()),
            new_table(if pairs.is_empty() { 0 } else { len }, route.source.family()),
        );
        let mut kernel = Self {
            lens: codes::lens(route.source.family()),
            route,
            entries,
            store,
            roles,
            pairs,
            stops: [ByteSet::default(); 2],
            is_useless: false,
            is_verbatim,
        };
        if let Some(nothing) = kernel.entries.get_mut(usize::from(codes::nothing(codes::shape(kernel.family())))) {
            *nothing.get_mut() = Entry::NOTHING.0;
        }
        let ascii: Vec<Entry> = (0..0x80).map(|byte| kernel.fill(plan, byte.into(), &[byte])).collect();
        let stops = |byte: u8| ascii.get(usize::from(byte)).is_none_or(|entry| !entry.copies(byte));
        kernel.stops = [ByteSet::new(stops), ByteSet::new(|byte| stops(byte) || byte == b'{')];
        kernel.is_useless = ascii[0x20..0x7F].iter().all(|entry| entry.needs_record())
            || crate::record::direct::syntax(kernel.route.target).into_iter().any(stops);
        kernel
    }

    /// Whether it stops at all of ASCII, as it does for a stage without hints, or would upset its target's syntax.
    pub fn is_useless(&self) -> bool {
        self.is_useless
    }

    /// Appends what `input[range]` becomes, up to the first code that needs the record path.
    ///
    /// `range` starts at a code. Bytes after it are only read ahead, which is quicker than stopping short.
    #[inline]
    pub fn convert(
        &self,
        plan: &Plan,
        input: &[u8],
        range: Range<usize>,
        stop_at: StopAt,
        out: &mut Vec<u8>,
    ) -> Progress {
        if self.is_verbatim {
            let len = verbatim::copy(&self.route, &input[range.clone()], stop_at, out);
            return Progress { at: range.start + len, ..Progress::default() };
        }
        run::Run::new(self, plan, input, range, stop_at).convert(out)
    }

    /// [`convert`](Self::convert) for a route that ends in text. It appends all or nothing.
    #[inline]
    pub fn convert_text(&self, plan: &Plan, input: &[u8], range: Range<usize>, out: &mut String) -> Option<Progress> {
        assert!(self.route.ends_in_text());
        let (start, end) = (out.len(), range.end);
        // SAFETY: on such a route each entry is whole characters of UTF-8, and only those are copied.
        let progress = self.convert(plan, input, range, StopAt::default(), unsafe { out.as_mut_vec() });
        if progress.at < end {
            out.truncate(start);
        }
        (progress.at == end).then_some(progress)
    }

    /// [`convert`](Self::convert) for whole lines. Where it stops, it takes back the line that it stops in.
    #[inline]
    pub fn convert_lines(
        &self,
        plan: &Plan,
        input: &[u8],
        lines: Range<usize>,
        stop_at: StopAt,
        out: &mut Vec<u8>,
    ) -> Progress {
        let written = out.len();
        let mut progress = self.convert(plan, input, lines.clone(), stop_at, out);
        if progress.at < lines.end {
            // A line feed is written for a line feed, and for nothing else.
            let line_start =
                |bytes: &[u8], from: usize| memchr::memrchr(b'\n', &bytes[from..]).map_or(from, |feed| from + feed + 1);
            let (kept, stop) = (line_start(out, written), progress.at);
            progress.at = line_start(&input[..stop], lines.start);
            if progress.entities > 0 {
                progress.entities -= self.convert(plan, input, progress.at..stop, stop_at, out).entities;
            }
            out.truncate(kept);
        }
        progress
    }

    /// [`convert_lines`](Self::convert_lines) for a route that ends in text.
    #[inline]
    pub fn convert_text_lines(
        &self,
        plan: &Plan,
        input: &[u8],
        lines: Range<usize>,
        stop_at: StopAt,
        out: &mut String,
    ) -> Progress {
        assert!(self.route.ends_in_text());
        // SAFETY: as in `convert_text`.
        self.convert_lines(plan, input, lines, stop_at, unsafe { out.as_mut_vec() })
    }

    /// How many bytes at the start of `input` would just be copied.
    #[inline]
    pub fn copied_len(&self, input: &[u8], stop_at: StopAt) -> usize {
        hanpipe_vector::len_before(input, &self.stops[usize::from(stop_at.json)])
    }

    /// The stage that the codes at these indexes trigger together, if any. Their entries must be filled.
    #[inline]
    fn pair_trigger(&self, first: usize, second: usize) -> Option<usize> {
        self.pairs.trigger(self.roles.get(first)?.load(Relaxed), self.roles.get(second)?.load(Relaxed))
    }

    /// The entry at `second`, if both are fast and no pair.
    #[inline]
    fn fast_unless_pair(&self, first: usize, second: usize) -> Option<Entry> {
        let (before, entry) = (Entry(self.entries[first].load(Acquire)), Entry(self.entries[second].load(Acquire)));
        (before.is_fast() && entry.is_fast() && self.pair_trigger(first, second).is_none()).then_some(entry)
    }

    fn family(&self) -> Family {
        self.route.source.family()
    }
}

/// Whether only blanks are before `at` in its line.
fn starts_line(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rfind(|byte| !matches!(byte, b' ' | b'\t')).is_none_or(|byte| matches!(byte, b'\n' | b'\r'))
}

/// Zeros, which take memory only where they are used.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn new_table<T: bytemuck::Zeroable>(len: usize, family: Family) -> Box<[T]> {
    let table: Box<[T]> = bytemuck::zeroed_slice_box(len);
    // Each page would fault twice, to be read and to be written, and the second would interrupt the other workers. For
    // the parts that CJK text fills, one call is far cheaper.
    #[cfg(target_os = "linux")]
    for dense in codes::usual(family).iter().filter_map(|&(start, end)| table.get(start..end)) {
        let page = dense.as_ptr().cast_mut().map_addr(|address| address & !0xFFF);
        // SAFETY: the pages are within the table, and this advice changes no byte. Where it is refused, they fault as usual.
        let _ = unsafe { rustix::mm::madvise(page.cast(), size_of_val(dense), rustix::mm::Advice::LinuxPopulateWrite) };
    }
    table
}
