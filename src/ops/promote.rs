//! Rounds columns to floats.

use arrow_array::{Array, Float32Array, Float64Array};
use arrow_buffer::NullBuffer;

use crate::Result;
use crate::column::operand::Operand;
use crate::compare::nearest::nearest;
use crate::exec::context::Context;
use crate::number::Precision;
use crate::options::Options;

/// The inexact way: each value's nearest `f64`, as other tools compute before they compare.
///
/// A value beyond the range of `f64` becomes an infinity. Use this to see what promotion gets
/// wrong.
///
/// ```
/// let ids = arrow_array::Int64Array::from(vec![9007199254740993]);
/// assert_eq!(exactcmp::promote(&ids)?.value(0), 9007199254740992.0);
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If the column is not numeric, or is malformed.
pub fn promote(column: &dyn Array) -> Result<Float64Array> {
    if let Some(doubles) = column.as_any().downcast_ref::<Float64Array>() {
        return Ok(doubles.clone());
    }
    let (doubles, nulls) = rounded(column, Precision::Double)?;
    Ok(Float64Array::new(doubles.into(), nulls))
}

/// Each value's nearest `f32`, rounded once. Fails as [`promote`] does.
pub fn promote_to_float32(column: &dyn Array) -> Result<Float32Array> {
    let (singles, nulls) = rounded(column, Precision::Single)?;
    Ok(Float32Array::new(singles.into_iter().map(|single| single as f32).collect(), nulls))
}

pub(super) fn rounded(
    column: &dyn Array,
    precision: Precision,
) -> Result<(Vec<f64>, Option<NullBuffer>)> {
    let (operand, token) = (Operand::new(column)?, Context::new(&Options::new())?.token);
    let mut floats = vec![0.0; column.len()];
    if let Some(leaf) = operand.plain() {
        nearest(token, leaf, precision, 0..column.len(), &mut floats);
    } else {
        for (row, float) in floats.chunks_exact_mut(1).enumerate() {
            if let Some((leaf, index)) = operand.locate(row) {
                nearest(token, &operand.leaves[leaf], precision, index..index + 1, float);
            }
        }
    }
    Ok((floats, operand.nulls(column.len())))
}
