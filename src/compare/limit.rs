//! Turns a scalar of any type and size into a limit in a column's own type.
//!
//! No value of the type lies strictly between the scalar's floor and ceiling in that type. So
//! `< scalar` is `< ceiling` and `<= scalar` is `<= floor`, and their opposites likewise.

use std::cmp::Ordering;

use num_bigint::Sign;

use crate::column::{Column, Kind};
use crate::number::{Number, Rounding};
use crate::options::predicate::{Predicate, Relation};

pub(crate) enum Limit {
    /// The answer for every row.
    Always(bool),
    /// A scalar of the column's type that gives the same answers to the same predicate.
    Scalar(Column<'static>),
}

/// `None` if the scalar is too long to write as a big integer.
pub(crate) fn limit(predicate: Predicate, scalar: &Number, kind: Kind, scale: i8) -> Option<Limit> {
    let always = |ordering| Limit::Always(predicate.holds(ordering));
    let wants_ceiling = matches!(predicate.relation, Relation::Lt | Relation::GtEq);
    let wants_exact = predicate.relation == Relation::Eq;

    if let Some(precision) = kind.precision() {
        let value =
            scalar.round(precision, if wants_ceiling { Rounding::Up } else { Rounding::Down });
        if wants_exact && !value.is_nan() && Number::from(value) != *scalar {
            return Some(always(Some(Ordering::Less)));
        }
        return Some(Limit::Scalar(precision.scalar(value)));
    }

    let floor = match kind {
        Kind::Big if scalar.head().is_some() => Some(scalar.expanded_floor()?),
        _ => scalar.floor(scale, kind.bits().into()),
    };
    let Some((floor, exact)) = floor else {
        // A scalar beyond the type's range compares with every row as it does with zero.
        return Some(always(Number::from(0).order(scalar, predicate.nan)));
    };
    if wants_exact && !exact {
        return Some(always(Some(Ordering::Less)));
    }
    let value = floor + u8::from(wants_ceiling && !exact);
    Some(match kind.integer_scalar(&value) {
        Some(scalar) => Limit::Scalar(scalar.with_scale(scale)),
        None if value.sign() == Sign::Minus => always(Some(Ordering::Greater)),
        None => always(Some(Ordering::Less)),
    })
}
