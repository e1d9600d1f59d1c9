//! Stage types by name.

use crate::hints::HeldToHints;
use crate::{decode::Decode, detect::Detect, encode::Encode};
use hanpipe_stage::{Build, Setup, Stage};
use serde::de::DeserializeOwned;
use std::any::TypeId;
use std::sync::Arc;
use toml::de::{Error, ValueDeserializer};

/// Gives a stage's options their documentation, and keeps the same text as `MANUAL` for `hanpipe stages`.
macro_rules! manual {
    ($text:literal $options:item) => {
        pub(crate) const MANUAL: &str = $text;

        #[doc = $text]
        #[derive(Clone, Debug, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        #[allow(missing_docs)]
        $options
    };
}

/// Makes a text stage once the pipeline's output encoding is known.
type Builder = Box<dyn FnOnce(&mut Setup) -> Result<Box<dyn Stage>, String>>;

/// One step of a pipeline, with its options. Any [`Build`] converts into one.
pub enum Step {
    #[doc(hidden)]
    Detect(Detect),
    #[doc(hidden)]
    Decode(Decode),
    #[doc(hidden)]
    Text(Builder),
    #[doc(hidden)]
    Encode(Encode),
}

impl<B: Build + 'static> From<B> for Step {
    fn from(options: B) -> Self {
        Self::Text(Box::new(|setup| {
            let stage = options.build(setup)?;
            let Some(reach) = built_in_reach(TypeId::of::<B>()) else { return Ok(Box::new(HeldToHints::new(stage))) };
            setup.accepts_pieces = reach == Reach::Neighbours;
            setup.needs_surroundings |= TypeId::of::<B>() == TypeId::of::<crate::repair::Repair>();
            Ok(stage)
        }))
    }
}

/// How much of the text around a character a stage may look at.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Neighbours,
    WholeText,
}

/// `None` for a stage whose code is not ours, which a plugin's is not.
fn built_in_reach(options: TypeId) -> Option<Reach> {
    use crate::*;
    let neighbours = [
        TypeId::of::<allow::Allow>(),
        TypeId::of::<case::Case>(),
        TypeId::of::<entity_decode::EntityDecode>(),
        TypeId::of::<entity_escape::EntityEscape>(),
        TypeId::of::<halfwidth::Halfwidth>(),
        TypeId::of::<map::Map>(),
        TypeId::of::<repair::Repair>(),
        TypeId::of::<simplify::Simplify>(),
        TypeId::of::<strip::Strip>(),
        TypeId::of::<traditionalize::Traditionalize>(),
        TypeId::of::<unescape::Unescape>(),
        TypeId::of::<unicode::Unicode>(),
        TypeId::of::<url_decode::UrlDecode>(),
    ];
    let whole_text = [TypeId::of::<replace::Replace>(), TypeId::of::<truncate::Truncate>()];
    if neighbours.contains(&options) {
        Some(Reach::Neighbours)
    } else {
        whole_text.contains(&options).then_some(Reach::WholeText)
    }
}

type Parser = dyn Fn(ValueDeserializer) -> Result<Step, Error> + Send + Sync;

/// What a `type` in a pipeline file stands for.
#[derive(Clone)]
pub struct StageType {
    /// The value of `type`.
    pub name: String,
    /// The stage's entry in the manual, in Markdown. Its first line is a summary.
    pub manual: &'static str,
    parser: Arc<Parser>,
}

impl StageType {
    /// Reads the stage's options: its table without `type`.
    #[doc(hidden)]
    pub fn parse(&self, options: ValueDeserializer) -> Result<Step, Error> {
        (self.parser)(options)
    }
}

/// The stage types that a pipeline file may name. The default has the built-in ones.
#[derive(Clone)]
pub struct Registry {
    types: Vec<StageType>,
}

impl Registry {
    /// One with no stage types, not even `decode` and `encode`.
    pub fn empty() -> Self {
        Self { types: Vec::new() }
    }

    /// Adds a stage type whose options are an `O`, in place of any of that name.
    pub fn add<O: DeserializeOwned + Into<Step>>(&mut self, name: &str, manual: &'static str) -> &mut Self {
        self.add_with(name, manual, |options: O| options)
    }

    /// Adds a stage type that `make` builds from its options.
    pub fn add_with<O: DeserializeOwned, S: Into<Step>>(
        &mut self,
        name: &str,
        manual: &'static str,
        make: impl Fn(O) -> S + Send + Sync + 'static,
    ) -> &mut Self {
        self.types.retain(|known| known.name != name);
        let parser = Arc::new(move |options: ValueDeserializer| Ok(make(O::deserialize(options)?).into()));
        self.types.push(StageType { name: name.into(), manual, parser });
        self
    }

    /// The same without the stage type of this name.
    ///
    /// A pipeline file that is built with `Registry::default().without("plugin")` cannot load native code.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.types.retain(|known| known.name != name);
        self
    }

    /// The stage type of this name.
    pub fn get(&self, name: &str) -> Option<&StageType> {
        self.types.iter().find(|known| known.name == name)
    }

    /// Every stage type, in the order of their usual place in a pipeline.
    pub fn types(&self) -> &[StageType] {
        &self.types
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_manual_has_a_row_for_each_option() {
        for stage in Registry::default().types() {
            let error = stage.parse(ValueDeserializer::parse("{ nonsense = 1 }").unwrap()).err().unwrap();
            let options: Vec<_> = error.message().split('`').skip(3).step_by(2).collect();
            assert!(!options.is_empty(), "{}: {error}", stage.name);
            for option in options {
                assert!(stage.manual.contains(&format!("| `{option}` |")), "{} lacks {option}", stage.name);
            }
        }
    }
}
