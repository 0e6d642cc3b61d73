//! Writes numbers as Python does: `repr` for floats, `str` for integers and decimals.

use std::fmt::{self, Display, Formatter};

use num_bigint::Sign;

use super::{Number, Value};

impl Display for Number {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let (negative, magnitude) = match &self.0 {
            Value::Float(value, _) => {
                (value.is_sign_negative() && !value.is_nan(), float(value.abs()))
            }
            Value::Exact { unscaled, exponent } => (
                unscaled.sign() == Sign::Minus,
                decimal(&unscaled.magnitude().to_string(), *exponent),
            ),
        };
        formatter.pad_integral(!negative, "", &magnitude)
    }
}

impl Number {
    /// The value for a message. Writing out digits takes quadratic time, so very many are left out.
    pub(crate) fn excerpt(&self) -> String {
        match &self.0 {
            Value::Exact { unscaled, .. } if unscaled.bits() > 2048 => {
                format!("a number of {} bits", unscaled.bits())
            }
            _ => self.to_string(),
        }
    }
}

fn float(value: f64) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    // Where two shortest forms are equally near, Python takes the even one. Rust does so only
    // when given the length.
    let shortest = format!("{value:e}");
    let length =
        shortest.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count();
    let nearest = format!("{value:.*e}", length - 1);
    let text = if nearest.parse() == Ok(value) { nearest } else { shortest };
    let (significand, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let exponent: i128 = exponent.parse().unwrap_or(0);
    let digits = significand.replace('.', "");
    if !(-4..16).contains(&exponent) {
        format!("{significand}e{exponent:+03}")
    } else if exponent + 1 >= length as i128 {
        format!("{digits:0<width$}.0", width = exponent as usize + 1)
    } else {
        with_point(&digits, exponent + 1)
    }
}

fn decimal(digits: &str, exponent: i64) -> String {
    let point = digits.len() as i128 + i128::from(exponent);
    if exponent <= 0 && point > -6 {
        with_point(digits, point)
    } else {
        format!("{}E{:+}", with_point(digits, 1), point - 1)
    }
}

/// The digits with a point after the first `point` of them, unless that is all of them.
fn with_point(digits: &str, point: i128) -> String {
    match usize::try_from(point) {
        Ok(point) if point >= digits.len() => digits.to_string(),
        Ok(point @ 1..) => format!("{}.{}", &digits[..point], &digits[point..]),
        _ => format!("0.{}{digits}", "0".repeat(-point as usize)),
    }
}
