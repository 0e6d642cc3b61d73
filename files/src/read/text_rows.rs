//! Collects the rows of a text file into batches.

use std::mem;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::LargeBinaryBuilder;
use exactcmp_tables::Batch;

use super::request::Plan;
use super::scan::Rows;
use super::text::TextColumn;

pub struct TextRows<'a> {
    plan: &'a Plan,
    pub columns: Vec<TextColumn>,
    raw: LargeBinaryBuilder,
    lines: Vec<u64>,
}

impl<'a> TextRows<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let columns = plan.columns.iter().map(|column| TextColumn::new(column.style)).collect();
        Self { plan, columns, raw: Default::default(), lines: Vec::with_capacity(plan.batch_rows) }
    }

    /// Ends a row whose cells are pushed. Gives whether the batch is full.
    #[inline]
    pub fn end_row(&mut self, line: u64, raw: &[u8]) -> bool {
        if self.plan.raw_rows {
            self.raw.append_value(raw);
        }
        self.lines.push(line);
        self.lines.len() >= self.plan.batch_rows
    }

    /// Gives the rows since the last call.
    pub fn finish(&mut self) -> Rows {
        let Self { plan, columns, mut raw, lines } = mem::replace(self, Self::new(self.plan));
        let batch = Batch { columns: Vec::new(), rows: lines.len(), lines: Some(lines) };
        let mut rows = Rows { batch, ..Rows::default() };
        for column in columns {
            let (cells, doubts) = column.finish();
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
