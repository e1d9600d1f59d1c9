//! Inputs with known right answers, made from a part of the corpus.

use hanpipe_charset::Encoding;
use std::collections::BTreeMap;
use std::path::Path;

/// Each group of languages, with the legacy encodings that it is met in. The first four are CJK.
const LEGACY: [(&str, &[&str]); 13] = [
    ("simplified", &["gb18030"]),
    ("traditional", &["big5", "gb18030"]),
    ("japanese", &["shift_jis", "euc-jp"]),
    ("korean", &["cp949"]),
    ("western", &["windows-1252", "windows-1252", "cp850", "macintosh"]),
    ("central", &["windows-1250", "iso-8859-2"]),
    ("baltic", &["windows-1257"]),
    ("turkish", &["windows-1254"]),
    ("cyrillic", &["windows-1251", "koi8-r", "ibm866"]),
    ("greek", &["windows-1253", "iso-8859-7"]),
    ("hebrew", &["windows-1255"]),
    ("arabic", &["windows-1256"]),
    ("thai", &["windows-874"]),
];
const CJK: usize = 4;
const INPUTS: usize = 1000;

pub struct Kind {
    pub name: &'static str,
    /// What its errors count for. To spoil an ordinary file is worse than to miss a rare change.
    pub weight: f64,
    /// Whether each line counts, and not each input.
    pub is_by_line: bool,
    pub inputs: Vec<Input>,
}

#[derive(Default)]
pub struct Input {
    pub bytes: Vec<u8>,
    /// The text of each line, with U+FFFD for a broken character.
    pub lines: Vec<String>,
}

impl Input {
    fn add(&mut self, text: &str, encoding: Encoding) {
        self.add_bytes(&encoded(text, encoding), text.into());
    }

    fn add_bytes(&mut self, bytes: &[u8], text: String) {
        if !bytes.is_ascii() {
            self.bytes.extend([bytes, b"\n"].concat());
            self.lines.push(text);
        }
    }
}

fn encoded(text: &str, encoding: Encoding) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoding.encode_held(text, &mut bytes);
    bytes
}

/// A language in an encoding.
#[derive(Clone, Copy)]
struct Source<'a> {
    lines: &'a [String],
    encoding: Encoding,
}

impl Source<'_> {
    fn in_utf8(self) -> Self {
        Self { encoding: Encoding::UTF_8, ..self }
    }
}

struct Maker<'a> {
    /// By group and locale.
    corpus: &'a BTreeMap<String, Vec<String>>,
    state: u64,
}

impl<'a> Maker<'a> {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 33) as usize % limit
    }

    fn lines_of(&mut self, group: &str) -> &'a [String] {
        let locales: Vec<_> = self.corpus.iter().filter(|(name, _)| name.starts_with(group)).collect();
        locales[self.below(locales.len())].1
    }

    /// One of the first `groups`, in an encoding that holds most of its lines.
    fn source(&mut self, groups: usize) -> Source<'a> {
        loop {
            let (group, labels) = LEGACY[self.below(groups)];
            let encoding: Encoding = labels[self.below(labels.len())].parse().expect("the labels are known");
            let lines = self.lines_of(group);
            if lines.iter().take(40).filter(|line| line.chars().all(|ch| encoding.holds(ch))).count() > 20 {
                return Source { lines, encoding };
            }
        }
    }

    fn line(&mut self, source: Source<'a>) -> &'a str {
        loop {
            let line = &source.lines[self.below(source.lines.len())];
            if line.chars().all(|ch| source.encoding.holds(ch)) {
                return line;
            }
        }
    }

    /// From `least` to `most` letters in a row that are not ASCII.
    fn letters(&mut self, source: Source<'a>, least: usize, most: usize) -> String {
        loop {
            let line = self.line(source);
            let start = self.below(line.chars().count());
            let count = least + self.below(most - least + 1);
            let letters = line.chars().skip(start).take_while(|ch| ch.is_alphabetic() && !ch.is_ascii());
            let letters: String = letters.take(count).collect();
            if letters.chars().count() == count {
                return letters;
            }
        }
    }

    fn add_lines(&mut self, input: &mut Input, source: Source<'a>, count: usize) {
        for _ in 0..count {
            input.add(self.line(source), source.encoding);
        }
    }

    /// Up to `most` lines from `source` on each side of what `middle` adds.
    fn around(&mut self, source: Source<'a>, most: usize, middle: impl FnOnce(&mut Self, &mut Input)) -> Input {
        let mut input = Input::default();
        let before = 1 + self.below(most);
        self.add_lines(&mut input, source, before);
        middle(self, &mut input);
        let after = self.below(most);
        self.add_lines(&mut input, source, after);
        input
    }

    fn one_encoding(&mut self) -> Input {
        let source = self.source(LEGACY.len());
        self.around(source, 8, |_, _| ())
    }

    fn short_fields(&mut self) -> Input {
        let source = self.source(CJK);
        let mut input = Input::default();
        for row in 0..20 {
            input.add(&format!("{row},{},{}", self.letters(source, 1, 3), self.letters(source, 1, 4)), source.encoding);
        }
        input
    }

    /// A ruler, signs, or words in another script.
    fn odd_line(&mut self) -> Input {
        let source = self.source(CJK);
        self.around(source, 24, |maker, input| {
            let group = ["signs", "signs", "cyrillic", "greek", "traditional", "japanese"][maker.below(6)];
            let lines = maker.lines_of(group);
            let odd = maker.line(Source { lines, encoding: Encoding::UTF_8 });
            let odd: String = odd.chars().filter(|&ch| source.encoding.holds(ch)).take(1 + maker.below(24)).collect();
            input.add(&odd.repeat(1 + maker.below(3)), source.encoding);
        })
    }

    /// Users' text is not like ours. So these lines have any characters of a row: signs, or the rare ones of names.
    fn unseen_characters(&mut self, most: usize) -> Input {
        let source = self.source(CJK);
        self.around(source, most, |maker, input| {
            let leads = if maker.below(2) == 0 { 0x81..0xA9 } else { 0x81..0xF8 };
            let first = leads.start + maker.below(leads.len());
            for _ in 0..1 + maker.below(3) {
                let mut line = String::new();
                for _ in 0..1 + maker.below(6) {
                    let code = source.encoding.decode_one(&[first as u8, 0xA1 + maker.below(94) as u8]);
                    let ch = code
                        .map(|code| code.ch)
                        .filter(|&ch| source.encoding.holds(ch) && !('\u{e000}'..'\u{f900}').contains(&ch));
                    line.extend(ch.map(|ch| ch.to_string().repeat(1 + maker.below(4) / 3 * 5)));
                    line += ["", "", "    ", ","][maker.below(4)];
                }
                input.add(&line, source.encoding);
            }
        })
    }

    fn foreign_sentence(&mut self) -> Input {
        let source = self.source(CJK);
        let other = self.source(CJK);
        self.around(source, 24, |maker, input| {
            let twelfth = |line: &str| line.char_indices().filter(|(_, ch)| !ch.is_ascii()).nth(12).map(|(at, _)| at);
            let mut lines = std::iter::repeat_with(|| maker.line(other));
            input.add(lines.find_map(|line| Some(&line[..twelfth(line)?])).unwrap_or_default(), other.encoding);
        })
    }

    /// Two to four lines of a few letters, each from one of `sources` in turn.
    fn few_words(&mut self, sources: usize, least: usize) -> Input {
        let sources: Vec<Source> = (0..sources).map(|_| self.source(CJK)).collect();
        let mut input = Input::default();
        for &source in sources.iter().cycle().take(2 + self.below(3)) {
            input.add(&self.letters(source, least, 6), source.encoding);
        }
        input
    }

    fn utf8_among_legacy(&mut self) -> Input {
        let source = self.source(CJK);
        let other = self.source(CJK + 1).in_utf8();
        self.around(source, 8, |maker, input| maker.add_lines(input, other, 1))
    }

    fn legacy_among_utf8(&mut self) -> Input {
        let source = self.source(CJK + 1);
        self.around(source.in_utf8(), 8, |maker, input| match source.encoding.family() {
            hanpipe_charset::Family::SingleByte => maker.add_lines(input, source, 1),
            _ => input.add(&format!("q={}", maker.letters(source, 2, 6)), source.encoding),
        })
    }

    /// A line that is cut after any byte.
    fn cut_utf8(&mut self) -> Input {
        let source = self.source(LEGACY.len()).in_utf8();
        self.around(source, 8, |maker, input| {
            let line = maker.line(source).as_bytes();
            let cut = &line[..1 + maker.below(line.len())];
            input.add_bytes(cut, String::from_utf8_lossy(cut).into());
        })
    }

    /// One character from any language, in a template.
    fn lone_utf8(&mut self) -> Input {
        let group = ["signs", "other", "western", "central", "greek", "cyrillic"][self.below(6)];
        let lines = self.lines_of(group);
        let line = self.line(Source { lines, encoding: Encoding::UTF_8 });
        let chars: Vec<char> = line.chars().filter(|ch| !ch.is_ascii()).collect();
        let any_of_latin1 = char::from(0xA1 + self.below(0x5F) as u8);
        let ch = if self.below(2) == 0 { any_of_latin1 } else { chars[self.below(chars.len())] };
        let text = [format!("sum {ch}12"), format!("12{ch},ok"), format!("{ch}=12"), format!("{ch} {ch}")];
        let mut input = Input::default();
        input.add(&text[self.below(text.len())], Encoding::UTF_8);
        input
    }

    /// A word in GBK that is valid UTF-8 too.
    fn lone_gbk(&mut self) -> Input {
        let source = Source { lines: self.lines_of("simplified"), encoding: Encoding::GB18030 };
        let mut words = std::iter::repeat_with(|| self.letters(source, 2, 3));
        let word = words.find(|word| str::from_utf8(&encoded(word, source.encoding)).is_ok()).unwrap_or_default();
        let mut input = Input::default();
        input.add(&format!("tag={word}"), source.encoding);
        input
    }

    fn two_in_a_line(&mut self) -> Input {
        let source = self.source(CJK);
        let path = self.letters(source, 2, 4);
        let query = self.letters(source, 2, 4);
        let mut input = Input::default();
        let bytes = [format!("GET /{path}?q=").into_bytes(), encoded(&query, source.encoding)].concat();
        input.add_bytes(&bytes, format!("GET /{path}?q={query}"));
        input
    }

    fn new_encoding_on_each_line(&mut self) -> Input {
        let mut input = Input::default();
        for _ in 0..1000 {
            let source = self.source(CJK);
            let encoding = if self.below(3) == 0 { Encoding::UTF_8 } else { source.encoding };
            input.add(&format!("q={}", self.letters(source, 2, 6)), encoding);
        }
        input
    }
}

/// The inputs of each kind, from the text in `folder`.
pub fn kinds(folder: &Path) -> std::io::Result<Vec<Kind>> {
    let mut corpus = BTreeMap::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let lines = std::fs::read_to_string(entry.path())?.lines().map(String::from).collect();
        corpus.insert(entry.file_name().to_string_lossy().into_owned(), lines);
    }
    let mut maker = Maker { corpus: &corpus, state: 1 };
    let mut kind = |name, weight, make: fn(&mut Maker) -> Input| Kind {
        name,
        weight,
        is_by_line: false,
        inputs: (0..INPUTS).map(|_| make(&mut maker)).collect(),
    };
    let mut kinds = vec![
        kind("1 to 15 lines in one of 20 legacy encodings", 10.0, |maker| maker.one_encoding()),
        kind("A table of short CJK fields", 10.0, |maker| maker.short_fields()),
        kind("One odd line in a CJK file", 10.0, |maker| maker.odd_line()),
        kind("Lines of signs or rare characters in a CJK file", 10.0, |maker| maker.unseen_characters(24)),
        kind("The same with 1 to 3 other lines", 3.0, |maker| maker.unseen_characters(2)),
        kind("One character of UTF-8 in a template", 30.0, |maker| maker.lone_utf8()),
        kind("A cut line in a UTF-8 file", 3.0, |maker| maker.cut_utf8()),
        kind("Twelve characters in another CJK encoding", 10.0, |maker| maker.foreign_sentence()),
        kind("A line of UTF-8 in a CJK file", 3.0, |maker| maker.utf8_among_legacy()),
        kind("A short legacy line in a UTF-8 file", 1.0, |maker| maker.legacy_among_utf8()),
        kind("A path in UTF-8, and a query that is not", 0.5, |maker| maker.two_in_a_line()),
        kind("One GBK word that is valid UTF-8", 0.1, |maker| maker.lone_gbk()),
        kind("2 to 4 lines of 2 to 6 letters, in one CJK encoding", 30.0, |maker| maker.few_words(1, 2)),
        kind("2 to 4 lines of 4 to 6 letters, in two", 1.0, |maker| maker.few_words(2, 4)),
    ];
    let inputs = (0..6).map(|_| maker.new_encoding_on_each_line()).collect();
    kinds.push(Kind { name: "2 to 6 letters, a new encoding on each line", weight: 3.0, is_by_line: true, inputs });
    Ok(kinds)
}
