//! The class `hanpipe.Aligned`.

use crate::waiting::LONG;
use hanpipe::{Error, Offsets, Pipeline};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyString;

/// A result that knows where each of its parts came from.
#[pyclass(frozen, module = "hanpipe")]
pub struct Aligned {
    /// The result, as `process` gives it.
    #[pyo3(get)]
    text: Py<PyString>,
    offsets: Offsets,
}

impl Aligned {
    pub fn new(pipeline: &Pipeline, original: &Bound<PyString>) -> PyResult<Result<Self, Error>> {
        let py = original.py();
        let text = original.to_str()?;
        let to_python = |result: &str, offsets| {
            let result = if std::ptr::eq(result, text) { original.clone() } else { PyString::new(py, result) };
            Self { text: result.unbind(), offsets }
        };
        if text.len() < LONG {
            return Ok(pipeline.align_with(text, to_python));
        }
        let keep = |result: &str, offsets| ((!std::ptr::eq(result, text)).then(|| result.to_owned()), offsets);
        let result = py.detach(|| pipeline.align_with(text, keep));
        Ok(result.map(|(result, offsets)| to_python(result.as_deref().unwrap_or(text), offsets)))
    }
}

#[pymethods]
impl Aligned {
    /// The start and end in the original of what `text[start:end]` comes from.
    fn span(&self, py: Python, start: isize, end: isize) -> PyResult<(usize, usize)> {
        let len = self.text.bind(py).len()?;
        if start < 0 || start > end || end.unsigned_abs() > len {
            return Err(PyIndexError::new_err(format!("{start} to {end} is not a range in a text of length {len}")));
        }
        let span = self.offsets.span(start.unsigned_abs()..end.unsigned_abs());
        Ok((span.start, span.end))
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("Aligned(text={})", self.text.bind(py).repr()?))
    }
}
