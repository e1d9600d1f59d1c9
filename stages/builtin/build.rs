//! Compiles the conversion tables into lexicons, so that a pipeline starts at once.
#![allow(dead_code)]

#[path = "src/phrases/lexicon.rs"]
mod lexicon;

use lexicon::{Lexicon, NOT_A_CHAR};
use std::collections::HashSet;
use std::fmt::Write;
use std::{env, fs, io, path::PathBuf};

/// What a group of files does in a step.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Convert,
    /// Its keys stay, but no later step matches across their ends.
    Segment,
    SegmentAndConvert,
}
use Role::*;

/// Each step is a list of groups, as in OpenCC's configurations: the first group with any match wins.
const STEPS: &[(&str, &[(Role, &str)])] = &[
    ("AUTO", &[(Convert, "derived/AutoPhrases"), (Convert, "derived/AutoCharacters TSCharacters")]),
    (
        "AUTO_RARE",
        &[(Convert, "derived/AutoPhrases"), (Convert, "derived/AutoCharacters TSCharactersExt TSCharacters")],
    ),
    ("KEY", &[(Convert, "derived/KeyCharacters")]),
    ("SIMPLIFIED_WORDS", &[(Convert, "derived/SimplifiedWords")]),
    ("TRADITIONAL_WORDS", &[(Convert, "derived/TraditionalWords")]),
    ("COMPATIBILITY", &[(Convert, "CJK_Compatibility_Ideographs")]),
    ("TS_SEGMENTS", &[(Segment, "TSPhrases")]),
    ("TS", &[(Convert, "TSPhrases"), (Convert, "TSCharacters")]),
    ("TS_RARE", &[(Convert, "TSPhrases"), (Convert, "TSCharactersExt"), (Convert, "TSCharacters")]),
    ("FROM_TW", &[(Convert, "TWVariantsRevPhrases"), (Convert, "TWVariantsRev")]),
    ("FROM_TW_TERMS", &[(Convert, "TWPhrasesRev"), (Convert, "TWVariantsRevPhrases"), (Convert, "TWVariantsRev")]),
    ("FROM_HK", &[(Convert, "HKVariantsRevPhrases"), (Convert, "HKVariantsRev")]),
    ("FROM_HK_TERMS", &[(Convert, "HKPhrasesRev"), (Convert, "HKVariantsRevPhrases"), (Convert, "HKVariantsRev")]),
    ("ST", &[(SegmentAndConvert, "STPhrases STPhrases_GeneratedFromRegionalPhrases"), (Convert, "STCharacters")]),
    ("TO_TW", &[(Convert, "TWVariantsPhrases"), (Convert, "TWVariants")]),
    ("TO_TW_TERMS", &[(Convert, "TWPhrases"), (Convert, "TWVariantsPhrases"), (Convert, "TWVariants")]),
    ("TO_HK", &[(Convert, "HKVariantsPhrases"), (Convert, "HKVariants")]),
    ("TO_HK_TERMS", &[(Convert, "HKPhrases"), (Convert, "HKVariantsPhrases"), (Convert, "HKVariants")]),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=data");
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let is_big_endian = env::var("CARGO_CFG_TARGET_ENDIAN")? == "big";
    let mut source = String::new();
    for (name, groups) in STEPS {
        let lexicon = step(groups)?;
        for (part, words) in [
            ("singles", &lexicon.singles),
            ("records", &lexicon.records),
            ("slots", &lexicon.slots),
            ("filter", &lexicon.filter),
        ] {
            let bytes =
                words.iter().flat_map(|word| if is_big_endian { word.to_be_bytes() } else { word.to_le_bytes() });
            fs::write(folder.join(format!("{name}.{part}")), bytes.collect::<Vec<_>>())?;
        }
        writeln!(source, "embedded_lexicon!({name});")?;
    }
    fs::write(folder.join("scripts.bin"), scripts()?)?;
    Ok(fs::write(folder.join("tables.rs"), source)?)
}

/// For each code point, 1 if only Simplified text has it, 2 if only Traditional text does, and else 0.
fn scripts() -> io::Result<Vec<u8>> {
    let mut table = Vec::new();
    for (script, file) in [(1, "OnlySimplified"), (2, "OnlyTraditional")] {
        for ch in fs::read_to_string(format!("data/derived/{file}.txt"))?.chars().filter(|&ch| ch != '\n') {
            table.resize(table.len().max(ch as usize + 1), 0);
            table[ch as usize] = script;
        }
    }
    Ok(table)
}

/// One lexicon in which the longest match is what the groups would give in turn.
fn step(groups: &[(Role, &str)]) -> io::Result<Lexicon> {
    let read = |files: &str| files.split(' ').map(|file| fs::read_to_string(format!("data/{file}.txt"))).collect();
    let texts: Vec<String> = groups.iter().map(|(_, files)| read(files)).collect::<io::Result<_>>()?;
    let mut entries = Vec::new();
    let mut earlier = HashSet::new();
    for (&(role, _), text) in groups.iter().zip(&texts) {
        let rows = || text.lines().filter_map(|line| line.split_once('\t'));
        let is_shadowed = |key: &str| key.char_indices().any(|(at, ch)| earlier.contains(&key[..at + ch.len_utf8()]));
        // Reversed, because in a lexicon the last entry wins, and in a group the first.
        for (key, value) in rows().rev().filter(|(key, _)| !is_shadowed(key)) {
            let boundary = (role != Convert).then_some(NOT_A_CHAR);
            let codes = if role == Segment { key } else { value }.chars().map(u32::from);
            entries.push((key, boundary.into_iter().chain(codes).chain(boundary).collect()));
        }
        earlier.extend(rows().map(|(key, _)| key));
    }
    Ok(Lexicon::new(&entries))
}
