//! Imports a Polars Series.

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, PrimitiveArray, downcast_primitive, make_array, new_empty_array,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;
use exactcmp::wide;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::column::{Column, nulls};
use crate::import::arrow::refuse_extension;
use crate::runtime::errors::to_python;

/// Imports a Polars Series of numbers or times. Arrow's own stream reader would refuse Polars' private
/// formats.
#[pyfunction]
pub fn from_polars(series: &Bound<PyAny>) -> PyResult<Column> {
    from_polars_any(series)?.require_numbers_or_times()
}

/// Imports a Polars Series of numbers or of any flat type. Its strings are not validated, and
/// Polars does not always validate them either, so they are only ever read as bytes.
#[pyfunction]
pub fn from_polars_any(series: &Bound<PyAny>) -> PyResult<Column> {
    let capsule = series
        .call_method0(intern!(series.py(), "__arrow_c_stream__"))?
        .cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: a capsule of this name holds a stream. Moving it out leaves a released one there.
    let mut stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
    let (Some(_), Some(get_schema), Some(get_next)) =
        (stream.release(), stream.get_schema(), stream.get_next())
    else {
        return Err(PyValueError::new_err("the Series' stream was already read"));
    };
    let check = |code| match code {
        0 => Ok(()),
        _ => {
            Err(PyValueError::new_err(format!("Polars could not export the Series (error {code})")))
        }
    };
    let mut schema = FFI_ArrowSchema::empty();
    // SAFETY: the callback is this stream's own, and the stream is live.
    check(unsafe { get_schema(&raw mut stream, &raw mut schema) })?;
    let mut arrays = Vec::new();
    loop {
        let mut array = FFI_ArrowArray::empty();
        // SAFETY: as above.
        check(unsafe { get_next(&raw mut stream, &raw mut array) })?;
        if array.is_released() {
            // SAFETY: the arrays come from the stream that gave the schema.
            return unsafe { from_polars_chunks(&schema, arrays) };
        }
        arrays.push(array);
    }
}

/// Imports the chunks that Polars exported, allowing for two departures from Arrow. Polars has
/// formats of its own for Int128 and UInt128, with the buffers of a 16-byte binary column. It also
/// gives its Null type one buffer too many.
///
/// # Safety
/// The arrays must be of the schema's type.
pub unsafe fn from_polars_chunks(
    schema: &FFI_ArrowSchema,
    arrays: Vec<FFI_ArrowArray>,
) -> PyResult<Column> {
    const BYTES: DataType = DataType::FixedSizeBinary(16);
    let metadata = schema.metadata().map_err(to_python)?;
    refuse_extension(metadata.get("ARROW:extension:name").map(String::as_str))?;
    let (storage, wrap): (_, fn(ArrayRef) -> _) = match schema.format() {
        "n" => return Ok(nulls(arrays.iter().map(FFI_ArrowArray::len).sum())),
        "_pli128" => (BYTES, |bytes| wide::int128_from_bytes(bytes.as_fixed_size_binary().clone())),
        "_plu128" => {
            (BYTES, |bytes| wide::uint128_from_bytes(bytes.as_fixed_size_binary().clone()))
        }
        "w:8" => {
            let advice = "in a query, an Object column is not a number; pass its Series";
            return Err(PyTypeError::new_err(advice));
        }
        nested if nested.starts_with('+') => match DataType::try_from(schema) {
            Ok(wide) if exactcmp::is_numeric(&wide) => (wide, Ok),
            _ => {
                let advice = "a nested type is not a number; pass one of its fields or columns";
                return Err(PyTypeError::new_err(advice));
            }
        },
        _ => (DataType::try_from(schema).map_err(to_python)?, Ok),
    };
    let is_plain = storage.is_integer() || storage.is_floating();
    let chunks = arrays.into_iter().filter(|array| !array.is_empty()).map(|array| {
        // SAFETY: the caller vouches for the type, and `storage` has the same buffers.
        macro_rules! import {
            ($type:ty) => {
                Ok(unsafe { primitive::<$type>(array) })
            };
        }
        if is_plain && array.buffer(1).cast::<u64>().is_aligned() {
            return downcast_primitive!(storage => (import), _ => unreachable!("it is a number"));
        }
        wrap(make_array(unsafe { from_ffi_and_data_type(array, storage.clone()) }?))
    });
    let mut chunks = chunks.collect::<Result<Vec<_>, _>>().map_err(to_python)?;
    if chunks.is_empty() {
        chunks.push(wrap(new_empty_array(&storage)).map_err(to_python)?);
    }
    Ok(Column { chunks, is_scalar: false })
}

/// Imports a primitive array directly. Arrow's general import takes longer than comparing a
/// thousand rows.
///
/// # Safety
/// The array must be of `T`, have rows, and be aligned.
unsafe fn primitive<T: ArrowPrimitiveType>(array: FFI_ArrowArray) -> ArrayRef {
    let (offset, rows) = (array.offset(), array.len());
    let [valid, values] = [0, 1].map(|index| NonNull::new(array.buffer(index).cast_mut()));
    let owner = Arc::new(AssertUnwindSafe(array));
    // SAFETY: the C interface gives each buffer this much, until the array is released.
    let buffer =
        |start, bytes| unsafe { Buffer::from_custom_allocation(start, bytes, owner.clone()) };
    let valid = valid.filter(|_| owner.null_count_opt() != Some(0));
    let valid = valid.map(|bits| buffer(bits, (offset + rows).div_ceil(8)));
    let nulls = valid.map(|bits| NullBuffer::new(BooleanBuffer::new(bits, offset, rows)));
    let values = values.expect("an array with rows has values");
    let values = buffer(values, (offset + rows) * size_of::<T::Native>());
    Arc::new(PrimitiveArray::<T>::new(ScalarBuffer::new(values, offset, rows), nulls))
}
