//! Equality where each float counts as what it prints as.

use arrow_array::Array;
use arrow_buffer::BooleanBuffer;

use super::operators::eq;
use crate::Result;
use crate::column::Column;
use crate::column::operand::Operand;
use crate::compare::routes::exact_power_of_ten;
use crate::number::{Precision, prints_as};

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
    let cell = |side: usize, row| {
        sides[side].locate(row).map(|(leaf, index)| (&sides[side].leaves[leaf], index))
    };
    Ok(BooleanBuffer::collect_bool(rows.len(), |row| {
        rows.value(row) && cell(0, row).zip(cell(1, row)).is_some_and(|(a, b)| print_alike(a, b))
    }))
}

/// A plain column, and an index into it.
type Cell<'a> = (&'a Column<'a>, usize);

fn print_alike(left: Cell, right: Cell) -> bool {
    let [a, b] = [left, right].map(|(column, index)| move || prints_as(&column.number(index)));
    float_prints_as(left, right)
        .or_else(|| float_prints_as(right, left))
        .unwrap_or_else(|| a() == b())
}

/// The usual case, with no bignum: a float in its exact range against a decimal of 128 bits.
fn float_prints_as((floats, at): Cell, (decimals, index): Cell) -> Option<bool> {
    let unscaled = decimals.stored_i128(index)?;
    let (float, precision) = floats.number(at).float()?;
    // Up to 15 digits come back from the nearest float64. That is the quotient of these two, since
    // both are floats exactly.
    if precision == Precision::Double
        && let (Ok(digits @ ..1_000_000_000_000_000), Some(power_of_ten)) =
            (u64::try_from(unscaled.unsigned_abs()), exact_power_of_ten(decimals.scale))
    {
        let magnitude = digits as f64 / power_of_ten;
        return Some(float == if unscaled < 0 { -magnitude } else { magnitude });
    }
    let (digits, exponent) =
        (float.abs() < precision.exact_range()).then(|| precision.shortest_digits(float))?;
    let zeros = u32::try_from(exponent + i64::from(decimals.scale)).ok()?;
    let printed = 10_i128.checked_pow(zeros)?.checked_mul(digits.into())?;
    Some(unscaled == if float < 0.0 { -printed } else { printed })
}
