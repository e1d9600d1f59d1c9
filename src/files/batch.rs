//! Naming the finished files of a mirror, many after one sync.

use super::atomic::AtomicFile;
use crate::message::name_of;
use crate::report::Error;
use std::io;
use std::sync::{Mutex, PoisonError};

/// To sync this much takes longer than a sync's fixed cost, so there is no more to gain by waiting.
const MAX_BYTES: u64 = 16 << 20;

pub struct Batch {
    /// Each waiting file is open.
    max_files: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// With the name of each one's input.
    waiting: Vec<(String, AtomicFile)>,
    bytes: u64,
    failures: Vec<(String, Error)>,
}

impl Batch {
    pub fn new(max_files: usize) -> Self {
        Self { max_files, state: Mutex::default() }
    }

    /// Takes the whole output of `input`. The lock is held through a sync, so that no more files are open than allowed.
    pub fn add(&self, input: String, file: AtomicFile) {
        let len = file.file().metadata().map_or(MAX_BYTES, |metadata| metadata.len());
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.waiting.push((input, file));
        state.bytes += len;
        if state.waiting.len() >= self.max_files || state.bytes >= MAX_BYTES {
            state.commit();
        }
    }

    /// Names the files that still wait. Returns each input whose output got no name.
    pub fn finish(&self) -> Vec<(String, Error)> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.commit();
        std::mem::take(&mut state.failures)
    }
}

impl State {
    fn commit(&mut self) {
        let is_synced = sync_together(self.waiting.iter().map(|(_, file)| file)).unwrap_or(false);
        for (input, file) in self.waiting.drain(..) {
            let output = name_of(file.path());
            let synced = if is_synced { Ok(()) } else { file.file().sync_all() };
            if let Err(error) = synced.and_then(|()| file.give_name()) {
                self.failures.push((input, Error::io("write", output, error)));
            }
        }
        self.bytes = 0;
    }
}

/// Syncs the file systems that `files` are on, if that is likely to be quicker than to sync each file.
#[cfg(target_os = "linux")]
fn sync_together<'a>(files: impl ExactSizeIterator<Item = &'a AtomicFile>) -> io::Result<bool> {
    /// It also waits for what other programs have written there.
    const MIN_FILES: usize = 16;
    /// FUSE does not pass it on to its server.
    const FUSE: rustix::fs::FsWord = 0x6573_5546;
    if files.len() < MIN_FILES {
        return Ok(false);
    }
    let mut devices = std::collections::HashSet::new();
    for file in files.map(AtomicFile::file) {
        if devices.insert(rustix::fs::fstat(file)?.st_dev) {
            if rustix::fs::fstatfs(file)?.f_type == FUSE {
                return Ok(false);
            }
            rustix::fs::syncfs(file)?;
        }
    }
    Ok(true)
}

#[cfg(not(target_os = "linux"))]
fn sync_together<'a>(_: impl ExactSizeIterator<Item = &'a AtomicFile>) -> io::Result<bool> {
    Ok(false)
}
