//! `Column` is an operand or a result, as Arrow chunks that usually borrow another library's
//! memory. `pending` has the column that is yet to be computed, and `ipc` turns a column into
//! bytes.

pub mod ipc;
pub mod pending;

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Datum, NullArray, new_empty_array};
use arrow_schema::DataType;
use arrow_select::take::take;
use exactcmp::Number;
use exactcmp::internal::{plain_bytes, require_room};
use exactcmp::internal::{plain_type, stored};
use exactcmp_batch::layouts::plain;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::runtime::errors::{from_report, to_python};

#[pyclass(frozen, module = "exactcmp._native")]
#[derive(Clone)]
pub struct Column {
    /// The chunks. There is at least one, and a chunk is empty only if it is the only one.
    pub chunks: Vec<ArrayRef>,
    /// Whether its one row stands for every row.
    pub is_scalar: bool,
}

impl Column {
    pub fn new(array: ArrayRef) -> Self {
        Self { chunks: vec![array], is_scalar: false }
    }

    pub fn chunked(mut chunks: Vec<ArrayRef>, data_type: &DataType) -> Self {
        chunks.retain(|chunk| !chunk.is_empty());
        if chunks.is_empty() {
            chunks.push(new_empty_array(data_type));
        }
        Self { chunks, is_scalar: false }
    }

    pub fn data_type(&self) -> &DataType {
        self.chunks[0].data_type()
    }

    pub fn rows(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    /// Returns all the rows in one array, which is a copy only if there are several chunks. Several
    /// chunks are decoded first, since their dictionary keys or run ends may be too narrow for the
    /// whole column.
    pub fn whole(&self) -> PyResult<ArrayRef> {
        match &self.chunks[..] {
            [only] => Ok(only.clone()),
            chunks => {
                let chunks = chunks.iter().map(decoded).collect::<anyhow::Result<Vec<_>>>();
                concat_arrays(&chunks.map_err(from_report)?)
            }
        }
    }

    /// Returns a scalar's value, or fails if it is null.
    pub fn number(&self) -> PyResult<Number> {
        let number = Number::from_row(&self.clone().require_numbers()?.chunks[0], 0);
        let number = number.map_err(to_python)?;
        number.ok_or_else(|| PyValueError::new_err("a null is not a number"))
    }

    /// Fails with the core's advice unless the type is one that it compares.
    pub fn require_numbers_or_times(self) -> PyResult<Self> {
        if exactcmp::is_time(self.data_type()) { Ok(self) } else { self.require_numbers() }
    }

    pub fn require_numbers(self) -> PyResult<Self> {
        if exactcmp::is_numeric(self.data_type()) {
            return Ok(self);
        }
        let refusal = exactcmp::promote(&self.chunks[0]).err().map(to_python);
        Python::attach(|py| {
            Err(PyTypeError::new_err(refusal.map(|error| error.value(py).to_string())))
        })
    }
}

pub fn concat_arrays(chunks: &[ArrayRef]) -> PyResult<ArrayRef> {
    require_room(chunks.iter().map(|chunk| plain_bytes(chunk)).sum()).map_err(to_python)?;
    let chunks: Vec<_> = chunks.iter().map(AsRef::as_ref).collect();
    arrow_select::concat::concat(&chunks).map_err(to_python)
}

/// Expands a dictionary or run-end chunk into a plain one. Encoded strings get 64-bit offsets,
/// since they may need them once expanded.
pub fn decoded(chunk: &ArrayRef) -> anyhow::Result<ArrayRef> {
    if !chunk.data_type().is_primitive() {
        require_room(2 * plain_bytes(chunk))?;
    }
    let large = match plain_type(chunk.data_type()) {
        same if same == chunk.data_type() => return plain(chunk),
        DataType::Utf8 => DataType::LargeUtf8,
        DataType::Binary => DataType::LargeBinary,
        _ => return plain(chunk),
    };
    let (values, rows) = stored(chunk, None);
    Ok(match values.len() < rows.len() {
        true => take(&arrow_cast::cast(&values, &large)?, &rows, None)?,
        false => arrow_cast::cast(&take(&values, &rows, None)?, &large)?,
    })
}

/// A column of nothing but nulls.
#[pyfunction]
pub fn nulls(rows: usize) -> Column {
    Column::new(Arc::new(NullArray::new(rows)))
}

/// Some rows of a column, or a scalar.
pub struct Part {
    pub array: ArrayRef,
    pub is_scalar: bool,
}

impl Datum for Part {
    fn get(&self) -> (&dyn Array, bool) {
        (self.array.as_ref(), self.is_scalar)
    }
}
