//! Fills the two-byte code tables from encoding_rs, and scores every byte pair for the detector's prefilter.
#![allow(dead_code)]

#[path = "src/candidates.rs"]
mod candidates;
#[path = "src/catalog.rs"]
mod catalog;
#[path = "src/model.rs"]
mod model;

use candidates::{CANDIDATES, LANES};
use catalog::{CATALOG, DOUBLE_BYTE, Entry, Family};
use model::{BIT, Cost, Languages};

/// What a pair costs in an encoding that does not have it, and the most that any does.
const INVALID_PAIR: Cost = 28 * BIT;
/// What bytes cost that only start or end a code.
const PART_OF_A_CODE: Cost = 10 * BIT;

fn main() -> std::io::Result<()> {
    let pairs = || (0x8000..=u16::MAX).map(u16::to_be_bytes);
    let codes: Vec<u8> =
        DOUBLE_BYTE.iter().flat_map(|codec| pairs().flat_map(|pair| code(codec, pair).to_le_bytes())).collect();
    let short_codes: Vec<u8> =
        DOUBLE_BYTE.iter().flat_map(|codec| (0..=u16::MAX).flat_map(|ch| short_code(codec, ch))).collect();
    let entries: Vec<&Entry> =
        CANDIDATES.iter().flat_map(|candidate| CATALOG.iter().find(|entry| entry.name == candidate.name)).collect();
    let pair_costs: Vec<u8> = pairs().flat_map(|pair| pair_costs(pair, &entries)).collect();
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
    println!("cargo::rerun-if-changed=build.rs");
    std::fs::write(folder.join("codes.bin"), codes)?;
    std::fs::write(folder.join("short_codes.bin"), short_codes)?;
    let oddness: Vec<u8> = (0..=0xFFFF).map(|code| oddness(char::from_u32(code).unwrap_or_default()) as u8).collect();
    std::fs::write(folder.join("oddness.bin"), oddness)?;
    std::fs::write(folder.join("pair_costs.bin"), pair_costs)
}

fn decode(codec: &'static encoding_rs::Encoding, bytes: &[u8]) -> Option<Vec<char>> {
    Some(codec.decode_without_bom_handling_and_without_replacement(bytes)?.chars().collect())
}

/// The BMP character that a pair stands for, or 0.
fn code(codec: &'static encoding_rs::Encoding, pair: [u8; 2]) -> u16 {
    match decode(codec, &pair).as_deref() {
        Some(&[ch]) => u16::try_from(ch).unwrap_or(0),
        _ => 0,
    }
}

/// The one or two bytes that a character is written as, if they read back as it; else zeros.
fn short_code(codec: &'static encoding_rs::Encoding, ch: u16) -> [u8; 2] {
    let Some(ch) = char::from_u32(ch.into()) else { return [0; 2] };
    let codec = if codec == encoding_rs::GB18030 { encoding_rs::GBK } else { codec };
    match *codec.encode(&ch.to_string()).0 {
        ref bytes if decode(codec, bytes) != Some(vec![ch]) => [0; 2],
        [byte] => [byte, 0],
        [lead, trail] => [lead, trail],
        _ => [0; 2],
    }
}

/// The prefilter's row for a pair. UTF-8 has no pairs, and so its lane is empty. So is the first row, which stands for
/// a repeat.
fn pair_costs(pair: [u8; 2], entries: &[&Entry]) -> [u8; LANES] {
    let mut row = [0; LANES];
    if pair == [0x80, 0] {
        return row;
    }
    for lane in 1..CANDIDATES.len() {
        row[lane] = pair_cost(entries[lane], &CANDIDATES[lane].languages, pair).clamp(0, INVALID_PAIR) as u8;
    }
    row
}

fn pair_cost(entry: &Entry, languages: &Languages, pair @ [lead, trail]: [u8; 2]) -> Cost {
    let text: Vec<char> = entry.text(&pair).chars().collect();
    let is_valid = !text.contains(&char::REPLACEMENT_CHARACTER);
    let first_cost = languages.unigram_cost(text[..1].iter().copied());
    match entry.family {
        _ if is_valid => {
            let mut scorer = languages.scorer(text.iter().copied());
            let prior = scorer.cost();
            // The real neighbour is unknown, so a like one stands in for it.
            scorer.skip(if entry.family == Family::SingleByte && trail.is_ascii() { 'e' } else { text[0] });
            scorer.skip(text[0]);
            text[1..].iter().for_each(|&ch| scorer.push(ch));
            first_cost + scorer.cost() - prior
        }
        Family::Gb if trail.is_ascii_digit() => PART_OF_A_CODE,
        Family::EucJp if lead == 0x8F => 2 * PART_OF_A_CODE,
        // A half-width kana, and then the first byte of a kanji.
        Family::ShiftJis if text[0] != char::REPLACEMENT_CHARACTER => first_cost + PART_OF_A_CODE,
        _ => INVALID_PAIR,
    }
}

/// For the prefilter of mojibake: what `ch` costs beyond a character of fluent CJK text, by its frequency alone.
fn oddness(ch: char) -> i8 {
    let fluent = match ch {
        // These mark destroyed text, which must be seen wherever it is.
        '锟' | char::REPLACEMENT_CHARACTER => return i8::MAX,
        'ぁ'..='ヿ' | '｡'..='ﾟ' => 7 * BIT,
        _ => 11 * BIT,
    };
    (model::cjk_unigram(ch) - fluent).min(Cost::from(i8::MAX - 1)) as i8
}
