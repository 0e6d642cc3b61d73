//! Distinct values in order, which may be more than memory holds.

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

use crate::sort::spill::{Packed, Spill};

const CHUNK: usize = 1 << 13;
/// This many files become one, which bounds both the open files and what is read ahead.
const MOST_FILES: usize = 12;

pub trait Member: Ord + Sized + 'static {
    /// With what it owns.
    const BYTES: usize = size_of::<Self>();

    fn to_column(values: Vec<Self>) -> ArrayRef;
    fn from_column(column: &ArrayRef) -> Result<Vec<Self>>;
}

/// A list that drops its repeats as it grows. It is far smaller than a hash table.
pub struct Set<T> {
    pub values: Vec<T>,
    /// The length at which it next looks for repeats.
    due: usize,
    /// Each in order, with how many times it has been merged.
    stored: Vec<(Spill, u32)>,
}

impl<T> Default for Set<T> {
    fn default() -> Self {
        Self { values: Vec::new(), due: 4 * CHUNK, stored: Vec::new() }
    }
}

impl<T: Member> Set<T> {
    pub fn add(&mut self, mut other: Self) -> Result<()> {
        reserve(&mut self.values, other.values.len())?;
        self.values.append(&mut other.values);
        if self.values.len() > self.due {
            self.settle();
        }
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.values.len() * T::BYTES
    }

    pub fn store(&mut self) -> Result<()> {
        if self.values.is_empty() {
            return Ok(());
        }
        self.settle();
        let (mut values, mut files, mut level) = (std::mem::take(&mut self.values), Vec::new(), 0);
        loop {
            let mut file = Spill::new()?;
            for column in merged(std::mem::take(&mut values), files) {
                let column = column?;
                let batch = Batch { rows: column.len(), columns: vec![column.into()], lines: None };
                file.write(Packed::new(&batch)?)?;
            }
            self.stored.push((file, level));
            let alike = self.stored.iter().rev().take_while(|(_, other)| *other == level).count();
            if alike < MOST_FILES {
                return Ok(());
            }
            files = self.stored.split_off(self.stored.len() - alike);
            level += 1;
        }
    }

    /// Each value once, in order.
    pub fn into_columns(mut self) -> impl Iterator<Item = Result<ArrayRef>> {
        self.settle();
        merged(self.values, self.stored)
    }

    fn settle(&mut self) {
        let before = self.values.len();
        sort_in_steps(&mut self.values);
        self.values.dedup();
        // Where there were few repeats, there will be few.
        let growth = if 8 * self.values.len() > 7 * before { 16 } else { 2 };
        self.due = self.due.max(growth * self.values.len());
    }
}

fn merged<T: Member>(
    held: Vec<T>,
    files: Vec<(Spill, u32)>,
) -> impl Iterator<Item = Result<ArrayRef>> {
    let read = |(mut file, _): (Spill, u32)| {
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

/// Halves what would take too long to sort between two checkpoints.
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

impl Member for i64 {
    fn to_column(values: Vec<Self>) -> ArrayRef {
        Arc::new(Int64Array::from(values))
    }

    fn from_column(column: &ArrayRef) -> Result<Vec<Self>> {
        Ok(column.as_primitive::<Int64Type>().values().to_vec())
    }
}

impl Member for i128 {
    fn to_column(values: Vec<Self>) -> ArrayRef {
        Arc::new(Decimal128Array::from(values))
    }

    fn from_column(column: &ArrayRef) -> Result<Vec<Self>> {
        Ok(column.as_primitive::<Decimal128Type>().values().to_vec())
    }
}

impl Member for Exact {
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
