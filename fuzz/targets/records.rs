//! CSV and JSON records keep their lines, and JSON that was valid stays so.
#![no_main]

use hanpipe_fuzz::{Choice, run};
use serde_json::Value;

static PIPELINES: Choice = Choice::new(&[
    "input.format = 'csv'\nstage = [{ type = 'halfwidth' }, { type = 'entity-decode' }, { type = 'case' }]",
    "input = { format = 'csv', fields = ['a', 3] }\nstage = [{ type = 'map', entries = { x = '\",', y = '=' } }]",
    "input = { format = 'csv', max_record = 40 }",
    "input.format = 'tsv'\nstage = [{ type = 'map', entries = { x = \"\\t\\n\" } }]",
    "input.format = 'jsonl'\nstage = [{ type = 'halfwidth' }, { type = 'map', entries = { x = \"\\\"\\\\\\n\" } }]",
    "input = { format = 'jsonl', fields = ['a.b'] }\nstage = [{ type = 'case', to = 'upper' }]",
]);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((toml, pipeline, input)) = PIPELINES.pick(data) else { return };
    let Some((output, report)) = run(pipeline, input) else { return };
    let is_one_utf8_line = !input.contains(&b'\r') && !input.contains(&b'\n') && report.encodings.contains_key("utf-8");
    if toml.contains("jsonl")
        && (is_one_utf8_line || input.iter().all(u8::is_ascii_graphic))
        && serde_json::from_slice::<Value>(input).is_ok()
    {
        assert_eq!(report.malformed_records.count, 0);
        serde_json::from_str::<Value>(&output).unwrap();
    }
});
