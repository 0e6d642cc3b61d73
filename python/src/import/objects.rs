//! Reads Python objects cell by cell, so that none is rounded to suit the others.

use exactcmp::internal::require_room;
use exactcmp::{ColumnBuilder, Number};
use num_bigint::BigInt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyType};

use crate::column::Column;
use crate::runtime::errors::to_python;

/// An estimate of the memory for one cell, including its entry in a column of mixed types, and the
/// copies made as that column grows and is finished.
const BYTES_PER_CELL: usize = 96;
pub const ROWS_PER_CHECK: usize = 1024;

/// Imports an iterable of Python objects. `convert` is called on each cell that is not exactly an
/// `int`, `float`, `Decimal` or `None`. It must return one of those or a one-row `Column`, or raise
/// `TypeError`.
#[pyfunction]
pub fn from_objects(cells: &Bound<PyAny>, convert: &Bound<PyAny>) -> PyResult<Column> {
    let py = cells.py();
    let rows = cells.len().unwrap_or(0);
    require_room(rows * BYTES_PER_CELL).map_err(to_python)?;
    let mut builder = ColumnBuilder::with_capacity(rows);
    for (row, cell) in cells.try_iter()?.enumerate() {
        let cell = cell?;
        if row.is_multiple_of(ROWS_PER_CHECK) && row > 0 {
            py.check_signals()?;
            // The builder's lists double, and in between big integers take memory one by one.
            let rows = if row.is_power_of_two() { 2 * row } else { ROWS_PER_CHECK };
            require_room(rows * BYTES_PER_CELL).map_err(to_python)?;
        }
        if push(&mut builder, &cell)? {
            continue;
        }
        let converted = convert.call1((cell,)).map_err(|error| {
            match error.is_instance_of::<PyTypeError>(py) {
                true => PyTypeError::new_err(format!("row {row}: {}", error.value(py))),
                false => error,
            }
        })?;
        if !push(&mut builder, &converted)? {
            let column = converted.cast::<Column>()?.get();
            match Number::from_row(&column.chunks[0], 0).map_err(to_python)? {
                Some(number) => builder.push(number),
                None => builder.push_null(),
            }
        }
    }
    require_room(builder.len() * BYTES_PER_CELL).map_err(to_python)?;
    Ok(Column::new(builder.finish()))
}

pub fn decimal_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

/// Appends the cell if it is exactly an `int`, `float`, `Decimal` or `None`, and returns whether it
/// was.
fn push(builder: &mut ColumnBuilder, cell: &Bound<PyAny>) -> PyResult<bool> {
    if let Ok(float) = cell.cast_exact::<PyFloat>() {
        builder.push(float.value());
    } else if cell.is_exact_instance_of::<PyInt>() {
        match cell.extract::<i64>() {
            Ok(integer) => builder.push(integer),
            Err(_) => builder.push(big_integer(cell)?),
        }
    } else if cell.is_none() {
        builder.push_null();
    } else if cell.get_type().is(decimal_type(cell.py())?) {
        builder.push(decimal(cell)?);
    } else {
        return Ok(false);
    }
    Ok(true)
}

pub fn big_integer(integer: &Bound<PyAny>) -> PyResult<BigInt> {
    let length = integer.call_method0("bit_length")?.extract::<usize>()? / 8 + 1;
    let signed = PyDict::new(integer.py());
    signed.set_item("signed", true)?;
    let bytes = integer.call_method("to_bytes", (length, "little"), Some(&signed))?;
    Ok(BigInt::from_signed_bytes_le(bytes.cast::<PyBytes>()?.as_bytes()))
}

pub fn decimal(decimal: &Bound<PyAny>) -> PyResult<Number> {
    if let Ok(number) = Number::parse_decimal(decimal.str()?.to_str()?) {
        return Ok(number);
    }
    // What is left is a signalling NaN, a NaN with a payload, or past the limit on digits in text.
    if decimal.call_method0("is_nan")?.is_truthy()? {
        return Ok(f64::NAN.into());
    }
    let (sign, digits, exponent): (u8, Bound<PyAny>, i64) =
        decimal.call_method0("as_tuple")?.extract()?;
    let unscaled = decimal.get_type().call1(((sign, digits, 0),))?.call_method0("__int__")?;
    Ok(Number::decimal(big_integer(&unscaled)?, exponent))
}
