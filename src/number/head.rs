//! The fixed-size summary that settles most comparisons of numbers of any size.

use std::cmp::Ordering;
use std::f64::consts::LOG2_10;

use arrow_buffer::i256;
use num_bigint::{BigInt, Sign};

use super::{Number, Value};

/// A finite value is `sign * m * 10^exponent`, where `m` lies in [2^(bit_length-1), 2^bit_length)
/// and starts with the bits of `leading`.
#[derive(Clone, Copy)]
pub(crate) struct Head {
    pub sign: i8,
    /// For a float, `frexp`'s exponent.
    pub bit_length: i64,
    pub leading: u64,
    pub exponent: i64,
}

impl Head {
    /// The head of `top * 2^bits_below`.
    #[inline(always)]
    pub(crate) fn new(negative: bool, top: u128, bits_below: i64) -> Self {
        if top == 0 {
            return Self { sign: 0, bit_length: 0, leading: 0, exponent: 0 };
        }
        let zeros = top.leading_zeros();
        Self {
            sign: 1 - 2 * i8::from(negative),
            bit_length: bits_below + i64::from(128 - zeros),
            leading: (top << zeros >> 64) as u64,
            exponent: 0,
        }
    }

    #[inline]
    pub(crate) fn of_float(value: f64) -> Option<Self> {
        let (significand, power) = float_parts(value);
        value.is_finite().then(|| Self::new(value < 0.0, significand.into(), power))
    }

    #[inline]
    pub(crate) fn of_i256(value: i256) -> Self {
        let (low, high) = value.wrapping_abs().to_parts();
        let high = high.cast_unsigned();
        let zeros = high.leading_zeros();
        let top = high.unbounded_shl(zeros) | low.unbounded_shr(128 - zeros);
        Self::new(value.is_negative(), top, i64::from(128 - zeros))
    }

    #[inline]
    fn of_bigint(value: &BigInt) -> Self {
        let mut digits = value.iter_u64_digits();
        let bits_below = 64 * digits.len() as i64 - 128;
        let mut next = || u128::from(digits.next_back().unwrap_or(0));
        Self::new(value.sign() == Sign::Minus, next() << 64 | next(), bits_below)
    }

    /// An upper bound on the base-2 logarithm of the magnitude, at most one too high.
    pub(crate) fn log2(self) -> f64 {
        self.bit_length as f64 + self.exponent as f64 * LOG2_10
    }

    /// How the two values compare, unless that takes more digits.
    #[inline]
    pub(crate) fn order(self, other: Self) -> Option<Ordering> {
        if self.sign != other.sign || self.sign == 0 {
            return Some(self.sign.cmp(&other.sign));
        }
        let magnitudes = if self.exponent == other.exponent {
            let order = (self.bit_length, self.leading).cmp(&(other.bit_length, other.leading));
            Some(order).filter(|order| order.is_ne() || self.bit_length <= 64)?
        } else {
            // Subtracting first keeps the estimate accurate wherever it is near zero.
            let tens = (i128::from(self.exponent) - i128::from(other.exponent)) as f64;
            let gap = (self.bit_length - other.bit_length) as f64 + tens * LOG2_10;
            (gap.abs() > 1.5).then(|| gap.total_cmp(&0.0))?
        };
        Some(if self.sign < 0 { magnitudes.reverse() } else { magnitudes })
    }
}

/// A finite float's magnitude as `significand * 2^power`.
#[inline]
pub(crate) fn float_parts(value: f64) -> (u64, i64) {
    let (significand, power, _) = num_traits::float::FloatCore::integer_decode(value);
    (significand, power.into())
}

impl Number {
    /// `None` if the value is not finite.
    #[inline]
    pub(crate) fn head(&self) -> Option<Head> {
        match &self.0 {
            Value::Float(value, _) => Head::of_float(*value),
            Value::Exact { unscaled, exponent } => {
                Some(Head { exponent: *exponent, ..Head::of_bigint(unscaled) })
            }
        }
    }
}
