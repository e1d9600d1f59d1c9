//! Plain lines that only one stage needs to see: kernels do all before and after that stage, for many lines at once.

use super::bulk::{count_notes, end_of_lines};
use super::strategy::{Step, max_bulk_line};
use crate::format::line_end_len;
use crate::kernel::{Kernel, LineNotes};
use crate::plan::Plan;
use crate::record::{BlockText, KEPT_CAPACITY, PIECE, Pass, call_stage};
use hanpipe_stage::{Context, Editor, Event, Outcome};
use hanpipe_vector::count_lines;
use std::ops::Range;

#[derive(Default)]
pub struct Buffers {
    /// The lines as the stage sees them, one line after it, and all after it.
    seen: String,
    line: String,
    staged: String,
    /// Where each line that the stage changed starts in `staged`.
    changed_lines: Vec<usize>,
    notes_before: LineNotes,
    notes_after: LineNotes,
}

pub struct Around<'a> {
    pub plan: &'a Plan,
    pub text: &'a BlockText<'a>,
    pub before: &'a Kernel,
    pub stage: usize,
    pub after: &'a Kernel,
}

/// What the stage made of some lines.
struct Staged<'a> {
    text: &'a str,
    /// Whether that is all the lines that it was given.
    is_complete: bool,
    /// The events of the last line. The others have none.
    cx: Context,
}

impl Around<'_> {
    #[inline]
    pub fn run(&self, lines: Range<usize>, pass: &mut Pass, buffers: &mut Buffers) -> Step {
        let bytes = pass.block.bytes;
        let Buffers { seen, line, staged, changed_lines, notes_before, notes_after } = buffers;
        seen.clear();
        notes_before.start(pass.block.counting.changes);
        let mut end = self.before.convert_text_lines(bytes, lines.clone(), notes_before, seen).at;
        // Entities must be counted in the order of their lines, so a line with one from before the stage is left out.
        if let Some(note) = notes_before.before(end).find(|note| note.entities > 0) {
            let count = count_lines(&bytes[lines.start..note.at]);
            seen.truncate(end_of_lines(seen.as_bytes(), 0, count));
            end = end_of_lines(bytes, lines.start, count);
        }

        let Staged { text, is_complete, cx } = self.run_stage(seen, line, staged, changed_lines);
        let text = text.as_bytes();
        notes_after.start(pass.block.counting.changes);
        let written = self.after.convert_lines(text, 0..text.len(), notes_after, pass.out).at;
        if written < text.len() || !is_complete {
            end = end_of_lines(bytes, lines.start, count_lines(&text[..written]));
        }

        count_notes(notes_before, end, pass);
        for _ in changed_lines.iter().take_while(|&&start| start < written) {
            pass.tally.add_changes(1 << self.stage);
        }
        for note in notes_after.before(written) {
            pass.tally.add_changes(u64::from(note.changed).unbounded_shl(self.stage as u32 + 1));
            let line = || pass.lines.line_of(bytes, lines.start) + count_lines(&text[..note.at]) as u64;
            pass.tally.add_event(Event::Entity, note.entities as u64, line);
        }
        if written == text.len() {
            pass.tally.add_events(&cx, || pass.lines.line_of(bytes, end - 1));
        }
        if buffers.staged.capacity().max(buffers.line.capacity()) > KEPT_CAPACITY {
            *buffers = Buffers::default();
        }
        if end > lines.start { Step::Done(end) } else { Step::Fallback(end) }
    }

    /// Shows the stage each line of `seen`, up to one with events, or one whose result needs the record path.
    #[inline]
    fn run_stage<'t>(
        &self,
        seen: &'t str,
        result: &mut String,
        staged: &'t mut String,
        changed_lines: &mut Vec<usize>,
    ) -> Staged<'t> {
        let max_len = max_bulk_line(self.plan);
        staged.clear();
        changed_lines.clear();
        let mut editor = Editor::new(seen, staged);
        let mut cx = Context::default();
        let mut done = 0;
        let mut staged_len = 0;
        while done < seen.len() && staged_len < KEPT_CAPACITY && cx == Context::default() {
            let rest = &seen.as_bytes()[done..];
            let len = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let Some(end_len) = line_end_len(&rest[len..]) else { break };
            if len > PIECE {
                break;
            }
            let mut line_cx = Context::default();
            let outcome =
                call_stage(self.plan, self.stage, Some(self.text), &seen[done..done + len], result, &mut line_cx);
            match outcome {
                _ if line_cx.has_raw_bytes() => break,
                Ok(Outcome::Unchanged) => staged_len += len + end_len,
                Ok(Outcome::Changed) if is_ordinary_line(result, end_len, max_len) => {
                    editor.replace(done..done + len).push_str(result);
                    changed_lines.push(staged_len);
                    staged_len += result.len() + end_len;
                }
                _ => break,
            }
            cx = line_cx;
            done += len + end_len;
        }
        let text = if editor.finish() == Outcome::Changed { staged } else { seen };
        Staged { text: &text[..staged_len], is_complete: done == seen.len(), cx }
    }
}

/// Whether a stage's result is still one line, that is seen to be one, and that cannot grow too long.
#[inline]
fn is_ordinary_line(line: &str, end_len: usize, max_len: usize) -> bool {
    (1..=max_len).contains(&(line.len() + end_len)) && memchr::memchr2(b'\n', b'\r', line.as_bytes()).is_none()
}
