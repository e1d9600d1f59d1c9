//! The `truncate` stage.

use crate::entity_decode::{LONGEST_REFERENCE, named_reference, numeric_reference};
use crate::output_encoding;
use hanpipe_charset::{Encoding, Family};
use hanpipe_stage::{Build, Context, Event, Layer, Offsets, Outcome, Reject, Setup, Stage};
use unicode_segmentation::GraphemeCursor;

manual! {
"Cuts text to a number of bytes in the output encoding, without part of an entity or of a grapheme cluster.

So a letter keeps its accents, and a flag or a joined emoji stays whole or goes.
Put it last before `encode`, since a later stage may make the text longer. The line end and any CSV
or JSON quoting are not counted. The summary and the report count the cuts.

| Option | Default | Meaning |
|---|---|---|
| `bytes` | required | The most bytes to keep. |
| `pad` | `false` | Fills shorter text with spaces up to `bytes`, for fixed widths. Empty text is filled too. |"
    pub struct Truncate {
        pub bytes: usize,
        #[serde(default)]
        pub pad: bool,
    }
}

/// Wider than any column, yet no danger to memory.
const MAX_PADDED_LEN: usize = 1 << 20;

impl Build for Truncate {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        if self.pad && self.bytes > MAX_PADDED_LEN {
            return Err(format!("with `pad`, `bytes` is {MAX_PADDED_LEN} at most"));
        }
        setup.sees_empty_text = self.pad;
        Ok(Box::new(Truncator { limit: self.bytes, pads: self.pad, output: output_encoding(setup)? }))
    }
}

struct Truncator {
    limit: usize,
    pads: bool,
    output: Encoding,
}

impl Truncator {
    /// The length of the longest start of `text` that fits.
    fn fitting_len(&self, text: &str, cx: &Context) -> usize {
        if self.output.family() == Family::Utf8 && !cx.has_raw_bytes() {
            return text.floor_char_boundary(self.limit);
        }
        let ascii = hanpipe_charset::ascii_len(text.as_bytes()).min(self.limit / self.ascii_width());
        let mut used = ascii * self.ascii_width();
        let overflow = self.widths(&text[ascii..], cx).find(|(_, width)| {
            used += width;
            used > self.limit
        });
        overflow.map_or(text.len(), |(at, _)| ascii + at)
    }

    fn ascii_width(&self) -> usize {
        self.output.width(None, '?').unwrap_or(1)
    }

    /// Where each character of `text` is, and its bytes in the output.
    fn widths(&self, text: &str, cx: &Context) -> impl Iterator<Item = (usize, usize)> {
        let ascii_width = self.ascii_width();
        let mut previous = None;
        text.char_indices().map(move |(at, ch)| {
            let is_raw = cx.raw_byte(ch).is_some();
            let width = if is_raw {
                r"\xhh".len() * ascii_width
            } else {
                self.output.width(previous, ch).unwrap_or(ascii_width)
            };
            previous = if !is_raw && self.output.holds(ch) { Some(ch) } else { None };
            (at, width)
        })
    }

    #[inline]
    fn edit(
        &self,
        text: &str,
        out: &mut String,
        cx: &mut Context,
        offsets: Option<&mut Offsets>,
    ) -> Result<Outcome, Reject> {
        let mut cut = self.fitting_len(text, cx);
        if cut < text.len() {
            cx.count(Event::Truncated, 1);
            cut = cluster_start(text, cut);
            cut = split_reference_start(text.as_bytes(), cut).unwrap_or(cut);
        } else if !self.pads {
            return Ok(Outcome::Unchanged);
        }
        out.push_str(&text[..cut]);
        if self.pads {
            let used: usize = self.widths(out, cx).map(|(_, width)| width).sum();
            out.extend(std::iter::repeat_n(' ', self.limit.saturating_sub(used) / self.ascii_width()));
        }
        if let Some(offsets) = offsets {
            let kept = text[..cut].chars().count();
            let mut layer = Layer::default();
            layer.push(kept, 0, out.len() - cut);
            layer.push(kept, text[cut..].chars().count(), 0);
            offsets.push(layer);
        }
        Ok(Outcome::Changed)
    }
}

impl Stage for Truncator {
    apply_by_edit!();
}

/// The last boundary of an extended grapheme cluster at or before `at`.
fn cluster_start(text: &str, at: usize) -> usize {
    let mut cursor = GraphemeCursor::new(at, text.len(), true);
    // The cursor has the whole text, so it never asks for more.
    if cursor.is_boundary(text, 0) == Ok(true) {
        return at;
    }
    cursor.prev_boundary(text, 0).ok().flatten().unwrap_or(0)
}

/// The start of the character reference that a cut at `cut` would split, if there is one.
fn split_reference_start(bytes: &[u8], cut: usize) -> Option<usize> {
    let near = cut.saturating_sub(LONGEST_REFERENCE);
    let start = near + memchr::memrchr(b'&', &bytes[near..cut])?;
    let numeric = numeric_reference(&bytes[start..]).map(|(rest, _)| rest);
    let rest = numeric.or_else(|_| named_reference(&bytes[start..]).map(|(rest, _)| rest)).ok()?;
    (bytes.len() - rest.len() > cut).then_some(start)
}

#[cfg(test)]
mod tests {
    use crate::testing::check_for;

    #[test]
    fn the_limit_is_in_output_bytes() {
        for (output, kept) in [("utf-8", "ab半"), ("gbk", "ab半个"), ("utf-16le", "ab半"), ("iso-2022-jp", "ab")] {
            check_for(output, "truncate", "bytes = 7", &[("ab半个汉字", kept), ("ab", "ab")]);
        }
    }

    #[test]
    fn padding_makes_up_for_half_a_character() {
        check_for(
            "gbk",
            "truncate",
            "bytes = 5, pad = true",
            &[("欧阳小明", "欧阳 "), ("ab", "ab   "), ("abcde", "abcde")],
        );
    }

    #[test]
    fn grapheme_clusters_stay_whole() {
        let cases = [
            ("abcd🇨🇳", "abcd"),
            ("🇨🇳🇯🇵", "🇨🇳"),
            ("abcdefge\u{301}", "abcdefg"),
            ("a👩\u{200d}💻", "a"),
            ("👩\u{200d}💻", ""),
            ("ab\u{1112}\u{1161}\u{11ab}", "ab"),
        ];
        check_for("utf-8", "truncate", "bytes = 8", &cases);
    }

    #[test]
    fn entities_stay_whole() {
        check_for(
            "gbk",
            "truncate",
            "bytes = 12",
            &[
                ("好&#54620;&#44397;", "好&#54620;"),
                ("0123456789&amp;", "0123456789"),
                ("0123456789&b=1", "0123456789&b"),
            ],
        );
    }
}
