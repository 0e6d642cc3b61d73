//! Merges the schemas of a folder's Parquet parts into the schema of one table.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use arrow_schema::{DataType, Field, Schema};
use exactcmp::is_numeric;
use exactcmp_batch::layouts::is_bytes;
use exactcmp_batch::terminal::{listed, quoted};

use crate::read::typed::pandas::RangeIndex;

/// For each column of the first part, finds its index in `part`.
pub fn positions(first: &Schema, part: &Schema) -> Result<Vec<usize>> {
    let [ours, theirs]: [Vec<_>; 2] =
        [first, part].map(|schema| schema.fields().iter().map(|field| field.name()).collect());
    if ours == theirs {
        return Ok((0..ours.len()).collect());
    }
    let mut places: HashMap<_, _> = theirs.iter().zip(0..).collect();
    let found: Option<Vec<_>> = ours.iter().map(|name| places.remove(name)).collect();
    found.filter(|found| found.len() == theirs.len()).with_context(|| {
        format!("its columns are {}, but the first part's are {}", listed(&theirs), listed(&ours))
    })
}

/// Widens `field` so that it also describes `other`, the same column in another part. Returns
/// whether the two have different numeric types.
pub fn merge_field(field: &mut Field, other: &Field) -> Result<bool> {
    field.set_nullable(field.is_nullable() || other.is_nullable());
    match (field.data_type(), other.data_type()) {
        (ours, theirs) if ours == theirs || theirs.is_null() => {}
        (DataType::Null, _) => *field = other.clone().with_nullable(true),
        (ours, theirs) if is_numeric(ours) && is_numeric(theirs) => return Ok(true),
        (ours, theirs) if is_bytes(ours) && is_bytes(theirs) => {}
        (ours, theirs) => {
            bail!("column {} is {theirs}, but {ours} in an earlier part", quoted(field.name()))
        }
    }
    Ok(false)
}

/// Works out which range of pandas' row labels belongs to each part, from the range that each part
/// declares and its number of rows. The parts may each declare their own range, or all declare the
/// range of the whole table. Returns `None` if there is no index worth a column.
pub fn index_ranges(
    parts: &[(Option<RangeIndex>, u64)],
    are_in_order: bool,
) -> Result<Option<Vec<RangeIndex>>> {
    let total = parts.iter().fold(0_u64, |total, (_, rows)| total.saturating_add(*rows));
    let whole = parts[0].0.as_ref().filter(|whole| {
        are_in_order && whole.rows == total && parts.iter().all(|part| part.0 == parts[0].0)
    });
    let mut rows_above = 0;
    let ranges = parts.iter().filter_map(|(own, rows)| {
        let shared = whole.map(|whole| whole.after(rows_above));
        rows_above = rows_above.saturating_add(*rows);
        shared.or(own.clone().filter(|own| own.rows == *rows))
    });
    let ranges: Vec<_> = ranges.collect();
    if ranges.len() == parts.len() && ranges.iter().all(|range| range.name == ranges[0].name) {
        let holds_data =
            whole.map_or(ranges.iter().any(RangeIndex::holds_data), RangeIndex::holds_data);
        return Ok(holds_data.then_some(ranges));
    }
    match ranges.iter().find(|range| range.is_named()) {
        Some(range) => bail!(
            "only some parts have pandas' index {}; save each part after reset_index()",
            quoted(&range.name)
        ),
        None => Ok(None),
    }
}
