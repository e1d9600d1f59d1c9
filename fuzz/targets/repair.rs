//! Repair takes any text, and keeps its lines.
#![no_main]

use hanpipe::Encoding;
use hanpipe_fuzz::{Choice, run};

static PIPELINES: Choice = Choice::new(&[
    "stage = [{ type = 'decode', from = 'utf-8' }, { type = 'repair' }]",
    "stage = [{ type = 'decode', from = 'gbk' }, { type = 'repair', destroyed = 'mark' }]",
    "stage = [{ type = 'decode', from = 'latin1' }, { type = 'repair', invalid = 'replace' }]",
    "stage = [{ type = 'decode', from = 'shift_jis' }, { type = 'repair' }]",
    "stage = [{ type = 'decode', from = 'big5', invalid = 'replace' }, { type = 'repair', invalid = 'drop' }]",
    "stage = [{ type = 'decode', from = 'macintosh' }, { type = 'repair' }]",
    "stage = [{ type = 'decode', from = 'cp437' }, { type = 'repair' }]",
]);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((_, pipeline, input)) = PIPELINES.pick(data) else { return };
    // Reading the bytes in a legacy encoding makes mojibake of them. A stream could be refused for a BOM; a value cannot.
    pipeline.process_bytes(input).unwrap();
    run(pipeline, input);
    if pipeline.input_encoding() == Some(Encoding::UTF_8) {
        let text = String::from_utf8_lossy(input);
        hanpipe::stages::repair::diagnose(&text, &text);
    }
});
