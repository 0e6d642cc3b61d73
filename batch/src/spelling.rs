//! What the way that a cell is written says of it.

use arrow_schema::ArrowError;
use exactcmp::Number;
use exactcmp::internal::{Precision, as_written};

/// In any case. `nan` is not among them: it is a float.
const NULL_WORDS: [&str; 9] = ["", "na", "n/a", "#n/a", "<na>", "null", "none", "nil", "\\n"];

pub fn is_null_word(text: &[u8]) -> bool {
    NULL_WORDS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
}

/// For a number: whether it has leading zeros, or is written as a telephone number is. `007`,
/// `="007"` and `+15551234` would not come back from a column of numbers.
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

/// For a number. A comma before three digits may be between thousands.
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
            // `12E3` is far more often a code.
            && (mantissa(text) == text || text[1..].iter().any(|byte| b".+-".contains(byte)))
            && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok()
}

/// Reads a cell in Python's notation. With a point or an exponent it is the number written, unless
/// a float64's printer could have written it.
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

/// The number that a cell spells, given what it was `read` as. The cell may be of any locale.
pub fn number_written(cell: &[u8], read: Number) -> Number {
    read.as_float().and_then(|float| as_written(cell, float)).unwrap_or(read)
}

/// The float of this type that stands for a cell, with no digit dropped: one whose printer could
/// have written the cell, or one that prints as the same number.
pub fn faithful_float(precision: Precision, cell: &[u8], written: &Number) -> Option<f64> {
    let printed = precision.float_printed_as(cell, Precision::Double.nearest(written));
    printed.or_else(|| (!precision.loses(written)).then(|| precision.nearest(written)))
}

fn mantissa(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr2(b'e', b'E', text).unwrap_or(text.len())]
}
