//! How an input is split into records: the `[input]` table, but for its paths.

use crate::report::Error;
use serde::Deserialize;
use std::path::Path;

/// The kind of records in an input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// By the file's extension; elsewhere a line that is a JSON object is JSON, and any other is plain
    #[default]
    Auto,
    /// Plain lines
    Lines,
    /// Rows with a delimiter and quoting
    Csv,
    /// Rows with tabs and backslash escapes
    Tsv,
    /// One JSON value on each line
    Jsonl,
    /// JSON in any layout
    Json,
    /// SQL scripts, and the dumps of MySQL and PostgreSQL
    Sql,
    /// HTML, XML and server pages
    Markup,
    /// Plain lines under an `@charset` rule
    Css,
    /// Plain lines under a coding line
    Python,
}

impl Format {
    /// The error is a reason.
    pub(crate) fn check_fields<'a>(self, mut fields: impl Iterator<Item = &'a Field>) -> Result<(), String> {
        match self {
            Self::Lines if fields.next().is_some() => {
                Err("plain lines have no `fields`; set the format to csv, tsv or jsonl".into())
            }
            Self::Sql | Self::Markup | Self::Css | Self::Python if fields.next().is_some() => {
                Err("`fields` are for CSV, TSV and JSON, and this is none of them".into())
            }
            Self::Auto | Self::Jsonl | Self::Json if fields.any(|field| matches!(field, Field::Number(_))) => {
                Err("`fields` numbers columns, but this is not CSV or TSV; set the format".into())
            }
            _ => Ok(()),
        }
    }

    /// Settles `Auto` by the extension of `path`, in any case.
    pub(crate) fn for_path(self, path: &Path) -> Self {
        if self != Self::Auto {
            return self;
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        match name.rsplit_once('.').map(|(_, extension)| extension) {
            Some("csv") => Self::Csv,
            Some("tsv") => Self::Tsv,
            Some("jsonl" | "ndjson") => Self::Jsonl,
            Some("json") => Self::Json,
            Some("sql") => Self::Sql,
            Some(
                "html" | "htm" | "shtml" | "xhtml" | "xml" | "xsd" | "xsl" | "xslt" | "svg" | "rss" | "wsdl" | "tld"
                | "jsp" | "jspf" | "jspx",
            ) => Self::Markup,
            Some("css") => Self::Css,
            Some("py") => Self::Python,
            _ => self,
        }
    }
}

impl std::str::FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
            .map_err(|error: serde::de::value::Error| Error::Usage(format!("format: {error}")))
    }
}

/// A part of a record that the text stages see.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "a field is a column number from 1, a column name or a dotted JSON path")]
#[non_exhaustive]
pub enum Field {
    /// A column, from 1.
    Number(std::num::NonZeroUsize),
    /// A column's name in the header, or a dotted JSON path.
    Name(String),
}

impl From<&str> for Field {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

/// How an input is split into records. It gains fields, so end a literal with `..Default::default()`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputSettings {
    /// The kind of records.
    pub format: Format,
    /// The fields that the text stages see. None means all.
    pub fields: Vec<Field>,
    /// The CSV delimiter, an ASCII sign or a tab. By default, the one that the first rows agree on.
    pub delimiter: Option<char>,
    /// The most bytes in a record.
    pub max_record: usize,
}

impl Default for InputSettings {
    fn default() -> Self {
        Self { format: Format::Auto, fields: Vec::new(), delimiter: None, max_record: 256 << 20 }
    }
}

impl InputSettings {
    /// The key that is wrong, and why.
    pub(crate) fn check(&self) -> Result<(), (&'static str, String)> {
        if self.delimiter.is_some_and(|ch| {
            !ch.is_ascii() || ch.is_ascii_alphanumeric() || matches!(ch, '"' | '\n' | '\r' | '\x1b' | '\\')
        }) {
            return Err((
                "delimiter",
                "the delimiter must be one ASCII sign or a tab, and not a quote or a backslash".into(),
            ));
        }
        self.check_delimiter(self.format).map_err(|reason| ("delimiter", reason))?;
        if self.max_record == 0 {
            return Err(("max_record", "`max_record` must be 1 or more".into()));
        }
        if self.format == Format::Auto {
            Ok(())
        } else {
            self.format.check_fields(self.fields.iter()).map_err(|reason| ("fields", reason))
        }
    }

    pub(crate) fn check_delimiter(&self, format: Format) -> Result<(), String> {
        if format == Format::Tsv && self.delimiter.is_some_and(|delimiter| delimiter != '\t') {
            return Err("TSV has tabs between its cells; for another `delimiter`, set the format to csv".into());
        }
        Ok(())
    }
}
