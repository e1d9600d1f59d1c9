//! Replacing the longest matches in a text.
//!
//! A walk in the trie costs cache misses and mispredicted branches. So characters are looked up a group at a time, and
//! the trie's filter marks the few places where a longer key may start.

use super::trie::{NOT_A_CHAR, PAGE, PAGES, Path, STORED, Trie};
use hanpipe_vector::{GROUP, Vector, gather, utf8, with_best_vector};
use std::cell::RefCell;

/// Places are marked this many at a time, a bit for each.
const STRETCH: usize = 64;
/// For so few codes, such as the single ones that fill a kernel, walks are quicker than a look at a whole group.
const FEW: usize = 2;
/// After the codes, so that whole groups can be read.
const PADDING: [u32; GROUP] = [NOT_A_CHAR; _];
/// Scratch space beyond this many codes is given back after use.
const KEPT_SCRATCH: usize = 1 << 16;

/// What may amend the values that keys get.
pub trait Review {
    /// Whether [`amend`](Self::amend) may object to a character becoming `code`.
    fn doubts(&self, code: u32) -> bool;
    /// The value that `key` got is in `output` from `start` on.
    fn amend(&self, key: &[u32], output: &mut Vec<u32>, start: usize);
}

/// Accepts every value.
impl Review for () {
    fn doubts(&self, _: u32) -> bool {
        false
    }

    fn amend(&self, _: &[u32], _: &mut Vec<u32>, _: usize) {}
}

/// A text as code points, on its way through tries. Codes that are not characters match nothing.
#[derive(Default)]
pub struct Codes {
    pub codes: Vec<u32>,
    spare: Vec<u32>,
}

impl Codes {
    /// Appends what `work` makes of `text`: the codes that are characters once `mark` is taken off.
    #[inline]
    pub fn edit(text: &str, mark: u32, out: &mut String, work: impl FnOnce(&mut Self)) {
        thread_local!(static SCRATCH: RefCell<Codes> = RefCell::default());
        SCRATCH.with_borrow_mut(|this| {
            this.codes.clear();
            with_best_vector!(vector => utf8::decode(vector, text, &mut this.codes));
            work(this);
            this.codes.extend_from_slice(&PADDING[1..]);
            with_best_vector!(vector => for &(mut group) in this.codes.as_chunks::<GROUP>().0 {
                group.iter_mut().for_each(|code| *code &= !mark);
                utf8::encode(vector, &group, out);
            });
            if this.codes.capacity().max(this.spare.capacity()) > KEPT_SCRATCH {
                *this = Self::default();
            }
        })
    }

    /// Replaces each longest match, or without `phrases`, each character that is a key.
    pub fn replace(&mut self, trie: &Trie, phrases: bool, review: &impl Review) {
        with_best_vector!(vector => self.replace_with(vector, trie, phrases, review))
    }

    #[inline(always)]
    fn replace_with(&mut self, vector: impl Vector, trie: &Trie, phrases: bool, review: &impl Review) {
        let (Self { codes, spare: output }, mut stretch) = (&mut *self, Stretch::new());
        output.clear();
        codes.extend_from_slice(&PADDING);
        let mut rest = &codes[..];
        while rest.len() > PADDING.len() {
            let len = (rest.len() - PADDING.len()).min(STRETCH);
            let (mut marks, mut changed) =
                if len <= FEW { ((1 << len) - 1, 0) } else { stretch.look_up(vector, trie, rest, len, phrases) };
            while changed != 0 {
                let at = changed.trailing_zeros() as usize;
                (marks, changed) =
                    (marks | u64::from(review.doubts(stretch.singles[at])) << at, changed & (changed - 1));
            }
            let mut done = 0;
            while marks != 0 {
                let at = marks.trailing_zeros() as usize;
                stretch.copy(done, at, output);
                let (key_len, value) = trie.longest(if phrases { &rest[at..] } else { &rest[at..=at] });
                let start = output.len();
                value.codes().iter().for_each(|&code| output.push(code));
                done = at + key_len;
                review.amend(&rest[at..done], output, start);
                marks &= u64::MAX.unbounded_shl(done.min(STRETCH) as u32);
            }
            stretch.copy(done.min(len), len, output);
            rest = &rest[done.max(len)..];
        }
        std::mem::swap(codes, output);
    }
}

/// For each place: what its character becomes on its own, and the path from there so far.
struct Stretch {
    singles: [u32; STRETCH + GROUP],
    paths: [Path; STRETCH],
}

impl Stretch {
    #[inline(always)]
    fn new() -> Self {
        Self { singles: [0; _], paths: [Path::EMPTY; _] }
    }

    /// Appends singles in whole groups and takes some back, which is quicker than a copy of unknown length.
    #[inline(always)]
    fn copy(&self, mut from: usize, to: usize, output: &mut Vec<u32>) {
        let end = output.len() + to - from;
        loop {
            output.extend_from_slice(&self.singles[from..from + GROUP]);
            from += GROUP;
            if from >= to {
                return output.truncate(end);
            }
        }
    }

    /// Of the first `len` of `codes`, a bit for each that takes a walk in the trie, and one for each other that changes.
    #[inline(always)]
    fn look_up(&mut self, vector: impl Vector, trie: &Trie, codes: &[u32], len: usize, phrases: bool) -> (u64, u64) {
        let (mut marks, mut changed, mut open, filter) = (0, 0, 0, &*trie.filter);
        for at in (0..len).step_by(GROUP) {
            let group: &[u32; GROUP + 1] = codes[at..].first_chunk().unwrap_or(&[0; _]);
            let (mut places, mut flags) = ([0; GROUP], [[0; GROUP]; 3]);
            for lane in 0..GROUP {
                places[lane] = (group[lane] / PAGE as u32).min(PAGES as u32 - 1);
            }
            let pages = gather(&trie.roots, &places);
            for lane in 0..GROUP {
                places[lane] = PAGES as u32 + 2 * (pages[lane] + group[lane] % PAGE as u32);
            }
            let values = gather(&trie.roots, &places);
            let (singles, paths) = (&mut self.singles[at..at + GROUP], &mut self.paths[at..at + GROUP]);
            for lane in 0..GROUP {
                let (code, value) = (group[lane], values[lane]);
                singles[lane] = if value == 0 { code } else { value - 1 };
                flags[0][lane] = value & STORED | u32::from((0x10000..NOT_A_CHAR).contains(&code));
                paths[lane] = Path::EMPTY.then(code).then(group[lane + 1]);
                places[lane] = paths[lane].word(filter.len());
            }
            let words = gather(filter, &places);
            for lane in 0..GROUP {
                (flags[1][lane], flags[2][lane]) =
                    (paths[lane].as_key() & !words[lane], paths[lane].as_start() & !words[lane]);
            }
            let keys = if phrases { vector.zeros(&flags[1]) } else { 0 };
            marks |= u64::from(!vector.zeros(&flags[0]) | keys) << at;
            changed |= u64::from(!vector.zeros(&values)) << at;
            open |= u64::from(vector.zeros(&flags[2])) << at;
        }
        let within = u64::MAX >> (STRETCH - len);
        for depth in 2.. {
            let mut left = std::mem::take(&mut open) & !marks & within;
            if left == 0 || !phrases {
                break;
            }
            while left != 0 {
                let at = left.trailing_zeros() as usize;
                let (code, path) = (codes[at + depth], &mut self.paths[at]);
                *path = path.then(code);
                let absent = if code == NOT_A_CHAR { u32::MAX } else { !filter[path.word(filter.len()) as usize] };
                marks |= u64::from(path.as_key() & absent == 0) << at;
                open |= u64::from(path.as_start() & absent == 0) << at;
                left &= left - 1;
            }
        }
        (marks & within, changed & !marks & within)
    }
}
