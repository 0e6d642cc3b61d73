//! Rounding a number of any size to a float, once.

use num_traits::ToPrimitive;

use super::{Head, Number, Value};

/// A binary float format, narrowest first. Values of all three are carried as `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// float16.
    Half,
    /// float32.
    Single,
    /// float64.
    Double,
}

impl Precision {
    /// The significand's bits, and the least and greatest `frexp` exponents of a normal value.
    pub(super) fn shape(self) -> (i64, i64, i64) {
        match self {
            Self::Half => (11, -13, 16),
            Self::Single => (24, -125, 128),
            Self::Double => (53, -1021, 1024),
        }
    }

    /// The nearest value of this precision.
    #[inline]
    pub(crate) fn narrow(self, value: f64) -> f64 {
        match self {
            Self::Double => value,
            Self::Single => f64::from(value as f32),
            // `f16::from_f64` may round through f32, and so twice.
            Self::Half => Number::from(value).round(self, Rounding::Nearest),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rounding {
    /// Ties go to even, and an overflow to infinity.
    Nearest,
    Down,
    Up,
}

/// A non-zero value's first 64 bits, and whether any bit after them is set.
#[derive(Clone, Copy)]
pub(crate) struct Truncated {
    pub negative: bool,
    pub leading: u64,
    /// `frexp`'s exponent. Far beyond the range of floats it is only as far beyond.
    pub exponent: i64,
    pub sticky: bool,
}

impl Truncated {
    /// The bits of a head whose power of ten is zero.
    pub(crate) fn new(head: Head, sticky: bool) -> Self {
        Self { negative: head.sign < 0, leading: head.leading, exponent: head.bit_length, sticky }
    }

    pub(crate) fn round(self, precision: Precision, rounding: Rounding) -> f64 {
        let (bits, min_exponent, max_exponent) = precision.shape();
        let away = rounding == if self.negative { Rounding::Down } else { Rounding::Up };
        let largest = ((1_u64 << bits) - 1) as f64 * power_of_two(max_exponent - bits);
        let magnitude = if self.exponent > max_exponent {
            if away || rounding == Rounding::Nearest { f64::INFINITY } else { largest }
        } else {
            let unit = self.exponent.max(min_exponent) - bits;
            let dropped = (unit - (self.exponent - 64)).min(66) as u32;
            let (leading, half) = (u128::from(self.leading), 1 << (dropped - 1));
            // Bit 0 is well below `half`, so it can stand for all that follows it.
            let (kept, rest) =
                (leading >> dropped, leading & (2 * half - 1) | u128::from(self.sticky));
            let up = match rounding {
                Rounding::Nearest => rest > half || (rest == half && kept % 2 == 1),
                _ => away && rest != 0,
            };
            let value = (kept as u64 + u64::from(up)) as f64 * power_of_two(unit);
            if value > largest { f64::INFINITY } else { value }
        };
        if self.negative { -magnitude } else { magnitude }
    }
}

/// For exponents from -1074 to 1023.
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(match exponent {
        ..-1022 => 1 << (exponent + 1074),
        _ => ((exponent + 1023) as u64) << 52,
    })
}

impl Number {
    pub(crate) fn round(&self, precision: Precision, rounding: Rounding) -> f64 {
        match self.truncated() {
            Some(truncated) => truncated.round(precision, rounding),
            None => self.float().map_or(0.0, |(value, _)| value),
        }
    }

    /// `None` for zero and for a value that is not finite.
    pub(crate) fn truncated(&self) -> Option<Truncated> {
        let head = self.head().filter(|head| head.sign != 0)?;
        let Value::Exact { unscaled, exponent } = &self.0 else {
            return Some(Truncated::new(head, false));
        };
        if *exponent == 0 {
            let zeros = unscaled.trailing_zeros().unwrap_or(0) as i64;
            return Some(Truncated::new(head, head.bit_length - zeros > 64));
        }
        if head.log2().abs() > 1200.0 {
            let exponent = 1200 * head.log2().signum() as i64;
            return Some(Truncated { exponent, ..Truncated::new(head, true) });
        }
        // Either way the quotient has from 64 to 128 bits.
        let (quotient, shift, exact) = match (unscaled.magnitude().to_u128(), exponent) {
            (Some(digits), -19..0) => {
                let shift = digits.leading_zeros();
                let divisor = 10_u128.pow(exponent.unsigned_abs() as u32);
                let quotient = (digits << shift) / divisor;
                (quotient, shift.into(), quotient * divisor == digits << shift)
            }
            _ => {
                let shift = 96 - head.log2() as i64;
                let (quotient, exact) = self.magnitude().times(shift.into(), 0).whole_part();
                (quotient.to_u128()?, shift, exact)
            }
        };
        let sticky = !exact || (quotient << quotient.leading_zeros()) as u64 != 0;
        Some(Truncated::new(Head::new(head.sign < 0, quotient, -shift), sticky))
    }
}
