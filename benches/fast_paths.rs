//! Times a pipeline on one thread with all fast paths, and with each switched off. It prints MB/s.
//!
//! `cargo bench --bench fast_paths -- [--count] PIPELINE FILE`, where the pipeline is a file that names its `format`.

use hanpipe::Pipeline;
use hanpipe::testing::{FastPath, Run};
use std::time::Instant;

const TRIES: usize = 7;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (flags, paths): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|arg| arg.starts_with("--"));
    let [pipeline, input] = &paths[..] else { return Err("expected a pipeline file and an input".into()) };
    let pipeline = Pipeline::from_file(pipeline)?;
    let input = std::fs::read(input)?;
    let run = Run { threads: 1, counts_changes: flags.iter().any(|flag| flag == "--count"), keeps_rejects: true };
    let speed = |paths: &[FastPath]| {
        let seconds = (0..TRIES).map(|_| {
            // Each try fills its own tables, as a run does.
            let pipeline = pipeline.with_fast_paths(paths, false);
            let start = Instant::now();
            pipeline.observe(run, &input[..], std::io::sink());
            start.elapsed().as_secs_f64()
        });
        input.len() as f64 / 1e6 / seconds.fold(f64::INFINITY, f64::min)
    };
    let probe = pipeline.with_fast_paths(&FastPath::ALL, false);
    if let Some(error) = probe.observe(run, &input[..], std::io::sink()).report.error {
        return Err(error.into());
    }
    println!("{:6.0} with all", speed(&FastPath::ALL));
    for off in FastPath::ALL.into_iter().filter(|&path| probe.bytes_on(path) > 0) {
        let others: Vec<_> = FastPath::ALL.into_iter().filter(|&path| path != off).collect();
        println!("{:6.0} without {off:?}", speed(&others));
    }
    Ok(())
}
