//! The answers that each contender must give, computed without exactcmp.

use std::cmp::Ordering;
use std::fmt;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, UInt64Type};
use arrow_array::{Array, BooleanArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;
use num_bigint::BigInt;
use num_traits::Float;

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Lt,
    Eq,
}

impl Op {
    pub const ALL: [Self; 2] = [Self::Lt, Self::Eq];
}

impl fmt::Display for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Lt => "lt",
            Self::Eq => "eq",
        })
    }
}

/// How the left side compares with the right in each row.
pub struct Answers {
    orderings: Vec<Option<Ordering>>,
    nulls: Option<NullBuffer>,
}

impl Answers {
    pub fn new(orderings: impl Iterator<Item = Option<Ordering>>) -> Self {
        Self { orderings: orderings.collect(), nulls: None }
    }

    pub fn with_nulls_of(mut self, left: &dyn Array, right: &dyn Array) -> Self {
        let is_valid = |row| left.is_valid(row) && right.is_valid(row);
        if left.null_count() + right.null_count() > 0 {
            self.nulls = Some(BooleanBuffer::collect_bool(self.rows(), is_valid).into());
        }
        self
    }

    pub fn repeat(&self, times: usize) -> Self {
        assert!(self.nulls.is_none());
        Self { orderings: self.orderings.repeat(times), nulls: None }
    }

    pub fn rows(&self) -> usize {
        self.orderings.len()
    }

    /// Panics, naming the first wrong row, unless `actual` is the result of `op`.
    pub fn check(&self, contender: &str, op: Op, actual: &BooleanArray) {
        let wanted = Some(match op {
            Op::Lt => Ordering::Less,
            Op::Eq => Ordering::Equal,
        });
        let values = BooleanBuffer::collect_bool(self.rows(), |row| self.orderings[row] == wanted);
        assert_eq!(actual.len(), self.rows(), "{contender}: wrong length");
        let actual_nulls = actual.nulls().filter(|nulls| nulls.null_count() > 0);
        assert!(actual_nulls == self.nulls.as_ref(), "{contender}: wrong nulls");
        let mut wrong = actual.values() ^ &values;
        if let Some(nulls) = &self.nulls {
            wrong &= nulls.inner();
        }
        if let Some(row) = wrong.set_indices().next() {
            let ordering = self.orderings[row];
            panic!("{contender}: wrong {op} in row {row}, where the ordering is {ordering:?}");
        }
    }
}

/// A value of any primitive type.
#[derive(Clone, Copy)]
pub enum Value {
    Float(f64),
    Integer(i128),
}

impl Value {
    /// The values of a column without nulls, by way of casts that lose nothing.
    pub fn all_of(column: &dyn Array) -> Vec<Self> {
        let widen = |to| arrow_cast::cast(column, &to).expect("a widening cast");
        if column.data_type().is_floating() {
            let wide = widen(DataType::Float64);
            let values = wide.as_primitive::<Float64Type>().values();
            values.iter().map(|&value| Self::Float(value)).collect()
        } else if column.data_type().is_signed_integer() {
            let wide = widen(DataType::Int64);
            let values = wide.as_primitive::<Int64Type>().values();
            values.iter().map(|&value| Self::Integer(value.into())).collect()
        } else {
            let wide = widen(DataType::UInt64);
            let values = wide.as_primitive::<UInt64Type>().values();
            values.iter().map(|&value| Self::Integer(value.into())).collect()
        }
    }

    pub fn promoted(self) -> f64 {
        match self {
            Self::Float(float) => float,
            Self::Integer(integer) => integer as f64,
        }
    }

    pub fn exact_cmp(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Float(left), Self::Float(right)) => left.partial_cmp(&right),
            (Self::Integer(left), Self::Integer(right)) => Some(left.cmp(&right)),
            (Self::Integer(_), Self::Float(_)) => other.exact_cmp(self).map(Ordering::reverse),
            (Self::Float(float), Self::Integer(integer)) => {
                // The cast is exact, or saturates far beyond any 64-bit integer.
                let whole = float.trunc();
                let fraction = float.partial_cmp(&whole)?;
                Some((whole as i128).cmp(&integer).then(fraction))
            }
        }
    }
}

/// Compares a finite float with `unscaled / 10^scale` by clearing both denominators.
pub fn float_cmp_decimal(float: f64, unscaled: &BigInt, scale: u32) -> Ordering {
    assert!(float.is_finite());
    let (mantissa, exponent, sign) = float.integer_decode();
    let left = BigInt::from(i128::from(mantissa) * i128::from(sign) * 10_i128.pow(scale));
    if exponent >= 0 {
        (left << exponent).cmp(unscaled)
    } else {
        left.cmp(&(unscaled << -exponent))
    }
}
