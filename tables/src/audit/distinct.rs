//! A column's distinct integers and decimals, and how many of them share a float.

use std::cmp::Ordering;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type};
use arrow_array::{Array, ArrayRef, Decimal128Array, Int64Array};
use arrow_schema::DataType;
use exactcmp::internal::{checkpoint, plain_type, promote_to_float32, require_room};
use exactcmp::{ColumnBuilder, Number};
use itertools::Itertools;

use super::report::{Collision, ColumnAudit, FloatTally};
use crate::layouts::validity;
use crate::memory::reserve;
use crate::{Field, engine, texts};

const CHUNK: usize = 1 << 14;

/// Each value is in the first of three sets that can hold it, whatever type it came in.
pub struct Distinct {
    words: Set<i64>,
    /// Unscaled, for a `Decimal128(38, scale)`.
    decimals: Set<i128>,
    others: Set<Exact>,
    scale: i8,
}

impl Distinct {
    pub fn new(field: &Field) -> Self {
        use DataType::{Decimal32, Decimal64, Decimal128, Decimal256};
        let scale = match field.data_type.as_ref().map(plain_type) {
            Some(&(Decimal32(_, s) | Decimal64(_, s) | Decimal128(_, s) | Decimal256(_, s))) => s,
            _ => 0,
        };
        let (words, decimals, others) = Default::default();
        Self { words, decimals, others, scale: scale.clamp(0, 38) }
    }

    pub fn gather(&mut self, values: &ArrayRef) -> Result<()> {
        let words = engine().cast_or_null(values, &DataType::Int64)?;
        self.words.values.extend(words.as_primitive::<Int64Type>().iter().flatten());
        let rest = &validity(values) & &!&validity(&words);
        if rest.count_set_bits() == 0 {
            return Ok(());
        }
        // The worst is a big integer, whose digits are an allocation of their own.
        require_room(rest.count_set_bits() * 4 * size_of::<Exact>())?;
        let decimals = engine().cast_or_null(values, &self.decimal_type())?;
        let decimals = decimals.as_primitive::<Decimal128Type>();
        for row in rest.set_indices() {
            if decimals.is_valid(row) {
                self.decimals.values.push(decimals.value(row));
            } else {
                self.others.values.extend(Number::from_row(values, row)?.map(Exact));
            }
        }
        Ok(())
    }

    pub fn add(&mut self, other: Self) -> Result<()> {
        self.words.add(other.words)?;
        self.decimals.add(other.decimals)?;
        self.others.add(other.others)
    }

    /// Rounding keeps order, so values that share a float are neighbours once sorted.
    pub fn count_into(mut self, counts: &mut ColumnAudit) -> Result<()> {
        let lengths = [self.words.settle(), self.decimals.settle(), self.others.settle()];
        let this = &self;
        let sets = lengths.into_iter().enumerate().map(|(set, length)| {
            let starts = (0..length).step_by(CHUNK);
            starts
                .map(move |start| this.rounded(set, start, CHUNK.min(length - start)))
                .flatten_ok()
        });
        let in_order = sets.kmerge_by(|a, b| match (a, b) {
            (Ok(a), Ok(b)) => a.floats < b.floats,
            _ => a.is_err(),
        });

        let (mut runs, mut first_collision) = ([Runs::default(); 2], None);
        let mut previous: Option<Rounded> = None;
        for value in in_order {
            let value = value?;
            let repeats = [0, 1].map(|n| previous.is_some_and(|p| p.floats[n] == value.floats[n]));
            runs.iter_mut().zip(repeats).for_each(|(runs, repeats)| runs.step(repeats));
            if repeats[0] && first_collision.is_none() {
                first_collision = previous.map(|previous| [previous, value]);
            }
            previous = Some(value);
        }
        let tallies = runs.map(|runs| FloatTally {
            distinct_values: lengths.iter().sum::<usize>() as u64,
            distinct_floats: runs.count,
            colliding: runs.colliding,
        });
        let collision = match first_collision {
            Some([first, second]) => Some(Collision {
                values: [self.shown(first)?, self.shown(second)?],
                float64: Number::from(first.floats[0]).to_string(),
            }),
            None => None,
        };
        counts.set_distinct(tallies, collision);
        Ok(())
    }

    fn decimal_type(&self) -> DataType {
        DataType::Decimal128(38, self.scale)
    }

    fn column(&self, set: usize, start: usize, length: usize) -> ArrayRef {
        let range = start..start + length;
        match set {
            0 => Arc::new(Int64Array::from(self.words.values[range].to_vec())),
            1 => {
                let decimals = Decimal128Array::from(self.decimals.values[range].to_vec());
                Arc::new(decimals.with_data_type(self.decimal_type()))
            }
            _ => {
                let mut column = ColumnBuilder::new();
                self.others.values[range].iter().for_each(|value| column.push(&value.0));
                column.finish()
            }
        }
    }

    fn rounded(&self, set: usize, start: usize, length: usize) -> Result<Vec<Rounded>> {
        checkpoint();
        let column = self.column(set, start, length);
        let (doubles, singles) = (exactcmp::promote(&column)?, promote_to_float32(&column)?);
        let rounded = |offset| Rounded {
            floats: [doubles.value(offset), singles.value(offset).into()],
            set,
            index: start + offset,
        };
        Ok((0..length).map(rounded).collect())
    }

    fn shown(&self, value: Rounded) -> Result<String> {
        let number = Number::from_row(&self.column(value.set, value.index, 1), 0)?;
        Ok(number.as_ref().map(texts::number).unwrap_or_default())
    }
}

#[derive(Clone, Copy)]
struct Rounded {
    /// As a float64 and as a float32.
    floats: [f64; 2],
    set: usize,
    index: usize,
}

/// Counts runs of equal floats, and the values in runs of more than one.
#[derive(Clone, Copy, Default)]
struct Runs {
    count: u64,
    colliding: u64,
    in_collision: bool,
}

impl Runs {
    fn step(&mut self, repeats: bool) {
        match (repeats, self.in_collision) {
            (false, _) => self.count += 1,
            (true, false) => self.colliding += 2,
            (true, true) => self.colliding += 1,
        }
        self.in_collision = repeats;
    }
}

/// A list that drops its repeats whenever it has doubled. It is far smaller than a hash table.
struct Set<T> {
    values: Vec<T>,
    settled: usize,
}

impl<T> Default for Set<T> {
    fn default() -> Self {
        Self { values: Vec::new(), settled: 0 }
    }
}

impl<T: Ord> Set<T> {
    fn add(&mut self, mut other: Self) -> Result<()> {
        reserve(&mut self.values, other.values.len())?;
        self.values.append(&mut other.values);
        if self.values.len() > 2 * self.settled.max(CHUNK) {
            self.settle();
        }
        Ok(())
    }

    fn settle(&mut self) -> usize {
        sort_in_steps(&mut self.values);
        self.values.dedup();
        self.settled = self.values.len();
        self.settled
    }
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
struct Exact(Number);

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
