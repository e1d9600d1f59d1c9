//! The fast paths give the output, the counts and the rejects of the record path.
#![no_main]

use hanpipe::Pipeline;
use hanpipe::testing::{FastPath, Run};
use std::sync::LazyLock;

const INPUTS: &[&str] = &[
    "",
    "format = 'lines', max_record = 2000",
    "format = 'csv', delimiter = ','",
    "format = 'csv', delimiter = '|'",
    "format = 'csv', fields = [2]",
    "format = 'csv', delimiter = ',', fields = [1, 3]",
    "format = 'json'",
    "format = 'tsv'",
    "format = 'jsonl'",
];
const DECODES: &[&str] = &["", "from = 'utf-8',", "from = 'gbk', invalid = 'reject',", "from = 'shift_jis',"];
const CHAINS: &[&str] = &[
    "",
    "{ type = 'halfwidth' }, { type = 'simplify', entries = { '·' = '' } }, { type = 'entity-escape' },",
    "{ type = 'entity-decode' }, { type = 'unicode', form = 'nfkc' }, { type = 'url-decode' },",
    r#"{ type = 'map', entries = { x = '', y = '-,', z = "\"\n", q = '한', ww = '=' } }, { type = 'entity-escape' },"#,
    "{ type = 'case' }, { type = 'truncate', bytes = 30 }, { type = 'allow', classes = ['ascii', 'han'], otherwise = 'reject' },",
];
const ENCODES: &[&str] = &["", "to = 'gbk', unmappable = 'reject', newline = 'crlf',", "newline = 'lf',"];

/// Each pipeline on the record path alone, and with all fast paths.
static PIPELINES: LazyLock<Vec<[Pipeline; 2]>> = LazyLock::new(|| {
    let mut pipelines = Vec::new();
    for (chain, input) in CHAINS.iter().flat_map(|chain| INPUTS.iter().map(move |input| (chain, input))) {
        // Every combination would take gigabytes of tables.
        for _ in 0..3 {
            let decode = DECODES[pipelines.len() % DECODES.len()];
            let encode = ENCODES[pipelines.len() % ENCODES.len()];
            let stages = format!("{{ {decode} type = 'decode' }}, {chain} {{ {encode} type = 'encode' }}");
            let pipeline = Pipeline::from_toml(&format!("input = {{ {input} }}\nstage = [{stages}]")).unwrap();
            pipelines.push([pipeline.with_fast_paths(&[], true), pipeline.with_fast_paths(&FastPath::ALL, true)]);
        }
    }
    pipelines
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, flags, input @ ..] = data else { return };
    let run = Run { threads: 1, counts_changes: flags & 1 != 0, keeps_rejects: flags & 2 != 0 };
    let [reference, fast] = PIPELINES[usize::from(*choice) % PIPELINES.len()].each_ref().map(|pipeline| {
        let mut output = Vec::new();
        let observed = pipeline.observe(run, input, &mut output);
        format!("{}\n{observed:?}", output.escape_ascii())
    });
    assert_eq!(fast, reference);
});
