//! Fetches rows by their numbers, for the frames that a join gives.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, Int64Array, StringViewArray};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use exactcmp::internal::{require_room, viewed};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::column::Column;
use crate::runtime::errors::to_python;
use crate::runtime::pool;

/// The values at `rows`, with a null for a null. It is `None` unless the values have no nulls, and
/// are of 64 bits or string views: the libraries take those on one thread, and into pages that are
/// new to the process.
#[pyfunction]
pub fn gather(py: Python, values: &Column, rows: &Column) -> PyResult<Option<Column>> {
    let has_nulls = values.chunks.iter().any(|chunk| chunk.null_count() > 0);
    let are_views = *values.data_type() == DataType::Utf8View;
    if has_nulls || !(are_views || values.data_type().primitive_width() == Some(8)) {
        return Ok(None);
    }
    let (whole, rows) = (values.whole()?, rows.whole()?);
    let rows = rows.as_primitive_opt::<Int64Type>();
    let rows = rows.ok_or_else(|| PyTypeError::new_err("row numbers must be int64"))?;
    let nulls = rows.nulls().cloned();
    if let Some(strings) = whole.as_string_view_opt() {
        let (views, buffers) = (items_at(py, strings.views(), rows)?, strings.data_buffers());
        // SAFETY: each view is one of this array's or is empty, and the buffers are the same.
        let found =
            unsafe { StringViewArray::new_unchecked(views.into(), buffers.to_vec().into(), nulls) };
        return Ok(Some(Column::new(Arc::new(found))));
    }
    let words = viewed(&whole, DataType::Int64).map_err(to_python)?;
    let found = items_at(py, words.as_primitive::<Int64Type>().values(), rows)?;
    let found = viewed(&Int64Array::new(found.into(), nulls), values.data_type().clone());
    found.map(|it| Some(Column::new(it))).map_err(to_python)
}

fn items_at<T: ArrowNativeType>(py: Python, items: &[T], rows: &Int64Array) -> PyResult<Vec<T>> {
    require_room(size_of::<T>() * rows.len()).map_err(to_python)?;
    // Any number may lie under a null.
    let item = |&row: &i64| items.get(row as usize).copied().unwrap_or_default();
    pool::install(py, rows.len(), || {
        Ok(match rows.len() > pool::SERIAL_ROWS {
            true => rows.values().par_iter().with_min_len(pool::SERIAL_ROWS).map(item).collect(),
            false => rows.values().iter().map(item).collect(),
        })
    })
}
