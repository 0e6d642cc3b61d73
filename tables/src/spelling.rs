//! What the way that a cell is written says of it.

use std::fmt::LowerExp;

/// In any case. `nan` is not among them: it is a float.
const NULL_WORDS: [&str; 9] = ["", "na", "n/a", "#n/a", "<na>", "null", "none", "nil", "\\n"];
/// Any decimal of this many digits survives a float64 of normal size.
const SAFE_DIGITS: usize = 15;
/// No float64 has more.
const MOST_DIGITS: usize = 767;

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
pub(crate) fn has_point(cell: &[u8]) -> bool {
    let last_group = cell.trim_ascii().iter().rev().position(|&byte| byte == b',');
    cell.iter().any(|byte| b".eE".contains(byte)) || last_group.is_some_and(|digits| digits != 3)
}

/// For two cells that read as one float: whether they are different numbers, of which one has zeros
/// at its end that the float lacks. `0.30000000000000000` is no printing of the float nearest 0.3.
pub(crate) fn differ_in_padding(left: &[u8], right: &[u8]) -> bool {
    let is_padded = |cell: &[u8]| {
        let (mantissa, text) = (mantissa(cell), String::from_utf8_lossy(cell));
        let count = digits(mantissa).skip_while(|&&digit| digit == b'0').count();
        let printed = |float: f64| format!("{float:.*e}", count.clamp(1, MOST_DIGITS) - 1);
        mantissa.ends_with(b"0")
            && !mantissa.ends_with(b".0")
            && has_point(cell)
            && text
                .replace(',', ".")
                .parse()
                .is_ok_and(|float| !has_digits_of(cell, &printed(float)))
    };
    !digits(significant(left)).eq(digits(significant(right)))
        && (is_padded(left) || is_padded(right))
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

/// Whether a cell that reads as this float has digits that are not the float's own, as
/// `9007199254740993.00` and `1e400` have. A float that was printed to any precision has none.
#[inline]
pub fn has_surplus_digits(cell: &[u8], float: f64) -> bool {
    !(cell.len() <= SAFE_DIGITS && float.is_normal()) && has_other_digits(cell, float)
}

fn has_other_digits(cell: &[u8], float: f64) -> bool {
    if !float.is_finite() {
        return !significant(cell).is_empty();
    }
    // The shortest form is the usual one, and by far the quickest to make.
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format_finite(float);
    !(shortest.as_bytes() == cell
        || has_digits_of(cell, shortest)
        || has_digits_of(cell, &to_precision_of(cell, float)))
}

/// The float in Python's notation with the cell's digits, if those are a correct printing of it.
pub(crate) fn printing(cell: &[u8], float: impl LowerExp) -> Option<String> {
    let is_right = |text: &String| has_digits_of(cell, text);
    Some(format!("{float:e}"))
        .filter(is_right)
        .or_else(|| Some(to_precision_of(cell, float)).filter(is_right))
}

fn to_precision_of(cell: &[u8], float: impl LowerExp) -> String {
    format!("{float:.*e}", digits(significant(cell)).count().clamp(1, MOST_DIGITS) - 1)
}

fn has_digits_of(cell: &[u8], printed: &str) -> bool {
    let (written, printed) = (significant(cell), significant(printed.as_bytes()));
    printed == written || digits(printed).eq(digits(written))
}

/// From the first digit that is not zero to the last, before any exponent.
fn significant(text: &[u8]) -> &[u8] {
    let mantissa = mantissa(text);
    let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
    let start = mantissa.iter().position(is_significant).unwrap_or(0);
    let end = mantissa.iter().rposition(is_significant).map_or(0, |last| last + 1);
    &mantissa[start..end]
}

fn mantissa(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr2(b'e', b'E', text).unwrap_or(text.len())]
}

fn digits(text: &[u8]) -> impl Iterator<Item = &u8> {
    text.iter().filter(|byte| byte.is_ascii_digit())
}
