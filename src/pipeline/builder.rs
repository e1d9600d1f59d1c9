//! From a list of steps to a checked plan.

use super::Pipeline;
use crate::plan::{Field, Format, InputSettings, MAX_STAGES, NamedStage, Plan, Selection};
use crate::report::{Error, PipelineError};
use hanpipe_builtin::Step;
use hanpipe_builtin::decode::{Decode, Invalid};
use hanpipe_builtin::detect::Detect;
use hanpipe_builtin::encode::{Encode, Unmappable};
use hanpipe_stage::{Context, Outcome, Reject, Setup, Stage, catch_panic};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

/// Puts a pipeline together in code. The order is `Detect`, `Decode`, text stages, `Encode`; each is optional.
///
/// ```
/// use hanpipe::stages::{encode::Encode, entity_escape::EntityEscape};
/// use hanpipe::{Encoding, Pipeline};
///
/// let to_gbk = Encode { to: Encoding::GBK, ..Encode::default() };
/// let pipeline = Pipeline::builder().stage(EntityEscape::default()).stage(to_gbk).build()?;
/// assert_eq!(pipeline.process_bytes("好한".as_bytes())?, &b"\xba\xc3&#54620;"[..]);
/// # Ok::<(), hanpipe::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Builder {
    steps: Vec<(String, Step)>,
    /// By the index of their step.
    fields: BTreeMap<usize, Vec<Field>>,
    input: InputSettings,
}

/// What is wrong, and with which step.
pub(super) type Fault = (usize, String);

impl Builder {
    /// Adds a built-in stage by its options, or any [`Stage`]. In messages it is named after its type.
    pub fn stage<S: Into<Step>>(self, stage: S) -> Self {
        let path = std::any::type_name::<S>().split('<').next().unwrap_or_default();
        let mut name = String::new();
        for ch in path.rsplit("::").next().unwrap_or_default().chars() {
            if ch.is_uppercase() && !name.is_empty() {
                name.push('-');
            }
            name.extend(ch.to_lowercase());
        }
        self.named(&name, stage)
    }

    /// [`stage`](Self::stage) with a name of your own.
    pub fn named(mut self, name: &str, stage: impl Into<Step>) -> Self {
        self.steps.push((name.into(), stage.into()));
        self
    }

    /// Adds a function as a stage. It has no hints, so it sees every record.
    pub fn map(self, name: &str, function: impl Fn(&str) -> Cow<'_, str> + Send + Sync + 'static) -> Self {
        self.named(name, Function(function))
    }

    /// Limits the text stage that was added last to these fields.
    pub fn on_fields(mut self, fields: impl IntoIterator<Item = impl Into<Field>>) -> Self {
        if let Some(last) = self.steps.len().checked_sub(1) {
            self.fields.insert(last, fields.into_iter().map(Into::into).collect());
        }
        self
    }

    /// Sets how streams and files are split into records.
    pub fn input(mut self, input: InputSettings) -> Self {
        self.input = input;
        self
    }

    /// Checks the pipeline and makes its stages. Dictionary paths start from the working folder.
    pub fn build(self) -> Result<Pipeline, Error> {
        let fault = |message| PipelineError { message, place: None };
        self.input.check().map_err(|(_, message)| fault(message))?;
        let names: Vec<String> = self.steps.iter().map(|step| step.0.clone()).collect();
        let mut setup = Setup::new("", Path::new(""));
        let plan = self.plan(&mut setup).map_err(|(step, message)| fault(format!("{}: {message}", names[step])))?;
        Ok(Pipeline::new(plan, Default::default(), setup.needs_surroundings))
    }

    pub(super) fn plan(mut self, setup: &mut Setup) -> Result<Plan, Fault> {
        check_order(&self.steps)?;
        self.check_fields()?;
        let mut detect = None::<Detect>;
        let mut decode = Decode::default();
        let mut encode = Encode::default();
        let mut unbuilt = Vec::new();
        for (index, (name, step)) in self.steps.into_iter().enumerate() {
            match step {
                Step::Detect(options) => detect = Some(options),
                Step::Decode(Decode { from: Some(_), .. }) if detect.is_some() => {
                    return Err((index, "`from` leaves nothing for `detect` to do; remove one of them".into()));
                }
                Step::Decode(options) => decode = options,
                Step::Text(_) if unbuilt.len() == MAX_STAGES => {
                    return Err((index, format!("a pipeline has {MAX_STAGES} text stages at most")));
                }
                Step::Text(build) => unbuilt.push((index, name, build)),
                Step::Encode(options) => {
                    options.preamble().map_err(|message| (index, message))?;
                    encode = options;
                }
            }
        }
        setup.output_encoding = encode.to.name().into();
        let mut stages = Vec::new();
        let mut selection = Selection::new(self.input.fields.clone());
        for (index, name, build) in unbuilt {
            let stage = catch_panic(|| build(setup)).flatten().map_err(|message| (index, message))?;
            let stage = NamedStage::new(name, stages.len(), stage, setup);
            selection.add_stage(&stage, self.fields.remove(&index).unwrap_or_default());
            stages.push(stage);
        }
        let needs_rejects =
            setup.needs_rejects || decode.invalid == Invalid::Reject || encode.unmappable == Unmappable::Reject;
        let detector = detect.unwrap_or_default().detector();
        Ok(Plan { detector, decode, stages, encode, input: self.input, selection, needs_rejects })
    }

    fn check_fields(&self) -> Result<(), Fault> {
        for (&index, fields) in &self.fields {
            if !matches!(self.steps[index].1, Step::Text(_)) {
                return Err((index, "only a text stage takes `fields`".into()));
            }
            if self.input.format != Format::Auto {
                self.input.format.check_fields(fields.iter()).map_err(|reason| (index, reason))?;
            }
        }
        Ok(())
    }
}

fn check_order(steps: &[(String, Step)]) -> Result<(), Fault> {
    let rank = |step: &Step| match step {
        Step::Detect(_) => 0,
        Step::Decode(_) => 1,
        Step::Text(_) => 2,
        Step::Encode(_) => 3,
    };
    for (index, ((earlier, before), (later, step))) in steps.iter().zip(&steps[steps.len().min(1)..]).enumerate() {
        if rank(step) < rank(before) || (rank(step) == rank(before) && !matches!(step, Step::Text(_))) {
            return Err((
                index + 1,
                format!("`{later}` cannot come after `{earlier}`; the order is detect, decode, text stages, encode"),
            ));
        }
    }
    Ok(())
}

struct Function<F>(F);

impl<F: Fn(&str) -> Cow<'_, str> + Send + Sync> Stage for Function<F> {
    fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
        out.push_str(&(self.0)(text));
        Ok(Outcome::Changed)
    }
}
