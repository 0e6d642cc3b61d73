//! Holds one table of a diff by key in memory, so that its rows can be taken in any order. Its
//! columns stay in their chunks, since joining those would copy the table.
//!
//! A column that is nearly all null, as JSON's rarer keys are, is *sparse*: it keeps only its
//! filled cells. So neither holding the table nor taking rows from it costs rows times columns.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{GenericBinaryArray, OffsetSizeTrait, UInt32Array, UInt64Array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;
use exactcmp_batch::layouts::{plain, validity};
use exactcmp_batch::memory::reserve;
use exactcmp_batch::{Batch, Cells};

use crate::sort::gather::{ChunkedColumn, interleave_cells, take_cells};

/// A column is sparse if no more than one in this many of its first rows is filled.
const SPARSENESS: usize = 16;
/// A cell of more bytes than this is counted by itself, and not as one of average length.
const LONG_CELL: usize = 1024;
/// About the most bytes of held rows to copy at once, and the fewest rows.
const TAKEN_BYTES: usize = 16 << 20;
const FEWEST_TAKEN: usize = 16;

/// Says that the cell at `row` of the sparse column `column` is stored at `index` in that column.
struct Entry {
    row: u32,
    column: u32,
    index: u32,
}

#[derive(Default)]
pub struct HeldTableBuilder {
    columns: Vec<ChunkedColumn>,
    /// For each sparse column, how many cells it stores, of which the first is a null. It is `None`
    /// for any other column.
    kept: Vec<Option<u32>>,
    entries: Vec<Entry>,
    numbers: RowNumbers,
    sizes: RowSizes,
    rows: u32,
}

#[derive(Default)]
struct RowSizes {
    /// The bytes of all the rows.
    total: usize,
    /// For each row that has long cells, their bytes.
    long: HashMap<u32, usize>,
}

impl RowSizes {
    /// Adds a column of some rows, of which the first is the held row `first`.
    fn add(&mut self, cells: &Cells, first: u32) {
        self.total += cells.bytes();
        if let Some(text) = cells.text.as_ref().filter(|text| !text.is_unwritten()) {
            self.add_long(&text.written, first);
        } else if let Some(values) = cells.values.as_binary_opt::<i32>() {
            self.add_long(values, first);
        } else if let Some(values) = cells.values.as_binary_opt::<i64>() {
            self.add_long(values, first);
        }
    }

    fn add_long<O: OffsetSizeTrait>(&mut self, cells: &GenericBinaryArray<O>, first: u32) {
        for (row, bytes) in (first..).zip(cells.offsets().lengths()) {
            if bytes > LONG_CELL {
                *self.long.entry(row).or_default() += bytes;
            }
        }
    }
}

/// The numbers that the held rows have in their table.
#[derive(Default)]
struct RowNumbers {
    first: u64,
    /// Empty while each number is the one after the last.
    listed: Vec<u64>,
}

impl RowNumbers {
    /// Adds the numbers of some rows, which come after `held` others.
    fn extend(&mut self, held: u64, numbers: &[u64]) -> Result<()> {
        self.first = if held == 0 { numbers[0] } else { self.first };
        let next = self.first + held;
        if !self.listed.is_empty() || !numbers.iter().zip(next..).all(|(&it, next)| it == next) {
            let unlisted = self.first + self.listed.len() as u64..next;
            reserve(&mut self.listed, (unlisted.end - unlisted.start) as usize + numbers.len())?;
            self.listed.extend(unlisted.chain(numbers.iter().copied()));
        }
        Ok(())
    }

    fn take(&self, rows: &[u32]) -> UInt64Array {
        let number = |&row: &u32| {
            self.listed.get(row as usize).copied().unwrap_or(self.first + u64::from(row))
        };
        UInt64Array::from_iter_values(rows.iter().map(number))
    }
}

impl HeldTableBuilder {
    /// Adds a numbered batch that has rows. Its first `keys` columns are the keys, which are never
    /// stored as sparse.
    pub fn push(&mut self, mut batch: Batch, keys: usize) -> Result<()> {
        self.numbers.extend(self.rows.into(), batch.last_numbers())?;
        batch.columns.pop();
        if self.columns.is_empty() {
            self.start(&batch, keys)?;
        }
        let start = self.entries.len();
        for (column, cells) in batch.columns.into_iter().enumerate() {
            let cells = compact(cells)?;
            self.sizes.add(&cells, self.rows);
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

    pub fn finish(self) -> HeldTable {
        HeldTable {
            columns: self.columns.into_iter().map(|it| HeldColumn::new(it.into_chunks())).collect(),
            is_sparse: self.kept.iter().map(Option::is_some).collect(),
            entries: self.entries,
            numbers: self.numbers,
            row_bytes: self.sizes.total.div_ceil(self.rows.max(1) as usize).max(1),
            long_rows: self.sizes.long,
        }
    }
}

/// Decodes a dictionary, whose keys could overflow when rows are taken from many chunks, and makes
/// strings plain bytes. Views would keep whole pages alive.
fn compact(cells: Cells) -> Result<Cells> {
    let values = plain(&cells.values)?;
    let to = match values.data_type() {
        DataType::Utf8 => DataType::Binary,
        DataType::LargeUtf8 | DataType::Utf8View | DataType::BinaryView => DataType::LargeBinary,
        _ => return Ok(Cells { values, ..cells }),
    };
    Ok(Cells { values: arrow_cast::cast(&values, &to)?, ..cells })
}

/// Returns the rows that a sparse column must store. They include an empty CSV cell, since that may
/// be the empty string.
fn filled(cells: &Cells) -> BooleanBuffer {
    match &cells.text {
        Some(text) => &cells.present() | &validity(&text.written),
        None => cells.present(),
    }
}

pub struct HeldTable {
    columns: Vec<HeldColumn>,
    is_sparse: Vec<bool>,
    /// The places of the sparse columns' cells, sorted by row.
    entries: Vec<Entry>,
    numbers: RowNumbers,
    /// The size of an average row.
    row_bytes: usize,
    long_rows: HashMap<u32, usize>,
}

impl HeldTable {
    /// About how much memory a copy of these rows takes.
    pub fn bytes(&self, rows: &[u32]) -> usize {
        let long = rows.iter().filter_map(|row| self.long_rows.get(row));
        rows.len() * self.row_bytes + if self.long_rows.is_empty() { 0 } else { long.sum() }
    }

    /// Cuts a list of rows into the ranges to take at once. A batch of short rows may pair with long
    /// held rows.
    pub fn turns(&self, rows: &[u32]) -> Vec<Range<usize>> {
        let (mut turns, mut start, mut bytes) = (Vec::new(), 0, 0);
        for (at, few) in rows.chunks(FEWEST_TAKEN).enumerate() {
            let end = at * FEWEST_TAKEN + few.len();
            bytes += self.bytes(few);
            if bytes >= TAKEN_BYTES || end == rows.len() {
                turns.push(start..end);
                (start, bytes) = (end, 0);
            }
        }
        turns
    }

    /// Takes these columns of some rows, with the rows' numbers.
    pub fn take(&self, rows: &UInt32Array, columns: Range<usize>) -> Result<Batch> {
        let mut indices: HashMap<u32, Vec<u32>> = HashMap::new();
        for (place, &row) in rows.values().iter().enumerate() {
            let from = self.entries.partition_point(|entry| entry.row < row);
            for entry in self.entries[from..].iter().take_while(|entry| entry.row == row) {
                indices.entry(entry.column).or_insert_with(|| vec![0; rows.len()])[place] =
                    entry.index;
            }
        }
        let (blank, mut places) = (Cells::blank(rows.len()), None);
        let pick = |column: usize| match (self.is_sparse[column], indices.remove(&(column as u32)))
        {
            (false, _) => self.columns[column].take(rows, &mut places),
            (true, Some(indices)) => self.columns[column].take(&indices.into(), &mut None),
            (true, None) => Ok(blank.clone()),
        };
        let columns = columns.map(pick).collect::<Result<_>>()?;
        Ok(Batch { columns, rows: rows.len(), lines: None }
            .with_column(self.numbers.take(rows.values())))
    }
}

/// A row's chunk is found by way of its block of this many rows.
const BLOCK_ROWS: usize = 512;

struct HeldColumn {
    chunks: Vec<Cells>,
    /// The first row of each chunk, and then the number of rows.
    starts: Vec<usize>,
    /// The chunk of each block's first row.
    blocks: Vec<u32>,
}

/// Where some rows are, in any column whose chunks have these `starts`.
struct Places<'a> {
    starts: &'a [usize],
    /// Only these chunks are named, so that the work does not grow with the table.
    chunks: Vec<usize>,
    /// For each row, an index into `chunks`, and a row of that chunk.
    places: Vec<(usize, usize)>,
}

impl HeldColumn {
    fn new(chunks: Vec<Cells>) -> Self {
        let (mut starts, mut blocks) = (vec![0], Vec::new());
        for (chunk, cells) in chunks.iter().enumerate() {
            starts.push(starts[chunk] + cells.values.len());
            blocks.resize(starts[chunk + 1].div_ceil(BLOCK_ROWS), chunk as u32);
        }
        Self { chunks, starts, blocks }
    }

    /// `known` keeps the rows' places for the next column, which mostly has the same chunks.
    fn take<'a>(&'a self, rows: &UInt32Array, known: &mut Option<Places<'a>>) -> Result<Cells> {
        if let [only] = &self.chunks[..] {
            return take_cells(only, rows);
        }
        known.take_if(|known| known.starts != self.starts);
        let Places { chunks, places, .. } = known.get_or_insert_with(|| self.places(rows.values()));
        interleave_cells(&Vec::from_iter(chunks.iter().map(|&at| &self.chunks[at])), places)
    }

    fn places(&self, rows: &[u32]) -> Places<'_> {
        let (mut chunks, mut indices) = (Vec::new(), vec![usize::MAX; self.chunks.len()]);
        let place = |&row: &u32| {
            let (row, mut chunk) = (row as usize, self.blocks[row as usize / BLOCK_ROWS] as usize);
            while self.starts[chunk + 1] <= row {
                chunk += 1;
            }
            if indices[chunk] == usize::MAX {
                indices[chunk] = chunks.len();
                chunks.push(chunk);
            }
            (indices[chunk], row - self.starts[chunk])
        };
        let places = rows.iter().map(place).collect();
        Places { starts: &self.starts, chunks, places }
    }
}
