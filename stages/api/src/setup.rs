//! Making a stage from its options.

use crate::Stage;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A stage's options, which can be turned into the stage.
///
/// A [`Stage`] that is its own options implements this already.
pub trait Build {
    /// Checks the options and makes the stage. The error is shown beside the stage's line.
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String>;
}

impl<S: Stage + 'static> Build for S {
    fn build(self, _: &mut Setup) -> Result<Box<dyn Stage>, String> {
        Ok(Box::new(self))
    }
}

/// What a stage may know of the pipeline around it while it is built.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The name of the output encoding, such as `gbk`.
    pub output_encoding: String,
    /// The folder that relative paths start from: that of the pipeline file.
    pub folder: PathBuf,
    /// The files read so far, by the path that the options gave. They let a pipeline be rebuilt elsewhere.
    pub files: BTreeMap<PathBuf, String>,
    /// A stage sets this if its options ask for rejects, so that a run without a rejects file is refused early.
    pub needs_rejects: bool,
    /// A stage sets this if it looks only a short way around each character. A text of many megabytes is then given
    /// to it in pieces, which saves memory.
    pub accepts_pieces: bool,
    /// A stage sets this if it is to be given empty lines, cells and strings too.
    pub sees_empty_text: bool,
    /// Whether some stage takes the records around as evidence, so that a processor must keep its last values.
    #[doc(hidden)]
    pub needs_surroundings: bool,
}

impl Setup {
    /// For a pipeline in `folder` that writes `output_encoding`.
    pub fn new(output_encoding: &str, folder: &Path) -> Self {
        Self {
            output_encoding: output_encoding.into(),
            folder: folder.into(),
            files: BTreeMap::new(),
            needs_rejects: false,
            accepts_pieces: false,
            sees_empty_text: false,
            needs_surroundings: false,
        }
    }

    /// Reads a UTF-8 file that the options name.
    pub fn read_text(&mut self, path: &Path) -> Result<&str, String> {
        if !self.files.contains_key(path) {
            let full = self.folder.join(path);
            let text = std::fs::read_to_string(&full);
            self.files.insert(path.into(), text.map_err(|error| format!("cannot read {}: {error}", full.display()))?);
        }
        Ok(&self.files[path])
    }
}
