//! Compares lists, maps and structs part by part. This file handles two typed columns, and `text`
//! handles nested values that are written as text.

pub mod text;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, StructArray};
use arrow_buffer::BooleanBuffer;
use exactcmp_batch::Cells;
use exactcmp_batch::layouts::{plain, validity};

use crate::nested::lists::Lists;

/// A function that compares two columns of parts, of any types, and returns the equal rows.
pub type Equal = fn(Cells, Cells) -> Result<BooleanBuffer>;

/// Returns the rows where neither side is null, and the two values are equal.
pub fn same(left: &ArrayRef, right: &ArrayRef, equal: Equal) -> Result<BooleanBuffer> {
    let (left, right) = (plain(left)?, plain(right)?);
    let both = &validity(&left) & &validity(&right);
    if let (Some(left), Some(right)) = (left.as_struct_opt(), right.as_struct_opt()) {
        return same_structs(left, right, both, equal);
    }
    match (Lists::of(&left)?, Lists::of(&right)?) {
        (Some(left), Some(right)) => same_lists(&left, &right, &both, equal),
        _ => Ok(BooleanBuffer::new_unset(both.len())),
    }
}

fn same_structs(
    left: &StructArray,
    right: &StructArray,
    both: BooleanBuffer,
    equal: Equal,
) -> Result<BooleanBuffer> {
    let [ours, theirs] = [left, right].map(|side| {
        let mut fields: Vec<_> = side.column_names().into_iter().zip(side.columns()).collect();
        fields.sort_by_key(|&(name, _)| name);
        fields
    });
    if !ours.iter().map(|field| field.0).eq(theirs.iter().map(|field| field.0)) {
        return Ok(BooleanBuffer::new_unset(both.len()));
    }
    let mut same = both;
    for ((_, ours), (_, theirs)) in ours.into_iter().zip(theirs) {
        same = &same & &equal(ours.clone().into(), theirs.clone().into())?;
    }
    Ok(same)
}

fn same_lists(
    left: &Lists,
    right: &Lists,
    both: &BooleanBuffer,
    equal: Equal,
) -> Result<BooleanBuffer> {
    let alike = BooleanBuffer::collect_bool(both.len(), |row| {
        both.value(row) && left.length(row) == right.length(row)
    });
    let items = equal(left.items_of(&alike)?.into(), right.items_of(&alike)?.into())?;
    Ok(left.with_all(&alike, &items))
}
