//! Putting a block through the pipeline, one strategy after another.

use super::cache::Kernels;
use super::paths::FastPath;
use super::strategy::{Chooser, Step, Strategy};
use super::tables::Tables;
use super::{around, bulk};
use crate::record::{BLOCK, Block, BlockText, Pass, Processed, Record, decode_lines};

/// The buffers of a worker.
#[derive(Default)]
pub struct Scratch {
    record: Record,
    bulk: bulk::Buffers,
    around: around::Buffers,
}

/// Appends the block's output, as it is before `Encoding::finish`.
pub fn process_block(kernels: &Kernels, block: Block, scratch: &mut Scratch, out: &mut Vec<u8>) -> Processed {
    let plan = &*kernels.plan;
    // A block is longer only by its last record, which may be of any length.
    let sample = &block.bytes[..block.bytes.len().min(2 * BLOCK)];
    let decode = || decode_lines(block.layout.source, block.guesses, sample);
    let text = BlockText::new(plan, &decode);
    let tables = Tables::new(kernels, block.counting.changes, Some(&text));
    let mut pass = Pass::new(plan, block, out);
    let mut chooser = Chooser::new(kernels);
    let mut step = Step::Done(0);
    while step.at() < block.bytes.len() && !pass.has_failed() {
        let start = step.at();
        let strategy = chooser.choose(&mut pass, step);
        step = match strategy.clone() {
            Strategy::Lines { kernel, lines } => bulk::plain(kernel, lines, &mut pass, &mut scratch.bulk),
            Strategy::Guarded { kernel, guard, lines } => {
                bulk::guarded(kernel, guard, lines, &mut pass, &mut scratch.bulk)
            }
            Strategy::AroundStage { before, stage, after, lines } => {
                around::Around { plan, text: &text, before, stage, after }.run(lines, &mut pass, &mut scratch.around)
            }
            Strategy::Record => Step::Done(pass.process_record(&tables, &mut scratch.record, start)),
        };
        chooser.learn(&strategy, step);
        if let Some(path) = path_of(&strategy) {
            kernels.usage.add(path, step.at() - start);
        }
    }
    scratch.record.release_if_large();
    pass.finish(step.at())
}

fn path_of(strategy: &Strategy) -> Option<FastPath> {
    match strategy {
        Strategy::Lines { kernel, .. } if kernel.is_verbatim() => Some(FastPath::Verbatim),
        Strategy::Lines { .. } => Some(FastPath::Lines),
        Strategy::Guarded { .. } => Some(FastPath::Guarded),
        Strategy::AroundStage { .. } => Some(FastPath::AroundStage),
        Strategy::Record => None,
    }
}
