//! The cheapest form in which the values of two types can be matched.
//!
//! A value that one side's type cannot hold matches nothing. So one side with a 64-bit type is
//! enough: the other is cast into it, with nulls for what does not fit.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Int64Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;

use super::canonical::canonical;
use crate::Result;
use crate::column::operand::Operand;
use crate::column::plain_type;
use crate::exec::context::Context;
use crate::ops::cast::{to_doubles, to_words};
use crate::options::NanRule;

/// Cheapest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Domain {
    Signed,
    Unsigned,
    Float,
    Bytes,
}

impl Domain {
    pub(crate) const COUNT: usize = 4;

    /// One that holds every value of the type.
    pub(crate) fn of(data_type: &DataType) -> Self {
        match plain_type(data_type) {
            DataType::UInt64 => Self::Unsigned,
            DataType::Null | DataType::Decimal32(_, 0) | DataType::Decimal64(_, 0) => Self::Signed,
            integer if integer.is_integer() => Self::Signed,
            float if float.is_floating() => Self::Float,
            _ => Self::Bytes,
        }
    }

    pub(crate) fn of_pair(left: &dyn Array, right: &dyn Array) -> Self {
        Self::of(left.data_type()).min(Self::of(right.data_type()))
    }

    /// `Int64` or `LargeBinary` keys, null for the rows that can match nothing.
    pub(crate) fn keys(
        self,
        context: Context,
        nan: NanRule,
        column: &dyn Array,
    ) -> Result<ArrayRef> {
        if let (Self::Signed, Some(words)) = (self, column.as_primitive_opt::<Int64Type>()) {
            return Ok(Arc::new(words.clone()));
        }
        let operand = Operand::new(column)?;
        let (words, nulls) = match self {
            Self::Bytes => return Ok(Arc::new(canonical(&operand, nan))),
            Self::Signed | Self::Unsigned => to_words(context, &operand, self == Self::Signed),
            Self::Float => float_words(to_doubles(context, &operand), nan),
        };
        Ok(Arc::new(Int64Array::new(words.into(), nulls)))
    }
}

/// The floats' bits, with one zero and one NaN.
pub(crate) fn float_words(
    (doubles, mut nulls): (Vec<f64>, Option<NullBuffer>),
    nan: NanRule,
) -> (Vec<i64>, Option<NullBuffer>) {
    if nan == NanRule::Ieee && doubles.iter().fold(false, |any, double| any | double.is_nan()) {
        let numbers = BooleanBuffer::collect_bool(doubles.len(), |row| !doubles[row].is_nan());
        nulls = NullBuffer::union(nulls.as_ref(), Some(&numbers.into()));
    }
    let word = |double: f64| if double.is_nan() { -1 } else { (double + 0.0).to_bits() as i64 };
    (doubles.into_iter().map(word).collect(), nulls)
}
