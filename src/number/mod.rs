//! The second layer: one value of any numeric type and size, with no Arrow arrays.

use std::cmp::Ordering;

use arrow_buffer::i256;
use half::f16;
use num_bigint::BigInt;

use crate::options::NanRule;

mod close;
mod display;
mod exact;
mod head;
mod parse;
mod printing;
mod ratio;
mod round;
mod size;

pub(crate) use close::are_close;
pub(crate) use head::{Head, float_parts};
pub use printing::{SAFE_DIGITS, as_written, float_rounding_to, prints_as};
pub use ratio::{Ratio, all_digits};
pub use round::Precision;
pub(crate) use round::{Rounding, Truncated};
pub(crate) use size::Size;

/// A float, an integer of any size or a decimal of any size.
///
/// `==` and `<` are exact, and NaN is unordered. `FromStr` reads as Python's `int` and `float`
/// do, and `Display` writes as Python does.
///
/// ```
/// use exactcmp::Number;
///
/// assert!(Number::from(9007199254740993_i64) > Number::from(9007199254740992.0));
/// assert!(Number::parse_decimal("0.10")? < "0.1".parse()?);
/// assert_eq!(Number::from(1e16).to_string(), "1e+16");
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Number(pub(crate) Value);

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Float(f64, Precision),
    /// `unscaled * 10^exponent`.
    Exact {
        unscaled: BigInt,
        exponent: i64,
    },
}

impl Number {
    /// `unscaled * 10^exponent`, exactly.
    ///
    /// ```
    /// use exactcmp::Number;
    ///
    /// assert_eq!(Number::decimal(25.into(), -2), Number::from(0.25));
    /// ```
    pub fn decimal(unscaled: BigInt, exponent: i64) -> Self {
        Self(Value::Exact { unscaled, exponent })
    }

    /// The value, if this is a float.
    ///
    /// ```
    /// assert_eq!(exactcmp::Number::from(0.5_f32).as_float(), Some(0.5));
    /// ```
    pub fn as_float(&self) -> Option<f64> {
        self.float().map(|(value, _)| value)
    }

    /// The unscaled value and the power of ten, if this is an integer or a decimal.
    ///
    /// ```
    /// assert_eq!(exactcmp::Number::from(7).as_decimal(), Some((&7.into(), 0)));
    /// ```
    pub fn as_decimal(&self) -> Option<(&BigInt, i64)> {
        match &self.0 {
            Value::Float(..) => None,
            Value::Exact { unscaled, exponent } => Some((unscaled, *exponent)),
        }
    }

    /// The value and its precision, if this is a float.
    pub(crate) fn float(&self) -> Option<(f64, Precision)> {
        match self.0 {
            Value::Float(value, precision) => Some((value, precision)),
            Value::Exact { .. } => None,
        }
    }

    pub(crate) fn is_nan(&self) -> bool {
        self.float().is_some_and(|(value, _)| value.is_nan())
    }

    /// `None` if the rule leaves the two unordered.
    pub(crate) fn order(&self, other: &Self, nan: NanRule) -> Option<Ordering> {
        let by_rule = || (nan == NanRule::Greatest).then(|| self.is_nan().cmp(&other.is_nan()));
        self.partial_cmp(other).or_else(by_rule)
    }

    /// A stored integer as the value of a column with this scale.
    pub(crate) fn scaled(mut self, scale: i8) -> Self {
        if let Value::Exact { exponent, .. } = &mut self.0 {
            *exponent -= i64::from(scale);
        }
        self
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self.head(), other.head()) {
            (Some(left), Some(right)) => {
                Some(left.order(right).unwrap_or_else(|| self.order_digits(other)))
            }
            _ => {
                // Against NaN or an infinity, any finite value does as well as another.
                let stand_in = |number: &Self| number.float().map_or(0.0, |(value, _)| value);
                stand_in(self).partial_cmp(&stand_in(other))
            }
        }
    }
}

macro_rules! from_floats {
    ($($type:ty => $precision:ident),*) => {$(
        impl From<$type> for Number {
            #[inline]
            fn from(value: $type) -> Self {
                Self(Value::Float(value.into(), Precision::$precision))
            }
        }
    )*};
}

macro_rules! from_integers {
    ($($type:ty),*) => {$(
        impl From<$type> for Number {
            #[inline]
            fn from(value: $type) -> Self {
                Self::decimal(value.into(), 0)
            }
        }
    )*};
}

from_floats!(f16 => Half, f32 => Single, f64 => Double);
from_integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128, BigInt);

impl From<i256> for Number {
    fn from(value: i256) -> Self {
        match value.to_i128() {
            Some(value) => value.into(),
            None => BigInt::from_signed_bytes_le(&value.to_le_bytes()).into(),
        }
    }
}

impl From<&Number> for Number {
    fn from(number: &Number) -> Self {
        number.clone()
    }
}
