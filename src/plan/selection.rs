//! Which stages see which fields.

use super::{Field, NamedStage};

/// A bit for each stage.
pub type StageSet = u64;
pub const ALL_STAGES: StageSet = StageSet::MAX;
pub const NO_STAGES: StageSet = 0;

/// The `fields` of `[input]` and those of each stage. An empty list means all.
#[derive(Clone, Default)]
pub struct Selection {
    input: Vec<Field>,
    /// Only the stages that have fields.
    stages: Vec<(StageSet, Vec<Field>)>,
    /// Whether a stage must be told which field it is given.
    pub describes_fields: bool,
}

impl Selection {
    pub fn new(input: Vec<Field>) -> Self {
        Self { input, stages: Vec::new(), describes_fields: false }
    }

    pub fn add_stage(&mut self, stage: &NamedStage, fields: Vec<Field>) {
        self.describes_fields |= stage.needs_field;
        if !fields.is_empty() {
            self.stages.push((stage.bit, fields));
        }
    }

    /// Whether every stage sees every field, and none tells them apart.
    #[inline]
    pub fn is_everything(&self) -> bool {
        self.input.is_empty() && self.stages.is_empty() && !self.describes_fields
    }

    /// Whether `[input]` has fields, so that text which is no field is for no stage.
    pub fn limits_input(&self) -> bool {
        !self.input.is_empty()
    }

    /// All that are named anywhere.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.input.iter().chain(self.stages.iter().flat_map(|(_, fields)| fields))
    }

    /// The stages that see a part of a record, given the fields that name it.
    #[inline]
    pub fn stages_for(&self, names_it: impl Fn(&Field) -> bool) -> StageSet {
        if self.limits_input() && !self.input.iter().any(&names_it) {
            return NO_STAGES;
        }
        let others = self.stages.iter().filter(|(_, fields)| !fields.iter().any(&names_it));
        others.fold(ALL_STAGES, |stages, (other, _)| stages & !other)
    }

    /// The stages that see the JSON value at `path`, which has a dot after each key. A field selects all that is under it.
    #[inline]
    pub fn stages_at(&self, path: &str) -> StageSet {
        self.stages_for(|field| match field {
            Field::Name(name) => path.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')),
            Field::Number(_) => false,
        })
    }
}
