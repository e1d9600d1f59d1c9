//! Which values of an `INSERT` are binary. MariaDB's dumps say so only in `CREATE TABLE`.

use rustc_hash::FxHashMap;

const BINARY_TYPES: &str = "binary varbinary tinyblob blob mediumblob longblob bit vector geometry point linestring polygon \
                            multipoint multilinestring multipolygon geometrycollection geomcollection";

#[derive(Clone)]
struct Column {
    name: Vec<u8>,
    is_binary: bool,
}

/// It is given the parts of each `CREATE TABLE` and `INSERT`.
#[derive(Default)]
pub struct Tables {
    defined: FxHashMap<Vec<u8>, Vec<Column>>,
    last_defined: Vec<u8>,
    /// The table and the columns that the statement in hand has named.
    name: Vec<u8>,
    columns: Vec<Column>,
    /// For each value of a row, if that is known.
    binary_values: Vec<Option<bool>>,
}

impl Tables {
    pub fn name_table(&mut self, name: &[u8]) {
        self.name = name.into();
        self.columns.clear();
    }

    pub fn name_column(&mut self, name: &[u8]) {
        self.columns.push(Column { name: name.to_ascii_lowercase(), is_binary: false });
    }

    pub fn set_type(&mut self, name: &[u8]) {
        if let Some(column) = self.columns.last_mut() {
            column.is_binary = BINARY_TYPES.split(' ').any(|binary| name.eq_ignore_ascii_case(binary.as_bytes()));
        }
    }

    pub fn end_definition(&mut self) {
        self.last_defined = self.name.clone();
        self.defined.insert(std::mem::take(&mut self.name), std::mem::take(&mut self.columns));
    }

    pub fn begin_values(&mut self) {
        // A dump has its definitions in UTF-8 whatever its rows are in, so only ASCII names can be compared.
        let mut defined = self.defined.get(&self.name);
        if defined.is_none() && !self.name.is_ascii() && !self.last_defined.is_ascii() {
            defined = self.defined.get(&self.last_defined);
        }
        let defined = defined.map_or(&[][..], Vec::as_slice);
        let is_binary = |(position, listed): (usize, &Column)| {
            let in_place = || defined.get(position).filter(|column| !column.name.is_ascii() && !listed.name.is_ascii());
            Some(defined.iter().find(|column| column.name == listed.name).or_else(in_place)?.is_binary)
        };
        self.binary_values = if self.columns.is_empty() {
            defined.iter().map(|column| Some(column.is_binary)).collect()
        } else {
            self.columns.iter().enumerate().map(is_binary).collect()
        };
    }

    #[inline]
    pub fn has_binary_values(&self) -> bool {
        self.binary_values.contains(&Some(true))
    }

    /// Whether the value at `position` of a row is binary, if that is known.
    #[inline]
    pub fn is_binary(&self, position: usize) -> Option<bool> {
        *self.binary_values.get(position)?
    }
}
