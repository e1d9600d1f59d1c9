//! Where lines end.

/// The end of the line at `start`. `None` if it has no line feed, and `more_may_come`.
#[inline]
pub fn line_end(bytes: &[u8], start: usize, more_may_come: bool) -> Option<usize> {
    match memchr::memchr(b'\n', &bytes[start..]) {
        Some(feed) => Some(start + feed + 1),
        None if more_may_come => None,
        None => Some(bytes.len()),
    }
}

/// A line without its LF or CRLF, and that.
#[inline]
pub fn split_line_end(line: &[u8]) -> (&[u8], &[u8]) {
    let end_len = match line {
        [.., b'\r', b'\n'] => 2,
        [.., b'\n'] => 1,
        _ => 0,
    };
    line.split_at(line.len() - end_len)
}

/// The length of the line end that `bytes` start with, or 0 if they are empty. A lone CR ends no record, so it is `None`.
#[inline]
pub fn line_end_len(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [] => Some(0),
        [b'\n', ..] => Some(1),
        [b'\r', b'\n', ..] => Some(2),
        _ => None,
    }
}
