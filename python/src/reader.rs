//! The native part of the file object that `Pipeline.open` returns.

use crate::errors::from_io;
use crate::functions::Functions;
use hanpipe::stages::decode::Decode;
use hanpipe::{Encoding, Error, Format, InputSettings, Pipeline};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::io::{BufRead, Read};
use std::sync::{Arc, Mutex, PoisonError};

/// `output`, which `pipeline` wrote, in UTF-8. Python's codecs differ from hanpipe's in some characters.
pub fn as_utf8<'a>(
    pipeline: &Pipeline,
    output: impl BufRead + Send + 'a,
) -> Result<Box<dyn BufRead + Send + 'a>, Error> {
    let from = pipeline.output_encoding();
    if from == Encoding::UTF_8 {
        return Ok(Box::new(output));
    }
    let lines = InputSettings { format: Format::Lines, max_record: usize::MAX / 2, ..InputSettings::default() };
    let back = Pipeline::builder().input(lines).stage(Decode { from: Some(from), ..Decode::default() }).build()?;
    Ok(Box::new(back.reader(output)))
}

#[pyclass(frozen, module = "hanpipe._native")]
pub struct Reader {
    pub output: Mutex<Box<dyn BufRead + Send>>,
    pub functions: Arc<Functions>,
}

#[pymethods]
impl Reader {
    fn read<'py>(&self, py: Python<'py>, size: usize) -> PyResult<Bound<'py, PyBytes>> {
        let mut bytes = vec![0; size.min(1 << 20)];
        let read = py.detach(|| self.output.lock().unwrap_or_else(PoisonError::into_inner).read(&mut bytes));
        Ok(PyBytes::new(py, &bytes[..read.map_err(|error| self.functions.exception(py, &from_io(error)))?]))
    }
}
