//! Writes numbers as Python does: `repr` for floats, `str` for integers and decimals.

use std::fmt::{self, Display, Formatter};

use num_bigint::Sign;

use super::{Number, Precision, Value};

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
    let (digits, last_place) = Precision::Double.shortest_digits(value);
    let digits = digits.to_string();
    let (length, exponent) = (digits.len(), i128::from(last_place) + digits.len() as i128 - 1);
    if !(-4..16).contains(&exponent) {
        format!("{}e{exponent:+03}", with_point(&digits, 1))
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
