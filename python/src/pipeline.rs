//! The class `hanpipe.Pipeline`.

use crate::arrow::{self, Column};
use crate::columns::{self, Work};
use crate::errors::{PipelineError, exception};
use crate::functions::Functions;
use crate::reader::{Reader, as_utf8};
use crate::waiting::{LONG, detach_if_long, interruptibly};
use hanpipe::{Control, Error, Job, PipelineSource};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyString, PyTuple};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

type Stages = Option<BTreeMap<String, Py<PyAny>>>;
/// The fields of a [`PipelineSource`].
type Pickled = (String, String, PathBuf, BTreeMap<PathBuf, String>);

/// A checked chain of stages. It can be shared between threads, and pickled.
#[pyclass(frozen, module = "hanpipe")]
pub struct Pipeline {
    inner: hanpipe::Pipeline,
    functions: Arc<Functions>,
}

impl Pipeline {
    fn build(py: Python, source: Result<PipelineSource, Error>, stages: Stages) -> PyResult<Self> {
        let functions = Functions::new(stages.unwrap_or_default());
        let mut source = source.map_err(|error| exception(py, &error))?;
        // So that it means the same after a change of folder, or in another process.
        source.folder = std::path::absolute(source.folder.join(".")).unwrap_or(source.folder);
        let inner = py.detach(|| source.build(&functions.registry())).map_err(|error| exception(py, &error))?;
        Ok(Self { inner, functions })
    }

    #[inline]
    fn check<T>(&self, py: Python, result: Result<T, Error>) -> PyResult<T> {
        result.map_err(|error| self.functions.exception(py, &error))
    }

    /// Python functions run one at a time, so more threads would only wait for each other.
    fn threads(&self, asked: Option<NonZeroUsize>) -> Option<NonZeroUsize> {
        asked.or((!self.functions.by_type.is_empty()).then_some(NonZeroUsize::MIN))
    }

    fn column<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        for_bytes: Work,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = column.py();
        let (kind, chunks) = arrow::import(column)?;
        let control = Control::default();
        if kind.is_null() {
            return Ok(column.clone());
        }
        let work = if arrow::is_binary(&kind) { for_bytes } else { Work::TextToText };
        let run = |threads| {
            let part = columns::process(&self.inner, &chunks, work, threads, &control);
            part.map(|part| Column::new(part, work != Work::BytesToBytes, &kind))
        };
        let result = if chunks.iter().map(|chunk| chunk.len()).sum::<usize>() < 1000 {
            py.detach(|| run(1))
        } else {
            let threads = self.threads(threads).or_else(|| std::thread::available_parallelism().ok());
            interruptibly(py, &control, || run(threads.map_or(1, usize::from)))?
        };
        py.import("hanpipe._adapters")?.call_method1("column_like", (column, self.check(py, result)?))
    }
}

#[pymethods]
impl Pipeline {
    /// Makes a pipeline of stage types, tables of options as in a pipeline file, and functions.
    #[new]
    #[pyo3(signature = (*stages))]
    fn new(stages: &Bound<PyTuple>) -> PyResult<Self> {
        let py = stages.py();
        let (json, functions): (String, Stages) =
            py.import("hanpipe._adapters")?.call_method1("describe", (stages,))?.extract()?;
        let document: toml::Table =
            serde_json::from_str(&json).map_err(|error| PipelineError::new_err(error.to_string()))?;
        Self::build(py, Ok(PipelineSource::new(&document.to_string())), functions)
    }

    /// Reads a pipeline file. `stages` adds stage types that are Python functions.
    #[staticmethod]
    #[pyo3(signature = (path, *, stages = None))]
    fn from_file(py: Python, path: PathBuf, stages: Stages) -> PyResult<Self> {
        Self::build(py, PipelineSource::read(path), stages)
    }

    /// Reads the text of a pipeline file. `stages` adds stage types that are Python functions.
    #[staticmethod]
    #[pyo3(signature = (toml, *, stages = None))]
    fn from_toml(py: Python, toml: &str, stages: Stages) -> PyResult<Self> {
        Self::build(py, Ok(PipelineSource::new(toml)), stages)
    }

    /// A built-in pipeline, such as "to-utf8" or "search-index".
    #[staticmethod]
    fn preset(py: Python, name: &str) -> PyResult<Self> {
        Self::build(py, PipelineSource::preset(name), None)
    }

    /// Runs a str through the text stages, or bytes through the whole pipeline, and returns the same type.
    #[pyo3(signature = (value, /))]
    fn process<'py>(&self, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = value.py();
        if let Ok(string) = value.cast::<PyString>() {
            let text = string.to_str()?;
            let to_python = |result: &str| {
                if std::ptr::eq(result, text) { value.clone() } else { PyString::new(py, result).into_any() }
            };
            if text.len() < LONG {
                return self.check(py, self.inner.process_with(text, to_python));
            }
            return Ok(to_python(&self.check(py, py.detach(|| self.inner.process(text)))?));
        }
        let Ok(bytes) = value.extract::<PyBackedBytes>() else {
            let name = value.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "expected str or bytes, not {name}; for a column, use process_column"
            )));
        };
        let result = detach_if_long(py, bytes.len(), || self.inner.process_bytes(&bytes));
        Ok(PyBytes::new(py, &self.check(py, result)?).into_any())
    }

    /// Decodes bytes, and runs them through the text stages.
    #[pyo3(signature = (value, /))]
    fn decode(&self, py: Python, value: PyBackedBytes) -> PyResult<String> {
        let mut text = Ok(String::new());
        detach_if_long(py, value.len(), || {
            self.inner.processor().decode([&*value], |result| text = result.map(Into::into))
        });
        self.check(py, text)
    }

    /// `process` for each value of a string or binary column. Nulls are kept.
    #[pyo3(signature = (column, /, *, threads = None))]
    fn process_column<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.column(column, Work::BytesToBytes, threads)
    }

    /// `process_column`, but a binary column gives strings too.
    #[pyo3(signature = (column, /, *, threads = None))]
    fn decode_column<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.column(column, Work::BytesToText, threads)
    }

    fn _process_lines(&self, name: &str, lines: &Bound<PyAny>) -> PyResult<Column> {
        let py = lines.py();
        let (kind, chunks) = arrow::import(lines)?;
        let part = py.detach(|| columns::process_lines(&self.inner, name, &chunks));
        Ok(Column::new(self.check(py, part)?, true, &kind))
    }

    /// Opens a file, which may be gzip or zstd, to read the pipeline's output: "r" as text, "rb" as bytes.
    #[pyo3(signature = (path, mode = "r"))]
    fn open<'py>(&self, py: Python<'py>, path: PathBuf, mode: &str) -> PyResult<Bound<'py, PyAny>> {
        let output = self.check(py, py.detach(|| self.inner.open(path)))?;
        let output = if mode == "rb" { Box::new(output) } else { self.check(py, as_utf8(&self.inner, output))? };
        let reader = Reader { output: output.into(), functions: self.functions.clone() };
        py.import("hanpipe._adapters")?.call_method1("as_file", (reader, mode))
    }

    /// Runs over files, folders and globs as `hanpipe run` does, and returns the report.
    #[pyo3(signature = (*inputs, output = None, rejects = None, report = None, format = None, threads = None, skip_existing = false, max_damaged = None))]
    #[expect(clippy::too_many_arguments)]
    fn run<'py>(
        &self,
        py: Python<'py>,
        inputs: Vec<PathBuf>,
        output: Option<PathBuf>,
        rejects: Option<PathBuf>,
        report: Option<PathBuf>,
        format: Option<&str>,
        threads: Option<NonZeroUsize>,
        skip_existing: bool,
        max_damaged: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let format = self.check(py, format.map(str::parse).transpose())?;
        let max_damaged = self.check(py, max_damaged.map(|limit| limit.to_string().parse()).transpose())?;
        let threads = self.threads(threads);
        let job =
            Job { inputs, output, rejects, report, format, threads, skip_existing, max_damaged, ..Job::default() };
        // What Python has printed so far must come out first.
        let _ = py.import("sys")?.getattr("stdout")?.call_method0("flush");
        let report = self.check(py, interruptibly(py, &job.control, || self.inner.run(&job))?)?;
        crate::from_json(py, serde_json::to_string(&report))
    }

    /// The encoding of the bytes that it writes.
    #[getter]
    fn output_encoding(&self) -> &'static str {
        self.inner.output_encoding().name()
    }

    #[staticmethod]
    fn _unpickle(py: Python, source: Pickled, stages: Stages) -> PyResult<Self> {
        let (name, toml, folder, files) = source;
        Self::build(py, Ok(PipelineSource { name, toml, folder, files }), stages)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let PipelineSource { name, toml, folder, files } = self.inner.source().cloned().unwrap_or_default();
        let unpickle = py.get_type::<Self>().getattr("_unpickle")?;
        (unpickle, ((name, toml, folder, files), &self.functions.by_type)).into_pyobject(py)
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.inner)
    }
}
