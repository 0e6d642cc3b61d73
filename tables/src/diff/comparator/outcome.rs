//! The result of comparing two columns, row by row.

use anyhow::Result;
use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;
use exactcmp::internal::eq_printed;
use exactcmp_batch::engine;
use exactcmp_batch::layouts::is_true;

use crate::diff::finding::Finding;

/// Masks that say how each pair of cells compared. A pair that is in none of them is different.
pub struct Outcome {
    pub equal: BooleanBuffer,
    pub rounding: Rounding,
    pub null_against_value: BooleanBuffer,
}

/// The unequal pairs whose float is the other side, rounded.
pub struct Rounding {
    pub rounded: BooleanBuffer,
    /// The rounded pairs whose float prints as the other side. The other rounded pairs are lost.
    pub printed: BooleanBuffer,
}

impl Outcome {
    /// Returns the rows that have each finding. No row has more than one.
    pub fn findings(&self) -> [(Finding, BooleanBuffer); 4] {
        let rounded = &self.rounding.rounded & &!&self.equal;
        let different = !&(&(&self.equal | &rounded) | &self.null_against_value);
        [
            (Finding::Lost, &rounded & &!&self.rounding.printed),
            (Finding::Rounded, &rounded & &self.rounding.printed),
            (Finding::Different, different),
            (Finding::NullAgainstValue, self.null_against_value.clone()),
        ]
    }
}

impl Rounding {
    pub fn none(rows: usize) -> Self {
        let none = BooleanBuffer::new_unset(rows);
        Self { rounded: none.clone(), printed: none }
    }

    /// Finds the rounded pairs in two columns of numbers. `same` has the rows that are known to be
    /// equal.
    pub fn between([left, right]: [&ArrayRef; 2], same: &BooleanBuffer) -> Result<Self> {
        if same.count_set_bits() == same.len() {
            return Ok(Self::none(same.len()));
        }
        let rounded = &is_true(engine().eq_rounded(left, right)?) & &!same;
        match rounded.count_set_bits() {
            0 => Ok(Self::none(same.len())),
            _ => Ok(Self { printed: eq_printed(left, right, &rounded)?, rounded }),
        }
    }
}
