//! Long work, with the GIL released and Ctrl-C working.

use crossbeam_channel::RecvTimeoutError;
use hanpipe::Control;
use pyo3::prelude::*;
use std::time::Duration;

/// Runs `work` on a thread of its own, since only this one can run Python's signal handlers. If a handler raises,
/// `control` is cancelled, and `work` must end soon.
pub fn interruptibly<T: Send>(py: Python, control: &Control, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let (finished, waiting) = crossbeam_channel::bounded::<()>(0);
    py.detach(|| {
        std::thread::scope(|scope| {
            let worker = scope.spawn(move || {
                let _finished = finished;
                // The thread keeps one Python state for all its calls of Python stages.
                Python::attach(|py| py.detach(work))
            });
            while waiting.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
                Python::attach(|py| py.check_signals()).inspect_err(|_| control.cancel())?;
            }
            Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}

/// Releases the GIL for `work` on `len` bytes, unless that would take longer than the work.
#[inline]
pub fn detach_if_long<T: Send>(py: Python, len: usize, work: impl FnOnce() -> T + Send) -> T {
    if len < LONG { work() } else { py.detach(work) }
}

pub const LONG: usize = 8 << 10;
