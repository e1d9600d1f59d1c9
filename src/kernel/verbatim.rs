//! UTF-8 that no stage sees needs no table: it is checked, and copied.

use super::codes::starts_line;
use super::progress::{Progress, Stop};
use super::table::Options;
use hanpipe_vector::{Vector, WINDOW, with_best_vector};
use std::ops::Range;

/// So much is checked at a time, so that an early stop wastes little.
const PART: usize = 16 * WINDOW;
/// The first byte of the last plane, where characters may stand for bytes.
const LAST_PLANE: u8 = 0xF4;

/// Appends `input[range]` up to a line that starts with the marker, or the first byte that decoding would not just copy.
#[inline]
pub fn copy(input: &[u8], range: Range<usize>, options: &Options, out: &mut Vec<u8>) -> Progress {
    let bytes = &input[range.clone()];
    let marked =
        options.line_marker.and_then(|marker| memchr::memchr_iter(marker, bytes).find(|&at| starts_line(&bytes[..at])));
    let unmarked = &bytes[..marked.unwrap_or(bytes.len())];
    // What goes to a `String` is validated in any case, since safety must not rest on the caller's word.
    let len = if options.reads_text && !options.writes_text {
        memchr::memchr(LAST_PLANE, unmarked).unwrap_or(unmarked.len())
    } else {
        len(unmarked)
    };
    out.extend_from_slice(&bytes[..len]);
    let stop = if len == bytes.len() {
        None
    } else if Some(len) == marked {
        Some(Stop::Marker)
    } else {
        Some(Stop::Other)
    };
    Progress { at: range.start + len, stop, ..Progress::default() }
}

/// How many of `bytes` are valid UTF-8 that decoding leaves as it is: no BOM, no U+FFFD to count, and nothing that may
/// stand for a byte.
#[inline]
fn len(bytes: &[u8]) -> usize {
    let mut done = 0;
    while done < bytes.len() {
        let rest = &bytes[done..];
        let unmarked = with_best_vector!(vector => len_before_mark(vector, rest));
        let valid = simdutf8::compat::from_utf8(&rest[..unmarked]).map_or_else(|error| error.valid_up_to(), str::len);
        if valid == 0 {
            break;
        }
        done += valid;
    }
    done
}

/// The bytes before the first U+FEFF, U+FFFD or character of the last plane, up to about a part's worth.
#[inline(always)]
fn len_before_mark(vector: impl Vector, bytes: &[u8]) -> usize {
    // Windows overlap, so that each has all of the marks that start in its step.
    const STEP: usize = WINDOW - 2;
    let mut at = 0;
    while at < bytes.len().min(PART) {
        let window = vector.padded(&bytes[at..]);
        let bb = vector.within(&window, 0xBB, 1);
        let bd = vector.within(&window, 0xBD, 1);
        let bf = vector.within(&window, 0xBF, 1);
        let marks = vector.within(&window, 0xEF, 1) & (bb >> 1 & bf >> 2 | bf >> 1 & bd >> 2)
            | vector.within(&window, LAST_PLANE, 1);
        if marks != 0 {
            return at + marks.trailing_zeros() as usize;
        }
        at += STEP;
    }
    at.min(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_ends_at_the_first_mark_or_bad_byte_wherever_that_is() {
        let text = "a，￥中😀".repeat(PART / 4);
        hanpipe_vector::on_each_vector(|| {
            assert_eq!(len(text.as_bytes()), text.len());
            for (at, _) in text.char_indices() {
                for stop in
                    ["\u{feff}".as_bytes(), "\u{fffd}".as_bytes(), "\u{10ff00}".as_bytes(), b"\xe4\xb8", b"\xff"]
                {
                    assert_eq!(len(&[&text.as_bytes()[..at], stop, b"and more"].concat()), at);
                }
            }
        });
    }
}
