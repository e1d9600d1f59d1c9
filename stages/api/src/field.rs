//! Which part of its record a text is.

/// A cell of CSV or TSV, or a string of JSON, for a stage that [asks](crate::Stage::needs_field).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldInfo {
    /// A cell's column, from 1.
    pub column: Option<usize>,
    /// A string's dotted path, or a column's name. A table has a header only if some `fields` name a column.
    pub name: Option<String>,
}

impl FieldInfo {
    /// The cell in `column`, from 1.
    pub fn cell(column: usize, name: Option<&str>) -> Self {
        Self { column: Some(column), name: name.map(String::from) }
    }

    /// The JSON string at the dotted `path`.
    pub fn at_path(path: &str) -> Self {
        Self { column: None, name: Some(path.into()) }
    }
}
