//! Reading `pipeline.toml`.

use super::self_test::{Test, TestTable};
use super::{Builder, Pipeline};
use crate::message::{name_of, suggestion};
use crate::plan::{Field, Format, InputSettings};
use crate::report::{Error, PipelineError, Place};
use hanpipe_builtin::Registry;
use hanpipe_stage::Setup;
use serde::Deserialize;
use serde::de::{IgnoredAny, IntoDeserializer};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// A pipeline's TOML with all that it needs, so that it can be built with a [`Registry`] of your own, or in another process.
///
/// ```
/// use hanpipe::{Context, Outcome, PipelineSource, Registry, Reject, Stage};
///
/// #[derive(serde::Deserialize)]
/// struct Prefix {
///     text: String,
/// }
///
/// impl Stage for Prefix {
///     fn apply(&self, text: &str, out: &mut String, _: &mut Context) -> Result<Outcome, Reject> {
///         out.extend([&self.text, text]);
///         Ok(Outcome::Changed)
///     }
/// }
///
/// let mut registry = Registry::default();
/// registry.add::<Prefix>("prefix", "Puts `text` first.");
/// let pipeline = PipelineSource::new("[[stage]]\ntype = 'prefix'\ntext = '> '").build(&registry)?;
/// assert_eq!(pipeline.process("好")?, "> 好");
/// # Ok::<(), hanpipe::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PipelineSource {
    /// Its name in messages.
    pub name: String,
    /// The text of the pipeline file.
    pub toml: String,
    /// The folder that paths in it start from.
    pub folder: PathBuf,
    /// The text of dictionaries, by their path in the TOML. One that is not here is read from disk.
    pub files: BTreeMap<PathBuf, String>,
}

/// What a pipeline file holds beyond the plan.
#[derive(Default)]
pub struct FileSettings {
    pub source: Option<PipelineSource>,
    pub description: String,
    pub folder: PathBuf,
    pub input_paths: Vec<PathBuf>,
    pub output: OutputTable,
    pub tests: Vec<Test>,
}

impl FileSettings {
    pub fn resolve(&self, path: &Path) -> PathBuf {
        if path == Path::new("-") { path.into() } else { self.folder.join(path) }
    }

    /// The pipeline file and its dictionaries.
    pub fn files_read(&self) -> impl Iterator<Item = PathBuf> {
        let own =
            self.source.iter().filter(|source| !source.name.starts_with('<')).map(|source| source.name.clone().into());
        own.chain(self.source.iter().flat_map(|source| source.files.keys()).map(|path| self.folder.join(path)))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    description: String,
    input: InputTable,
    /// Read apart, since its keys depend on its `type`.
    stage: Vec<IgnoredAny>,
    output: OutputTable,
    test: Vec<Spanned<TestTable>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct InputTable {
    paths: Vec<PathBuf>,
    format: Format,
    fields: Vec<Field>,
    delimiter: Option<char>,
    max_record: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputTable {
    pub path: Option<PathBuf>,
    pub rejects: Option<PathBuf>,
    pub report: Option<PathBuf>,
}

impl PipelineSource {
    /// For TOML that is in no file.
    pub fn new(toml: &str) -> Self {
        Self { name: "<pipeline>".into(), toml: toml.into(), ..Self::default() }
    }

    /// Reads a pipeline file, which must be UTF-8.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let name = name_of(path);
        let toml = std::fs::read_to_string(path).map_err(|error| PipelineError {
            message: format!("cannot read the pipeline file {name}: {error}"),
            place: None,
        })?;
        Ok(Self { name, toml, folder: path.parent().unwrap_or(path).into(), files: BTreeMap::new() })
    }

    /// Checks the pipeline and makes its stages, whose types come from `registry`.
    pub fn build(mut self, registry: &Registry) -> Result<Pipeline, Error> {
        let mut setup = Setup::new("", &self.folder);
        setup.files = std::mem::take(&mut self.files);
        let root = DeTable::parse(&self.toml).map_err(|error| self.toml_fault(&error, 0))?;
        let document = Document::deserialize(toml::de::Deserializer::from(root.clone()))
            .map_err(|error| self.toml_fault(&error, 0))?;
        let InputTable { paths, format, fields, delimiter, max_record } = document.input;
        let input = InputSettings {
            format,
            fields,
            delimiter,
            max_record: max_record.unwrap_or(InputSettings::default().max_record),
        };
        input.check().map_err(|(key, message)| {
            let value = root.get_ref().get("input").and_then(|table| table.get_ref().get(key));
            self.fault(value.map_or(0, |value| value.span().start), message)
        })?;
        let mut builder = Builder::default().input(input);
        let mut starts = Vec::new();
        for table in root.get_ref().get("stage").and_then(|stages| stages.get_ref().as_array()).into_iter().flatten() {
            let start;
            (builder, start) = self.add_stage(builder, table, registry)?;
            starts.push(start);
        }
        let plan = builder.plan(&mut setup).map_err(|(step, message)| self.fault(starts[step], message))?;
        let test = |table: Spanned<TestTable>| {
            let start = table.span().start;
            table.into_inner().check(self.place(start).line, &plan).map_err(|message| self.fault(start, message))
        };
        let tests = document.test.into_iter().map(test).collect::<Result<_, _>>()?;
        let file = FileSettings {
            description: document.description,
            folder: self.folder.clone(),
            input_paths: paths,
            output: document.output,
            tests,
            source: Some(Self { files: setup.files, ..self.clone() }),
        };
        Ok(Pipeline::new(plan, file, setup.needs_surroundings))
    }

    /// Also returns where the stage's `type` is.
    fn add_stage(
        &self,
        builder: Builder,
        table: &Spanned<DeValue>,
        registry: &Registry,
    ) -> Result<(Builder, usize), Error> {
        let mut options = table.get_ref().as_table().cloned().unwrap_or_default();
        let kind = options.remove("type").ok_or_else(|| {
            self.fault(table.span().start, "the stage has no `type`; `hanpipe stages` lists them".into())
        })?;
        let name = kind.get_ref().as_str().unwrap_or(&self.toml[kind.span()]);
        let start = kind.span().start;
        let stage_type = registry.get(name).ok_or_else(|| {
            let nearest = suggestion(name, registry.types().iter().map(|known| known.name.as_str()));
            self.fault(
                start,
                format!("unknown stage type `{name}`{}", nearest.unwrap_or("; `hanpipe stages` lists them".into())),
            )
        })?;
        let fields = options.remove("fields").map(|fields| Vec::<Field>::deserialize(fields.into_deserializer()));
        let step = stage_type.parse(Spanned::new(kind.span(), DeValue::Table(options)).into_deserializer());
        let mut builder = builder.named(name, step.map_err(|error| self.toml_fault(&error, start))?);
        if let Some(fields) = fields {
            builder = builder.on_fields(fields.map_err(|error| self.toml_fault(&error, start))?);
        }
        Ok((builder, start))
    }

    fn place(&self, at: usize) -> Place {
        let (before, after) = self.toml.split_at(self.toml.floor_char_boundary(at));
        let start = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
        let text = format!("{start}{}", after.lines().next().unwrap_or_default());
        Place {
            file: self.name.clone(),
            line: before.matches('\n').count() + 1,
            column: start.chars().count() + 1,
            text,
        }
    }

    fn fault(&self, at: usize, message: String) -> Error {
        PipelineError { message, place: Some(self.place(at)) }.into()
    }

    /// serde's message for an unknown name lists the known ones, from which the nearest is suggested.
    fn toml_fault(&self, error: &toml::de::Error, otherwise_at: usize) -> Error {
        let mut message = error
            .message()
            .replace("unknown field", "unknown key")
            .replace("unknown variant", "unknown value")
            .replace("missing field", "missing key");
        let mut names = message.split('`').skip(1).step_by(2);
        if message.starts_with("unknown")
            && let Some(wrong) = names.next()
        {
            message += &suggestion(wrong, names).unwrap_or_default();
        }
        self.fault(error.span().map_or(otherwise_at, |span| span.start), message)
    }
}
