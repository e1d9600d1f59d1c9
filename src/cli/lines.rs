//! Going through an input line by line, with each line's encoding.

use crate::engine::{Input, Ledger, Step, Worker};
use crate::plan::Plan;
use crate::{Encoding, InputReport};
use hanpipe_charset::{Guess, Reading};
use std::ops::ControlFlow;

/// The text of `line` without its line end, with `\xhh` for what does not decode.
pub fn shown(line: &[u8], reading: &Reading) -> String {
    let mut text = String::new();
    reading
        .decode(line, &mut text, &mut |invalid, text| text.extend(invalid.iter().map(|byte| format!("\\x{byte:02x}"))));
    text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into()
}

pub struct Line<'a> {
    /// The name of the input, or of its member.
    pub input: &'a str,
    pub number: u64,
    /// For UTF-16 and UTF-32 they are transcoded.
    pub bytes: &'a [u8],
    pub guess: Guess,
    pub ends_block: bool,
}

/// Calls `each` with every line, and tells how each text of `input` ended. Its format must have no prescan.
pub fn for_each(plan: &Plan, input: Input, mut each: impl FnMut(Line) -> ControlFlow<()>) -> Vec<InputReport> {
    let mut reports = Vec::new();
    let mut ledger = Ledger::new(input.name);
    let mut unpacker = match (input.open)() {
        Ok(unpacker) => unpacker,
        Err(end) => {
            ledger.end(plan, end);
            return vec![ledger.into_report(plan, false)];
        }
    };
    let mut worker = Worker::default();
    while !unpacker.is_done() {
        let Step { starts, cut, end, .. } = unpacker.next(plan, &mut worker);
        if let Some(name) = starts {
            ledger = Ledger::new(name);
        }
        if let Some(cut) = cut.filter(|cut| !cut.is_piece) {
            let guesses = worker.detect(plan, &cut);
            let mut guesses = guesses.iter().peekable();
            let mut start = 0;
            for bytes in worker.bytes().split_inclusive(|&byte| byte == b'\n') {
                let unguessed = || Guess {
                    line: 0..0,
                    reading: Reading::Whole(cut.layout.source.unwrap_or(Encoding::ASCII)),
                    confidence: 1.0,
                };
                let guess = guesses.next_if(|guess| guess.line.start == start).map_or_else(unguessed, Guess::clone);
                ledger.tally.lines += 1;
                start += bytes.len();
                let ends_block = start == worker.bytes().len();
                if each(Line { input: &ledger.name, number: ledger.tally.lines, bytes, guess, ends_block }).is_break() {
                    return reports;
                }
            }
        }
        if let Some(end) = end {
            ledger.end(plan, end);
            reports.push(std::mem::take(&mut ledger).into_report(plan, false));
        }
    }
    reports
}
