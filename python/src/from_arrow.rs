//! Imports columns through the Arrow PyCapsule interface.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::types::RunEndIndexType;
use arrow_array::{
    Array, ArrayRef, PrimitiveArray, RunArray, downcast_run_array, make_array, new_empty_array,
};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field, FieldRef};
use exactcmp::wide;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use pyo3_arrow::{PyArray, PyChunkedArray};

use crate::column::{Column, nulls};
use crate::duckdb_types;
use crate::errors::{importing, to_python};

/// From an object with `__arrow_c_array__`.
#[pyfunction]
pub fn from_arrow_array(source: &Bound<PyAny>) -> PyResult<Column> {
    let capsules = source.call_method0(pyo3::intern!(source.py(), "__arrow_c_array__"))?;
    let (schema, array) = capsules.extract::<(Bound<PyCapsule>, Bound<PyCapsule>)>()?;
    let (array, field) = importing(|| PyArray::from_arrow_pycapsule(&schema, &array))?.into_inner();
    checked(vec![array], &field)
}

/// From an object with `__arrow_c_stream__`.
#[pyfunction]
pub fn from_arrow_stream(source: &Bound<PyAny>) -> PyResult<Column> {
    let (chunks, field) = chunks_of(source)?;
    checked(chunks, &field)
}

/// A column of any type, from an object with either method.
#[pyfunction]
pub fn from_arrow_any(source: &Bound<PyAny>) -> PyResult<Column> {
    if !source.hasattr("__arrow_c_stream__")? {
        return validated(Column::new(importing(|| source.extract::<PyArray>())?.into_inner().0));
    }
    let (chunks, field) = chunks_of(source)?;
    validated(Column::chunked(chunks, field.data_type()))
}

/// From an argument of a DuckDB function.
#[pyfunction]
pub fn from_duckdb(source: &Bound<PyAny>, is_uhugeint: bool) -> PyResult<Column> {
    let (chunks, field) = chunks_of(source)?;
    let column = validated(Column::chunked(chunks, field.data_type()))?.whole()?;
    Column::new(duckdb_types::decoded(&field, &column, is_uhugeint).map_err(to_python)?)
        .require_numbers()
}

fn chunks_of(source: &Bound<PyAny>) -> PyResult<(Vec<ArrayRef>, FieldRef)> {
    Ok(importing(|| source.extract::<PyChunkedArray>())?.into_inner())
}

/// Booleans, periods and the like are stored as integers, but are not numbers.
fn refuse_extension(name: Option<&str>) -> PyResult<()> {
    name.map_or(Ok(()), |name| {
        Err(PyTypeError::new_err(format!(
            "the extension type {name} is not a number; pass its storage if that is what you mean"
        )))
    })
}

fn checked(chunks: Vec<ArrayRef>, field: &Field) -> PyResult<Column> {
    refuse_extension(field.extension_type_name())?;
    validated(Column::chunked(chunks, field.data_type()).require_numbers()?)
}

fn validated(mut column: Column) -> PyResult<Column> {
    if !column.data_type().is_primitive() {
        let mut validator = Validator::default();
        for chunk in &mut column.chunks {
            *chunk = importing(|| validator.validated(chunk).map_err(to_python))?;
        }
    }
    Ok(column)
}

/// Checks a column's chunks in turn: importing checks nothing, and keys and offsets are followed.
/// Slices of one array share what it stores, and do not each pay for all of that.
#[derive(Clone, Default)]
pub struct Validator {
    previous: Option<ArrayData>,
}

impl Validator {
    pub fn validated(&mut self, chunk: &ArrayRef) -> Result<ArrayRef, ArrowError> {
        let chunk = own_runs(chunk)?;
        let data = chunk.to_data();
        validate(&data, self.previous.as_ref())?;
        self.previous = Some(data);
        Ok(chunk)
    }
}

fn validate(data: &ArrayData, valid: Option<&ArrayData>) -> Result<(), ArrowError> {
    if valid.is_some_and(|valid| valid.ptr_eq(data)) {
        return Ok(());
    }
    data.validate_data()?;
    data.child_data().iter().enumerate().try_for_each(|(index, child)| {
        validate(child, valid.and_then(|valid| valid.child_data().get(index)))
    })
}

/// A slice of a run-end array, without the runs that lie outside it.
fn own_runs(chunk: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    fn cut<R: RunEndIndexType>(runs: &RunArray<R>) -> Result<ArrayRef, ArrowError> {
        let ends = PrimitiveArray::<R>::from_iter_values(runs.run_ends().sliced_values());
        let children = vec![ends.into_data(), own_runs(&runs.values_slice())?.to_data()];
        let data = ArrayData::builder(runs.data_type().clone()).len(runs.len());
        Ok(Arc::new(RunArray::<R>::from(data.child_data(children).build()?)))
    }
    let runs = chunk.as_ref();
    downcast_run_array! {
        runs => {
            // What is malformed stays whole, for validation to say how.
            let ends = runs.run_ends();
            let is_covered = ends.values().len() == runs.values().len()
                && ends.max_value() >= ends.offset() + ends.len()
                && ends.get_start_physical_index() <= ends.get_end_physical_index()
                && ends.get_end_physical_index() < ends.values().len();
            if runs.values().len() > runs.len() && is_covered { cut(runs) } else { Ok(chunk.clone()) }
        },
        _ => Ok(chunk.clone()),
    }
}

/// From a Polars Series. Arrow's own stream reader would refuse Polars' private formats.
#[pyfunction]
pub fn from_polars(series: &Bound<PyAny>) -> PyResult<Column> {
    from_polars_any(series)?.require_numbers()
}

/// From a Polars Series of numbers or of any flat type.
#[pyfunction]
pub fn from_polars_any(series: &Bound<PyAny>) -> PyResult<Column> {
    let capsule = series.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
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

/// Polars has formats of its own for Int128 and UInt128, with the buffers of a 16-byte binary
/// column, and gives its Null type one buffer too many.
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
        nested if nested.starts_with('+') => match DataType::try_from(schema) {
            Ok(wide) if exactcmp::is_numeric(&wide) => (wide, Ok),
            _ => {
                let advice = "a nested type is not a number; pass one of its fields or columns";
                return Err(PyTypeError::new_err(advice));
            }
        },
        _ => (DataType::try_from(schema).map_err(to_python)?, Ok),
    };
    let chunks = arrays.into_iter().map(|array| {
        // SAFETY: the caller vouches for the type, and `storage` has the same buffers.
        wrap(make_array(unsafe { from_ffi_and_data_type(array, storage.clone()) }?))
    });
    let chunks = chunks.collect::<Result<_, _>>().map_err(to_python)?;
    Ok(Column::chunked(chunks, wrap(new_empty_array(&storage)).map_err(to_python)?.data_type()))
}
