//! Any text is either refused with a printable message, or is a pipeline that runs.
#![no_main]

use hanpipe::{PipelineSource, Registry};

libfuzzer_sys::fuzz_target!(|toml: &str| {
    let mut registry = Registry::default();
    // The fuzzer must not load native code, or read files that it names.
    registry.add::<hanpipe::stages::case::Case>("plugin", "");
    if toml.contains("dictionary") || toml.contains(r"\u") || toml.contains(r"\x") || toml.contains(r"\U") {
        return;
    }
    match PipelineSource::new(toml).build(&registry) {
        Ok(pipeline) => {
            pipeline.run_tests();
            let result = pipeline.process("ＧＰＵ顯卡 &amp; %E8%8C%B6 한 娴嬭瘯");
            assert!(!result.is_err_and(|error| error.to_string().contains("panicked")));
        }
        Err(error) => {
            let message = error.to_string();
            assert!(!message.contains(|ch: char| ch.is_control() && ch != '\n') && !message.contains("panicked"));
        }
    }
});
