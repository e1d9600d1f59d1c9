//! The bytes of one block.

use crate::record::{BLOCK, KEPT_CAPACITY};

/// What is read beyond a block's length at first, in the hope that the last record ends there.
pub const SLACK: usize = 1 << 10;

/// Bytes in storage that stays initialised, so that it can be read into again at no cost.
#[derive(Default)]
pub struct Buffer {
    storage: Vec<u8>,
    len: usize,
}

impl Buffer {
    pub fn bytes(&self) -> &[u8] {
        &self.storage[..self.len]
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns the bytes that it had.
    pub fn replace(&mut self, bytes: Vec<u8>) -> Vec<u8> {
        self.storage.truncate(self.len);
        self.len = bytes.len();
        std::mem::replace(&mut self.storage, bytes)
    }

    pub fn clear(&mut self) {
        self.len = 0;
        if self.storage.len() > KEPT_CAPACITY {
            self.storage = Vec::new();
        }
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = len;
        if len > KEPT_CAPACITY {
            // So long a record needs all the memory that it can get.
            self.storage.truncate(len);
            self.storage.shrink_to_fit();
        }
    }

    /// The storage from the end of its bytes to `goal`. What is put there counts only after [`advance`](Self::advance).
    pub fn room_up_to(&mut self, goal: usize) -> &mut [u8] {
        if self.storage.is_empty() {
            // Fresh zeroed memory costs nothing until it is touched, which matters for short inputs.
            self.storage = vec![0; goal.max(BLOCK + SLACK)];
        } else if self.storage.len() < goal {
            self.storage.reserve_exact(goal - self.storage.len());
            self.storage.resize(goal, 0);
        }
        &mut self.storage[self.len..goal]
    }

    pub fn advance(&mut self, len: usize) {
        self.len += len;
    }
}
