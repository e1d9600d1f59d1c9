//! The `truncate` stage.

use crate::entity_decode::{LONGEST_REFERENCE, named_reference, numeric_reference};
use crate::output_encoding;
use hanpipe_charset::{Encoding, Family};
use hanpipe_stage::{Build, Context, Outcome, Reject, Setup, Stage};

manual! {
"Cuts text to a number of bytes in the output encoding, without half a character or half an entity.

Put it last before `encode`, since a later stage may make the text longer. The line end and any CSV
or JSON quoting are not counted.

| Option | Default | Meaning |
|---|---|---|
| `bytes` | required | The most bytes to keep. |"
    pub struct Truncate {
        pub bytes: usize,
    }
}

impl Build for Truncate {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        Ok(Box::new(Truncator { limit: self.bytes, output: output_encoding(setup)? }))
    }
}

struct Truncator {
    limit: usize,
    output: Encoding,
}

impl Truncator {
    /// The length of the longest start of `text` that fits.
    fn fitting_len(&self, text: &str, cx: &Context) -> usize {
        if self.output.family() == Family::Utf8 && !cx.has_raw_bytes() {
            return text.floor_char_boundary(self.limit);
        }
        let ascii_width = self.output.width(None, '?').unwrap_or(1);
        let ascii = hanpipe_charset::ascii_len(text.as_bytes()).min(self.limit / ascii_width);
        let (mut used, mut previous) = (ascii * ascii_width, None);
        let overflow = text[ascii..].find(|ch| {
            let is_raw = cx.raw_byte(ch).is_some();
            used += if is_raw {
                r"\xhh".len() * ascii_width
            } else {
                self.output.width(previous, ch).unwrap_or(ascii_width)
            };
            previous = Some(ch).filter(|&ch| !is_raw && self.output.holds(ch));
            used > self.limit
        });
        overflow.map_or(text.len(), |at| ascii + at)
    }
}

impl Stage for Truncator {
    fn apply(&self, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
        let cut = self.fitting_len(text, cx);
        if cut == text.len() {
            return Ok(Outcome::Unchanged);
        }
        let (bytes, near) = (text.as_bytes(), cut.saturating_sub(LONGEST_REFERENCE));
        let split_reference = memchr::memrchr(b'&', &bytes[near..cut]).map(|at| near + at).filter(|&at| {
            let rest = numeric_reference(&bytes[at..])
                .map(|found| found.0)
                .or_else(|_| named_reference(&bytes[at..]).map(|found| found.0));
            rest.is_ok_and(|rest| text.len() - rest.len() > cut)
        });
        out.push_str(&text[..split_reference.unwrap_or(cut)]);
        Ok(Outcome::Changed)
    }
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
