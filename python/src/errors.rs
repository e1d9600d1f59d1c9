//! From the library's errors to the exceptions in `hanpipe/_errors.py`.

use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;
use std::io;

pyo3::import_exception!(hanpipe._errors, Error);
pyo3::import_exception!(hanpipe._errors, PipelineError);
pyo3::import_exception!(hanpipe._errors, RecordError);
pyo3::import_exception!(hanpipe._errors, RunError);
pyo3::import_exception!(hanpipe._errors, Reject);

pub fn exception(py: Python, error: &hanpipe::Error) -> PyErr {
    let message = error.to_string();
    match error {
        hanpipe::Error::Pipeline(_) => PipelineError::new_err(message),
        hanpipe::Error::Usage(_) => PyValueError::new_err(message),
        hanpipe::Error::Record(record) | hanpipe::Error::Rejected(record) => {
            let hanpipe::RecordError { input, line, stage, reason, .. } = record.clone();
            RecordError::new_err((message, input, line, stage, reason))
        }
        hanpipe::Error::Io { source, .. } => match (inner_error(source), source.raw_os_error()) {
            (Some(inner), _) => exception(py, inner),
            // The number picks the subclass, such as FileNotFoundError.
            (None, Some(number)) if cfg!(unix) => PyOSError::new_err((number, message)),
            (None, _) => PyOSError::new_err(message),
        },
        hanpipe::Error::Cancelled => PyKeyboardInterrupt::new_err(()),
        hanpipe::Error::Failed(report) => match crate::from_json(py, serde_json::to_string(report)) {
            Ok(report) => RunError::new_err((message, report.unbind())),
            Err(error) => error,
        },
        _ => Error::new_err(message),
    }
}

fn inner_error(error: &io::Error) -> Option<&hanpipe::Error> {
    error.get_ref()?.downcast_ref()
}

/// For the error of a [`hanpipe::Reader`].
pub fn from_io(source: io::Error) -> hanpipe::Error {
    hanpipe::Error::Io { action: "cannot read".into(), source }
}
