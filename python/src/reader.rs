//! The native part of the file object that `Pipeline.open` returns, and of a Spark task.

use crate::arrow::Column;
use crate::errors::from_io;
use crate::file_object::{FileObject, Raised};
use crate::functions::Functions;
use crate::part::Part;
use arrow_schema::DataType;
use hanpipe::column::{Cell, Results};
use hanpipe::{Error, Pipeline};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Output = hanpipe::Reader<Box<dyn Read + Send>>;

#[derive(Default)]
pub struct Options {
    /// In place of the source's own.
    pub name: Option<PathBuf>,
    pub rejects: Option<Py<PyAny>>,
    /// Python's codecs differ from hanpipe's in some characters, so text comes in UTF-8.
    pub gives_text: bool,
    /// Whether it was only found in a folder.
    pub is_found: bool,
    pub split: Option<Range<u64>>,
}

#[pyclass(frozen, module = "hanpipe._native")]
pub struct Reader {
    output: Mutex<Box<Output>>,
    functions: Arc<Functions>,
    raised: Raised,
}

fn wrap(pipeline: &Pipeline, contents: Box<dyn Read + Send>, name: Option<PathBuf>, is_found: bool) -> Output {
    match name {
        Some(name) if is_found => pipeline.open_found(name, contents),
        Some(name) => pipeline.open_as(name, contents),
        None => pipeline.reader(contents),
    }
}

fn of_path(pipeline: &Pipeline, path: PathBuf, options: &Options) -> Result<Output, Error> {
    let failure = |source| Error::Io { action: format!("cannot read {}", path.display()), source };
    let file = File::open(&path).map_err(failure)?;
    let is_seekable = file.metadata().map_err(failure)?.is_file();
    let again = is_seekable.then(|| file.try_clone()).transpose().map_err(failure)?;
    let output = wrap(pipeline, Box::new(file), options.name.clone().or(Some(path)), options.is_found);
    Ok(match again {
        Some(file) => output.seekable_as(file),
        None => output,
    })
}

fn of_object(pipeline: &Pipeline, file: &Bound<PyAny>, options: &Options, raised: &Raised) -> Output {
    let object = || FileObject { file: file.clone().unbind(), raised: raised.clone() };
    // That of a pipe is a number.
    let name = options.name.clone().or_else(|| file.getattr("name").ok()?.extract().ok());
    let output = wrap(pipeline, Box::new(object()), name, options.is_found);
    let is_seekable = file.call_method0("seekable").and_then(|answer| answer.is_truthy()).unwrap_or(false);
    if is_seekable && file.call_method0("tell").and_then(|at| at.eq(0)).unwrap_or(false) {
        return output.seekable_as(object());
    }
    output
}

impl Reader {
    pub fn new(
        pipeline: &Pipeline,
        functions: &Arc<Functions>,
        source: &Bound<PyAny>,
        options: Options,
    ) -> PyResult<Self> {
        let py = source.py();
        let raised = Raised::default();
        let mut output = if let Ok(path) = source.extract::<PathBuf>() {
            py.detach(|| of_path(pipeline, path, &options)).map_err(|error| functions.exception(py, &error))?
        } else if source.hasattr("read")? {
            of_object(pipeline, source, &options, &raised)
        } else {
            let name = source.get_type().name()?;
            return Err(PyTypeError::new_err(format!("expected a path or a binary file object, not {name}")));
        };
        if options.gives_text {
            output = output.in_utf8();
        }
        if let Some(range) = options.split {
            output = output.split(range);
        }
        if let Some(take) = options.rejects {
            let raised = raised.clone();
            output = output.rejects(move |record| {
                raised.catch(|py| take.call1(py, (crate::from_json(py, serde_json::to_string(&record))?,)).map(drop))
            });
        }
        Ok(Self { output: Mutex::new(output.into()), functions: functions.clone(), raised })
    }

    /// Call it with the GIL released, which whoever has the lock may be waiting for.
    fn lock(&self) -> MutexGuard<'_, Box<Output>> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn exception(&self, py: Python, error: &Error) -> PyErr {
        self.raised.take().unwrap_or_else(|| self.functions.exception(py, error))
    }
}

fn as_rows(lines: &[u8]) -> Result<Part, Error> {
    let text = simdutf8::basic::from_utf8(lines).map_err(|error| from_io(io::Error::other(error)))?;
    let mut part = Part::with_capacity(text.len(), 0);
    let mut start = 0;
    for feed in memchr::memchr_iter(b'\n', lines) {
        let line = &text[start..feed];
        part.push(Cell::Text(line.strip_suffix('\r').unwrap_or(line)));
        start = feed + 1;
    }
    if start < text.len() {
        part.push(Cell::Text(&text[start..]));
    }
    Ok(part)
}

#[pymethods]
impl Reader {
    fn read<'py>(&self, py: Python<'py>, size: usize) -> PyResult<Bound<'py, PyBytes>> {
        let read = py.detach(|| -> io::Result<Vec<u8>> {
            let mut output = self.lock();
            let available = output.fill_buf()?;
            let bytes = available[..available.len().min(size)].to_vec();
            output.consume(bytes.len());
            Ok(bytes)
        });
        Ok(PyBytes::new(py, &read.map_err(|error| self.exception(py, &from_io(error)))?))
    }

    /// The name of the input or of a member, and its next lines without their ends.
    fn lines(&self, py: Python) -> PyResult<Option<(String, Column)>> {
        let next = py.detach(|| {
            let mut output = self.lock();
            let Some((name, lines)) = output.next_lines()? else { return Ok(None) };
            Ok(Some((name.to_owned(), Column::new(as_rows(lines)?.into_array(true, &DataType::Utf8), false))))
        });
        next.map_err(|error| self.exception(py, &error))
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        crate::from_json(py, py.detach(|| serde_json::to_string(&self.lock().report())))
    }

    fn reports<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        crate::from_json(py, py.detach(|| serde_json::to_string(&self.lock().reports())))
    }
}
