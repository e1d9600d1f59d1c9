//! Keeping workers on cores of their own.
//!
//! Some schedulers, above all in virtual machines, put a thread that starts or wakes on the core of the thread that
//! caused it, and take milliseconds to move it. A block takes a tenth of one.

use crossbeam_channel::{Receiver, TryRecvError};
use std::thread::Scope;
use std::time::{Duration, Instant};

/// A wait for another worker is nearly always over by then.
const SHORT_WAIT: Duration = Duration::from_micros(300);

/// Starts `work` on a thread, which leaves this core if it finds itself there. It is not tied to any.
pub fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    let work = {
        use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};
        let taken = sched_getcpu();
        move || {
            if sched_getcpu() == taken
                && let Ok(allowed) = sched_getaffinity(None)
            {
                let mut others = allowed;
                others.unset(taken);
                let _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
            }
            work()
        }
    };
    std::thread::Builder::new().spawn_scoped(scope, work)?;
    std::thread::yield_now();
    Ok(())
}

/// Waits for a message, at first without going to sleep. `None` if none can come.
pub fn receive<T>(channel: &Receiver<T>) -> Option<T> {
    let mut since = None;
    loop {
        match channel.try_recv() {
            Err(TryRecvError::Empty) if since.get_or_insert_with(Instant::now).elapsed() < SHORT_WAIT => {
                std::thread::yield_now()
            }
            Err(TryRecvError::Empty) => return channel.recv().ok(),
            received => return received.ok(),
        }
    }
}
