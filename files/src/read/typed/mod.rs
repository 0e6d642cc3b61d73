//! Code shared by the readers of formats that have a schema: Parquet and Arrow IPC.

pub mod convert;
pub mod leaves;
pub mod pandas;

use anyhow::Result;
use arrow_array::ArrayRef;
use arrow_schema::Schema;
use exactcmp_batch::layouts::is_bytes;
use exactcmp_batch::terminal::quoted;
use exactcmp_batch::{Batch, Field, formatting};

use super::Reading;
use super::request::Plan;
use super::scan::DecodedBatch;
use super::text::TextColumn;

const BATCH_BYTES: u64 = 4 << 20;

pub fn fields(schema: &Schema) -> Vec<Field> {
    let fields = schema.fields().iter();
    fields
        .map(|f| Field { name: f.name().clone(), data_type: Some(f.data_type().clone()) })
        .collect()
}

/// Sorts column indices and removes repeats, since decoders return each column once, in the file's
/// order.
pub fn projection(indices: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut indices: Vec<_> = indices.into_iter().collect();
    indices.sort_unstable();
    indices.dedup();
    indices
}

/// Chooses how many rows to put in a batch, for `rows` rows that take `bytes` in all. The batches
/// are made equal in length, because decoders reserve room for a whole batch however few rows are
/// left.
pub fn batch_rows(plan: &Plan, rows: u64, bytes: u64) -> usize {
    let batches = rows.div_ceil(plan.batch_rows as u64).max(bytes.div_ceil(BATCH_BYTES));
    rows.div_ceil(batches.max(1)).max(1) as usize
}

/// Makes a batch of the planned columns, and parses the string columns that are to be read as text
/// cells.
pub fn rows(
    plan: &Plan,
    columns: Vec<ArrayRef>,
    rows: usize,
    first_row: u64,
) -> Result<DecodedBatch> {
    let batch = Batch { rows, ..Batch::default() };
    let mut rows = DecodedBatch { batch, first_row: Some(first_row), ..DecodedBatch::default() };
    for (planned, stored) in plan.columns.iter().zip(columns) {
        let is_parsed = planned.is_untyped && planned.style.reading != Reading::Verbatim;
        let (cells, ambiguities) = if is_parsed && is_bytes(stored.data_type()) {
            let mut column = TextColumn::new(planned.style);
            for (row, cell) in (first_row..).zip(&formatting::as_text(&stored)?) {
                let place = || format!("row {row}, column {}", quoted(&planned.name));
                match cell {
                    Some(cell) => column.push(cell, &place)?,
                    None => column.push_null(),
                }
            }
            column.finish()
        } else {
            (stored.into(), Default::default())
        };
        rows.batch.columns.push(cells);
        rows.observed.ambiguities.push(ambiguities);
    }
    Ok(rows)
}
