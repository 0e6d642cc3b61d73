//! An external merge sort of batches, which spills to temporary files to stay within a memory
//! budget.
//!
//! The last column of each batch holds its rows' *sort keys*, as `u64`. Sorting two tables by a
//! hash of their key columns brings matching rows together, which makes a join. Sorting by row
//! number puts results back in the input's order. The sort is stable.
//!
//! - `Sorter`, in this file, collects batches into *pieces* that fit the cache. `order` sorts each
//!   piece, which then becomes a *run*: a sequence of sorted rows.
//! - When the budget is full, the oldest runs are merged into one and written to a file by `spill`.
//! - `merge` reads all the runs together, and yields groups of rows with ascending sort keys.
//! - `gather` concatenates batches and takes rows from them. The other parts are built on it.

pub mod gather;
mod merge;
mod order;
pub mod spill;

use anyhow::Result;
use exactcmp_batch::Batch;
use exactcmp_batch::parallel::in_order;
use itertools::Itertools;

pub use self::merge::Groups;
use self::merge::Run;
use self::order::{sorted, sorted_indices};
use crate::sort::gather::{concat_batches, take_batch};
use crate::sort::spill::{EncodedBatch, SpillFile};

/// When a table has this many spill files of one level, they are merged into one file. That bounds
/// both the open files and the memory used to read ahead.
const MERGE_FAN_IN: usize = 40;
/// A spill file holds each piece as about this many batches, so a merge can read a little at a
/// time.
const BATCHES_PER_PIECE: usize = 8;

/// The size of a piece, which is the rows that one step works on. It is small enough to stay in the
/// cache.
pub fn piece_bytes(memory: usize) -> usize {
    (memory / 64).clamp(1 << 14, 4 << 20)
}

/// The rows that the sorter has received for one table.
#[derive(Default)]
struct TableRuns {
    /// The runs in files, oldest first. Each has its level: how many times files were merged to
    /// make it.
    spilled: Vec<(Run, u32)>,
    in_memory: Vec<Run>,
    in_memory_bytes: usize,
    unsorted: Vec<Batch>,
    unsorted_bytes: usize,
}

/// Sorts the rows of `N` tables under one memory budget. Each table's rows are kept apart.
pub struct Sorter<const N: usize> {
    tables: [TableRuns; N],
    memory: usize,
    piece: usize,
}

/// Estimates a batch's size once its all-null text columns, which take no room yet, have been
/// copied into ordinary arrays.
fn dense_bytes(batch: &Batch) -> usize {
    batch.bytes() + 10 * batch.rows * batch.columns.iter().filter(|it| it.text.is_some()).count()
}

impl<const N: usize> Sorter<N> {
    /// Makes a sorter that keeps up to `memory` bytes of rows in memory, and works on `piece` bytes
    /// at a time.
    pub fn new(memory: usize, piece: usize) -> Self {
        Self { tables: std::array::from_fn(|_| TableRuns::default()), memory, piece }
    }

    /// From now on, keeps up to `memory` bytes of rows in memory.
    pub fn set_memory(&mut self, memory: usize) {
        self.memory = memory;
    }

    /// Adds batches to the table with index `table`. The function `add_sort_keys` must append the
    /// column of sort keys to a batch, and may run on any thread.
    pub fn extend(
        &mut self,
        table: usize,
        batches: impl Iterator<Item = Result<Batch>>,
        add_sort_keys: impl Fn(Batch) -> Result<Batch> + Sync,
    ) -> Result<()> {
        let piece = self.piece;
        let pieces = batches.batching(|batches| {
            let (mut gathered, mut bytes) = (Vec::new(), 0);
            for batch in batches {
                let Ok(batch) = batch else { return batch.err().map(Err) };
                bytes += dense_bytes(&batch);
                gathered.push(batch);
                if bytes >= piece {
                    break;
                }
            }
            (!gathered.is_empty()).then_some(Ok(gathered))
        });
        let prepare = |batches: Vec<Batch>| {
            sorted(batches.into_iter().map(&add_sort_keys).collect::<Result<Vec<_>>>()?)
        };
        in_order(pieces, prepare, |batch| self.add_run(table, batch))
    }

    /// Adds a batch whose last column already holds the sort keys.
    pub fn push(&mut self, table: usize, batch: Batch) -> Result<()> {
        let own = &mut self.tables[table];
        own.unsorted_bytes += dense_bytes(&batch);
        own.unsorted.push(batch);
        if own.unsorted_bytes < self.piece { Ok(()) } else { self.sort_pushed(table) }
    }

    /// Yields all the rows in groups, by ascending sort key. Rows with the same sort key are always
    /// in the same group. The rows within a group are not sorted.
    pub fn groups(mut self) -> Result<Groups<N>> {
        (0..N).try_for_each(|table| self.sort_pushed(table))?;
        let runs = |TableRuns { spilled, in_memory, .. }| {
            spilled.into_iter().map(|(run, _)| run).chain(in_memory).collect()
        };
        Ok(Groups::new(self.tables.map(runs), self.piece))
    }

    fn sort_pushed(&mut self, table: usize) -> Result<()> {
        self.tables[table].unsorted_bytes = 0;
        let pushed = std::mem::take(&mut self.tables[table].unsorted);
        self.add_run(table, sorted(pushed)?)
    }

    fn add_run(&mut self, table: usize, batch: Batch) -> Result<()> {
        if batch.rows > 0 {
            let run = Run::in_memory(batch);
            self.tables[table].in_memory_bytes += run.bytes;
            self.tables[table].in_memory.push(run);
        }
        while self.tables.iter().map(|table| table.in_memory_bytes).sum::<usize>() > self.memory {
            let fullest = self.tables.iter_mut().max_by_key(|table| table.in_memory_bytes);
            fullest.map_or(Ok(()), |table| table.spill(self.memory / 3, self.piece))?;
        }
        Ok(())
    }
}

impl Sorter<1> {
    /// Yields all the rows, fully sorted by their sort keys.
    pub fn into_sorted(self) -> Result<impl Iterator<Item = Result<Batch>>> {
        Ok(self.groups()?.map(|group| group.and_then(|[parts]| sorted(parts))))
    }
}

impl TableRuns {
    /// Moves about `bytes` of the table's oldest runs from memory to a file. Only the excess is
    /// spilled, so rows that fit the budget are never written to disk.
    fn spill(&mut self, bytes: usize, piece: usize) -> Result<()> {
        let mut moved = 0;
        let oldest = self.in_memory.iter().take_while(|run| {
            let has_room = moved <= bytes;
            moved += if has_room { run.bytes } else { 0 };
            has_room
        });
        let count = oldest.count();
        self.in_memory_bytes -= moved;
        let (mut runs, mut level) = (self.in_memory.drain(..count).collect(), 0);
        loop {
            self.spilled.push((merged(runs, piece)?, level));
            let alike = self.spilled.iter().rev().take_while(|(_, other)| *other == level).count();
            if alike < MERGE_FAN_IN {
                return Ok(());
            }
            runs = self.spilled.drain(self.spilled.len() - alike..).map(|(run, _)| run).collect();
            level += 1;
        }
    }
}

/// Merges sorted runs into one run in a new spill file.
fn merged(runs: Vec<Run>, piece: usize) -> Result<Run> {
    let rows = runs.iter().map(|run| run.rows).sum();
    let bytes = runs.iter().map(|run| run.bytes).sum();
    let mut file = SpillFile::new()?;
    let pack = |[parts]: [Vec<Batch>; 1]| -> Result<Vec<EncodedBatch>> {
        let batch = concat_batches(parts)?;
        let order = sorted_indices(&batch);
        let step = batch.rows.div_ceil((batch.bytes() * BATCHES_PER_PIECE).div_ceil(piece));
        let part = |start: usize| order.slice(start, step.min(batch.rows - start));
        let starts = (0..batch.rows).step_by(step);
        starts.map(|start| EncodedBatch::new(&take_batch(&batch, &part(start))?)).collect()
    };
    in_order(Groups::new([runs], piece), pack, |parts| {
        parts.into_iter().try_for_each(|part| file.write(part))
    })?;
    Ok(Run::spilled(file, rows, bytes))
}
