//! Fills the two-byte code tables from encoding_rs, and scores every byte pair for the detector's first look.
#![allow(dead_code)]

#[path = "src/catalog.rs"]
mod catalog;
#[path = "src/model.rs"]
mod model;

use catalog::{CATALOG, DOUBLE_BYTE, Entry, Family, GB_LANES, LANES, LONG_CODE, Languages, NO_CODE, USUAL_PAIR_COST};
use model::{Kind, Scorer};

/// What a pair costs in an encoding that does not have it.
const INVALID: f32 = 28.0;
/// It has the first row, which fills up a group of pairs, and so must cost the usual in every lane. Text hardly has it.
const NEUTRAL_PAIR: [u8; 2] = [0x80, 0];

fn main() -> std::io::Result<()> {
    let pairs = || (0x8000..=u16::MAX).map(u16::to_be_bytes);
    let codes: Vec<u8> =
        DOUBLE_BYTE.iter().flat_map(|codec| pairs().flat_map(|pair| code(codec, pair).to_le_bytes())).collect();
    let short_codes: Vec<u8> =
        DOUBLE_BYTE.iter().flat_map(|codec| (0..=u16::MAX).flat_map(|ch| short_code(codec, ch))).collect();
    let lanes: Vec<u8> = pairs().flat_map(lane_costs).chain([0; LANES]).collect();
    let pair_costs: Vec<u8> =
        DOUBLE_BYTE.iter().flat_map(|codec| pairs().map(|pair| outline_cost(codec, pair))).collect();
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
    println!("cargo::rerun-if-changed=build.rs");
    std::fs::write(folder.join("codes.bin"), codes)?;
    std::fs::write(folder.join("short_codes.bin"), short_codes)?;
    std::fs::write(folder.join("pair_costs.bin"), pair_costs)?;
    std::fs::write(folder.join("lanes.bin"), lanes)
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

/// Quarter bits, if the pair is one code.
fn outline_cost(codec: &'static encoding_rs::Encoding, pair: [u8; 2]) -> u8 {
    let Some(entry) = CATALOG.iter().find(|entry| entry.codec == codec) else { return NO_CODE };
    match (decode(codec, &pair).filter(|_| decode(codec, &pair[..1]).is_none()), entry.family, pair) {
        (Some(text), ..) => ((text_cost(&text, own_languages(entry)) * 4.0) as u8).min(NO_CODE - 1),
        (_, Family::Gb, [_, b'0'..=b'9']) | (_, Family::EucJp, [0x8F, _]) => LONG_CODE,
        _ => NO_CODE,
    }
}

/// A line pays for a foreign language once, so each of its pairs pays only a little.
fn own_languages(entry: &Entry) -> Languages {
    entry.languages.map(|bits| if bits == 0.0 { 0.0 } else { 2.0 })
}

/// Signed quarter bits beyond the usual in each lane. Encodings that share a lane give it the least of their costs.
fn lane_costs(pair: [u8; 2]) -> [u8; LANES] {
    let mut lanes = [u8::MAX; LANES];
    for entry in &CATALOG {
        let Some((first_lane, _)) = entry.detected else { continue };
        let own = [own_languages(entry)];
        let languages = if entry.family == Family::Gb { &GB_LANES[..] } else { &own };
        for (lane, &languages) in lanes[first_lane..].iter_mut().zip(languages) {
            *lane = (*lane).min((pair_cost(entry, languages, pair) * 4.0) as u8);
        }
    }
    lanes.map(
        |cost| if pair == NEUTRAL_PAIR { 0 } else { (i16::from(cost) - i16::from(USUAL_PAIR_COST)).min(127) as u8 },
    )
}

fn pair_cost(entry: &Entry, languages: Languages, pair @ [lead, trail]: [u8; 2]) -> f32 {
    if let Some(text) = decode(entry.codec, &pair) {
        return text_cost(&text, languages);
    }
    match (entry.family, decode(entry.codec, &[lead])) {
        // Half of a four-byte code.
        (Family::Gb, _) if trail.is_ascii_digit() => 11.0,
        (Family::EucJp, _) if lead == 0x8F => 20.0,
        // A half-width kana, then the first byte of a kanji.
        (Family::ShiftJis, Some(kana)) => text_cost(&kana, languages) + 8.0,
        _ => INVALID,
    }
}

/// The cost after the likeliest kind of neighbour, since the first look does not know the real one.
fn text_cost(text: &[char], languages: Languages) -> f32 {
    let like_it = match Kind::of(text[0]) {
        Kind::LatinLower | Kind::Closer | Kind::Joiner | Kind::Mark => 'q',
        Kind::LatinUpper => 'Q',
        Kind::CyrillicLower => 'ѣ',
        Kind::CyrillicUpper => 'Ѣ',
        Kind::GreekLower => 'ϟ',
        Kind::GreekUpper => 'Ϟ',
        Kind::Hebrew => 'װ',
        Kind::Arabic => 'ڰ',
        Kind::Thai => 'ฦ',
        Kind::Katakana => 'ヸ',
        Kind::HalfKana => 'ｦ',
        Kind::WideAlnum => 'Ｑ',
        Kind::Box => '╳',
        Kind::Hangul => '힣',
        _ => '龘',
    };
    let cost_after = |neighbour| {
        let mut scorer = Scorer::expecting(languages);
        scorer.push(text[0]);
        let script_paid = scorer.cost();
        scorer.skip_to(neighbour);
        text.iter().for_each(|&ch| scorer.push(ch));
        scorer.cost() - script_paid
    };
    cost_after(like_it).min(cost_after(' ') + 1.0)
}
