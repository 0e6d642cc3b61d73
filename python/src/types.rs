//! Numeric types that the caller names, and bounds in them.

use arrow_schema::DataType;
use exactcmp::{Bound as Condition, Number, Options, wide};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3_arrow::PyField;

use crate::column::Column;
use crate::errors::to_python;
use crate::to_objects;

#[pyclass(frozen, module = "exactcmp._native")]
pub struct Type(pub DataType);

#[pyfunction]
pub fn type_named(name: &str) -> PyResult<Type> {
    let compact = name.to_ascii_lowercase().replace(' ', "");
    Ok(Type(match compact.as_str() {
        "int128" => wide::int128_type(),
        "uint128" => wide::uint128_type(),
        "bigint" => wide::bigint_type(),
        other => primitive(other).or_else(|| decimal(other)).ok_or_else(|| {
            PyTypeError::new_err(format!(
                "{name:?} is not a numeric type: expected float16, float32, float64, int8 to \
                 int128, uint8 to uint128, bigint or decimal(precision, scale)"
            ))
        })?,
    }))
}

fn primitive(name: &str) -> Option<DataType> {
    use DataType::*;
    [Float16, Float32, Float64, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64]
        .into_iter()
        .find(|data_type| data_type.to_string().eq_ignore_ascii_case(name))
}

fn decimal(name: &str) -> Option<DataType> {
    let (width, arguments) = name.strip_prefix("decimal")?.strip_suffix(')')?.split_once('(')?;
    let (precision, scale) = arguments.split_once(',').unwrap_or((arguments, "0"));
    let (precision, scale) = (precision.parse().ok()?, scale.parse().ok()?);
    Some(match (width, precision) {
        ("32", _) => DataType::Decimal32(precision, scale),
        ("64", _) => DataType::Decimal64(precision, scale),
        ("128", _) | ("", ..=38) => DataType::Decimal128(precision, scale),
        ("256" | "", _) => DataType::Decimal256(precision, scale),
        _ => return None,
    })
}

/// From an object with `__arrow_c_schema__`.
#[pyfunction]
pub fn type_of_schema(schema: PyField) -> PyResult<Type> {
    let field = schema.into_inner();
    match exactcmp::is_numeric(field.data_type()) && field.extension_type_name().is_none() {
        true => Ok(Type(field.data_type().clone())),
        false => {
            let name = field.extension_type_name().map(str::to_owned);
            let name = name.unwrap_or_else(|| field.data_type().to_string());
            Err(PyTypeError::new_err(format!("{name} is not a numeric type")))
        }
    }
}

/// `(operator, value)`, or a `bool`.
#[pyfunction]
pub fn bound(
    py: Python,
    operator: &str,
    value: &Column,
    data_type: &Type,
    nan: &str,
) -> PyResult<Py<PyAny>> {
    let value = Number::from_row(&value.chunks[0], 0).map_err(to_python)?;
    let value = value.ok_or_else(|| PyValueError::new_err("a null has no bound"))?;
    let options = Options::new().with_nan(nan.parse().map_err(to_python)?);
    let operator = operator.parse().map_err(to_python)?;
    match options.bound(operator, &value, &data_type.0).map_err(to_python)? {
        Condition::Always(answer) => answer.into_py_any(py),
        Condition::Compare(operator, scalar) => {
            let value = to_objects::to_list(py, &Column::new(scalar.into_inner()))?.get_item(0)?;
            (operator.name(), value).into_py_any(py)
        }
    }
}
