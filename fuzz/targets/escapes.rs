//! No escape can make a control, a line separator or a bidi override.
#![no_main]

use hanpipe::stages::is_safe;
use hanpipe_fuzz::Choice;

static PIPELINES: Choice = Choice::new(&[
    "input.format = 'lines'\nstage = [{ type = 'url-decode' }]",
    "input.format = 'lines'\nstage = [{ type = 'url-decode', ascii = 'decode', rounds = 3, plus = true }]",
    "input.format = 'lines'\nstage = [{ type = 'unescape' }]",
    "input.format = 'lines'\nstage = [{ type = 'unescape', ascii = 'decode', candidates = ['gbk', 'iso-8859-2'] }]",
    "input.format = 'lines'\nstage = [{ type = 'entity-decode' }]",
]);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((_, pipeline, input)) = PIPELINES.pick(data) else { return };
    let text = String::from_utf8_lossy(input);
    let unsafe_ones = |text: &str| text.replace(is_safe, "");
    assert_eq!(unsafe_ones(&pipeline.process(&text).unwrap()), unsafe_ones(&text));
});
