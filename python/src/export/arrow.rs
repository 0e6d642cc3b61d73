//! Hands results to other libraries through the Arrow PyCapsule interface.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::{Array, ArrayIterator};
use arrow_schema::{DataType, Field};
use exactcmp::wide;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};
use pyo3_arrow::ffi::{to_array_pycapsules, to_stream_pycapsule};

use crate::column::{Column, concat_arrays};
use crate::runtime::errors::to_python;

/// A result for any library that reads the Arrow PyCapsule interface.
#[pyclass(frozen, module = "exactcmp")]
pub struct ArrowColumn(pub Column);

impl ArrowColumn {
    fn field(&self) -> Arc<Field> {
        Arc::new(Field::new("", self.0.data_type().clone(), true))
    }
}

// A requested schema is ignored, as the interface allows: casting to it could round.
#[pymethods]
impl ArrowColumn {
    fn __len__(&self) -> usize {
        self.0.rows()
    }

    #[pyo3(signature = (requested_schema=None))]
    #[allow(unused_variables)]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        Ok(to_array_pycapsules(py, self.field(), &concat_arrays(&self.0.chunks)?, None)?)
    }

    #[pyo3(signature = (requested_schema=None))]
    #[allow(unused_variables)]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let chunks = ArrayIterator::new(self.0.chunks.clone().into_iter().map(Ok), self.field());
        Ok(to_stream_pycapsule(py, Box::new(chunks), None)?)
    }
}

/// One chunk as Polars wants it: branches as their codes, and 128-bit integers in its own formats.
#[pyclass(frozen, module = "exactcmp._native")]
pub struct PolarsChunk {
    array: Arc<dyn Array>,
    format: Option<&'static str>,
}

impl PolarsChunk {
    pub fn new(chunk: &Arc<dyn Array>) -> PyResult<Self> {
        let bytes = || chunk.as_struct().column(0).clone();
        let (array, format) = match chunk.data_type() {
            DataType::Dictionary(..) => {
                (chunk.as_any_dictionary().keys().slice(0, chunk.len()), None)
            }
            DataType::Decimal32(_, 0..) | DataType::Decimal64(_, 0..) => (chunk.clone(), None),
            DataType::Decimal128(precision, scale @ 0..) if scale.unsigned_abs() <= *precision => {
                (chunk.clone(), None)
            }
            other if !other.is_decimal() && !other.is_nested() => (chunk.clone(), None),
            other if *other == wide::int128_type() => (bytes(), Some("_pli128")),
            other if *other == wide::uint128_type() => (bytes(), Some("_plu128")),
            other => {
                let name = exactcmp::internal::type_name(other);
                return Err(PyTypeError::new_err(format!("Polars has no type for {name}")));
            }
        };
        Ok(Self { array, format })
    }

    pub fn field(&self, name: &str) -> PyResult<FFI_ArrowSchema> {
        let schema = match self.format {
            Some(format) => FFI_ArrowSchema::try_new(format, Vec::new(), None),
            None => FFI_ArrowSchema::try_from(self.array.data_type()),
        };
        schema.and_then(|schema| schema.with_name(name)).map_err(to_python)
    }

    pub fn exported(&self) -> FFI_ArrowArray {
        FFI_ArrowArray::new(&self.array.to_data())
    }
}

#[pymethods]
impl PolarsChunk {
    #[pyo3(signature = (requested_schema=None))]
    #[allow(unused_variables)]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        Ok((
            PyCapsule::new_with_value(py, self.field("")?, c"arrow_schema")?,
            PyCapsule::new_with_value(py, self.exported(), c"arrow_array")?,
        ))
    }
}
