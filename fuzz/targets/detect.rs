//! Any bytes decode, and what does not is both visible and counted.
#![no_main]

use hanpipe_fuzz::{Choice, run};

static PIPELINES: Choice = Choice::new(&[
    "",
    "input.format = 'lines'",
    "stage = [{ type = 'detect', candidates = ['utf-8', 'gbk', 'big5', 'cp437'], prefer = 'big5' }]",
    "stage = [{ type = 'decode', from = 'gbk' }]",
    "stage = [{ type = 'decode', from = 'big5' }]",
    "stage = [{ type = 'decode', from = 'shift_jis' }]",
    "stage = [{ type = 'decode', from = 'euc-jp' }]",
    "stage = [{ type = 'decode', from = 'iso-2022-jp' }]",
    "stage = [{ type = 'decode', from = 'utf-8' }]",
    "stage = [{ type = 'decode', from = 'utf-16' }]",
    "stage = [{ type = 'decode', from = 'utf-32' }]",
]);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((_, pipeline, input)) = PIPELINES.pick(data) else { return };
    if let Some((output, report)) = run(pipeline, input) {
        assert!(output.matches(r"\x").count() as u64 >= report.invalid_bytes.count);
    }
    str::from_utf8(&pipeline.process_bytes(input).unwrap()).unwrap();
    let reading = hanpipe::Detector::default().detect(input).reading;
    reading.decode(input, &mut String::new(), &mut |invalid, _| assert!(!invalid.is_empty()));
});
