//! Compares Polars Series in one call, through Polars' private methods.

use std::panic::AssertUnwindSafe;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{Float64Array, Int64Array};
use arrow_buffer::Buffer;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyString};

use crate::column::Column;
use crate::compare::compare;
use crate::from_numpy::primitive;
use crate::from_polars::from_polars;
use crate::pending::PendingColumn;
use crate::polars_series::Series;

/// `general` gets all that is unusual or wrong. `import` is `polars.Series._import`.
#[pyfunction]
#[pyo3(signature = (general, import, operation, left, right, nan, strategy, /))]
pub fn compare_polars<'py>(
    general: &Bound<'py, PyAny>,
    import: &Bound<'py, PyAny>,
    operation: &Bound<'py, PyString>,
    left: &Bound<'py, PyAny>,
    right: &Bound<'py, PyAny>,
    nan: &Bound<'py, PyAny>,
    strategy: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = left.py();
    let plan = || -> Option<(Bound<PyString>, PendingColumn)> {
        let operation = operation.to_str().ok().filter(|&name| name != "classify")?;
        let inner = |series: &Bound<'py, PyAny>| series.getattr(intern!(py, "_s")).ok();
        let other = match left.get_type().is(right.get_type()) {
            true => read(&inner(right)?)?,
            false => scalar(right)?,
        };
        let series = inner(left)?;
        let name = series.call_method0(intern!(py, "name")).ok()?.cast_into::<PyString>().ok()?;
        // A name crosses as a C string.
        name.to_str().ok().filter(|name| !name.contains('\0'))?;
        let (nan, strategy) = (nan.extract().ok()?, strategy.extract().ok()?);
        let pending = compare(operation, &read(&series)?, &other, nan, strategy).ok()?;
        Some((name, pending))
    };
    match plan() {
        Some((name, pending)) => {
            Series::new(name.to_str()?, &pending.to_column(py)?.chunks)?.give(import)
        }
        None => general.call1((operation, left, right, nan, strategy)),
    }
}

/// From Polars' inner object, if it is one chunk of a usual type with no nulls. Exporting it takes
/// longer than Polars' whole comparison of a few rows.
fn read(series: &Bound<PyAny>) -> Option<Column> {
    let py = series.py();
    let dtype = series.call_method0(intern!(py, "dtype")).ok()?.get_type().name().ok()?;
    let (build, width): (fn(_, _) -> _, usize) = match dtype.to_str().ok()? {
        "Float64" => (primitive::<Float64Type>, 8),
        "Float32" => (primitive::<Float32Type>, 4),
        "Int64" => (primitive::<Int64Type>, 8),
        "Int32" => (primitive::<Int32Type>, 4),
        "UInt64" => (primitive::<UInt64Type>, 8),
        "UInt32" => (primitive::<UInt32Type>, 4),
        "Object" => return None,
        _ => return from_polars(series).ok(),
    };
    // A clone shares the memory, and no other thread can append to it.
    let own = series.call_method0(intern!(py, "clone")).ok()?;
    let count = |method| own.call_method0(method).ok()?.extract::<usize>().ok();
    let rows = count(intern!(py, "len"))?;
    if rows == 0 || count(intern!(py, "n_chunks"))? > 1 || count(intern!(py, "null_count"))? > 0 {
        return from_polars(series).ok();
    }
    let address = count(intern!(py, "as_single_ptr")).filter(|address| address % width == 0)?;
    let start = NonNull::new(ptr::with_exposed_provenance_mut(address))?;
    let owner = Arc::new(AssertUnwindSafe(own.unbind()));
    // SAFETY: the one chunk has its rows there for as long as the clone lives.
    let values = unsafe { Buffer::from_custom_allocation(start, rows * width, owner) };
    Some(Column::new(build(values, None)))
}

fn scalar(value: &Bound<PyAny>) -> Option<Column> {
    let column = match value.cast_exact::<PyFloat>() {
        Ok(float) => Column::new(Arc::new(Float64Array::from(vec![float.value()]))),
        Err(_) => {
            let integer: i64 = value.cast_exact::<PyInt>().ok()?.extract().ok()?;
            Column::new(Arc::new(Int64Array::from(vec![integer])))
        }
    };
    Some(Column { is_scalar: true, ..column })
}
