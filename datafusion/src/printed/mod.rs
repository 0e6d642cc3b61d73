//! Against a decimal, a float counts as what it prints as. `docs/meaning.md` defines that.

mod decimals;

use std::cmp::Ordering;

use datafusion::arrow::array::{Array, ArrayRef, BooleanArray, Datum, Float64Array};
use datafusion::arrow::compute::{and, cast, is_not_null, is_null};
use datafusion::arrow::datatypes::{
    DataType, Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type,
};
use datafusion::common::Result;
use exactcmp::internal::{Precision, compare_printed, floats_unless_lost, plain_type, prints_as};
use exactcmp::{Bound, Number, Operator};

use self::decimals::decimals;
use crate::operators::engine;

/// What a float counts as against a decimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Floats {
    /// Its binary value, as in `exact_eq` and its kin.
    Exact,
    /// What it prints as, as in SQL's own operators.
    Printed,
}

impl Floats {
    /// `Exact` unless these are a float and a decimal, where the two rules can differ.
    pub fn between(self, a: &DataType, b: &DataType) -> Self {
        let (a, b) = (plain_type(a), plain_type(b));
        let is_mixed = (a.is_floating() && b.is_decimal()) || (a.is_decimal() && b.is_floating());
        if is_mixed { self } else { Self::Exact }
    }

    pub fn compare(self, operator: Operator, a: &dyn Datum, b: &dyn Datum) -> Result<BooleanArray> {
        Ok(match self {
            Self::Exact => engine().apply(operator, a, b)?,
            Self::Printed => compare_printed(&engine(), operator, a, b)?,
        })
    }

    /// For each value, the one of type `to` that equals it, or else a null.
    pub fn cast_or_null(self, values: &dyn Array, to: &DataType) -> Result<ArrayRef> {
        match (self.between(values.data_type(), to), to) {
            (Self::Exact, _) => Ok(engine().cast_or_null(values, to)?),
            (_, &DataType::Decimal32(p, s)) => decimals::<Decimal32Type>(values, p, s),
            (_, &DataType::Decimal64(p, s)) => decimals::<Decimal64Type>(values, p, s),
            (_, &DataType::Decimal128(p, s)) => decimals::<Decimal128Type>(values, p, s),
            (_, &DataType::Decimal256(p, s)) => decimals::<Decimal256Type>(values, p, s),
            (_, DataType::Float16) => halves(values),
            _ => Ok(floats_unless_lost(&engine(), values, to)?),
        }
    }

    /// `column operator value`, as a condition in the column's own type.
    pub fn bound(self, operator: Operator, value: &Number, column: &DataType) -> Result<Bound> {
        let (operator, value) = match (self, Precision::of_type(column)) {
            (Self::Exact, _) => (operator, value.clone()),
            (Self::Printed, None) => (operator, prints_as(value)),
            (Self::Printed, Some(precision)) => {
                // Each float prints as a number inside its own rounding interval. So the floats
                // below the nearest one print as less than the value, and those above it as more.
                use Operator::{Distinct, Eq, Gt, GtEq, Lt, LtEq, NotDistinct, NotEq};
                let nearest = precision.nearest(value);
                let float = cast(&Float64Array::from(vec![nearest]), column)?;
                let printed = Number::from_row(&float, 0)?.map(|float| prints_as(&float));
                let operator = match (printed.and_then(|it| it.partial_cmp(value)), operator) {
                    (Some(Ordering::Equal), _) => operator,
                    (_, Eq | NotDistinct) => return Ok(Bound::Always(false)),
                    (_, NotEq | Distinct) => return Ok(Bound::Always(true)),
                    (Some(Ordering::Less), Lt | LtEq) => LtEq,
                    (Some(Ordering::Less), Gt | GtEq) => Gt,
                    (_, Lt | LtEq) => Lt,
                    (_, Gt | GtEq) => GtEq,
                };
                (operator, nearest.into())
            }
        };
        Ok(engine().bound(operator, &value, column)?)
    }
}

/// The rows that [`Floats::cast_or_null`] made null.
pub fn lost(values: &dyn Array, converted: &dyn Array) -> Result<BooleanArray> {
    Ok(and(&is_not_null(values)?, &is_null(converted)?)?)
}

fn halves(decimals: &dyn Array) -> Result<ArrayRef> {
    let half = |row| {
        let kept = Number::from_row(decimals, row)?.filter(|it| !Precision::Half.loses(it));
        Ok(kept.map(|number| Precision::Half.nearest(&number)))
    };
    let doubles = (0..decimals.len()).map(half).collect::<Result<Float64Array>>()?;
    Ok(cast(&doubles, &DataType::Float16)?)
}
