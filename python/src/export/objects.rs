//! Converts a result to a list of Python objects.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use exactcmp::Number;
use num_bigint::BigInt;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyInt, PyList, PyString};

use crate::column::Column;
use crate::import::objects::{ROWS_PER_CHECK, decimal_type};
use crate::runtime::errors::to_python;

/// The branches' names, by their codes.
pub const BRANCHES: [&str; exactcmp::Branch::ALL.len()] = {
    let (mut names, mut index) = ([""; exactcmp::Branch::ALL.len()], 0);
    while index < names.len() {
        names[index] = exactcmp::Branch::ALL[index].name();
        index += 1;
    }
    names
};

pub fn to_list<'py>(py: Python<'py>, column: &Column) -> PyResult<Bound<'py, PyList>> {
    let list = PyList::empty(py);
    let pieces = column.chunks.iter().flat_map(|chunk| {
        let starts = (0..chunk.len()).step_by(ROWS_PER_CHECK);
        starts.map(|start| chunk.slice(start, ROWS_PER_CHECK.min(chunk.len() - start)))
    });
    for chunk in pieces {
        py.check_signals()?;
        match chunk.data_type() {
            DataType::Boolean => extend(&list, chunk.as_boolean()),
            DataType::Int8 => extend(&list, chunk.as_primitive::<Int8Type>()),
            DataType::Int64 => extend(&list, chunk.as_primitive::<Int64Type>()),
            DataType::Float64 => extend(&list, chunk.as_primitive::<Float64Type>()),
            DataType::Utf8 => extend(&list, chunk.as_string::<i32>()),
            DataType::LargeUtf8 => extend(&list, chunk.as_string::<i64>()),
            DataType::Utf8View => extend(&list, chunk.as_string_view()),
            DataType::LargeBinary => extend(&list, chunk.as_binary::<i64>()),
            DataType::Dictionary(..) => {
                let names = BRANCHES.map(|name| PyString::intern(py, name));
                let keys = chunk.as_dictionary::<Int8Type>().keys_iter();
                extend(&list, keys.map(|key| Some(&names[key?])))
            }
            _ => (0..chunk.len()).try_for_each(|row| list.append(number(py, &chunk, row)?)),
        }?;
    }
    Ok(list)
}

fn extend<'py>(
    list: &Bound<'py, PyList>,
    cells: impl IntoIterator<Item: IntoPyObject<'py>>,
) -> PyResult<()> {
    cells.into_iter().try_for_each(|cell| list.append(cell))
}

fn number(py: Python, chunk: &ArrayRef, row: usize) -> PyResult<Py<PyAny>> {
    let number = Number::from_row(chunk, row).map_err(to_python)?;
    match number.as_ref().map(|number| (number, number.as_decimal())) {
        Some((_, Some((unscaled, 0)))) if !chunk.data_type().is_decimal() => integer(py, unscaled),
        Some((number, Some(_))) => Ok(decimal_type(py)?.call1((number.to_string(),))?.unbind()),
        other => other.and_then(|(number, _)| number.as_float()).into_py_any(py),
    }
}

fn integer(py: Python, value: &BigInt) -> PyResult<Py<PyAny>> {
    if let Ok(small) = i128::try_from(value) {
        return small.into_py_any(py);
    }
    let signed = PyDict::new(py);
    signed.set_item("signed", true)?;
    let arguments = (PyBytes::new(py, &value.to_signed_bytes_le()), "little");
    Ok(py.get_type::<PyInt>().call_method("from_bytes", arguments, Some(&signed))?.unbind())
}
