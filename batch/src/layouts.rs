//! Helpers that see through Arrow's dictionary, run-end and union layouts to a column's values.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, NullArray, UInt64Array, UnionArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, UnionFields};
use arrow_select::take::take;
use exactcmp::internal::{numbers_of, plain_type, stored};
use exactcmp::{ColumnBuilder, Number};

/// The rows that are not null, whatever the array's encoding.
pub fn validity(array: &dyn Array) -> BooleanBuffer {
    if has_encoding(array.data_type()) {
        return validity_at(array, None);
    }
    array.logical_nulls().map_or_else(|| BooleanBuffer::new_set(array.len()), |n| n.into_inner())
}

/// The rows that are true, and not null.
pub fn is_true(answers: BooleanArray) -> BooleanBuffer {
    answers.values() & &validity(&answers)
}

/// The validity of the selected `rows`, or of all rows. Arrow's `logical_nulls` visits every value
/// that an encoded array stores, even for a small slice; this visits only the selected rows.
fn validity_at(array: &dyn Array, rows: Option<&UInt64Array>) -> BooleanBuffer {
    let (values, rows) = stored(array, rows);
    if let Some(union) = values.as_union_opt().filter(|union| !union.fields().is_empty()) {
        let (places, members) = split(union, &rows);
        let valid: Vec<_> =
            members.iter().map(|(child, rows)| validity_at(child, Some(rows))).collect();
        return places.iter().map(|&(member, index)| valid[member].value(index)).collect();
    }
    let is_valid = |row: u64| values.is_valid(row as usize) && !values.data_type().is_null();
    rows.iter().map(|row| row.is_some_and(is_valid)).collect()
}

fn has_encoding(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(..) | DataType::RunEndEncoded(..) => true,
        DataType::Union(fields, _) => {
            fields.iter().any(|(_, field)| has_encoding(field.data_type()))
        }
        _ => false,
    }
}

/// Whether the type is a string or binary type, in any encoding.
pub fn is_bytes(data_type: &DataType) -> bool {
    let plain = plain_type(data_type);
    plain.is_string() || plain.is_binary()
}

/// The array without dictionary or run-end encoding, in the members of a union too.
pub fn plain(array: &ArrayRef) -> Result<ArrayRef> {
    if has_encoding(array.data_type()) { plain_at(array, None) } else { Ok(array.clone()) }
}

fn plain_at(array: &dyn Array, rows: Option<&UInt64Array>) -> Result<ArrayRef> {
    let (values, rows) = stored(array, rows);
    let Some(union) = values.as_union_opt() else { return Ok(take(&values, &rows, None)?) };
    if union.fields().is_empty() {
        return Ok(Arc::new(NullArray::new(rows.len())));
    }
    let (places, members) = split(union, &rows);
    let children = members.iter().map(|(child, rows)| plain_at(child, Some(rows)));
    let children = children.collect::<Result<Vec<_>>>()?;
    let fields = union.fields().iter().zip(&children).map(|((id, field), child)| {
        let field = field.as_ref().clone().with_data_type(child.data_type().clone());
        (id, Arc::new(field.with_nullable(true)))
    });
    let fields: UnionFields = fields.collect();
    let ids: Vec<_> = fields.iter().map(|(id, _)| id).collect();
    let type_ids = places.iter().map(|&(member, _)| ids[member]).collect();
    let offsets = places.iter().map(|&(_, index)| i32::try_from(index));
    let offsets = offsets.collect::<Result<_, _>>()?;
    Ok(Arc::new(UnionArray::try_new(fields, type_ids, Some(offsets), children)?))
}

/// One of a union's children, and some of its rows.
type Member<'a> = (&'a ArrayRef, UInt64Array);

/// Groups `rows` by the union member that holds them. Returns each row's member and its index in
/// that member's group, and then the groups. A null row is put in the first member's group.
fn split<'a>(union: &'a UnionArray, rows: &UInt64Array) -> (Vec<(usize, usize)>, Vec<Member<'a>>) {
    let ids: Vec<_> = union.fields().iter().map(|(id, _)| id).collect();
    let mut groups = vec![Vec::new(); ids.len()];
    let places = rows.iter().map(|row| {
        let row = row.map(|row| row as usize);
        let member = row.and_then(|row| ids.iter().position(|&id| id == union.type_id(row)));
        let member = member.unwrap_or(0);
        groups[member].push(row.map(|row| union.value_offset(row) as u64));
        (member, groups[member].len() - 1)
    });
    let places = places.collect();
    (places, ids.iter().zip(groups).map(|(&id, rows)| (union.child(id), rows.into())).collect())
}

/// The rows of a numeric column that have one type.
pub struct Leaf {
    pub values: ArrayRef,
    /// Each value's row in the whole column. `None` if the leaf is the whole column.
    rows: Option<Vec<usize>>,
}

impl Leaf {
    pub fn row(&self, index: usize) -> usize {
        self.rows.as_ref().map_or(index, |rows| rows[index])
    }
}

/// Splits a column into one leaf for each member of its union. Any other column is a single leaf.
pub fn leaves(array: &ArrayRef) -> Result<Vec<Leaf>> {
    let values = plain(array)?;
    let (Some(union), DataType::Union(fields, _)) = (values.as_union_opt(), values.data_type())
    else {
        return Ok(vec![Leaf { values, rows: None }]);
    };
    let mut all = Vec::new();
    for (id, _) in fields.iter() {
        let rows: Vec<_> = (0..union.len()).filter(|&row| union.type_id(row) == id).collect();
        let offsets = rows.iter().map(|&row| union.value_offset(row) as u64);
        for leaf in leaves(&take(union.child(id), &UInt64Array::from_iter_values(offsets), None)?)?
        {
            let rows = (0..leaf.values.len()).map(|index| rows[leaf.row(index)]).collect();
            all.push(Leaf { values: leaf.values, rows: Some(rows) });
        }
    }
    Ok(all)
}

/// Builds a numeric column by calling `map` with the row and value of each cell that is not null.
/// Null cells stay null, and `map` may return `None` to add more.
pub fn mapped(
    numbers: &ArrayRef,
    map: impl Fn(usize, Number) -> Option<Number>,
) -> Result<ArrayRef> {
    let mut column = ColumnBuilder::with_capacity(numbers.len());
    for (row, number) in numbers_of(numbers)?.enumerate() {
        match number.and_then(|number| map(row, number)) {
            Some(number) => column.push(number),
            None => column.push_null(),
        }
    }
    Ok(column.finish())
}
