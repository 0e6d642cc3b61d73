//! A comparison with a value, as a condition that any engine evaluates exactly.

use arrow_array::{ArrayRef, Scalar, new_empty_array};
use arrow_schema::{ArrowError, DataType};
use num_integer::Integer;

use super::cast::Target;
use crate::Result;
use crate::column::operand::Operand;
use crate::column::time::{SECONDS_IN_DAY, number_as_time, time_as_number};
use crate::column::{Column, Kind, plain_type};
use crate::compare::limit::{Limit, limit};
use crate::exec::context::Context;
use crate::number::Number;
use crate::options::predicate::Predicate;
use crate::options::{NanRule, Operator, Options};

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
/// type's scale, and may exceed its declared precision, as the column's values may. For a
/// type of times, `value` counts the unit of [`Options::with_unit`].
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
        let data_type = plain_type(data_type);
        let refused =
            |cause| ArrowError::InvalidArgumentError(format!("cannot bound {data_type}: {cause}"));
        let mut target = match self.unit_for(&[data_type, &DataType::Float64])? {
            Some(unit) => {
                Target::of(time_as_number(&new_empty_array(data_type), unit)?.data_type())
            }
            None if data_type.is_null() => return Ok(Bound::Always(false)),
            None => Target::of(data_type),
        }
        .map_err(refused)?;
        let predicate = Predicate::new(operator, self.nan);
        if value.is_nan() && self.nan == NanRule::Ieee {
            return Ok(Bound::Always(predicate.holds(None)));
        }
        let value = if target.has_exponents && value.head().is_some() {
            value.clone()
        } else {
            let day = (*data_type == DataType::Date32).then_some(SECONDS_IN_DAY);
            match limit_in(predicate, value, &target, day) {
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
        Ok(Bound::Compare(operator, Scalar::new(number_as_time(scalar, data_type)?)))
    }
}

/// [`limit`] in `target`. If that holds dates, `day` is its ticks in a day, and the limit is a whole
/// day.
pub(super) fn limit_in(
    predicate: Predicate,
    value: &Number,
    target: &Target,
    day: Option<i64>,
) -> Option<Limit> {
    let (ticks, day) = match (limit(predicate, value, target.kind, target.scale)?, day) {
        (Limit::Scalar(ticks), Some(day)) => (ticks.stored_i128(0)?, day),
        (other, _) => return Some(other),
    };
    let in_days = |ticks: i128| {
        let (days, rest) = ticks.div_mod_floor(&day.into());
        // A part of a day is as good as any other.
        Number::decimal((10 * days + i128::from(rest != 0)).into(), -1)
    };
    Some(match limit(predicate, &in_days(ticks), Kind::I32, 0)? {
        Limit::Scalar(days) => {
            let ticks = days.stored_i128(0)? as i64 * day;
            Limit::Scalar(Column::new(vec![ticks]).repeated().with_scale(target.scale))
        }
        always => always,
    })
}
