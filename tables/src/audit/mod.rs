//! What floats would do to a table's numbers, and what they seem to have done already.

mod distinct;
mod measure;
mod report;
mod wording;

use anyhow::{Context, Result};
use exactcmp::internal::{checkpoint, require_room};

use self::distinct::Distinct;
use self::measure::{Measured, measure};
use self::report::ColumnAudit;
pub use self::report::{Audit, Collision, FloatTally};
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
        let (needed, others): (Vec<_>, Vec<_>) =
            (0..fields.len()).partition(|&index| fields[index].may_hold_numbers());
        let gauge = Self {
            fields: needed.iter().map(|&index| fields[index].clone()).collect(),
            not_numeric: others.iter().map(|&index| fields[index].name.clone()).collect(),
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
    pub fn total(
        &self,
        parts: impl Iterator<Item = Result<Part>>,
        first_row: u64,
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
        }
        for (field, (mut counts, distinct)) in self.fields.iter().zip(totals) {
            distinct.count_into(&mut counts)?;
            audit.columns.insert(field.name.clone(), counts);
        }
        Ok(audit.concluded())
    }
}
