//! A binary file object of Python as a reader.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

/// The exception that the caller's own code has raised. It goes back to the caller as it is, whatever a decompressor
/// has made of it on the way.
#[derive(Clone, Default)]
pub struct Raised(Arc<Mutex<Option<PyErr>>>);

impl Raised {
    pub fn catch<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> io::Result<T> {
        Python::attach(call).map_err(|raised| {
            let _earlier = self.0.lock().unwrap_or_else(PoisonError::into_inner).replace(raised);
            io::Error::other("an exception was raised")
        })
    }

    pub fn take(&self) -> Option<PyErr> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

pub struct FileObject {
    pub file: Py<PyAny>,
    pub raised: Raised,
}

impl Read for FileObject {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.raised.catch(|py| {
            let data = self.file.bind(py).call_method1("read", (buffer.len(),))?;
            let Ok(bytes) = data.extract::<PyBackedBytes>() else {
                let name = data.get_type().name()?;
                return Err(PyTypeError::new_err(format!(
                    "the file gave {name}, not bytes; open it in binary mode, and blocking"
                )));
            };
            let room = buffer.get_mut(..bytes.len());
            room.ok_or_else(|| PyValueError::new_err("the file gave more bytes than were asked for"))?
                .copy_from_slice(&bytes);
            Ok(bytes.len())
        })
    }
}

impl Seek for FileObject {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let (offset, whence) = match to {
            SeekFrom::Start(offset) => (i128::from(offset), 0),
            SeekFrom::Current(offset) => (offset.into(), 1),
            SeekFrom::End(offset) => (offset.into(), 2),
        };
        self.raised.catch(|py| {
            self.file.bind(py).call_method1("seek", (offset, whence))?;
            self.file.bind(py).call_method0("tell")?.extract()
        })
    }
}
