//! Rules about how a text cell is written: whether it is a null, a code or a printed float, and
//! which exact number it spells.

use arrow_schema::ArrowError;
use exactcmp::Number;
use exactcmp::internal::{Precision, as_written};

/// The words that stand for a null, in upper or lower case. `nan` is not one: it is a float.
const NULL_WORDS: [&str; 9] = ["", "na", "n/a", "#n/a", "<na>", "null", "none", "nil", "\\n"];
const LONGEST_NULL_WORD: usize = 4;

#[inline]
pub fn is_null_word(text: &[u8]) -> bool {
    text.len() <= LONGEST_NULL_WORD
        && NULL_WORDS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
}

/// Whether a numeric cell looks like a code: it has leading zeros, or is written as a telephone
/// number. Storing `007`, `="007"` or `+15551234` as a number would lose part of its text.
#[inline]
pub fn is_code(cell: &[u8]) -> bool {
    let Some(start) = cell.iter().position(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',')) else {
        return false;
    };
    match cell.split_at(start) {
        (_, [b'0', b'0'..=b'9' | b'_', ..]) => true,
        ([.., b'+'], digits) => {
            (7..=15).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// Whether a numeric cell has a decimal mark or an exponent. A comma followed by exactly three
/// digits does not count, because it may separate thousands.
pub fn has_point(cell: &[u8]) -> bool {
    let last_group = cell.trim_ascii().iter().rev().position(|&byte| byte == b',');
    cell.iter().any(|byte| b".eE".contains(byte)) || last_group.is_some_and(|digits| digits != 3)
}

/// Whether a string holds a number as JSON writes one, or NaN or an infinity as Spark and pandas
/// write them in a string.
pub fn is_plain_number(text: &[u8]) -> bool {
    matches!(text, b"NaN" | b"Infinity" | b"-Infinity" | b"nan" | b"inf" | b"-inf")
        || matches!(text, [b'-', b'0'..=b'9', ..] | [b'0'..=b'9', ..])
            && text.last().is_some_and(u8::is_ascii_digit)
            // A string such as `12E3` is far more often a code than a number, so an exponent counts
            // only if the string also has a point or a signed exponent.
            && (mantissa(text) == text || text[1..].iter().any(|byte| b".+-".contains(byte)))
            && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok()
}

/// Parses a cell in Python's notation. A cell with a point or an exponent is a float64 if printing
/// that float could have produced the cell, and otherwise is exactly the number written.
pub fn read_cell(cell: &str) -> Result<Number, ArrowError> {
    let number: Number = cell.parse()?;
    match number.as_float() {
        Some(float) if !is_printed_float(cell.as_bytes(), float) => Number::parse_decimal(cell),
        _ => Ok(number),
    }
}

/// Whether a float64's printer could have written the cell. `nearest` is its nearest float64.
#[inline]
pub fn is_printed_float(cell: &[u8], nearest: f64) -> bool {
    Precision::Double.float_printed_as(cell, nearest).is_some()
}

/// The exact number that a cell spells. `read` is the value that the cell was parsed to, which may
/// be only its nearest float. The cell may use any locale's separators.
pub fn number_written(cell: &[u8], read: Number) -> Number {
    read.as_float().and_then(|float| as_written(cell, float)).unwrap_or(read)
}

/// The float of this precision that represents a cell without losing a digit, if there is one.
/// Either printing the float could have produced the cell, or the float prints as the same number.
pub fn faithful_float(precision: Precision, cell: &[u8], written: &Number) -> Option<f64> {
    let printed = precision.float_printed_as(cell, Precision::Double.nearest(written));
    printed.or_else(|| (!precision.loses(written)).then(|| precision.nearest(written)))
}

fn mantissa(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr2(b'e', b'E', text).unwrap_or(text.len())]
}
