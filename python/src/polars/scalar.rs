//! Encodes a scalar as text, so that a Polars plan can carry it. Polars' own literals could round
//! it.

use arrow_schema::DataType;
use exactcmp::Number;
use half::f16;
use num_bigint::BigInt;
use pyo3::prelude::*;

use crate::column::{Column, nulls};
use crate::runtime::errors::to_python;

/// Encodes a scalar as `null`, `exponent:digits` or `float type:bits`. The digits are hexadecimal,
/// because that conversion takes linear time at any length.
#[pyfunction]
pub fn scalar_text(scalar: &Column) -> PyResult<String> {
    let Some(number) = Number::from_row(&scalar.chunks[0], 0).map_err(to_python)? else {
        return Ok("null".into());
    };
    if let Some((unscaled, exponent)) = number.as_decimal() {
        return Ok(format!("{exponent}:{unscaled:x}"));
    }
    // Take the float's type from the number, since the column's type may be an encoded one.
    let width = number.to_scalar().into_inner().data_type().clone();
    Ok(format!("{width}:{:x}", number.as_float().unwrap_or_default().to_bits()))
}

/// Decodes the text that `scalar_text` wrote.
pub fn read(text: &str) -> Option<Column> {
    let column = match text.split_once(':') {
        None => nulls(1),
        Some((kind, digits)) => Column::new(number(kind, digits)?.to_scalar().into_inner()),
    };
    Some(Column { is_scalar: true, ..column })
}

fn number(kind: &str, digits: &str) -> Option<Number> {
    if let Ok(exponent) = kind.parse() {
        return Some(Number::decimal(BigInt::parse_bytes(digits.as_bytes(), 16)?, exponent));
    }
    let float = f64::from_bits(u64::from_str_radix(digits, 16).ok()?);
    Some(match kind.parse().ok()? {
        DataType::Float16 => f16::from_f64(float).into(),
        DataType::Float32 => (float as f32).into(),
        _ => float.into(),
    })
}
