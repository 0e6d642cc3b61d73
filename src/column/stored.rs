//! Finds where the rows of a dictionary or run-end column are stored, whatever their type.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, UInt64Array, downcast_integer_array, downcast_run_array};
use arrow_buffer::ArrowNativeType;

/// The values under all of a column's dictionaries and runs, and the index in them of each of
/// `rows`, or of every row. The values are cut to the range in use, and the cost goes by the rows,
/// however much is stored.
pub fn stored(column: &dyn Array, rows: Option<&UInt64Array>) -> (ArrayRef, UInt64Array) {
    if let Some((values, rows)) = one_level_down(column, rows) {
        return stored(values, Some(&rows));
    }
    let Some(rows) = rows else {
        return (column.slice(0, column.len()), (0..column.len() as u64).collect());
    };
    let first = rows.iter().flatten().min().unwrap_or(0);
    let end = rows.iter().flatten().max().map_or(0, |last| last + 1);
    let values = column.slice(first as usize, (end - first) as usize);
    (values, rows.unary(|row| row.saturating_sub(first)))
}

fn one_level_down<'a>(
    column: &'a dyn Array,
    rows: Option<&UInt64Array>,
) -> Option<(&'a ArrayRef, UInt64Array)> {
    if let Some(dictionary) = column.as_any_dictionary_opt() {
        let keys = dictionary.keys();
        let rows = downcast_integer_array! {
            keys => {
                let key = |row| keys.is_valid(row).then(|| keys.value(row).as_usize() as u64);
                match rows {
                    Some(rows) => rows.iter().map(|row| key(row? as usize)).collect(),
                    None => (0..keys.len()).map(key).collect(),
                }
            },
            _ => unreachable!("Arrow's dictionary keys are integers"),
        };
        return Some((dictionary.values(), rows));
    }
    downcast_run_array! {
        column => {
            let run = |row: Option<u64>| Some(column.get_physical_index(row? as usize) as u64);
            let rows = match rows {
                Some(rows) => rows.iter().map(run).collect(),
                None => {
                    let mut rows = Vec::with_capacity(column.len());
                    let runs = column.get_start_physical_index() as u64..;
                    for (run, end) in runs.zip(column.run_ends().sliced_values()) {
                        rows.resize(end.as_usize(), run);
                    }
                    rows.into()
                }
            };
            Some((column.values(), rows))
        },
        _ => None,
    }
}
