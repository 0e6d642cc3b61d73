//! A diff's result. `docs/reports.md` gives each field's meaning.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::EXAMPLES;

pub const SIDES: [&str; 2] = ["left", "right"];

/// A cell for each key column.
pub type Key = Vec<Option<String>>;

#[derive(Default, Serialize, Deserialize)]
pub struct Diff {
    pub ok: bool,
    pub ok_if_rounded: bool,
    pub on: Vec<String>,
    pub rows_compared: u64,
    pub columns: IndexMap<String, ColumnDiff>,
    pub left: Side,
    pub right: Side,
    pub notes: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Side {
    pub rows: u64,
    pub extra_columns: Vec<String>,
    pub extra_rows: u64,
    pub extra_row_examples: Vec<RowExample>,
    pub duplicate_keys: u64,
    pub duplicate_key_examples: Vec<RowExample>,
}

#[derive(Serialize, Deserialize)]
pub struct RowExample {
    /// `None` where rows have no order, as in Spark.
    pub row: Option<u64>,
    pub key: Option<Key>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ColumnDiff {
    pub left_type: String,
    pub right_type: String,
    pub equal: u64,
    pub rounded: u64,
    pub different: u64,
    pub null_against_value: u64,
    pub examples: Vec<Example>,
}

#[derive(Serialize, Deserialize)]
pub struct Example {
    pub finding: Finding,
    pub left_row: Option<u64>,
    pub right_row: Option<u64>,
    pub key: Option<Key>,
    pub left: Option<String>,
    pub right: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Rounded,
    Different,
    NullAgainstValue,
}

impl Diff {
    pub(super) fn sides(&mut self) -> [&mut Side; 2] {
        [&mut self.left, &mut self.right]
    }

    pub(super) fn side(&mut self, side: usize) -> &mut Side {
        if side == 0 { &mut self.left } else { &mut self.right }
    }

    /// Adds a diff of the same columns' rows under other keys, whose place in the tables is unknown.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        ensure!(self.columns.keys().eq(other.columns.keys()), "the diffs are of different columns");
        self.rows_compared += other.rows_compared;
        for (column, other) in self.columns.values_mut().zip(other.columns.into_values()) {
            column.merge(other);
        }
        self.left.merge(other.left);
        self.right.merge(other.right);
        Ok(())
    }

    /// Draws the conclusions, once every count is in.
    pub fn concluded(mut self) -> Self {
        let has_extras = |side: &&mut Side| side.extra_rows > 0 || !side.extra_columns.is_empty();
        self.ok_if_rounded = !self.sides().iter().any(has_extras)
            && self
                .columns
                .values()
                .all(|column| column.different + column.null_against_value == 0);
        self.ok = self.ok_if_rounded && self.columns.values().all(|column| column.rounded == 0);
        for column in self.columns.values_mut() {
            column.examples.sort_by_key(|example| example.finding);
        }
        self
    }
}

impl ColumnDiff {
    pub(super) fn new([left_type, right_type]: [String; 2]) -> Self {
        Self { left_type, right_type, ..Self::default() }
    }

    pub(super) fn count_of(&mut self, finding: Finding) -> &mut u64 {
        match finding {
            Finding::Rounded => &mut self.rounded,
            Finding::Different => &mut self.different,
            Finding::NullAgainstValue => &mut self.null_against_value,
        }
    }

    fn merge(&mut self, other: Self) {
        self.equal += other.equal;
        self.rounded += other.rounded;
        self.different += other.different;
        self.null_against_value += other.null_against_value;
        for example in other.examples {
            let alike = self.examples.iter().filter(|kept| kept.finding == example.finding);
            if alike.count() < EXAMPLES {
                self.examples.push(Example { left_row: None, right_row: None, ..example });
            }
        }
    }
}

impl Side {
    fn merge(&mut self, other: Self) {
        self.rows += other.rows;
        self.extra_rows += other.extra_rows;
        self.duplicate_keys += other.duplicate_keys;
        for (kept, more) in [
            (&mut self.extra_row_examples, other.extra_row_examples),
            (&mut self.duplicate_key_examples, other.duplicate_key_examples),
        ] {
            kept.extend(more.into_iter().map(|example| RowExample { row: None, ..example }));
            kept.truncate(EXAMPLES);
        }
    }
}
