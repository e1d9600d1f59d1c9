//! The class `hanpipe.Processor`.

use crate::columns;
use crate::functions::Functions;
use crate::waiting::{LONG, detach_if_long};
use hanpipe::Error;
use hanpipe::column::Conversion;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::sync::MutexExt;
use pyo3::types::{PyBytes, PyString};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A pipeline's methods for values and columns, with counts, and with evidence that lasts from call to call.
#[pyclass(frozen, module = "hanpipe")]
pub struct Processor {
    inner: Mutex<Box<hanpipe::Processor<'static>>>,
    functions: Arc<Functions>,
}

pub fn bytes_of(value: &Bound<PyAny>) -> PyResult<PyBackedBytes> {
    if let Ok(bytes) = value.extract() {
        return Ok(bytes);
    }
    let name = value.get_type().name()?;
    Err(PyTypeError::new_err(format!("expected str or bytes, not {name}; for a column, use process_column")))
}

impl Processor {
    pub fn new(pipeline: hanpipe::Pipeline, functions: Arc<Functions>) -> Self {
        Self { inner: Mutex::new(pipeline.into_processor().into()), functions }
    }

    fn lock(&self, py: Python) -> MutexGuard<'_, Box<hanpipe::Processor<'static>>> {
        self.inner.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    /// Releases the GIL for `work` on a long value.
    fn on_value<T: Send>(
        &self,
        py: Python,
        len: usize,
        work: impl FnOnce(&mut hanpipe::Processor) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let processor = &mut **self.lock(py);
        detach_if_long(py, len, || work(processor)).map_err(|error| self.functions.exception(py, &error))
    }

    fn column<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        for_bytes: Conversion,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = column.py();
        let (field, chunks) = crate::arrow::import(column)?;
        let threads = self.functions.threads(threads);
        let result = if crate::arrow::value_type(field.data_type()).is_null() {
            columns::count_nulls(&mut self.lock(py), column.len().unwrap_or(0)).map(|()| None)
        } else {
            columns::process(py, &mut self.lock(py), &field, &chunks, for_bytes, threads)?.map(Some)
        };
        match result.map_err(|error| self.functions.exception(py, &error))? {
            Some(result) => py.import("hanpipe._adapters")?.call_method1("column_like", (column, result)),
            None => Ok(column.clone()),
        }
    }
}

#[pymethods]
impl Processor {
    /// Runs a str through the text stages, or bytes through the whole pipeline, and returns the same type.
    #[pyo3(signature = (value, /))]
    fn process<'py>(&self, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = value.py();
        if let Ok(string) = value.cast::<PyString>() {
            let text = string.to_str()?;
            if text.len() >= LONG {
                let result = self.on_value(py, text.len(), |processor| processor.text(text).map(String::from))?;
                return Ok(PyString::new(py, &result).into_any());
            }
            return match self.lock(py).text(text) {
                Ok(result) if std::ptr::eq(result, text) => Ok(value.clone()),
                Ok(result) => Ok(PyString::new(py, result).into_any()),
                Err(error) => Err(self.functions.exception(py, &error)),
            };
        }
        let bytes = bytes_of(value)?;
        let result = self.on_value(py, bytes.len(), |processor| {
            let mut processed = Ok(Vec::new());
            processor.bytes([&*bytes], |result| processed = result.map(Into::into));
            processed
        })?;
        Ok(PyBytes::new(py, &result).into_any())
    }

    /// Decodes bytes, and runs them through the text stages.
    #[pyo3(signature = (value, /))]
    fn decode(&self, py: Python, value: PyBackedBytes) -> PyResult<String> {
        self.on_value(py, value.len(), |processor| {
            let mut text = Ok(String::new());
            processor.decode([&*value], |result| text = result.map(Into::into));
            text
        })
    }

    /// `process` for each value of a string or binary column. Nulls are kept.
    #[pyo3(signature = (column, /, *, threads = None))]
    pub fn process_column<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.column(column, Conversion::BytesToBytes, threads)
    }

    /// `process_column`, but a binary column gives strings too.
    #[pyo3(signature = (column, /, *, threads = None))]
    pub fn decode_column<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.column(column, Conversion::BytesToText, threads)
    }

    /// The counts so far, with the keys of one input's report. A row's position, from 1, stands for its line.
    #[getter]
    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let report = self.lock(py).report();
        crate::from_json(py, serde_json::to_string(&report))
    }
}
