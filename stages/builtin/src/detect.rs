//! The `detect` stage.

use crate::Step;
use hanpipe_charset::{Detector, Encoding};

manual! {
"Picks an encoding for each line.

It takes an input to have one encoding until a line, or a part of one, proves another.
UTF-16, UTF-32 and ISO-2022-JP are found whatever the candidates. A pipeline with no `from` detects
even without this stage.

| Option | Default | Meaning |
|---|---|---|
| `candidates` | UTF-8, five CJK encodings, 23 single-byte pages | The encodings to choose from, up to 32. |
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
