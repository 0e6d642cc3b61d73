//! Reads text as the other side's type.

use anyhow::Result;
use arrow_array::timezone::Tz;
use arrow_array::{Array, ArrayRef, LargeBinaryArray};
use arrow_schema::DataType;
use exactcmp::Number;
use half::f16;
use uuid::Uuid;

use super::class::Class;
use super::times;
use crate::batch::is_decimal;
use crate::layouts::mapped;
use crate::spelling::{has_point, printing};
use crate::{Form, Text};

pub const UUID: DataType = DataType::FixedSizeBinary(16);

/// The cells that are values of `stored`, as the numbers that stand for them. `numbers` is how
/// they read by themselves. `None` if the type's values are not compared as numbers.
pub fn as_numbers(numbers: &ArrayRef, text: &Text, stored: &DataType) -> Result<Option<ArrayRef>> {
    let parsed = |parse: &dyn Fn(usize, &str) -> Option<i128>| {
        let cell = |row| parse(row, str::from_utf8(text.get(row)?).ok()?.trim());
        times::whole((0..numbers.len()).map(cell).collect())
    };
    Ok(Some(match (Class::of(stored), stored) {
        (Class::Number, DataType::Float32) => reread(numbers, text, as_float32)?,
        (Class::Number, DataType::Float16) => reread(numbers, text, as_float16)?,
        (Class::Number, _) if is_decimal(stored) => reread(numbers, text, as_decimal)?,
        (Class::Number, _) => numbers.clone(),
        (Class::Boolean, _) => parsed(&|row, cell| match cell.to_ascii_lowercase().as_str() {
            _ if text.is(row, Form::String) => None,
            "true" | "t" | "1" => Some(1),
            "false" | "f" | "0" => Some(0),
            _ => None,
        }),
        (Class::Time, _) => parsed(&|_, cell| times::read_time(cell)),
        (_, DataType::Duration(unit)) => parsed(&|_, cell| times::read_duration(*unit, cell)),
        (Class::Instant, DataType::Timestamp(_, Some(zone))) => {
            let zone = zone.parse::<Tz>().ok();
            parsed(&|_, cell| times::read_instant(zone.as_ref()?, cell))
        }
        (Class::WallClock, _) => {
            let utc = "+00:00".parse()?;
            parsed(&|_, cell| times::read_wall_clock(&utc, cell))
        }
        _ => return Ok(None),
    }))
}

/// No later row can show what a key's integers are, so they stay integers.
pub fn as_narrow_key(numbers: &ArrayRef, text: &Text, stored: &DataType) -> Result<ArrayRef> {
    let read = if *stored == DataType::Float32 { as_float32 } else { as_float16 };
    reread(numbers, text, |cell, number| read(cell, number).filter(|_| has_point(cell)))
}

/// `read` takes a cell's text and its number, and gives another number if there is a better one.
fn reread(
    numbers: &ArrayRef,
    text: &Text,
    read: impl Fn(&[u8], &Number) -> Option<Number>,
) -> Result<ArrayRef> {
    mapped(numbers, |row, number| {
        text.get(row).and_then(|cell| read(cell, &number)).or(Some(number))
    })
}

/// A number that was read from a cell, in Python's notation with the cell's own digits.
fn plain_text(cell: &[u8], number: &Number) -> Option<String> {
    match number.as_float() {
        Some(float) => printing(cell, float),
        None => Some(number.to_string()),
    }
}

fn as_decimal(cell: &[u8], number: &Number) -> Option<Number> {
    Number::parse_decimal(&printing(cell, number.as_float()?)?).ok()
}

/// The float32 that the cell is a printing of, widened so that the column keeps one type.
fn as_float32(cell: &[u8], number: &Number) -> Option<Number> {
    let float: f32 = plain_text(cell, number)?.parse().ok()?;
    printing(cell, float).map(|_| f64::from(float).into())
}

fn as_float16(cell: &[u8], number: &Number) -> Option<Number> {
    let float = f16::from_f64(plain_text(cell, number)?.parse().ok()?).to_f64();
    printing(cell, float).map(|_| float.into())
}

/// With the 16 bytes in place of each UUID's usual text.
pub fn with_uuids_as_bytes(cells: &LargeBinaryArray) -> LargeBinaryArray {
    let read = |cell: &[u8]| match Uuid::try_parse_ascii(cell) {
        Ok(uuid) => uuid.as_bytes().to_vec(),
        Err(_) => cell.to_vec(),
    };
    cells.iter().map(|cell| cell.map(read)).collect()
}

/// Whether a cell spells these bytes: in hexadecimal if it is a string, as `filter` writes JSON,
/// with DuckDB's `\xFF` escapes, or as Python's `b'...'`.
pub fn spells_bytes(text: &Text, row: usize, bytes: &[u8]) -> bool {
    let Some(cell) = text.get(row) else { return false };
    let is_hexadecimal = text.is(row, Form::String)
        && cell.len() == 2 * bytes.len()
        && cell.chunks(2).zip(bytes).all(|(digits, &byte)| hexadecimal(digits) == Some(byte));
    let escaped = match cell {
        [b'b', b'\'', inside @ .., b'\''] | [b'b', b'"', inside @ .., b'"'] => inside,
        _ => cell,
    };
    is_hexadecimal || unescaped(escaped).is_some_and(|spelt| spelt == bytes)
}

fn hexadecimal(digits: &[u8]) -> Option<u8> {
    digits
        .iter()
        .try_fold(0, |byte, &digit| Some(byte << 4 | char::from(digit).to_digit(16)? as u8))
}

fn unescaped(mut cell: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *cell {
            [] => return Some(bytes),
            [b'\\', b'x', high, low, ..] => (hexadecimal(&[high, low])?, 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte @ (b'\\' | b'\''), ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        cell = &cell[length..];
    }
}
