//! Spending little on a fast path that keeps failing. This changes speed, never results.

/// The most attempts that are left out after a failure.
const MAX_SKIPS: u8 = 32;

/// Exponential back-off.
#[derive(Clone, Copy, Default)]
pub struct Backoff {
    skips_left: u8,
    skips_after_failure: u8,
}

impl Backoff {
    /// Whether to leave out this attempt.
    pub fn skips(&mut self) -> bool {
        if self.skips_left == 0 {
            return false;
        }
        self.skips_left -= 1;
        true
    }

    pub fn succeeded(&mut self) {
        self.skips_left = 0;
        self.skips_after_failure /= 2;
    }

    pub fn failed(&mut self) {
        self.skips_left = self.skips_after_failure;
        self.skips_after_failure = MAX_SKIPS.min(2 * self.skips_after_failure + 1);
    }
}

const MAX_GROUP: usize = 16 << 10;
const MIN_GROWTH: usize = 100;

/// How many bytes of lines to take at once on a path that may have to take some back.
#[derive(Clone, Copy, Default)]
pub struct GroupSize {
    /// Beyond the first line.
    len: usize,
    pub backoff: Backoff,
}

impl GroupSize {
    /// The size to try now. The next will be larger.
    pub fn grow(&mut self) -> usize {
        let len = self.len;
        self.len = MAX_GROUP.min(2 * len + MIN_GROWTH);
        len
    }

    /// The size to try now, where the path is seldom needed.
    pub fn shrink(&mut self) -> usize {
        self.len /= 8;
        self.len
    }

    /// Takes note that `done` bytes could be taken, of `tried`.
    pub fn took(&mut self, done: usize, tried: usize) {
        if done < tried {
            self.len = self.len.min(done);
        }
        if done > 0 {
            self.backoff.succeeded();
        } else {
            self.backoff.failed();
        }
    }
}
