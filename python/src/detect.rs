//! The native part of `hanpipe.detect`.

use hanpipe_charset::{Detector, Encoding, Evidence, utf16_32};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::sync::LazyLock;

/// The encoding and the confidence of each line. UTF-16 and UTF-32 are one line.
#[pyfunction]
pub fn detect_lines(py: Python, data: PyBackedBytes) -> Vec<(&'static str, f32)> {
    static DETECTOR: LazyLock<Detector> = LazyLock::new(Detector::default);
    crate::waiting::detach_if_long(py, data.len(), || {
        if let Some(form) = utf16_32::recognise(&data) {
            return vec![(form.name(), 1.0)];
        }
        let mut guesses = DETECTOR.score_lines(&data).decide(&mut Evidence::default(), |_| ()).into_iter().peekable();
        let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', &data).map(|feed| feed + 1));
        let guess_at = |start| match guesses.next_if(|guess| guess.line.start == start) {
            Some(guess) => (guess.reading.encoding().name(), guess.confidence),
            None => (Encoding::ASCII.name(), 1.0),
        };
        starts.filter(|&start| start < data.len()).map(guess_at).collect()
    })
}
