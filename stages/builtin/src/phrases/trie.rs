//! Longest-match lookup over code points, in four flat arrays, so that the build script can bake one into the binary.

use std::borrow::Cow;

/// Codes from here up are not characters, and match nothing.
pub const NOT_A_CHAR: u32 = 0x11_0000;

pub const PAGE: usize = 64;
/// One more than the BMP has, which is empty and stands for all beyond.
pub const PAGES: usize = 0x10000 / PAGE + 1;
/// The parent of first characters beyond the BMP. Any other first character is its own node number.
const ROOT: u32 = u32::MAX;
/// Marks a value that is an offset in `texts`. Any other is one code plus 1, or 0 for none.
pub const STORED: u32 = 1 << 31;

/// A value, and a bit for the low five bits of each character that may follow.
type Node = [u32; 2];

pub struct Trie {
    /// The node offset of each page of the BMP, then the nodes of first characters.
    pub roots: Cow<'static, [u32]>,
    /// A hash table of the other nodes, four words each: parent, character plus 1, node.
    pub edges: Cow<'static, [u32]>,
    /// Longer values, each after its length.
    pub texts: Cow<'static, [u32]>,
    /// A Bloom filter of the keys of two or more characters, and of their starts. Its length is a power of two.
    pub filter: Cow<'static, [u32]>,
}

/// The replacement for a key.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    One(u32),
    Many(&'a [u32]),
}

impl Value<'_> {
    #[inline]
    pub fn codes(&self) -> &[u32] {
        match self {
            Self::One(code) => std::slice::from_ref(code),
            Self::Many(codes) => codes,
        }
    }
}

/// 32 bits.
#[inline(always)]
fn hash_pair(first: u32, second: u32) -> u64 {
    (u64::from(first) << 32 | u64::from(second)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32
}

/// A hash of the codes from a key's start.
#[derive(Clone, Copy)]
pub struct Path(u32);

impl Path {
    pub const EMPTY: Self = Self(0);

    #[inline(always)]
    pub fn then(self, code: u32) -> Self {
        Self((self.0.rotate_left(13) ^ code).wrapping_mul(0x9E37_79B1))
    }

    /// Its word in a filter of `len`.
    #[inline(always)]
    pub fn word(self, len: usize) -> u32 {
        self.0 >> (len as u32).leading_zeros() >> 1
    }

    /// Its bits in that word as a key.
    #[inline(always)]
    pub fn as_key(self) -> u32 {
        1 << (self.0 >> 3 & 31) | 1 << (self.0 >> 8 & 31)
    }

    /// Its bits as the start of a longer key.
    #[inline(always)]
    pub fn as_start(self) -> u32 {
        self.as_key().rotate_left(11)
    }
}

impl Trie {
    /// Of entries with the same key, the last wins. Keys are not empty.
    pub fn new(entries: &[(&str, Vec<u32>)]) -> Self {
        let most_edges: usize =
            entries.iter().map(|(key, _)| key.chars().count() - usize::from(key < &"\u{10000}")).sum();
        let (roots, edges) = (vec![0; PAGES + 2 * PAGE], vec![0; 4 * (most_edges + most_edges / 4 + 1)]);
        let filter = vec![0; (most_edges / 4).max(1024).next_power_of_two()].into();
        let mut trie = Self { roots: roots.into(), edges: edges.into(), texts: Vec::new().into(), filter };
        for (key, codes) in entries {
            trie.insert(key, codes);
        }
        trie
    }

    fn insert(&mut self, key: &str, codes: &[u32]) {
        let value = match *codes {
            [code] => code + 1,
            _ => {
                let texts = self.texts.to_mut();
                texts.extend([codes.len() as u32].iter().chain(codes));
                STORED | (texts.len() - codes.len() - 1) as u32
            }
        };
        let mut parent = ROOT;
        let mut key = key.chars().map(u32::from).peekable();
        let mut path = Path::EMPTY;
        while let Some(code) = key.next() {
            path = path.then(code);
            if parent != ROOT {
                let word = path.word(self.filter.len()) as usize;
                self.filter.to_mut()[word] |= if key.peek().is_none() { path.as_key() } else { path.as_start() };
            }
            let node = if parent == ROOT && code < 0x10000 {
                let (page, roots) = (code as usize / PAGE, self.roots.to_mut());
                if roots[page] == 0 {
                    roots[page] = ((roots.len() - PAGES) / 2) as u32;
                    roots.resize(roots.len() + 2 * PAGE, 0);
                }
                parent = code;
                let at = PAGES + 2 * (roots[page] as usize + code as usize % PAGE);
                &mut roots[at..at + 2]
            } else {
                let slot = self.slot(parent, code);
                let edge = &mut self.edges.to_mut()[4 * slot..4 * slot + 4];
                (edge[0], edge[1], parent) = (parent, code + 1, NOT_A_CHAR + slot as u32);
                &mut edge[2..]
            };
            match key.peek() {
                Some(next) => node[1] |= 1 << (next % 32),
                None => node[0] = value,
            }
        }
    }

    /// The slot of an edge, or the empty one where it would go.
    #[inline]
    fn slot(&self, parent: u32, code: u32) -> usize {
        let edges = self.edges.as_chunks::<4>().0;
        let mut slot = ((hash_pair(parent, code) * edges.len() as u64) >> 32) as usize;
        while edges[slot][1] != 0 && edges[slot][..2] != [parent, code + 1] {
            slot = if slot + 1 == edges.len() { 0 } else { slot + 1 };
        }
        slot
    }

    #[inline]
    fn child(&self, parent: u32, code: u32) -> (u32, Node) {
        let slot = self.slot(parent, code);
        let [_, _, node @ ..] = self.edges.as_chunks::<4>().0[slot];
        (NOT_A_CHAR + slot as u32, node)
    }

    #[inline(always)]
    fn first(&self, code: u32) -> (u32, Node) {
        match code {
            0x10000..NOT_A_CHAR => self.child(ROOT, code),
            _ => {
                let page = self.roots[(code as usize / PAGE).min(PAGES - 1)];
                let at = PAGES + 2 * (page as usize + code as usize % PAGE);
                (code, [self.roots[at], self.roots[at + 1]])
            }
        }
    }

    #[inline]
    fn value(&self, stored: u32) -> Option<Value<'_>> {
        if stored & STORED == 0 {
            return stored.checked_sub(1).map(Value::One);
        }
        let at = (stored - STORED) as usize;
        Some(Value::Many(&self.texts[at + 1..][..self.texts[at] as usize]))
    }

    /// The value of the key that is just `code`.
    #[inline]
    pub fn single(&self, code: u32) -> Option<Value<'_>> {
        self.value(self.first(code).1[0])
    }

    /// The length and value of the longest key that `codes` start with; or else 1, and the first code.
    #[inline(always)]
    pub fn longest(&self, codes: &[u32]) -> (usize, Value<'_>) {
        let (mut parent, [mut best, mut followers]) = self.first(codes[0]);
        let (mut len, mut at) = (1, 1);
        while let Some(&code) = codes.get(at).filter(|&code| followers >> (code % 32) & 1 != 0) {
            let (child, [value, next_followers]) = self.child(parent, code);
            (parent, followers, at) = (child, next_followers, at + 1);
            (best, len) = std::hint::select_unpredictable(value == 0, (best, len), (value, at));
        }
        (len, self.value(best).unwrap_or(Value::One(codes[0])))
    }

    /// The keys of one character in the BMP, with their values.
    pub fn singles(&self) -> impl Iterator<Item = (u32, Value<'_>)> {
        let pages = (0..PAGES).filter(|&page| self.roots[page] != 0);
        pages
            .flat_map(|page| page * PAGE..(page + 1) * PAGE)
            .filter_map(|code| Some((code as u32, self.single(code as u32)?)))
    }

    /// The keys of two or more characters, with their values.
    pub fn phrases(&self) -> impl Iterator<Item = (Vec<u32>, Value<'_>)> {
        let edges = self.edges.as_chunks::<4>().0;
        edges.iter().filter(|edge| edge[0] != ROOT).filter_map(|&[mut parent, code, value, _]| {
            let value = self.value(value)?;
            let mut key = Vec::with_capacity(8);
            key.push(code - 1);
            while (NOT_A_CHAR..ROOT).contains(&parent) {
                let edge = edges[(parent - NOT_A_CHAR) as usize];
                key.push(edge[1] - 1);
                parent = edge[0];
            }
            key.extend((parent != ROOT).then_some(parent));
            key.reverse();
            Some((key, value))
        })
    }
}
