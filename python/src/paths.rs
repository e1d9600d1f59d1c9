//! What Spark's planner must know of names, on file systems that only Python can list.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyfunction]
pub fn is_worth_splitting(name: PathBuf) -> bool {
    hanpipe::is_worth_splitting(&name)
}

/// Whether each of `names` matches `pattern`, in the command's syntax.
#[pyfunction]
pub fn match_names(pattern: &str, names: Vec<String>) -> PyResult<Vec<bool>> {
    let glob = globset::Glob::new(pattern).map_err(|error| PyValueError::new_err(error.to_string()))?;
    let matcher = glob.compile_matcher();
    Ok(names.iter().map(|name| matcher.is_match(name)).collect())
}
