//! Undoes Arrow's encodings.

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, UInt64Array, downcast_run_array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;
use arrow_select::take::take;
use exactcmp::internal::plain_type;

pub fn validity(array: &dyn Array) -> BooleanBuffer {
    array.logical_nulls().map_or_else(|| BooleanBuffer::new_set(array.len()), |n| n.into_inner())
}

/// Whether it is a string or binary type, in any encoding.
pub fn is_bytes(data_type: &DataType) -> bool {
    let plain = plain_type(data_type);
    plain.is_string() || plain.is_binary()
}

/// The array without dictionary or run-end encoding.
pub fn plain(array: &ArrayRef) -> Result<ArrayRef> {
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        return plain(&take(dictionary.values(), dictionary.keys(), None)?);
    }
    let runs = array.as_ref();
    downcast_run_array! {
        runs => {
            let rows: Vec<u64> = (0..runs.len() as u64).collect();
            let indices = runs.get_physical_indices(&rows)?.into_iter().map(|index| index as u64);
            plain(&take(runs.values(), &UInt64Array::from_iter_values(indices), None)?)
        },
        _ => Ok(array.clone()),
    }
}

/// The rows of a numeric column that have one type.
pub struct Leaf {
    pub values: ArrayRef,
    /// Each value's row in the column, unless that is its own index.
    rows: Option<Vec<usize>>,
}

impl Leaf {
    pub fn row(&self, index: usize) -> usize {
        self.rows.as_ref().map_or(index, |rows| rows[index])
    }
}

/// Splits a mixed column by type.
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
