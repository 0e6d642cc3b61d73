//! Counts what the core says about each batch.

use arrow_array::{Array, Int8Array};
use arrow_schema::ArrowError;
use exactcmp::{Branch, Number, Options, promote};

use crate::input::Batch;

const MAX_EXAMPLES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Less,
    Equal,
    Greater,
    Unordered,
    Null,
}

impl Outcome {
    pub const ALL: [Self; 5] =
        [Self::Less, Self::Equal, Self::Greater, Self::Unordered, Self::Null];

    pub fn name(self) -> &'static str {
        match self {
            Self::Less => "less",
            Self::Equal => "equal",
            Self::Greater => "greater",
            Self::Unordered => "unordered",
            Self::Null => "null",
        }
    }

    /// Reads the core's result for a row in which neither side is null.
    fn of(orderings: &Int8Array, row: usize) -> Self {
        match orderings.is_valid(row).then(|| orderings.value(row)) {
            None => Self::Unordered,
            Some(..0) => Self::Less,
            Some(0) => Self::Equal,
            Some(1..) => Self::Greater,
        }
    }
}

/// A row that promotion gets wrong.
pub struct Example {
    pub row: u64,
    pub line: Option<u64>,
    pub left: String,
    pub right: String,
    pub exact: Outcome,
    pub promoted: Outcome,
}

#[derive(Default)]
pub struct Tally {
    outcomes: [u64; Outcome::ALL.len()],
    branches: [u64; Branch::ALL.len()],
    pub naive_wrong: u64,
    pub examples: Vec<Example>,
}

impl Tally {
    pub fn rows(&self) -> u64 {
        self.outcomes.iter().sum()
    }

    pub fn outcomes(&self) -> impl Iterator<Item = (Outcome, u64)> {
        Outcome::ALL.into_iter().zip(self.outcomes)
    }

    pub fn branches(&self) -> impl Iterator<Item = (Branch, u64)> {
        Branch::ALL.into_iter().zip(self.branches)
    }

    pub fn add(&mut self, batch: &Batch, options: &Options) -> Result<(), ArrowError> {
        let (left, right) = (&batch.columns[0], &batch.columns[1]);
        let exact_orderings = options.compare(left, right)?;
        let (left_floats, right_floats) = (promote(left)?, promote(right)?);
        let promoted_orderings = options.compare(&left_floats, &right_floats)?;

        for row in 0..exact_orderings.len() {
            // The promoted copies have plain validity, whatever the columns' own encoding.
            if left_floats.is_null(row) || right_floats.is_null(row) {
                self.outcomes[Outcome::Null as usize] += 1;
                continue;
            }
            let exact = Outcome::of(&exact_orderings, row);
            let promoted = Outcome::of(&promoted_orderings, row);
            self.outcomes[exact as usize] += 1;
            self.naive_wrong += u64::from(exact != promoted);
            if self.examples.len() < MAX_EXAMPLES && exact != promoted {
                self.examples.push(Example {
                    row: batch.first_row + row as u64,
                    line: batch.lines.as_ref().map(|lines| lines[row]),
                    left: value_text(left, row)?,
                    right: value_text(right, row)?,
                    exact,
                    promoted,
                });
            }
        }

        for branch in options.classify(left, right)?.keys_iter().flatten() {
            self.branches[branch] += 1;
        }
        Ok(())
    }
}

fn value_text(column: &dyn Array, row: usize) -> Result<String, ArrowError> {
    let value = Number::from_row(column, row)?;
    Ok(value.map_or_else(|| "null".to_owned(), |number| number.to_string()))
}
