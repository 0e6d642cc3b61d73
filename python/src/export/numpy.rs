//! Computes a pending column into NumPy arrays.

use std::mem::MaybeUninit;
use std::slice;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_buffer::{BooleanBuffer, NullBuffer, NullBufferBuilder};
use arrow_schema::DataType;
use exactcmp::internal::unpack_bits;
use numpy::{Element, PyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::column::Column;
use crate::column::pending::PendingColumn;
use crate::runtime::errors::to_python;

/// An array of the values, and a boolean array that marks the nulls if there are any.
pub type Arrays<'py> = (Bound<'py, PyAny>, Option<Bound<'py, PyArray1<bool>>>);

pub fn run<'py>(py: Python<'py>, pending: &PendingColumn) -> PyResult<Arrays<'py>> {
    match &pending.output {
        DataType::Boolean => by_pieces(py, pending, |array, out| {
            // False under a null, so that the values alone select the right rows.
            let values = array.as_boolean().values();
            match array.nulls() {
                Some(nulls) => unpack(&(values & nulls.inner()), out),
                None => unpack(values, out),
            }
        }),
        DataType::Dictionary(..) => {
            by_pieces(py, pending, |array, out| copy_bytes(array.as_any_dictionary().keys(), out))
        }
        DataType::Int8 => by_pieces(py, pending, copy_bytes),
        DataType::Float16 => whole::<Float16Type>(py, pending),
        DataType::Float32 => whole::<Float32Type>(py, pending),
        DataType::Float64 => whole::<Float64Type>(py, pending),
        DataType::Int16 => whole::<Int16Type>(py, pending),
        DataType::Int32 => whole::<Int32Type>(py, pending),
        DataType::Int64 => whole::<Int64Type>(py, pending),
        DataType::UInt8 => whole::<UInt8Type>(py, pending),
        DataType::UInt16 => whole::<UInt16Type>(py, pending),
        DataType::UInt32 => whole::<UInt32Type>(py, pending),
        DataType::UInt64 => whole::<UInt64Type>(py, pending),
        time if exactcmp::is_time(time) => {
            let ticks = arrow_cast::cast(&pending.to_column(py)?.whole()?, &DataType::Int64);
            run(py, &PendingColumn::ready(Column::new(ticks.map_err(to_python)?))?)
        }
        other => Err(PyTypeError::new_err(format!("NumPy has no type for {other}"))),
    }
}

/// Computes the whole column, and hands its buffer to NumPy. The buffer is copied only if it is
/// shared.
fn whole<'py, T: ArrowPrimitiveType<Native: Element>>(
    py: Python<'py>,
    pending: &PendingColumn,
) -> PyResult<Arrays<'py>> {
    let array = pending.to_column(py)?.whole()?.as_primitive::<T>().clone();
    let (_, values, nulls) = array.into_parts();
    Ok(arrays(py, py.detach(|| values.into()), nulls))
}

/// Computes the column in pieces, and has `write` copy each into the NumPy array while it is still
/// in the cache. `write` must set every element that it is given.
fn by_pieces<'py, T: Element>(
    py: Python<'py>,
    pending: &PendingColumn,
    write: fn(&dyn Array, &mut [MaybeUninit<T>]),
) -> PyResult<Arrays<'py>> {
    // Zeroing it first would add a tenth to the time of a comparison.
    let mut values = Vec::with_capacity(pending.rows);
    let mut rest = &mut values.spare_capacity_mut()[..pending.rows];
    let pieces = pending.short_pieces().into_iter().map(|piece| {
        let out = rest.split_off_mut(..piece.rows).unwrap_or_default();
        (piece, out)
    });
    let pieces = pending.run(py, pieces.collect(), |array, out| {
        write(array.as_ref(), out);
        (out.len(), array.nulls().filter(|nulls| nulls.null_count() > 0).cloned())
    })?;
    // SAFETY: the pieces cover every row, and each was written.
    unsafe { values.set_len(pending.rows) };
    let mut all_nulls = NullBufferBuilder::new(pending.rows);
    for (rows, nulls) in pieces {
        match nulls {
            Some(nulls) => all_nulls.append_buffer(&nulls),
            None => all_nulls.append_n_non_nulls(rows),
        }
    }
    Ok(arrays(py, values, all_nulls.finish()))
}

fn arrays<T: Element>(py: Python<'_>, values: Vec<T>, nulls: Option<NullBuffer>) -> Arrays<'_> {
    let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
    let mask = nulls.map(|nulls| PyArray1::from_vec(py, py.detach(|| mask(&nulls))));
    (PyArray1::from_vec(py, values).into_any(), mask)
}

fn mask(nulls: &NullBuffer) -> Vec<bool> {
    let mut mask = Vec::with_capacity(nulls.len());
    unpack(&!nulls.inner(), &mut mask.spare_capacity_mut()[..nulls.len()]);
    // SAFETY: `unpack` wrote every row.
    unsafe { mask.set_len(nulls.len()) };
    mask
}

fn unpack(bits: &BooleanBuffer, out: &mut [MaybeUninit<bool>]) {
    // SAFETY: the bytes that it writes are 0 and 1.
    unpack_bits(bits, unsafe { slice::from_raw_parts_mut(out.as_mut_ptr().cast(), out.len()) });
}

fn copy_bytes(array: &dyn Array, out: &mut [MaybeUninit<i8>]) {
    let values = &array.as_primitive::<Int8Type>().values()[..out.len()];
    out.iter_mut().zip(values).for_each(|(out, &value)| *out = MaybeUninit::new(value));
}
