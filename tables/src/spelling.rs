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

/// Such as `007`, `="007"` or `+15551234`, which a number would not give back.
#[inline]
pub fn is_code(cell: &[u8]) -> bool {
    let wrapping = cell.iter().take_while(|byte| b"='\"-".contains(byte)).count();
    match &cell[wrapping..] {
        [b'0', b'0'..=b'9', ..] => true,
        [b'+', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

/// Whether a string holds a number as JSON writes one, or NaN or an infinity as Spark and pandas
/// write them in a string.
pub fn is_plain_number(text: &[u8]) -> bool {
    matches!(text, b"NaN" | b"Infinity" | b"-Infinity" | b"inf" | b"-inf")
        || matches!(text, [b'-', b'0'..=b'9', ..] | [b'0'..=b'9', ..])
            && text.last().is_some_and(u8::is_ascii_digit)
            && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok()
}

/// Whether a cell that reads as this float has digits that are not the float's own, as
/// `9007199254740993.00` and `1e400` have. A float that was printed to any precision has none.
pub fn has_surplus_digits(cell: &[u8], float: f64) -> bool {
    let written = significant(cell);
    if written.is_empty() || (written.len() <= SAFE_DIGITS && float.is_normal()) {
        return false;
    }
    // The shortest form is the usual one, and by far the quickest to make.
    !float.is_finite()
        || !(has_digits_of(cell, zmij::Buffer::new().format_finite(float))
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
    let mantissa = &text[..memchr::memchr2(b'e', b'E', text).unwrap_or(text.len())];
    let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
    let start = mantissa.iter().position(is_significant).unwrap_or(0);
    let end = mantissa.iter().rposition(is_significant).map_or(0, |last| last + 1);
    &mantissa[start..end]
}

fn digits(text: &[u8]) -> impl Iterator<Item = &u8> {
    text.iter().filter(|byte| byte.is_ascii_digit())
}
