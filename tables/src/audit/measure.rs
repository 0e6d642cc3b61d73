//! Measures one column of one batch: counts the values that floats would change, and keeps
//! examples.

use anyhow::Result;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;
use exactcmp::Number;
use exactcmp::internal::{eq_printed, promote_to_float32};
use exactcmp_batch::layouts::{Leaf, is_bytes, leaves, validity};
use exactcmp_batch::{Batch, Cells, Field, engine};

use super::distinct::Distinct;
use super::members::is_nested;
use super::report::{ColumnAudit, Example, Finding};
use crate::EXAMPLES;
use crate::damage::Traces;

pub struct Measured {
    /// The counts. The row numbers of their examples are relative to the start of the batch.
    pub counts: ColumnAudit,
    pub values: Distinct,
}

/// Measures a column, or a member of a nested column. For a member, `rows` gives each cell's row in
/// the batch.
pub fn measure(
    field: &Field,
    cells: &Cells,
    batch: &Batch,
    rows: Option<&[usize]>,
) -> Result<Measured> {
    let mut counter = ColumnCounter { counts: ColumnAudit::new(field), cells, batch, rows };
    let (mut values, length) = (Distinct::new(field), cells.values.len());
    if cells.is_blank() || is_nested(cells.values.data_type()) {
        return Ok(Measured {
            counts: ColumnAudit { null: length as u64, ..counter.counts },
            values,
        });
    }
    counter.counts.null = (length - cells.present().count_set_bits()) as u64;
    if let Some(tick) = Traces::tick_of(cells.values.data_type()) {
        let traces = Some(Traces::of_times(&cells.values, tick)?);
        return Ok(Measured { counts: ColumnAudit { traces, ..counter.counts }, values });
    }
    if is_bytes(cells.values.data_type()) {
        let (text, traces) = (length as u64 - counter.counts.null, Traces::of_strings(cells)?);
        let counts = ColumnAudit { text, traces: Some(traces), ..counter.counts };
        return Ok(Measured { counts, values });
    }
    counter.counts.traces = Some(Traces::of_numbers(cells)?);
    if let Some(text) = &cells.text {
        counter.counts.text = text.is_word.count_set_bits() as u64;
        for row in text.is_word.set_indices().take(EXAMPLES) {
            counter.note(Finding::Text, row, None)?;
        }
    }
    for leaf in leaves(&cells.values)? {
        match leaf.values.data_type() {
            DataType::Null => {}
            DataType::Float16 => counter.floats(&leaf, half::f16::MANTISSA_DIGITS)?,
            DataType::Float32 => counter.floats(&leaf, f32::MANTISSA_DIGITS)?,
            DataType::Float64 => counter.floats(&leaf, f64::MANTISSA_DIGITS)?,
            _ => {
                counter.exact_values(&leaf)?;
                values.gather(&leaf.values)?;
            }
        }
    }
    counter.counts.examples.sort_by_key(|example| example.row);
    Ok(Measured { counts: counter.counts, values })
}

struct ColumnCounter<'a> {
    counts: ColumnAudit,
    cells: &'a Cells,
    batch: &'a Batch,
    rows: Option<&'a [usize]>,
}

impl ColumnCounter<'_> {
    fn floats(&mut self, leaf: &Leaf, digits: u32) -> Result<()> {
        // The limit itself counts: it is also what the integer after it rounds to.
        let limit = 2_f64.powi(digits.cast_signed());
        let mut shown = 0;
        for (index, value) in exactcmp::promote(&leaf.values)?.iter().enumerate() {
            let Some(value) = value else { continue };
            self.counts.floats += 1;
            if value.abs() < limit {
                self.counts.fractions += u64::from(value != value as i64 as f64);
            } else if value.is_finite() {
                self.counts.beyond_exact_range += 1;
                if shown < EXAMPLES {
                    shown += 1;
                    self.note(Finding::BeyondExactRange, leaf.row(index), None)?;
                }
            }
        }
        Ok(())
    }

    fn exact_values(&mut self, leaf: &Leaf) -> Result<()> {
        let valid = validity(&leaf.values);
        let changed_by = |to| -> Result<BooleanBuffer> {
            Ok(&valid & &!&validity(&engine().cast_or_null(&leaf.values, to)?))
        };
        let (by_double, by_single) =
            (changed_by(&DataType::Float64)?, changed_by(&DataType::Float32)?);
        self.counts.exact_values += valid.count_set_bits() as u64;
        self.counts.changed_by_float64 += by_double.count_set_bits() as u64;
        self.counts.changed_by_float32 += by_single.count_set_bits() as u64;

        // An integer is lost whenever it is changed.
        let lost = match leaf.values.data_type().is_integer() {
            true => by_double.clone(),
            false => {
                &valid & &!&eq_printed(&exactcmp::promote(&leaf.values)?, &leaf.values, &valid)?
            }
        };
        self.counts.lost_in_float64 += lost.count_set_bits() as u64;

        let by_single_alone = &by_single & &!&(&by_double | &lost);
        for (finding, changed) in [
            (Finding::ChangedByFloat64, &by_double & &!&lost),
            (Finding::LostInFloat64, lost),
            (Finding::ChangedByFloat32, by_single_alone),
        ] {
            for index in changed.set_indices().take(EXAMPLES) {
                let becomes = rounded(&leaf.values.slice(index, 1), finding)?;
                self.note(finding, leaf.row(index), Some(becomes))?;
            }
        }
        Ok(())
    }

    fn note(&mut self, finding: Finding, row: usize, becomes: Option<String>) -> Result<()> {
        let value = self.cells.shown(row)?.unwrap_or_default();
        let row = self.rows.map_or(row, |rows| rows[row]);
        let line = self.batch.line(row);
        self.counts.examples.push(Example { finding, row: Some(row as u64), line, value, becomes });
        Ok(())
    }
}

fn rounded(value: &ArrayRef, finding: Finding) -> Result<String> {
    let float = match finding {
        Finding::ChangedByFloat32 => promote_to_float32(value)?.value(0).into(),
        _ => exactcmp::promote(value)?.value(0),
    };
    Ok(Number::from(float).to_string())
}
