//! Turns a scalar of any type and size into a bound in a column's own type.
//!
//! No value of the type lies strictly between the scalar's floor and ceiling in that type. So
//! `< scalar` is `< ceiling` and `<= scalar` is `<= floor`, and their opposites likewise.

use std::cmp::Ordering;

use num_bigint::Sign;

use crate::column::{Column, Kind};
use crate::number::Rounding;
use crate::predicate::{Predicate, Relation};
use crate::{Number, pair};

/// A decimal's exponent may be expanded to this many bits, beyond the digits that it has.
const MAX_EXPANSION: u64 = 1 << 16;

pub(crate) enum Bound {
    /// The answer for every row.
    Always(bool),
    /// A scalar of the column's type that gives the same answers to the same predicate.
    Scalar(Column<'static>),
}

/// `None` where the column's type has no bounds, or the scalar is too long to write in it.
pub(crate) fn bound(predicate: Predicate, scalar: &Number, column: &Column) -> Option<Bound> {
    let always = |ordering| Bound::Always(predicate.holds(ordering));
    let wants_ceiling = matches!(predicate.relation, Relation::Lt | Relation::GtEq);
    let wants_exact = predicate.relation == Relation::Eq;

    if let Some(precision) = column.precision() {
        let value =
            scalar.round(precision, if wants_ceiling { Rounding::Up } else { Rounding::Down });
        if wants_exact && !value.is_nan() && Number::from(value) != *scalar {
            return Some(always(Some(Ordering::Less)));
        }
        return Some(Bound::Scalar(precision.scalar(value)));
    }

    // A scalar beyond the type's range compares with every row as it does with zero.
    let out_of_range = || always(pair::order(&0.into(), scalar, predicate.nan));
    let Some(head) = scalar.head() else { return Some(out_of_range()) };
    let kind = column.kind();
    let (floor, exact) = match kind {
        Kind::Big if !column.is_integer() => return None,
        Kind::Big => scalar.floor(0, head.bit_length.max(0).unsigned_abs() + MAX_EXPANSION)?,
        _ => match scalar.floor(column.scale, kind.bits().into()) {
            Some(floor) => floor,
            None => return Some(out_of_range()),
        },
    };
    if wants_exact && !exact {
        return Some(always(Some(Ordering::Less)));
    }
    let value = floor + u8::from(wants_ceiling && !exact);
    Some(match kind.integer_scalar(&value) {
        Some(scalar) => Bound::Scalar(scalar.with_scale(column.scale)),
        None if value.sign() == Sign::Minus => always(Some(Ordering::Greater)),
        None => always(Some(Ordering::Less)),
    })
}
