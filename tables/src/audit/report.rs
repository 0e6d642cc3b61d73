//! An audit's report: its fields, how partial reports merge, and the conclusions drawn at the end.
//! `docs/reports.md` gives each field's meaning.

use std::collections::HashSet;

use anyhow::{Context, Result};
use exactcmp_batch::Field;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::damage::{Damage, Traces};
use crate::page::About;
use crate::{EXAMPLES, merge_type_names};

#[derive(Default, Serialize, Deserialize)]
pub struct Audit {
    pub ok: bool,
    pub rows: u64,
    pub columns: IndexMap<String, ColumnAudit>,
    pub not_numeric: Vec<String>,
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "About::is_left_out")]
    pub about: About,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ColumnAudit {
    pub r#type: String,
    pub null: u64,
    pub text: u64,
    pub exact_values: u64,
    pub changed_by_float64: u64,
    pub lost_in_float64: u64,
    pub changed_by_float32: u64,
    pub distinct: u64,
    pub distinct_after_float64: u64,
    pub distinct_after_float32: u64,
    pub colliding_in_float64: u64,
    pub colliding_in_float32: u64,
    pub collision: Option<Collision>,
    pub floats: u64,
    pub fractions: u64,
    pub beyond_exact_range: u64,
    pub looks_rounded: bool,
    pub damage: Option<Damage>,
    pub evidence: Option<String>,
    pub examples: Vec<Example>,
    /// The signs of damage seen so far. `Audit::concluded` turns them into `damage` and `evidence`,
    /// and removes them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) traces: Option<Traces>,
    /// For a member of a nested column, that column's name. Only a partial report has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) within: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Collision {
    pub values: [String; 2],
    pub float64: String,
}

#[derive(Serialize, Deserialize)]
pub struct Example {
    pub finding: Finding,
    /// The row's number, or `None` where rows have no order, as in Spark.
    pub row: Option<u64>,
    pub line: Option<u64>,
    pub value: String,
    pub becomes: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// The value's float64 does not print as it. If a column has such examples, the finished report
    /// shows only those, under the name `ChangedByFloat64`.
    LostInFloat64,
    ChangedByFloat64,
    ChangedByFloat32,
    BeyondExactRange,
    Text,
}

/// Counts of what happens to a column's distinct values when they are rounded to one float type.
pub struct FloatTally {
    pub distinct_values: u64,
    pub distinct_floats: u64,
    /// The values that share their float with another.
    pub colliding: u64,
}

impl Audit {
    /// Adds an audit of other rows of the same columns, whose place in the table is unknown.
    ///
    /// Distinct values do not add up, so those counts are left to [`Self::set_distinct`].
    pub fn merge(&mut self, other: Self) -> Result<()> {
        self.rows += other.rows;
        for name in other.not_numeric {
            if !self.not_numeric.contains(&name) {
                self.not_numeric.push(name);
            }
        }
        for (name, mut other) in other.columns {
            let column = self.columns.entry(name).or_default();
            merge_type_names(&mut column.r#type, std::mem::take(&mut other.r#type));
            column.within = column.within.take().or(other.within.take());
            column.add(other, None);
        }
        Ok(())
    }

    /// Sets a column's counts of distinct values, for float64 and float32, when the caller has
    /// counted them itself, as Spark does.
    pub fn set_distinct(
        &mut self,
        column: usize,
        tallies: [FloatTally; 2],
        collision: Option<Collision>,
    ) -> Result<()> {
        let (_, column) = self.columns.get_index_mut(column).context("no such column")?;
        column.set_distinct(tallies, collision);
        Ok(())
    }

    /// Draws the conclusions, once every count is in.
    pub fn concluded(mut self) -> Self {
        self.about.is_concluded = true;
        let typed_otherwise: HashSet<_> = self.not_numeric.iter().cloned().collect();
        for (name, mut column) in std::mem::take(&mut self.columns) {
            let traces = column.traces.take().unwrap_or_default();
            (column.damage, column.evidence) = traces.verdict().unzip();
            // A column with floats beyond their exact range is reported as `looks_rounded`, and
            // needs no note.
            if let Some(suspicion) = traces.suspicion().filter(|_| column.beyond_exact_range == 0) {
                self.notes.push(format!("{} {suspicion}", exactcmp_batch::terminal::quoted(&name)));
            }
            column.choose_examples();
            // Times, and strings of digits, are reported only if they are damaged.
            if let Some(within) = column.within.take() {
                if column.exact_values + column.floats == 0 && column.damage.is_none() {
                    continue;
                }
                self.not_numeric.retain(|other| *other != within);
            } else if typed_otherwise.contains(&name) {
                if column.exact_values + column.floats == 0 && column.damage.is_none() {
                    continue;
                }
                self.not_numeric.retain(|other| *other != name);
            } else if column.text > 0 && column.exact_values + column.floats == 0 {
                self.not_numeric.push(name);
                continue;
            }
            let looks_rounded = column.beyond_exact_range > 0
                && (column.damage.is_some() || traces.may_be_rounded_ids());
            self.columns.insert(name, ColumnAudit { looks_rounded, ..column });
        }
        self.ok = !self.columns.values().any(ColumnAudit::is_at_risk);
        self
    }
}

impl ColumnAudit {
    pub(super) fn new(field: &Field) -> Self {
        Self { r#type: field.type_name(), ..Self::default() }
    }

    pub(super) fn set_distinct(
        &mut self,
        [double, single]: [FloatTally; 2],
        collision: Option<Collision>,
    ) {
        self.distinct = double.distinct_values;
        self.distinct_after_float64 = double.distinct_floats;
        self.distinct_after_float32 = single.distinct_floats;
        self.colliding_in_float64 = double.colliding;
        self.colliding_in_float32 = single.colliding;
        self.collision = collision;
    }

    /// Adds the counts of later rows, which start at `first_row` if that is known.
    pub(super) fn add(&mut self, later: Self, first_row: Option<u64>) {
        self.null += later.null;
        self.text += later.text;
        self.exact_values += later.exact_values;
        self.changed_by_float64 += later.changed_by_float64;
        self.lost_in_float64 += later.lost_in_float64;
        self.changed_by_float32 += later.changed_by_float32;
        self.floats += later.floats;
        self.fractions += later.fractions;
        self.beyond_exact_range += later.beyond_exact_range;
        self.traces.get_or_insert_default().merge(later.traces.unwrap_or_default());
        for example in later.examples {
            if self.examples_of(example.finding).count() < EXAMPLES {
                let row = example.row.zip(first_row).map(|(row, first_row)| first_row + row);
                self.examples.push(Example { row, ..example });
            }
        }
    }

    fn choose_examples(&mut self) {
        if self.lost_in_float64 > 0 {
            self.examples.retain(|example| example.finding != Finding::ChangedByFloat64);
        }
        let lost = self.examples.iter_mut().filter(|it| it.finding == Finding::LostInFloat64);
        lost.for_each(|example| example.finding = Finding::ChangedByFloat64);
    }

    fn is_at_risk(&self) -> bool {
        self.lost_in_float64 > 0 || self.looks_rounded || self.damage.is_some()
    }

    pub(super) fn examples_of(&self, finding: Finding) -> impl Iterator<Item = &Example> {
        self.examples.iter().filter(move |example| example.finding == finding)
    }
}
