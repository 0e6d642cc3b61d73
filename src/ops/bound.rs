//! A comparison with a value, as a condition that any engine evaluates exactly.

use arrow_array::{ArrayRef, Scalar};
use arrow_schema::{ArrowError, DataType};

use super::cast::Target;
use crate::Result;
use crate::column::operand::Operand;
use crate::column::plain_type;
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
        let data_type = plain_type(data_type);
        let refused =
            |cause| ArrowError::InvalidArgumentError(format!("cannot bound {data_type}: {cause}"));
        let mut target = match data_type {
            DataType::Null => return Ok(Bound::Always(false)),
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
