//! The table from codes to entries, each filled when its code is first seen.

use super::codes;
use super::entry::Entry;
use super::fill::{Fill, Translation, Untranslatable};
use super::pairs::{Edges, Pairs};
use super::store::Store;
use hanpipe_charset::Family;
use hanpipe_stage::catch_panic;
use hanpipe_vector::ByteSet;
use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

/// A kernel stops at codes with long outputs beyond this many.
const MAX_STORED: usize = 1 << 15;

/// What a kernel reads and writes.
pub struct Options {
    pub family: Family,
    /// Whether the input has been decoded already.
    pub reads_text: bool,
    /// Whether the output is always UTF-8, and so may go to a `String`.
    pub writes_text: bool,
    /// Whether it copies UTF-8, which needs no table.
    pub is_verbatim: bool,
    /// It stops at a line whose first byte after blanks is this, which is ASCII.
    pub line_marker: Option<u8>,
    /// Whether many codes may become more than four bytes.
    pub has_long_outputs: bool,
    /// It is of no use unless it leaves all of these bytes alone.
    pub must_copy: Vec<u8>,
}

pub struct Table {
    pub options: Options,
    /// By [`codes::code_at`]'s index.
    pub entries: Box<[AtomicU64]>,
    pub store: Store,
    /// See [`codes::lens`].
    pub lens: [u8; 256],
    /// The bytes that cannot simply be copied.
    pub stops: ByteSet,
    pub is_useless: bool,
    pairs: Pairs,
    /// For each entry, its [`Edges::keys`].
    edge_keys: Box<[AtomicU32]>,
    filler: Box<dyn Fill>,
}

/// The buffers of a [`Translation`], of which there are thousands at the start of a job.
#[derive(Default)]
struct Buffers {
    text: String,
    spare: String,
    output: Vec<u8>,
}

impl Table {
    pub fn new(options: Options, pairs: Pairs, filler: Box<dyn Fill>) -> Self {
        let family = options.family;
        let len = codes::table_len(if options.is_verbatim { Family::SingleByte } else { family });
        let mut table = Self {
            entries: zeroed_table(len, family),
            // NUL is always stored.
            store: Store::with_room_for(if options.has_long_outputs { len.min(MAX_STORED) } else { 1 }),
            lens: codes::lens(family),
            stops: ByteSet::default(),
            is_useless: false,
            edge_keys: zeroed_table(if pairs.is_empty() { 0 } else { len }, family),
            options,
            pairs,
            filler,
        };
        if let Some(nothing) = table.entries.get_mut(usize::from(codes::nothing(codes::shape(family)))) {
            *nothing.get_mut() = Entry::NOTHING.0;
        }
        let ascii: Vec<Entry> = (0..0x80).map(|byte| table.fill(byte.into(), &[byte])).collect();
        let is_copied = |byte: u8| ascii.get(usize::from(byte)).is_some_and(|entry| entry.copies(byte));
        table.stops = ByteSet::new(|byte| !is_copied(byte) || Some(byte) == table.options.line_marker);
        table.is_useless = ascii[0x20..0x7F].iter().all(|entry| entry.is_stop())
            || !table.options.must_copy.iter().all(|&byte| is_copied(byte));
        table
    }

    pub fn has_pairs(&self) -> bool {
        !self.pairs.is_empty()
    }

    /// The stage that the codes at these indexes trigger together, if any. Their entries must be filled.
    #[inline]
    pub fn pair_trigger(&self, first: usize, second: usize) -> Option<usize> {
        self.pairs.trigger(self.edge_keys.get(first)?.load(Relaxed), self.edge_keys.get(second)?.load(Relaxed))
    }

    /// The entry at `second`, if both are fast and no pair.
    #[inline]
    pub fn fast_unless_pair(&self, first: usize, second: usize) -> Option<Entry> {
        let before = Entry(self.entries[first].load(Acquire));
        let entry = Entry(self.entries[second].load(Acquire));
        (before.is_fast() && entry.is_fast() && self.pair_trigger(first, second).is_none()).then_some(entry)
    }

    /// Fills and returns the entry at `index`, that of `code`. Threads that race here store entries that mean the same.
    #[cold]
    pub fn fill(&self, index: usize, code: &[u8]) -> Entry {
        thread_local!(static BUFFERS: Cell<Buffers> = Cell::default());
        let mut buffers = BUFFERS.take();
        let entry = match catch_panic(|| self.new_entry(index, code, &mut buffers)) {
            Ok(Ok(entry)) => entry,
            Ok(Err(Untranslatable::Trigger(stage))) => Entry::triggering(stage),
            Ok(Err(Untranslatable::Other)) | Err(_) => Entry::STOP,
        };
        BUFFERS.set(buffers);
        self.entries[index].store(entry.0, Release);
        entry
    }

    fn new_entry(&self, index: usize, code: &[u8], buffers: &mut Buffers) -> Result<Entry, Untranslatable> {
        let Buffers { text, spare, output } = buffers;
        text.clear();
        spare.clear();
        output.clear();
        let mut translation = Translation {
            text,
            spare,
            output,
            changed: 0,
            is_entity: false,
            pairs: &self.pairs,
            edges: Edges::default(),
        };
        self.filler.translate(code, &mut translation)?;
        let Translation { output, changed, is_entity, edges, .. } = translation;
        // Writing to a `String` relies on this.
        if self.options.writes_text && str::from_utf8(output).is_err() {
            return Err(Untranslatable::Other);
        }
        if let Some(keys) = edges.keys() {
            self.edge_keys[index].store(keys, Relaxed);
        }
        let stored = self.store.output(output, is_entity).ok_or(Untranslatable::Other)?;
        let entry = Entry::new(stored, output != code, changed, edges.ends_filter(), edges.starts_filter());
        let is_marker = self.options.line_marker.is_some_and(|marker| code == [marker]);
        // Only a close look tells what is before these.
        Ok(if is_marker || edges.pairs_after_ascii() { entry.slowed() } else { entry })
    }
}

/// Zeros, which take memory only where they are used.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn zeroed_table<T: bytemuck::Zeroable>(len: usize, family: Family) -> Box<[T]> {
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
