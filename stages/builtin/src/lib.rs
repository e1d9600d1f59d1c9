//! The built-in stages of hanpipe, and the [`Registry`] that gives stages their names.
//!
//! Each module is one stage. Its main type holds the stage's options, and its documentation is
//! the stage's entry in the manual.

#[macro_use]
mod aligned;
#[macro_use]
mod registry;

pub mod allow;
pub mod case;
pub mod decode;
pub mod detect;
pub mod encode;
pub mod entity_decode;
pub mod entity_escape;
pub mod halfwidth;
pub mod map;
pub mod plugin;
pub mod repair;
pub mod replace;
pub mod simplify;
pub mod strip;
pub mod traditionalize;
pub mod truncate;
pub mod unescape;
pub mod unicode;
pub mod url_decode;

mod chinese;
mod escapes;
mod hints;
mod phrases;
#[cfg(test)]
mod testing;

pub use chinese::{Converted, Japanese};
pub use escapes::Ascii;
#[doc(hidden)]
pub use escapes::is_safe;
pub use registry::{Registry, StageType, Step};

use hanpipe_charset::Encoding;
use hanpipe_stage::{Editor, Outcome, Setup};

impl Default for Registry {
    /// The built-in stages.
    fn default() -> Self {
        let mut registry = Self::empty();
        registry
            .add::<detect::Detect>("detect", detect::MANUAL)
            .add::<decode::Decode>("decode", decode::MANUAL)
            .add::<repair::Repair>("repair", repair::MANUAL)
            .add::<url_decode::UrlDecode>("url-decode", url_decode::MANUAL)
            .add::<unescape::Unescape>("unescape", unescape::MANUAL)
            .add::<entity_decode::EntityDecode>("entity-decode", entity_decode::MANUAL)
            .add::<strip::Strip>("strip", strip::MANUAL)
            .add::<unicode::Unicode>("unicode", unicode::MANUAL)
            .add::<halfwidth::Halfwidth>("halfwidth", halfwidth::MANUAL)
            .add::<case::Case>("case", case::MANUAL)
            .add::<simplify::Simplify>("simplify", simplify::MANUAL)
            .add::<traditionalize::Traditionalize>("traditionalize", traditionalize::MANUAL)
            .add::<map::Map>("map", map::MANUAL)
            .add::<replace::Replace>("replace", replace::MANUAL)
            .add::<allow::Allow>("allow", allow::MANUAL)
            .add::<plugin::Plugin>("plugin", plugin::MANUAL)
            .add::<entity_escape::EntityEscape>("entity-escape", entity_escape::MANUAL)
            .add::<truncate::Truncate>("truncate", truncate::MANUAL)
            .add::<encode::Encode>("encode", encode::MANUAL);
        registry
    }
}

fn output_encoding(setup: &Setup) -> Result<Encoding, String> {
    setup.output_encoding.parse().map_err(|error| format!("{error}"))
}

/// The characters of `text` that are not ASCII, each with its position.
#[inline(always)]
fn non_ascii(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut at = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            if text.as_bytes().get(at)?.is_ascii() {
                at += hanpipe_charset::ascii_len(&text.as_bytes()[at..]);
            }
            let ch = text[at..].chars().next()?;
            at += ch.len_utf8();
            Some((at - ch.len_utf8(), ch))
        },
    )
}

/// Removes each character for which `is_unwanted` holds, given its position.
fn remove_chars(text: &str, mut editor: Editor, mut is_unwanted: impl FnMut(usize, char) -> bool) -> Outcome {
    for (at, ch) in text.char_indices().filter(|&(at, ch)| is_unwanted(at, ch)) {
        editor.replace(at..at + ch.len_utf8());
    }
    editor.finish()
}
