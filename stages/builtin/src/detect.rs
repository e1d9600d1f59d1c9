//! The `detect` stage.

use crate::Step;
use hanpipe_charset::{Detector, Encoding};

manual! {
"Picks an encoding for each line.

It goes by how likely the decoded characters are, with the input's other lines as evidence where a
line is unclear. Where no one encoding reads a line, it picks for each run of non-ASCII bytes.
UTF-16, UTF-32 and ISO-2022-JP are found whatever the candidates. A pipeline with no `from` detects
even without this stage.

| Option | Default | Meaning |
|---|---|---|
| `candidates` | UTF-8, five CJK encodings, 20 single-byte pages | The encodings to choose from. |
| `prefer` | none | An encoding that wins close calls. |"
    #[derive(Default)]
    #[serde(default)]
    pub struct Detect {
        pub candidates: Vec<Encoding>,
        pub prefer: Option<Encoding>,
    }
}

impl Detect {
    /// The detector that these options describe.
    pub fn detector(&self) -> Detector {
        Detector::new(&self.candidates, self.prefer)
    }
}

impl From<Detect> for Step {
    fn from(options: Detect) -> Self {
        Self::Detect(options)
    }
}
