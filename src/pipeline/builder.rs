//! From a list of steps to a checked plan.

use super::Pipeline;
use crate::plan::{InputSettings, MAX_STAGES, NamedStage, Plan};
use crate::report::{Error, PipelineError};
use hanpipe_builtin::Step;
use hanpipe_builtin::decode::{Decode, Invalid};
use hanpipe_builtin::detect::Detect;
use hanpipe_builtin::encode::{Encode, Unmappable};
use hanpipe_stage::{Context, Outcome, Reject, Setup, Stage, catch_panic};
use std::borrow::Cow;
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
        let plan = self
            .plan(&mut Setup::new("", Path::new("")))
            .map_err(|(step, message)| fault(format!("{}: {message}", names[step])))?;
        Ok(Pipeline::new(plan, Default::default()))
    }

    pub(super) fn plan(self, setup: &mut Setup) -> Result<Plan, Fault> {
        check_order(&self.steps)?;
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
        for (index, name, build) in unbuilt {
            let stage = catch_panic(|| build(setup)).flatten().map_err(|message| (index, message))?;
            stages.push(NamedStage::new(name, stage, std::mem::take(&mut setup.accepts_pieces)));
        }
        let needs_rejects =
            setup.needs_rejects || decode.invalid == Invalid::Reject || encode.unmappable == Unmappable::Reject;
        let detector = detect.unwrap_or_default().detector();
        Ok(Plan { detector, decode, stages, encode, input: self.input, needs_rejects })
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
