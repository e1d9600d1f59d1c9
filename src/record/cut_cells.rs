//! Finding a half character that has taken the delimiter after it for its second byte.

use super::detection::Readings;
use crate::format::{Layout, has_ascii_second_bytes, line_end};
use hanpipe_charset::{BIT, Cost, Encoding, Guess, Reading};

/// What the half character's own byte costs.
const STRAY_BYTE: Cost = 4 * BIT;

/// Amends `guesses`, so that each line of `bytes` that lacks a cell for that reason is decoded in two parts.
pub fn part_cut_cells(layout: &Layout, bytes: &[u8], guesses: &mut Vec<Guess>) {
    let Some(delimiter) = layout.syntax.ambiguous_delimiter() else { return };
    let mut readings = Readings::new(layout.source, guesses);
    let mut amended = Vec::new();
    let mut done = 0;
    for at in memchr::memchr_iter(delimiter, bytes) {
        let high_bytes = || bytes[..at].iter().rev().take_while(|byte| !byte.is_ascii()).count();
        if at < done || high_bytes() % 2 == 0 {
            continue;
        }
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |feed| feed + 1);
        done = line_end(bytes, at, false).unwrap_or(bytes.len());
        if let Reading::Whole(encoding) = *readings.of_line(start)
            && has_ascii_second_bytes(encoding)
        {
            let reading = with_cut_cells(layout, &bytes[start..done], encoding, delimiter);
            amended.extend(reading.map(|reading| Guess { line: start..done, reading, confidence: 1.0 }));
        }
    }
    if !amended.is_empty() {
        amended.append(guesses);
        amended.sort_by_key(|guess| guess.line.start);
        amended.dedup_by_key(|guess| guess.line.start);
        *guesses = amended;
    }
}

fn with_cut_cells(layout: &Layout, line: &[u8], encoding: Encoding, delimiter: u8) -> Option<Reading> {
    let whole = Reading::Whole(encoding);
    let text = |bytes: &[u8]| {
        let mut text = String::new();
        whole.decode(bytes, &mut text, &mut |_, _| ());
        text
    };
    let missing = layout.syntax.missing_cells(&text(line));
    if missing == 0 {
        return None;
    }
    // The language model says which of the characters that end in that byte are least at home.
    let codes = whole.codes(line);
    let mut suspects = Vec::new();
    for (index, (code, _)) in codes.iter().enumerate().filter(|(_, (code, _))| code.len() == 2) {
        if line[code.start + 1] == delimiter {
            let around = codes[index.saturating_sub(2)].0.start..codes[(index + 2).min(codes.len() - 1)].0.end;
            let cost = |bytes: &[u8]| encoding.languages().line_cost(&text(bytes));
            let parted = cost(&[&line[around.start..code.start], &line[code.start + 1..around.end]].concat());
            suspects.push((parted + STRAY_BYTE - cost(&line[around]), code.start + 1));
        }
    }
    suspects.sort_unstable();
    let mut cuts: Vec<usize> = suspects.iter().take_while(|suspect| suspect.0 < 0).map(|suspect| suspect.1).collect();
    if cuts.len() < missing {
        return None;
    }
    cuts.truncate(missing);
    cuts.sort_unstable();
    Some(Reading::Parts([0].into_iter().chain(cuts).map(|start| (start, encoding)).collect()))
}
