//! Conversions that keep every value.

use arrow_array::{Array, ArrayRef, make_array};
use arrow_schema::{ArrowError, DataType};

use crate::Result;
use crate::column::operand::Operand;
use crate::column::refusal;
use crate::exec::context::Context;
use crate::number::Number;
use crate::options::Options;

mod convert;
mod target;

pub(crate) use convert::{fits_double, to_doubles, to_words, whole_part};
pub(crate) use target::Target;

/// The column in another numeric type, with every value exactly as it was.
///
/// Only the values matter, not the types: 2^54 goes into a `Float64`, and 2^53 + 1 does not. NaN
/// and the infinities go into any float. A decimal must fit its declared precision.
///
/// ```
/// use arrow_array::Int64Array;
/// use arrow_schema::DataType::Float64;
///
/// assert!(exactcmp::cast(&Int64Array::from(vec![1 << 54]), &Float64).is_ok());
/// assert!(exactcmp::cast(&Int64Array::from(vec![(1 << 53) + 1]), &Float64).is_err());
/// ```
///
/// # Errors
/// An `ArrowError::CastError` names the first row and value that would change. Also fails if a
/// type is not numeric, or if `to` is a mixed or encoded type.
pub fn cast(column: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    Options::new().cast(column, to)
}

/// Like [`cast`], with a null for each value that would change. A decimal whose exponent would add
/// over 65,536 bits to a big integer is still an error.
///
/// ```
/// use arrow_array::Float64Array;
///
/// let floats = Float64Array::from(vec![2.0, 2.5, 256.0]);
/// assert_eq!(exactcmp::cast_or_null(&floats, &arrow_schema::DataType::UInt8)?.null_count(), 2);
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn cast_or_null(column: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    Options::new().cast_or_null(column, to)
}

impl Options {
    /// [`cast`] with these options.
    pub fn cast(&self, column: &dyn Array, to: &DataType) -> Result<ArrayRef> {
        let result = self.cast_or_null(column, to)?;
        let Some(missing) = result.nulls().filter(|nulls| nulls.null_count() > 0) else {
            return Ok(result);
        };
        let lost = match Operand::new(column)?.nulls(column.len()) {
            Some(nulls) => nulls.inner() & &!missing.inner(),
            None => !missing.inner(),
        };
        let Some(row) = lost.set_indices().next() else { return Ok(result) };
        let value = Number::from_row(column, row)?.map(|value| value.excerpt()).unwrap_or_default();
        Err(ArrowError::CastError(format!("row {row} is {value}, which {to} cannot hold")))
    }

    /// [`cast_or_null`] with these options.
    pub fn cast_or_null(&self, column: &dyn Array, to: &DataType) -> Result<ArrayRef> {
        let from = column.data_type();
        let refused = |cause| {
            ArrowError::InvalidArgumentError(format!("cannot cast {from} to {to}: {cause}"))
        };
        let target = refusal(from).map_or_else(|| Target::of(to), Err).map_err(refused)?;
        let context = Context::new(self)?;
        if from == to && (to.is_integer() || to.is_floating()) {
            return Ok(make_array(column.to_data()));
        }
        target.write(context, &Operand::new(column)?)
    }
}
