//! What travels with a record through the stages.

/// The first of the 256 code points that stand for bytes that did not decode.
const RAW_BYTES: u32 = 0x10_FF00;

/// Something that the report counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A byte that did not decode was escaped, replaced or dropped.
    InvalidByte,
    /// A character that the output encoding lacks was replaced or dropped.
    Unmappable,
    /// A character was written as an entity.
    Entity,
    /// A character arrived already destroyed, as U+FFFD or 锟斤拷.
    Destroyed,
    /// A CSV, JSON or SQL record did not parse.
    Malformed,
    /// A record went to the rejects file.
    Rejected,
    /// `truncate` cut a text short.
    Truncated,
    /// A file's declaration of its encoding was rewritten.
    Declaration,
}

impl Event {
    /// Every event, in the order of its number.
    pub const ALL: [Self; 8] = [
        Self::InvalidByte,
        Self::Unmappable,
        Self::Entity,
        Self::Destroyed,
        Self::Malformed,
        Self::Rejected,
        Self::Truncated,
        Self::Declaration,
    ];

    /// Whether a record with this event counts as damaged. What the pipeline was asked to do is no damage.
    pub fn is_damage(self) -> bool {
        !matches!(self, Self::Entity | Self::Truncated | Self::Declaration)
    }
}

/// The counts of one record, and its bytes that did not decode.
///
/// Such a byte travels in the text as one code point of U+10FF00-10FFFF until it is written as `\xhh`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    counts: [u64; Event::ALL.len()],
    has_raw_bytes: bool,
    /// The numbers of the first few kinds of mojibake that were undone, and then zeros.
    repairs: [u16; 3],
}

impl Context {
    /// Adds to the record's count of `event`.
    #[inline]
    pub fn count(&mut self, event: Event, times: usize) {
        self.counts[event as usize] += times as u64;
    }

    /// The record's count of `event` so far.
    #[inline]
    pub fn counted(&self, event: Event) -> u64 {
        self.counts[event as usize]
    }

    /// Whether anything has been counted.
    #[inline]
    pub fn has_events(&self) -> bool {
        self.counts.iter().any(|&count| count != 0) || self.repairs[0] != 0
    }

    /// Takes note that a kind of mojibake was undone. Its number is not zero.
    #[doc(hidden)]
    pub fn note_repair(&mut self, kind: u16) {
        if let Some(slot) = self.repairs.iter_mut().find(|slot| **slot == 0 || **slot == kind) {
            *slot = kind;
        }
    }

    /// The kinds of mojibake that were undone.
    #[doc(hidden)]
    pub fn repairs(&self) -> impl Iterator<Item = u16> {
        self.repairs.into_iter().take_while(|&kind| kind != 0)
    }

    /// Whether the record holds a byte that did not decode.
    #[inline]
    pub fn has_raw_bytes(&self) -> bool {
        self.has_raw_bytes
    }

    /// The undecoded byte that `ch` stands for, if any. A stage should pass such a character on.
    #[inline]
    pub fn raw_byte(&self, ch: char) -> Option<u8> {
        (self.has_raw_bytes() && Self::is_reserved(ch)).then_some(ch as u8)
    }

    /// Returns the character that stands for an undecoded `byte` from now on in this record.
    pub fn carry_raw_byte(&mut self, byte: u8) -> char {
        self.note_raw_bytes();
        char::from_u32(RAW_BYTES + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    pub(crate) fn note_raw_bytes(&mut self) {
        self.has_raw_bytes = true;
    }

    /// Whether `ch` would stand for a byte, in a record that holds undecoded bytes.
    #[inline]
    pub fn is_reserved(ch: char) -> bool {
        ch as u32 >= RAW_BYTES
    }
}
