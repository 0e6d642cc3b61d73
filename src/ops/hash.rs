//! CPython's `hash()`: a finite number's exact value modulo 2^61 - 1, with its sign.

use arrow_array::{Array, Int64Array};

use crate::Result;
use crate::column::operand::Operand;
use crate::column::{Column, Values};
use crate::exec::context::{Context, Grain};
use crate::exec::map::{each, map};
use crate::exec::one_pass::one_pass;
use crate::exec::simd::vectorize;
use crate::exec::tiles::Lane;
use crate::number::{Number, Value};
use crate::options::{Options, Token};

const PRIME: u64 = (1 << 61) - 1;
const INFINITY: u64 = 314_159;

/// CPython's `hash()` of each row, so equal values hash alike whatever their types. NaN gives 0
/// and a null stays null. The values will never change.
///
/// It is for partitioning. It is too regular for a hash table: a small integer is its own hash.
///
/// ```
/// let hashes = exactcmp::hash(&arrow_array::Float64Array::from(vec![7.0, 0.5]))?;
/// assert_eq!(hashes.values(), &[7, 1 << 60]);
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If the column is not numeric, or is malformed.
pub fn hash(column: &dyn Array) -> Result<Int64Array> {
    Options::new().hash(column)
}

impl Options {
    /// [`hash`] with these options.
    pub fn hash(&self, column: &dyn Array) -> Result<Int64Array> {
        let (context, operand) = (Context::new(self)?, Operand::new(column)?);
        let quickly = match (operand.as_slice(), operand.as_slice()) {
            (Some(floats), _) => one_pass(context, floats, |value| (of_float(value), true)),
            (_, Some(integers)) => one_pass(context, integers, |value| (of_signed(value), true)),
            _ => None,
        };
        if let Some(hashes) = quickly {
            return Ok(Int64Array::new(hashes.into(), column.nulls().cloned()));
        }
        let (hashes, nulls) = map(context, &operand, Grain::of(&operand), &|column, out| {
            hash_rows(context.token, column, out);
            None
        });
        Ok(Int64Array::new(hashes.into(), nulls))
    }
}

fn hash_rows(token: Token, column: &Column, out: &mut [i64]) {
    match (&column.values, column.scale) {
        (Values::F64(values), _) => vectorize!(token, |_| each(values, out, of_float)),
        (Values::I64(values), 0) => vectorize!(token, |_| each(values, out, of_signed)),
        (Values::U64(values), 0) => {
            vectorize!(token, |_| each(values, out, |value| signed(false, reduce(value))))
        }
        _ if column.precision().is_some() => {
            let mut doubles = vec![0.0; out.len()];
            f64::widen(token, &column.values, 0, &mut doubles);
            hash_rows(token, &Column::new(doubles), out);
        }
        (_, 0) if column.kind().bits() <= 32 => {
            i64::widen(token, &column.values, 0, out);
            out.iter_mut().for_each(|hash| *hash -= i64::from(*hash == -1));
        }
        _ => {
            let factor = power_of_ten(-i64::from(column.scale));
            for (row, out) in out.iter_mut().enumerate() {
                *out = match column.stored_i128(row) {
                    Some(value) => {
                        signed(value < 0, multiply(reduce_wide(value.unsigned_abs()), factor))
                    }
                    None => of_number(&column.number(row)),
                };
            }
        }
    }
}

fn of_number(number: &Number) -> i64 {
    match &number.0 {
        Value::Float(value, _) => of_float(*value),
        Value::Exact { unscaled, exponent } => {
            let append = |high, digit| reduce_wide(u128::from(high) << 64 | u128::from(digit));
            let digits = unscaled.iter_u64_digits().rev().fold(0, append);
            let is_negative = unscaled.sign() == num_bigint::Sign::Minus;
            signed(is_negative, multiply(digits, power_of_ten(*exponent)))
        }
    }
}

#[inline(always)]
fn of_signed(value: i64) -> i64 {
    signed(value < 0, reduce(value.unsigned_abs()))
}

/// 2^61 is 1, so multiplying by a power of two rotates 61 bits. The significand has only 53 of
/// them set at most, so the result is never the prime itself.
#[inline(always)]
fn of_float(value: f64) -> i64 {
    let bits = value.to_bits();
    let (field, fraction) = (bits >> 52 & 0x7ff, bits & ((1 << 52) - 1));
    let significand = fraction | u64::from(field != 0) << 52;
    // The power is `field - 1075`, and 23 - (-1075) is a multiple of 61.
    let power = field.max(1) + 23;
    // Up to 2,070, multiplying and shifting divides by 61; a real division would not vectorise.
    let turn = (power - 61 * ((power * 4298) >> 18)) & 63;
    let rotated = (significand << turn & PRIME) | significand >> (61_u64.wrapping_sub(turn) & 63);
    let not_finite = if fraction == 0 { INFINITY } else { 0 };
    signed(value.is_sign_negative(), if field == 0x7ff { not_finite } else { rotated })
}

/// CPython keeps -1 for errors.
#[inline(always)]
fn signed(is_negative: bool, residue: u64) -> i64 {
    let hash = if is_negative { residue.wrapping_neg() } else { residue }.cast_signed();
    hash - i64::from(hash == -1)
}

#[inline(always)]
fn reduce(value: u64) -> u64 {
    let sum = (value & PRIME) + (value >> 61);
    if sum >= PRIME { sum - PRIME } else { sum }
}

#[inline]
fn reduce_wide(value: u128) -> u64 {
    reduce((value as u64 & PRIME) + ((value >> 61) as u64 & PRIME) + (value >> 122) as u64)
}

#[inline]
fn multiply(a: u64, b: u64) -> u64 {
    reduce_wide(u128::from(a) * u128::from(b))
}

/// By Fermat, the exponent counts modulo `PRIME - 1`, which also gives negative ones a meaning.
fn power_of_ten(exponent: i64) -> u64 {
    let mut remaining = exponent.rem_euclid(PRIME.cast_signed() - 1);
    let (mut power, mut square) = (1, 10);
    while remaining != 0 {
        if remaining & 1 == 1 {
            power = multiply(power, square);
        }
        (square, remaining) = (multiply(square, square), remaining >> 1);
    }
    power
}
