//! Turns floats into the decimals that they print as.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, PrimitiveArray};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer};
use datafusion::arrow::compute::DecimalCast;
use datafusion::arrow::datatypes::{DecimalType, i256};
use datafusion::common::Result;
use exactcmp::Number;
use exactcmp::internal::{Precision, plain_type, prints_as};

/// The powers of ten that a float64 holds, as integers and as floats.
const TENS: [(i128, f64); 23] = {
    let (mut powers, mut at) = ([(1, 1.0); 23], 1);
    while at < powers.len() {
        powers[at] = (10 * powers[at - 1].0, 10.0 * powers[at - 1].1);
        at += 1;
    }
    powers
};

/// What each float prints as, or a null where the decimal type does not hold that.
pub fn decimals<T>(floats: &dyn Array, digits: u8, scale: i8) -> Result<ArrayRef>
where
    T: DecimalType<Native: DecimalCast>,
{
    let precision = Precision::of_type(plain_type(floats.data_type()));
    let doubles = exactcmp::promote(floats)?;
    let unscaled = |row| match short_digits(doubles.values()[row], precision?, scale) {
        Short::Digits(unscaled) => T::Native::from_decimal(unscaled),
        Short::TooManyPlaces => None,
        Short::Unknown => {
            T::Native::from_decimal(any_digits(&Number::from_row(floats, row).ok()??, scale)?)
        }
    };
    let mut values = vec![T::Native::default(); doubles.len()];
    let is_kept = BooleanBuffer::collect_bool(values.len(), |row| {
        let kept = unscaled(row).filter(|&value| T::is_valid_decimal_precision(value, digits));
        values[row] = kept.unwrap_or_default();
        kept.is_some()
    });
    let nulls = NullBuffer::union(doubles.nulls(), Some(&is_kept.into()));
    let decimals = PrimitiveArray::<T>::new(values.into(), nulls.filter(|it| it.null_count() > 0));
    Ok(Arc::new(decimals.with_data_type(T::TYPE_CONSTRUCTOR(digits, scale))))
}

enum Short {
    /// In units of the scale's last place.
    Digits(i128),
    TooManyPlaces,
    Unknown,
}

/// The usual case, with no printing.
///
/// The float is scaled by as many places as keep it below 2^49 (float32: 2^19), and rounded. That
/// leaves at most 15 (6) digits, and so many come back from their nearest float, which is the
/// quotient below. So if the quotient is the float, these are its digits. Conversely, if it prints
/// with no more places, the product is within 1/8 of its digits, and the rounding finds them.
#[inline]
fn short_digits(float: f64, precision: Precision, scale: i8) -> Short {
    let (bits, most_places) = match precision {
        Precision::Double => (49, 22),
        Precision::Single => (19, 10),
        Precision::Half => return Short::Unknown,
    };
    let whole_bits = (float.abs().to_bits() >> 52) as i32 - 1022;
    // 1233 / 4096 is just below log10(2).
    let places = (((bits - whole_bits) * 1233) >> 12).min(most_places).min(scale.into());
    let zeros = i32::from(scale) - places;
    let (Some(&(_, power)), Some(&(padding, _))) =
        (TENS.get(places as usize), TENS.get(zeros as usize))
    else {
        return Short::Unknown;
    };
    let whole = (float * power + 0.5_f64.copysign(float)) as i64;
    let quotient = whole as f64 / power;
    let nearest = if precision == Precision::Single { (quotient as f32).into() } else { quotient };
    match zeros {
        _ if nearest == float => Short::Digits(i128::from(whole) * padding),
        0 => Short::TooManyPlaces,
        _ => Short::Unknown,
    }
}

/// What the float prints as, in units of the scale's last place. `None` if that is not whole.
#[cold]
fn any_digits(float: &Number, scale: i8) -> Option<i256> {
    let printed = prints_as(float);
    let (digits, exponent) = printed.as_decimal()?;
    let digits = match i128::try_from(digits) {
        Ok(digits) => i256::from_i128(digits),
        Err(_) => i256::from_string(&digits.to_string())?,
    };
    let zeros = exponent + i64::from(scale);
    let power = i256::from_i128(10).checked_pow(zeros.unsigned_abs().try_into().ok()?)?;
    match zeros {
        0.. => digits.checked_mul(power),
        _ => (digits % power == i256::ZERO).then(|| digits / power),
    }
}
