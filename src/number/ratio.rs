//! A value written out in full: as a fraction, and with all its digits.

use num_bigint::{BigInt, Sign};
use num_integer::Integer;

use super::Number;

/// Beyond this, a decimal's power of ten is not multiplied out.
const MAX_EXPONENT: u64 = 20_000;

/// A fraction in lowest terms, as Python's `as_integer_ratio` gives.
pub struct Ratio {
    /// Carries the sign.
    pub numerator: BigInt,
    /// Positive.
    pub denominator: BigInt,
}

impl Ratio {
    /// `None` if the value is not finite, or its power of ten is beyond 20,000.
    pub fn of(number: &Number) -> Option<Self> {
        number.head()?;
        let (unscaled, exponent) = number.to_decimal();
        let exponent = if unscaled.sign() == Sign::NoSign { 0 } else { exponent };
        let places = Some(exponent.unsigned_abs()).filter(|&places| places <= MAX_EXPONENT)?;
        let power = BigInt::from(10).pow(places as u32);
        if exponent >= 0 {
            return Some(Self { numerator: unscaled * power, denominator: 1.into() });
        }
        let divisor = unscaled.gcd(&power);
        Some(Self { numerator: unscaled / &divisor, denominator: power / divisor })
    }

    /// The value, if it is a whole number.
    pub fn as_integer(&self) -> Option<&BigInt> {
        (self.denominator == 1.into()).then_some(&self.numerator)
    }

    /// The value without its fraction.
    pub fn whole_part(&self) -> BigInt {
        &self.numerator / &self.denominator
    }

    /// The `e` for which the magnitude is at least `2^(e - 1)` and below `2^e`.
    pub fn frexp_exponent(&self) -> i64 {
        let (top, bottom) = (self.numerator.magnitude(), self.denominator.magnitude());
        let guess = top.bits().cast_signed() - bottom.bits().cast_signed();
        guess + i64::from(top << (-guess).max(0) >= bottom << guess.max(0))
    }
}

/// A finite float as the decimal that it equals, and any other value as it is.
pub fn all_digits(number: &Number) -> Number {
    if number.head().is_none() {
        return number.clone();
    }
    let (unscaled, exponent) = number.to_decimal();
    Number::decimal(unscaled, exponent)
}
