//! Finds the cells that a float64 does not give back.

/// Any decimal of this many digits survives a float64 of normal size.
const SAFE_DIGITS: usize = 15;
/// No float64 has more.
const MOST_DIGITS: usize = 767;

/// Whether a cell that reads as this float has digits that are not the float's own, as
/// `9007199254740993.00` and `1e400` have. A float that was printed to any precision has none.
pub fn has_surplus_digits(cell: &[u8], float: f64) -> bool {
    let written = significant(cell);
    if written.is_empty() || (written.len() <= SAFE_DIGITS && float.is_normal()) {
        return false;
    }
    if !float.is_finite() {
        return true;
    }
    let is_printed_as = |text: &str| {
        let printed = significant(text.as_bytes());
        printed == written || digits(printed).eq(digits(written))
    };
    // The shortest form is the usual one, and by far the quickest to make.
    if is_printed_as(zmij::Buffer::new().format_finite(float)) {
        return false;
    }
    !is_printed_as(&format!("{float:.*e}", digits(written).count().min(MOST_DIGITS) - 1))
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
