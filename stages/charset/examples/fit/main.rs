//! Fits the detector's penalties on one part of the corpus, and measures them on the part that is held out.
//!
//! ```sh
//! python3 tools/model/corpus.py
//! cargo run --release -p hanpipe-charset --example fit -- target/model-sources/corpus
//! ```

mod inputs;

use hanpipe_charset::{BIT, Cost, Detector, Evidence, Penalties};
use inputs::{Input, Kind};
use std::path::PathBuf;

/// Each penalty is tried this many bits up and down, until none of them helps.
const STEPS: [Cost; 6] = [-8, -4, -2, 2, 4, 8];
/// The upper ends of the ranges of confidence whose accuracy is shown.
const CONFIDENCES: [f32; 5] = [0.7, 0.9, 0.99, 0.999, 1.0];

fn fields(penalties: &mut Penalties) -> [&mut Cost; 9] {
    let Penalties { foreign, few_lines, mix, disbelief, inline, first_stretch, junk, cut_utf8, bad_bytes } = penalties;
    [foreign, few_lines, mix, disbelief, inline, first_stretch, junk, cut_utf8, bad_bytes]
}

/// For each line that is not ASCII, whether it is read rightly, and with what confidence.
fn outcomes(detector: &Detector, input: &Input) -> Vec<(bool, f32)> {
    let guesses = detector.score_lines(&input.bytes).decide(&mut Evidence::default(), |_| ());
    let outcome = |(guess, expected): (hanpipe_charset::Guess, &String)| {
        let mut text = String::new();
        guess.reading.decode(&input.bytes[guess.line], &mut text, &mut |_, out| out.push('\u{fffd}'));
        (text.trim_end_matches('\n') == expected, guess.confidence)
    };
    guesses.into_iter().zip(&input.lines).map(outcome).collect()
}

/// The share of the kind's files, or of its lines, that are wrong.
fn error_rate(detector: &Detector, kind: &Kind) -> f64 {
    let mut results = Vec::new();
    for input in &kind.inputs {
        let mut lines = outcomes(detector, input).into_iter().map(|outcome| outcome.0);
        if kind.is_by_line {
            results.extend(lines);
        } else {
            results.push(lines.all(|is_right| is_right));
        }
    }
    results.iter().filter(|is_right| !**is_right).count() as f64 / results.len() as f64
}

fn loss(penalties: Penalties, kinds: &[Kind]) -> f64 {
    let detector = Detector::default().with_penalties(penalties);
    kinds.iter().map(|kind| kind.weight * error_rate(&detector, kind)).sum()
}

/// Coordinate descent from the present values.
fn fit(kinds: &[Kind]) -> Penalties {
    let mut best = Penalties::default();
    let mut least = loss(best, kinds);
    loop {
        let before = best;
        for field in 0..fields(&mut best).len() {
            let start = best;
            for step in STEPS {
                let mut tried = start;
                *fields(&mut tried)[field] += step * BIT;
                let its_loss = if *fields(&mut tried)[field] < 0 { f64::INFINITY } else { loss(tried, kinds) };
                // A smaller gain is noise.
                if its_loss < 0.98 * least {
                    best = tried;
                    least = its_loss;
                }
            }
        }
        if best == before {
            return best;
        }
    }
}

fn main() -> std::io::Result<()> {
    let corpus = PathBuf::from(std::env::args_os().nth(1).unwrap_or("target/model-sources/corpus".into()));
    let fitting = inputs::kinds(&corpus.join("fitting"))?;
    let held_out = inputs::kinds(&corpus.join("held-out"))?;
    let penalties = fit(&fitting);
    println!("{penalties:?}\n\n| Input | Right where fitted | Right where held out |\n|---|---|---|");
    let detector = Detector::default().with_penalties(penalties);
    for (seen, unseen) in fitting.iter().zip(&held_out) {
        let [seen_right, unseen_right] = [seen, unseen].map(|kind| 100.0 - 100.0 * error_rate(&detector, kind));
        println!("| {} | {seen_right:.2}% | {unseen_right:.2}% |", seen.name);
    }

    println!("\n| Confidence up to | Held-out lines | Mean confidence | Right |\n|---|---|---|---|");
    // Each line counts for its kind's weight, which stands for how often such input is met.
    let mut bins = [const { Vec::new() }; CONFIDENCES.len()];
    for kind in &held_out {
        for (is_right, confidence) in kind.inputs.iter().flat_map(|input| outcomes(&detector, input)) {
            bins[CONFIDENCES.partition_point(|&limit| limit < confidence)].push((kind.weight, is_right, confidence));
        }
    }
    for (limit, bin) in CONFIDENCES.iter().zip(&bins) {
        let total: f64 = bin.iter().map(|line| line.0).sum();
        let mean = bin.iter().map(|line| line.0 * f64::from(line.2)).sum::<f64>() / total;
        let right = bin.iter().filter(|line| line.1).map(|line| line.0).sum::<f64>() / total;
        println!("| {limit} | {} | {mean:.4} | {right:.4} |", bin.len());
    }
    Ok(())
}
