//! Reads the cells of a text file as values of the other table's type.

use anyhow::Result;
use arrow_array::{Array, ArrayRef, LargeBinaryArray};
use arrow_schema::DataType;
use exactcmp::Number;
use exactcmp::internal::Precision;
use exactcmp_batch::layouts::mapped;
use exactcmp_batch::moments::{has_zone, read_moment};
use exactcmp_batch::spelling::{has_point, number_written};
use exactcmp_batch::{Form, Text, is_decimal};
use uuid::Uuid;

use super::class::Class;
use super::times;

pub const UUID: DataType = DataType::FixedSizeBinary(16);

/// Reads each cell as a value of the type `stored`, and returns the number that stands for it, or a
/// null if the cell is no such value. `numbers` has the cells as they read with no type to go by.
/// Returns `None` if values of that type are not compared as numbers.
pub fn as_numbers(numbers: &ArrayRef, text: &Text, stored: &DataType) -> Result<Option<ArrayRef>> {
    let parsed = |parse: &dyn Fn(usize, &str) -> Option<i128>| {
        let cell = |row| parse(row, str::from_utf8(text.get(row)?).ok()?.trim());
        times::whole((0..numbers.len()).map(cell).collect())
    };
    Ok(Some(match (Class::of(stored), stored) {
        (Class::Number, DataType::Float16 | DataType::Float32) => {
            reread(numbers, text, |cell, number| as_narrow_float(stored, cell, number))?
        }
        (Class::Number, _) if is_decimal(stored) => reread(numbers, text, number_written)?,
        (Class::Number, _) => numbers.clone(),
        (Class::Boolean, _) => parsed(&|row, cell| match cell.to_ascii_lowercase().as_str() {
            _ if text.is(row, Form::String) => None,
            "true" | "t" | "1" => Some(1),
            "false" | "f" | "0" => Some(0),
            _ => None,
        }),
        (Class::Time, _) => parsed(&|_, cell| times::read_time(cell)),
        (_, DataType::Duration(unit)) => parsed(&|_, cell| times::read_duration(*unit, cell)),
        (class @ (Class::Instant | Class::WallClock), _) => {
            let is_zoned = class == Class::Instant;
            parsed(&|_, cell| read_moment(cell).filter(|_| has_zone(cell) == is_zoned))
        }
        _ => return Ok(None),
    }))
}

/// Reads a key's cells against a float32 or float16 column. A cell without a point stays an
/// integer, because a key is hashed at once, before later rows can show that the column holds
/// floats.
pub fn as_narrow_key(numbers: &ArrayRef, text: &Text, stored: &DataType) -> Result<ArrayRef> {
    reread(numbers, text, |cell, number| match has_point(cell) {
        true => as_narrow_float(stored, cell, number),
        false => number,
    })
}

/// Replaces each number with the result of `read`, which gets the cell's text and its number.
fn reread(
    numbers: &ArrayRef,
    text: &Text,
    read: impl Fn(&[u8], Number) -> Number,
) -> Result<ArrayRef> {
    mapped(numbers, |row, number| match text.get(row) {
        Some(cell) => Some(read(cell, number)),
        None => Some(number),
    })
}

/// Returns the float32 or float16 that could have been printed as the cell, widened to float64 so
/// that the column keeps one type. If there is none, it returns `number`.
fn as_narrow_float(stored: &DataType, cell: &[u8], number: Number) -> Number {
    let nearest = Precision::Double.nearest(&number);
    let float =
        Precision::of_type(stored).and_then(|narrow| narrow.float_printed_as(cell, nearest));
    float.map_or(number, Number::from)
}

/// Replaces each cell that is a UUID's text with the UUID's 16 bytes.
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
