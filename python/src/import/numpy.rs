//! Borrows a NumPy array's memory.

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, ArrowPrimitiveType, Int64Array, PrimitiveArray};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;
use arrow_select::nullif::nullif;
use exactcmp::internal::viewed;
use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::column::Column;
use crate::runtime::errors::to_python;
use crate::runtime::pool;

/// Imports the array's elements in C order, with nulls where the boolean array `mask` is true.
/// Returns `None` unless both arrays are C-contiguous, aligned and in native byte order, and Arrow
/// has the element type.
#[pyfunction]
#[pyo3(signature = (array, mask=None))]
pub fn from_numpy(
    array: &Bound<PyUntypedArray>,
    mask: Option<&Bound<PyUntypedArray>>,
) -> PyResult<Option<Column>> {
    let dtype = array.dtype();
    let build = match (dtype.kind(), dtype.itemsize()) {
        (b'f', 2) => primitive::<Float16Type>,
        (b'f', 4) => primitive::<Float32Type>,
        (b'f', 8) => primitive::<Float64Type>,
        (b'i', 1) => primitive::<Int8Type>,
        (b'i', 2) => primitive::<Int16Type>,
        (b'i', 4) => primitive::<Int32Type>,
        (b'i', 8) => primitive::<Int64Type>,
        (b'u', 1) => primitive::<UInt8Type>,
        (b'u', 2) => primitive::<UInt16Type>,
        (b'u', 4) => primitive::<UInt32Type>,
        (b'u', 8) => primitive::<UInt64Type>,
        _ => return Ok(None),
    };
    let Some(values) = borrow(array) else { return Ok(None) };
    let nulls = match mask.map(borrow) {
        None => None,
        Some(None) => return Ok(None),
        Some(Some(mask)) if mask.len() == array.len() => Some(validity(&mask)),
        Some(Some(_)) => return Err(PyValueError::new_err("the mask does not fit the array")),
    };
    Ok(Some(Column::new(build(values, nulls.filter(|nulls| nulls.null_count() > 0)))))
}

/// Gives int64 ticks the type that Arrow calls `data_type`, such as `Timestamp(ns)`. NumPy's NaT
/// becomes a null.
#[pyfunction]
pub fn as_times(py: Python, ticks: &Column, data_type: &str) -> PyResult<Column> {
    let (ticks, data_type): (_, DataType) = (ticks.whole()?, data_type.parse().map_err(to_python)?);
    let convert = || {
        let is_missing = exactcmp::eq(&ticks, &Int64Array::new_scalar(i64::MIN))?;
        let ticks = match is_missing.true_count() {
            0 => ticks.clone(),
            _ => nullif(&ticks, &is_missing)?,
        };
        match data_type {
            DataType::Date32 => viewed(&exactcmp::cast(&ticks, &DataType::Int32)?, data_type),
            _ => viewed(&ticks, data_type),
        }
    };
    // The comparison is quick, so it takes many rows to be worth the pool.
    pool::install(py, ticks.len() / 16, || convert().map_err(to_python)).map(Column::new)
}

pub fn primitive<T: ArrowPrimitiveType>(values: Buffer, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(ScalarBuffer::from(values), nulls))
}

fn borrow(array: &Bound<PyUntypedArray>) -> Option<Buffer> {
    let dtype = array.dtype();
    if array.is_empty() {
        return Some(Buffer::from_vec(Vec::<u64>::new()));
    }
    // SAFETY: `array` is a live ndarray, and the GIL is held.
    let data =
        NonNull::new(unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data }.cast::<u8>())?;
    let is_aligned = data.addr().get().is_multiple_of(dtype.itemsize());
    if !array.is_c_contiguous() || !is_aligned || dtype.is_native_byteorder() == Some(false) {
        return None;
    }
    let owner = Arc::new(AssertUnwindSafe(array.clone().unbind()));
    // SAFETY: a C-contiguous array has this many bytes at `data`, and they stay there while we
    // hold a reference, because NumPy will not resize an array that is referenced elsewhere.
    Some(unsafe { Buffer::from_custom_allocation(data, array.len() * dtype.itemsize(), owner) })
}

fn validity(mask: &[u8]) -> NullBuffer {
    let pack = |eight: [u8; 8]| {
        // The product gathers the lowest bit of each byte into the top byte.
        let valid = u64::from_le_bytes(eight.map(|masked| u8::from(masked == 0)));
        (valid.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let (eights, rest) = mask.as_chunks();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    let bits: Vec<u8> = eights.iter().copied().chain([last]).map(pack).collect();
    BooleanBuffer::new(Buffer::from_vec(bits), 0, mask.len()).into()
}
