//! Appends extra columns to the rows of a copy, as `recover -o` does.

use anyhow::{Context, Result, ensure};
use arrow_array::ArrayRef;
use arrow_schema::{Field, Schema, SchemaRef};
use arrow_select::concat::concat;

type Batches = Box<dyn Iterator<Item = Result<Vec<ArrayRef>>>>;

const CHANGED: &str = "the file changed while it was being read";

/// Columns to append to a copy. They have one row for each row of the source, but their batches
/// need not line up with the source's.
pub struct AddedColumns {
    pub(super) fields: Vec<Field>,
    batches: Batches,
    rest: Vec<ArrayRef>,
}

impl AddedColumns {
    pub fn new(fields: Vec<Field>, batches: Batches) -> Self {
        Self { fields, batches, rest: Vec::new() }
    }

    pub(super) fn none() -> Self {
        Self::new(Vec::new(), Box::new(std::iter::empty()))
    }

    pub(super) fn appended_schema(&self, schema: &Schema) -> SchemaRef {
        let fields =
            schema.fields().iter().cloned().chain(self.fields.iter().cloned().map(Into::into));
        Schema::new_with_metadata(fields.collect::<Vec<_>>(), schema.metadata().clone()).into()
    }

    /// Appends the next rows of the added columns to `columns`, the source's next batch.
    pub(super) fn append_to(&mut self, mut columns: Vec<ArrayRef>) -> Result<Vec<ArrayRef>> {
        let mut parts = vec![Vec::new(); self.fields.len()];
        let mut wanted = if parts.is_empty() { 0 } else { columns[0].len() };
        while wanted > 0 {
            if self.rest.first().is_none_or(|rest| rest.is_empty()) {
                self.rest = self.batches.next().context(CHANGED)??;
            }
            let rows = wanted.min(self.rest[0].len());
            for (parts, rest) in parts.iter_mut().zip(&mut self.rest) {
                parts.push(rest.slice(0, rows));
                *rest = rest.slice(rows, rest.len() - rows);
            }
            wanted -= rows;
        }
        for parts in parts {
            columns.push(concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>())?);
        }
        Ok(columns)
    }

    pub(super) fn finish(mut self) -> Result<()> {
        ensure!(
            self.rest.iter().all(|rest| rest.is_empty()) && self.batches.next().is_none(),
            CHANGED
        );
        Ok(())
    }
}
