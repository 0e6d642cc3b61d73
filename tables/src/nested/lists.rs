//! Gives all of Arrow's list types and maps one form: an array of items, and each row's range in
//! it.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StructArray, UInt64Array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, Field};
use arrow_select::take::take;

pub struct Lists {
    items: ArrayRef,
    ranges: Vec<Range<u64>>,
}

impl Lists {
    /// Returns `None` if the array is neither a list nor a map. A map's items are structs with the
    /// fields `key` and `value`.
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

    /// Returns the items of the selected rows, end to end.
    pub fn items_of(&self, rows: &BooleanBuffer) -> Result<ArrayRef> {
        let indices = rows.set_indices().flat_map(|row| self.ranges[row].clone());
        Ok(take(&self.items, &UInt64Array::from(indices.collect::<Vec<_>>()), None)?)
    }

    /// Returns the selected `rows` whose items all passed a test. `items` has the test's result for
    /// each item of `items_of(rows)`.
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
