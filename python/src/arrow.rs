//! Columns in and out through Arrow's PyCapsule interface.
#![allow(unsafe_code)]

use arrow_array::cast::AsArray;
use arrow_array::ffi::{self, FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::types::ByteArrayType;
use arrow_array::{Array, ArrayReader, ArrayRef, GenericByteArray, make_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{ArrowError, DataType, Field};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

fn failure(error: ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The field and the chunks of a string or binary column, which may be a dictionary.
pub fn import(column: &Bound<PyAny>) -> PyResult<(Field, Vec<ArrayRef>)> {
    let (field, chunks) = if let Some(export) = column.getattr_opt("__arrow_c_array__")? {
        let (schema, array): (Bound<PyCapsule>, Bound<PyCapsule>) = export.call0()?.extract()?;
        let schema = schema.pointer_checked(Some(c"arrow_schema"))?;
        let array = array.pointer_checked(Some(c"arrow_array"))?;
        // SAFETY: capsules of these names hold these structures, and they are alive.
        let (schema, array) =
            unsafe { (schema.cast::<FFI_ArrowSchema>().as_ref(), FFI_ArrowArray::from_raw(array.cast().as_ptr())) };
        // SAFETY: the two belong together.
        let data = unsafe { ffi::from_ffi(array, schema) };
        (Field::try_from(schema).map_err(failure)?, vec![make_array(data.map_err(failure)?)])
    } else if let Some(export) = column.getattr_opt("__arrow_c_stream__")? {
        let capsule = export.call0()?.cast_into::<PyCapsule>()?;
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: as above.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(stream.cast().as_ptr()) };
        let reader = ArrayStreamReader::try_new(stream).map_err(failure)?;
        let field = Field::clone(reader.field());
        // The null type has no values, and arrow-rs refuses the chunks that Polars makes for it.
        let chunks =
            if field.data_type().is_null() { Vec::new() } else { reader.collect::<Result<_, _>>().map_err(failure)? };
        (field, chunks)
    } else {
        let name = column.get_type().name()?;
        return Err(PyTypeError::new_err(format!("expected a column of pyarrow, Polars or pandas, not {name}")));
    };
    let kind = value_type(field.data_type());
    if kind.is_string() || is_binary(kind) || kind.is_null() {
        return Ok((field, chunks));
    }
    Err(PyTypeError::new_err(format!("expected one string or binary column, not {kind}; cast it first")))
}

pub fn value_type(kind: &DataType) -> &DataType {
    if let DataType::Dictionary(_, values) = kind { values } else { kind }
}

pub fn is_binary(kind: &DataType) -> bool {
    matches!(kind, DataType::Binary | DataType::LargeBinary | DataType::BinaryView)
}

/// Strings come as bytes too, since Spark's need not be valid UTF-8.
pub fn values(chunk: &dyn Array) -> Box<dyn Iterator<Item = Option<&[u8]>> + Send + '_> {
    fn of<T: ByteArrayType>(array: &GenericByteArray<T>) -> Box<dyn Iterator<Item = Option<&[u8]>> + Send + '_> {
        let bytes = |ends: &[T::Offset]| &array.value_data()[ends[0].as_usize()..ends[1].as_usize()];
        Box::new(
            array
                .value_offsets()
                .windows(2)
                .enumerate()
                .map(move |(row, ends)| array.is_valid(row).then(|| bytes(ends))),
        )
    }
    match chunk.data_type() {
        DataType::Utf8 => of(chunk.as_string::<i32>()),
        DataType::LargeUtf8 => of(chunk.as_string::<i64>()),
        DataType::Binary => of(chunk.as_binary::<i32>()),
        DataType::LargeBinary => of(chunk.as_binary::<i64>()),
        DataType::Utf8View => {
            let rows = chunk.as_string_view().bytes_iter().enumerate();
            Box::new(rows.map(|(row, bytes)| chunk.is_valid(row).then_some(bytes)))
        }
        DataType::BinaryView => Box::new(chunk.as_binary_view().iter()),
        _ => Box::new(std::iter::empty()),
    }
}

/// A result, which any Arrow library can take.
#[pyclass(frozen, module = "hanpipe")]
pub struct Column {
    array: ArrayRef,
    /// Whether the order of a dictionary's entries means something.
    is_ordered: bool,
}

impl Column {
    pub fn new(array: ArrayRef, is_ordered: bool) -> Self {
        Self { array, is_ordered }
    }
}

#[pymethods]
impl Column {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        // The interface lets the consumer do the cast.
        drop(requested_schema);
        let field = Field::new("", self.array.data_type().clone(), true).with_dict_is_ordered(self.is_ordered);
        let schema = FFI_ArrowSchema::try_from(field).map_err(failure)?;
        let array = FFI_ArrowArray::new(&self.array.to_data());
        Ok((
            PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
            PyCapsule::new_with_value(py, array, c"arrow_array")?,
        ))
    }

    fn __len__(&self) -> usize {
        self.array.len()
    }
}
