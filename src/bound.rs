//! Turns a scalar of any type and size into a bound in a column's own type.
//!
//! No value of the type lies strictly between the scalar's floor and ceiling in that type. So
//! `< scalar` is `< ceiling` and `<= scalar` is `<= floor`, and their opposites likewise.

use std::cmp::Ordering;

use arrow_array::{ArrayRef, Scalar};
use arrow_schema::{ArrowError, DataType};
use num_bigint::Sign;

use crate::cast::Target;
use crate::column::{Column, Kind};
use crate::context::Context;
use crate::number::Rounding;
use crate::operand::Operand;
use crate::predicate::{Predicate, Relation};
use crate::{NanRule, Number, Operator, Options, Result, pair};

/// A condition on a column that needs no other type than the column's.
#[derive(Clone, Debug)]
pub enum Bound {
    /// The answer for every row that is not null.
    Always(bool),
    /// `column operator scalar`, under the same NaN rule.
    Compare(Operator, Scalar<ArrayRef>),
}

/// The condition in a column's own type that equals `column operator value`. Any engine can
/// evaluate it exactly, and skip row groups by it.
///
/// A dictionary or run-end type is bounded in the type of its values. A decimal's bound has the
/// type's scale, and may exceed its declared precision, as the column's values may.
///
/// ```
/// use exactcmp::{Bound, Number, Operator};
///
/// let bound = exactcmp::bound(Operator::Gt, &1.5.into(), &arrow_schema::DataType::Int64)?;
/// let Bound::Compare(Operator::Gt, scalar) = bound else { panic!() };
/// assert_eq!(Number::from_row(&scalar.into_inner(), 0)?, Some(1.into()));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If the type is not numeric or mixes several types, or is a big integer to which the value's
/// exponent would add over 65,536 bits.
pub fn bound(operator: Operator, value: &Number, data_type: &DataType) -> Result<Bound> {
    Options::new().bound(operator, value, data_type)
}

impl Options {
    /// [`bound`] with these options.
    pub fn bound(&self, operator: Operator, value: &Number, data_type: &DataType) -> Result<Bound> {
        let refused =
            |cause| ArrowError::InvalidArgumentError(format!("cannot bound {data_type}: {cause}"));
        let mut target = match data_type {
            DataType::Null => return Ok(Bound::Always(false)),
            DataType::Dictionary(_, values) => return self.bound(operator, value, values),
            DataType::RunEndEncoded(_, values) => {
                return self.bound(operator, value, values.data_type());
            }
            plain => Target::of(plain).map_err(refused)?,
        };
        let predicate = Predicate::new(operator, self.nan);
        if value.is_nan() && self.nan == NanRule::Ieee {
            return Ok(Bound::Always(predicate.holds(None)));
        }
        let value = if target.has_exponents && value.head().is_some() {
            value.clone()
        } else {
            match limit(predicate, value, target.kind, target.scale) {
                Some(Limit::Always(answer)) => return Ok(Bound::Always(answer)),
                Some(Limit::Scalar(scalar)) => scalar.number(0),
                None => {
                    return Err(refused(format!("the value is {}", value.too_long_to_expand())));
                }
            }
        };
        target.limit = None;
        let value = value.to_scalar().into_inner();
        let scalar = target.write(Context::new(self)?, &Operand::new(&value)?)?;
        Ok(Bound::Compare(operator, Scalar::new(scalar)))
    }
}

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
        return Some(always(pair::order(&0.into(), scalar, predicate.nan)));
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
