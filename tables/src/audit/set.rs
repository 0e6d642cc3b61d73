//! Collects distinct values and yields them in order, spilling to disk if they do not fit in
//! memory.

use std::cmp::Ordering;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type};
use arrow_array::{ArrayRef, Decimal128Array, Int64Array};
use exactcmp::internal::checkpoint;
use exactcmp::{ColumnBuilder, Number};
use exactcmp_batch::Batch;
use exactcmp_batch::memory::reserve;
use itertools::{Either, Itertools};

use crate::sort::spill::{EncodedBatch, SpillFile};

const CHUNK: usize = 1 << 13;
/// When a set has this many spill files of one level, they are merged into one file. That bounds
/// both the open files and the memory used to read ahead.
const MERGE_FAN_IN: usize = 12;

/// A value that a `SortedSet` can hold, and write to a file as an Arrow column.
pub trait SetValue: Ord + Sized + 'static {
    /// An estimate of one value's size, including the heap memory that it owns.
    const BYTES: usize = size_of::<Self>();

    fn to_column(values: Vec<Self>) -> ArrayRef;
    fn from_column(column: &ArrayRef) -> Result<Vec<Self>>;
}

/// A set kept as a list, which is sorted and rid of repeats from time to time as it grows. It takes
/// far less memory than a hash table.
pub struct SortedSet<T> {
    pub values: Vec<T>,
    /// The length at which the list is next sorted and rid of repeats.
    dedup_at: usize,
    /// The spill files, each sorted. Each has its level: how many times files were merged to make
    /// it.
    spilled: Vec<(SpillFile, u32)>,
}

impl<T> Default for SortedSet<T> {
    fn default() -> Self {
        Self { values: Vec::new(), dedup_at: 4 * CHUNK, spilled: Vec::new() }
    }
}

impl<T: SetValue> SortedSet<T> {
    pub fn add(&mut self, mut other: Self) -> Result<()> {
        reserve(&mut self.values, other.values.len())?;
        self.values.append(&mut other.values);
        if self.values.len() > self.dedup_at {
            self.sort_and_dedup();
        }
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.values.len() * T::BYTES
    }

    pub fn spill(&mut self) -> Result<()> {
        if self.values.is_empty() {
            return Ok(());
        }
        self.sort_and_dedup();
        let (mut values, mut files, mut level) = (std::mem::take(&mut self.values), Vec::new(), 0);
        loop {
            let mut file = SpillFile::new()?;
            for column in merged(std::mem::take(&mut values), files) {
                let column = column?;
                let batch = Batch { rows: column.len(), columns: vec![column.into()], lines: None };
                file.write(EncodedBatch::new(&batch)?)?;
            }
            self.spilled.push((file, level));
            let alike = self.spilled.iter().rev().take_while(|(_, other)| *other == level).count();
            if alike < MERGE_FAN_IN {
                return Ok(());
            }
            files = self.spilled.split_off(self.spilled.len() - alike);
            level += 1;
        }
    }

    /// Yields each value once, in ascending order, in chunks.
    pub fn into_columns(mut self) -> impl Iterator<Item = Result<ArrayRef>> {
        self.sort_and_dedup();
        merged(self.values, self.spilled)
    }

    fn sort_and_dedup(&mut self) {
        let before = self.values.len();
        sort_in_steps(&mut self.values);
        self.values.dedup();
        // If this pass found few repeats, the next is likely to find few too, so put it off for
        // longer.
        let growth = if 8 * self.values.len() > 7 * before { 16 } else { 2 };
        self.dedup_at = self.dedup_at.max(growth * self.values.len());
    }
}

fn merged<T: SetValue>(
    held: Vec<T>,
    files: Vec<(SpillFile, u32)>,
) -> impl Iterator<Item = Result<ArrayRef>> {
    let read = |(mut file, _): (SpillFile, u32)| {
        let batches = std::iter::from_fn(move || file.read().transpose());
        Either::Left(batches.map(|batch| T::from_column(&batch?.columns[0].values)).flatten_ok())
    };
    let runs = files.into_iter().map(read).chain([Either::Right(held.into_iter().map(Ok))]);
    let in_order = runs.kmerge_by(|a, b| match (a, b) {
        (Ok(a), Ok(b)) => a < b,
        _ => a.is_err(),
    });
    in_order.dedup_by(|a, b| matches!((a, b), (Ok(a), Ok(b)) if a == b)).batching(|values| {
        checkpoint();
        let chunk = values.take(CHUNK).collect::<Result<Vec<_>>>();
        chunk.map(|chunk| (!chunk.is_empty()).then(|| T::to_column(chunk))).transpose()
    })
}

/// Sorts the values, with a checkpoint for Ctrl-C between steps. A slice that is too long for one
/// step is first split at its median.
fn sort_in_steps<T: Ord>(values: &mut [T]) {
    // Values that own memory are slow to compare.
    let step = if std::mem::needs_drop::<T>() { 1 << 17 } else { 1 << 22 };
    checkpoint();
    if values.len() <= step {
        values.sort_unstable();
    } else if !values.is_sorted() {
        let (below, _, above) = values.select_nth_unstable(values.len() / 2);
        sort_in_steps(below);
        sort_in_steps(above);
    }
}

/// An integer or a decimal. Neither can be NaN, so their order is total.
#[derive(PartialEq)]
pub struct Exact(pub Number);

impl Eq for Exact {}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Exact {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.partial_cmp(&other.0).unwrap_or(Ordering::Equal)
    }
}

impl SetValue for i64 {
    fn to_column(values: Vec<Self>) -> ArrayRef {
        Arc::new(Int64Array::from(values))
    }

    fn from_column(column: &ArrayRef) -> Result<Vec<Self>> {
        Ok(column.as_primitive::<Int64Type>().values().to_vec())
    }
}

impl SetValue for i128 {
    fn to_column(values: Vec<Self>) -> ArrayRef {
        Arc::new(Decimal128Array::from(values))
    }

    fn from_column(column: &ArrayRef) -> Result<Vec<Self>> {
        Ok(column.as_primitive::<Decimal128Type>().values().to_vec())
    }
}

impl SetValue for Exact {
    const BYTES: usize = 3 * size_of::<Self>();

    fn to_column(values: Vec<Self>) -> ArrayRef {
        let mut column = ColumnBuilder::new();
        values.into_iter().for_each(|value| column.push(value.0));
        column.finish()
    }

    fn from_column(column: &ArrayRef) -> Result<Vec<Self>> {
        let numbers = (0..column.len()).filter_map(|row| Number::from_row(column, row).transpose());
        Ok(numbers.map_ok(Self).collect::<Result<_, _>>()?)
    }
}
