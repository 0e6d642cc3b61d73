//! The functions that give a result for each row of one column.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use exactcmp::{NanRule, Options, Side, time_as_number};
use pyo3::prelude::*;

use crate::column::Column;
use crate::column::ipc::to_ipc;
use crate::column::pending::PendingColumn;
use crate::ops::times::{parse_unit, unit_for};
use crate::ops::types::Type;
use crate::runtime::errors::to_python;
use crate::runtime::pool;

#[pyfunction]
pub fn hash(column: &Column) -> PyResult<PendingColumn> {
    PendingColumn::new(vec![column.clone().require_numbers()?], DataType::Int64, |piece| {
        Ok(Arc::new(piece.options().hash(&piece.parts[0].array)?))
    })
}

/// Encodes each value as bytes that are equal exactly where the values are, with NaN equal to NaN.
#[pyfunction]
pub fn key(column: &Column) -> PyResult<PendingColumn> {
    PendingColumn::new(vec![column.clone()], DataType::LargeBinary, |piece| {
        Ok(Arc::new(piece.options().with_nan(NanRule::Greatest).key(&piece.parts[0].array)?))
    })
}

#[pyfunction]
pub fn cast(column: &Column, to: &Type, raises: bool) -> PyResult<PendingColumn> {
    // Checks the types, and gives the one that results will have.
    let empty = exactcmp::cast(&column.clone().require_numbers()?.chunks[0].slice(0, 0), &to.0);
    let empty = empty.map_err(to_python)?;
    let to = empty.data_type().clone();
    PendingColumn::new(vec![column.clone()], to.clone(), move |piece| {
        let (options, rows) = (piece.options(), &piece.parts[0].array);
        let result = if raises { options.cast(rows, &to) } else { options.cast_or_null(rows, &to) };
        result.map_err(|error| renumbered(error, piece.start))
    })
}

/// Adds `start` to the row number in a cast error. The core counts rows from the start of the piece
/// that it was given, and the user needs the row in the whole column.
pub fn renumbered(error: ArrowError, start: usize) -> ArrowError {
    let ArrowError::CastError(message) = &error else { return error };
    let parts = message.strip_prefix("row ").and_then(|rest| rest.split_once(' '));
    match parts.and_then(|(row, rest)| Some((row.parse::<usize>().ok()?, rest))) {
        Some((row, rest)) => ArrowError::CastError(format!("row {} {rest}", start + row)),
        None => error,
    }
}

#[pyfunction]
pub fn searchsorted(
    sorted: &Column,
    values: &Column,
    side: &str,
    unit: Option<&str>,
) -> PyResult<PendingColumn> {
    let unit = unit_for(&[sorted.data_type(), values.data_type()], unit)?;
    let side: Side = side.parse().map_err(to_python)?;
    // Dates are converted here, and not again for each piece.
    let sorted = time_as_number(&sorted.whole()?, unit.unwrap_or(TimeUnit::Second));
    let sorted = sorted.map_err(to_python)?;
    // Every call of the core goes through all of the sorted column's nulls and encoding. If it has
    // either, concatenate the values' chunks, so that there are few calls.
    let is_simple = sorted.data_type().is_primitive() && sorted.null_count() == 0;
    let values = match is_simple {
        true => values.clone(),
        false => Column { chunks: vec![values.whole()?], ..*values },
    };
    let pending = PendingColumn::new(vec![values], DataType::Int64, move |piece| {
        Ok(Arc::new(piece.options().with_unit(unit).searchsorted(
            &sorted,
            &piece.parts[0].array,
            side,
        )?))
    });
    pending.map(PendingColumn::slow_per_row)
}

#[pyclass(frozen, module = "exactcmp._native")]
pub struct ValueSet {
    set: Arc<exactcmp::ValueSet>,
    values: ArrayRef,
    unit: Option<String>,
}

#[pymethods]
impl ValueSet {
    #[new]
    fn new(values: &Column, nan: &str, unit: Option<String>) -> PyResult<Self> {
        let options = Options::new().with_nan(nan.parse().map_err(to_python)?);
        let options = options.with_unit(parse_unit(unit.as_deref())?);
        let values = values.whole()?;
        let set = exactcmp::ValueSet::new(&values, options).map_err(to_python)?;
        Ok(Self { set: Arc::new(set), values, unit })
    }

    /// Serialises the set's values, in the form that `from_ipc` reads.
    fn to_ipc(&self) -> PyResult<Vec<u8>> {
        to_ipc(&self.values).map_err(to_python)
    }

    fn contains(&self, py: Python, column: &Column) -> PyResult<PendingColumn> {
        unit_for(&[column.data_type(), self.values.data_type()], self.unit.as_deref())?;
        // The first column of a type makes the set build a table: do that once, in our own pool.
        let no_rows = column.chunks[0].slice(0, 0);
        pool::install(py, self.values.len(), || self.set.contains(&no_rows).map_err(to_python))?;
        if column.rows() > pool::SERIAL_ROWS {
            pool::required(py)?;
        }
        membership(self.set.clone(), column)
    }
}

pub fn membership(set: Arc<exactcmp::ValueSet>, column: &Column) -> PyResult<PendingColumn> {
    let pending = PendingColumn::new(vec![column.clone()], DataType::Boolean, move |piece| {
        Ok(Arc::new(set.contains(&piece.parts[0].array)?) as ArrayRef)
    });
    pending.map(PendingColumn::slow_per_row)
}
