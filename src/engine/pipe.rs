//! Reading a pipe without waiting on it for long, so that `tail -f` shows lines as they come.

use crate::record::BLOCK;
use crossbeam_channel::{Receiver, RecvTimeoutError};
use std::io::{self, Cursor, ErrorKind, Read};
use std::time::{Duration, Instant};

/// A pipe that takes longer than this to bring a block is slow.
const MAX_WAIT: Duration = Duration::from_millis(100);
/// A pipe that brings nothing for this long after a message is idle. The lines of one message come closer together.
const IDLE_WAIT: Duration = Duration::from_micros(300);
/// A program that copies in bulk writes at least this much at a time, and its pauses mean nothing.
const BULK_WRITE: usize = 4 << 10;
const CHUNK: usize = 64 << 10;

/// The cause of an [`ErrorKind::WouldBlock`] that comes at once after a short message. To read again is to wait longer.
#[derive(Debug, thiserror::Error)]
#[error("the pipe is idle")]
pub struct Idle;

/// Gives [`ErrorKind::WouldBlock`] when the pipe is slow or [`Idle`]. A fast pipe never does, so its blocks depend on
/// its content alone.
pub struct Pipe {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    /// When the bytes that may still be waiting began to come, and how many there are.
    waiting: Option<(Instant, usize)>,
    /// How many bytes have come since the pipe was last idle or slow.
    burst: usize,
}

impl Pipe {
    /// A thread reads the pipe until it ends, or until the first read after this is dropped.
    pub fn new<R: Read>(open: impl FnOnce() -> io::Result<R> + Send + 'static) -> io::Result<Self> {
        let (sender, chunks) = crossbeam_channel::bounded(8);
        let read_all = move || -> io::Result<()> {
            // Opening a FIFO waits for a writer, so that is done here too.
            let mut pipe = match open() {
                Ok(pipe) => pipe,
                Err(error) => return sender.send(Err(error)).map_err(io::Error::other),
            };
            let mut buffer = vec![0; CHUNK];
            loop {
                match pipe.read(&mut buffer) {
                    Ok(0) => return Ok(()),
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    read => sender.send(read.map(|len| buffer[..len].to_vec())).map_err(io::Error::other)?,
                }
            }
        };
        std::thread::Builder::new().spawn(read_all)?;
        Ok(Self { chunks, chunk: Cursor::default(), waiting: None, burst: 0 })
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            if self.chunks.is_full() {
                // The pipe has been waiting for us, so the time that has passed is not its fault.
                self.waiting = None;
            }
            let is_message = (1..BULK_WRITE).contains(&self.burst);
            let slow_at = self.waiting.map_or_else(Instant::now, |(since, _)| since) + MAX_WAIT;
            let deadline = if is_message { slow_at.min(Instant::now() + IDLE_WAIT) } else { slow_at };
            let chunk = match self.chunks.recv_deadline(deadline) {
                Ok(chunk) => chunk?,
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(RecvTimeoutError::Timeout) if deadline < slow_at => {
                    self.burst = 0;
                    return Err(io::Error::new(ErrorKind::WouldBlock, Idle));
                }
                Err(RecvTimeoutError::Timeout) => {
                    self.burst = 0;
                    self.waiting = None;
                    return Err(ErrorKind::WouldBlock.into());
                }
            };
            self.burst = self.burst.saturating_add(chunk.len());
            self.waiting = match self.waiting {
                Some((since, bytes)) if bytes + chunk.len() < BLOCK => Some((since, bytes + chunk.len())),
                _ => Some((Instant::now(), 0)),
            };
            self.chunk = Cursor::new(chunk);
        }
        self.chunk.read(buffer)
    }
}

/// Waits through the pauses of a [`Pipe`], for a parser that cannot stop halfway.
pub struct Blocking<R>(pub R);

impl<R: Read> Read for Blocking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                read => return read,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    /// How a pipe that has brought `len` bytes and stays open first pauses: whether it is idle, rather than slow.
    fn pauses_after(len: usize) -> Vec<bool> {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(&vec![b'\n'; len]).unwrap();
        let mut pipe = Pipe::new(move || Ok(reader)).unwrap();
        Blocking(&mut pipe).read_exact(&mut vec![0; len]).unwrap();
        // However long this thread has been held up, the pipe is not slow yet.
        pipe.waiting = None;
        (0..2).map(|_| pipe.read(&mut [0]).unwrap_err().get_ref().is_some_and(|cause| cause.is::<Idle>())).collect()
    }

    #[test]
    fn a_pipe_is_idle_once_after_a_message_and_never_in_bulk() {
        assert_eq!(pauses_after(20), [true, false]);
        assert_eq!(pauses_after(BULK_WRITE), [false, false]);
    }
}
