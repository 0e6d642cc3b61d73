//! Encodes a scalar as text, so that a Polars plan can carry it. Polars' own literals could round
//! it.

use arrow_array::Int64Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_cast::cast;
use arrow_schema::DataType;
use exactcmp::Number;
use half::f16;
use num_bigint::BigInt;
use pyo3::prelude::*;

use crate::column::{Column, decoded, nulls};
use crate::runtime::errors::{from_report, to_python};

/// Encodes a scalar as `null`, `exponent:digits`, `float type:bits` or `ticks@time type`. The digits are hexadecimal,
/// because that conversion takes linear time at any length.
#[pyfunction]
pub fn scalar_text(scalar: &Column) -> PyResult<String> {
    if exactcmp::is_time(scalar.data_type()) {
        let time = decoded(&scalar.chunks[0]).map_err(from_report)?;
        let ticks = cast(&time, &DataType::Int64).map_err(to_python)?;
        let ticks = ticks.as_primitive::<Int64Type>().iter().next().flatten();
        return Ok(ticks.map_or_else(|| "null".into(), |it| format!("{it}@{}", time.data_type())));
    }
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
    let column = match (text.split_once('@'), text.split_once(':')) {
        (Some((ticks, time)), _) => {
            let ticks = Int64Array::from(vec![ticks.parse::<i64>().ok()?]);
            Column::new(cast(&ticks, &time.parse().ok()?).ok()?)
        }
        (_, None) => nulls(1),
        (_, Some((kind, digits))) => Column::new(number(kind, digits)?.to_scalar().into_inner()),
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
