//! Turns a Python frame into the fields and batches that the reports read.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader, new_empty_array};
use arrow_schema::SchemaRef;
use exactcmp_batch::{Batch, Cells, Field, postgres};
use exactcmp_tables::Backlog;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3_arrow::PyRecordBatchReader;

use super::cells::UntypedColumn;
use crate::column::Column;
use crate::import::arrow::Validator;
use crate::import::extensions::decoded;
use crate::runtime::errors::{detached, from_report};
use crate::runtime::{interrupt, progress};

const BATCH_ROWS: usize = 1 << 15;
const BATCH_BYTES: usize = 4 << 20;
/// A batch may exceed `BATCH_BYTES` to have this many bytes for each column. In a very wide table,
/// that spreads each column's fixed cost over several rows.
const BYTES_PER_COLUMN: usize = 2048;

pub type Chunks = Box<dyn Iterator<Item = Result<Vec<Cells>>> + Send>;

/// A frame's columns, as a stream of chunks that can be read only once.
#[pyclass(frozen, module = "exactcmp._native")]
pub struct Table {
    pub fields: Vec<Field>,
    /// Each chunk has every column, and any number of rows.
    chunks: Mutex<Option<Chunks>>,
}

impl Table {
    pub fn new(fields: Vec<Field>, chunks: Chunks) -> Self {
        Self { fields, chunks: Mutex::new(Some(chunks)) }
    }

    pub fn take(&self) -> Chunks {
        let chunks = self.chunks.lock().unwrap_or_else(PoisonError::into_inner).take();
        chunks.unwrap_or_else(|| Box::new(std::iter::empty()))
    }

    /// Yields the columns at `needed` in batches of bounded size. Call it without the GIL, since
    /// the stream's producer may need to take the GIL.
    pub fn batches(&self, needed: Vec<usize>) -> impl Iterator<Item = Result<Batch>> + use<> {
        let mut chunks = self.take();
        let (mut rest, mut rows) = (Batch::default(), BATCH_ROWS);
        let mut next = move || -> Result<Option<Batch>> {
            while rest.rows == 0 {
                interrupt::checkpoint();
                let Some(chunk) = chunks.next().transpose()? else { return Ok(None) };
                rest.rows = chunk.first().map_or(0, |cells| cells.values.len());
                rest.columns = needed.iter().map(|&index| chunk[index].clone()).collect();
            }
            let most_bytes = BATCH_BYTES.max(BYTES_PER_COLUMN * needed.len());
            // Try twice the last batch's number of rows first, since rows are mostly alike in size.
            rows = (2 * rows).min(BATCH_ROWS);
            let mut batch = rest.slice(0, rows.min(rest.rows));
            while batch.rows > 1 && batch.bytes() > most_bytes {
                rows = batch.rows / 2;
                batch = rest.slice(0, rows);
            }
            rest = rest.slice(batch.rows, rest.rows - batch.rows);
            progress::FRAME_ROWS.fetch_add(batch.rows as u64, Relaxed);
            Ok(Some(batch))
        };
        std::iter::from_fn(move || next().transpose())
    }
}

#[pymethods]
impl Table {
    /// Reads the whole stream now. A database connection serves one stream at a time, so one of two
    /// tables from it must be read first.
    fn collected(&self, py: Python) -> PyResult<Self> {
        detached(py, || {
            let mut read = ReadAhead::default();
            self.take().try_for_each(|chunk| read.push(chunk?))?;
            Ok(Self::new(self.fields.clone(), Box::new(read.chunks())))
        })
    }
}

/// Chunks that were read early.
pub struct ReadAhead(Backlog);

impl Default for ReadAhead {
    fn default() -> Self {
        Self(Backlog::new(64 << 20))
    }
}

impl ReadAhead {
    pub fn push(&mut self, columns: Vec<Cells>) -> Result<()> {
        self.0.push(Batch { columns, ..Batch::default() })
    }

    pub fn chunks(self) -> impl Iterator<Item = Result<Vec<Cells>>> {
        self.0.into_batches().map(|batch| Ok(batch?.columns))
    }
}

#[pyfunction]
pub fn table_of_columns(columns: Vec<(String, Bound<PyAny>)>) -> PyResult<Table> {
    let (mut fields, mut chunks, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
    for (name, column) in columns {
        let (data_type, cells): (_, Vec<Cells>) = match column.cast::<UntypedColumn>() {
            Ok(untyped) => (Some(Field::objects_type()), vec![untyped.get().0.clone()]),
            Err(_) => {
                let column = column.cast::<Column>()?.get();
                (
                    Some(column.data_type().clone()),
                    column.chunks.iter().cloned().map(Cells::from).collect(),
                )
            }
        };
        lengths.push(cells.iter().map(|cells| cells.values.len()).sum::<usize>());
        if let [first, .., last] = lengths[..]
            && first != last
        {
            let Field { name: first_name, .. } = &fields[0];
            let cause =
                format!("column {first_name:?} has {first} rows, and column {name:?} has {last}");
            return Err(PyValueError::new_err(cause));
        }
        fields.push(Field { name, data_type });
        chunks.push(cells.into_iter().rev().collect::<Vec<_>>());
    }
    // Columns may be chunked differently, so cut them all wherever one ends a chunk.
    let aligned = std::iter::from_fn(move || {
        let rows = chunks.iter().map(|chunks| Some(chunks.last()?.values.len())).min()??;
        let cut = |chunks: &mut Vec<Cells>| {
            let whole = chunks.pop()?;
            let rest = whole.values.len() - rows;
            chunks.extend((rest > 0).then(|| whole.slice(rows, rest)));
            Some(whole.slice(0, rows))
        };
        chunks.iter_mut().map(cut).collect::<Option<_>>().map(Ok)
    });
    Ok(Table::new(fields, Box::new(aligned)))
}

/// Makes a table from an object with `__arrow_c_stream__`. `uhugeint` has the indices of the
/// columns that are of DuckDB's type UHUGEINT.
#[pyfunction]
pub fn table_of_stream(source: PyRecordBatchReader, uhugeint: Vec<usize>) -> PyResult<Table> {
    let reader = source.into_reader()?;
    let schema = reader.schema();
    let mut validators = vec![Validator::default(); schema.fields().len()];
    let mut columns = move |schema: &SchemaRef, columns: &[ArrayRef]| -> Result<Vec<Cells>> {
        let pairs = schema.fields().iter().zip(columns).enumerate();
        let read = pairs.map(|(index, (field, column))| {
            let valid = validators[index].validated(column);
            let column = valid.and_then(|valid| decoded(field, &valid, uhugeint.contains(&index)));
            column.map(Cells::from).with_context(|| format!("column {:?}", field.name()))
        });
        read.collect()
    };
    let empty: Vec<_> =
        schema.fields().iter().map(|field| new_empty_array(field.data_type())).collect();
    let empty = columns(&schema, &empty).map_err(from_report)?;
    let fields = schema.fields().iter().zip(empty).map(|(field, cells)| Field {
        name: field.name().clone(),
        data_type: Some(match postgres::is_numeric_field(field) {
            true => postgres::any_decimal(),
            false => cells.values.data_type().clone(),
        }),
    });
    let fields = fields.collect();
    let chunks =
        reader.map(move |batch: Result<RecordBatch, _>| columns(&schema, batch?.columns()));
    Ok(Table::new(fields, Box::new(chunks)))
}
