//! Dictionary columns, whose entries are processed in place of their rows.

use crate::arrow::values;
use crate::part::Part;
use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowDictionaryKeyType, Int64Type};
use arrow_array::{Array, ArrayRef, DictionaryArray, PrimitiveArray, downcast_integer};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{ArrowError, DataType};
use hanpipe::column::{Cell, Conversion, Results};
use std::collections::HashMap;
use std::sync::Arc;

/// Gives equal values one number.
#[derive(Default)]
struct Interner<'a> {
    numbers: HashMap<&'a [u8], usize>,
    values: Vec<&'a [u8]>,
}

impl<'a> Interner<'a> {
    fn numbers_of(&mut self, array: &'a dyn Array) -> Vec<Option<usize>> {
        let mut number_of = |value| {
            *self.numbers.entry(value).or_insert_with(|| {
                self.values.push(value);
                self.values.len() - 1
            })
        };
        values(array).map(|value| value.map(&mut number_of)).collect()
    }
}

/// The chunks of a column, each of which has a dictionary of its own, under one.
pub struct Dictionary<'a> {
    pub entries: Vec<&'a [u8]>,
    chunks: &'a [ArrayRef],
    /// For each chunk, where its own entries are among those of all.
    numbers: Vec<Arc<[Option<usize>]>>,
}

impl<'a> Dictionary<'a> {
    pub fn new(chunks: &'a [ArrayRef]) -> Self {
        let mut interner = Interner::default();
        let mut numbers = Vec::<Arc<[Option<usize>]>>::new();
        let entries_of = |index: usize| chunks[index].as_any_dictionary().values();
        for index in 0..chunks.len() {
            numbers.push(match numbers.last() {
                Some(last) if entries_of(index).to_data().ptr_eq(&entries_of(index - 1).to_data()) => last.clone(),
                _ => interner.numbers_of(entries_of(index)).into(),
            });
        }
        Self { entries: interner.values, chunks, numbers }
    }

    /// The entry of each row.
    pub fn keys(&self) -> impl Iterator<Item = Option<usize>> {
        self.chunks.iter().zip(&self.numbers).flat_map(|(chunk, numbers)| {
            let dictionary = chunk.as_any_dictionary();
            let nulls = dictionary.keys().nulls();
            // With no entries every row is null.
            let keys = if numbers.is_empty() { vec![0; chunk.len()] } else { dictionary.normalized_keys() };
            keys.into_iter().enumerate().map(move |(row, key)| {
                if nulls.is_some_and(|nulls| nulls.is_null(row)) { None } else { *numbers.get(key)? }
            })
        })
    }

    /// The same rows with the `results` of the entries. Those that have become equal are one, as pandas requires.
    pub fn with_results(
        &self,
        results: &dyn Array,
        key_type: &DataType,
        conversion: Conversion,
        like: &DataType,
    ) -> Result<ArrayRef, ArrowError> {
        let is_text = conversion != Conversion::BytesToBytes;
        let mut interner = Interner::default();
        let numbers = interner.numbers_of(results);
        let mut distinct = Part::default();
        for value in interner.values {
            distinct.push(str::from_utf8(value).map_or(Cell::Bytes(value), Cell::Text));
        }
        let entries = distinct.into_array(is_text, like);
        let keys = self.keys().map(|key| numbers[key?]);
        macro_rules! with_keys {
            ($key:ty) => {
                encode::<$key>(keys, entries)
            };
        }
        downcast_integer! {
            key_type => (with_keys),
            _ => with_keys!(Int64Type),
        }
    }
}

fn encode<K: ArrowDictionaryKeyType>(
    keys: impl Iterator<Item = Option<usize>>,
    entries: ArrayRef,
) -> Result<ArrayRef, ArrowError> {
    // The entries of all chunks may be too many for the keys of one.
    if K::Native::from_usize(entries.len().saturating_sub(1)).is_none() {
        let keys: PrimitiveArray<Int64Type> = keys.map(|key| key.map(i64::usize_as)).collect();
        return Ok(Arc::new(DictionaryArray::try_new(keys, entries)?));
    }
    let keys: PrimitiveArray<K> = keys.map(|key| key.map(K::Native::usize_as)).collect();
    Ok(Arc::new(DictionaryArray::try_new(keys, entries)?))
}
