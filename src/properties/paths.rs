//! Every fast path gives what the record path gives, and is really taken.

use super::{FAST, RECORD_PATH, Way, config, random};
use crate::testing::FastPath;
use crate::{Context, Hint, Outcome, Pipeline, Reject, Stage};
use hanpipe_vector::on_each_vector;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use std::cell::Cell;
use std::io;

/// Holds `jobs` equal to the record path on each kind of vector, and checks that some of them take each of `paths`.
fn compare(jobs: impl Strategy<Value = (String, Vec<u8>)>, paths: &[FastPath]) {
    let jobs_on_path = vec![Cell::new(0); paths.len()];
    let mut runner = TestRunner::new(config(400));
    let result = runner.run(&(jobs, any::<[bool; 2]>()), |((toml, input), [counts_changes, keeps_rejects])| {
        let pipeline = Pipeline::from_toml(&toml).unwrap();
        let way = Way { counts_changes, keeps_rejects, ..FAST };
        let expected = Way { paths: &[], ..way }.outcome(&pipeline, &input);
        let fast = way.prepare(&pipeline);
        on_each_vector(|| assert_eq!(way.outcome_of_prepared(&fast, &input), expected));
        for (&path, jobs) in paths.iter().zip(&jobs_on_path) {
            jobs.set(jobs.get() + u32::from(fast.bytes_on(path) > 0));
        }
        Ok(())
    });
    result.unwrap();
    for (path, jobs) in paths.iter().zip(jobs_on_path) {
        assert!(jobs.get() >= runner.config().cases / 200, "only {} jobs took {path:?}", jobs.get());
    }
}

#[test]
fn any_stream_equals_the_record_path() {
    compare(random::job(), &[FastPath::Lines, FastPath::Guarded, FastPath::AroundStage, FastPath::Tables]);
}

#[test]
fn clean_lines_equal_the_record_path() {
    compare(random::lines_job(), &[FastPath::Lines, FastPath::AroundStage, FastPath::Verbatim]);
}

#[test]
fn rows_and_json_equal_the_record_path() {
    compare(random::structured_job(), &[FastPath::Guarded, FastPath::Tables]);
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn values_equal_the_record_path((toml, input) in random::job()) {
        let pipeline = Pipeline::from_toml(&toml).unwrap();
        let results = |way: Way| {
            let pipeline = way.prepare(&pipeline);
            let mut results = Vec::new();
            let mut processor = pipeline.processor();
            processor.bytes(input.split(|&byte| byte == b'\r'), |result| results.push(format!("{result:?}")));
            for text in String::from_utf8_lossy(&input).split('\n') {
                results.push(format!("{:?}", processor.text(text)));
            }
            (results, serde_json::to_string(&processor.report()).unwrap())
        };
        prop_assert_eq!(results(FAST), results(RECORD_PATH));
    }
}

#[test]
fn each_path_takes_its_usual_input_whether_or_not_changes_are_counted() {
    let chain = ["'halfwidth'", "'simplify'", "'entity-escape'"];
    let usual = [
        (FastPath::Lines, "", &chain[..], "INFO ＧＰＵ顯卡 한\r\n"),
        (FastPath::Guarded, "format = 'csv'", &chain, "1,顯卡，好,\"a,b\"\n"),
        (FastPath::Guarded, "format = 'tsv'", &chain, "1\t顯卡，好\n"),
        (FastPath::Guarded, "", &chain, "{\"item\": \"顯卡\"}\n"),
        (FastPath::Guarded, "", &chain, "{\"log\": \"\\\"顯卡\\\"\\n\"}\n"),
        (FastPath::Guarded, "format = 'csv', fields = [2]", &chain, "1,顯卡\n"),
        (FastPath::Guarded, "format = 'json'", &chain, "{\n  \"item\": \"顯卡\"\n},\n"),
        (FastPath::AroundStage, "", &["'halfwidth'", "'truncate', bytes = 9", "'entity-escape'"], "ＧＰＵ 한 顯卡\n"),
        (FastPath::Tables, "format = 'csv', fields = [2]", &chain, "單,顯卡\n"),
    ];
    for (path, format, chain, line) in usual {
        for (counts_changes, newline) in [(false, "keep"), (true, "keep"), (true, "lf"), (true, "crlf")] {
            let toml = random::toml(format, "from = 'utf-8',", chain, &format!("to = 'gbk', newline = '{newline}',"));
            let way = Way { counts_changes, is_eager: false, ..FAST };
            let pipeline = way.prepare(&Pipeline::from_toml(&toml).unwrap());
            let input = line.repeat(30_000);
            assert!(
                way.outcome_of_prepared(&pipeline, input.as_bytes())
                    == RECORD_PATH.counting(counts_changes).outcome(&pipeline, input.as_bytes())
            );
            assert!(pipeline.bytes_on(path) > input.len() * 9 / 10, "{path:?} is not taken by {toml}");
        }
    }
    let copying = Pipeline::preset("to-utf8").unwrap();
    copying.stream("好 good\n".repeat(30_000).as_bytes(), io::sink()).unwrap();
    assert!(copying.bytes_on(FastPath::Verbatim) > 8 * 30_000);
}

#[test]
fn a_stage_that_drops_a_character_sees_the_phrase_that_this_makes() {
    let pipeline = Pipeline::from_toml("stage = [{ type = 'simplify', entries = { '·' = '' } }]").unwrap();
    for lines in [100, 20_000] {
        let mut output = Vec::new();
        pipeline.stream("乾·隆\n".repeat(lines).as_bytes(), &mut output).unwrap();
        assert!(output == "乾隆\n".repeat(lines).as_bytes());
    }
}

#[test]
fn a_wrong_hint_gives_the_same_output_before_and_after_kernels_start() {
    struct Squeeze;

    impl Stage for Squeeze {
        fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
            out.push_str(&text.replace("好好", "好").replace('a', "b"));
            Ok(Outcome::Changed)
        }

        fn hint(&self, ch: char) -> Hint {
            Hint::trigger_if(ch == '!')
        }
    }

    let pipeline = Pipeline::builder().stage(Squeeze).build().unwrap();
    for lines in [1, 20_000, 1] {
        let mut output = Vec::new();
        pipeline.stream("a好好\na好好!\n".repeat(lines).as_bytes(), &mut output).unwrap();
        assert!(output == "b好好\nb好!\n".repeat(lines).as_bytes());
        assert_eq!(pipeline.process("a好好").unwrap(), "b好好");
    }
    assert!(pipeline.bytes_on(FastPath::Lines) > 0);
}
