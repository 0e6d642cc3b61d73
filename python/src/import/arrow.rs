//! Imports columns through the Arrow PyCapsule interface.

use std::sync::Arc;

use arrow_array::types::RunEndIndexType;
use arrow_array::{Array, ArrayRef, PrimitiveArray, RunArray, downcast_run_array};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, Field, FieldRef};
use exactcmp_batch::postgres;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use pyo3_arrow::{PyArray, PyChunkedArray};

use crate::column::Column;
use crate::import::extensions;
use crate::runtime::errors::{importing, to_python};

/// Imports numbers or times from an object with `__arrow_c_array__`.
#[pyfunction]
pub fn from_arrow_array(source: &Bound<PyAny>) -> PyResult<Column> {
    let capsules = source.call_method0(pyo3::intern!(source.py(), "__arrow_c_array__"))?;
    let (schema, array) = capsules.extract::<(Bound<PyCapsule>, Bound<PyCapsule>)>()?;
    let (array, field) = importing(|| PyArray::from_arrow_pycapsule(&schema, &array))?.into_inner();
    checked(vec![array], &field)
}

/// Imports numbers or times from an object with `__arrow_c_stream__`.
#[pyfunction]
pub fn from_arrow_stream(source: &Bound<PyAny>) -> PyResult<Column> {
    let (chunks, field) = chunks_of(source)?;
    checked(chunks, &field)
}

/// Imports a column of any type, from an object with `__arrow_c_stream__` or `__arrow_c_array__`.
#[pyfunction]
pub fn from_arrow_any(source: &Bound<PyAny>) -> PyResult<Column> {
    if !source.hasattr("__arrow_c_stream__")? {
        return validated(Column::new(importing(|| source.extract::<PyArray>())?.into_inner().0));
    }
    let (chunks, field) = chunks_of(source)?;
    let column = validated(Column::chunked(chunks, field.data_type()))?;
    if !postgres::is_numeric_field(&field) && !field.data_type().is_nested() {
        return Ok(column);
    }
    let no_rows =
        extensions::decoded(&field, &column.chunks[0].slice(0, 0), false).map_err(to_python)?;
    match no_rows.data_type() == column.data_type() {
        true => Ok(column),
        false => {
            extensions::decoded(&field, &column.whole()?, false).map(Column::new).map_err(to_python)
        }
    }
}

/// Imports a numeric column that DuckDB passed to a Python function.
#[pyfunction]
pub fn from_duckdb(source: &Bound<PyAny>, is_uhugeint: bool) -> PyResult<Column> {
    let (chunks, field) = chunks_of(source)?;
    let column = validated(Column::chunked(chunks, field.data_type()))?.whole()?;
    Column::new(extensions::decoded(&field, &column, is_uhugeint).map_err(to_python)?)
        .require_numbers()
}

fn chunks_of(source: &Bound<PyAny>) -> PyResult<(Vec<ArrayRef>, FieldRef)> {
    Ok(importing(|| source.extract::<PyChunkedArray>())?.into_inner())
}

/// Fails if a column has an extension type. Booleans, periods and the like may be stored as
/// integers, but are not numbers.
pub fn refuse_extension(name: Option<&str>) -> PyResult<()> {
    name.map_or(Ok(()), |name| {
        Err(PyTypeError::new_err(format!(
            "the extension type {name} is not a number; pass its storage if that is what you mean"
        )))
    })
}

fn checked(chunks: Vec<ArrayRef>, field: &Field) -> PyResult<Column> {
    refuse_extension(field.extension_type_name())?;
    validated(Column::chunked(chunks, field.data_type()).require_numbers_or_times()?)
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

/// Validates a column's chunks in turn. Arrow's import checks nothing, and a bad key or offset
/// would be followed out of bounds. Data that a chunk shares with the previous one, such as a
/// dictionary, is checked only once.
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

/// If the chunk is a slice of a run-end array, drops the runs that lie outside the slice.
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
            // A malformed array is left whole, so that validation can say what is wrong with it.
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
