//! Typed cells as text that reads back as the same value.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, LargeBinaryArray};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_json::writer::{EncoderOptions, make_encoder};
use arrow_schema::{DataType, Field};
use exactcmp::Number;

use crate::layouts::{is_bytes, plain, validity};

/// Writing out digits takes quadratic time. This is well over the 10,000 that text may hold.
const MAX_SHOWN_BITS: u64 = 1 << 16;

/// A number for a report, as Python prints it.
pub fn number(number: &Number) -> String {
    match number.as_decimal() {
        Some((unscaled, _)) if unscaled.bits() > MAX_SHOWN_BITS => {
            format!("a number of {} bits", unscaled.bits())
        }
        _ => number.to_string(),
    }
}

/// Each cell as a CSV file would hold it, before quoting. Nested values are JSON.
pub fn as_text(array: &ArrayRef) -> Result<LargeBinaryArray> {
    let array = plain(array)?;
    match array.data_type() {
        bytes if is_bytes(bytes) => {
            Ok(arrow_cast::cast(&array, &DataType::LargeBinary)?.as_binary().clone())
        }
        // The shortest text of a narrow float would read back as another float64.
        DataType::Float16 | DataType::Float32 => {
            as_text(&(Arc::new(exactcmp::promote(&array)?) as ArrayRef))
        }
        wide if wide.is_nested() && exactcmp::is_numeric(wide) => each_cell(&array, |row, out| {
            Ok(Number::from_row(&array, row)?.map_or(Ok(()), |number| write!(out, "{number}"))?)
        }),
        nested if nested.is_nested() && !matches!(nested, DataType::Union(..)) => as_json(&array),
        _ => {
            let options = FormatOptions::new().with_display_error(false);
            let formatter = ArrayFormatter::try_new(&array, &options)?;
            let mut text = String::new();
            each_cell(&array, |row, out| {
                text.clear();
                formatter.value(row).write(&mut text)?;
                Ok(out.write_all(text.as_bytes())?)
            })
        }
    }
}

/// Each cell as a JSON value, with NaN and the infinities as Python writes them.
pub fn as_json(array: &ArrayRef) -> Result<LargeBinaryArray> {
    let array = plain(array)?;
    if exactcmp::is_numeric(array.data_type()) {
        let texts = as_text(&array)?;
        return Ok(texts.iter().map(|text| text.map(json_spelling)).collect());
    }
    let field = Arc::new(Field::new("", array.data_type().clone(), true));
    let options = EncoderOptions::default().with_explicit_nulls(true);
    let mut encoder = make_encoder(&field, &array, &options)?;
    each_cell(&array, |row, out| {
        encoder.encode(row, out);
        Ok(())
    })
}

fn json_spelling(number: &[u8]) -> &[u8] {
    match number {
        b"nan" => b"NaN",
        b"inf" => b"Infinity",
        b"-inf" => b"-Infinity",
        other => other,
    }
}

fn each_cell(
    array: &dyn Array,
    mut write: impl FnMut(usize, &mut Vec<u8>) -> Result<()>,
) -> Result<LargeBinaryArray> {
    let (mut cells, mut cell) = (LargeBinaryBuilder::new(), Vec::new());
    for (row, is_valid) in validity(array).iter().enumerate() {
        cell.clear();
        if is_valid {
            write(row, &mut cell)?;
        }
        cells.append_option(is_valid.then_some(&cell));
    }
    Ok(cells.finish())
}
