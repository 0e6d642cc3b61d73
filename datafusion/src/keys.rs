//! Turns the sides of an equality into keys of one type, which the engine can hash.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::Expr;

use crate::coercion::{Operand, is_lossy};
use crate::functions::{cast_or_null, key, key_in};
use crate::printed::Floats;

/// What may become of a value that can equal nothing on the other side.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unmatched {
    /// Where a null counts as false. This is the faster way, and leaves one side as it is.
    MayBeNull,
    /// Under a NOT, or where a null matches a null.
    StaysAValue,
}

pub fn pair(
    [left, right]: [Expr; 2],
    operands: &[Operand; 2],
    unmatched: Unmatched,
    floats: Floats,
) -> [Expr; 2] {
    let [left_type, right_type] = operands.each_ref().map(|operand| &operand.data_type);
    // The engine hashes integers fastest, and would tell one NaN from another.
    let rank = |data_type: &DataType| (!data_type.is_integer(), data_type.is_floating());
    // A subquery that aggregates is flattened only if its own side stays a plain column.
    let is_inner = |side: &Expr| !side.contains_outer();
    let keeps_left = match is_inner(&left) == is_inner(&right) {
        true => rank(left_type) <= rank(right_type),
        false => is_inner(&left),
    };
    let floats = floats.between(left_type, right_type);
    match unmatched {
        Unmatched::StaysAValue if floats == Floats::Exact => [key(left), key(right)],
        // A decimal becomes a float faster than a float becomes a decimal.
        Unmatched::StaysAValue if left_type.is_floating() => [key(left), key_in(right, left_type)],
        Unmatched::StaysAValue => [key_in(left, right_type), key(right)],
        Unmatched::MayBeNull if keeps_left => [left, cast_or_null(right, left_type, floats)],
        Unmatched::MayBeNull => [cast_or_null(left, right_type, floats), right],
    }
}

/// The members of a tuple such as `(a, b)`.
pub fn members(tuple: &mut Expr) -> Option<&mut Vec<Expr>> {
    match tuple {
        Expr::ScalarFunction(call) if call.name() == "struct" => Some(&mut call.args),
        _ => None,
    }
}

/// Makes keys of values that are all compared with the first, or of the members of such tuples.
/// Gives whether it changed any.
pub fn rekey(mut values: Vec<&mut Expr>, schema: &DFSchema) -> Result<bool> {
    if let Some(mut tuples) =
        values.iter_mut().map(|value| members(value)).collect::<Option<Vec<_>>>()
    {
        let width = tuples.iter().map(|tuple| tuple.len()).min().unwrap_or(0);
        return (0..width).try_fold(false, |changed, index| {
            Ok(rekey(tuples.iter_mut().map(|tuple| &mut tuple[index]).collect(), schema)?
                || changed)
        });
    }
    let operands =
        values.iter().map(|value| Operand::of(value, schema)).collect::<Result<Vec<_>>>()?;
    if !is_lossy(&operands) {
        return Ok(false);
    }
    make_keys(values, &operands);
    Ok(true)
}

/// Makes keys of values that are all compared with the first.
pub fn make_keys<'a>(values: impl IntoIterator<Item = &'a mut Expr>, operands: &[Operand]) {
    let first = &operands[0].data_type;
    for (value, operand) in values.into_iter().zip(operands) {
        *value = match Floats::Printed.between(first, &operand.data_type) {
            Floats::Exact => key(std::mem::take(value)),
            Floats::Printed => key_in(std::mem::take(value), first),
        };
    }
}
