//! Collects the rows of a text file or a sheet into batches.

use std::mem;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::LargeBinaryBuilder;
use exactcmp_batch::{Batch, Cells};

use super::request::Plan;
use super::scan::Rows;
use super::text::{Doubts, Reading, Style, TextColumn};

const BATCH_BYTES: usize = 32 << 20;
/// Rows that fill few of their columns go on past the plan's number, up to these.
const SPARSE_ROWS: usize = 16_384;
const SPARSE_CELLS: usize = 1 << 17;

/// A cell that is not pushed is null, and a column with no cell in a batch costs next to nothing.
pub struct TextRows<'a> {
    plan: &'a Plan,
    columns: Vec<Option<Box<Begun>>>,
    begun: usize,
    cells: usize,
    bytes: usize,
    raw: LargeBinaryBuilder,
    lines: Vec<u64>,
}

struct Begun {
    column: TextColumn,
    rows: usize,
}

impl Begun {
    fn new(style: Style) -> Box<Self> {
        Box::new(Self { column: TextColumn::new(style), rows: 0 })
    }

    #[inline]
    fn pad(&mut self, rows: usize) {
        (self.rows..rows).for_each(|_| self.column.push_null());
    }

    fn finish(mut self, rows: usize) -> (Cells, Doubts) {
        self.pad(rows);
        self.column.finish()
    }
}

impl<'a> TextRows<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let columns = plan.columns.iter().map(|_| None).collect();
        let (raw, lines) = Default::default();
        Self { plan, columns, begun: 0, cells: 0, bytes: 0, raw, lines }
    }

    /// The plan's column at this position, onto which the caller must push this row's one cell.
    #[inline]
    pub fn column(&mut self, position: usize) -> &mut TextColumn {
        let begun = self.columns[position].get_or_insert_with(|| {
            self.begun += 1;
            Begun::new(self.plan.columns[position].style)
        });
        begun.pad(self.lines.len());
        begun.rows = self.lines.len() + 1;
        self.cells += 1;
        &mut begun.column
    }

    /// Ends a row whose cells are pushed, and took about `bytes`. Gives whether the batch is full.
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
            is_sparse && rows < SPARSE_ROWS && rows * self.begun < SPARSE_CELLS
        };
        self.bytes >= BATCH_BYTES || (rows >= self.plan.batch_rows && !has_room())
    }

    /// Gives the rows since the last call.
    pub fn finish(&mut self) -> Rows {
        let Self { plan, columns, mut raw, lines, .. } = mem::replace(self, Self::new(self.plan));
        let count = lines.len();
        let batch = Batch { columns: Vec::new(), rows: count, lines: Some(lines) };
        let mut rows = Rows { batch, ..Rows::default() };
        let mut nulls: Vec<(Reading, Cells)> = Vec::new();
        let mut shared_nulls = |style: Style| {
            let known = nulls.iter().position(|(reading, _)| *reading == style.reading);
            let at = known.unwrap_or_else(|| {
                nulls.push((style.reading, Begun::new(style).finish(count).0));
                nulls.len() - 1
            });
            (nulls[at].1.clone(), Doubts::default())
        };
        for (column, planned) in columns.into_iter().zip(&plan.columns) {
            let (cells, doubts) =
                column.map_or_else(|| shared_nulls(planned.style), |column| column.finish(count));
            rows.batch.columns.push(cells);
            rows.observed.doubts.push(doubts);
        }
        if plan.raw_rows {
            let raw: ArrayRef = Arc::new(raw.finish());
            rows.batch.columns.push(raw.into());
        }
        rows
    }
}

/// For each of a source's fields, where the plan has it: nowhere, once, or in two readings.
pub fn positions(plan: &Plan, fields: usize) -> Vec<Vec<usize>> {
    let mut positions = vec![Vec::new(); fields];
    for (position, planned) in plan.columns.iter().enumerate() {
        positions[planned.index].push(position);
    }
    positions
}
