//! Compressing a stream on several threads.

use crate::engine::{Compression, Control};
use std::fs::File;
use std::io::{self, Write};
use std::{panic, thread};

/// So much is compressed by itself. It fills a block of bzip2 and the dictionary of xz several times.
const FRAME: usize = 4 << 20;

/// Gathers a frame for each thread. All but the last are full, so the output does not depend on the threads.
pub struct Frames<'a> {
    output: &'a File,
    compression: Option<Compression>,
    control: &'a Control,
    pending: Vec<u8>,
    max_pending: usize,
}

impl<'a> Frames<'a> {
    pub fn new(output: &'a File, compression: Option<Compression>, threads: usize, control: &'a Control) -> Self {
        Self { output, compression, control, pending: Vec::new(), max_pending: threads * FRAME }
    }
}

impl Write for Frames<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() == self.max_pending {
            self.flush()?;
        }
        let len = bytes.len().min(self.max_pending - self.pending.len());
        self.pending.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.control.check()?;
        match self.compression {
            Some(compression) => write_compressed(self.output, compression, &self.pending)?,
            None => self.output.write_all(&self.pending)?,
        }
        self.pending.clear();
        Ok(())
    }
}

fn write_compressed(mut output: &File, compression: Compression, bytes: &[u8]) -> io::Result<()> {
    let compress = |frame| {
        let mut compressed = Vec::new();
        compression.compress(frame, &mut compressed).map(|()| compressed)
    };
    thread::scope(|scope| {
        let spawn = |frame| thread::Builder::new().spawn_scoped(scope, move || compress(frame));
        for worker in bytes.chunks(FRAME).map(spawn).collect::<io::Result<Vec<_>>>()? {
            output.write_all(&worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?)?;
        }
        Ok(())
    })
}
