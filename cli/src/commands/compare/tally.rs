//! Counts the outcomes and branches of a comparison, and the rows that promotion to float64 gets
//! wrong.

use anyhow::{Result, anyhow};
use arrow_array::{Array, ArrayRef, Int8Array};
use arrow_buffer::NullBuffer;
use arrow_schema::ArrowError;
use exactcmp::{Branch, Number, Options, promote};
use exactcmp_batch::terminal::reason;
use exactcmp_batch::{Batch, Cells, formatting};

use crate::commands::FIRST_ROW;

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

    pub fn has_all_examples(&self) -> bool {
        self.examples.len() == MAX_EXAMPLES
    }

    /// Merges in the tally of the rows that follow this tally's rows.
    pub fn add(&mut self, later: Self) {
        let (rows, room) = (self.rows(), MAX_EXAMPLES - self.examples.len());
        let examples = later.examples.into_iter().take(room);
        self.examples
            .extend(examples.map(|example| Example { row: example.row + rows, ..example }));
        self.outcomes.iter_mut().zip(later.outcomes).for_each(|(all, later)| *all += later);
        self.branches.iter_mut().zip(later.branches).for_each(|(all, later)| *all += later);
        self.naive_wrong += later.naive_wrong;
    }

    pub fn of(batch: &Batch, options: &Options, wants_examples: bool) -> Result<Self> {
        let sides = Cells::comparable_values([&batch.columns[0], &batch.columns[1]])?;
        Self::count(batch, &sides, options, wants_examples).map_err(|error| anyhow!(reason(error)))
    }

    fn count(
        batch: &Batch,
        [left, right]: &[ArrayRef; 2],
        options: &Options,
        wants_examples: bool,
    ) -> Result<Self, ArrowError> {
        let (left_floats, right_floats) = (promote(left)?, promote(right)?);
        // The promoted copies have plain validity, whatever the columns' own encoding.
        let nulls = NullBuffer::union(left_floats.nulls(), right_floats.nulls());
        let exact = outcomes(&options.compare(left, right)?, nulls.as_ref());
        let promoted = outcomes(&options.compare(&left_floats, &right_floats)?, nulls.as_ref());
        let classes = options.classify(left, right)?;
        let mut branches: Vec<_> = classes.keys().values().iter().map(|&key| key as u8).collect();
        overwrite_nulls(&mut branches, classes.nulls(), u8::MAX);

        let changes: Vec<_> = exact.iter().zip(&promoted).map(|(a, b)| a ^ b).collect();
        let mut tally = Self {
            outcomes: histogram(&exact),
            branches: histogram(&branches),
            naive_wrong: batch.rows as u64 - histogram::<1>(&changes)[0],
            examples: Vec::new(),
        };
        let examples =
            if wants_examples { MAX_EXAMPLES.min(tally.naive_wrong as usize) } else { 0 };
        for row in (0..batch.rows).filter(|&row| changes[row] != 0).take(examples) {
            tally.examples.push(Example {
                row: FIRST_ROW + row as u64,
                line: batch.line(row),
                left: value_text(left, row)?,
                right: value_text(right, row)?,
                exact: Outcome::ALL[usize::from(exact[row])],
                promoted: Outcome::ALL[usize::from(promoted[row])],
            });
        }
        Ok(tally)
    }
}

/// Each row's index in [`Outcome::ALL`].
fn outcomes(orderings: &Int8Array, nulls: Option<&NullBuffer>) -> Vec<u8> {
    let mut outcomes: Vec<_> =
        orderings.values().iter().map(|&order| order.wrapping_add(1) as u8).collect();
    overwrite_nulls(&mut outcomes, orderings.nulls(), Outcome::Unordered as u8);
    overwrite_nulls(&mut outcomes, nulls, Outcome::Null as u8);
    outcomes
}

fn overwrite_nulls(codes: &mut [u8], nulls: Option<&NullBuffer>, code: u8) {
    if let Some(nulls) = nulls {
        (!nulls.inner()).set_indices().for_each(|row| codes[row] = code);
    }
}

/// How often each code below `N` occurs. Counting in bytes lets the loops vectorise.
fn histogram<const N: usize>(codes: &[u8]) -> [u64; N] {
    std::array::from_fn(|code| {
        let count =
            |block: &[u8]| block.iter().map(|&other| u8::from(other == code as u8)).sum::<u8>();
        let (blocks, rest) = codes.as_chunks::<128>();
        blocks.iter().map(|block| u64::from(count(block))).sum::<u64>() + u64::from(count(rest))
    })
}

fn value_text(column: &dyn Array, row: usize) -> Result<String, ArrowError> {
    Ok(Number::from_row(column, row)?
        .as_ref()
        .map_or_else(|| "null".to_owned(), formatting::number))
}
