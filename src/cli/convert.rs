//! `hanpipe convert`, which takes the flags of iconv.

use super::args::ConvertArgs;
use super::{print, run};
use crate::{Encoding, Error, Pipeline};
use hanpipe_builtin::decode::{Decode, Invalid};
use hanpipe_builtin::encode::{Encode, Unmappable};
use serde::Deserialize;
use serde::de::value::{self, StrDeserializer};

/// An encoding as iconv names it.
#[derive(Clone, Copy)]
pub struct Label {
    encoding: Encoding,
    /// Whether it ends in `//IGNORE`.
    ignores: bool,
}

impl std::str::FromStr for Label {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (label, suffixes) = text.split_once("//").unwrap_or((text, ""));
        let mut ignores = false;
        for suffix in suffixes.split(['/', ',']).filter(|suffix| !suffix.is_empty()) {
            if !suffix.eq_ignore_ascii_case("ignore") {
                return Err(format!("//{suffix} is not supported, only //IGNORE; a pipeline can replace characters"));
            }
            ignores = true;
        }
        Ok(Self { encoding: label.parse::<Encoding>().map_err(|error| error.to_string())?, ignores })
    }
}

pub fn parse_invalid(name: String) -> Result<Invalid, value::Error> {
    Invalid::deserialize(StrDeserializer::new(&name))
}

pub fn convert(mut args: ConvertArgs) -> Result<(), Error> {
    if args.list {
        let mut names: Vec<_> = Encoding::all().map(|encoding| format!("{encoding}\n")).collect();
        names.sort();
        return print(names.concat());
    }
    let drops = args.discard || args.to.ignores || args.from.is_some_and(|from| from.ignores);
    let invalid = args.invalid.unwrap_or(if drops { Invalid::Drop } else { Invalid::default() });
    let unmappable = if drops { Unmappable::Drop } else { Unmappable::Fail };
    let pipeline = Pipeline::builder()
        .stage(Decode { from: args.from.map(|from| from.encoding), invalid })
        .stage(Encode { to: args.to.encoding, unmappable, ..Encode::default() })
        .build()?;
    args.job.quiet |= args.silent;
    run::run(&pipeline, args.job)
}
