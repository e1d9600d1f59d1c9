//! Cutting an input into blocks, and processing each.

use super::archive::{Archive, Contents};
use super::buffer::Buffer;
use super::compression::Compression;
use super::cores::receive;
use super::inspect::Subject;
use super::opening::Opener;
use super::source::{PieceLen, Source};
use super::task::End;
use crate::fast::{self, Kernels};
use crate::format::{self, Amendments, Layout, Prescan, RawBlock};
use crate::plan::Plan;
use crate::record::{Block, Counting, KEPT_CAPACITY, Processed, decode_sample, detect_lines, part_cut_cells};
use crate::report::Error;
use crossbeam_channel::{Receiver, Sender};
use hanpipe_charset::{Encoding, Evidence, Guess};
use std::io::{self, Read};
use std::sync::Arc;

/// From this confidence on, a line on a live pipe does not wait for the lines after it.
const SETTLED: f32 = 0.99;

/// Cuts the blocks of one text. Between them it may pass from worker to worker.
pub struct Cutter<R: Read> {
    source: Source<R>,
    prescan: Option<Box<dyn Prescan>>,
    /// Where the last block will send its evidence.
    evidence: Option<Receiver<Evidence>>,
}

/// A block whose bytes a worker holds.
pub struct Cut {
    pub layout: Arc<Layout>,
    /// Whether it is only a piece of its line, which goes on in the next block.
    pub is_piece: bool,
    /// Detection's evidence goes from block to block, whichever workers have them. The first block gets none.
    evidence_from: Option<Receiver<Evidence>>,
    evidence_to: Sender<Evidence>,
}

impl<R: Read> Cutter<R> {
    pub fn new(reader: R, opener: Opener) -> Self {
        Self { prescan: format::prescan(opener.format), source: Source::new(reader, opener), evidence: None }
    }

    /// What the input has turned out to be, if it ended without a block for that reason.
    pub(super) fn archive(&self) -> Option<Archive> {
        self.source.archive
    }

    pub(super) fn compression(&self) -> Option<Compression> {
        self.source.feed.compression
    }

    pub(super) fn into_contents(self) -> io::Result<Contents<R>> {
        self.source.feed.into_contents()
    }

    pub(super) fn into_inner(self) -> Option<R> {
        self.source.feed.into_inner()
    }

    /// Reads the next block into `worker`, unless the input is slow and has none yet; and tells if the input ends there.
    pub fn cut(&mut self, plan: &Plan, worker: &mut Worker) -> (Option<Cut>, Option<End>) {
        worker.unamended = None;
        let mut piece_len = self.prescan.as_mut().map(|prescan| {
            move |bytes: &[u8], source| {
                let decode = &|bytes: &[u8]| decode_sample(plan, source, bytes);
                prescan.piece_len(&RawBlock { plan, bytes, source, is_first: false, is_last: false, decode })
            }
        });
        let piece_len = piece_len.as_mut().map(|cut| cut as &mut PieceLen);
        let is_settled = &mut |lines: &[u8]| {
            let guesses = detect_lines(plan, lines, || peek(&mut self.evidence), |_| ());
            guesses.iter().all(|guess| guess.confidence >= SETTLED)
        };
        let end = self.source.next_block(plan, &mut worker.input, piece_len, is_settled);
        let cut = match self.source.layout() {
            Some(layout) if !worker.input.bytes().is_empty() => {
                let (evidence_to, next) = crossbeam_channel::bounded(1);
                let layout = match &mut self.prescan {
                    _ if self.source.is_in_hole() => layout.of_hole().into(),
                    Some(prescan) => {
                        let place = Place { is_first: self.evidence.is_none(), is_last: end.is_some() };
                        prescanned(&mut **prescan, plan, layout.source, place, worker).into()
                    }
                    None => layout.clone(),
                };
                Some(Cut {
                    layout,
                    is_piece: self.source.is_in_line(),
                    evidence_from: self.evidence.replace(next),
                    evidence_to,
                })
            }
            _ => None,
        };
        (cut, end)
    }
}

/// Waits for the evidence of the last block, and leaves it for the next.
fn peek(channel: &mut Option<Receiver<Evidence>>) -> Evidence {
    let Some(channel) = channel else { return Evidence::default() };
    let evidence = receive(channel).unwrap_or_default();
    let (sender, receiver) = crossbeam_channel::bounded(1);
    let _ = sender.send(evidence.clone());
    *channel = receiver;
    evidence
}

/// Where a block is in its input.
struct Place {
    is_first: bool,
    is_last: bool,
}

/// Amends the block in `worker`, and returns its own layout.
fn prescanned(
    prescan: &mut dyn Prescan,
    plan: &Plan,
    source: Option<Encoding>,
    place: Place,
    worker: &mut Worker,
) -> Layout {
    let bytes = worker.input.bytes();
    let decode = &|bytes: &[u8]| decode_sample(plan, source, bytes);
    let block = RawBlock { plan, bytes, source, is_first: place.is_first, is_last: place.is_last, decode };
    let mut amendments = Amendments::default();
    let syntax = prescan.scan(&block, &mut amendments);
    let declarations = amendments.declaration_lines(bytes);
    if let Some(amended) = amendments.apply(bytes) {
        worker.unamended = Some(worker.input.replace(amended));
    }
    Layout { source, syntax, declarations, declared: amendments.declared }
}

/// The buffers for one block at a time.
#[derive(Default)]
pub struct Worker {
    input: Buffer,
    /// What `input` had, if a prescan has amended it.
    unamended: Option<Vec<u8>>,
    scratch: fast::Scratch,
    spare: Vec<u8>,
}

impl Worker {
    /// Those of the block that was cut last.
    pub fn bytes(&self) -> &[u8] {
        self.input.bytes()
    }

    /// What detection makes of the block's lines. This waits for the evidence of the block before.
    pub fn detect(&self, plan: &Plan, cut: &Cut) -> Vec<Guess> {
        let mut guesses = Vec::new();
        if cut.layout.source.is_none() {
            let at_start = || plan.detector.evidence_of(cut.layout.declared);
            let earlier = || cut.evidence_from.as_ref().and_then(receive).unwrap_or_else(at_start);
            guesses = detect_lines(plan, self.bytes(), earlier, |evidence| _ = cut.evidence_to.send(evidence.clone()));
        }
        part_cut_cells(&cut.layout, self.bytes(), &mut guesses);
        guesses
    }

    /// Appends the block's output, as it is before [`finish`](Self::finish).
    pub fn process(&mut self, kernels: &Kernels, cut: Cut, counting: Counting, out: &mut Vec<u8>) -> Processed {
        self.process_and_inspect(kernels, cut, counting, out, |_| ())
    }

    pub(super) fn process_and_inspect(
        &mut self,
        kernels: &Kernels,
        cut: Cut,
        counting: Counting,
        out: &mut Vec<u8>,
        inspect: impl FnOnce(Subject),
    ) -> Processed {
        let guesses = &self.detect(&kernels.plan, &cut);
        let is_first = cut.evidence_from.is_none();
        let block = Block { bytes: self.input.bytes(), layout: &cut.layout, guesses, is_first, counting };
        let mut processed = fast::process_block(kernels, block, &mut self.scratch, out);
        let unamended = self.unamended.take();
        inspect(Subject {
            kernels,
            block,
            original: unamended.as_deref().unwrap_or(block.bytes),
            tally: &processed.tally,
        });
        if cut.is_piece {
            processed.tally.forget_lines();
        }
        self.input.clear();
        processed
    }

    /// [`finish_output`] with a buffer of its own.
    pub fn finish(&mut self, plan: &Plan, compression: Option<Compression>, output: &mut Vec<u8>) -> Result<(), Error> {
        let result = finish_output(plan, compression, output, &mut self.spare);
        if self.spare.capacity() > KEPT_CAPACITY {
            self.spare = Vec::new();
        }
        result
    }
}

/// Turns `output` into the bytes of the file: UTF-16 and the like, then compression.
pub fn finish_output(
    plan: &Plan,
    compression: Option<Compression>,
    output: &mut Vec<u8>,
    spare: &mut Vec<u8>,
) -> Result<(), Error> {
    if plan.encode.to.needs_finish() {
        spare.clear();
        plan.encode.to.finish(output, spare);
        std::mem::swap(output, spare);
    }
    if let Some(compression) = compression {
        spare.clear();
        compression.compress(output, spare).map_err(|error| Error::io("compress", "the output", error))?;
        std::mem::swap(output, spare);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{IfBinary, opening::Expected, pipe::Idle};
    use crate::plan::Format;

    /// Is idle after each message.
    struct Messages<'a>(std::vec::IntoIter<Option<&'a [u8]>>);

    impl Read for Messages<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let idle = || io::Error::new(io::ErrorKind::WouldBlock, Idle);
            self.0.next().map_or(Ok(0), |message| message.ok_or_else(idle)?.read(buffer))
        }
    }

    #[test]
    fn an_idle_pipe_ends_a_block_unless_a_line_is_in_doubt() {
        let short_gbk: &[u8] = b"\xb1\xa6\n";
        let long_gbk: &[u8] = b"\xd3\xc3\xbb\xa7\xb5\xc7\xc2\xbc\xb3\xc9\xb9\xa6\n";
        let messages = [&b"plain\n"[..], short_gbk, long_gbk, long_gbk, b"last\n"];
        let reads: Vec<_> = messages.into_iter().flat_map(|message| [Some(message), None]).collect();
        let pipeline = crate::Pipeline::preset("to-utf8").unwrap();
        let opener = Opener {
            name: String::new(),
            format: Format::Auto,
            if_binary: IfBinary::Process,
            expected: Expected::Text,
        };
        let mut cutter = Cutter::new(Messages(reads.into_iter()), opener);
        let mut worker = Worker::default();
        let mut lines = Vec::new();
        while let (Some(cut), _) = cutter.cut(&pipeline.plan, &mut worker) {
            lines.push(worker.process(&pipeline.kernels, cut, Counting::default(), &mut Vec::new()).tally.lines);
        }
        assert_eq!(lines, [1, 2, 1, 1]);
    }
}
