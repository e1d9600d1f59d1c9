//! The arguments of `Pipeline(...)` as a pipeline file, which is what can be checked and pickled.

use crate::errors::{self, PipelineError};
use hanpipe::Error;
use pyo3::prelude::*;

/// A stage's keys, each with its value in JSON.
type Table = Vec<(String, String)>;

#[derive(Default)]
pub struct Arguments {
    pub toml: String,
    /// What each line of it stands for, in the caller's terms.
    places: Vec<String>,
}

impl Arguments {
    pub fn new(tables: Vec<Table>) -> PyResult<Self> {
        let mut this = Self::default();
        for (table, number) in tables.iter().zip(1..) {
            let mut argument = format!("argument {number}");
            if let Some((_, kind)) = table.iter().find(|(key, _)| key == "type") {
                argument += &format!(" ({kind})");
            }
            this.add("[[stage]]", &argument);
            for (key, json) in table {
                let place = if key == "type" { argument.clone() } else { format!("{argument}, key {key:?}") };
                let value: toml::Value = serde_json::from_str(json).map_err(|_| {
                    PipelineError::new_err(format!(
                        "{place}: expected strings, numbers, booleans, lists and dicts, with no None"
                    ))
                })?;
                this.add(&format!("{} = {value}", serde_json::Value::from(&**key)), &place);
            }
        }
        Ok(this)
    }

    fn add(&mut self, lines: &str, place: &str) {
        self.toml.extend([lines, "\n"]);
        self.places.extend(lines.split('\n').map(|_| place.to_owned()));
    }

    pub fn exception(&self, py: Python, error: &Error) -> PyErr {
        if let Error::Pipeline(fault) = error
            && let Some(place) = fault.place.as_ref().and_then(|place| self.places.get(place.line - 1))
        {
            let mut fault = fault.clone();
            fault.place = None;
            fault.message = format!("{place}: {}", fault.message);
            return PipelineError::new_err(fault.to_string());
        }
        errors::exception(py, error)
    }
}
