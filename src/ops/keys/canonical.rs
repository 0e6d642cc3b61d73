//! One spelling for each value, whatever its type.
//!
//! A finite value that is not zero is `±core * 2^twos * 5^fives` in just one way if `core` has no
//! factor of 2 or 5. No power is ever multiplied out, so `1e999999999` is as short as `1`.

use arrow_array::{Array, LargeBinaryArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use num_bigint::{BigUint, Sign};
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};

use crate::Result;
use crate::column::Column;
use crate::column::operand::Operand;
use crate::exec::limits::checkpoint;
use crate::number::{Value, float_parts};
use crate::options::{NanRule, Options};

const ZERO: u8 = 0;
/// One more is the negative of each.
const FINITE: u8 = 1;
const INFINITE: u8 = 3;
const NAN: u8 = 5;

/// Bytes that are equal exactly when the values are, whatever the columns' types. A null stays
/// null, and so NaN becomes one: under the `ieee` rule it equals nothing.
///
/// Use them to join or group in another engine. They do not sort as the values do, and may differ
/// between releases.
///
/// ```
/// use arrow_array::{Float32Array, UInt64Array};
///
/// let floats = exactcmp::key(&Float32Array::from(vec![-0.0, 2_f32.powi(63)]))?;
/// assert_eq!(floats, exactcmp::key(&UInt64Array::from(vec![0, 1 << 63]))?);
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If the column is not numeric, or is malformed.
pub fn key(column: &dyn Array) -> Result<LargeBinaryArray> {
    Options::new().key(column)
}

impl Options {
    /// [`key`] with these options. Under the `greatest` rule all NaNs share one key.
    pub fn key(&self, column: &dyn Array) -> Result<LargeBinaryArray> {
        Ok(canonical(&Operand::new(column)?, self.nan))
    }
}

pub(super) fn canonical(operand: &Operand, nan: NanRule) -> LargeBinaryArray {
    let (mut bytes, mut ends) = (Vec::new(), Vec::with_capacity(operand.len() + 1));
    ends.push(0);
    let valid = arrow_buffer::BooleanBuffer::collect_bool(operand.len(), |row| {
        if row.is_multiple_of(1 << 12) {
            checkpoint();
        }
        let start = bytes.len();
        if let Some((leaf, index)) = operand.locate(row) {
            write_row(&operand.leaves[leaf], index, &mut bytes);
        }
        ends.push(bytes.len() as i64);
        bytes.get(start).is_some_and(|&tag| tag != NAN || nan == NanRule::Greatest)
    });
    let nulls = Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0);
    LargeBinaryArray::new(OffsetBuffer::new(ends.into()), bytes.into(), nulls)
}

fn write_row(column: &Column, row: usize, out: &mut Vec<u8>) {
    if let Some(value) = column.stored_i128(row) {
        let tens = -i128::from(column.scale);
        return write_small(value < 0, value.unsigned_abs(), tens, tens, out);
    }
    match column.number(row).0 {
        Value::Float(value, _) if value.is_nan() => out.push(NAN),
        Value::Float(value, _) if value.is_infinite() => out.push(INFINITE + u8::from(value < 0.0)),
        Value::Float(value, _) => {
            let (significand, twos) = float_parts(value);
            write_small(value < 0.0, significand.into(), twos.into(), 0, out);
        }
        Value::Exact { unscaled, exponent } => {
            let (sign, magnitude) = unscaled.into_parts();
            write_big(sign == Sign::Minus, magnitude, exponent.into(), out);
        }
    }
}

fn write_small(is_negative: bool, magnitude: u128, twos: i128, mut fives: i128, out: &mut Vec<u8>) {
    // Multiplying by this divides a multiple of five, and gives more than a fifth for any other.
    const INVERSE_OF_FIVE: u128 = 0xcccc_cccc_cccc_cccc_cccc_cccc_cccc_cccd;
    if magnitude == 0 {
        return out.push(ZERO);
    }
    let zeros = magnitude.trailing_zeros();
    let mut core = magnitude >> zeros;
    while core.wrapping_mul(INVERSE_OF_FIVE) <= u128::MAX / 5 {
        (core, fives) = (core.wrapping_mul(INVERSE_OF_FIVE), fives + 1);
    }
    write_powers(is_negative, twos + i128::from(zeros), fives, out);
    out.extend_from_slice(&core.to_le_bytes());
    out.truncate(out.len() - core.leading_zeros() as usize / 8);
}

fn write_big(is_negative: bool, magnitude: BigUint, tens: i128, out: &mut Vec<u8>) {
    if let Some(magnitude) = magnitude.to_u128() {
        return write_small(is_negative, magnitude, tens, tens, out);
    }
    checkpoint();
    let zeros = magnitude.trailing_zeros().unwrap_or(0);
    let (core, fives) = without_factor(magnitude >> zeros, &5_u8.into());
    write_powers(is_negative, tens + i128::from(zeros), tens + fives, out);
    out.extend(core.to_bytes_le());
}

/// Divides by `factor` as often as it goes, and counts. Squaring keeps the divisions few.
fn without_factor(value: BigUint, factor: &BigUint) -> (BigUint, i128) {
    let (quotient, remainder) = value.div_rem(factor);
    if !remainder.is_zero() {
        return (value, 0);
    }
    let (value, squares) = without_factor(quotient, &(factor * factor));
    match value.div_rem(factor) {
        (quotient, remainder) if remainder.is_zero() => (quotient, 2 * squares + 2),
        _ => (value, 2 * squares + 1),
    }
}

/// Each power takes as few seven-bit groups as it needs, with its sign in the lowest bit.
fn write_powers(is_negative: bool, twos: i128, fives: i128, out: &mut Vec<u8>) {
    out.push(FINITE + u8::from(is_negative));
    for power in [twos, fives] {
        let mut rest = (power << 1 ^ power >> 127).cast_unsigned();
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }
}
