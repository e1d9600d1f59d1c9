//! `hanpipe explain`.

use super::args::ExplainArgs;
use super::lines::{self, shown};
use super::print;
use crate::engine::archive::Archive;
use crate::engine::{Compression, Filter};
use crate::files::find;
use crate::format::{self, split_line_end};
use crate::message::{Printable, name_of};
use crate::pipeline::{as_input, parse_hex};
use crate::plan::Plan;
use crate::record::{Record, Reference, ValueInput, known_encoding};
use crate::report::counted;
use crate::{Control, Encoding, Error, Format, Pipeline};
use hanpipe_builtin::repair::{self, Destruction};
use hanpipe_charset::{Family, Guess, Reading, utf16_32};
use std::ops::ControlFlow;
use std::path::Path;
use unicode_width::UnicodeWidthStr;

const SCREEN_WIDTH: usize = 100;
const READINGS: usize = 8;
/// Only this many characters are shown with their bytes.
const CHARACTERS: usize = 400;
/// So many lines on each side are evidence of mojibake.
const LINES_AROUND: u64 = 1000;

pub fn explain(pipeline: &Pipeline, args: &ExplainArgs) -> Result<(), Error> {
    let plan = &*pipeline.plan;
    let mut surroundings = String::new();
    let (line, guess) = subject(plan, args, &mut surroundings)?;
    let (line, _) = split_line_end(&line);
    let text = shown(line, &guess.reading);
    let sections = [
        characters(line, &guess),
        readings(plan, line, &guess),
        mojibake(&text, &surroundings),
        stages(plan, line, &guess.reading),
    ];
    print(sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n"))
}

/// The bytes to explain, transcoded if they are UTF-16 or UTF-32, and how they are read. The lines around them go to
/// `surroundings`.
fn subject(plan: &Plan, args: &ExplainArgs, surroundings: &mut String) -> Result<(Vec<u8>, Guess), Error> {
    if let (Some(path), Some(wanted)) = (&args.file, args.line) {
        let filter = Filter::default();
        let files = find(Path::new(""), std::slice::from_ref(path), &filter, None).files;
        let found = match <[_; 1]>::try_from(files) {
            Ok([only]) if Archive::of_name(path).is_none() => only,
            _ => return Err(Error::Usage("--file takes one file, and no folder or archive".into())),
        };
        // A prescan would amend the bytes, and cut long lines.
        let format = plan.input.format.for_path(Compression::inner_name(path));
        let format = if format::prescan(format).is_some() { Format::Lines } else { format };
        let mut hit = None;
        let mut count = 0;
        let reports = lines::for_each(plan, found.into_input(format, &filter, &Control::default()), |line| {
            count = line.number;
            if count.abs_diff(wanted.get()) <= LINES_AROUND {
                surroundings.extend([&shown(line.bytes, &line.guess.reading), "\n"]);
            }
            if count == wanted.get() {
                hit = Some((line.bytes.into(), line.guess));
            }
            if count >= wanted.get() + LINES_AROUND { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if hit.is_none()
            && let Some(error) = reports.into_iter().find_map(|report| report.error)
        {
            return Err(error);
        }
        return hit.ok_or_else(|| Error::Input {
            input: name_of(path),
            reason: format!("it has only {}", counted(count, "line")),
        });
    }
    let typed = args.text.as_ref().and_then(|text| text.to_str());
    let mut bytes = match (&args.hex, typed) {
        (Some(hex), _) => parse_hex(hex).map_err(Error::Usage)?,
        (None, Some(text)) => as_input(text, plan).map_err(Error::Usage)?,
        (None, None) => args.text.clone().unwrap_or_default().into_encoded_bytes(),
    };
    // Typed text is known to be UTF-8, however odd it is.
    let is_utf8 = typed.is_some() && plan.decode.from.is_none();
    let Some(known) = (if is_utf8 { Some(Encoding::UTF_8) } else { known_encoding(plan, &bytes) }) else {
        let guess = plan.detector.detect(&bytes);
        return Ok((bytes, guess));
    };
    if known.family() == Family::Wide {
        utf16_32::transcode(known, &std::mem::take(&mut bytes), true, &mut bytes);
    }
    Ok((bytes, Guess { line: 0..0, reading: Reading::Whole(known), confidence: 1.0 }))
}

fn spaced_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" ")
}

/// Lines up `rows` by their width on a terminal, on which a hanzi takes two cells.
fn columns(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, width)| format!("  {cell}{}", " ".repeat(width - cell.width())))
            .collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}

/// Each character, or run of ASCII, above its bytes.
fn characters(line: &[u8], guess: &Guess) -> String {
    let encoding = guess.reading.encoding();
    let heading = format!("Read as {} (confidence {:.3}):\n", guess.reading, guess.confidence);
    if encoding.needs_finish() {
        let bytes = if encoding.family() == Family::Wide { utf16_32::original(encoding, line) } else { line.into() };
        return heading
            + &columns(&[vec![Printable(&shown(line, &guess.reading)).to_string()], vec![spaced_hex(&bytes)]]);
    }
    let mut cells = guess.reading.codes(line).into_iter().map(|(range, code)| {
        let mut text = String::new();
        code.inspect(|code| code.push_to(&mut text));
        [if code.is_some() { Printable(&text).to_string() } else { "(invalid)".into() }, spaced_hex(&line[range])]
    });
    let mut text = heading;
    let mut rows = [Vec::new(), Vec::new()];
    let mut used = 0;
    for cell in cells.by_ref().take(CHARACTERS) {
        let width = 2 + cell[0].width().max(cell[1].len());
        if used + width > SCREEN_WIDTH {
            text += &columns(&std::mem::take(&mut rows));
            used = 0;
        }
        used += width;
        rows.iter_mut().zip(cell).for_each(|(row, part)| row.push(part));
    }
    text + &columns(&rows) + if cells.next().is_some() { "  …\n" } else { "" }
}

fn readings(plan: &Plan, line: &[u8], guess: &Guess) -> String {
    if line.is_ascii() || guess.reading.encoding().needs_finish() {
        return String::new();
    }
    let mut rows: Vec<Vec<String>> = Vec::new();
    for score in plan.detector.scores(line) {
        let text = Printable(&shown(line, &Reading::Whole(score.encoding))).to_string();
        let is_main = score.encoding == Encoding::UTF_8 || score.encoding.family() != Family::SingleByte;
        if is_main || (rows.len() < READINGS / 2 && rows.iter().all(|row| row[2] != text)) {
            rows.push(vec![score.encoding.to_string(), format!("{:6.1}", score.bits), text]);
        }
    }
    format!("The same bytes in each encoding, with their cost in bits (fewer is likelier):\n{}", columns(&rows))
}

fn mojibake(text: &str, surroundings: &str) -> String {
    let (findings, destructions) = repair::diagnose(text, surroundings);
    let mut story = String::new();
    for finding in &findings {
        let rows = [("seen", &finding.garbled), ("was", &finding.restored)]
            .map(|(label, text)| vec![label.into(), Printable(text).to_string()]);
        let written = finding.written.name().to_uppercase();
        let read = finding.read.name().to_uppercase();
        story +=
            &format!("Mojibake: {written} was read as {read}. The `repair` stage undoes this.\n{}", columns(&rows));
    }
    story.extend(destructions.iter().map(destruction));
    if destructions.is_empty() && text.contains(char::REPLACEMENT_CHARACTER) {
        story +=
            "Destroyed: an earlier program wrote U+FFFD for bytes that it could not read. They are gone for good.\n";
    }
    story
}

fn destruction(destruction: &Destruction) -> String {
    let survivors = destruction.survivors.iter().map(|bytes| spaced_hex(bytes)).collect::<Vec<_>>().join(", ");
    let rows = [
        ("bytes that survive", if survivors.is_empty() { "none".into() } else { survivors }),
        ("text that survives", Printable(&destruction.marked).to_string()),
        (
            "the rest",
            format!("{} are gone for good; only the original file has them", counted(destruction.lost as u64, "byte")),
        ),
    ];
    let story = "Destroyed: GBK was read as UTF-8, saved with U+FFFD (EF BF BD) for what did not decode, and read as GBK again.";
    format!("{story}\n{}", columns(&rows.map(|(label, text)| vec![label.into(), text])))
}

/// The text after each stage, as plain text; and what the pipeline writes.
fn stages(plan: &Plan, line: &[u8], reading: &Reading) -> String {
    let mut record = Record::default();
    let failure = |stage: &str, reason: &str| vec![stage.to_owned(), format!("refused: {}", Printable(reason))];
    let mut text = String::new();
    let mut cx = crate::Context::default();
    if let Err(reject) = plan.decode.line(line, reading, &mut text, &mut cx) {
        return format!("The pipeline:\n{}", columns(&[failure("decode", reject.reason())]));
    }
    let show = |text: &str, cx: &crate::Context| {
        let escaped: String =
            text.chars().map(|ch| cx.raw_byte(ch).map_or(ch.to_string(), |byte| format!("\\x{byte:02x}"))).collect();
        Printable(&escaped).to_string()
    };
    let mut rows = vec![vec!["decode".into(), show(&text, &cx)]];
    for stage in &plan.stages {
        if reading.encoding().is_japanese() && stage.skips_japanese() {
            rows.push(vec![stage.name.clone(), "(not for Japanese)".into()]);
            continue;
        }
        let mut changed = String::new();
        rows.push(match stage.apply(&text, &mut changed, &mut cx) {
            Ok(crate::Outcome::Unchanged) => vec![stage.name.clone(), "(no change)".into()],
            Ok(crate::Outcome::Changed) => {
                text = changed;
                vec![stage.name.clone(), show(&text, &cx)]
            }
            Err(_) => break,
        });
    }
    match record.process_value(&Reference(plan), ValueInput::Bytes { bytes: line, range: 0..line.len(), reading }) {
        Ok((result, _)) => {
            let mut encoded = Vec::new();
            let mut bytes = Vec::new();
            plan.encode.to.encode_held(result, &mut encoded);
            plan.encode.to.finish(&encoded, &mut bytes);
            rows.extend([
                vec!["output".into(), Printable(result).to_string()],
                vec![format!("in {}", plan.encode.to), spaced_hex(&bytes)],
            ]);
        }
        Err(refusal) => rows.push(failure(&refusal.stage, refusal.reject.reason())),
    }
    if plan.stages.is_empty() && plan.encode.to == Encoding::UTF_8 {
        String::new()
    } else {
        format!("The pipeline:\n{}", columns(&rows))
    }
}
