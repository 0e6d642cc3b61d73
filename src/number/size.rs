//! What the cascade asks of a single value.

use super::{Head, Number};

/// Extends the cascade to decimals: a whole one counts as that integer, and a fraction has no bit
/// length, so it is neither huge nor a fit for 48 bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub finite: bool,
    pub sign: i8,
    /// For an integer, its bit length.
    pub frexp_exponent: i64,
    /// Whether it is an integer or a whole decimal.
    pub is_integer: bool,
}

impl Size {
    pub(crate) fn of(number: &Number) -> Self {
        if number.float().is_some() {
            return Self::of_float(number.head());
        }
        let (sign, frexp_exponent) = match number.truncated() {
            Some(bits) => (1 - 2 * i8::from(bits.negative), bits.exponent),
            None => (0, 0),
        };
        Self { finite: true, sign, frexp_exponent, is_integer: number.is_whole() }
    }

    /// A float that is not finite has no head.
    #[inline]
    pub(crate) fn of_float(head: Option<Head>) -> Self {
        head.map_or_else(Self::default, |Head { sign, bit_length, .. }| Self {
            finite: true,
            sign,
            frexp_exponent: bit_length,
            is_integer: false,
        })
    }
}
