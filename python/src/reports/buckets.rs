//! What a cluster needs in order to bring together the rows that belong together.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use anyhow::Result;
use arrow_array::{ArrayRef, Int32Array, Int64Array, LargeStringArray};
use arrow_schema::{DataType, TimeUnit};
use exactcmp::internal::{numbers_of, promote_to_float32};
use exactcmp::{Number, is_numeric, is_time, promote, time_as_number};
use exactcmp_batch::layouts::{is_bytes, validity};
use exactcmp_batch::{Cells, engine, formatting};
use exactcmp_tables::audit::Auditor;
use pyo3::prelude::*;

use super::reconcile::{Columns, gathered};
use crate::column::Column;
use crate::ops::times::parse_unit;
use crate::reports::table::Table;
use crate::runtime::errors::detached;

/// A hash of each row of `keys`. Keys that a join or a diff takes for equal hash alike, whatever
/// their types, and in every process. Times count `unit`.
#[pyfunction]
pub fn key_hashes(py: Python, keys: &Table, unit: Option<&str>) -> PyResult<Column> {
    let unit = parse_unit(unit)?.unwrap_or(TimeUnit::Nanosecond);
    detached(py, || {
        let chunks = keys.batches((0..keys.fields.len()).collect()).map(|batch| {
            let batch = batch?;
            let mut hashes = vec![0; batch.rows];
            batch.columns.iter().try_for_each(|cells| add_hashes(cells, unit, &mut hashes))?;
            Ok(Arc::new(Int64Array::from(hashes)) as ArrayRef)
        });
        Ok(Column::chunked(chunks.collect::<Result<_>>()?, &DataType::Int64))
    })
}

/// A null and an empty string add nothing, and nor does a value of a type such as a list.
fn add_hashes(cells: &Cells, unit: TimeUnit, hashes: &mut [i64]) -> Result<()> {
    const MIX: i64 = 0x2545_f491_4f6c_dd1d;
    hashes.iter_mut().for_each(|hash| *hash = hash.wrapping_mul(MIX));
    let data_type = cells.values.data_type();
    if is_numeric(data_type) || is_time(data_type) {
        let own = engine().hash(&time_as_number(&cells.values, unit)?)?;
        hashes.iter_mut().zip(&own).for_each(|(hash, own)| *hash ^= own.unwrap_or(0));
    }
    let words = match &cells.text {
        Some(text) => text.written.clone(),
        None if is_bytes(data_type) => formatting::as_text(&cells.values)?,
        None => return Ok(()),
    };
    for (hash, word) in hashes.iter_mut().zip(&words) {
        if let Some(word) = word.filter(|word| !word.is_empty()) {
            let mut hasher = DefaultHasher::new();
            hasher.write(word);
            *hash ^= hasher.finish().cast_signed();
        }
    }
    Ok(())
}

/// A row for each integer and decimal that an audit of `table` counts. It has `place`, its column's
/// index in `names`, and its nearest floats, `double` and `single`. The value itself is in `whole`
/// if that holds it, and else in `text`.
#[pyfunction]
pub fn exact_values(py: Python, table: &Table, names: Vec<String>) -> PyResult<Columns> {
    use DataType::{Float32, Float64, Int32, Int64, LargeUtf8};
    let (auditor, needed) = Auditor::new(&table.fields);
    let fields = [
        ("place", Int32),
        ("double", Float64),
        ("single", Float32),
        ("whole", Int64),
        ("text", LargeUtf8),
    ]
    .map(|(name, data_type)| arrow_schema::Field::new(name, data_type, true));
    detached(py, || {
        let mut parts = Vec::new();
        for batch in table.batches(needed) {
            for (name, values) in auditor.exact_values(&batch?)? {
                let place = names.iter().position(|other| *other == name);
                parts.extend(place.map(|place| value_rows(place, &values)));
            }
        }
        gathered(fields.iter(), parts.into_iter())
    })
}

fn value_rows(place: usize, values: &ArrayRef) -> Result<Vec<ArrayRef>> {
    let values = arrow_select::filter::filter(values, &validity(values).into())?;
    let wholes = engine().cast_or_null(&values, &DataType::Int64)?;
    let texts: LargeStringArray = match wholes.null_count() {
        0 => LargeStringArray::new_null(values.len()),
        _ => {
            let numbers = numbers_of(&values)?.enumerate();
            numbers.map(|(row, it)| it.filter(|_| wholes.is_null(row)).map(one_spelling)).collect()
        }
    };
    Ok(vec![
        Arc::new(Int32Array::from_value(place as i32, values.len())),
        Arc::new(promote(&values)?),
        Arc::new(promote_to_float32(&values)?),
        wholes,
        Arc::new(texts),
    ])
}

/// The digits without trailing zeros, and the exponent.
fn one_spelling(number: Number) -> String {
    let Some((unscaled, exponent)) = number.as_decimal() else { return number.to_string() };
    let digits = unscaled.to_string();
    let kept = digits.trim_end_matches('0');
    format!("{kept}e{}", exponent + (digits.len() - kept.len()) as i64)
}
