//! Comparisons and conversions in which a float counts as what it prints as.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray, Datum, Float32Array, Float64Array};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};
use arrow_schema::DataType;

use super::operators::eq;
use super::promote::{promote, promote_to_float32};
use crate::Result;
use crate::column::Column;
use crate::column::operand::Operand;
use crate::compare::routes::exact_power_of_ten;
use crate::number::{Precision, prints_as};
use crate::options::{NanRule, Operator, Options};

/// [`Options::apply`], but a float against a decimal counts as what it prints as.
///
/// # Errors
/// As for [`Options::apply`].
pub fn compare_printed(
    options: &Options,
    operator: Operator,
    lhs: &dyn Datum,
    rhs: &dyn Datum,
) -> Result<BooleanArray> {
    let exact = options.apply(operator, lhs, rhs)?;
    let ((left, left_is_scalar), (right, right_is_scalar)) = (lhs.get(), rhs.get());
    let sides = [Operand::new(left)?, Operand::new(right)?];
    let leaves = || sides.iter().flat_map(|side| &side.leaves);
    // A float prints as a number inside its own rounding interval. So the answer can differ only
    // for a value inside that interval, and never for an integer: see `eq_printed`.
    let has_decimal = leaves().any(|leaf| !leaf.is_integer() && leaf.precision().is_none());
    if !(has_decimal && leaves().any(|leaf| leaf.precision().is_some())) {
        return Ok(exact);
    }
    let is_near = options.eq_rounded(lhs, rhs)?;
    let mut answers = BooleanBufferBuilder::new(exact.len());
    answers.append_buffer(exact.values());
    for row in is_near.values().set_indices() {
        let left = cell(&sides[0], if left_is_scalar { 0 } else { row });
        let right = cell(&sides[1], if right_is_scalar { 0 } else { row });
        if let Some(order) = left.zip(right).and_then(|(left, right)| printed_order(left, right)) {
            answers.set_bit(
                row,
                match operator {
                    Operator::Eq | Operator::NotDistinct => order.is_eq(),
                    Operator::NotEq | Operator::Distinct => order.is_ne(),
                    Operator::Lt => order.is_lt(),
                    Operator::LtEq => order.is_le(),
                    Operator::Gt => order.is_gt(),
                    Operator::GtEq => order.is_ge(),
                },
            );
        }
    }
    Ok(BooleanArray::new(answers.finish(), exact.nulls().cloned()))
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
    if Operand::new(column)?.leaves.iter().all(Column::is_integer) {
        return options.cast_or_null(column, to);
    }
    let kept = |floats: &dyn Array| {
        let all = || BooleanBuffer::new_set(column.len());
        let rows = floats.nulls().map_or_else(all, |valid| valid.inner().clone());
        eq_printed(floats, column, &rows).map(|kept| Some(NullBuffer::new(kept)))
    };
    Ok(if *to == DataType::Float32 {
        let floats = promote_to_float32(column)?;
        Arc::new(Float32Array::new(floats.values().clone(), kept(&floats)?))
    } else {
        let floats = promote(column)?;
        Arc::new(Float64Array::new(floats.values().clone(), kept(&floats)?))
    })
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
