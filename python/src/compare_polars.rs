//! Compares Polars Series in one call, through the form that Polars exchanges with its plugins.

use std::mem::MaybeUninit;
use std::sync::Arc;

use arrow_array::{Float64Array, Int64Array};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyString};

use crate::column::Column;
use crate::compare::compare;
use crate::pending::PendingColumn;
use crate::polars_series::Series;

/// `general` gets all that is unusual or wrong. `object_type` is `polars.Object`, which cannot be
/// exported, and `import` is `polars.Series._import`.
#[pyfunction]
#[pyo3(signature = (general, object_type, import, operation, left, right, nan, strategy, /))]
#[allow(clippy::too_many_arguments)]
pub fn compare_polars<'py>(
    general: &Bound<'py, PyAny>,
    object_type: &Bound<'py, PyAny>,
    import: &Bound<'py, PyAny>,
    operation: &Bound<'py, PyString>,
    left: &Bound<'py, PyAny>,
    right: &Bound<'py, PyAny>,
    nan: &Bound<'py, PyAny>,
    strategy: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let plan = || -> Option<(String, PendingColumn)> {
        let operation = operation.to_str().ok().filter(|&name| name != "classify")?;
        let other = match left.get_type().is(right.get_type()) {
            true => exported(right, object_type)?.1,
            false => scalar(right)?,
        };
        let (name, column) = exported(left, object_type)?;
        let pending =
            compare(operation, &column, &other, nan.extract().ok()?, strategy.extract().ok()?);
        Some((name, pending.ok()?))
    };
    match plan() {
        Some((name, pending)) => Series::new(&name, &pending.to_column(left.py())?.chunks)?.give(import),
        None => general.call1((operation, left, right, nan, strategy)),
    }
}

fn exported(series: &Bound<PyAny>, object_type: &Bound<PyAny>) -> Option<(String, Column)> {
    let py = series.py();
    let inner = series.getattr(intern!(py, "_s")).ok()?;
    let is_object = inner.call_method0(intern!(py, "dtype")).ok()?.get_type().is(object_type);
    // A name crosses as a C string.
    let name = inner.call_method0(intern!(py, "name")).ok()?;
    if is_object || name.extract::<&str>().ok()?.contains('\0') {
        return None;
    }
    let mut out = MaybeUninit::<Series>::zeroed();
    inner.call_method1(intern!(py, "_export"), (out.as_mut_ptr().expose_provenance(),)).ok()?;
    // SAFETY: Polars has written a live series there.
    let (name, column) = unsafe { out.assume_init_mut().take() };
    Some((name, column.and_then(Column::require_numbers).ok()?))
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
