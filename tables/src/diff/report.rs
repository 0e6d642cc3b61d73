//! A diff's report: its fields, how partial reports merge, and the conclusions drawn at the end.
//! `docs/reports.md` gives each field's meaning.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::finding::{Allowed, Finding};
use crate::damage::{Causes, Damage, KeySample};
use crate::page::About;
use crate::{EXAMPLES, merge_type_names};

pub const SIDES: [&str; 2] = ["left", "right"];

/// A row's key, as the text of its cell in each key column.
pub type Key = Vec<Option<String>>;

#[derive(Default, Serialize, Deserialize)]
pub struct Diff {
    pub ok: bool,
    pub ok_if_rounded: bool,
    pub on: Vec<String>,
    pub rows_compared: u64,
    pub columns: IndexMap<String, ColumnDiff>,
    pub left: SideDiff,
    pub right: SideDiff,
    pub ignored: Vec<String>,
    pub key_damage: Option<KeyDamage>,
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "About::is_left_out")]
    pub about: About,
}

#[derive(Serialize, Deserialize)]
pub struct KeyDamage {
    pub column: String,
    pub side: String,
    pub damage: Damage,
}

/// The part of the report that is about one table alone.
#[derive(Default, Serialize, Deserialize)]
pub struct SideDiff {
    pub rows: u64,
    pub extra_columns: Vec<String>,
    pub extra_rows: u64,
    pub extra_row_examples: Vec<RowExample>,
    pub duplicate_keys: u64,
    pub duplicate_key_examples: Vec<RowExample>,
    /// For each key column, a sample of its values in the unpaired rows. `Diff::concluded` uses the
    /// samples to look for damaged keys, and removes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) unpaired_keys: Vec<KeySample>,
}

#[derive(Serialize, Deserialize)]
pub struct RowExample {
    /// The row's number, or `None` where rows have no order, as in Spark.
    pub row: Option<u64>,
    pub key: Option<Key>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ColumnDiff {
    pub left_type: String,
    pub right_type: String,
    pub equal: u64,
    pub rounded: u64,
    pub lost: u64,
    pub different: u64,
    pub null_against_value: u64,
    pub within_tolerance: u64,
    pub damage: Option<Damage>,
    pub damaged: u64,
    pub examples: Vec<Example>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) pending: Option<Pending>,
    /// Whether every cell is equal or accepted.
    #[serde(skip)]
    pub(super) passes: bool,
}

/// The data from which `Diff::concluded` draws a column's conclusions. A finished report has none.
#[derive(Default, Serialize, Deserialize)]
pub struct Pending {
    allowed: Allowed,
    pub causes: Causes,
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

impl Diff {
    pub(super) fn sides(&mut self) -> [&mut SideDiff; 2] {
        [&mut self.left, &mut self.right]
    }

    /// Adds a diff of other rows of the same two tables, as Spark makes for each partition. Its
    /// examples lose their row numbers, since its place in the tables is unknown.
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
        let has_extras =
            |side: &&mut SideDiff| side.extra_rows > 0 || !side.extra_columns.is_empty();
        self.ok_if_rounded = !self.sides().iter().any(has_extras)
            && self
                .columns
                .values()
                .all(|column| column.different + column.null_against_value == 0);
        (self.ok, self.about.is_concluded) = (self.ok_if_rounded, true);
        for column in self.columns.values_mut() {
            let Pending { allowed, causes } = column.pending.take().unwrap_or_default();
            column.passes = column.different + column.null_against_value == 0
                && (column.lost == 0 || allowed.passes(Finding::Lost))
                && (column.rounded == 0 || allowed.passes(Finding::Rounded));
            self.ok &= column.passes;
            let verdict = causes.verdict().filter(|_| column.equal < self.rows_compared);
            (column.damage, column.damaged) = verdict.map_or((None, 0), |it| (Some(it.0), it.1));
            column.choose_examples();
        }
        let samples = self.sides().map(|side| std::mem::take(&mut side.unpaired_keys));
        let mut suspects = (0..samples[0].len()).flat_map(|key| [(key, 1), (key, 0)]);
        self.key_damage = suspects.find_map(|(key, side)| {
            let damage = samples[side][key].damage_from(&samples[1 - side][key])?;
            Some(KeyDamage { column: self.on[key].clone(), side: SIDES[side].to_owned(), damage })
        });
        self
    }
}

impl ColumnDiff {
    pub(super) fn new([left_type, right_type]: [String; 2], allowed: Allowed) -> Self {
        let pending = Some(Pending { allowed, causes: Causes::default() });
        Self { left_type, right_type, pending, ..Self::default() }
    }

    pub(super) fn count(&mut self, finding: Finding, rows: u64) {
        match finding {
            Finding::Lost => (self.lost, self.rounded) = (self.lost + rows, self.rounded + rows),
            Finding::Rounded => self.rounded += rows,
            Finding::Different => self.different += rows,
            Finding::NullAgainstValue => self.null_against_value += rows,
        }
    }

    /// Merges the examples of lost and of rounded values into one short list, lost values first.
    fn choose_examples(&mut self) {
        self.examples.sort_by_key(|example| example.finding);
        let rounded = self.examples.partition_point(|example| example.finding <= Finding::Rounded);
        self.examples[..rounded].iter_mut().for_each(|example| example.finding = Finding::Rounded);
        self.examples.drain(rounded.min(EXAMPLES)..rounded);
    }

    fn merge(&mut self, other: Self) {
        merge_type_names(&mut self.left_type, other.left_type);
        merge_type_names(&mut self.right_type, other.right_type);
        self.equal += other.equal;
        self.rounded += other.rounded;
        self.lost += other.lost;
        self.different += other.different;
        self.null_against_value += other.null_against_value;
        self.within_tolerance += other.within_tolerance;
        if let (Some(ours), Some(theirs)) = (&mut self.pending, &other.pending) {
            ours.causes.merge(&theirs.causes);
        }
        for example in other.examples {
            let alike = self.examples.iter().filter(|kept| kept.finding == example.finding);
            if alike.count() < EXAMPLES {
                self.examples.push(Example { left_row: None, right_row: None, ..example });
            }
        }
    }
}

impl SideDiff {
    fn merge(&mut self, other: Self) {
        self.rows += other.rows;
        self.extra_rows += other.extra_rows;
        self.duplicate_keys += other.duplicate_keys;
        self.unpaired_keys.iter_mut().zip(other.unpaired_keys).for_each(|(a, b)| a.merge(b));
        for (kept, more) in [
            (&mut self.extra_row_examples, other.extra_row_examples),
            (&mut self.duplicate_key_examples, other.duplicate_key_examples),
        ] {
            kept.extend(more.into_iter().map(|example| RowExample { row: None, ..example }));
            kept.truncate(EXAMPLES);
        }
    }
}
