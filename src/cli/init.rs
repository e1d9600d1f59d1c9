//! `hanpipe init`.

use super::say;
use crate::Error;
use crate::message::name_of;
use crate::pipeline::preset_toml;
use std::io::{self, Write};
use std::path::PathBuf;

pub fn init(preset: &str) -> Result<(), Error> {
    let toml = preset_toml(preset)?;
    let path = PathBuf::from("pipeline.toml");
    std::fs::File::create_new(&path).and_then(|mut file| file.write_all(toml.as_bytes())).map_err(
        |error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::Usage("pipeline.toml exists already; move it away first".into()),
            _ => Error::io("write", name_of(&path), error),
        },
    )?;
    say(format_args!(
        "Wrote pipeline.toml from the preset `{preset}`. Next: `hanpipe run pipeline.toml FILE`, or `hanpipe stages`."
    ));
    Ok(())
}
