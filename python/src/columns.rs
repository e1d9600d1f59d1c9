//! From the chunks of a column to those of its result.

use crate::arrow::{self, Column, values};
use crate::dictionary::Dictionary;
use crate::part::Part;
use crate::waiting::interruptibly;
use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field};
use hanpipe::column::Conversion;
use hanpipe::{Control, Error, Processor};
use pyo3::prelude::*;
use std::num::NonZeroUsize;

/// Less work than this does not pay for a thread.
const BYTES_PER_THREAD: usize = 256 << 10;

pub fn process(
    py: Python,
    processor: &mut Processor,
    field: &Field,
    chunks: &[ArrayRef],
    for_bytes: Conversion,
    threads: Option<NonZeroUsize>,
) -> PyResult<Result<Column, Error>> {
    let kind = arrow::value_type(field.data_type());
    let conversion = if arrow::is_binary(kind) { for_bytes } else { Conversion::TextToText };
    let into_array = |part: Part| part.into_array(conversion != Conversion::BytesToBytes, kind);
    let control = Control::default();
    let mut run = |threads| {
        if let DataType::Dictionary(key_type, _) = field.data_type() {
            let dictionary = Dictionary::new(chunks);
            let results = processor.dictionary(&dictionary.entries, dictionary.keys(), conversion, &control)?;
            let array = dictionary.with_results(&into_array(results), key_type, conversion, kind);
            return array.map_err(|error| Error::Usage(error.to_string()));
        }
        processor.column(chunks.iter().flat_map(|chunk| values(chunk)), conversion, threads, &control).map(into_array)
    };
    let result = if chunks.iter().map(|chunk| chunk.len()).sum::<usize>() < 1000 {
        py.detach(|| run(1))
    } else {
        let useful = 1 + chunks.iter().map(|chunk| chunk.get_buffer_memory_size()).sum::<usize>() / BYTES_PER_THREAD;
        let threads = threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
        interruptibly(py, &control, || run(threads.min(useful)))?
    };
    Ok(result.map(|array| Column::new(array, field.dict_is_ordered() == Some(true))))
}

/// A column of the null type has nothing to process, but the positions of later rows depend on it.
pub fn count_nulls(processor: &mut Processor, len: usize) -> Result<(), Error> {
    processor.column::<Part>(std::iter::repeat_n(None, len), Conversion::TextToText, 1, &Control::default()).map(drop)
}
