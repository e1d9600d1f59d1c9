//! Finding the spans of a text that are likelier once a mistake is undone.

use super::atoms::{Atom, Piece};
use super::mistakes::Mistake;
use super::suspects::Signs;
use super::traits::is_usual;
use super::unread::Unreader;
use super::window::{Window, push_as_it_is, push_broken};
use hanpipe_charset::{Encoding, Kind, Scorer};
use std::ops::Range;

/// More bits that a text must gain when its spans are this short and have nothing solid.
const FLIMSY: (usize, f32) = (3, 16.0);
/// Bits for results that the model is too kind to, since they come by chance so easily.
const UNUSUAL: f32 = 9.0;
const HALF_WIDTH_KANA: f32 = 3.0;
/// Bits for a `?` in the middle of mojibake that is not taken for a lost byte.
const REAL_QUESTION_MARK: f32 = 6.0;
/// Bits for a small letter after two capitals, which the model does not look back far enough to see.
const AFTER_CAPITALS: f32 = 9.0;

/// A gain of this many bits, and this many for each byte, settles which mistake was made.
const DECISIVE: (f32, f32) = (60.0, 2.0);
/// Five long codes, or ten letters read as Western text, never come by chance, if no atom took more bits of guesses than this.
const PLAIN: (usize, f32) = (10, 2.0);
/// Bits for Ã or Â after a small letter, which no language has.
const TELLTALE: f32 = 6.0;

/// So many characters from a sign on are enough to see a gain of this many bits, if a search would find one.
const PROMISING: (usize, f32) = (8, 3.0);

/// A part of the text and what it becomes.
pub struct Span {
    pub mistake: &'static Mistake,
    /// Bits by which all of the mistake's spans in the window make the text likelier, beyond its margin.
    gain: f32,
    /// Each repaired character with the bytes of the text that it replaces, which may be none.
    pub pieces: Vec<(Range<usize>, Piece)>,
}

impl Span {
    pub fn range(&self) -> Range<usize> {
        self.pieces[0].0.start..self.pieces[self.pieces.len() - 1].0.end
    }
}

/// A span that is still growing.
#[derive(Clone, Copy)]
struct Open {
    scorer: Scorer,
    /// Its gain at a position is this, plus the window's cost there, less its own.
    base: f32,
    /// Its last step in the trail.
    last: usize,
}

/// An atom on some path, after the step `previous`.
struct Step {
    previous: usize,
    start: usize,
    starts_span: bool,
}

const NO_STEP: usize = usize::MAX;

#[derive(Default)]
struct Search {
    window: Window,
    atom: Atom,
    trail: Vec<Step>,
    /// The best growing span that reaches each position.
    open: Vec<Option<Open>>,
}

impl Search {
    /// Adds the spans that together gain the most under `mistake`.
    fn run(&mut self, mistake: &'static Mistake, spans: &mut Vec<Span>) {
        let Self { window, atom, trail, open } = self;
        let (unreader, chars) = (Unreader::of(mistake.read), &window.chars);
        let mut starts_atom = |at: &usize| !chars[*at].is_ascii() && atom.read(mistake, unreader, chars, *at);
        let (Some(first), Some(last)) =
            ((1..chars.len()).find(&mut starts_atom), (1..chars.len()).rfind(&mut starts_atom))
        else {
            return;
        };
        let has_lost_lead =
            |at: usize| chars[at] == '?' && !(chars[at - 1].is_ascii() && chars.get(at + 1).is_none_or(char::is_ascii));
        trail.clear();
        open.clear();
        open.resize(chars.len() + 1, None);
        // The gain of the best spans that have ended, and their last step.
        let mut closed = (0.0, NO_STEP);
        for at in 1..chars.len() {
            let gain_at = |path: &Open, at: usize| path.base + window.costs[at] - path.scorer.cost();
            let keep_best = |slot: &mut Option<Open>, path: Open, at| {
                if slot.as_ref().is_none_or(|rival| gain_at(rival, at) < gain_at(&path, at)) {
                    *slot = Some(path);
                }
            };
            let (ch, current, before) = (chars[at], open[at], closed);
            let is_atom = (!ch.is_ascii() || has_lost_lead(at)) && atom.read(mistake, unreader, chars, at);
            if let Some(mut path) = current {
                // A span may end before any character, and goes on over ASCII.
                path.scorer.push(ch);
                let gain = gain_at(&path, at + 1) - window.edge(at, at <= last);
                if gain > closed.0 {
                    closed = (gain, path.last);
                }
                if ch.is_ascii() {
                    path.scorer.add(if is_atom && !chars[at + 1].is_ascii() { REAL_QUESTION_MARK } else { 0.0 });
                    keep_best(&mut open[at + 1], path, at + 1);
                }
            }
            if !is_atom {
                continue;
            }
            let fresh_gain = before.0 - mistake.margin - window.edge(at - 1, at > first);
            let (mut path, starts_span) = match current {
                Some(path) if gain_at(&path, at) >= fresh_gain => (path, false),
                _ => {
                    let mut scorer = mistake.written.scorer();
                    scorer.skip_to(chars[at - 1]);
                    (Open { base: fresh_gain - window.costs[at] + scorer.cost(), scorer, last: before.1 }, true)
                }
            };
            score_atom(mistake, atom, &chars[..=at], &mut path.scorer);
            trail.push(Step { previous: path.last, start: at, starts_span });
            path.last = trail.len() - 1;
            keep_best(&mut open[at + atom.len], path, at + atom.len);
        }
        self.collect(mistake, closed, spans);
    }

    /// The window up to about `uncut` as one span, if undoing `mistake` makes so much UTF-8 of all of it that no scores are needed.
    fn plain_span(&mut self, mistake: &'static Mistake, uncut: usize) -> Option<Span> {
        let (Self { window: Window { chars, offsets, .. }, atom, .. }, unreader) = (self, Unreader::of(mistake.read));
        if mistake.written != Encoding::UTF_8 || chars.contains(&'?') {
            return None;
        }
        let (mut pieces, mut at, mut weight, mut previous) = (Vec::with_capacity(chars.len()), 1, 0, ' ');
        while let Some(ascii) = chars[at..].iter().position(|ch| !ch.is_ascii()) {
            at += ascii;
            if offsets[at] > uncut {
                break;
            }
            if !atom.read(mistake, unreader, chars, at) || atom.doubt > PLAIN.1 {
                return None;
            }
            for &piece in &atom.pieces {
                match piece {
                    Piece::Char(ch) if std::mem::replace(&mut previous, ch) == ch && atom.len > 1 => {}
                    Piece::Char('\u{800}'..) => weight += 2,
                    // One good character may pass for a short code.
                    Piece::Char('\u{80}'..) if atom.len == 1 => return None,
                    Piece::Char('\u{c0}'..) if mistake.read == Encoding::WINDOWS_1252 => weight += 1,
                    _ => {}
                }
            }
            pieces.extend(atom.placed(offsets[at]..offsets[at + atom.len]));
            at += atom.len;
        }
        (weight >= PLAIN.0).then_some(Span { mistake, gain: f32::INFINITY, pieces })
    }

    fn collect(&mut self, mistake: &'static Mistake, (gain, mut last): (f32, usize), spans: &mut Vec<Span>) {
        let (mut pieces, earlier, mut atoms, mut is_solid) = (Vec::new(), spans.len(), 0, false);
        while let Some(step) = self.trail.get(last) {
            self.atom.read(mistake, Unreader::of(mistake.read), &self.window.chars, step.start);
            let (start, end) = (self.window.offsets[step.start], self.window.offsets[step.start + self.atom.len]);
            (atoms, is_solid) = (atoms + 1, is_solid || self.atom.is_solid(&self.window.chars, step.start));
            pieces.extend(self.atom.placed(start..end).rev());
            if step.starts_span {
                pieces.reverse();
                spans.push(Span { mistake, gain, pieces: std::mem::take(&mut pieces) });
            }
            last = step.previous;
        }
        if !is_solid && atoms <= FLIMSY.0 && gain < FLIMSY.1 {
            spans.truncate(earlier);
        }
    }
}

/// `text` ends with the atom's first character.
#[inline]
fn score_atom(mistake: &Mistake, atom: &Atom, text: &[char], scorer: &mut Scorer) {
    scorer.add(atom.doubt);
    for &piece in &atom.pieces {
        match piece {
            Piece::Broken([0xE3..=0xED, ..], _) => push_broken(scorer, '龘'),
            Piece::Broken(..) | Piece::Char(char::REPLACEMENT_CHARACTER) => push_broken(scorer, ' '),
            // Editors put a BOM before the first line, and a second layer of UTF-8 is full of C1 controls.
            Piece::Char('\u{feff}') => push_broken(scorer, ' '),
            Piece::Char('\u{80}'..='\u{9f}') if mistake.read == Encoding::WINDOWS_1252 => push_broken(scorer, ' '),
            Piece::Char(ch) => {
                scorer.add(match (text, Kind::of(ch)) {
                    _ if !is_usual(ch) => UNUSUAL,
                    (_, Kind::HalfKana) if mistake.written != Encoding::UTF_8 => HALF_WIDTH_KANA,
                    (_, Kind::LatinUpper) if mistake.reads_pairs() => UNUSUAL,
                    ([.., 'A'..='Z', 'A'..='Z', _], Kind::LatinLower) if ch != 'ß' => AFTER_CAPITALS,
                    ([.., 'a'..='z', 'Ã' | 'Â'], _) => -TELLTALE,
                    _ => 0.0,
                });
                scorer.push(ch);
            }
        }
    }
}

/// Whether undoing `mistake` from `start` on soon makes `text` any likelier.
pub fn looks_promising(mistake: &Mistake, text: &str, start: usize) -> bool {
    thread_local!(static ATOM: std::cell::RefCell<Atom> = Default::default());
    let (mut chars, mut at) = (['\n'; PROMISING.0 + 2], 1);
    chars[0] = text[..start].chars().next_back().unwrap_or('\n');
    chars[1..=PROMISING.0].iter_mut().zip(text[start..].chars()).for_each(|(slot, ch)| *slot = ch);
    let (mut garbled, mut restored) = (Scorer::default(), mistake.written.scorer());
    garbled.skip_to(chars[0]);
    restored.skip_to(chars[0]);
    ATOM.with_borrow_mut(|atom| {
        while !chars[at].is_ascii() && atom.read(mistake, Unreader::of(mistake.read), &chars, at) {
            score_atom(mistake, atom, &chars[..=at], &mut restored);
            chars[at..at + atom.len].iter().for_each(|&ch| push_as_it_is(&mut garbled, ch));
            at += atom.len;
            let [mut garbled, mut restored] = [garbled, restored];
            garbled.push(chars[at]);
            restored.push(chars[at]);
            if garbled.cost() - restored.cost() > PROMISING.1 {
                return true;
            }
        }
        false
    })
}

/// Whether the spans of one mistake make so much valid UTF-8 of nearly all `text` that only a like one can gain more.
fn leave_no_doubt(spans: &[Span], text: &str) -> bool {
    let foreign = |bytes: &[u8]| bytes.iter().filter(|byte| !byte.is_ascii()).count();
    let Some(first) = spans.first().filter(|span| span.mistake.written == Encoding::UTF_8) else { return false };
    let covered: usize = spans.iter().flat_map(|span| &span.pieces).map(|piece| piece.0.len()).sum();
    first.gain > DECISIVE.0 + DECISIVE.1 * covered as f32 && 10 * covered >= 9 * foreign(text.as_bytes())
}

/// Whether `mistake` also makes UTF-8 of all that `leader` does, as with windows-1250 and ISO-8859-2.
fn may_rival(mistake: &Mistake, leader: &Mistake, text: &str) -> bool {
    let (theirs, ours) = (Unreader::of(leader.read), Unreader::of(mistake.read));
    let has_code = |ch| ours.code(ch).is_some() || theirs.code(ch).is_none();
    mistake.written == Encoding::UTF_8 && !mistake.reads_pairs() && text.chars().all(has_code)
}

/// The spans to replace in one layer, in order. Where mistakes compete for a part, the one that gains most has it.
pub fn best_spans(text: &str, signs: Option<Signs>) -> Vec<Span> {
    thread_local!(static SEARCH: std::cell::RefCell<Search> = Default::default());
    let (mut chosen, mut at) = (Vec::<Span>::new(), 0);
    while at < text.len() && signs.is_none_or(|signs| signs.mistakes().next().is_some()) {
        let mut spans = Vec::new();
        let [limit, uncut] = SEARCH.with_borrow_mut(|search| {
            search.window.fill(text, at);
            let (end, limits) = (search.window.end(), search.window.limits(text));
            let signs = signs.filter(|_| at == 0 && end == text.len()).unwrap_or_else(|| Signs::of(&text[at..end]));
            let Some(first) = signs.mistakes().next() else { return limits };
            if let Some(span) = search.plain_span(first, limits[1])
                && !signs.mistakes().skip(1).any(|other| may_rival(other, first, &text[at..end]))
            {
                spans.push(span);
                return limits;
            }
            search.window.score();
            let mut leader = None;
            for mistake in signs.mistakes() {
                if leader.is_none_or(|leader| may_rival(mistake, leader, &text[at..end])) {
                    let earlier = spans.len();
                    search.run(mistake, &mut spans);
                    leader = leader.or(leave_no_doubt(&spans[earlier..], &text[at..end]).then_some(mistake));
                }
            }
            limits
        });
        spans.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let first_new = chosen.len();
        for mut span in spans {
            let range = span.range();
            let overlaps = |other: &Span| other.range().start < range.end && range.start < other.range().end;
            // What is left for the next window must be long enough to be found there.
            let kept = if range.start < limit && range.end <= uncut { uncut } else { limit };
            let first_beyond = span.pieces.iter().position(|(range, _)| range.start >= kept && !range.is_empty());
            span.pieces.truncate(first_beyond.unwrap_or(usize::MAX));
            if !span.pieces.is_empty() && !chosen[first_new..].iter().any(overlaps) {
                chosen.push(span);
            }
        }
        chosen[first_new..].sort_by_key(|span| span.range().start);
        at = chosen.last().map_or(limit, |span| span.range().end.max(limit));
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::mistakes::MISTAKES;

    #[test]
    fn a_plain_span_has_the_pieces_that_the_search_finds() {
        let texts = ["订单 42 已经提交，请等待审核。", "設定ファイルを保存しました", "Соединение с сервером потеряно"];
        let mut compared = 0;
        for (mistake, text) in MISTAKES.iter().flat_map(|mistake| texts.map(|text| (mistake, text))) {
            let (mut garbled, mut search, mut spans) = (String::new(), Search::default(), Vec::new());
            mistake.read.decode(text.as_bytes(), &mut garbled, &mut |_, out| out.push(char::REPLACEMENT_CHARACTER));
            search.window.fill(&garbled, 0);
            let Some(plain) = search.plain_span(mistake, garbled.len()) else { continue };
            search.window.score();
            search.run(mistake, &mut spans);
            let searched: Vec<_> = spans.into_iter().rev().flat_map(|span| span.pieces).collect();
            assert_eq!(plain.pieces, searched, "{mistake:?}");
            compared += 1;
        }
        assert!(compared >= 12, "{compared}");
    }
}
