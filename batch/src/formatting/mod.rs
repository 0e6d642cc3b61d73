//! Formats the cells of a typed column as text that reads back as the same value.

mod json;
mod temporal;

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, LargeBinaryArray, LargeStringArray};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, Field};
use exactcmp::Number;

pub use self::json::as_json;
use crate::layouts::{is_bytes, plain, validity};

/// A number with more bits than this is described by its size, because writing out its digits takes
/// quadratic time. The limit is well over the 10,000 digits that a text cell may have.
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
        nested if nested.is_nested() => as_json(&array),
        time if time.is_temporal() => temporal::as_text(&array),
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

/// Formats a column of UUIDs as hyphenated text, and returns any other column unchanged. Only the
/// field's extension type distinguishes UUIDs from other bytes.
pub fn with_uuids_as_text(field: &Field, array: &ArrayRef) -> Result<ArrayRef> {
    if field.extension_type_name() != Some("arrow.uuid") {
        return Ok(array.clone());
    }
    let bytes = plain(array)?;
    let Some(bytes) = bytes.as_fixed_size_binary_opt() else { return Ok(bytes) };
    let texts = each_cell(bytes, |row, out| {
        for (index, byte) in bytes.value(row).iter().enumerate() {
            let hyphen = if matches!(index, 4 | 6 | 8 | 10) { "-" } else { "" };
            write!(out, "{hyphen}{byte:02x}")?;
        }
        Ok(())
    })?;
    Ok(Arc::new(LargeStringArray::try_from_binary(texts)?))
}

/// Builds a text column by calling `write` for each row that is not null.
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
