//! Offsets lead from a result back to its text.

use super::random::{self, STAGES, chain, toml};
use super::{FAST, RECORD_PATH, config};
use crate::record::PIECE;
use crate::{Aligned, Pipeline};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use std::ops::Range;

/// The span of each character of the result.
fn spans(aligned: &Aligned) -> Vec<Range<usize>> {
    aligned.text.char_indices().map(|(at, ch)| aligned.span(at, at + ch.len_utf8())).collect()
}

fn any_pipeline() -> impl Strategy<Value = String> {
    let encode = select(&["", "", "to = 'gbk', unmappable = 'drop',", "to = 'big5', unmappable = 'replace',"][..]);
    (chain(), encode).prop_map(|(chain, encode)| toml("", "", &chain, encode))
}

fn any_value() -> impl Strategy<Value = String> {
    let broken = || random::text().prop_map(|text| text + "鏂囨。宸茬粡涓婁紶鐢ㄦ埛鐧诲綍鎴愬\u{fffd}");
    prop_oneof![6 => random::text(), 1 => broken(), 2 => random::json_object(random::text()), 1 => random::json_object(broken())]
}

/// Stages that look no further than the next space.
fn local_stages() -> Vec<&'static str> {
    let far = ["repair", "truncate", "'^a", "plus", "simplify", "traditionalize"];
    let mut stages: Vec<_> =
        STAGES.iter().copied().filter(|stage| !far.iter().any(|name| stage.contains(name))).collect();
    stages.extend([
        "'simplify', profile = 'tw2sp', converted = 'convert', japanese = 'convert', entries = { aB = '丙', '·' = '' }",
        "'traditionalize', profile = 's2twp', converted = 'convert', japanese = 'convert'",
    ]);
    stages
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn spans_are_in_order_and_the_same_on_every_path(toml in any_pipeline(), value in any_value()) {
        let pipeline = Pipeline::from_toml(&toml).unwrap();
        let aligned = RECORD_PATH.prepare(&pipeline).align(&value).unwrap();
        prop_assert_eq!(&aligned.text, &pipeline.process(&value).unwrap());
        let all = spans(&aligned);
        prop_assert!(all.iter().all(|span| value.get(span.clone()).is_some()));
        prop_assert!(all.is_sorted_by(|a, b| a.start <= b.start && a.end <= b.end));
        prop_assert_eq!(aligned.span(aligned.text.len(), aligned.text.len()), value.len()..value.len());
        let fast = FAST.prepare(&pipeline).align(&value).unwrap();
        prop_assert_eq!((&fast.text, spans(&fast)), (&aligned.text, all));
    }

    // The marks tell where each part is, in the text and in the result, with no help from the offsets.
    #[test]
    fn each_part_comes_from_its_own(chain in vec(select(local_stages()), 1..6), parts in vec(random::text(), 1..5), is_json: bool) {
        const MARK: char = '丨';
        let mut value = parts.iter().map(|part| format!(" {MARK} {}", part.replace('\x1b', ""))).collect::<String>();
        if is_json {
            value = serde_json::json!({ "a": "\"顯\"&amp;", "b": value }).to_string();
        }
        let aligned = Pipeline::from_toml(&toml("", "", &chain, "")).unwrap().align(&value).unwrap();
        let marks = |text: &str| text.match_indices(MARK).map(|(at, _)| at..at + MARK.len_utf8()).collect::<Vec<_>>();
        let found = marks(&aligned.text);
        prop_assume!(found.len() == parts.len());
        prop_assert_eq!(found.iter().map(|mark| aligned.span(mark.start, mark.end)).collect::<Vec<_>>(), marks(&value));
    }

    // A span is not too short, as it alone gives the character.
    #[test]
    fn a_span_gives_its_character_again(stage in select(local_stages()), value in random::text()) {
        // What these become depends on their neighbours, which do not change.
        let value = value.replace(['Σ', '%', '\\', '著', '乾', '干', '发', '后'], "");
        let value = if stage.contains("entity-escape") { value.replace('&', "") } else { value };
        let pipeline = Pipeline::from_toml(&toml("format = 'lines'", "", &[stage], "")).unwrap();
        let aligned = pipeline.align(&value).unwrap();
        for (ch, span) in aligned.text.chars().zip(spans(&aligned)) {
            prop_assert!(ch == '\u{200d}' || pipeline.process(&value[span.clone()]).unwrap().contains(ch), "{ch} from {span:?}");
        }
    }
}

/// Each run of characters with one source, as `source>result`.
fn pairs(pipeline: &Pipeline, value: &str) -> String {
    let aligned = pipeline.align(value).unwrap();
    let chars: Vec<_> = aligned.text.chars().zip(spans(&aligned)).collect();
    let pair = |run: &[(char, Range<usize>)]| {
        format!("{}>{}", &value[run[0].1.clone()], run.iter().map(|(ch, _)| ch).collect::<String>())
    };
    chars.chunk_by(|a, b| a.1 == b.1).map(pair).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_built_in_stage_is_exact() {
    let cases: &[(&[&str], &str, &str)] = &[
        (&["'halfwidth', fold = ['alnum', 'punctuation', 'kana']"], "Ａ…ｶﾞカﾞﾞ", "Ａ>A …>... ｶﾞ>ガ カﾞ>ガ ﾞ>゛"),
        (&["'simplify'"], "頭髮", "頭>头 髮>发"),
        (&["'simplify', profile = 'tw2sp'"], "a的滑鼠記憶體壞", "a>a 的>的 滑鼠>鼠标 記憶體>内存 壞>坏"),
        (&["'traditionalize', profile = 's2twp'"], "头发内存", "头>頭 发>髮 内存>記憶體"),
        (&["'map', entries = { ab = 'ba', c = '' }"], "abcd", "ab>ba d>d"),
        (&["'case', to = 'upper'"], "aßΣ", "a>A ß>SS Σ>Σ"),
        (&["'unicode', form = 'nfkc'"], "e\u{301}ﬁ", "e\u{301}>é ﬁ>fi"),
        (&["'entity-decode'", "'entity-escape', charset = 'gbk'"], "&lt;&#xD55C;", "&lt;>< &#xD55C;>&#54620;"),
        (&["'url-decode'", "'unescape'"], r"%E8%8C%B6\u4e2d", r"%E8%8C%B6>茶 \u4e2d>中"),
        (&["'strip'", "'allow', chars = 'ab', otherwise = 'drop'"], "\x1b[31mxa\x07b", "a>a b>b"),
        (&["'replace', pattern = '(a)(b)', with = '$2$1'"], "abc", "ab>ba c>c"),
        (&["'truncate', bytes = 5, pad = true"], "好的", "好>好 >  "),
        (&["'repair'"], "cafÃ© â€œa", "c>c a>a f>f Ã©>é  >  â€œ>“ a>a"),
        (&["'halfwidth'"], r#"{"":"\u4e2d＂"}"#, r#"{>{ ">" ">" :>: ">" \u4e2d>中 ＂>\" ">" }>}"#),
    ];
    for (chain, value, expected) in cases {
        let pipeline = Pipeline::from_toml(&toml("", "", chain, "")).unwrap();
        for way in [RECORD_PATH, FAST] {
            assert_eq!(pairs(&way.prepare(&pipeline), value), *expected);
        }
    }
}

#[test]
fn a_function_is_one_edit() {
    let pipeline = Pipeline::builder().map("mask", |text| text.replace(char::is_numeric, "**").into()).build().unwrap();
    assert_eq!(pairs(&pipeline, "号1和2。"), "号>号 1和2>**和** 。>。");
}

#[test]
fn a_text_in_pieces_is_aligned_to_its_end() {
    let value = "&lt;訂單 ".repeat(PIECE / 10) + "顯卡";
    for last in ["'case'", "'replace', pattern = '^<', with = ''"] {
        let pipeline = Pipeline::from_toml(&toml("", "", &["'entity-decode'", "'simplify'", last], "")).unwrap();
        let aligned = pipeline.align(&value).unwrap();
        let start = aligned.text.rfind('<').unwrap();
        assert_eq!(&value[aligned.span(start, usize::MAX)], "&lt;訂單 顯卡");
    }
}
