//! Checks each side's key columns, and makes one key of each row.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, DictionaryArray, LargeBinaryArray, make_array};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_row::{RowConverter, SortField};
use arrow_schema::{ArrowError, DataType};

use crate::Result;
use crate::column::{is_numeric, plain_type, refusal, stored};
use crate::exec::context::Context;
use crate::ops::keys::{Domain, Keys};
use crate::options::{NanRule, Options};

/// Turns two numeric columns into keys of one type.
type Pairing<'a> = &'a dyn Fn(&dyn Array, &dyn Array) -> Result<[ArrayRef; 2]>;

pub(super) fn exact_pair(
    context: Context,
    nan: NanRule,
    left: &dyn Array,
    right: &dyn Array,
) -> Result<[ArrayRef; 2]> {
    if let Some(cause) = [left, right].into_iter().find_map(|side| refusal(side.data_type())) {
        return Err(mismatch(left, right, &cause));
    }
    let domain = Domain::of_pair(left, right);
    Ok([domain.keys(context, nan, left)?, domain.keys(context, nan, right)?])
}

pub(super) fn row_keys(
    options: &Options,
    left: &[&dyn Array],
    right: &[&dyn Array],
    pair: Pairing,
) -> Result<[Keys; 2]> {
    check_shapes(left, right)?;
    let mut sides = [Vec::new(), Vec::new()];
    let mut is_one_key = left.len() == 1;
    for (&left, &right) in left.iter().zip(right) {
        let counts = options.counts([left, right])?;
        let [left, right] =
            counts.as_ref().map_or([left, right], |it| it.each_ref().map(AsRef::as_ref));
        let types = [left.data_type(), right.data_type()];
        let is_null = types.map(plain_type).contains(&&DataType::Null);
        is_one_key &= types.map(is_numeric) == [true; 2];
        let columns = match types.map(is_numeric) {
            [false, false] if logical_type(types[0]) != logical_type(types[1]) => {
                return Err(mismatch(left, right, "cast one of them to the other's type first"));
            }
            [true, true] => pair(left, right)?,
            [true, _] | [_, true] if !is_null => pair(left, right)?,
            _ => [left, right].map(without_runs),
        };
        sides.iter_mut().zip(columns).for_each(|(side, column)| side.push(column));
    }
    let [left, right] =
        sides.map(|side| if is_one_key { Ok(side[0].clone()) } else { combined(&side) });
    Ok([Keys::new(&left?), Keys::new(&right?)])
}

fn check_shapes(left: &[&dyn Array], right: &[&dyn Array]) -> Result<()> {
    let refused = |cause| Err(ArrowError::InvalidArgumentError(format!("cannot join: {cause}")));
    if left.len() != right.len() || left.is_empty() {
        return refused(format!(
            "the sides have {} and {} key columns, but need the same number, and at least one",
            left.len(),
            right.len()
        ));
    }
    for (name, side) in [("left", left), ("right", right)] {
        if let Some(other) = side.iter().find(|column| column.len() != side[0].len()) {
            let lengths = format!("{} and {} rows", side[0].len(), other.len());
            return refused(format!("the {name} key columns differ in length, {lengths}"));
        }
    }
    Ok(())
}

/// Arrow's row format gives a value other bytes in a run than in a dictionary or a plain column.
fn without_runs(column: &dyn Array) -> ArrayRef {
    if plain_type(column.data_type()) == column.data_type() {
        return make_array(column.to_data());
    }
    let (values, rows) = stored(column, None);
    Arc::new(DictionaryArray::new(rows, values))
}

/// Types that differ only in these ways have the same bytes in Arrow's row format, once they are
/// [`without_runs`].
fn logical_type(data_type: &DataType) -> DataType {
    match plain_type(data_type) {
        DataType::LargeUtf8 | DataType::Utf8View => DataType::Utf8,
        DataType::LargeBinary | DataType::BinaryView => DataType::Binary,
        other => other.clone(),
    }
}

fn combined(columns: &[ArrayRef]) -> Result<ArrayRef> {
    let fields = columns.iter().map(|column| SortField::new(column.data_type().clone()));
    let rows = RowConverter::new(fields.collect())?.convert_columns(columns)?;
    let nulls = columns.iter().fold(None, |nulls, column| {
        NullBuffer::union(nulls.as_ref(), column.logical_nulls().as_ref())
    });
    let mut bytes = Vec::new();
    rows.iter().for_each(|row| bytes.extend_from_slice(row.data()));
    let offsets = OffsetBuffer::from_lengths(rows.lengths());
    Ok(Arc::new(LargeBinaryArray::new(offsets, bytes.into(), nulls)))
}

fn mismatch(left: &dyn Array, right: &dyn Array, cause: &str) -> ArrowError {
    let (left, right) = (left.data_type(), right.data_type());
    ArrowError::InvalidArgumentError(format!("cannot join {left} with {right}: {cause}"))
}
