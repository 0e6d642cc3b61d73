//! What the formats with a schema share: projection, `--type` on text, and containing a decoder's
//! panics.

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Context, Result, anyhow, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{ArrowError, DataType, Schema};

use super::names::{self, Selected};
use super::text::{DecimalMark, TextColumn};
use super::{BATCH_ROWS, Batch, Column, ReadOptions, Table};
use crate::terminal::quoted;

/// Runs a step of a decoder, and turns both its errors and its panics into one kind of message:
/// Arrow's and Parquet's decoders index and assert on what a file tells them.
///
/// The panic hook is global, so only one thread at a time may call this.
pub fn guarded<T, E: Display>(format: &str, step: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(step));
    panic::set_hook(hook);
    match outcome {
        Ok(result) => result.map_err(|error| unreadable(format, error)),
        Err(_) => Err(unreadable(format, "its contents contradict its metadata")),
    }
}

fn unreadable(format: &str, cause: impl Display) -> anyhow::Error {
    anyhow!("cannot be read as {format}, and may be corrupt or truncated: {cause}")
}

pub fn is_text(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => is_text(values),
        other => matches!(other, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View),
    }
}

/// The columns to take from a schema.
pub struct Projection {
    selection: Vec<Selected>,
    columns: Vec<Column>,
    decimal_mark: Option<DecimalMark>,
}

impl Projection {
    pub fn new(schema: &Schema, names: &[&str], options: &ReadOptions) -> Result<Self> {
        let header: Vec<_> = schema.fields().iter().map(|field| field.name().clone()).collect();
        let selection = names::select(&header, names, options)?;
        let mut columns = Vec::new();
        for selected in &selection {
            let field = schema.field(selected.index);
            let is_parsed = selected.text_type.is_some();
            ensure!(
                !is_parsed || is_text(field.data_type()),
                "--type says how to read text, but column {} is stored as {}",
                quoted(field.name()),
                field.data_type()
            );
            columns.push(Column {
                name: field.name().clone(),
                data_type: (!is_parsed).then(|| field.data_type().clone()),
            });
        }
        Ok(Self { selection, columns, decimal_mark: options.decimal_mark })
    }

    /// The fields for the decoder to read: in the file's order, each once.
    pub fn indices(&self) -> Vec<usize> {
        let mut indices: Vec<_> = self.selection.iter().map(|selected| selected.index).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// `decoder` gives the fields of `indices`; `declared_rows` is what the file's metadata promises.
    pub fn into_table(
        self,
        format: &'static str,
        decoder: impl Iterator<Item = Result<RecordBatch, ArrowError>> + 'static,
        declared_rows: Option<i128>,
    ) -> Table {
        let indices = self.indices();
        let sources = self.selection.iter().zip(&self.columns).map(|(selected, column)| Source {
            position: indices.partition_point(|&index| index < selected.index),
            name: column.name.clone(),
            parser: selected
                .text_type
                .map(|text_type| TextColumn::new(Some(text_type), self.decimal_mark)),
        });
        let mut reader = Reader {
            format,
            decoder,
            sources: sources.collect(),
            remainder: None,
            rows_read: 0,
            declared_rows,
        };
        Table {
            columns: self.columns,
            batches: Box::new(std::iter::from_fn(move || reader.next_batch().transpose())),
        }
    }
}

/// Where a column is in the decoder's batches, and how to parse it if it is text.
struct Source {
    position: usize,
    name: String,
    parser: Option<TextColumn>,
}

impl Source {
    fn column(&mut self, stored: &RecordBatch, first_row: u64) -> Result<ArrayRef> {
        let column = stored.column(self.position);
        let Some(parser) = &mut self.parser else {
            return Ok(column.clone());
        };
        let cells = arrow_cast::cast(column, &DataType::Utf8View)?;
        for (row, cell) in (first_row..).zip(cells.as_string_view()) {
            parser
                .push(cell.unwrap_or_default().as_bytes())
                .with_context(|| format!("row {row}, column {}", quoted(&self.name)))?;
        }
        parser.finish()
    }
}

struct Reader<D> {
    format: &'static str,
    decoder: D,
    sources: Vec<Source>,
    /// The rest of a stored batch that is longer than ours.
    remainder: Option<RecordBatch>,
    rows_read: u64,
    declared_rows: Option<i128>,
}

impl<D: Iterator<Item = Result<RecordBatch, ArrowError>>> Reader<D> {
    fn next_batch(&mut self) -> Result<Option<Batch>> {
        let stored = match self.remainder.take() {
            Some(remainder) => Some(remainder),
            None => guarded(self.format, || self.decoder.next().transpose())?,
        };
        let Some(stored) = stored else {
            return self.check_row_count().map(|()| None);
        };
        let rows = stored.num_rows().min(BATCH_ROWS);
        if rows < stored.num_rows() {
            self.remainder = Some(stored.slice(rows, stored.num_rows() - rows));
        }
        let (stored, first_row) = (stored.slice(0, rows), self.rows_read + 1);
        self.rows_read += rows as u64;
        let columns = self.sources.iter_mut().map(|source| source.column(&stored, first_row));
        Ok(Some(Batch { columns: columns.collect::<Result<_>>()?, first_row, lines: None }))
    }

    fn check_row_count(&self) -> Result<()> {
        match self.declared_rows {
            Some(declared) if declared != i128::from(self.rows_read) => Err(unreadable(
                self.format,
                format!("it declares {declared} rows and holds {}", self.rows_read),
            )),
            _ => Ok(()),
        }
    }
}
