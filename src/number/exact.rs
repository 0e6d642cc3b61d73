//! Bignum arithmetic on finite numbers.
//!
//! Every caller first looks at the heads, so a power of ten is computed only when it is about as
//! long as digits that are already in memory. `1e999999999` never gets this far.

use std::borrow::Cow;
use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;
use num_traits::{Pow, Zero};

use super::head::float_parts;
use super::{Number, Value};

/// A decimal's exponent may be expanded to this many bits, beyond the digits that it has.
const MAX_EXPANSION: u64 = 1 << 16;

/// The magnitude `digits * 2^twos * 10^tens`.
pub(super) struct Product<'a> {
    digits: Cow<'a, BigUint>,
    twos: i128,
    tens: i128,
}

impl Product<'_> {
    pub(super) fn times(self, twos: i128, tens: i128) -> Self {
        Self { digits: self.digits, twos: self.twos + twos, tens: self.tens + tens }
    }

    /// The digits times the powers that are positive.
    fn numerator(&self) -> Cow<'_, BigUint> {
        let mut value = Cow::Borrowed(self.digits.as_ref());
        if self.tens > 0 {
            value = Cow::Owned(value.as_ref() * power_of_ten(self.tens));
        }
        if self.twos > 0 {
            value = Cow::Owned(value.into_owned() << self.twos);
        }
        value
    }

    /// The whole part, and whether that is all.
    pub(super) fn whole_part(&self) -> (BigUint, bool) {
        let numerator = self.numerator();
        if self.tens >= 0 && self.twos >= 0 {
            return (numerator.into_owned(), true);
        }
        let (whole, rest) = numerator.div_rem(&(power_of_ten(-self.tens) << (-self.twos).max(0)));
        (whole, rest.is_zero())
    }
}

/// One, for a negative exponent.
fn power_of_ten(exponent: i128) -> BigUint {
    match exponent {
        ..=38 => 10_u128.pow(exponent.max(0) as u32).into(),
        _ => Pow::pow(BigUint::from(10_u8), exponent.unsigned_abs()),
    }
}

impl Number {
    pub(super) fn magnitude(&self) -> Product<'_> {
        match &self.0 {
            Value::Float(value, _) => {
                let (significand, power) = float_parts(*value);
                Product { digits: Cow::Owned(significand.into()), twos: power.into(), tens: 0 }
            }
            Value::Exact { unscaled, exponent } => Product {
                digits: Cow::Borrowed(unscaled.magnitude()),
                twos: 0,
                tens: (*exponent).into(),
            },
        }
    }

    /// Orders two numbers whose heads could not: they have the same sign and about the same size.
    pub(crate) fn order_digits(&self, other: &Self) -> Ordering {
        let (left, right) = (self.magnitude(), other.magnitude());
        let (twos, tens) = (-left.twos.min(right.twos), -left.tens.min(right.tens));
        let order = left.times(twos, tens).numerator().cmp(&right.times(twos, tens).numerator());
        if self.head().is_some_and(|head| head.sign < 0) { order.reverse() } else { order }
    }

    /// The floor of `self * 10^scale`, and whether that is all of it. `None` if the value is not
    /// finite or the floor would have well over `max_bits` bits.
    pub(crate) fn floor(&self, scale: i8, max_bits: u64) -> Option<(BigInt, bool)> {
        let head = self.head()?;
        let log2 = head.log2() + f64::from(scale) * std::f64::consts::LOG2_10;
        let (whole, exact) = if head.sign == 0 || log2 < -1.0 {
            (BigUint::ZERO, head.sign == 0)
        } else if log2 > max_bits as f64 + 2.0 {
            return None;
        } else {
            self.magnitude().times(0, scale.into()).whole_part()
        };
        Some(match head.sign {
            ..0 => (BigInt::from_biguint(Sign::Minus, whole + u8::from(!exact)), exact),
            _ => (whole.into(), exact),
        })
    }

    /// [`floor`](Self::floor) as a big integer. `None` if that would be far longer than the value
    /// is as stored.
    pub(crate) fn expanded_floor(&self) -> Option<(BigInt, bool)> {
        self.floor(0, self.head()?.bit_length.max(0).unsigned_abs() + MAX_EXPANSION)
    }

    /// The whole part of a finite `self * 2^twos * 5^fives`. The caller keeps that to a sane size.
    pub(crate) fn truncated_times(&self, twos: i64, fives: i64) -> BigInt {
        let sign = match self.head().map_or(0, |head| head.sign) {
            0 => return BigInt::ZERO,
            ..0 => Sign::Minus,
            _ => Sign::Plus,
        };
        let product = self.magnitude().times((twos - fives).into(), fives.into());
        BigInt::from_biguint(sign, product.whole_part().0)
    }

    /// Why [`expanded_floor`](Self::expanded_floor) failed.
    pub(crate) fn too_long_to_expand(&self) -> String {
        format!(
            "{}, whose exponent adds more than the limit of {MAX_EXPANSION} bits",
            self.excerpt()
        )
    }

    /// A finite value as `unscaled * 10^exponent`.
    pub(crate) fn to_decimal(&self) -> (BigInt, i64) {
        match &self.0 {
            Value::Exact { unscaled, exponent } => (unscaled.clone(), *exponent),
            Value::Float(0.0, _) => (BigInt::ZERO, 0),
            Value::Float(value, _) => {
                let (significand, power) = float_parts(*value);
                let places = (-power - i64::from(significand.trailing_zeros())).max(0);
                let (digits, _) = self.magnitude().times(0, places.into()).whole_part();
                let sign = if *value < 0.0 { Sign::Minus } else { Sign::Plus };
                (BigInt::from_biguint(sign, digits), -places)
            }
        }
    }

    /// Whether the value is an integer.
    pub(crate) fn is_whole(&self) -> bool {
        match &self.0 {
            Value::Float(value, _) => value.fract() == 0.0,
            Value::Exact { exponent: 0.., .. } => true,
            Value::Exact { .. } => self.floor(0, u64::MAX).is_some_and(|(_, exact)| exact),
        }
    }
}
