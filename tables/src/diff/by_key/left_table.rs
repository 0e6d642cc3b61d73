//! Holds the left table of a diff by key in memory, so that its rows can be taken in any order.
//!
//! A column that is nearly all null, as JSON's rarer keys are, is *sparse*: it keeps only its
//! filled cells. So neither holding the table nor taking rows from it costs rows times columns.

use std::collections::HashMap;

use anyhow::Result;
use arrow_array::UInt32Array;
use arrow_buffer::BooleanBuffer;
use exactcmp_batch::memory::reserve;
use exactcmp_batch::{Batch, Cells};

use crate::sort::gather::{ChunkedColumn, take_cells};

/// A column is sparse if no more than one in this many of its first rows is filled.
const SPARSENESS: usize = 16;

/// Says that the cell at `row` of the sparse column `column` is stored at `index` in that column.
struct Entry {
    row: u32,
    column: u32,
    index: u32,
}

#[derive(Default)]
pub struct LeftTableBuilder {
    columns: Vec<ChunkedColumn>,
    /// For each sparse column, how many cells it stores, of which the first is a null. It is `None`
    /// for any other column.
    kept: Vec<Option<u32>>,
    entries: Vec<Entry>,
    rows: u32,
}

impl LeftTableBuilder {
    /// Adds a batch. Its first `keys` columns are the keys, which are never stored as sparse.
    pub fn push(&mut self, batch: Batch, keys: usize) -> Result<()> {
        if self.columns.is_empty() {
            self.start(&batch, keys)?;
        }
        let start = self.entries.len();
        for (column, cells) in batch.columns.into_iter().enumerate() {
            match &mut self.kept[column] {
                None => self.columns[column].push(cells)?,
                Some(_) if cells.is_blank() => {}
                Some(kept) => {
                    let rows: Vec<_> = filled(&cells).set_indices_u32().collect();
                    reserve(&mut self.entries, rows.len())?;
                    for row in &rows {
                        let (row, column) = (self.rows + row, column as u32);
                        self.entries.push(Entry { row, column, index: *kept });
                        *kept += 1;
                    }
                    self.columns[column].push(take_cells(&cells, &rows.into())?)?;
                }
            }
        }
        self.entries[start..].sort_unstable_by_key(|entry| entry.row);
        self.rows += batch.rows as u32;
        Ok(())
    }

    fn start(&mut self, batch: &Batch, keys: usize) -> Result<()> {
        for (column, cells) in batch.columns.iter().enumerate() {
            let is_sparse = column >= keys
                && cells.text.is_some()
                && (cells.is_blank() || filled(cells).count_set_bits() * SPARSENESS <= batch.rows);
            let mut gathered = ChunkedColumn::default();
            if is_sparse {
                gathered.push(Cells::blank(1))?;
            }
            self.columns.push(gathered);
            self.kept.push(is_sparse.then_some(1));
        }
        Ok(())
    }

    pub fn finish(self) -> Result<LeftTable> {
        Ok(LeftTable {
            columns: self.columns.into_iter().map(ChunkedColumn::joined).collect::<Result<_>>()?,
            is_sparse: self.kept.iter().map(Option::is_some).collect(),
            entries: self.entries,
        })
    }
}

/// Returns the rows that a sparse column must store. They include an empty CSV cell, since that may
/// be the empty string.
fn filled(cells: &Cells) -> BooleanBuffer {
    match &cells.text {
        Some(text) => &cells.present() | &exactcmp_batch::layouts::validity(&text.written),
        None => cells.present(),
    }
}

pub struct LeftTable {
    /// The stored cells. Only a column that is not sparse, such as a key, can be indexed by row
    /// number.
    pub columns: Vec<Cells>,
    is_sparse: Vec<bool>,
    /// The places of the sparse columns' cells, sorted by row.
    entries: Vec<Entry>,
}

impl LeftTable {
    pub fn take_cells(&self, rows: &UInt32Array) -> Result<Vec<Cells>> {
        let mut indices: HashMap<u32, Vec<u32>> = HashMap::new();
        for (place, &row) in rows.values().iter().enumerate() {
            let from = self.entries.partition_point(|entry| entry.row < row);
            for entry in self.entries[from..].iter().take_while(|entry| entry.row == row) {
                indices.entry(entry.column).or_insert_with(|| vec![0; rows.len()])[place] =
                    entry.index;
            }
        }
        let blank = self.is_sparse.contains(&true).then(|| Cells::blank(rows.len()));
        let pick = |((cells, &is_sparse), column): ((&Cells, &bool), u32)| match (
            blank.as_ref().filter(|_| is_sparse),
            indices.remove(&column),
        ) {
            (None, _) => take_cells(cells, rows),
            (Some(_), Some(indices)) => take_cells(cells, &indices.into()),
            (Some(blank), None) => Ok(blank.clone()),
        };
        self.columns.iter().zip(&self.is_sparse).zip(0..).map(pick).collect()
    }
}
