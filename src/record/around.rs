//! A short cut for plain lines of which only one stage needs the whole: kernels do all before and after that stage,
//! for many lines at once. It does not count changes.

use super::lines::line_end_len;
use super::{Lines, Record};
use crate::kernel::StopAt;
use crate::plan::Plan;
use hanpipe_stage::{Context, Editor, Outcome};

impl Record {
    /// Does as many of `lines` as it can around the stage `index`. Returns where they end, and the entities written
    /// after the stage. Only the last of them has any other events, which are in the record's context. `None` if
    /// there are no such kernels yet.
    #[inline]
    pub fn around_stage(
        &mut self,
        plan: &Plan,
        index: usize,
        lines: Lines,
        out: &mut Vec<u8>,
    ) -> Option<(usize, usize)> {
        let Lines { block, range, source, stop_at } = lines.clone();
        self.start(false);
        let Self { text, result, chain, unescaped: changed, .. } = self;
        let (before, after) = plan.kernels_around(index, source, range.len())?;
        let read = before.convert_text_lines(plan, block, range, StopAt { entities: true, ..stop_at }, text);
        result.clear();
        let (mut editor, mut done) = (Editor::new(text, result), 0);
        while done < text.len() && chain.cx == Context::default() {
            let rest = &text.as_bytes()[done..];
            let len = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let Some(end_len) = line_end_len(&rest[len..]) else { break };
            match plan.stages[index].apply(&text[done..done + len], changed, &mut chain.cx) {
                Ok(Outcome::Unchanged) => {}
                Ok(_) if memchr::memchr2(b'\n', b'\r', changed.as_bytes()).is_none() => {
                    editor.replace(done..done + len).push_str(changed)
                }
                _ => {
                    chain.cx = Context::default();
                    break;
                }
            }
            done += len + end_len;
        }
        let staged = if editor.finish() == Outcome::Changed { result.as_bytes() } else { text.as_bytes() };
        let len = staged.len() - (text.len() - done);
        let written = after.convert_lines(plan, staged, 0..len, StopAt { json: false, ..stop_at }, out);
        if written.at < len {
            chain.cx = Context::default();
        } else if done == text.len() {
            return Some((read.at, written.entities));
        }
        Some((lines.end_of(&staged[..written.at]), written.entities))
    }
}
