//! Converts values. Where it is quick to, it makes a candidate without care and has the comparison
//! kernels say whether that is still the same number.

use arrow_buffer::{NullBuffer, i256};

use crate::column::operand::Operand;
use crate::column::{Column, Kind, Native, Values, to_i256};
use crate::compare::nearest::nearest_doubles;
use crate::compare::routes;
use crate::exec::context::{Context, Grain};
use crate::exec::map::{by_row, each, map};
use crate::exec::one_pass::one_pass;
use crate::exec::simd::vectorize;
use crate::exec::tiles::Lane;
use crate::options::predicate::Predicate;
use crate::options::{NanRule, Operator, Token};

type Converted<T> = (Vec<T>, Option<NullBuffer>);

/// An integer type of at most 64 bits.
pub(crate) trait Narrow: Native {
    fn wrapping(word: i64) -> Self;
    fn checked(value: i256) -> Option<Self>;
}

macro_rules! narrow {
    ($($type:ty),*) => {$(
        impl Narrow for $type {
            #[inline(always)]
            fn wrapping(word: i64) -> Self {
                word as Self
            }

            fn checked(value: i256) -> Option<Self> {
                value.to_i128()?.try_into().ok()
            }
        }
    )*};
}

narrow!(i8, i16, i32, i64, u8, u16, u32, u64);

/// The rows whose candidate equals them.
fn unchanged<T: Native>(context: Context, column: &Column, candidates: &[T]) -> Option<Vec<u64>> {
    let equal = [Predicate::new(Operator::Eq, NanRule::Greatest)];
    let (context, len) = (context.single_threaded(), candidates.len());
    let [words, ..] = routes::test(context, &equal, column, &Column::new(candidates), len);
    Some(words)
}

/// A float holds the bits from the lowest that is set up, if they are at most 53.
#[inline(always)]
pub(crate) fn fits_double(value: i64) -> bool {
    let magnitude = value.unsigned_abs();
    magnitude >> 53 <= (magnitude & magnitude.wrapping_neg()).wrapping_sub(1)
}

pub(crate) fn to_doubles(context: Context, operand: &Operand) -> Converted<f64> {
    let convert = |value: i64| (value as f64, fits_double(value));
    if let Some(doubles) = operand.as_slice().and_then(|values| one_pass(context, values, convert))
    {
        return (doubles, operand.nulls(operand.len()));
    }
    map(context, operand, Grain::of(operand), &|column, out| {
        nearest_doubles(context.token, column, 0, out);
        column.precision().map_or_else(|| unchanged(context, column, out), |_| None)
    })
}

/// A value that the narrower float holds is its own nearest double, so rounding twice loses none.
pub(super) fn to_floats<T: Native>(
    context: Context,
    operand: &Operand,
    narrow: impl Fn(f64) -> T + Copy + Sync,
) -> Converted<T> {
    map(context, operand, Grain::of(operand), &|column, out| {
        let mut doubles = vec![0.0; out.len()];
        nearest_doubles(context.token, column, 0, &mut doubles);
        each(&doubles, out, narrow);
        unchanged(context, column, out)
    })
}

pub(super) fn to_integers<T: Narrow>(context: Context, operand: &Operand) -> Converted<T> {
    map(context, operand, Grain::of(operand), &|column, out| {
        if column.scale != 0 || column.kind().bits() > 64 {
            return by_row(out, |row| T::checked(unscaled(column, row, 0)?));
        }
        candidates(context.token, column, out);
        unchanged(context, column, out)
    })
}

/// The rows as `i64`, or else as the bits of `u64`.
pub(crate) fn to_words(context: Context, operand: &Operand, signed: bool) -> Converted<i64> {
    if signed {
        // 2^63 becomes -2^63, so no value that is out of range comes back the same.
        let convert = |value: f64| (whole_part(value), whole_part(value) as f64 == value);
        return match operand.as_slice().and_then(|values| one_pass(context, values, convert)) {
            Some(words) => (words, operand.nulls(operand.len())),
            None => to_integers(context, operand),
        };
    }
    let (words, nulls) = to_integers::<u64>(context, operand);
    (words.into_iter().map(u64::cast_signed).collect(), nulls)
}

fn candidates<T: Narrow>(token: Token, column: &Column, out: &mut [T]) {
    match &column.values {
        Values::F64(values) => {
            vectorize!(token, |_| each(values, out, |value| T::wrapping(whole_part(value))))
        }
        Values::I64(values) => each(values, out, T::wrapping),
        Values::U64(values) => each(values, out, |value| T::wrapping(value.cast_signed())),
        narrower if matches!(column.kind(), Kind::F16 | Kind::F32) => {
            candidates(token, &widened::<f64>(token, narrower, out.len()), out);
        }
        narrower => candidates(token, &widened::<i64>(token, narrower, out.len()), out),
    }
}

fn widened<T: Lane + Native>(token: Token, values: &Values, len: usize) -> Column<'static> {
    let mut wide = vec![T::default(); len];
    T::widen(token, values, 0, &mut wide);
    Column::new(wide)
}

/// The low 64 bits of a whole number below 2^64 in magnitude, and anything for other values.
/// Unlike `as`, which saturates, this vectorises.
#[inline(always)]
pub(crate) fn whole_part(value: f64) -> i64 {
    let bits = value.to_bits();
    let (field, significand) = (bits >> 52 & 0x7ff, bits << 11 | 1 << 63);
    let magnitude = significand >> ((1023 + 63_u64).wrapping_sub(field) & 63);
    let magnitude = if field == 0 { 0 } else { magnitude }.cast_signed();
    if value.is_sign_negative() { magnitude.wrapping_neg() } else { magnitude }
}

/// A row's value times `10^scale`, if that is a whole number of 256 bits.
pub(super) fn unscaled(column: &Column, row: usize, scale: i8) -> Option<i256> {
    let shift = i32::from(scale) - i32::from(column.scale);
    let power = 10_i128.checked_pow(shift.unsigned_abs());
    match (column.stored_i128(row), power) {
        (Some(value), Some(power)) if shift < 0 => {
            (value % power == 0).then(|| i256::from_i128(value / power))
        }
        (Some(value), Some(power)) => i256::from_i128(value).checked_mul(i256::from_i128(power)),
        _ => match column.number(row).floor(scale, 256)? {
            (floor, true) => to_i256(&floor),
            _ => None,
        },
    }
}
