//! Comparisons and conversions in which a float counts as what it prints as.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, BooleanArray, Datum, Float32Array, Float64Array, Scalar, make_array,
};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};
use arrow_schema::{ArrowError, DataType};

use super::cast::fits_double;
use super::operators::eq;
use super::promote::rounded;
use crate::Result;
use crate::column::Column;
use crate::column::operand::Operand;
use crate::compare::routes::exact_power_of_ten;
use crate::exec::context::Context;
use crate::exec::simd::vectorize;
use crate::number::{Precision, SAFE_DIGITS, prints_as};
use crate::options::{NanRule, Operator, Options, mirrored};

/// [`Options::apply`], but a float against a decimal counts as what it prints as.
///
/// # Errors
/// As for [`Options::apply`], and for a union of several types.
pub fn compare_printed(
    options: &Options,
    operator: Operator,
    lhs: &dyn Datum,
    rhs: &dyn Datum,
) -> Result<BooleanArray> {
    let sides = [Operand::new(lhs.get().0)?, Operand::new(rhs.get().0)?];
    let is_decimal = |leaf: &Column| !leaf.is_integer() && leaf.precision().is_none();
    match (&sides[0].leaves[..], &sides[1].leaves[..]) {
        ([left], [right]) if is_decimal(left) && right.precision().is_some() => {
            decimals_against_floats(options, operator, [lhs, rhs], &sides)
        }
        ([left], [right]) if is_decimal(right) && left.precision().is_some() => {
            compare_printed(options, mirrored(operator), rhs, lhs)
        }
        // Against an integer, the printed number gives the same answer: see `eq_printed`.
        ([] | [_], [] | [_]) => options.apply(operator, lhs, rhs),
        _ => Err(ArrowError::InvalidArgumentError("cannot compare a union as printed".into())),
    }
}

/// A float prints as a number inside its own rounding interval. So a decimal compares as its
/// nearest float does, unless the two floats tie and the decimal may be lost.
fn decimals_against_floats(
    options: &Options,
    operator: Operator,
    [decimals, floats]: [&dyn Datum; 2],
    sides: &[Operand; 2],
) -> Result<BooleanArray> {
    let ((array, is_scalar), float_is_scalar) = (decimals.get(), floats.get().1);
    let precision = sides[1].leaves[0].precision().unwrap_or(Precision::Double);
    let (nearest, nulls) = rounded(array, precision)?;
    let limit = safe_limit(&sides[0], precision);
    let may_be_lost = nearest.iter().fold(false, |any, it| any | (it.abs() >= limit));
    let nearest = Float64Array::new(nearest.into(), nulls);
    let scalar = is_scalar.then(|| Scalar::new(&nearest));
    let datum = scalar.as_ref().map_or(&nearest as &dyn Datum, |it| it);
    let plain = options.apply(operator, datum, floats)?;
    if !may_be_lost {
        return Ok(plain);
    }
    let mut answers = BooleanBufferBuilder::new(plain.len());
    answers.append_buffer(plain.values());
    for row in options.apply(Operator::Eq, datum, floats)?.values().set_indices() {
        let [at, float_at] = [is_scalar, float_is_scalar].map(|it| if it { 0 } else { row });
        if nearest.value(at).abs() >= limit
            && let Some((left, right)) = cell(&sides[0], at).zip(cell(&sides[1], float_at))
            && let Some(order) = printed_order(left, right)
        {
            let answer = match operator {
                Operator::Eq | Operator::NotDistinct => order.is_eq(),
                Operator::NotEq | Operator::Distinct => order.is_ne(),
                Operator::Lt => order.is_lt(),
                Operator::LtEq => order.is_le(),
                Operator::Gt => order.is_gt(),
                Operator::GtEq => order.is_ge(),
            };
            answers.set_bit(row, answer);
        }
    }
    Ok(BooleanArray::new(answers.finish(), plain.nulls().cloned()))
}

/// A decimal whose nearest float is below this has so few digits that the float prints as it.
fn safe_limit(decimals: &Operand, precision: Precision) -> f64 {
    let digits = match precision {
        Precision::Double => SAFE_DIGITS as i32,
        Precision::Single => 6,
        Precision::Half => return 0.0,
    };
    match &decimals.leaves[..] {
        // The margin covers the rounding of both numbers. Smaller places may be subnormal.
        [leaf] if (1..=37).contains(&leaf.scale) => {
            0.999 * 10_f64.powi(digits - i32::from(leaf.scale))
        }
        _ => 0.0,
    }
}

/// Each value's nearest float of type `to`, which is Float32 or Float64, or a null where the value
/// is lost in it.
///
/// # Errors
/// If the column is not numeric, or is malformed.
pub fn floats_unless_lost(
    options: &Options,
    column: &dyn Array,
    to: &DataType,
) -> Result<ArrayRef> {
    let operand = Operand::new(column)?;
    if operand.leaves.iter().all(Column::is_integer) {
        return options.cast_or_null(column, to);
    }
    let precision = Precision::of_type(to).unwrap_or(Precision::Double);
    let (nearest, nulls) = rounded(column, precision)?;
    let limit = safe_limit(&operand, precision);
    let is_short = BooleanBuffer::collect_bool(nearest.len(), |row| nearest[row].abs() < limit);
    let floats: ArrayRef = match precision {
        Precision::Single => {
            Arc::new(nearest.iter().map(|&it| it as f32).collect::<Float32Array>())
        }
        _ => Arc::new(Float64Array::from(nearest)),
    };
    let kept = NullBuffer::new(&is_short | &eq_printed(&floats, column, &!&is_short)?);
    let nulls = NullBuffer::union(nulls.as_ref(), Some(&kept));
    Ok(make_array(floats.into_data().into_builder().nulls(nulls).build()?))
}

/// The rows whose value is lost in `to`, which is Float32 or Float64. Fails as
/// [`floats_unless_lost`] does.
pub fn lost_in_float(
    options: &Options,
    column: &dyn Array,
    to: &DataType,
) -> Result<BooleanBuffer> {
    let (operand, token) = (Operand::new(column)?, Context::new(options)?.token);
    let all_fit = |values: &[i64]| {
        vectorize!(token, |_| values.iter().fold(true, |all, &it| all & fits_double(it)))
    };
    if *to == DataType::Float64 && operand.as_slice().is_some_and(all_fit) {
        return Ok(BooleanBuffer::new_unset(column.len()));
    }
    let kept = floats_unless_lost(options, column, to)?.logical_nulls();
    let [before, after] = [operand.nulls(column.len()), kept].map(|nulls| {
        nulls.map_or_else(|| BooleanBuffer::new_set(column.len()), NullBuffer::into_inner)
    });
    Ok(&before & &!&after)
}

/// Of `rows`, those whose two sides are equal once each float counts as what it prints as. Against
/// its own nearest float, a value is in those rows unless it is lost.
///
/// # Errors
/// If a column is not numeric, or is malformed.
pub fn eq_printed(
    left: &dyn Array,
    right: &dyn Array,
    rows: &BooleanBuffer,
) -> Result<BooleanBuffer> {
    let sides = [Operand::new(left)?, Operand::new(right)?];
    // An integer in the exact range is a float itself, and beyond it a float prints as its value.
    // So only a float that equals an integer prints as it.
    if sides.iter().any(|side| side.leaves.iter().all(Column::is_integer)) {
        let equal = eq(&left, &right)?;
        let rows = equal.nulls().map_or_else(|| rows.clone(), |valid| rows & valid.inner());
        return Ok(&rows & equal.values());
    }
    if rows.count_set_bits() == 0 {
        return Ok(rows.clone());
    }
    Ok(BooleanBuffer::collect_bool(rows.len(), |row| {
        let pair = || cell(&sides[0], row).zip(cell(&sides[1], row));
        rows.value(row) && pair().is_some_and(|(a, b)| printed_order(a, b) == Some(Ordering::Equal))
    }))
}

/// A plain column, and an index into it.
type Cell<'a> = (&'a Column<'a>, usize);

fn cell<'a>(side: &'a Operand<'a>, row: usize) -> Option<Cell<'a>> {
    side.locate(row).map(|(leaf, index)| (&side.leaves[leaf], index))
}

/// `None` if a side is NaN.
fn printed_order(left: Cell, right: Cell) -> Option<Ordering> {
    let [a, b] = [left, right].map(|(column, index)| move || prints_as(&column.number(index)));
    float_against_decimal(left, right)
        .or_else(|| float_against_decimal(right, left).map(Ordering::reverse))
        .or_else(|| a().order(&b(), NanRule::Ieee))
}

/// The usual case, with no bignum: a float in its exact range against a decimal of 128 bits.
fn float_against_decimal((floats, at): Cell, (decimals, index): Cell) -> Option<Ordering> {
    let unscaled = decimals.stored_i128(index)?;
    let (float, precision) = floats.number(at).float()?;
    // Up to 15 digits come back from the nearest float64. That is the quotient of these two, since
    // both are floats exactly.
    if precision == Precision::Double
        && let (Ok(digits @ ..1_000_000_000_000_000), Some(power_of_ten)) =
            (u64::try_from(unscaled.unsigned_abs()), exact_power_of_ten(decimals.scale))
    {
        let magnitude = digits as f64 / power_of_ten;
        return float.partial_cmp(&if unscaled < 0 { -magnitude } else { magnitude });
    }
    let (digits, exponent) =
        (float.abs() < precision.exact_range()).then(|| precision.shortest_digits(float))?;
    let zeros = u32::try_from(exponent + i64::from(decimals.scale)).ok()?;
    let printed = 10_i128.checked_pow(zeros)?.checked_mul(digits.into())?;
    Some(if float < 0.0 { -printed } else { printed }.cmp(&unscaled))
}
