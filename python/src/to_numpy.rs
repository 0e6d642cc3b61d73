//! Writes a job's result into memory that NumPy owns, a cache-sized piece at a time.

use std::mem::MaybeUninit;
use std::slice;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::job::Job;

/// The values, and the mask if there are nulls.
pub type Arrays<'py> = (Bound<'py, PyAny>, Option<Bound<'py, PyArray1<bool>>>);

pub fn run<'py>(py: Python<'py>, job: &Job) -> PyResult<Arrays<'py>> {
    match &job.output {
        DataType::Boolean => fill(py, job, |array, out| {
            // False under a null, so that the values alone select the right rows.
            let values = array.as_boolean().values();
            match array.nulls() {
                Some(nulls) => unpack(&(values & nulls.inner()), out),
                None => unpack(values, out),
            }
        }),
        DataType::Dictionary(..) => {
            fill(py, job, |array, out| copy::<Int8Type>(array.as_any_dictionary().keys(), out))
        }
        DataType::Float16 => fill(py, job, copy::<Float16Type>),
        DataType::Float32 => fill(py, job, copy::<Float32Type>),
        DataType::Float64 => fill(py, job, copy::<Float64Type>),
        DataType::Int8 => fill(py, job, copy::<Int8Type>),
        DataType::Int16 => fill(py, job, copy::<Int16Type>),
        DataType::Int32 => fill(py, job, copy::<Int32Type>),
        DataType::Int64 => fill(py, job, copy::<Int64Type>),
        DataType::UInt8 => fill(py, job, copy::<UInt8Type>),
        DataType::UInt16 => fill(py, job, copy::<UInt16Type>),
        DataType::UInt32 => fill(py, job, copy::<UInt32Type>),
        DataType::UInt64 => fill(py, job, copy::<UInt64Type>),
        other => Err(PyTypeError::new_err(format!("NumPy has no type for {other}"))),
    }
}

/// `write` must set every element that it is given.
fn fill<'py, T: Element + Copy>(
    py: Python<'py>,
    job: &Job,
    write: fn(&dyn Array, &mut [MaybeUninit<T>]),
) -> PyResult<Arrays<'py>> {
    // SAFETY: the pieces cover every row, and on an error the array is dropped unread. Zeroing it
    // first would add a tenth to the time of a comparison.
    let values = unsafe { PyArray1::<T>::new(py, job.rows, false) };
    // SAFETY: the array is new, contiguous and of this length, and nothing else refers to it.
    let mut rest = unsafe { slice::from_raw_parts_mut(values.data().cast(), job.rows) };
    let pieces = job.short_pieces().into_iter().map(|piece| {
        let (start, out) = (piece.start, rest.split_off_mut(..piece.rows).unwrap_or_default());
        (piece, (start, out))
    });
    let nulls = job.run(py, pieces.collect(), |array, (start, out)| {
        write(array.as_ref(), out);
        array.nulls().filter(|nulls| nulls.null_count() > 0).map(|nulls| (start, nulls.clone()))
    })?;
    let nulls: Vec<_> = nulls.into_iter().flatten().collect();
    let mask = (!nulls.is_empty()).then(|| mask(py, job.rows, &nulls));
    Ok((values.into_any(), mask))
}

fn mask<'py>(
    py: Python<'py>,
    rows: usize,
    nulls: &[(usize, NullBuffer)],
) -> Bound<'py, PyArray1<bool>> {
    let mask = PyArray1::zeros(py, rows, false);
    // SAFETY: the array is new, contiguous and of this length, and nothing else refers to it.
    let out =
        unsafe { slice::from_raw_parts_mut(PyArrayMethods::<bool, _>::data(&mask).cast(), rows) };
    py.detach(|| {
        for (start, nulls) in nulls {
            unpack(&!nulls.inner(), &mut out[*start..][..nulls.len()]);
        }
    });
    mask
}

fn copy<T: ArrowPrimitiveType>(array: &dyn Array, out: &mut [MaybeUninit<T::Native>]) {
    let values = &array.as_primitive::<T>().values()[..out.len()];
    out.iter_mut().zip(values).for_each(|(out, &value)| *out = MaybeUninit::new(value));
}

fn unpack(bits: &BooleanBuffer, out: &mut [MaybeUninit<bool>]) {
    static BYTES: [[MaybeUninit<bool>; 8]; 256] = {
        let (mut table, mut index) = ([[MaybeUninit::new(false); 8]; 256], 0);
        while index < 8 * 256 {
            table[index / 8][index % 8] = MaybeUninit::new((index / 8) >> (index % 8) & 1 == 1);
            index += 1;
        }
        table
    };
    let bits = bits.sliced();
    let (eights, rest) = out.as_chunks_mut();
    for (eight, &byte) in eights.iter_mut().zip(bits.as_slice()) {
        *eight = BYTES[usize::from(byte)];
    }
    if !rest.is_empty() {
        rest.copy_from_slice(&BYTES[usize::from(bits[eights.len()])][..rest.len()]);
    }
}
