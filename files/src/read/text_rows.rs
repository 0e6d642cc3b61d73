//! Collects the rows of a text file or a sheet into batches.

use std::mem;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::LargeBinaryBuilder;
use exactcmp_batch::{Batch, Cells};

use super::request::Plan;
use super::scan::DecodedBatch;
use super::text::{Ambiguities, Reading, TextColumn, TextStyle};

const BATCH_BYTES: usize = 32 << 20;
/// A batch whose rows fill few of their columns may grow past the plan's `batch_rows`, up to this
/// many rows and `SPARSE_CELLS` cells.
const SPARSE_ROWS: usize = 16_384;
const SPARSE_CELLS: usize = 1 << 17;

/// Builds batches row by row. A cell that is not pushed is null, and a column with no cell in a
/// batch costs almost nothing.
pub struct TextRows<'a> {
    plan: &'a Plan,
    columns: Vec<Option<Box<PartialColumn>>>,
    started: usize,
    cells: usize,
    bytes: usize,
    raw: LargeBinaryBuilder,
    lines: Vec<u64>,
}

/// A column that has at least one cell in the current batch, and how many rows it has so far.
struct PartialColumn {
    column: TextColumn,
    rows: usize,
}

impl PartialColumn {
    fn new(style: TextStyle) -> Box<Self> {
        Box::new(Self { column: TextColumn::new(style), rows: 0 })
    }

    #[inline]
    fn pad(&mut self, rows: usize) {
        (self.rows..rows).for_each(|_| self.column.push_null());
    }

    fn finish(mut self, rows: usize) -> (Cells, Ambiguities) {
        self.pad(rows);
        self.column.finish()
    }
}

impl<'a> TextRows<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let columns = plan.columns.iter().map(|_| None).collect();
        let (raw, lines) = Default::default();
        Self { plan, columns, started: 0, cells: 0, bytes: 0, raw, lines }
    }

    /// Returns the builder of the plan's column at `position`. The caller must push exactly one
    /// cell onto it, for the current row.
    #[inline]
    pub fn column(&mut self, position: usize) -> &mut TextColumn {
        let started = self.columns[position].get_or_insert_with(|| {
            self.started += 1;
            PartialColumn::new(self.plan.columns[position].style)
        });
        started.pad(self.lines.len());
        started.rows = self.lines.len() + 1;
        self.cells += 1;
        &mut started.column
    }

    /// Ends the current row, whose cells took about `bytes`. Returns whether the batch is now full.
    #[inline]
    pub fn end_row(&mut self, line: u64, raw: &[u8], bytes: usize) -> bool {
        if self.plan.raw_rows {
            self.raw.append_value(raw);
        }
        self.lines.push(line);
        self.bytes += bytes;
        let rows = self.lines.len();
        let has_room = || {
            let is_sparse = 8 * self.cells < rows * self.columns.len();
            is_sparse && rows < SPARSE_ROWS && rows * self.started < SPARSE_CELLS
        };
        self.bytes >= BATCH_BYTES || (rows >= self.plan.batch_rows && !has_room())
    }

    /// Returns the rows collected since the last call, and starts a new batch.
    pub fn finish(&mut self) -> DecodedBatch {
        let Self { plan, columns, mut raw, lines, .. } = mem::replace(self, Self::new(self.plan));
        let count = lines.len();
        let batch = Batch { columns: Vec::new(), rows: count, lines: Some(lines) };
        let mut rows = DecodedBatch { batch, ..DecodedBatch::default() };
        let mut nulls: Vec<(Reading, Cells)> = Vec::new();
        let mut shared_nulls = |style: TextStyle| {
            let known = nulls.iter().position(|(reading, _)| *reading == style.reading);
            let at = known.unwrap_or_else(|| {
                nulls.push((style.reading, PartialColumn::new(style).finish(count).0));
                nulls.len() - 1
            });
            (nulls[at].1.clone(), Ambiguities::default())
        };
        for (column, planned) in columns.into_iter().zip(&plan.columns) {
            let (cells, ambiguities) =
                column.map_or_else(|| shared_nulls(planned.style), |column| column.finish(count));
            rows.batch.columns.push(cells);
            rows.observed.ambiguities.push(ambiguities);
        }
        if plan.raw_rows {
            let raw: ArrayRef = Arc::new(raw.finish());
            rows.batch.columns.push(raw.into());
        }
        rows
    }
}

/// For each of a source's fields, lists its positions among the plan's columns. A field may be
/// absent from the plan, or be in it more than once with different readings.
pub fn positions(plan: &Plan, fields: usize) -> Vec<Vec<usize>> {
    let mut positions = vec![Vec::new(); fields];
    for (position, planned) in plan.columns.iter().enumerate() {
        positions[planned.index].push(position);
    }
    positions
}
