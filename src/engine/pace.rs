//! How many lines to take around a stage that one of them triggers. This changes speed, never results.

/// With no more than this much ASCII between triggers, it is quicker to show the stage every line than to stop at each.
const DENSE: usize = 400;
const MOST: usize = 16 << 10;
/// After a line that had to be done again on the record path, this many go straight there.
const REST: u8 = 6;

#[derive(Clone, Copy, Default)]
pub struct Pace {
    len: u16,
    resting: u8,
}

impl Pace {
    /// How many more bytes to take, at a trigger that came after the lines `spared`. `None` for the record path.
    pub fn after_trigger(&mut self, spared: &[u8]) -> Option<usize> {
        let len = usize::from(self.len);
        self.len =
            if spared.len() < DENSE && spared.is_ascii() { MOST.min(2 * len + DENSE / 4) } else { len / 8 } as u16;
        let is_resting = self.resting > 0;
        self.resting -= u8::from(is_resting);
        (!is_resting).then_some(len.min(self.len.into()))
    }

    /// Only `done` bytes of those could be taken.
    pub fn fell_short(&mut self, done: usize) {
        (self.len, self.resting) = (self.len.min(done.min(MOST) as u16) / 2, if done == 0 { REST } else { 0 });
    }
}
