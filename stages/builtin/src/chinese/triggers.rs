//! The pairs of characters without which a text converts character by character.

use super::BOUNDARY;
use crate::phrases::{Trie, trigger_pair};

/// A pair from each of the user's phrases, and from each built-in phrase that differs from its characters' results.
pub fn pairs(user: Option<&Trie>, steps: &[&Trie]) -> Vec<[char; 2]> {
    let mut pairs = Vec::new();
    // From the last step back, so that each pair can be restated in the characters that came before a step.
    for step in steps.iter().rev() {
        if !pairs.is_empty() {
            let changes: Vec<(char, Vec<u32>)> = step
                .singles()
                .filter_map(|(code, value)| Some((char::from_u32(code)?, value.codes().into())))
                .collect();
            pairs = pairs.into_iter().flat_map(|pair| sources(pair, &changes)).collect();
        }
        for (key, value) in step.phrases() {
            let by_character =
                key.iter().flat_map(|&code| step.single(code).map_or(vec![code], |value| value.codes().into()));
            let by_character: Vec<u32> = by_character.filter(|&code| code != BOUNDARY).collect();
            let by_phrase: Vec<u32> = value.codes().iter().copied().filter(|&code| code != BOUNDARY).collect();
            if by_phrase != by_character {
                pairs.push(trigger_pair(&key, by_phrase.iter().zip(&by_character).take_while(|(a, b)| a == b).count()));
            }
        }
    }
    pairs.extend(user.into_iter().flat_map(Trie::phrases).map(|(key, _)| trigger_pair(&key, 0)));
    pairs
}

/// The pairs that may hold `pair` after `changes`.
fn sources(pair: [char; 2], changes: &[(char, Vec<u32>)]) -> Vec<[char; 2]> {
    let [firsts, seconds] = pair.map(|ch| {
        let becoming = changes.iter().filter(|(_, value)| value.contains(&ch.into())).map(|&(source, _)| source);
        becoming.chain([ch]).collect::<Vec<_>>()
    });
    firsts.iter().flat_map(|&first| seconds.iter().map(move |&second| [first, second])).collect()
}
