//! What floats would do to a table's numbers, and what they seem to have done already.

mod distinct;
mod measure;
mod report;
mod set;
mod wording;

use anyhow::{Context, Result};
use exactcmp::internal::{checkpoint, require_room};

use self::distinct::Distinct;
use self::measure::{Measured, measure};
use self::report::ColumnAudit;
pub use self::report::{Audit, Collision, FloatTally};
use crate::layouts::is_bytes;
use crate::memory::BYTES_PER_FIELD;
use crate::terminal::quoted;
use crate::{Batch, Field};

/// Measures batches, on any thread and in any order.
pub struct Gauge {
    /// The columns that batches must have.
    fields: Vec<Field>,
    not_numeric: Vec<String>,
}

/// One batch's share of an audit.
pub struct Part {
    rows: u64,
    columns: Vec<Measured>,
}

impl Gauge {
    /// Also gives the indices of the fields that it needs.
    pub fn new(fields: &[Field]) -> (Self, Vec<usize>) {
        let fields = Field::with_unique_names(fields);
        let is_wanted = |field: &Field| {
            field.may_hold_numbers() || field.data_type.as_ref().is_some_and(is_bytes)
        };
        let needed: Vec<_> = (0..fields.len()).filter(|&index| is_wanted(&fields[index])).collect();
        let others = fields.iter().filter(|field| !field.may_hold_numbers());
        let gauge = Self {
            fields: needed.iter().map(|&index| fields[index].clone()).collect(),
            not_numeric: others.map(|field| field.name.clone()).collect(),
        };
        (gauge, needed)
    }

    pub fn measure(&self, batch: &Batch) -> Result<Part> {
        batch.require_room()?;
        let columns = self.fields.iter().zip(&batch.columns).map(|(field, cells)| {
            checkpoint();
            measure(field, cells, batch).with_context(|| format!("column {}", quoted(&field.name)))
        });
        Ok(Part { rows: batch.rows as u64, columns: columns.collect::<Result<_>>()? })
    }

    /// Adds up the parts, in the table's order. Its rows are numbered from `first_row`.
    /// Distinct values go to temporary files as needed, to stay within about `memory` bytes. The
    /// report is still to be concluded.
    pub fn total(
        &self,
        parts: impl Iterator<Item = Result<Part>>,
        first_row: u64,
        memory: usize,
    ) -> Result<Audit> {
        require_room(BYTES_PER_FIELD * self.fields.len())?;
        let start = |field| (ColumnAudit::new(field), Distinct::new(field));
        let mut totals: Vec<_> = self.fields.iter().map(start).collect();
        let mut audit = Audit { not_numeric: self.not_numeric.clone(), ..Audit::default() };
        for part in parts {
            let part = part?;
            for ((counts, distinct), measured) in totals.iter_mut().zip(part.columns) {
                counts.add(measured.counts, Some(first_row + audit.rows));
                distinct.add(measured.values)?;
            }
            audit.rows += part.rows;
            // A list that grows is copied, so it needs room for itself twice.
            while totals.iter().map(|(_, distinct)| distinct.bytes()).sum::<usize>() > memory / 3 {
                let fullest = totals.iter_mut().max_by_key(|(_, distinct)| distinct.bytes());
                fullest.map_or(Ok(()), |(_, distinct)| distinct.store())?;
            }
        }
        for (field, (mut counts, distinct)) in self.fields.iter().zip(totals) {
            distinct.count_into(&mut counts)?;
            audit.columns.insert(field.name.clone(), counts);
        }
        Ok(audit)
    }
}
