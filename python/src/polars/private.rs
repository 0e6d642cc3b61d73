//! Every use of Polars' private methods. They are several times as quick on a few rows as its public
//! ones, and any release may change them. So they are tried on a known Series first, and the public
//! way is taken if that fails.

use std::panic::AssertUnwindSafe;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Float64Array, Int64Array};
use arrow_buffer::Buffer;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyString};

use crate::column::Column;
use crate::column::pending::PendingColumn;
use crate::import::numpy::primitive;
use crate::import::polars::from_polars;
use crate::ops::compare::compare;
use crate::polars::series::Series;

/// It exists only once the private methods have passed their trial.
#[pyclass(frozen, module = "exactcmp._native")]
pub struct PolarsInternals {
    /// `polars.Series._import`, which takes a Series over from an address.
    import: Py<PyAny>,
}

/// `None` if the private methods of `polars.Series` do not do what this module relies on.
#[pyfunction]
pub fn polars_internals(series_class: &Bound<PyAny>) -> Option<PolarsInternals> {
    const KNOWN: [i64; 3] = [(1 << 53) + 1, -7, 0];
    let known = series_class.call1(("known", KNOWN)).ok()?;
    // Only the addresses are compared, so a wrong one is never read.
    let address = |column: &Column| {
        let values = column.chunks.first()?.as_primitive_opt::<Int64Type>()?.values();
        Some((values.as_ptr(), values.len()))
    };
    let (exported, borrowed) = (from_polars(&known).ok()?, read(&known.getattr("_s").ok()?)?);
    (address(&exported)? == address(&borrowed)?).then_some(())?;

    let import = series_class.getattr("_import").ok()?;
    let copy = hand_over("known", &exported, &import).ok()?;
    let values: [i64; 3] = copy.call_method0("to_list").ok()?.extract().ok()?;
    let is_same = values == KNOWN && copy.getattr("name").ok()?.eq("known").ok()?;
    is_same.then(|| PolarsInternals { import: import.unbind() })
}

#[pymethods]
impl PolarsInternals {
    /// Computes a column as a Series. The name must have no NUL, since it crosses as a C string.
    fn series<'py>(
        &self,
        py: Python<'py>,
        pending: &PendingColumn,
        name: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        hand_over(name, &pending.to_column(py)?, self.import.bind(py))
    }

    /// Compares a Series with another or with a scalar, in one call. Unusual operands, and those that
    /// are errors, are passed to `general`.
    #[pyo3(signature = (general, operation, left, right, nan, strategy, /))]
    fn compare<'py>(
        &self,
        general: &Bound<'py, PyAny>,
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
            let name =
                series.call_method0(intern!(py, "name")).ok()?.cast_into::<PyString>().ok()?;
            // A name crosses as a C string.
            name.to_str().ok().filter(|name| !name.contains('\0'))?;
            let (nan, strategy) = (nan.extract().ok()?, strategy.extract().ok()?);
            let pending = compare(operation, &read(&series)?, &other, nan, strategy, None).ok()?;
            Some((name, pending))
        };
        match plan() {
            Some((name, pending)) => self.series(py, &pending, name.to_str()?),
            None => general.call1((operation, left, right, nan, strategy)),
        }
    }
}

fn hand_over<'py>(
    name: &str,
    column: &Column,
    import: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut series = Series::new(name, &column.chunks)?;
    import.call1(((&raw mut series).expose_provenance(),))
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
