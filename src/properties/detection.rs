//! An input in one encoding comes out as `from` gives it.

use super::{FAST, config};
use hanpipe_charset::Encoding;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

const SAMPLES: [(&str, &str); 10] = [
    ("gbk", include_str!("../../benches/text/zh-Hans/sample.txt")),
    ("gbk", include_str!("../../benches/text/zh-Hant/sample.txt")),
    ("big5", include_str!("../../benches/text/zh-Hant/sample.txt")),
    ("shift_jis", include_str!("../../benches/text/ja/sample.txt")),
    ("euc-jp", include_str!("../../benches/text/ja/sample.txt")),
    ("euc-kr", include_str!("../../benches/text/ko/sample.txt")),
    ("windows-1251", include_str!("../../benches/text/ru/sample.txt")),
    ("koi8-r", include_str!("../../benches/text/ru/sample.txt")),
    ("windows-1252", include_str!("../../benches/text/western/sample.txt")),
    ("utf-8", include_str!("../../benches/text/western/sample.txt")),
];
const ODD: [&str; 16] =
    ["●", "◆◇", "─", "┌─┬─┐", "★☆", "→", "…", "°", "25°C", "±", "§ 3", "①②③", "αβγ", "啊", "仝堃", "ＡＢＣ"];

#[derive(Clone, Debug)]
enum Line {
    Sentence(Index),
    /// Some odd text, so many times over.
    Odd(&'static str, usize),
    /// A character of the sample, so many times over.
    Stutter(Index, usize),
}

fn line() -> impl Strategy<Value = Line> {
    prop_oneof![
        2 => any::<Index>().prop_map(Line::Sentence),
        1 => (select(&ODD[..]), 1..40_usize).prop_map(|(text, count)| Line::Odd(text, count)),
        1 => (any::<Index>(), 1..40_usize).prop_map(|(index, count)| Line::Stutter(index, count)),
    ]
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn odd_lines_and_repeats_change_no_encoding(
        (label, sample) in select(&SAMPLES[..]),
        lines in vec((line(), prop_oneof![5 => Just(1), 1 => 2..2000_usize]), 1..12),
        place in any::<Index>(),
    ) {
        let encoding: Encoding = label.parse().unwrap();
        let sentences: Vec<&str> = sample.lines().collect();
        let letters: Vec<char> = sample.chars().filter(|ch| !ch.is_ascii()).collect();
        let mut text: Vec<String> = lines.iter().map(|(line, times)| {
            let line = match line {
                Line::Sentence(index) => index.get(&sentences).to_string(),
                Line::Odd(odd, count) => odd.repeat(*count),
                Line::Stutter(index, count) => index.get(&letters).to_string().repeat(*count),
            };
            format!("{line}\n").repeat(*times)
        }).collect();
        text.insert(place.index(text.len().min(2)), sentences[..8].join("\n") + "\n");
        let held: String = text.concat().chars().filter(|&ch| encoding.holds(ch)).collect();
        let mut input = Vec::new();
        encoding.encode_held(&held, &mut input);
        let (told, _) = FAST.run(&format!("stage = [{{ type = 'decode', from = '{label}' }}]"), &input);
        prop_assert!(FAST.run("", &input).0 == told);
    }
}
