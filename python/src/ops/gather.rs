//! Fetches rows by their numbers, for the frames that a join gives.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, Int64Array};
use arrow_schema::DataType;
use exactcmp::internal::{require_room, viewed};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::column::Column;
use crate::runtime::errors::to_python;
use crate::runtime::pool;

/// The values at `rows`, with a null for a null. It is `None` unless the values have 64 bits and no
/// nulls: the libraries take those on one thread, and into pages that are new to the process.
#[pyfunction]
pub fn gather(py: Python, values: &Column, rows: &Column) -> PyResult<Option<Column>> {
    let has_nulls = values.chunks.iter().any(|chunk| chunk.null_count() > 0);
    if has_nulls || values.data_type().primitive_width() != Some(8) {
        return Ok(None);
    }
    let (words, rows) =
        (viewed(&values.whole()?, DataType::Int64).map_err(to_python)?, rows.whole()?);
    let words = words.as_primitive::<Int64Type>().values();
    let rows = rows.as_primitive_opt::<Int64Type>();
    let rows = rows.ok_or_else(|| PyTypeError::new_err("row numbers must be int64"))?;
    require_room(8 * rows.len()).map_err(to_python)?;
    // Any number may lie under a null.
    let word = |&row: &i64| words.get(row as usize).copied().unwrap_or_default();
    let found: Vec<i64> = pool::install(py, rows.len(), || {
        Ok(match rows.len() > pool::SERIAL_ROWS {
            true => rows.values().par_iter().with_min_len(pool::SERIAL_ROWS).map(word).collect(),
            false => rows.values().iter().map(word).collect(),
        })
    })?;
    let found = Int64Array::new(found.into(), rows.nulls().cloned());
    viewed(&found, values.data_type().clone()).map(|it| Some(Column::new(it))).map_err(to_python)
}
