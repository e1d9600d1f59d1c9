//! The class `hanpipe.Pipeline`.

use crate::aligned::Aligned;
use crate::arguments::Arguments;
use crate::errors::exception;
use crate::functions::Functions;
use crate::processor::{Processor, bytes_of};
use crate::reader::{Options, Reader};
use crate::waiting::{LONG, detach_if_long, interruptibly};
use hanpipe::{Error, Job, PipelineSource};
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
        source.and_then(|source| Self::try_build(py, source, stages)).map_err(|error| exception(py, &error))
    }

    fn try_build(py: Python, mut source: PipelineSource, stages: Stages) -> Result<Self, Error> {
        let functions = Functions::new(stages.unwrap_or_default());
        // So that it means the same after a change of folder, or in another process.
        source.folder = std::path::absolute(source.folder.join(".")).unwrap_or(source.folder);
        let inner = py.detach(|| source.build(&functions.registry()))?;
        Ok(Self { inner, functions })
    }

    #[inline]
    fn check<T>(&self, py: Python, result: Result<T, Error>) -> PyResult<T> {
        result.map_err(|error| self.functions.exception(py, &error))
    }
}

#[pymethods]
impl Pipeline {
    /// Makes a pipeline of stage types, tables of options as in a pipeline file, and functions.
    #[new]
    #[pyo3(signature = (*stages))]
    fn new(stages: &Bound<PyTuple>) -> PyResult<Self> {
        let py = stages.py();
        let (tables, functions): (_, Stages) =
            py.import("hanpipe._adapters")?.call_method1("describe", (stages,))?.extract()?;
        let arguments = Arguments::new(tables)?;
        Self::try_build(py, PipelineSource::new(&arguments.toml), functions)
            .map_err(|error| arguments.exception(py, &error))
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
        let bytes = bytes_of(value)?;
        let result = detach_if_long(py, bytes.len(), || self.inner.process_bytes(&bytes));
        Ok(PyBytes::new(py, &self.check(py, result)?).into_any())
    }

    /// `process` for a str, with the way back from the result to it.
    #[pyo3(signature = (text, /))]
    fn align(&self, text: &Bound<PyString>) -> PyResult<Aligned> {
        self.check(text.py(), Aligned::new(&self.inner, text)?)
    }

    /// For many values or columns in a row, with their counts, and with each as evidence for the next.
    fn processor(&self) -> Processor {
        Processor::new(self.inner.clone(), self.functions.clone())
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
        self.processor().process_column(column, threads)
    }

    /// `process_column`, but a binary column gives strings too.
    #[pyo3(signature = (column, /, *, threads = None))]
    fn decode_column<'py>(
        &self,
        column: &Bound<'py, PyAny>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.processor().decode_column(column, threads)
    }

    /// Opens a path or a binary file object, to read the pipeline's output: "r" as text, "rb" as bytes.
    #[pyo3(signature = (path, mode = "r", *, name = None, rejects = None))]
    fn open<'py>(
        &self,
        path: &Bound<'py, PyAny>,
        mode: &str,
        name: Option<PathBuf>,
        rejects: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options = Options { name, rejects, gives_text: mode != "rb", ..Options::default() };
        let reader = Reader::new(&self.inner, &self.functions, path, options)?;
        path.py().import("hanpipe._files")?.call_method1("as_file", (reader, mode))
    }

    /// The bytes from `start` to `end` of a file, for `Reader.lines`.
    fn _split(
        &self,
        source: &Bound<PyAny>,
        name: PathBuf,
        is_found: bool,
        start: u64,
        end: Option<u64>,
    ) -> PyResult<Reader> {
        let split = Some(start..end.unwrap_or(u64::MAX));
        let options = Options { name: Some(name), rejects: None, gives_text: true, is_found, split };
        Reader::new(&self.inner, &self.functions, source, options)
    }

    /// Runs over files, folders and globs as `hanpipe run` does, and returns the report.
    #[pyo3(signature = (*inputs, output = None, include = Vec::new(), exclude = Vec::new(), rejects = None, report = None, format = None, threads = None, skip_existing = false, max_damaged = None))]
    #[expect(clippy::too_many_arguments)]
    fn run<'py>(
        &self,
        py: Python<'py>,
        inputs: Vec<PathBuf>,
        output: Option<PathBuf>,
        include: Vec<String>,
        exclude: Vec<String>,
        rejects: Option<PathBuf>,
        report: Option<PathBuf>,
        format: Option<&str>,
        threads: Option<NonZeroUsize>,
        skip_existing: bool,
        max_damaged: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let format = self.check(py, format.map(str::parse).transpose())?;
        let max_damaged = self.check(py, max_damaged.map(|limit| limit.to_string().parse()).transpose())?;
        let threads = self.functions.threads(threads);
        let job = Job {
            inputs,
            output,
            include,
            exclude,
            rejects,
            report,
            format,
            threads,
            skip_existing,
            max_damaged,
            ..Job::default()
        };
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
