//! The pairs of characters without which a text converts character by character.

use super::BOUNDARY;
use crate::phrases::{Lexicon, Value, trigger_pair};

/// A pair from each of the user's phrases, and from each built-in phrase that differs from its characters' results.
pub fn pairs(user: Option<&Lexicon>, steps: &[&Lexicon]) -> Vec<[char; 2]> {
    let mut pairs = Vec::new();
    let mut by_character = Vec::new();
    // From the last step back, so that each pair can be restated in the characters that came before a step.
    for step in steps.iter().rev() {
        if !pairs.is_empty() {
            let mut changes: Vec<(u32, u32)> = Vec::new();
            step.singles().for_each(|(code, value)| changes.extend(value.codes().iter().map(|&result| (result, code))));
            changes.sort_unstable();
            pairs = pairs.into_iter().flat_map(|pair| sources(pair, &changes)).collect();
        }
        for (key, value) in step.phrases() {
            by_character.clear();
            for code in key {
                by_character.extend_from_slice(step.single(*code).as_ref().map_or(&[*code][..], Value::codes));
            }
            let [by_phrase, by_character] =
                [value.codes(), &by_character].map(|codes| codes.iter().filter(|&&code| code != BOUNDARY));
            if by_phrase.clone().ne(by_character.clone()) {
                pairs.push(trigger_pair(key, by_phrase.zip(by_character).take_while(|(a, b)| a == b).count()));
            }
        }
    }
    pairs.extend(user.into_iter().flat_map(Lexicon::phrases).map(|(key, _)| trigger_pair(key, 0)));
    pairs
}

/// The pairs that may hold `pair` after `changes`, which are sorted results with their sources.
fn sources(pair: [char; 2], changes: &[(u32, u32)]) -> Vec<[char; 2]> {
    let [firsts, seconds] = pair.map(|ch| {
        let from = &changes[changes.partition_point(|change| change.0 < ch.into())..];
        let becoming = from.iter().take_while(|change| change.0 == u32::from(ch));
        becoming.filter_map(|change| char::from_u32(change.1)).chain([ch]).collect::<Vec<_>>()
    });
    firsts.iter().flat_map(|&first| seconds.iter().map(move |&second| [first, second])).collect()
}
