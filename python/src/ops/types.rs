//! Resolves the numeric types that a caller names, and turns a comparison with a scalar into a
//! bound in such a type.

use arrow_schema::{DataType, TimeUnit};
use exactcmp::{Bound as Condition, Number, Options, time_as_number};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3_arrow::PyField;

use crate::column::Column;
use crate::export::objects;
use crate::ops::times::unit_for;
use crate::runtime::errors::to_python;

#[pyclass(frozen, module = "exactcmp._native")]
pub struct Type(pub DataType);

#[pymethods]
impl Type {
    /// The type's name, in the form that `type_named` accepts.
    #[getter]
    fn name(&self) -> String {
        exactcmp::internal::type_name(&self.0)
    }

    #[getter]
    fn is_time(&self) -> bool {
        exactcmp::is_time(&self.0)
    }
}

#[pyfunction]
pub fn type_named(name: &str) -> PyResult<Type> {
    exactcmp::internal::type_named(name).map(Type).ok_or_else(|| {
        PyTypeError::new_err(format!(
            "{name:?} is not a numeric type: expected float16, float32, float64, int8 to int128, \
             uint8 to uint128, bigint or decimal(precision, scale)"
        ))
    })
}

#[pyfunction]
pub fn type_of_column(column: &Column) -> Type {
    Type(column.data_type().clone())
}

/// Reads the type of an object with `__arrow_c_schema__`, which must be of numbers or of times.
#[pyfunction]
pub fn type_of_schema(schema: PyField) -> PyResult<Type> {
    let field = schema.into_inner();
    let is_compared =
        exactcmp::is_numeric(field.data_type()) || exactcmp::is_time(field.data_type());
    match is_compared && field.extension_type_name().is_none() {
        true => Ok(Type(field.data_type().clone())),
        false => {
            let name = field.extension_type_name().map(str::to_owned);
            let name = name.unwrap_or_else(|| field.data_type().to_string());
            Err(PyTypeError::new_err(format!("{name} is not a numeric type")))
        }
    }
}

/// Rewrites `column <operator> value` as an equivalent test in the column's own type. Returns
/// `(operator, value)`, or a `bool` if every value of the type gives the same answer. A time comes
/// as its ticks.
#[pyfunction]
pub fn bound(
    py: Python,
    operator: &str,
    value: &Column,
    data_type: &Type,
    nan: &str,
    unit: Option<&str>,
) -> PyResult<Py<PyAny>> {
    let unit = unit_for(&[&data_type.0, value.data_type()], unit)?;
    let value = time_as_number(&value.chunks[0], unit.unwrap_or(TimeUnit::Second));
    let value = value.and_then(|value| Number::from_row(&value, 0)).map_err(to_python)?;
    let value = value.ok_or_else(|| PyValueError::new_err("a null has no bound"))?;
    let options = Options::new().with_nan(nan.parse().map_err(to_python)?).with_unit(unit);
    let operator = operator.parse().map_err(to_python)?;
    match options.bound(operator, &value, &data_type.0).map_err(to_python)? {
        Condition::Always(answer) => answer.into_py_any(py),
        Condition::Compare(operator, scalar) => {
            let mut scalar = scalar.into_inner();
            if exactcmp::is_time(scalar.data_type()) {
                scalar = arrow_cast::cast(&scalar, &DataType::Int64).map_err(to_python)?;
            }
            let value = objects::to_list(py, &Column::new(scalar))?.get_item(0)?;
            (operator.name(), value).into_py_any(py)
        }
    }
}
