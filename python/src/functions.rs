//! Python functions as stages.

use crate::errors;
use hanpipe::{Context, Outcome, Registry, Reject, Stage};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

/// A pipeline's functions by their stage types, and the exception that one of them raised last.
#[derive(Default)]
pub struct Functions {
    pub by_type: BTreeMap<String, Py<PyAny>>,
    raised: Mutex<Option<PyErr>>,
}

impl Functions {
    pub fn new(by_type: BTreeMap<String, Py<PyAny>>) -> Arc<Self> {
        Self { by_type, ..Self::default() }.into()
    }

    /// Python functions run one at a time, so more threads would only wait for each other.
    pub fn threads(&self, asked: Option<NonZeroUsize>) -> Option<NonZeroUsize> {
        asked.or((!self.by_type.is_empty()).then_some(NonZeroUsize::MIN))
    }

    pub fn registry(self: &Arc<Self>) -> Registry {
        let mut registry = Registry::default();
        for name in self.by_type.keys() {
            let functions = self.clone();
            let kind = name.clone();
            registry.add_with(name, "A Python function.", move |options: serde_json::Value| {
                let options = Python::attach(|py| {
                    crate::from_json(py, serde_json::to_string(&options))?.extract().map_err(PyErr::from)
                });
                Function { functions: functions.clone(), kind: kind.clone(), options: options.ok() }
            });
        }
        registry
    }

    /// The exception for `error`, with that of a function as its cause. One like KeyboardInterrupt goes on as it is.
    pub fn exception(&self, py: Python, error: &hanpipe::Error) -> PyErr {
        match self.raised.lock().ok().and_then(|mut raised| raised.take()) {
            Some(raised) if !raised.is_instance_of::<PyException>(py) => raised,
            cause => {
                let exception = errors::exception(py, error);
                exception.set_cause(py, cause);
                exception
            }
        }
    }
}

struct Function {
    functions: Arc<Functions>,
    kind: String,
    options: Option<Py<PyDict>>,
}

impl Stage for Function {
    fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
        Python::attach(|py| {
            let mut call = || -> PyResult<Outcome> {
                let options = self.options.as_ref().map(|options| options.bind(py));
                let result = self.functions.by_type[&self.kind].bind(py).call((text,), options)?;
                out.push_str(result.cast::<PyString>()?.to_str()?);
                Ok(Outcome::Changed)
            };
            call().map_err(|raised| {
                if raised.is_instance_of::<errors::Reject>(py) {
                    return Reject::Record(raised.value(py).to_string());
                }
                let reason = raised.to_string();
                let _earlier = self.functions.raised.lock().map(|mut slot| slot.replace(raised));
                Reject::Fail(reason)
            })
        })
    }
}
