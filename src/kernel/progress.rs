//! What a kernel tells of its work.

/// A kernel tells apart the changes of this many stages.
pub const TRACKED_STAGES: usize = u8::BITS as usize;

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The end of the range, or the code that it stopped at.
    pub at: usize,
    pub stop: Option<Stop>,
    /// Counted only where there are no [`LineNotes`].
    pub entities: usize,
    /// A bit for each of its stages that changed something. The last bit stands for all further stages.
    pub changed: u8,
}

/// Why a kernel stopped early.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// The line starts with its marker.
    Marker,
    /// The stage at this position among its own must see the text.
    Trigger(usize),
    Other,
}

/// What happened in one line.
#[derive(Clone, Copy, Default)]
pub struct LineNote {
    /// Where the line's last byte is in the input.
    pub at: usize,
    pub entities: usize,
    /// As in [`Progress`], if changes are wanted.
    pub changed: u8,
}

impl LineNote {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.entities == 0 && self.changed == 0
    }
}

/// A note for each line in which something happened.
#[derive(Default)]
pub struct LineNotes {
    pub(super) notes: Vec<LineNote>,
    pub(super) wants_changes: bool,
}

impl LineNotes {
    #[inline]
    pub fn start(&mut self, wants_changes: bool) -> &mut Self {
        self.notes.clear();
        self.wants_changes = wants_changes;
        self
    }

    /// Those of the lines before `end`.
    #[inline]
    pub fn before(&self, end: usize) -> impl Iterator<Item = &LineNote> {
        self.notes.iter().take_while(move |note| note.at < end)
    }
}
