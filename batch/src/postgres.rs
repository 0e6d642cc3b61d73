//! Reads PostgreSQL's NUMERIC, which its ADBC driver gives as strings of an opaque type.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use arrow_array::{Array, ArrayRef, Decimal128Array};
use arrow_schema::{DataType, Field};
use exactcmp::{ColumnBuilder, Number};

use crate::formatting::as_text;
use crate::terminal::reason;

const MOST_DIGITS: u8 = 38;

pub fn is_numeric_field(field: &Field) -> bool {
    let names = |word| field.extension_type_metadata().is_some_and(|it| it.contains(word));
    field.extension_type_name() == Some("arrow.opaque")
        && crate::layouts::is_bytes(field.data_type())
        && [r#""numeric""#, r#""PostgreSQL""#].into_iter().all(names)
}

/// The type of a column whose batches [`decimals`] reads: decimals of any size and scale.
pub fn any_decimal() -> DataType {
    let mut column = ColumnBuilder::new();
    column.push(Number::decimal(1.into(), -1));
    column.finish().data_type().clone()
}

/// The number that each string spells, or its NaN or infinity. The type depends on the values.
pub fn decimals(strings: &ArrayRef) -> Result<ArrayRef> {
    let cells = as_text(strings)?;
    let first = cells.iter().flatten().next().and_then(unscaled);
    let of_one_scale = first.and_then(|(_, scale)| {
        let read = |cell: Option<&[u8]>| match cell {
            Some(cell) => unscaled(cell).filter(|it| it.1 == scale).map(|it| it.0),
            None => Some(0),
        };
        let values = cells.iter().map(read).collect::<Option<Vec<_>>>()?;
        let values = Decimal128Array::new(values.into(), cells.nulls().cloned());
        values.with_precision_and_scale(MOST_DIGITS, scale).ok()
    });
    match of_one_scale {
        Some(values) => Ok(Arc::new(values)),
        None => Ok(pushed(ColumnBuilder::new(), strings)?.finish()),
    }
}

/// Like [`decimals`], but always of one type, as the items of lists must be.
pub fn decimals_in_one_type(strings: &ArrayRef) -> Result<ArrayRef> {
    // These two rows call for the widest type.
    let mut column = ColumnBuilder::new();
    column.push(Number::decimal(1.into(), -1));
    column.push(f64::NAN);
    Ok(pushed(column, strings)?.finish().slice(2, strings.len()))
}

fn pushed(mut column: ColumnBuilder, strings: &ArrayRef) -> Result<ColumnBuilder> {
    for cell in &as_text(strings)? {
        match cell.map(str::from_utf8).transpose()?.map(Number::parse_decimal) {
            Some(number) => column.push(number.map_err(|error| anyhow!(reason(error)))?),
            None => column.push_null(),
        }
    }
    Ok(column)
}

/// The digits of a plain decimal as an integer, and how many follow its point.
fn unscaled(cell: &[u8]) -> Option<(i128, i8)> {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    let point = digits.iter().position(|&byte| byte == b'.').unwrap_or(digits.len());
    let (whole, fraction) = (&digits[..point], digits.get(point + 1..).unwrap_or_default());
    (1..=MOST_DIGITS.into()).contains(&(whole.len() + fraction.len())).then_some(())?;
    let value = whole.iter().chain(fraction).try_fold(0_i128, |value, byte| {
        byte.is_ascii_digit().then(|| 10 * value + i128::from(byte - b'0'))
    })?;
    Some((if digits.len() < cell.len() { -value } else { value }, fraction.len() as i8))
}
