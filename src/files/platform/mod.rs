//! What differs between Unix and Windows.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::*;

/// That of standard output, if it is a file.
pub fn stdout_identity() -> Option<Identity> {
    stream_identity(&unbuffered(std::io::stdout()).ok()?)
}
