//! Times hanpipe's Rust API and its Rust peers, in memory and on one thread. It prints the best time in seconds.
//!
//! `harness stream PIPELINE FILE`, `harness value PIPELINE TEXT` or `harness peer NAME FILE`

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use hanpipe::{PipelineSource, Registry};
use std::hint::black_box;
use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::time::Instant;
use zhconv::{Variant, ZhConverter, ZhConverterBuilder};

const CALLS: u32 = 100_000;

/// Short work gets more tries.
fn best(mut work: impl FnMut()) -> f64 {
    let started = Instant::now();
    let mut best = f64::INFINITY;
    while started.elapsed().as_secs_f64() < 0.2 {
        let start = Instant::now();
        work();
        best = best.min(start.elapsed().as_secs_f64());
    }
    best
}

/// Peers get blocks of lines, like hanpipe's workers, so that their buffers stay in the cache too.
fn peer(name: &str, block: &[u8]) {
    let (job, argument) = name.split_once(' ').unwrap_or((name, ""));
    let text = || str::from_utf8(block).unwrap();
    let codec = || Encoding::for_label(argument.as_bytes()).unwrap();
    match job {
        "decode" => _ = black_box(codec().decode_without_bom_handling(block)),
        "encode" => _ = black_box(codec().encode(text())),
        "nfkc" => _ = black_box(icu_normalizer::ComposingNormalizer::new_nfkc().normalize(text())),
        "zhconv" => _ = black_box(zhconv::zhconv(text(), argument.parse().unwrap())),
        "zhconv-with" => {
            static CONVERTER: OnceLock<ZhConverter> = OnceLock::new();
            black_box(CONVERTER.get_or_init(|| simplifier_with(argument)).convert(text()));
        }
        "chardetng" => block.split(|&byte| byte == b'\n').filter(|line| !line.is_ascii()).for_each(|line| {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(line, true);
            black_box(detector.guess(None, Utf8Detection::Allow).decode_without_bom_handling(line));
        }),
        _ => panic!("there is no peer {name}"),
    }
}

fn simplifier_with(dictionary: &str) -> ZhConverter {
    let entries = std::fs::read_to_string(dictionary).unwrap();
    ZhConverterBuilder::targeted(Variant::ZhHans)
        .table(zhconv::tables::ZH_HANS_TABLE)
        .conv_pairs(entries.lines().filter_map(|line| line.split_once('\t')))
        .build()
}

fn blocks(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let least = rest.len().min(256 << 10);

        let ends_line = |&end: &usize| rest[..end].ends_with(b"\n");
        let block = rest.split_off(..(least..rest.len()).find(ends_line).unwrap_or(rest.len()))?;
        (!block.is_empty()).then_some(block)
    })
}

fn main() {
    let [_, mode, what, input]: [String; 4] = std::env::args().collect::<Vec<_>>().try_into().expect("three arguments");
    let mut registry = Registry::default();
    registry.add::<mask_plugin::Mask>("mask", "");
    let pipeline = || PipelineSource::read(&what).and_then(|source| source.build(&registry)).unwrap();
    let seconds = match &*mode {
        "value" => {
            let pipeline = pipeline();
            best(|| (0..CALLS).for_each(|_| _ = black_box(pipeline.process(black_box(&input))))) / f64::from(CALLS)
        }
        "stream" => {
            let pipeline = pipeline();
            let bytes = std::fs::read(&input).unwrap();
            best(|| _ = pipeline.stream_on(Some(NonZeroUsize::MIN), &bytes[..], std::io::sink()).unwrap())
        }
        _ => {
            let bytes = std::fs::read(&input).unwrap();
            let blocks: Vec<_> = blocks(&bytes).collect();
            peer(&what, blocks[0]);
            best(|| blocks.iter().for_each(|block| peer(&what, block)))
        }
    };
    println!("{seconds}");
}
