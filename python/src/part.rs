//! The values of a result, and their way into an Arrow array.
#![allow(unsafe_code)]

use arrow_array::types::{BinaryType, ByteArrayType, LargeBinaryType, LargeUtf8Type, Utf8Type};
use arrow_array::{ArrayRef, GenericByteArray};
use arrow_buffer::{ArrowNativeType, NullBufferBuilder, OffsetBuffer};
use arrow_schema::DataType;
use hanpipe::column::{Cell, Results};
use std::sync::Arc;

/// The values of some rows.
#[derive(Default)]
pub struct Part {
    bytes: Vec<u8>,
    /// Where each value ends, unless it is null.
    ends: Vec<Option<usize>>,
    /// Whether any value is not known to be UTF-8.
    has_bytes: bool,
}

impl Results for Part {
    fn with_capacity(bytes: usize, rows: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ends: Vec::with_capacity(rows), has_bytes: false }
    }

    #[inline]
    fn push(&mut self, cell: Cell) {
        match cell {
            Cell::Null => return self.ends.push(None),
            Cell::Text(text) => self.bytes.extend_from_slice(text.as_bytes()),
            Cell::Bytes(bytes) => {
                self.bytes.extend_from_slice(bytes);
                self.has_bytes = true;
            }
        }
        self.ends.push(Some(self.bytes.len()));
    }

    fn append(&mut self, later: Self) {
        if self.ends.is_empty() {
            *self = later;
            return;
        }
        self.ends.extend(later.ends.iter().map(|end| end.map(|end| self.bytes.len() + end)));
        self.bytes.extend_from_slice(&later.bytes);
        self.has_bytes |= later.has_bytes;
    }
}

impl Part {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Strings if it `wants_text` and has only text, and else binary. The offsets have 32 bits if those of `like` do, and
    /// are enough.
    pub fn into_array(self, wants_text: bool, like: &DataType) -> ArrayRef {
        let is_text = wants_text && !self.has_bytes;
        let is_small = matches!(like, DataType::Utf8 | DataType::Binary) && i32::try_from(self.bytes.len()).is_ok();
        // SAFETY: without `has_bytes` each value came as a `str`, and the length has just been checked.
        unsafe {
            match (is_text, is_small) {
                (true, true) => self.into_typed_array::<Utf8Type>(),
                (true, false) => self.into_typed_array::<LargeUtf8Type>(),
                (false, true) => self.into_typed_array::<BinaryType>(),
                (false, false) => self.into_typed_array::<LargeBinaryType>(),
            }
        }
    }

    /// # Safety
    /// If `T` is a string type, each value must be UTF-8; and its offsets must hold the length of all.
    unsafe fn into_typed_array<T: ByteArrayType>(self) -> ArrayRef {
        let mut nulls = NullBufferBuilder::new(self.len());
        let mut offset = T::Offset::default();
        let mut offsets = vec![offset];
        offsets.extend(self.ends.iter().map(|end| {
            nulls.append(end.is_some());
            offset = end.map_or(offset, T::Offset::usize_as);
            offset
        }));
        // SAFETY: the caller's promise, and there is a null bit for each value. Checking would take a quarter of the time.
        Arc::new(unsafe {
            GenericByteArray::<T>::new_unchecked(OffsetBuffer::new(offsets.into()), self.bytes.into(), nulls.finish())
        })
    }
}
