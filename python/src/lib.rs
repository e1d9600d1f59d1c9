//! The native part of the Python package. Its types are in `hanpipe/_native.pyi`.

mod aligned;
mod arguments;
mod arrow;
mod columns;
mod detect;
mod dictionary;
mod errors;
mod file_object;
mod functions;
mod part;
mod paths;
mod pipeline;
mod processor;
mod reader;
mod waiting;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use super::*;

    #[pymodule_export]
    use {
        aligned::Aligned, arrow::Column, detect::detect_lines, pipeline::Pipeline, processor::Processor, reader::Reader,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use paths::{is_worth_splitting, match_names};

    #[pyfunction]
    fn main(py: Python, args: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| hanpipe::cli::main(args, &hanpipe::Registry::default()))
    }
}

/// A JSON value as Python has it.
fn from_json<'py>(py: Python<'py>, json: serde_json::Result<String>) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (json.map_err(std::io::Error::from)?,))
}
