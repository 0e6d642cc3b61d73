//! Counts a diff's findings, and keeps examples of them. The rows may be tallied in any parts, and
//! the parts merged in any order: the report is the same.

use anyhow::Result;
use itertools::Itertools;

use super::finding::Finding;
use super::report::{ColumnDiff, Example, RowExample, SideDiff};
use crate::EXAMPLES;
use crate::damage::{Causes, KeySample};

/// The condition under which a finding counts.
///
/// Some findings depend on a fact about the whole column, which is known only after its last row.
/// They are tallied with their condition, and `ColumnContents::holds` decides at the end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Always,
    /// The column is not one of numbers, so a null word such as `NA` is ordinary text.
    NullWordsAreText,
    /// The column holds only numbers and null words, so the null words are nulls.
    NullWordsAreNull,
    /// No cell in the column has a decimal point. Then `123456790` is an integer, and not the
    /// printed form of the float32 123456792.
    NoPoints,
    /// The column holds only integers on at least one side, so a tolerance that was given for all
    /// columns does not apply to it.
    Integers,
}

impl Condition {
    pub const ALL: [Self; 5] = [
        Self::Always,
        Self::NullWordsAreText,
        Self::NullWordsAreNull,
        Self::NoPoints,
        Self::Integers,
    ];
}

/// The kinds of cells that have been seen in a column so far. They decide each `Condition`.
#[derive(Clone, Copy, Default)]
pub struct ColumnContents {
    pub numbers: bool,
    pub words: bool,
    pub points: bool,
    pub non_integers: [bool; 2],
}

impl ColumnContents {
    pub fn holds(&self, condition: Condition) -> bool {
        let are_null = self.numbers && !self.words;
        match condition {
            Condition::Always => true,
            Condition::NullWordsAreText => !are_null,
            Condition::NullWordsAreNull => are_null,
            Condition::NoPoints => !self.points,
            Condition::Integers => self.non_integers != [true; 2],
        }
    }

    fn merge(&mut self, other: Self) {
        self.numbers |= other.numbers;
        self.words |= other.words;
        self.points |= other.points;
        for side in 0..2 {
            self.non_integers[side] |= other.non_integers[side];
        }
    }
}

/// A count of rows, with examples from the rows that have the lowest numbers.
pub struct CountWithExamples<T> {
    pub count: u64,
    examples: Vec<(u64, T)>,
}

impl<T> Default for CountWithExamples<T> {
    fn default() -> Self {
        Self { count: 0, examples: Vec::new() }
    }
}

impl<T> CountWithExamples<T> {
    /// Counts `rows`. Each item is a row's number in the table, and the index to pass to `example`.
    pub fn add(
        &mut self,
        rows: impl Iterator<Item = (u64, usize)>,
        example: impl Fn(usize) -> Result<T>,
    ) -> Result<()> {
        for (number, row) in rows.inspect(|_| self.count += 1).k_smallest(EXAMPLES) {
            if self.examples.get(EXAMPLES - 1).is_none_or(|(last, _)| number < *last) {
                self.merge(Self { count: 0, examples: vec![(number, example(row)?)] });
            }
        }
        Ok(())
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.examples.extend(other.examples);
        self.examples.sort_by_key(|(number, _)| *number);
        self.examples.truncate(EXAMPLES);
    }

    fn into_examples(self) -> Vec<T> {
        self.examples.into_iter().map(|(_, example)| example).collect()
    }
}

#[derive(Default)]
pub struct ColumnTally {
    findings: Vec<(Condition, Finding, CountWithExamples<Example>)>,
    pub within_tolerance: u64,
    pub seen: ColumnContents,
    pub causes: Causes,
}

impl ColumnTally {
    pub fn of(
        &mut self,
        condition: Condition,
        finding: Finding,
    ) -> &mut CountWithExamples<Example> {
        let known = self.findings.iter().position(|it| (it.0, it.1) == (condition, finding));
        let at = known.unwrap_or_else(|| {
            self.findings.push((condition, finding, CountWithExamples::default()));
            self.findings.len() - 1
        });
        &mut self.findings[at].2
    }

    fn merge(&mut self, other: Self) {
        for (condition, finding, rows) in other.findings {
            self.of(condition, finding).merge(rows);
        }
        self.within_tolerance += other.within_tolerance;
        self.seen.merge(other.seen);
        self.causes.merge(&other.causes);
    }

    /// Writes the findings whose conditions hold into the column's report. `pairs` is how many
    /// pairs of rows were compared.
    pub fn write_into(self, pairs: u64, column: &mut ColumnDiff) {
        let mut settled = Finding::ALL.map(|_| CountWithExamples::default());
        column.within_tolerance = self.within_tolerance;
        for (condition, finding, rows) in self.findings {
            if self.seen.holds(condition) {
                settled[finding as usize].merge(rows);
            } else if condition == Condition::Integers {
                column.within_tolerance += rows.count;
            }
        }
        column.equal = pairs - column.within_tolerance;
        for (finding, rows) in Finding::ALL.into_iter().zip(settled) {
            column.equal -= rows.count;
            column.count(finding, rows.count);
            column.examples.extend(rows.into_examples());
        }
        column.pending.get_or_insert_default().causes = self.causes;
    }
}

#[derive(Default)]
pub struct SideTally {
    pub rows: u64,
    pub extra: CountWithExamples<RowExample>,
    pub duplicates: CountWithExamples<RowExample>,
    /// For each key column, a sample of its values in the rows that found no partner.
    pub unpaired_keys: Vec<KeySample>,
}

impl SideTally {
    fn merge(&mut self, other: Self) {
        self.rows += other.rows;
        self.extra.merge(other.extra);
        self.duplicates.merge(other.duplicates);
        self.unpaired_keys.iter_mut().zip(other.unpaired_keys).for_each(|(a, b)| a.merge(b));
    }

    pub fn write_into(self, side: &mut SideDiff) {
        (side.rows, side.extra_rows) = (self.rows, self.extra.count);
        side.duplicate_keys = self.duplicates.count;
        side.extra_row_examples = self.extra.into_examples();
        side.duplicate_key_examples = self.duplicates.into_examples();
        side.unpaired_keys = self.unpaired_keys;
    }
}

pub struct DiffTally {
    pub pairs: u64,
    pub columns: Vec<ColumnTally>,
    pub sides: [SideTally; 2],
}

impl DiffTally {
    pub fn new(keys: usize, columns: usize) -> Self {
        let side = |_| SideTally {
            unpaired_keys: vec![KeySample::default(); keys],
            ..SideTally::default()
        };
        let columns = (0..columns).map(|_| ColumnTally::default()).collect();
        Self { pairs: 0, columns, sides: [0, 1].map(side) }
    }

    pub fn merge(&mut self, other: Self) {
        self.pairs += other.pairs;
        self.columns.iter_mut().zip(other.columns).for_each(|(ours, theirs)| ours.merge(theirs));
        self.sides.iter_mut().zip(other.sides).for_each(|(ours, theirs)| ours.merge(theirs));
    }
}
