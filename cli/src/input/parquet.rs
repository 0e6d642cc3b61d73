//! Parquet files, a few pages at a time.

use std::fs::File;

use anyhow::Result;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::typed::{Projection, guarded};
use super::{BATCH_ROWS, ReadOptions, Table};

const FORMAT: &str = "Parquet";

pub fn open(file: File, names: &[&str], options: &ReadOptions) -> Result<Table> {
    let builder = guarded(FORMAT, || ParquetRecordBatchReaderBuilder::try_new(file))?;
    let projection = Projection::new(builder.schema(), names, options)?;
    let mask = ProjectionMask::roots(builder.parquet_schema(), projection.indices());
    let row_groups = builder.metadata().row_groups().iter();
    let declared_rows = row_groups.map(|group| i128::from(group.num_rows())).sum();
    let reader =
        guarded(FORMAT, || builder.with_projection(mask).with_batch_size(BATCH_ROWS).build())?;
    Ok(projection.into_table(FORMAT, reader, Some(declared_rows)))
}
