//! Audits a table: what floats would do to its numbers, and what they seem to have done already.
//!
//! - `members` turns the values inside nested columns into columns of their own.
//! - `measure` counts one column of one batch, on any thread.
//! - `Auditor::total`, in this file, adds up the batches in the table's order.
//! - `distinct` finds the distinct values that would share a float. It keeps them in a `set`, which
//!   can spill to disk.
//! - `report` holds the totals and draws the conclusions, with the help of `crate::damage`.
//!   `wording` writes them for people.

mod distinct;
mod measure;
mod members;
mod report;
mod set;
mod wording;

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use arrow_array::{ArrayRef, new_empty_array};
use exactcmp::internal::{checkpoint, require_room};
use exactcmp_batch::layouts::leaves;
use exactcmp_batch::memory::BYTES_PER_FIELD;
use exactcmp_batch::terminal::{grouped, quoted};
use exactcmp_batch::{Batch, Cells, Field};

use self::distinct::Distinct;
use self::measure::{Measured, measure};
use self::members::{Member, is_nested, may_show_damage, members};
use self::report::ColumnAudit;
pub use self::report::{Audit, Collision, FloatTally};

/// The most members that a table's nested JSON may have. Each member needs its own counts and
/// distinct values, and JSON may have a new key in every row.
const MAX_JSON_MEMBERS: usize = 10_000;

/// Audits one table. `measure` takes its batches on any thread and in any order, and `total` adds
/// up the results.
pub struct Auditor {
    /// The columns that batches must have.
    fields: Vec<Field>,
    not_numeric: Vec<String>,
}

/// The measurements of one batch.
pub struct BatchAudit {
    rows: u64,
    columns: Vec<Measured>,
    /// The measurements of the members of nested columns, each with its column's index.
    members: Vec<(usize, Field, Measured)>,
}

/// The running totals of one column, or of one member of a nested column.
struct ColumnTotal {
    column: usize,
    field: Field,
    counts: ColumnAudit,
    distinct: Distinct,
}

impl ColumnTotal {
    fn new(column: usize, field: &Field, within: Option<String>) -> Self {
        let counts = ColumnAudit { within, ..ColumnAudit::new(field) };
        Self { column, field: field.clone(), counts, distinct: Distinct::new(field) }
    }

    fn add(&mut self, later: Measured, first_row: u64) -> Result<()> {
        self.counts.add(later.counts, Some(first_row));
        self.distinct.add(later.values)
    }
}

impl Auditor {
    /// Prepares an audit. Also returns the indices of the columns that its batches must have.
    pub fn new(fields: &[Field]) -> (Self, Vec<usize>) {
        let fields = Field::with_unique_names(fields);
        let is_wanted = |field: &Field| {
            field.data_type.as_ref().is_none_or(|it| may_show_damage(it) || is_nested(it))
        };
        let needed: Vec<_> = (0..fields.len()).filter(|&index| is_wanted(&fields[index])).collect();
        let others = fields.iter().filter(|field| !field.may_hold_numbers());
        let auditor = Self {
            fields: needed.iter().map(|&index| fields[index].clone()).collect(),
            not_numeric: others.map(|field| field.name.clone()).collect(),
        };
        (auditor, needed)
    }

    pub fn measure(&self, batch: &Batch) -> Result<BatchAudit> {
        batch.require_room()?;
        let mut part =
            BatchAudit { rows: batch.rows as u64, columns: Vec::new(), members: Vec::new() };
        for (column, (field, cells)) in self.fields.iter().zip(&batch.columns).enumerate() {
            checkpoint();
            let mut add = || -> Result<()> {
                part.columns.push(measure(field, cells, batch, None)?);
                for Member { field, cells, rows } in members(field, cells, batch)? {
                    let measured = measure(&field, &cells, batch, Some(&rows))?;
                    part.members.push((column, field, measured));
                }
                Ok(())
            };
            add().with_context(|| format!("column {}", quoted(&field.name)))?;
        }
        Ok(part)
    }

    /// A batch's integers and decimals, under the names of their columns or members. A cluster
    /// counts the distinct ones itself.
    pub fn exact_values(&self, batch: &Batch) -> Result<Vec<(String, ArrayRef)>> {
        let mut found = Vec::new();
        for (field, cells) in self.fields.iter().zip(&batch.columns) {
            let inner = members(field, cells, batch)?.into_iter().map(|it| (it.field, it.cells));
            let all = [(field.clone(), cells.clone())].into_iter().chain(inner);
            for (field, cells) in all.filter(|it| exactcmp::is_numeric(it.1.values.data_type())) {
                let typed = leaves(&cells.values)?.into_iter().map(|leaf| leaf.values);
                let exact = typed.filter(|it| !it.data_type().is_floating());
                found.extend(exact.map(|values| (field.name.clone(), values)));
            }
        }
        Ok(found)
    }

    /// Measures an empty batch. That puts the members of typed nested columns in the report, even
    /// if the table has no rows.
    fn part_of_no_rows(&self) -> Result<BatchAudit> {
        let no_cells = |field: &Field| match &field.data_type {
            Some(nested) if is_nested(nested) => new_empty_array(nested).into(),
            _ => Cells::blank(0),
        };
        self.measure(&Batch {
            columns: self.fields.iter().map(no_cells).collect(),
            ..Batch::default()
        })
    }

    /// Adds up the batches' measurements, which must be in the table's order. Rows are numbered
    /// from `first_row`. Distinct values go to temporary files as needed, to stay within about
    /// `memory` bytes. The caller must still call `Audit::concluded` on the report.
    pub fn total(
        &self,
        parts: impl Iterator<Item = Result<BatchAudit>>,
        first_row: u64,
        memory: usize,
    ) -> Result<Audit> {
        require_room(BYTES_PER_FIELD * self.fields.len())?;
        let start = |(column, field)| ColumnTotal::new(column, field, None);
        let mut totals: Vec<_> = self.fields.iter().enumerate().map(start).collect();
        let (mut places, mut json_members) = (HashMap::new(), 0);
        let mut audit = Audit { not_numeric: self.not_numeric.clone(), ..Audit::default() };
        for part in std::iter::once(self.part_of_no_rows()).chain(parts) {
            let (part, first_row) = (part?, first_row + audit.rows);
            for (total, measured) in totals.iter_mut().zip(part.columns) {
                total.add(measured, first_row)?;
            }
            for (column, field, measured) in part.members {
                let within = &self.fields[column].name;
                let key = (column, field.name.clone(), field.data_type.clone());
                let place = *places.entry(key).or_insert_with(|| {
                    json_members += usize::from(field.data_type.is_none());
                    totals.push(ColumnTotal::new(column, &field, Some(within.clone())));
                    totals.len() - 1
                });
                ensure!(
                    json_members <= MAX_JSON_MEMBERS,
                    "column {} passes the limit of {} different nested keys",
                    quoted(within),
                    grouped(MAX_JSON_MEMBERS as u64)
                );
                totals[place].add(measured, first_row)?;
            }
            audit.rows += part.rows;
            // A list that grows is copied, so it needs room for itself twice.
            while totals.iter().map(|total| total.distinct.bytes()).sum::<usize>() > memory / 3 {
                let fullest = totals.iter_mut().max_by_key(|total| total.distinct.bytes());
                fullest.map_or(Ok(()), |total| total.distinct.spill())?;
            }
        }
        // A member is listed after its own column. If the member `a.b` has the same name as a
        // column, it is the member that is renamed.
        let fields: Vec<_> = totals.iter().map(|total| total.field.clone()).collect();
        let mut named: Vec<_> = Field::with_unique_names(&fields).into_iter().zip(totals).collect();
        named.sort_by_key(|(_, total)| total.column);
        for (field, ColumnTotal { mut counts, distinct, .. }) in named {
            distinct.count_into(&mut counts)?;
            audit.columns.insert(field.name, counts);
        }
        Ok(audit)
    }
}
