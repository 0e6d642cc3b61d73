//! The methods that Python calls on columns. They are here, and not beside their types, since most
//! of them export.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, DictionaryArray};
use arrow_schema::{DataType, TimeUnit};
use exactcmp::internal::{plain_type, type_name};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::column::pending::PendingColumn;
use crate::column::{Column, concat_arrays, decoded};
use crate::export::arrow::{ArrowColumn, PolarsChunk};
use crate::export::{numpy, objects};
use crate::runtime::errors::{from_report, to_python};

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

    /// Wraps the column as a `PendingColumn`, so that it can be exported in any form.
    fn pending(&self) -> PyResult<PendingColumn> {
        PendingColumn::ready(self.clone())
    }

    /// The same rows, in memory that the caller cannot change.
    fn copied(&self) -> PyResult<Self> {
        let mut chunks = self.decoded()?.chunks;
        // Concatenating one array would only share it.
        chunks.push(chunks[0].slice(0, 0));
        concat_arrays(&chunks).map(Self::new)
    }

    /// The same rows without dictionaries or runs.
    fn decoded(&self) -> PyResult<Self> {
        let chunks = self.chunks.iter().map(decoded).collect::<anyhow::Result<_>>();
        Ok(Self { chunks: chunks.map_err(from_report)?, ..*self })
    }

    /// The name of the column's type, in the form that `type_named` accepts.
    #[getter]
    fn type_name(&self) -> String {
        type_name(self.data_type())
    }

    /// Whether the column has Arrow's Null type, which is compatible with any other type.
    #[getter]
    fn is_untyped(&self) -> bool {
        plain_type(self.data_type()).is_null()
    }

    #[getter]
    fn is_numeric(&self) -> bool {
        exactcmp::is_numeric(self.data_type())
    }

    #[getter]
    fn is_time(&self) -> bool {
        exactcmp::is_time(self.data_type())
    }

    #[getter]
    fn has_nulls(&self) -> bool {
        self.chunks.iter().any(|chunk| chunk.logical_null_count() > 0)
    }

    /// The column, or a `TypeError` if it holds times.
    fn numbers(&self) -> PyResult<Self> {
        self.clone().require_numbers()
    }

    /// Each time as a number of nanoseconds.
    fn nanoseconds(&self) -> PyResult<Self> {
        let counts = exactcmp::time_as_number(&self.whole()?, TimeUnit::Nanosecond);
        counts.map(Self::new).map_err(to_python)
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

#[pymethods]
impl PendingColumn {
    /// The values as a one-dimensional array, and a mask of the nulls if there are any. Branches
    /// come as their codes, and times as their ticks.
    fn to_numpy<'py>(&self, py: Python<'py>) -> PyResult<numpy::Arrays<'py>> {
        numpy::run(py, self)
    }

    fn to_list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        objects::to_list(py, &self.to_column(py)?)
    }

    fn to_arrow(&self, py: Python) -> PyResult<ArrowColumn> {
        self.to_column(py).map(ArrowColumn)
    }

    fn to_polars(&self, py: Python) -> PyResult<Vec<PolarsChunk>> {
        self.to_column(py)?.chunks.iter().map(PolarsChunk::new).collect()
    }

    /// The kind of result: `bool`, `branch`, `time`, `number` if NumPy has the type, or else `object`.
    #[getter]
    fn result(&self) -> &'static str {
        match &self.output {
            DataType::Boolean => "bool",
            DataType::Dictionary(..) => "branch",
            other if other.is_integer() || other.is_floating() => "number",
            other if exactcmp::is_time(other) => "time",
            _ => "object",
        }
    }
}
