//! Counts the outcomes and branches of a comparison, and the rows that promotion to float64 gets
//! wrong.

use anyhow::{Result, anyhow};
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::ArrowError;
use exactcmp::internal::{count_branches, order_masks};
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
        let (masks, nulls) = order_masks(options, left, right)?;
        let (promoted_masks, _) = order_masks(options, &promote(left)?, &promote(right)?)?;
        let valid =
            nulls.map_or_else(|| BooleanBuffer::new_set(batch.rows), NullBuffer::into_inner);
        let (exact, promoted) = (outcomes(&masks, &valid), outcomes(&promoted_masks, &valid));
        let changes =
            &(&(&masks[0] ^ &promoted_masks[0]) | &(&masks[1] ^ &promoted_masks[1])) & &valid;
        let mut tally = Self {
            outcomes: exact.each_ref().map(|rows| rows.count_set_bits() as u64),
            branches: count_branches(options, left, right)?.map(|count| count as u64),
            naive_wrong: changes.count_set_bits() as u64,
            examples: Vec::new(),
        };
        for row in changes.set_indices().take(if wants_examples { MAX_EXAMPLES } else { 0 }) {
            let outcome = |masks: &[BooleanBuffer]| {
                Outcome::ALL[masks.iter().take_while(|rows| !rows.value(row)).count()]
            };
            tally.examples.push(Example {
                row: FIRST_ROW + row as u64,
                line: batch.line(row),
                left: value_text(left, row)?,
                right: value_text(right, row)?,
                exact: outcome(&exact),
                promoted: outcome(&promoted),
            });
        }
        Ok(tally)
    }
}

/// The rows of each of [`Outcome::ALL`].
fn outcomes([at_most, at_least]: &[BooleanBuffer; 2], valid: &BooleanBuffer) -> [BooleanBuffer; 5] {
    let (at_most, at_least) = (at_most & valid, at_least & valid);
    let equal = &at_most & &at_least;
    let (less, greater) = (&at_most ^ &equal, &at_least ^ &equal);
    [less, equal, greater, valid ^ &(&at_most | &at_least), !valid]
}

fn value_text(column: &dyn Array, row: usize) -> Result<String, ArrowError> {
    Ok(Number::from_row(column, row)?
        .as_ref()
        .map_or_else(|| "null".to_owned(), formatting::number))
}
