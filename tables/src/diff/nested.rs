//! Equality of lists, maps and structs, part by part.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StructArray, UInt64Array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, Field};
use arrow_select::take::take;

use crate::Cells;
use crate::layouts::{plain, validity};

/// Gives the rows where two columns of parts, of any types, are equal.
pub type Equal = fn(Cells, Cells) -> Result<BooleanBuffer>;

/// The rows where both sides hold a value, and the same one.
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

pub struct Lists {
    items: ArrayRef,
    ranges: Vec<Range<u64>>,
}

impl Lists {
    pub fn of(array: &ArrayRef) -> Result<Option<Self>> {
        use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map};
        Ok(Some(match array.data_type() {
            Map(..) => {
                // Writers disagree on what the two fields are called.
                let map = array.as_map();
                let entries = [("key", map.keys().clone()), ("value", map.values().clone())];
                let ends = map.offsets().windows(2);
                Self {
                    items: Arc::new(StructArray::try_from(entries.to_vec())?),
                    ranges: ends.map(|ends| ends[0] as u64..ends[1] as u64).collect(),
                }
            }
            List(item)
            | LargeList(item)
            | ListView(item)
            | LargeListView(item)
            | FixedSizeList(item, _) => {
                let item = Field::new_list_field(item.data_type().clone(), true);
                let lists = arrow_cast::cast(array, &LargeList(item.into()))?;
                let lists = lists.as_list::<i64>();
                let ends = lists.offsets().windows(2);
                Self {
                    items: lists.values().clone(),
                    ranges: ends.map(|ends| ends[0] as u64..ends[1] as u64).collect(),
                }
            }
            _ => return Ok(None),
        }))
    }

    pub fn length(&self, row: usize) -> usize {
        (self.ranges[row].end - self.ranges[row].start) as usize
    }

    pub fn items_of(&self, rows: &BooleanBuffer) -> Result<ArrayRef> {
        let indices = rows.set_indices().flat_map(|row| self.ranges[row].clone());
        Ok(take(&self.items, &UInt64Array::from(indices.collect::<Vec<_>>()), None)?)
    }

    /// Of `rows`, those whose items are all true in `items`, which has the items of those rows alone.
    pub fn with_all(&self, rows: &BooleanBuffer, items: &BooleanBuffer) -> BooleanBuffer {
        let mut end = 0;
        BooleanBuffer::collect_bool(rows.len(), |row| {
            rows.value(row) && {
                let start = end;
                end += self.length(row);
                (start..end).all(|item| items.value(item))
            }
        })
    }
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
