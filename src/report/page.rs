//! A report as one HTML page, with no script and nothing to fetch. `maud` escapes all that goes into it.

use super::sample::{Cause, Kept, Segment};
use super::strip::{Lane, Strip};
use super::wording::{counted, events, grouped, mojibake};
use super::{InputReport, Report, Totals};
use crate::message::Printable;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::cmp::Reverse;

/// More rows than these would not be read. The JSON report has all.
const MAX_ROWS: usize = 100;
/// The other rows are folded away, so that the samples are in sight.
const OPEN_ROWS: usize = 15;
/// For the encodings, from the commonest on. None is red, as damage is.
const COLOURS: [&str; 8] = ["#2e7cd6", "#e69f00", "#009e73", "#9b6bd6", "#56b4e9", "#cc79a7", "#8c9a1f", "#8b6b4a"];

pub fn page(report: &Report, samples: &[Kept]) -> String {
    let totals = Totals::of(&report.inputs);
    let page = Page { inputs: &report.inputs, encodings: totals.ranked_encodings(), totals, samples };
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                meta name="viewport" content="width=device-width";
                title { "hanpipe report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "hanpipe report" }
                @if let Some(error) = &report.error { p.bad { (error.to_string()) } }
                (page.totals())
                (page.inputs())
                (page.samples())
            }
        }
    };
    markup.into_string()
}

struct Page<'a> {
    inputs: &'a [InputReport],
    totals: Totals,
    encodings: Vec<(&'static str, u64)>,
    samples: &'a [Kept],
}

impl Page<'_> {
    fn colour(&self, encoding: &str) -> &'static str {
        let rank = self.encodings.iter().filter(|(name, _)| *name != "ascii").position(|(name, _)| *name == encoding);
        rank.map_or("#9aa0a6", |rank| COLOURS[rank % COLOURS.len()])
    }

    fn totals(&self) -> Markup {
        let totals = &self.totals;
        let figures = [
            (totals.records, if totals.records == 1 { "record" } else { "records" }, true, false),
            (totals.damaged_records, "damaged", true, true),
            (totals.converted, if totals.converted == 1 { "input converted" } else { "inputs converted" }, true, false),
            (totals.copied, "copied", false, false),
            (totals.skipped, "skipped", false, false),
            (totals.failed, "failed", false, true),
        ];
        html! {
            .totals {
                @for (count, label, is_always_shown, is_bad) in figures {
                    @if is_always_shown || count > 0 { .bad[is_bad && count > 0] { b { (grouped(count)) } (label) } }
                }
            }
            .shares {
                @for (name, lines) in &self.encodings { i style={ "flex:" (lines) ";background:" (self.colour(name)) } {} }
            }
            p {
                @for (name, lines) in &self.encodings {
                    span.key { i style={ "background:" (self.colour(name)) } {} (name) " " small { (counted(*lines, "line")) } }
                }
            }
            ul {
                @for line in mojibake(self.inputs, "record") { li { "repaired " (line) } }
                @for line in events(self.inputs) { li { (line) } }
            }
        }
    }

    fn inputs(&self) -> Markup {
        let (unread, mut rows): (Vec<_>, Vec<_>) = self.inputs.iter().partition(|input| input.skipped.is_some());
        rows.sort_by_cached_key(|input| {
            let repairs: u64 = input.repairs.iter().map(|kind| kind.records.count).sum();
            let encodings = input.encodings.keys().filter(|name| **name != "ascii").count();
            Reverse((input.error.is_some(), input.damaged_records.count, repairs, encodings))
        });
        let more = rows.split_off(rows.len().min(MAX_ROWS));
        let folded = rows.split_off(rows.len().min(OPEN_ROWS));
        let (copied, skipped): (Vec<_>, Vec<_>) = unread.into_iter().partition(|input| input.copied);
        let damaged = more.iter().filter(|input| input.damaged_records.count > 0).count() as u64;
        let failed: Vec<_> = more.iter().filter_map(|input| input.error.as_ref()).collect();
        html! {
            h2 { "Inputs, the worst first" }
            table {
                tr { th { "Input" } th.number { "Records" } th.number { "Damaged" } th.picture { "Where, from the first line to the last" } }
                @for input in rows { (self.row(input)) }
            }
            @if !folded.is_empty() {
                details { summary { "The next " (folded.len()) } table { @for input in folded { (self.row(input)) } } }
            }
            @if !more.is_empty() {
                p.note { "And " (counted(more.len() as u64, "more input")) ", " (grouped(damaged)) " with damage. A JSON report has each." }
            }
            (list("more failed", failed.iter().map(ToString::to_string)))
            @for (label, inputs) in [("skipped", skipped), ("copied byte for byte", copied)] {
                (list(label, inputs.iter().map(|input| {
                    format!("{}: {}", Printable(&input.name), input.skipped.as_deref().unwrap_or_default())
                })))
            }
        }
    }

    fn row(&self, input: &InputReport) -> Markup {
        html! {
            tr {
                td {
                    (Printable(&input.name).to_string())
                    @if let Some(error) = &input.error { .bad { (error.to_string()) } }
                }
                td.number { (grouped(input.records)) }
                td.number.bad[input.damaged_records.count > 0] { (grouped(input.damaged_records.count)) }
                td.picture { @if let Some(strip) = &input.strip { (self.picture(strip)) } }
            }
        }
    }

    fn picture(&self, strip: &Strip) -> Markup {
        let percent = |lines: u64| format!("{:.1}%", 100.0 * lines as f64 / strip.lines.max(1) as f64);
        let mut lanes: Vec<_> = strip.lanes().collect();
        lanes.sort_by_key(|(lane, _)| *lane == Lane::Damage);
        html! {
            @if lanes.is_empty() && strip.lines > 0 { .lane { small { "ascii" } div {} } }
            @for (lane, stretches) in lanes {
                @let (label, colour) = match lane {
                    Lane::Encoding(encoding) => (encoding.name(), self.colour(encoding.name())),
                    Lane::Damage => ("damage", "var(--bad)"),
                };
                .lane style={ "--colour:" (colour) } {
                    small { (label) }
                    div {
                        @for lines in stretches {
                            i style={ "left:" (percent(lines.start)) ";width:" (percent(lines.end.saturating_sub(lines.start))) }
                                title={ (label) " within lines " (lines.start + 1) " to " (lines.end) } {}
                        }
                    }
                }
            }
        }
    }

    fn samples(&self) -> Markup {
        let stages = self.totals.changes.iter().flatten().enumerate();
        let reencoded = self.encodings.iter().filter_map(|&(name, lines)| {
            let is_of_it = |cause: &Cause| matches!(cause, Cause::Encoding(encoding) if encoding.name() == name);
            Some((self.samples.iter().map(|kept| kept.cause).find(is_of_it)?, name, lines))
        });
        html! {
            h2 { "Samples" }
            @if self.samples.is_empty() && self.totals.changes.as_ref().is_none_or(Vec::is_empty) { p.note { "Nothing was re-encoded or damaged." } }
            @for (position, stage) in stages {
                h3 { (Printable(&stage.stage).to_string()) " " small { "changed " (counted(stage.records, "record")) } }
                (self.samples_of(Cause::Stage(position)))
            }
            @if self.totals.damaged_records > 0 {
                h3 { "Damage " small { "in " (counted(self.totals.damaged_records, "record")) } }
                (self.samples_of(Cause::Damage))
            }
            @for (cause, name, lines) in reencoded {
                h3 { "From " (name) " " small { (counted(lines, "line")) } }
                (self.samples_of(cause))
            }
        }
    }

    fn samples_of(&self, cause: Cause) -> Markup {
        html! {
            @for Kept { input, sample, .. } in self.samples.iter().filter(|kept| kept.cause == cause) {
                .sample {
                    small { (Printable(input).to_string()) ":" (sample.line) ", " (sample.encoding.name()) }
                    .line.before { (marked(&sample.before)) }
                    @match &sample.after {
                        Some(after) => .line.after { (marked(after)) },
                        None => .note { "rejected" },
                    }
                }
            }
        }
    }
}

fn marked(segments: &[Segment]) -> Markup {
    html! {
        @for segment in segments { @if segment.is_changed { mark { (segment.text) } } @else { (segment.text) } }
    }
}

/// Folded away, as there may be thousands.
fn list(label: &str, items: impl ExactSizeIterator<Item = String>) -> Markup {
    html! {
        @if items.len() > 0 {
            details { summary { (grouped(items.len() as u64)) " " (label) } ul { @for item in items { li { (item) } } } }
        }
    }
}
