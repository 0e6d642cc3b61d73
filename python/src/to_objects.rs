//! Results as Python objects.

use arrow_array::cast::AsArray;
use arrow_array::types::Int8Type;
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::column::Column;
use crate::compare::BRANCHES;

pub fn to_list<'py>(py: Python<'py>, column: &Column) -> PyResult<Bound<'py, PyList>> {
    let chunks = column.chunks.iter();
    match column.data_type() {
        DataType::Boolean => {
            PyList::new(py, chunks.flat_map(|chunk| chunk.as_boolean()).collect::<Vec<_>>())
        }
        DataType::Int8 => PyList::new(
            py,
            chunks.flat_map(|chunk| chunk.as_primitive::<Int8Type>()).collect::<Vec<_>>(),
        ),
        DataType::Dictionary(..) => {
            let names = BRANCHES.map(|name| PyString::intern(py, name));
            let keys = chunks.flat_map(|chunk| chunk.as_dictionary::<Int8Type>().keys_iter());
            PyList::new(py, keys.map(|key| Some(&names[key?])).collect::<Vec<_>>())
        }
        other => Err(PyTypeError::new_err(format!("no Python objects for {other}"))),
    }
}
