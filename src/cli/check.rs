//! `hanpipe check`.

use super::load::load;
use super::{FAILED, fail, say};
use crate::Registry;
use crate::message::{Printable, name_of};
use crate::report::counted;
use std::path::Path;

/// Returns the exit status.
pub fn check(path: &Path, registry: &Registry) -> u8 {
    let pipeline = match load(path, registry) {
        Ok(pipeline) => pipeline,
        Err(error) => return fail(&error),
    };
    let name = name_of(path);
    let failures = pipeline.run_tests();
    let name = Printable(&name);
    for failure in &failures {
        let expected = Printable(&failure.expected);
        let actual = Printable(&failure.actual);
        say(format_args!(
            "error: {name}:{}: the test failed\n  expected: {expected}\n    actual: {actual}",
            failure.line
        ));
    }
    let tests = pipeline.test_count();
    say(format_args!("{name}: valid; {} of {} passed", tests - failures.len(), counted(tests as u64, "test")));
    if failures.is_empty() { 0 } else { FAILED }
}
