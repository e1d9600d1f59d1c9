//! Putting names and data into messages.

use std::fmt::{self, Write};
use std::io;
use std::path::Path;

/// Shows text with its controls and bidi overrides escaped, so that it cannot drive a terminal.
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|ch| {
            if hanpipe_builtin::is_safe(ch) { f.write_char(ch) } else { write!(f, "{}", ch.escape_default()) }
        })
    }
}

/// The same for what `serde_json` writes, which is whole characters. It leaves C1 controls and bidi overrides as they are.
pub struct PrintableJson<W>(pub W);

impl<W: io::Write> io::Write for PrintableJson<W> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        let is_odd = |ch: char| ch != '\n' && !hanpipe_builtin::is_safe(ch);
        for part in str::from_utf8(json).map_err(io::Error::other)?.split_inclusive(is_odd) {
            let (text, odd) = part.split_at(part.trim_end_matches(is_odd).len());
            self.0.write_all(text.as_bytes())?;
            odd.encode_utf16().try_for_each(|unit| write!(self.0, "\\u{unit:04x}"))?;
        }
        Ok(json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Text with `\xhh` for bytes that are not UTF-8.
pub fn lossless(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// It has slashes on Windows too, as the part of a name that is inside an archive does.
pub fn name_of(path: &Path) -> String {
    let slashed = |&byte: &u8| if std::path::is_separator(byte.into()) { b'/' } else { byte };
    lossless(&path.as_os_str().as_encoded_bytes().iter().map(slashed).collect::<Vec<_>>())
}

/// "; did you mean …?" for the nearest of `known`, if one is near.
pub fn suggestion<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let scored =
        known.into_iter().map(|name| (strsim::jaro_winkler(&wrong.to_lowercase(), &name.to_lowercase()), name));
    let (_, nearest) = scored.filter(|&(likeness, _)| likeness > 0.75).max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!("; did you mean `{nearest}`?"))
}
