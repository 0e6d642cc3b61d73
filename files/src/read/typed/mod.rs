//! Code shared by the readers of formats that have a schema: Parquet and Arrow IPC.

pub mod convert;
pub mod leaves;
pub mod pandas;

use anyhow::{Result, ensure};
use arrow_array::{ArrayRef, LargeBinaryArray};
use arrow_schema::Schema;
use exactcmp_batch::layouts::is_bytes;
use exactcmp_batch::terminal::quoted;
use exactcmp_batch::{Batch, Cells, Field, formatting};

use super::Reading;
use super::request::Plan;
use super::scan::DecodedBatch;
use super::text::{Ambiguities, TextColumn, TextStyle, TextType};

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
            parsed(planned.style, &formatting::as_text(&stored)?, &planned.name, first_row)?
        } else {
            (stored.into(), Default::default())
        };
        rows.batch.columns.push(cells);
        rows.observed.ambiguities.push(ambiguities);
    }
    Ok(rows)
}

fn parsed(
    style: TextStyle,
    strings: &LargeBinaryArray,
    name: &str,
    first_row: u64,
) -> Result<(Cells, Ambiguities)> {
    let mut column = TextColumn::new(style);
    for (row, cell) in (first_row..).zip(strings) {
        let place = || format!("row {row}, column {}", quoted(name));
        match cell {
            Some(cell) => column.push(cell, &place)?,
            None => column.push_null(),
        }
    }
    Ok(column.finish())
}

/// Reads the strings in a frame's column as a file's are read with `--type`.
pub fn read_as(text_type: TextType, cells: &Cells, name: &str, first_row: u64) -> Result<Cells> {
    let strings = match &cells.text {
        Some(text) => {
            let cause = "holds numbers too, and a type says only how to read text";
            ensure!(!cells.has_numbers(), "column {} {cause}", quoted(name));
            text.written.clone()
        }
        None => formatting::as_text(&cells.values)?,
    };
    let style = TextStyle {
        reading: if text_type == TextType::Text { Reading::Words } else { Reading::Numbers },
        text_type: Some(text_type),
        decimal_mark: None,
        points_are_ambiguous: false,
        unit: None,
        other_has_zone: None,
    };
    Ok(parsed(style, &strings, name, first_row)?.0)
}
