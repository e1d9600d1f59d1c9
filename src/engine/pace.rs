//! How many lines to take at once on a short cut that may not hold for all. This changes speed, never results.

/// With no more than this much ASCII between triggers, it is quicker to show the stage every line than to stop at each.
const DENSE: usize = 400;
const MOST: usize = 16 << 10;
/// The most lines that go straight to the record path, after tries that all came to nothing.
const LONGEST_REST: u8 = 32;

/// Rests a short cut that keeps failing.
#[derive(Clone, Copy, Default)]
pub struct Backoff {
    /// How many more lines go straight to the record path, and how many will after the next failure.
    resting: u8,
    next_rest: u8,
}

impl Backoff {
    /// Whether the next line is to go without a try.
    pub fn rests(&mut self) -> bool {
        self.resting.checked_sub(1).map(|left| self.resting = left).is_some()
    }

    pub fn note(&mut self, has_worked: bool) {
        (self.resting, self.next_rest) = if has_worked {
            (0, self.next_rest / 2)
        } else {
            (self.next_rest, LONGEST_REST.min(2 * self.next_rest + 1))
        };
    }
}

#[derive(Clone, Copy, Default)]
pub struct Pace {
    len: u16,
    backoff: Backoff,
}

impl Pace {
    /// How many bytes to take beyond one line, after the lines `spared` needed no short cut. `None` for the record path.
    pub fn next_len(&mut self, spared: &[u8]) -> Option<usize> {
        if self.backoff.rests() {
            return None;
        }
        let len = usize::from(self.len);
        self.len =
            if spared.len() < DENSE && spared.is_ascii() { MOST.min(2 * len + DENSE / 4) } else { len / 8 } as u16;
        Some(len.min(self.len.into()))
    }

    /// Takes note that `done` bytes could be taken, of `tried`.
    pub fn took(&mut self, done: usize, tried: usize) {
        if done < tried {
            self.len = self.len.min(done.min(MOST) as u16);
        }
        self.backoff.note(done > 0);
    }
}
