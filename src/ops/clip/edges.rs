//! Moves a bound inward, to the nearest value that a column's type holds.

use arrow_array::ArrayRef;
use arrow_schema::{ArrowError, DataType};

use crate::Result;
use crate::column::operand::Operand;
use crate::column::plain_type;
use crate::column::time::{SECONDS_IN_DAY, is_time};
use crate::compare::limit::Limit;
use crate::exec::context::Context;
use crate::number::Number;
use crate::ops::bound::limit_in;
use crate::ops::cast::Target;
use crate::options::predicate::Predicate;
use crate::options::{NanRule, Operator};

/// A bound in a column's own type.
pub(super) enum Edge {
    /// Every value of the type is within the bound.
    Open,
    At(Number),
    /// No value of the type is within the bound.
    Beyond,
}

pub(super) struct Edges<'a> {
    pub context: Context,
    /// `None` for a column of mixed types, which holds any number.
    pub target: Option<Target>,
    /// The least magnitude that a decimal's declared precision does not hold.
    too_large: Option<Number>,
    /// The column's type, which is not the target's if it holds times.
    pub own: &'a DataType,
}

impl<'a> Edges<'a> {
    pub(super) fn new(context: Context, numbers: &DataType, own: &'a DataType) -> Self {
        let mut target = Target::of(plain_type(numbers)).ok();
        // A value that is inside the bounds stays, even if it exceeds the declared precision.
        let too_large = target.as_mut().and_then(|target| {
            Some(Number::from(target.limit.take().filter(|_| !is_time(own))?).scaled(target.scale))
        });
        Self { context, target, too_large, own: plain_type(own) }
    }

    /// The ticks in a day, if the column holds dates.
    pub(super) fn day(&self) -> Option<i64> {
        match self.own {
            DataType::Date32 => Some(SECONDS_IN_DAY),
            DataType::Date64 => Some(1000 * SECONDS_IN_DAY),
            _ => None,
        }
    }

    pub(super) fn inward(&self, bound: Option<&Number>, is_low: bool) -> Result<Edge> {
        let Some(bound) = bound else { return Ok(Edge::Open) };
        let target = self.target.as_ref().filter(|it| !it.has_exponents || bound.head().is_none());
        let Some(target) = target else { return Ok(Edge::At(bound.clone())) };
        let within = if is_low { Operator::GtEq } else { Operator::LtEq };
        match limit_in(Predicate::new(within, NanRule::Ieee), bound, target, self.day()) {
            Some(Limit::Always(true)) => Ok(Edge::Open),
            Some(Limit::Always(false)) => Ok(Edge::Beyond),
            Some(Limit::Scalar(scalar)) => Ok(self.within_precision(scalar.number(0), is_low)),
            None => {
                let cause = format!("a bound is {}", bound.too_long_to_expand());
                Err(ArrowError::InvalidArgumentError(cause))
            }
        }
    }

    fn within_precision(&self, edge: Number, is_low: bool) -> Edge {
        let is_beyond = self.too_large.as_ref().zip(edge.as_decimal()).is_some_and(
            |(too_large, (unscaled, exponent))| {
                let outward = if is_low { unscaled.clone() } else { -unscaled };
                Number::decimal(outward, exponent) >= *too_large
            },
        );
        if is_beyond { Edge::Beyond } else { Edge::At(edge) }
    }

    /// The column without its encoding.
    pub(super) fn plain(&self, numbers: ArrayRef) -> Result<ArrayRef> {
        match plain_type(numbers.data_type()) == numbers.data_type() {
            true => Ok(numbers),
            false => Ok(self.written(&numbers)?.unwrap_or(numbers)),
        }
    }

    /// The numbers in the column's type, with a null for each that it does not hold.
    pub(super) fn written(&self, numbers: &ArrayRef) -> Result<Option<ArrayRef>> {
        let write = |target: &Target| target.write(self.context, &Operand::new(numbers)?);
        self.target.as_ref().map(write).transpose()
    }

    /// Like [`written`](Self::written), if a cast can tell which of these bounds need not move.
    pub(super) fn held(&self, bounds: &ArrayRef) -> Result<Option<ArrayRef>> {
        let is_plain_cast = self.too_large.is_none() && self.day().is_none();
        if is_plain_cast { self.written(bounds) } else { Ok(None) }
    }
}
