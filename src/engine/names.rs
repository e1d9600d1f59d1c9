//! The names of files and members, which have encodings like any text.

use crate::plan::Plan;
use crate::record::detect_values;
use hanpipe_charset::{Encoding, Evidence, Family, Reading};
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

/// Puts paths into UTF-8 name by name, so that a folder has one name in all of them.
#[derive(Default)]
pub struct Names {
    /// `None` for a name that stays as it is.
    decoded: HashMap<Vec<u8>, Option<String>>,
    evidence: Evidence,
}

/// No legacy encoding has a slash inside a character.
fn names_in(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/')
}

impl Names {
    /// Those of a mirror. They change only if the output is UTF-8.
    pub fn of_output<P: AsRef<[u8]>>(plan: &Plan, paths: impl Iterator<Item = P>) -> Self {
        let mut names = Self::default();
        if plan.encode.to.family() == Family::Utf8 {
            names.learn(plan, paths);
        }
        names
    }

    /// Decodes the new names in `paths`. A name is short, so the more come together, the better the guess.
    pub fn learn<P: AsRef<[u8]>>(&mut self, plan: &Plan, paths: impl Iterator<Item = P>) {
        let mut new = BTreeSet::new();
        for path in paths {
            let is_new = |name: &&[u8]| !name.is_ascii() && !self.decoded.contains_key(*name);
            new.extend(names_in(path.as_ref()).filter(is_new).map(<[u8]>::to_vec));
        }
        // 图片 in GBK is valid UTF-8, but only the company of legacy names proves that it is not meant so.
        let has_legacy = self.decoded.values().any(Option::is_some);
        if !has_legacy && new.iter().all(|name| str::from_utf8(name).is_ok()) {
            return;
        }
        let bytes: Vec<u8> = new.iter().flatten().copied().collect();
        let ranges = new.iter().scan(0, |end, name| {
            *end += name.len();
            Some(*end - name.len()..*end)
        });
        let given = plan.decode.from.filter(|from| !from.is_unicode()).map(Encoding::superset);
        for guess in detect_values(plan, &bytes, ranges, &mut self.evidence) {
            let name = &bytes[guess.line];
            let reading = match given {
                Some(given) if guess.reading.encoding() != Encoding::UTF_8 => Reading::Whole(given),
                _ => guess.reading,
            };
            let mut text = String::new();
            let mut is_damaged = false;
            reading.decode(name, &mut text, &mut |_, _| is_damaged = true);
            let is_better = !is_damaged && !text.is_ascii() && reading.encoding() != Encoding::UTF_8;
            self.decoded.insert(name.into(), is_better.then_some(text));
        }
    }

    /// A name that has not been learnt, or does not decode, stays as it is.
    pub fn decode<'a>(&self, path: &'a [u8]) -> Cow<'a, [u8]> {
        if self.decoded.is_empty() || path.is_ascii() {
            return path.into();
        }
        let decode = |name| self.decoded.get(name).and_then(Option::as_ref).map_or(name, String::as_bytes);
        names_in(path).map(decode).collect::<Vec<_>>().join(&b'/').into()
    }

    /// Where a symbolic link leads once the names have changed. An absolute target is outside what they belong to.
    pub fn decode_target<'a>(&self, target: &'a [u8]) -> Cow<'a, [u8]> {
        if target.starts_with(b"/") { target.into() } else { self.decode(target) }
    }
}
