//! Going through an input line by line, with each line's encoding.

use crate::engine::{Cutter, End, Ledger, Worker};
use crate::files::Found;
use crate::format;
use crate::plan::{Format, Plan};
use crate::{Control, Encoding, Error};
use hanpipe_charset::{Guess, Reading};
use std::ops::ControlFlow;

/// The text of `line` without its line end, with `\xhh` for what does not decode.
pub fn shown(line: &[u8], reading: &Reading) -> String {
    let mut text = String::new();
    reading
        .decode(line, &mut text, &mut |invalid, text| text.extend(invalid.iter().map(|byte| format!("\\x{byte:02x}"))));
    text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into()
}

/// Calls `each` with every line's number, bytes and guess. For UTF-16 and UTF-32 the bytes are transcoded.
pub fn for_each(
    plan: &Plan,
    found: Found,
    mut each: impl FnMut(u64, &[u8], Guess) -> ControlFlow<()>,
) -> Result<(), Error> {
    let control = Control::default();
    let input = found.into_input(plan.input.format, &control);
    let reader = match (input.open)() {
        Ok(reader) => reader,
        Err(End::Failed(error)) => return Err(error),
        Err(_) => return Ok(()),
    };
    // A prescan would amend the bytes, and cut long lines.
    let format = if format::prescan(input.format).is_some() { Format::Auto } else { input.format };
    let mut cutter = Cutter::new(reader, input.name.clone(), format, input.if_binary);
    let mut worker = Worker::default();
    let mut ledger = Ledger::new(input.name);
    loop {
        let (cut, end) = cutter.cut(plan, &mut worker);
        if let Some(cut) = cut.filter(|cut| !cut.is_piece) {
            let guesses = worker.detect(plan, &cut);
            let mut guesses = guesses.iter().peekable();
            let mut start = 0;
            for line in worker.bytes().split_inclusive(|&byte| byte == b'\n') {
                let unguessed = || Guess {
                    line: 0..0,
                    reading: Reading::Whole(cut.layout.source.unwrap_or(Encoding::ASCII)),
                    confidence: 1.0,
                };
                let guess = guesses.next_if(|guess| guess.line.start == start).map_or_else(unguessed, Guess::clone);
                ledger.tally.lines += 1;
                start += line.len();
                if each(ledger.tally.lines, line, guess).is_break() {
                    return Ok(());
                }
            }
        }
        if let Some(end) = end {
            ledger.end(plan, end);
            return ledger.error.map_or(Ok(()), Err);
        }
    }
}
