//! Chinese conversion in whole pipelines, and output that other programs must read.

use crate::sandbox::{Sandbox, encoded};

/// The output of `stages`, which are the inside of a TOML array.
fn run(stages: &str, input: impl AsRef<[u8]>) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("pipeline.toml", format!("stage = [{stages}]")).write("in.log", input);
    sandbox.run("hanpipe run pipeline.toml in.log").text()
}

#[test]
fn a_line_from_a_japanese_encoding_is_japanese() {
    // The larger count is enough for the kernels to take over.
    for (label, count) in [("shift_jis", 1), ("shift_jis", 5000), ("euc-jp", 5000), ("iso-2022-jp", 1)] {
        let input = encoded(label, &"長澤東馬\n".repeat(count));
        let decode = format!("{{ type = 'decode', from = '{label}' }}");
        assert_eq!(run(&format!("{decode}, {{ type = 'simplify' }}"), &input), "長澤東馬\n".repeat(count));
        let converting = format!("{decode}, {{ type = 'simplify', japanese = 'convert' }}");
        assert_eq!(run(&converting, &input), "长泽东马\n".repeat(count));
    }
    let mixed =
        [encoded("shift_jis", "東京都千代田区霞関三丁目\n"), encoded("big5", "東京的時間已經設定完成\n")].concat();
    assert_eq!(run("{ type = 'simplify' }", mixed), "東京都千代田区霞関三丁目\n东京的时间已经设定完成\n");
}
