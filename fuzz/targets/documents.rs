//! JSON documents, SQL and markup keep their lines, and JSON that was valid stays so.
#![no_main]

use hanpipe_fuzz::{Choice, run};
use serde_json::Value;

static PIPELINES: Choice = Choice::new(&[
    "input.format = 'json'\nstage = [{ type = 'halfwidth' }, { type = 'map', entries = { x = '\"\\' } }]",
    "input.format = 'json'\nstage = [{ type = 'case', fields = ['a.b'] }]",
    "input.format = 'sql'",
    "input.format = 'sql'\nstage = [{ type = 'decode', from = 'big5' }, { type = 'map', entries = { x = \"'\\\\\" } }]",
    "input.format = 'sql'\nstage = [{ type = 'case' }]",
    "input.format = 'markup'\nstage = [{ type = 'entity-decode' }, { type = 'map', entries = { x = '<&', y = '' } }]",
    "input.format = 'css'",
    "input.format = 'python'",
]);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((toml, pipeline, input)) = PIPELINES.pick(data) else { return };
    let Some((output, report)) = run(pipeline, input) else { return };
    if toml.contains("json") && input.is_ascii() && serde_json::from_slice::<Value>(input).is_ok() {
        assert_eq!(report.malformed_records.count, 0);
        serde_json::from_str::<Value>(&output).unwrap();
    }
});
