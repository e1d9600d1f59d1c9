//! The `[[test]]` tables of a pipeline file.

use super::Pipeline;
use crate::message::lossless;
use crate::plan::Plan;
use hanpipe_charset::{Encoding, Family, Reading, utf16_32};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestTable {
    input: Option<String>,
    input_hex: Option<String>,
    output: Option<String>,
    output_hex: Option<String>,
}

pub struct Test {
    line: usize,
    input: Vec<u8>,
    expected: Expected,
}

enum Expected {
    Text(String),
    Bytes(Vec<u8>),
}

/// A `[[test]]` that did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TestFailure {
    /// The line of its table.
    pub line: usize,
    /// Its `output` or `output_hex`.
    pub expected: String,
    /// What came instead, in the same form; or the error.
    pub actual: String,
}

/// Bytes in hex, with any spaces between them.
pub(crate) fn parse_hex(text: &str) -> Result<Vec<u8>, String> {
    hex::decode(text.split_whitespace().collect::<String>())
        .map_err(|error| format!("not hexadecimal bytes: {}", error.to_string().to_lowercase()))
}

/// `text` as a file that the pipeline reads would hold it.
pub(crate) fn as_input(text: &str, plan: &Plan) -> Result<Vec<u8>, String> {
    let from = plan.decode.from.map_or(Encoding::UTF_8, Encoding::superset);
    let mut encoded = Vec::new();
    let mut finished = Vec::new();
    if let Some(ch) = text[from.encode_held(text, &mut encoded)..].chars().next() {
        return Err(format!("the pipeline reads {from}, which has no {ch:?}; give the input in hex"));
    }
    from.finish(&encoded, &mut finished);
    Ok(finished)
}

/// Output as text.
pub(super) fn as_text(mut output: Vec<u8>, plan: &Plan) -> String {
    let to = utf16_32::with_byte_order(plan.encode.to, &output);
    if to.family() == Family::Wide {
        utf16_32::transcode(to, &std::mem::take(&mut output), true, &mut output);
    }
    let mut text = String::new();
    match to {
        Encoding::LATIN_1 => text.extend(output.iter().map(|&byte| char::from(byte))),
        _ => Reading::Whole(to).decode(&output, &mut text, &mut |invalid, text| *text += &lossless(invalid)),
    }
    text.strip_prefix('\u{feff}').unwrap_or(&text).into()
}

impl TestTable {
    pub fn check(self, line: usize, plan: &Plan) -> Result<Test, String> {
        let input = match (self.input, self.input_hex) {
            (Some(text), None) => as_input(&text, plan)?,
            (None, Some(hex)) => parse_hex(&hex)?,
            _ => return Err("a test needs either `input` or `input_hex`".into()),
        };
        let expected = match (self.output, self.output_hex) {
            (Some(text), None) => Expected::Text(text),
            (None, Some(hex)) => Expected::Bytes(parse_hex(&hex)?),
            _ => return Err("a test needs either `output` or `output_hex`".into()),
        };
        Ok(Test { line, input, expected })
    }
}

impl Pipeline {
    /// The number of `[[test]]` tables in its file.
    pub fn test_count(&self) -> usize {
        self.file.tests.len()
    }

    /// Runs those tests, and returns the ones that fail. A rejected record is left out of a test's output.
    pub fn run_tests(&self) -> Vec<TestFailure> {
        let run = |test: &Test| {
            let mut output = Vec::new();
            let mut reader = self.reader(&test.input[..]).rejects(|_| Ok(()));
            let result =
                std::io::Read::read_to_end(&mut reader, &mut output).map_err(|error| format!("error: {error}"));
            let (expected, actual) = match &test.expected {
                Expected::Text(text) => (text.clone(), result.map(|_| as_text(output, &self.plan))),
                Expected::Bytes(bytes) => (hex::encode(bytes), result.map(|_| hex::encode(output))),
            };
            (actual.as_ref() != Ok(&expected)).then(|| TestFailure {
                line: test.line,
                expected,
                actual: actual.unwrap_or_else(|error| error),
            })
        };
        self.file.tests.iter().filter_map(run).collect()
    }
}
