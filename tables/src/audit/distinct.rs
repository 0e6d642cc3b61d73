//! Collects a column's distinct integers and decimals, and counts how many of them share a float.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use exactcmp::Number;
use exactcmp::internal::{checkpoint, plain_type, promote_to_float32, require_room};
use exactcmp_batch::layouts::validity;
use exactcmp_batch::{Field, engine, formatting};
use itertools::Itertools;

use super::report::{Collision, ColumnAudit, FloatTally};
use super::set::{Exact, SortedSet};

/// The distinct values of a column. Each value is in the first of three sets that can hold it,
/// whatever type it came in, so no value is in two.
pub struct Distinct {
    integers: SortedSet<i64>,
    /// The unscaled values of a `Decimal128(38, scale)`.
    decimals: SortedSet<i128>,
    others: SortedSet<Exact>,
    scale: i8,
}

impl Distinct {
    pub fn new(field: &Field) -> Self {
        use DataType::{Decimal32, Decimal64, Decimal128, Decimal256};
        let scale = match field.data_type.as_ref().map(plain_type) {
            Some(&(Decimal32(_, s) | Decimal64(_, s) | Decimal128(_, s) | Decimal256(_, s))) => s,
            _ => 0,
        };
        let (integers, decimals, others) = Default::default();
        Self { integers, decimals, others, scale: scale.clamp(0, 38) }
    }

    pub fn gather(&mut self, values: &ArrayRef) -> Result<()> {
        let integers = engine().cast_or_null(values, &DataType::Int64)?;
        self.integers.values.extend(integers.as_primitive::<Int64Type>().iter().flatten());
        let rest = &validity(values) & &!&validity(&integers);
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
        self.integers.add(other.integers)?;
        self.decimals.add(other.decimals)?;
        self.others.add(other.others)
    }

    pub fn bytes(&self) -> usize {
        self.integers.bytes() + self.decimals.bytes() + self.others.bytes()
    }

    /// Moves the values to temporary files.
    pub fn spill(&mut self) -> Result<()> {
        self.integers.spill()?;
        self.decimals.spill()?;
        self.others.spill()
    }

    /// Counts the distinct values and their collisions, and writes the results to `counts`.
    /// Rounding keeps order, so values that share a float are neighbours once sorted.
    pub fn count_into(self, counts: &mut ColumnAudit) -> Result<()> {
        let to = self.decimal_type();
        let rescaled = move |unscaled: ArrayRef| -> ArrayRef {
            Arc::new(unscaled.as_primitive::<Decimal128Type>().clone().with_data_type(to.clone()))
        };
        let sets: [Box<dyn Iterator<Item = Result<ArrayRef>>>; 3] = [
            Box::new(self.integers.into_columns()),
            Box::new(self.decimals.into_columns().map_ok(rescaled)),
            Box::new(self.others.into_columns()),
        ];
        let sets =
            sets.into_iter().map(|columns| columns.map(|column| rounded(column?)).flatten_ok());
        let in_order = sets.kmerge_by(|a, b| match (a, b) {
            (Ok(a), Ok(b)) => a.floats < b.floats,
            _ => a.is_err(),
        });

        let (mut runs, mut first_collision, mut distinct) = ([Runs::default(); 2], None, 0);
        let mut previous: Option<Rounded> = None;
        for value in in_order {
            let value = value?;
            let repeats =
                [0, 1].map(|n| previous.as_ref().is_some_and(|p| p.floats[n] == value.floats[n]));
            runs.iter_mut().zip(repeats).for_each(|(runs, repeats)| runs.step(repeats));
            if repeats[0] && first_collision.is_none() {
                first_collision = previous.map(|previous| [previous, value.clone()]);
            }
            (previous, distinct) = (Some(value), distinct + 1);
        }
        let tallies = runs.map(|runs| FloatTally {
            distinct_values: distinct,
            distinct_floats: runs.count,
            colliding: runs.colliding,
        });
        let collision = match first_collision {
            Some([first, second]) => Some(Collision {
                values: [first.shown()?, second.shown()?],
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
}

fn rounded(column: ArrayRef) -> Result<impl Iterator<Item = Rounded>> {
    checkpoint();
    let (doubles, singles) = (exactcmp::promote(&column)?, promote_to_float32(&column)?);
    let column = Rc::new(column);
    Ok((0..column.len()).map(move |row| Rounded {
        floats: [doubles.value(row), singles.value(row).into()],
        column: column.clone(),
        row,
    }))
}

#[derive(Clone)]
struct Rounded {
    /// The value rounded to a float64, and to a float32.
    floats: [f64; 2],
    column: Rc<ArrayRef>,
    row: usize,
}

impl Rounded {
    fn shown(&self) -> Result<String> {
        let number = Number::from_row(&*self.column, self.row)?;
        Ok(number.as_ref().map(formatting::number).unwrap_or_default())
    }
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
