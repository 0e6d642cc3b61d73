//! An operand: Arrow chunks that usually borrow another library's memory.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Datum, DictionaryArray, NullArray, new_empty_array};
use arrow_schema::DataType;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::errors::to_python;
use crate::job::Job;

#[pyclass(frozen, module = "exactcmp._native")]
#[derive(Clone)]
pub struct Column {
    /// At least one, and none empty unless it is the only one.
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

    /// All the rows in one array, copied only if there are several chunks.
    pub fn whole(&self) -> PyResult<ArrayRef> {
        match &self.chunks[..] {
            [only] => Ok(only.clone()),
            chunks => {
                let chunks: Vec<_> = chunks.iter().map(AsRef::as_ref).collect();
                arrow_select::concat::concat(&chunks).map_err(to_python)
            }
        }
    }

    /// Fails with the core's advice unless the type is one that it compares.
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

#[pymethods]
impl Column {
    fn __len__(&self) -> usize {
        self.rows()
    }

    /// The column's one row, as a scalar.
    fn scalar(&self) -> PyResult<Self> {
        match self.rows() {
            1 => Ok(Self { is_scalar: true, ..self.clone() }),
            rows => Err(PyValueError::new_err(format!("a scalar has one row, not {rows}"))),
        }
    }

    /// The job of giving the rows as they are.
    fn job(&self) -> PyResult<Job> {
        Job::ready(self.clone())
    }

    /// The same rows, in memory that the caller cannot change.
    fn copied(&self) -> PyResult<Self> {
        let whole = self.whole()?;
        // Concatenating one array would only share it.
        let halves = [whole.slice(0, whole.len()), whole.slice(0, 0)];
        let copy = arrow_select::concat::concat(&[&halves[0], &halves[1]]);
        Ok(Self::new(copy.map_err(to_python)?))
    }

    /// Whether it is of the Null type, which goes with numbers and anything else.
    #[getter]
    fn is_untyped(&self) -> bool {
        self.data_type().is_null()
    }

    /// The rows at `codes`, a column of int64, as a dictionary over this column.
    fn at(&self, codes: &Self) -> PyResult<Self> {
        let codes = codes.whole()?;
        let codes = codes
            .as_primitive_opt::<Int64Type>()
            .ok_or_else(|| PyTypeError::new_err("codes must be int64"))?;
        Ok(Self::new(Arc::new(
            DictionaryArray::try_new(codes.clone(), self.whole()?).map_err(to_python)?,
        )))
    }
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
